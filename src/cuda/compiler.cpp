#include "backend/compilation.hpp"
#include "backend/ptx_entries.hpp"
#include "base/mutex.hpp"
#include "base/os/files.hpp"
#include "base/os/process_state.hpp"
#include "cuda/api.hpp"
#include "cuda/headers.hpp"
#include "cuda/nvrtc.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace gpuabi::cuda {
namespace {

using backend::Image;
using Compilation = backend::Compilation<Program, const char *const *>;

// NVRTC looks for headers beside the source, so the source is given a folder that cannot exist.
constexpr const char *sourcePath = "/proc/gpuabi/kernel.cu";
constexpr int firstWithCache = 12090;

std::vector<std::string> wordsFor(const backend::CompileOptions &options, const Nvrtc &nvrtc) {
    std::vector<std::string> words{"-DGPUABI_TARGET_NVIDIA"};
    words.insert(words.end(), options.macros.begin(), options.macros.end());
    words.push_back(concat("--std=c++", options.standard));
    for (const std::string &folder : options.includeFolders) {
        words.push_back("--include-path=" + folder);
    }
    if (options.debugInfo && options.optimization == 0) {
        words.emplace_back("--device-debug");
    } else if (options.debugInfo || options.lineInfo) {
        words.emplace_back("--generate-line-info");
    }
    if (options.optimization < 3 && !options.debugInfo) {
        words.push_back(concat("--ptxas-options=-O", options.optimization));
    }
    if (options.fastMath) {
        words.emplace_back("--use_fast_math");
    }
    if (!options.fusedMultiplyAdd) {
        words.emplace_back("--fmad=false");
    }
    // NVRTC's own cache would store everything a second time, and it takes file locks.
    if (nvrtc.version() >= firstWithCache) {
        words.emplace_back("--no-cache");
    }
    words.insert(words.end(), options.verbatim.begin(), options.verbatim.end());
    return words;
}

backend::CompilerCalls<Program, const char *const *> callsOf(const Nvrtc &nvrtc) {
    return {nvrtc.nvrtcCreateProgram,  nvrtc.nvrtcDestroyProgram,    nvrtc.nvrtcAddNameExpression,
            nvrtc.nvrtcCompileProgram, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog,
            nvrtc.nvrtcGetLoweredName};
}

Image compileWith(const Nvrtc &nvrtc, int architecture, const backend::Program &program) {
    Compilation compilation(callsOf(nvrtc), program, sourcePath);
    std::vector<std::string> words = wordsFor(program.options, nvrtc);
    if (!program.prelude.empty()) {
        words.insert(words.begin(), "--pre-include=" + program.prelude);
    }
    const int nearest = *std::prev(std::ranges::upper_bound(nvrtc.architectures(), architecture));
    // If this NVRTC does not know the GPU, it makes PTX for an older one, which the driver
    // compiles.
    const bool isKnown = nearest == architecture;
    words.insert(words.begin(),
                 concat("--gpu-architecture=", isKnown ? "sm_" : "compute_", nearest));
    Image image = isKnown ? compilation.run(words, Image::Format::cubin, nvrtc.nvrtcGetCUBINSize,
                                            nvrtc.nvrtcGetCUBIN)
                          : compilation.run(words, Image::Format::ptx, nvrtc.nvrtcGetPTXSize,
                                            nvrtc.nvrtcGetPTX);
    // A cubin does not record the types of a kernel's parameters, so they are read from the PTX.
    image.ptxEntries =
        backend::entriesIn(compilation.text(nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX));
    return image;
}

class Compiler final : public backend::Compiler {
public:
    Compiler(const backend::Driver &driver, std::string chosen)
        : driver_(driver), chosen_(std::move(chosen)) {}

    bool hasStandardHeaders() const override { return false; }
    bool hasOwnLanguage() const override { return true; }

    // We cannot know which NVRTC file works without opening it, so the identity covers all of them.
    // They are examined only once, since an upgrade on disk does not change a library that is
    // already loaded.
    std::string identity(int ordinal) override {
        const std::string identity = concat("NVRTC ", architectureOf(ordinal), " ", driverMajor());
        const std::lock_guard lock(mutex_);
        if (fingerprints_.empty()) {
            std::string all;
            for (const std::string &path : paths()) {
                all += concat("\n", fingerprintOf(path).value_or(path));
            }
            fingerprints_ = std::move(all);
        }
        return identity + fingerprints_;
    }

    backend::Implied implied() const override {
        return {{}, backend::optionsIn({"NVRTC_APPEND_FLAGS"})};
    }

    Image compile(int ordinal, const backend::Program &program) override {
        const int architecture = architectureOf(ordinal);
        const KeptProcessState kept;
        const Nvrtc &nvrtc = firstFor(architecture);
        return compileWith(nvrtc, architecture, withHeadersResolved(program));
    }

private:
    int driverMajor() const { return driver_.version / 1000; }

    int architectureOf(int ordinal) const {
        return driver_.devices->attribute(ordinal, gpuDevAttrComputeCapabilityMajor) * 10 +
               driver_.devices->attribute(ordinal, gpuDevAttrComputeCapabilityMinor);
    }

    const std::vector<std::string> &paths() {
        if (paths_.empty()) {
            paths_ = findNvrtc(chosen_, driver_.version);
        }
        return paths_;
    }

    const Nvrtc &firstFor(int architecture) {
        const std::lock_guard lock(mutex_);
        std::string refusals;
        for (const std::string &path : paths()) {
            try {
                const Nvrtc &nvrtc = opened(path);
                requireFit(nvrtc, architecture);
                if (warm_.insert(&nvrtc).second) {
                    Compilation::warmUp(callsOf(nvrtc), sourcePath, wordsFor({}, nvrtc));
                }
                return nvrtc;
            } catch (const Error &error) {
                refusals += concat(refusals.empty() ? "" : "; ", path, ": ", error.what());
            }
        }
        if (refusals.empty()) {
            refusals = concat(chosen_.empty() ? concat("libnvrtc.so.", driverMajor()) : chosen_,
                              ": not found");
        }
        fail(gpuErrorJitCompilerNotFound, "there is no NVRTC that can be used (", refusals,
             "). Install the cuda-nvrtc package of CUDA ", driverMajor(),
             " or earlier, and name it with CUDA_HOME or GPUABI_NVRTC_LIBRARY.");
    }

    const Nvrtc &opened(const std::string &path) {
        if (const auto known = opened_.find(path); known != opened_.end()) {
            return known->second;
        }
        SharedLibrary library(path);
        const Nvrtc &nvrtc = opened_.try_emplace(path, library, path).first->second;
        library.keepLoaded(true);
        return nvrtc;
    }

    void requireFit(const Nvrtc &nvrtc, int architecture) const {
        if (nvrtc.version() / 1000 > driverMajor()) {
            fail(gpuErrorJitCompilerNotFound, "it is of CUDA ", nvrtc.version() / 1000,
                 ", whose code this driver cannot load");
        }
        if (nvrtc.architectures().empty() || architecture < nvrtc.architectures().front()) {
            fail(gpuErrorJitCompilerNotFound, "it is too new to know sm_", architecture);
        }
    }

    const backend::Driver &driver_;
    const std::string chosen_;
    Mutex<LockRank::compiler> mutex_;
    std::vector<std::string> paths_;
    std::string fingerprints_;
    std::map<std::string, Nvrtc> opened_;
    std::set<const Nvrtc *> warm_;
};

} // namespace

std::unique_ptr<backend::Compiler> makeCompiler(const backend::Driver &driver, std::string nvrtc) {
    return std::make_unique<Compiler>(driver, std::move(nvrtc));
}

} // namespace gpuabi::cuda
