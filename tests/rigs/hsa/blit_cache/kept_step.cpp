#include "kept_step.h"

#include <fstream>
#include <functional>
#include <iomanip>
#include <unistd.h>

namespace rig::hsa {
namespace {

std::string hashOf(const std::string &bytes) {
    return std::to_string(std::hash<std::string>()(bytes));
}

} // namespace

KeptStep::KeptStep(const std::filesystem::path &folder, std::uint32_t step,
                   const std::string &settings, const std::vector<Comgr::File> &inputs) {
    std::string key = settings;
    for (const Comgr::File &input : inputs) {
        key += '\n' + input.name + '\n' + hashOf(input.bytes);
    }
    path_ = folder / (std::to_string(step) + '-' + hashOf(key));
}

// Each output is a line with its kind, name and size, and then its bytes.
std::vector<Comgr::File> KeptStep::read() const {
    std::ifstream stream(path_, std::ios::binary);
    std::vector<Comgr::File> outputs;
    std::uint32_t kind = 0;
    std::string name;
    for (std::streamsize size = 0; stream >> kind >> std::quoted(name) >> size;) {
        std::string bytes(size, '\0');
        if (!stream.ignore().read(bytes.data(), size)) {
            return {};
        }
        outputs.push_back({Comgr::FileKind{kind}, name, std::move(bytes)});
    }
    return outputs;
}

void KeptStep::write(const std::vector<Comgr::File> &outputs) const {
    std::error_code ignored;
    std::filesystem::create_directories(path_.parent_path(), ignored);
    const std::string draft = path_.string() + '.' + std::to_string(gettid());
    std::ofstream stream(draft, std::ios::binary);
    for (const auto &[kind, name, bytes] : outputs) {
        stream << static_cast<std::uint32_t>(kind) << ' ' << std::quoted(name) << ' '
               << bytes.size() << '\n'
               << bytes;
    }
    stream.close();
    if (stream) {
        std::filesystem::rename(draft, path_, ignored);
    }
}

} // namespace rig::hsa
