#include "cc/toolchain.hpp"

#include "base/error.hpp"
#include "base/os/files.hpp"
#include "base/os/subprocess.hpp"
#include "support/clang.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <system_error>

namespace gpuabi::cc {

Toolchain findToolchain(std::string_view chosen) {
    const Words names = chosen.empty() ? support::clangNames() : Words{std::string(chosen)};
    for (const std::string &name : names) {
        for (const std::string &program : programsNamed(name)) {
            // Asking also works where the program is a wrapper, such as ccache.
            const Outcome answer = run({program, "-print-resource-dir"});
            if (const auto parts = support::clangParts(trimmed(answer.output));
                parts && answer.succeeded) {
                return {program, parts->version, parts->llvmLibrary, parts->prefix};
            }
        }
    }
    fail(gpuErrorJitCompilerNotFound, "kernels need Clang ", support::oldestClang, " to ",
         support::newestClang,
         chosen.empty() ? std::string(", and none is on PATH")
                        : concat(", and \"", chosen, "\" is not one"),
         ". Install one, such as Debian's clang-", support::oldestClang, ".");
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
