// The errors of the vendors' runtimes that a program has linked, which we never call ourselves.
#pragma once

#include <gpuabi.h>

namespace gpuabi {

// Fails unless the code is gpuSuccess or gpuErrorNotReady. The cause may be null.
void checkRuntimeResult(gpuError_t code, const char *cause, const char *preface = "");

void addErrorSource(gpuErrorSource_t source);

// Moves what the sources hold for this thread into its last error.
void collectRuntimeErrors(const char *call);

} // namespace gpuabi
