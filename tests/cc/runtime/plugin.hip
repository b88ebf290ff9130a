// A HIP file with gpu* names of its own, which is built as a library with hidden symbols.
#include <hip/hip_runtime.h>

#define gpuSuccess hipSuccess
#define gpuMemcpyFromSymbol hipMemcpyFromSymbol
struct gpuStream_t {
    hipStream_t handle;
};

// The rigs know this kernel.
extern "C" {
__constant__ unsigned addends[4] = {1, 2, 3, 4};
__device__ unsigned total = 1;

__global__ void addToTotal() {
    for (const unsigned addend : addends) {
        total += addend;
    }
}
}

#pragma GCC visibility push(default)

// Returns 0 after a failure.
extern "C" unsigned readBetweenLaunches(const void **kernel) {
    const gpuStream_t stream = {nullptr};
    unsigned value = 0;
    *kernel = reinterpret_cast<const void *>(addToTotal);
    hipLaunchKernelGGL(HIP_KERNEL_NAME(addToTotal), 1, 1, 0, stream.handle);
    const bool succeeded =
        gpuMemcpyFromSymbol(&value, HIP_SYMBOL(total), sizeof value) == gpuSuccess &&
        hipLaunchKernel(*kernel, 1, 1, nullptr, 0, 0) == gpuSuccess;
    return succeeded ? value : 0;
}
