#include "compile/cache_entry.hpp"

#include "base/error.hpp"
#include "compile/includes.hpp"
#include "compile/input_states.hpp"

#include <cstring>

namespace gpuabi {
namespace {

using backend::Image;

// Raise the number when the layout changes, or when a back end changes what it tells its compiler.
constexpr std::string_view heading = "gpuabi kernel cache, format 3\n";

// Each text has its length before it, so no two lists of fields give the same bytes.
class Writer {
public:
    explicit Writer(std::string_view start = {}) : bytes_(start) {}

    void number(std::uint64_t value) {
        bytes_.append(reinterpret_cast<const char *>(&value), sizeof value);
    }

    void text(std::string_view value) {
        number(value.size());
        bytes_ += value;
    }

    template <class Strings>
    void texts(const Strings &values) {
        number(values.size());
        for (const std::string &value : values) {
            text(value);
        }
    }

    void file(const backend::SourceFile &value) {
        text(value.name);
        text(value.text);
    }

    const std::string &bytes() const { return bytes_; }

private:
    std::string bytes_;
};

class Reader {
public:
    explicit Reader(std::string_view bytes) : rest_(bytes) {}

    std::string_view take(std::size_t count) {
        if (count > rest_.size()) {
            fail(gpuErrorInvalidKernelImage, "it is cut short");
        }
        const std::string_view taken = rest_.substr(0, count);
        rest_.remove_prefix(count);
        return taken;
    }

    std::uint64_t number() {
        std::uint64_t value = 0;
        std::memcpy(&value, take(sizeof value).data(), sizeof value);
        return value;
    }

    std::string_view text() { return take(number()); }

    std::set<std::string> texts() {
        std::set<std::string> values;
        for (std::uint64_t left = number(); left > 0; --left) {
            values.emplace_hint(values.end(), text());
        }
        return values;
    }

private:
    std::string_view rest_;
};

std::uint64_t checksumOf(std::string_view bytes) {
    return std::hash<std::string_view>()(bytes);
}

void writeOptions(Writer &key, const backend::CompileOptions &options) {
    // The structured binding stops compiling when an option is added, so none can be forgotten
    // here.
    const auto &[folders, macros, standard, optimization, debugInfo, lineInfo, fastMath, fused,
                 warpSize, verbatim] = options;
    key.texts(folders);
    key.texts(macros);
    key.text(concat(standard, " ", optimization, " ", debugInfo, lineInfo, fastMath, fused,
                    static_cast<int>(warpSize)));
    key.texts(verbatim);
}

} // namespace

std::optional<std::string> cacheKey(std::string_view compilerIdentity,
                                    const backend::Implied &implied,
                                    const backend::Program &program) {
    const auto files = includedFiles(program, implied);
    if (!files) {
        return std::nullopt;
    }
    Writer key;
    key.text(compilerIdentity);
    key.texts(implied.includeFolders);
    key.texts(implied.options);
    writeOptions(key, program.options);
    key.texts(program.nameExpressions);
    key.file(program.source);
    key.number(program.headers.size());
    for (const backend::SourceFile &header : program.headers) {
        key.file(header);
    }
    for (const auto &[path, digest] : *files) {
        key.text(path);
        key.number(digest);
    }
    return key.bytes();
}

std::string encodeEntry(std::string_view key, const backend::Inputs &inputs, const Image &image) {
    Writer entry(heading);
    entry.text(key);
    entry.texts(inputs.texts);
    entry.texts(inputs.binaries);
    entry.number(stateOf(inputs));
    entry.number(static_cast<std::uint64_t>(image.format));
    entry.text({reinterpret_cast<const char *>(image.bytes.data()), image.bytes.size()});
    entry.text(image.ptxEntries);
    entry.number(image.symbols.size());
    for (const auto &[expression, name] : image.symbols) {
        entry.text(expression);
        entry.text(name);
    }
    entry.number(checksumOf(entry.bytes()));
    return entry.bytes();
}

Image decodeEntry(std::string_view key, std::string_view entry) {
    Reader whole(entry);
    if (whole.take(heading.size()) != heading) {
        fail(gpuErrorInvalidKernelImage, "it has another format");
    }
    Reader fields(whole.take(entry.size() - heading.size() - sizeof(std::uint64_t)));
    if (whole.number() != checksumOf(entry.substr(0, entry.size() - sizeof(std::uint64_t)))) {
        fail(gpuErrorInvalidKernelImage, "its checksum is wrong");
    }
    if (fields.text() != key) {
        fail(gpuErrorInvalidKernelImage, "it is for another program");
    }
    if (const backend::Inputs inputs{fields.texts(), fields.texts()};
        fields.number() != stateOf(inputs)) {
        fail(gpuErrorInvalidKernelImage, "a file that it was made from has changed");
    }
    const auto format = static_cast<Image::Format>(fields.number());
    const auto code = std::as_bytes(std::span<const char>(fields.text()));
    Image image{format, {code.begin(), code.end()}};
    image.ptxEntries = fields.text();
    for (std::uint64_t left = fields.number(); left > 0; --left) {
        image.symbols.push_back({std::string(fields.text()), std::string(fields.text())});
    }
    return image;
}

} // namespace gpuabi
