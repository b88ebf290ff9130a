#include "kernel.h"

#include <string.h>

CUmodule loadImage(KernelImage image) {
    if (image.bytes == NULL) {
        skipBecause("the next case needs a build with clang, and for machine code also nvcc");
    }
    CUmodule module = NULL;
    OK(cuModuleLoadData(&module, image.bytes));
    return module;
}

CUmodule loadModule(void) {
    return loadImage(ptxImage);
}

CUfunction functionOf(CUmodule module, const char *name) {
    CUfunction kernel = NULL;
    OK(cuModuleGetFunction(&kernel, module, name));
    return kernel;
}

CUfunction scaledAddOf(CUmodule module) {
    return functionOf(module, "scaledAdd");
}

CUresult launch(CUfunction kernel, Shape shape, CUstream stream, CUdeviceptr y, CUdeviceptr x,
                unsigned count) {
    return launchScaledAdd((LaunchCall)cuLaunchKernel, kernel, shape, stream, y, x, count);
}

CUresult launchReversal(unsigned times) {
    const unsigned *blocks = usualShape.blocks;
    const unsigned *threads = usualShape.threads;
    void *values[] = {&the.buffer, &times};
    return cuLaunchKernel(functionOf(loadModule(), "reverseInBlock"), blocks[0], blocks[1],
                          blocks[2], threads[0], threads[1], threads[2], 0, the.stream, values,
                          NULL);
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
