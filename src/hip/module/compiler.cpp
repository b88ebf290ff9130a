#include "backend/compilation.hpp"
#include "base/mutex.hpp"
#include "base/os/files.hpp"
#include "base/os/library_search.hpp"
#include "base/os/process_state.hpp"
#include "base/settings.hpp"
#include "hip/api.hpp"
#include "hip/module/compiler_api.hpp"

#include <algorithm>
#include <optional>

namespace gpuabi::hip {
namespace {

using Compilation = backend::Compilation<Program, const char **>;

// hiprtc writes the source to a file with this name.
constexpr const char *sourceName = "gpuabi-source.hip";

// Before 7.2, hiprtc ends the process when it is given a processor that it does not know. Each row
// has a release that is sure to know its processors, although an earlier one may know them too.
struct Processors {
    int since;
    std::string_view names;
};

constexpr Processors knownProcessors[] = {
    {release(5, 2), "gfx803 gfx900 gfx902 gfx904 gfx906 gfx908 gfx909 gfx90a gfx90c"},
    {release(5, 2), "gfx1010 gfx1011 gfx1012 gfx1013"},
    {release(5, 2), "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035"},
    {release(6, 2), "gfx942 gfx1036 gfx1100 gfx1101 gfx1102 gfx1103"},
    {release(6, 3), "gfx1150 gfx1151 gfx1152 gfx1200 gfx1201"},
    {release(7, 0), "gfx950"},
};

void requireTrusted(int version, std::string_view architecture) {
    if (version >= release(6, 0) && version < release(6, 2)) {
        fail(gpuErrorJitCompilerNotFound,
             "the hiprtc of HIP 6.0 and 6.1 can end the process. Install ROCm 6.2 or later.");
    }
    const std::string_view processor = architecture.substr(0, architecture.find(':'));
    const bool known = std::ranges::any_of(knownProcessors, [&](const Processors &row) {
        return version >= row.since && std::ranges::count(split(row.names, " "), processor) > 0;
    });
    if (!known && version < release(7, 2)) {
        fail(gpuErrorJitCompilerNotFound, "this HIP's hiprtc may not know the architecture \"",
             processor,
             "\", and would then end the process. Install a later ROCm, or load a code object.");
    }
}

// Only the hiprtc beside the runtime is used, since another may be from a release that can end the
// process. In HIP 5 it is part of the runtime.
std::string compilerPathFor(const Api &api) {
    const std::string &runtime = api.path();
    if (api.major() == 5) {
        return runtime;
    }
    // Python packages drop the version from the file names of both libraries.
    const std::string plain = runtime.substr(0, runtime.rfind('/') + 1) + "libhiprtc.so";
    const std::string versioned = concat(plain, ".", api.major());
    return !fingerprintOf(versioned) && fingerprintOf(plain) ? plain : versioned;
}

// hiprtc is a thin layer over comgr, which holds the compiler and may be upgraded separately.
std::string fingerprintsOfCompiler(const Api &api) {
    const std::string hiprtc = compilerPathFor(api);
    std::string all = fingerprintOf(hiprtc).value_or("");
    LibrarySearch search;
    for (const char *name : {"libamd_comgr.so.3", "libamd_comgr.so.2", "libamd_comgr.so"}) {
        for (const auto &found : {search.inFolders({hiprtc.substr(0, hiprtc.rfind('/'))}, name),
                                  search.onLinkerPath(name)}) {
            for (const std::string &path : found) {
                all += concat("\n", fingerprintOf(path).value_or(path));
            }
        }
    }
    return all;
}

// hiprtc looks for headers where Clang does, and in ROCm's own folder.
std::vector<std::string> impliedFoldersOf(const Api &api) {
    std::vector<std::string> folders;
    for (const char *variable : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
        if (const char *value = environmentValue(variable); value != nullptr && *value != 0) {
            std::ranges::transform(split(value, ":"), std::back_inserter(folders), absolutePath);
            folders.push_back(absolutePath(".")); // An empty item in the list stands for this.
        }
    }
    for (const char *variable : {"ROCM_PATH", "HIP_PATH"}) {
        if (const char *prefix = environmentValue(variable)) {
            folders.push_back(pathIn(absolutePath(prefix), "include"));
        }
    }
    folders.push_back(api.path().substr(0, api.path().rfind('/') + 1) + "../include");
    for (const char *pattern : {"/opt/rocm/include", "/usr/include/c++/*",
                                "/usr/include/*-linux-gnu/c++/*", "/usr/include/c++/*/*-linux*",
                                "/usr/local/include", "/usr/include/*-linux-gnu", "/usr/include"}) {
        std::ranges::move(pathsLike(pattern), std::back_inserter(folders));
    }
    return folders;
}

std::vector<std::string> wordsFor(const backend::CompileOptions &options,
                                  const std::string &architecture) {
    std::vector<std::string> words{"--offload-arch=" + architecture,
                                   concat("-std=c++", options.standard),
                                   concat("-O", options.optimization), "-DGPUABI_TARGET_AMD"};
    words.insert(words.end(), options.macros.begin(), options.macros.end());
    for (const std::string &folder : options.includeFolders) {
        words.push_back("-I" + folder);
    }
    if (options.debugInfo || options.lineInfo) {
        words.emplace_back(options.debugInfo ? "-g" : "-gline-tables-only");
    }
    if (options.fastMath) {
        words.emplace_back("-ffast-math");
    }
    if (!options.fusedMultiplyAdd) {
        words.emplace_back("-ffp-contract=off");
    }
    words.insert(words.end(), options.verbatim.begin(), options.verbatim.end());
    return words;
}

// hiprtc includes a header of its own before the source, and a header in memory with the same name
// replaces it. Its own has definitions that cannot be undone, such as warps of 64 lanes, and
// operators on vectors that win over a program's. From HIP 6 on it also names the platform.
backend::Program withPreludeInPlace(backend::Program program, int major) {
    if (!program.prelude.empty()) {
        const char *platform = major > 5 ? "#define __HIP_PLATFORM_AMD__\n" : "";
        program.headers.push_back(
            {"hiprtc_runtime.h", concat(platform, "#include <", program.prelude, ">\n")});
    }
    return program;
}

backend::CompilerCalls<Program, const char **> callsOf(const CompilerApi &hiprtc) {
    return {hiprtc.hiprtcCreateProgram,     hiprtc.hiprtcDestroyProgram,
            hiprtc.hiprtcAddNameExpression, hiprtc.hiprtcCompileProgram,
            hiprtc.hiprtcGetProgramLogSize, hiprtc.hiprtcGetProgramLog,
            hiprtc.hiprtcGetLoweredName};
}

class Compiler final : public backend::Compiler {
public:
    Compiler(const Api &api, const backend::Devices &devices) : api_(api), devices_(devices) {}

    bool hasStandardHeaders() const override { return false; }
    bool hasOwnLanguage() const override { return true; }

    std::string identity(int ordinal) override {
        const std::string architecture = trustedArchitectureOf(ordinal);
        // The files are examined only once, since an upgrade on disk does not change a library that
        // is already loaded.
        const std::lock_guard lock(fingerprintsMutex_);
        if (fingerprints_.empty()) {
            fingerprints_ = fingerprintsOfCompiler(api_);
        }
        return concat("hiprtc ", api_.version(), " ", architecture, "\n", fingerprints_);
    }

    backend::Implied implied() const override {
        return {impliedFoldersOf(api_),
                backend::optionsIn({"HIPRTC_COMPILE_OPTIONS_APPEND", "HIPRTC_LINK_OPTIONS_APPEND",
                                    "AMD_COMGR_DRIVER_OPTIONS_APPEND"})};
    }

    backend::Image compile(int ordinal, const backend::Program &program) override {
        const std::string architecture = trustedArchitectureOf(ordinal);
        api_.requireRoomForFiles();
        const std::lock_guard lock(mutex_);
        const KeptProcessState kept;
        // hiprtc seeds rand() and draws its file names from it, which must not disturb the
        // program's sequence.
        const SpareRandomState::Use spare(random_);
        const CompilerApi &hiprtc = opened();
        if (!std::exchange(isWarm_, true)) {
            // The missing file stops the warm-up before hiprtc parses its own long header.
            Compilation::warmUp(callsOf(hiprtc), sourceName,
                                {"--offload-arch=" + architecture, "-imacros/proc/gpuabi/none"});
        }
        const backend::Program whole = withPreludeInPlace(program, api_.major());
        Compilation compilation(callsOf(hiprtc), whole, sourceName);
        return compilation.run(wordsFor(program.options, architecture),
                               backend::Image::Format::codeObject, hiprtc.hiprtcGetCodeSize,
                               hiprtc.hiprtcGetCode);
    }

private:
    std::string trustedArchitectureOf(int ordinal) const {
        std::string architecture = devices_.facts(ordinal).architecture;
        requireTrusted(api_.version(), architecture);
        return architecture;
    }

    const CompilerApi &opened() {
        if (hiprtc_) {
            return *hiprtc_;
        }
        const std::string path = compilerPathFor(api_);
        try {
            SharedLibrary library(path);
            const CompilerApi &hiprtc = hiprtc_.emplace(library);
            library.keepLoaded(true);
            return hiprtc;
        } catch (const Error &error) {
            fail(gpuErrorJitCompilerNotFound, "there is no hiprtc in ", path, ": ", error.what(),
                 ". Install ROCm's hip-runtime-amd package.");
        }
    }

    const Api &api_;
    const backend::Devices &devices_;
    // This is separate from mutex_, so that a cache hit does not wait for a compilation.
    Mutex<LockRank::innermost> fingerprintsMutex_;
    std::string fingerprints_;
    Mutex<LockRank::compiler> mutex_;
    std::optional<CompilerApi> hiprtc_;
    bool isWarm_ = false;
    SpareRandomState random_;
};

} // namespace

std::unique_ptr<backend::Compiler> makeCompiler(const Api &api, const backend::Devices &devices) {
    return std::make_unique<Compiler>(api, devices);
}

} // namespace gpuabi::hip
