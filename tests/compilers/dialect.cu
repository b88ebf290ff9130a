// Only compiled: the forwarders in the oldest C++ that the header promises, with no exceptions.
#define GPUABI_NO_LAUNCH_ERRORS
extern "C" {
#include <gpuabi.h>
}

__device__ volatile int flag;

template <class Value, int factor>
__global__ void scale(Value *value) {
    *value *= factor;
}

gpuError_t useEachForm(float *value, gpuFunction_t fromModule) {
    const int raised = 1;
    gpuMemcpyToSymbolAsync(flag, &raised, sizeof raised);
    gpuLaunchKernelGGL((scale<float, 2>), 1, 1, 0, 0, value);
    const void *untyped = reinterpret_cast<const void *>(scale<float, 2>);
    gpuFuncSetAttribute(untyped, gpuFuncAttributePreferredSharedMemoryCarveout, 50);
    gpuFuncSetAttribute(scale<float, 3>, gpuFuncAttributePreferredSharedMemoryCarveout, 50);
    gpuFuncSetAttribute(fromModule, gpuFuncAttributePreferredSharedMemoryCarveout, 50);
    void *arguments[] = {&value};
    gpuLaunchCooperativeKernel(scale<float, 2>, 1, 1, arguments);
    gpuFuncSetSharedMemConfig(scale<float, 2>, gpuSharedMemBankSizeFourByte);
    int grid = 0;
    int block = 0;
    gpuOccupancyMaxPotentialBlockSizeVariableSMem(&grid, &block, scale<float, 2>,
                                                  [](int threads) { return threads; });
    gpuKernelNodeParams launch = {};
    launch.gridDim = dim3(2, 3);
    launch.blockDim = block;
    const dim3 back = launch.gridDim;
    gpuLaunchKernel(untyped, back, launch.blockDim, arguments);
    return ::gpuGetLastError();
}
