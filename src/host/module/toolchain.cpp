#include "host/module/toolchain.hpp"

#include "backend/compilation.hpp"
#include "base/error.hpp"
#include "base/os/files.hpp"
#include "base/os/subprocess.hpp"
#include "base/settings.hpp"
#include "support/clang.hpp"
#include "support/elf_reader.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <filesystem>
#include <system_error>

namespace gpuabi::host {
namespace {

std::string advice() {
    return concat("Kernels for host devices need Clang ", support::oldestClang, " to ",
                  support::newestClang, ". Install one, such as Debian's clang-",
                  support::oldestClang, ", and unset CXX or set it to that clang++.");
}

// These variables change what Clang does, so they are part of the identity.
constexpr std::array steeringVariables{
    "CPATH",         "CPLUS_INCLUDE_PATH",   "LIBRARY_PATH",           "LD_RUN_PATH",
    "COMPILER_PATH", "CCC_OVERRIDE_OPTIONS", "CLANG_NO_DEFAULT_CONFIG"};

std::string valueOf(const char *variable) {
    const char *value = environmentValue(variable);
    return std::string(trimmed(value != nullptr ? value : ""));
}

// Splits at spaces, except within quotes. Nothing is expanded.
Words wordsOf(std::string_view text) {
    Words words(1);
    char quote = 0;
    for (const char character : text) {
        if (character == quote) {
            quote = 0;
        } else if (quote == 0 && (character == '"' || character == '\'')) {
            quote = character;
        } else if (quote == 0 && (character == ' ' || character == '\t')) {
            words.emplace_back();
        } else {
            words.back() += character;
        }
    }
    std::erase(words, "");
    return words;
}

Words chosenCommand() {
    const std::string typed = valueOf("CXX");
    if (!programsNamed(typed).empty()) {
        return {typed};
    }
    if (Words words = wordsOf(typed); !words.empty()) {
        return words;
    }
    for (const std::string &name : support::clangNames()) {
        if (!programsNamed(name).empty()) {
            return {name};
        }
    }
    fail(gpuErrorJitCompilerNotFound, "no clang++ is on the PATH. ", advice());
}

// It is installed in a folder beside the library, and lies in another in the build tree. The
// library's own folder was noted when it was loaded, so the working folder does not matter.
std::string findRetargetProgram() {
    Dl_info symbol{};
    void *library = nullptr;
    std::array<char, PATH_MAX> origin{};
    if (dladdr1(&steeringVariables, &symbol, &library, RTLD_DL_LINKMAP) != 0 &&
        dlinfo(library, RTLD_DI_ORIGIN, origin.data()) == 0) {
        const std::string file = pathIn(origin.data(), basename(symbol.dli_fname));
        const std::unique_ptr<char, decltype(&std::free)> real(realpath(file.c_str(), nullptr),
                                                               std::free);
        const std::string_view path = real ? real.get() : file.c_str();
        for (const char *folder : {"/gpuabi", "/cc"}) {
            const Words found =
                programsNamed(concat(path.substr(0, path.rfind('/')), folder, "/gpuabi-retarget"));
            if (!found.empty()) {
                return found.front();
            }
        }
    }
    fail(gpuErrorJitCompilerNotFound, "there is no gpuabi/gpuabi-retarget in ", origin.data(),
         ". That program must be installed or copied with the library.");
}

// Returns the word after the first occurrence of `start`, without any quotes.
std::string wordAfter(std::string_view start, std::string_view log) {
    const std::size_t at = log.find(start);
    const std::string_view rest = at != log.npos ? log.substr(at + start.size()) : "";
    const Words words = wordsOf(rest.substr(0, rest.find('\n')));
    return words.empty() ? "" : words.front();
}

// Removes what -v has added to a log.
std::string diagnosticsIn(std::string_view log) {
    constexpr std::string_view lastLine = "End of search list.\n";
    if (const std::size_t at = log.find(lastLine); at != log.npos) {
        return std::string(log.substr(at + lastLine.size()));
    }
    std::string errors;
    for (const std::string_view line : split(log, "\n")) {
        errors += line.find("error: ") != line.npos ? concat(line, "\n") : "";
    }
    return errors.empty() ? std::string(log)
                          : errors + "The options in CXX and after -Xhost= are Clang's.\n";
}

// Covers every program of that name on the PATH, since a wrapper such as ccache takes the
// compiler's name and runs the next one.
std::string fingerprintsBehind(const std::string &word) {
    std::string text;
    for (const std::string &path : programsNamed(word)) {
        text += concat(fingerprintOf(path).value_or(path), "\n");
    }
    return text;
}

bool isElfFile(const std::string &path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    support::FileBytes bytes(file.get());
    return support::isElf(bytes);
}

// Clang's commands name the working folder for debuggers. It is removed, since each rank may have a
// different one.
std::string withoutWorkingFolder(std::string log) {
    constexpr std::string_view option = "-compilation-dir=";
    for (std::size_t at = 0; (at = log.find(option, at)) != log.npos;) {
        at += option.size();
        log.erase(at, log.find(' ', at) - at);
    }
    return log;
}

// The version is part of the identity, since code that was linked with a newer C library may not
// load with an older one.
std::string cLibraryVersion() {
    std::array<char, 64> version{};
    confstr(_CS_GNU_LIBC_VERSION, version.data(), version.size());
    return version.data();
}

std::string endingOf(std::optional<int> status) {
    if (status && WIFSIGNALED(*status)) {
        return concat("was ended by signal ", WTERMSIG(*status));
    }
    return status.value_or(0) == 0 ? "wrote nothing"
                                   : concat("failed with status ", WEXITSTATUS(status.value_or(0)));
}

std::string runIn(const Workspace &workspace, const std::string &program, Words arguments,
                  std::string_view output) {
    // A name with no value is removed from the environment. A preloaded sanitizer or profiler is
    // meant for the program, not the compiler. ccache would only ever miss. The last two would make
    // the compiler write dependency files for a build that happens to be running us.
    Command command{program,
                    std::move(arguments),
                    {"LC_ALL=C", "CCACHE_DISABLE=1", "TMPDIR=" + workspace.pathOf("."),
                     "LD_PRELOAD", "DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES"},
                    workspace.pathOf("log")};
    command.arguments.insert(command.arguments.end(), {"-o", workspace.pathOf(output)});
    std::optional<int> status;
    try {
        status = runToEnd(command);
    } catch (const std::system_error &error) {
        const bool isScarce = error.code() == std::errc::not_enough_memory ||
                              error.code() == std::errc::resource_unavailable_try_again ||
                              error.code() == std::errc::too_many_files_open;
        fail(isScarce ? gpuErrorOperatingSystem : gpuErrorJitCompilerNotFound, "\"", program,
             "\" cannot be started: ", error.code().message(), ". ",
             isScarce ? "Check the process's limits." : advice());
    }
    // The exit status may have been lost. A compiler that fails removes its output, so that tells
    // us instead.
    if (auto bytes = readWhole(workspace.pathOf(output)); bytes && status.value_or(0) == 0) {
        return *std::move(bytes);
    }
    const std::string log = Toolchain::logOf(workspace);
    if (!trimmed(log).empty()) {
        fail(gpuErrorCompilationFailed, log);
    }
    fail(gpuErrorCompilationFailed, "\"", program, "\" ", endingOf(status),
         ", and gave no reason. Check that CXX names Clang.");
}

} // namespace

Toolchain::Toolchain() : command_(chosenCommand()) {
    const Words found = programsNamed(command_.front());
    if (found.empty()) {
        fail(gpuErrorJitCompilerNotFound, "CXX names \"", command_.front(),
             "\", and there is no such program. ", advice());
    }
    program_ = found.front();
    retargetProgram_ = findRetargetProgram();
}

// Says whether the command is Clang itself, and not a wrapper. Its file has a name such as
// clang-19.
bool Toolchain::isBareCompiler() const {
    std::error_code error;
    const std::string name = std::filesystem::canonical(program_, error).filename();
    return command_.size() == 1 && name.starts_with("clang") && isElfFile(program_);
}

bool Toolchain::isNative() const {
    return std::ranges::any_of(command_,
                               [](const std::string &word) { return word.ends_with("=native"); });
}

std::string Toolchain::identity() const {
    std::string text = concat(cLibraryVersion(), "\n", fingerprintsBehind(retargetProgram_));
    for (const std::string &word : command_) {
        text += concat(word, "\n", fingerprintsBehind(word));
    }
    for (const char *variable : steeringVariables) {
        text += concat(variable, "=", valueOf(variable), "\n");
    }
    return isBareCompiler() ? text : text + describe();
}

std::string Toolchain::describe() const {
    const Workspace workspace;
    const Words arguments{"-E", "-v", "-x", "c++", workspace.write("empty.cpp", "")};
    // A failure is ignored, since the compilation that follows will explain a broken compiler.
    attempt([&] { run(workspace, arguments, "empty.ii"); });
    return withoutWorkingFolder(backend::replaced(logOf(workspace), workspace.pathOf(""), ""));
}

std::string Toolchain::logOf(const Workspace &workspace) {
    return readWhole(workspace.pathOf("log")).value_or("");
}

std::string Toolchain::run(const Workspace &workspace, const Words &arguments,
                           std::string_view output) const {
    Words words = command_;
    words.insert(words.end(), arguments.begin(), arguments.end());
    return runIn(workspace, program_, std::move(words), output);
}

void Toolchain::requireClang(std::string_view log) const {
    const std::string release = wordAfter("clang version ", log);
    int version = 0;
    std::from_chars(release.data(), release.data() + release.size(), version);
    if (version < support::oldestClang || version > support::newestClang) {
        fail(gpuErrorJitCompilerNotFound, "\"", program_, "\" is ",
             release.empty() ? "not Clang" : "Clang " + release, ". ", advice());
    }
}

FrontEnd Toolchain::runFrontEnd(const Workspace &workspace, Words arguments,
                                std::string_view output) const {
    arguments.insert(arguments.begin(), "-v");
    try {
        run(workspace, arguments, output);
    } catch (const Error &error) {
        const std::string log = logOf(workspace);
        if (error.code() != gpuErrorCompilationFailed || trimmed(log).empty()) {
            throw;
        }
        requireClang(log);
        fail(error.code(), diagnosticsIn(log));
    }
    std::string log = logOf(workspace);
    requireClang(log);
    const auto parts = support::clangParts(wordAfter(" -resource-dir ", log));
    if (!parts) {
        fail(gpuErrorJitCompilerNotFound, "\"", program_, "\" does not say where its files are. ",
             advice());
    }
    return {std::move(log), parts->llvmLibrary};
}

void Toolchain::retarget(const Workspace &workspace, Words arguments,
                         std::string_view output) const {
    arguments.insert(arguments.begin(), retargetProgram_);
    runIn(workspace, retargetProgram_, std::move(arguments), output);
}

} // namespace gpuabi::host
