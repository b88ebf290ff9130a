#include "kernel.h"

#include <string.h>

CUmodule loadModule(void) {
    if (scaledAddPtx == NULL) {
        skipBecause("the next case needs a build with clang");
    }
    CUmodule module = NULL;
    OK(cuModuleLoadData(&module, scaledAddPtx));
    return module;
}

CUfunction scaledAddOf(CUmodule module) {
    CUfunction kernel = NULL;
    OK(cuModuleGetFunction(&kernel, module, "scaledAdd"));
    return kernel;
}

CUresult launch(CUfunction kernel, Shape shape, CUstream stream, CUdeviceptr y, CUdeviceptr x,
                unsigned count) {
    return launchScaledAdd((LaunchCall)cuLaunchKernel, kernel, shape, stream, y, x, count);
}

bool holdsOneSum(CUdeviceptr y, unsigned char byteOfX, unsigned count) {
    const unsigned sum = scaledAddend(byteOfX * 0x01010101U);
    const unsigned char *bytes = download(y);
    for (unsigned i = 0; i < count; ++i) {
        if (memcmp(bytes + i * sizeof sum, &sum, sizeof sum) != 0) {
            return false;
        }
    }
    return isAll(bytes + count * sizeof sum, bufferBytes - count * sizeof sum, 0);
}
