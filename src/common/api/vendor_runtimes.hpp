// Reports the errors of a vendor's runtime that the program has linked, as for <<<>>> launches,
// through gpuGetLastError. The library never calls such a runtime itself, so the program registers
// a source for its errors, and likewise one for its kernels.
#pragma once

#include <gpuabi.h>

namespace gpuabi {

// Fails unless the code is gpuSuccess or gpuErrorNotReady. `cause` may be null.
void checkRuntimeResult(gpuError_t code, const char *cause, const char *preface = "");

void addErrorSource(gpuErrorSource_t source);

struct KernelSource {
    gpuBackend_t backend;
    gpuKernelLookup_t functionOf;
    gpuKernelLookup_t kernelOfNode;

    bool operator==(const KernelSource &) const = default;
};

void addKernelSource(const KernelSource &source);
// Gives the first answer that a source of this back end has, or null.
void *askKernelSources(gpuBackend_t backend, gpuKernelLookup_t KernelSource::*question,
                       void *known);

// Moves the errors that the sources hold for this thread into its last error.
void collectRuntimeErrors(const char *call);

} // namespace gpuabi
