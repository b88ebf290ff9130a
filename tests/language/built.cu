// Launches the cases that gpuabi-cc or nvcc has built into the program.
#include "kernels/all.cu"
#include "launcher.h"

typedef void (*Function)(Tally *);

// This is in built_native.hip.
Function nativeCase(const char *label);

static Function find(const char *label) {
#define FIND(name, ...)                                                                            \
    if (strcmp(label, #name) == 0) {                                                               \
        return case_##name;                                                                        \
    }
    CUDA_CASES(FIND)
#ifdef BUILT_BY_NVCC
    return nullptr;
#else
    EXTRA_CASES(FIND)
    return nativeCase(label);
#endif
}

int launchCase(const Kernel *kernel, Tally *tally) {
    const Function function = find(kernel->label);
    const dim3 threads(kernel->width, kernel->height);
    if (kernel->isCooperative) {
        void *arguments[] = {&tally};
        return cudaLaunchCooperativeKernel(reinterpret_cast<void *>(function), kernel->blocks,
                                           threads, arguments, 0, nullptr);
    }
    function<<<kernel->blocks, threads>>>(tally);
    return cudaGetLastError();
}

bool lacksCase(const Kernel *kernel) {
    return find(kernel->label) == nullptr;
}
