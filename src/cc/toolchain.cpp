#include "cc/toolchain.hpp"

#include "base/error.hpp"
#include "base/os/files.hpp"
#include "base/os/subprocess.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>
#include <system_error>

namespace gpuabi::cc {
namespace {

constexpr int oldestClang = 19;
constexpr int newestClang = 22;

std::string llvmLibraryOf(const std::filesystem::path &libraries, int version) {
    std::string soname = concat("libLLVM.so.", version, ".1");
    for (const std::string &name : {soname, concat("libLLVM-", version, ".so")}) {
        if (access((libraries / name).c_str(), R_OK) == 0) {
            return libraries / name;
        }
    }
    return soname;
}

// Clang's own headers are in PREFIX/lib/clang/VERSION. Asking for that folder also works where the
// program is a wrapper, such as ccache.
std::optional<Toolchain> describeClang(const std::string &program) {
    const Outcome answer = run({program, "-print-resource-dir"});
    if (!answer.succeeded) {
        return std::nullopt;
    }
    const std::filesystem::path resources = trimmed(answer.output);
    const std::string number = resources.filename();
    int version = 0;
    std::from_chars(number.data(), number.data() + number.size(), version);
    if (version < oldestClang || version > newestClang) {
        return std::nullopt;
    }
    const std::filesystem::path libraries = resources.parent_path().parent_path();
    return Toolchain{program, version, llvmLibraryOf(libraries, version), libraries.parent_path()};
}

} // namespace

Toolchain findToolchain(std::string_view chosen) {
    Words names;
    if (chosen.empty()) {
        for (int version = newestClang; version >= oldestClang; --version) {
            names.push_back(concat("clang++-", version));
        }
        names.emplace_back("clang++");
    } else {
        names.emplace_back(chosen);
    }
    for (const std::string &name : names) {
        for (const std::string &program : programsNamed(name)) {
            if (const auto toolchain = describeClang(program)) {
                return *toolchain;
            }
        }
    }
    fail(gpuErrorJitCompilerNotFound, "kernels need Clang ", oldestClang, " to ", newestClang,
         chosen.empty() ? std::string(", and none is on PATH")
                        : concat(", and \"", chosen, "\" is not one"),
         ". Install one, such as Debian's clang-", oldestClang, ".");
}

Outcome run(const Words &words) {
    const Words programs = programsNamed(words.front());
    if (programs.empty()) {
        fail(gpuErrorFileNotFound, "there is no program \"", words.front(), "\"");
    }
    const Descriptor memory(memfd_create("output", MFD_CLOEXEC));
    // The child replaces its standard descriptors before it opens this one.
    const Descriptor output(fcntl(memory.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    std::optional<int> status;
    try {
        status = runToEnd({programs.front(), words, {}, concat("/proc/self/fd/", output.get())});
    } catch (const std::system_error &error) {
        fail(gpuErrorOperatingSystem, "cannot run \"", words.front(), "\": ", error.what());
    }
    Outcome outcome{status == 0, readWhole(output).value_or("")};
    if (status && WIFSIGNALED(*status)) {
        outcome.output += concat(words.front(), " was ended by signal ", WTERMSIG(*status), "\n");
    }
    return outcome;
}

} // namespace gpuabi::cc
