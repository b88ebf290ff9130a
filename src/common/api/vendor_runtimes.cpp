#include "api/vendor_runtimes.hpp"

#include "api/boundary.hpp"

#include <dlfcn.h>

namespace gpuabi {
namespace {

// The list only grows, and has no lock, since one could deadlock. Sources are added under the
// dynamic linker's lock, and a source may itself take that lock when it is asked, to open the
// driver.
template <class Source>
struct Listed {
    Source source;
    const Listed *next;

    static inline std::atomic<const Listed *> first;
};

const char *adviceFor(gpuError_t code) {
    switch (code) {
    case gpuErrorInvalidConfiguration:
    case gpuErrorLaunchOutOfResources:
        return "Check the grid, the block and the shared memory against gpuFuncGetAttributes.";
    case gpuErrorInvalidValue:
        return "Check the arguments, and for a launch its grid, block and shared memory.";
    case gpuErrorInvalidSymbol:
        return "Pass a __device__ or __constant__ variable itself, not its address or its name.";
    case gpuErrorInvalidDeviceFunction:
    case gpuErrorNoKernelImageForDevice:
        return "Pass a __global__ function that was compiled for this GPU's architecture.";
    case gpuErrorInsufficientDriver:
    case gpuErrorNoDevice:
        return "Code that nvcc or hipcc compiled needs that vendor's GPU; see gpuabi-compilers(7).";
    default:
        return errorAdvice(code);
    }
}

// Keeps the library that holds `code` loaded for ever. dlopen does not find the main program by
// name, but that is never unloaded anyway.
void keepLoaded(void *code) {
    Dl_info file{};
    if (dladdr(code, &file) != 0 && dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD) == nullptr) {
        dlerror();
    }
}

template <class Source>
void addSource(const Source &source, void *code) {
    const Listed<Source> *first = Listed<Source>::first.load();
    for (const Listed<Source> *known = first; known != nullptr; known = known->next) {
        if (known->source == source) {
            return;
        }
    }
    auto *added = new Listed<Source>{source, first};
    keepLoaded(code);
    // Two threads may both add one source. It is then asked twice, which does no harm.
    while (!Listed<Source>::first.compare_exchange_weak(added->next, added)) {
    }
}

} // namespace

void checkRuntimeResult(gpuError_t code, const char *cause, const char *preface) {
    if (code == gpuSuccess || code == gpuErrorNotReady) [[likely]] {
        return;
    }
    const gpuError_t known = isKnownError(code) ? code : gpuErrorUnknown;
    fail(known, preface, errorText(known), " (", cause ? cause : "no cause given", "). ",
         adviceFor(known));
}

void addErrorSource(gpuErrorSource_t source) {
    addSource(source, reinterpret_cast<void *>(source));
}

void addKernelSource(const KernelSource &source) {
    addSource(source, reinterpret_cast<void *>(source.functionOf));
}

// A source clears its runtime's last error when it has no answer, so that is collected first.
void *askKernelSources(gpuBackend_t backend, gpuKernelLookup_t KernelSource::*question,
                       void *known) {
    collectRuntimeErrors("an earlier call");
    for (const auto *each = Listed<KernelSource>::first.load(); each; each = each->next) {
        if (void *answer =
                each->source.backend == backend ? (each->source.*question)(known) : nullptr) {
            return answer;
        }
    }
    return nullptr;
}

void collectRuntimeErrors(const char *call) {
    for (const auto *each = Listed<gpuErrorSource_t>::first.load(); each; each = each->next) {
        guard(call, [each] {
            const char *cause = nullptr;
            const gpuError_t code = each->source(&cause);
            checkRuntimeResult(code, cause,
                               "an earlier <<<>>> launch or call of the vendor's runtime failed: ");
        });
    }
}

} // namespace gpuabi
