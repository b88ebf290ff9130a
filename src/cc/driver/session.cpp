#include "cc/driver/session.hpp"

#include "base/os/cpus.hpp"
#include "base/os/files.hpp"
#include "cc/driver/failure.hpp"
#include "cc/driver/words.hpp"
#include "cc/llvm/api.hpp"

#include <atomic>
#include <cstring>
#include <filesystem>
#include <thread>

namespace gpuabi::cc {
namespace {

int usableCores() {
    cpu_set_t cpus;
    const int allowed = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    return std::min(allowed, cpuQuota());
}

// Each run has a folder of its own, so that it overwrites neither the user's files nor those of
// another run of a parallel make.
std::string keptFolderOf(const Options &options) {
    const Words outputs = outputsOf(options);
    std::string name = outputs.empty() ? "stdout" : outputs.front();
    std::ranges::replace(name, '/', '_');
    return pathIn(absolutePath(options.keptFolder), name + ".keep");
}

} // namespace

Session::Session(Options given, std::string folder)
    : options(std::move(given)),
      folder_(options.keptFolder.empty() ? std::move(folder) : keptFolderOf(options)) {
    std::filesystem::create_directories(folder_);
}

const Toolchain &Session::toolchain() const {
    if (!toolchain_) {
        toolchain_ = findToolchain(options.clang);
        llvm::load(toolchain_->llvmLibrary);
    }
    return *toolchain_;
}

std::string Session::pathOf(std::string_view name) const {
    return pathIn(folder_, name);
}

std::string Session::write(std::string_view name, std::string_view bytes) const {
    std::string path = pathOf(name);
    writeFile(path, bytes);
    return path;
}

Outcome Session::run(const Words &command) const {
    if (options.isVerbose) {
        print(joined(command, " ") + "\n");
    }
    return cc::run(command);
}

void Session::runOrFail(const Words &command) const {
    const Outcome outcome = run(command);
    if (!outcome.succeeded) {
        throw Failure(outcome.output);
    }
    print(outcome.output);
}

void Session::runTogether(const std::vector<std::function<void()>> &tasks) const {
    std::vector<std::exception_ptr> failures(tasks.size());
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
        for (std::size_t index = next++; index < tasks.size(); index = next++) {
            try {
                tasks[index]();
            } catch (const std::exception &) {
                failures[index] = std::current_exception();
            }
        }
    };
    {
        const std::size_t cores = options.threads > 0 ? options.threads : usableCores();
        std::vector<std::jthread> helpers;
        while (helpers.size() + 1 < std::min(cores, tasks.size())) {
            helpers.emplace_back(work);
        }
        work();
    }
    for (const std::exception_ptr &failure : failures) {
        if (failure) {
            std::rethrow_exception(failure);
        }
    }
}

std::string readFile(const std::string &path) {
    std::optional<std::string> bytes = readWhole(path);
    if (!bytes) {
        refuse("cannot read ", path);
    }
    return std::move(*bytes);
}

void writeFile(const std::string &path, std::string_view bytes) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!file || !writeWhole(file, bytes)) {
        refuse("cannot write ", path, ": ", file ? "there is no room" : std::strerror(errno));
    }
}

} // namespace gpuabi::cc
