#include "kernel.h"

#include "scope.h"

#include <string.h>

static bool isArchitecture(const gpuDeviceProp *properties, const char *name) {
    return strncmp(properties->gcnArchName, name, strlen(name)) == 0;
}

bool imageFits(const KernelImage *image, int device) {
    if (image->bytes == NULL || backendOf(device) == gpuBackendHost) {
        return false;
    }
    gpuDeviceProp properties;
    OK(gpuGetDeviceProperties(&properties, device));
    if (backendOf(device) == gpuBackendCuda) {
        return image == &ptxImage || image == &fatbinImage ||
               (image == &cubinImage && properties.major == 9) ||
               (image == &wrongCubinImage && properties.major == 7 && properties.minor >= 5);
    }
    if (isArchitecture(&properties, "gfx1030")) {
        return image == &wrongCodeObjectImage || image == &wrongBundleImage;
    }
    if (isArchitecture(&properties, "gfx90a")) {
        return image == &codeObjectImage || image == &bundleImage;
    }
    return isArchitecture(&properties, "gfx908") && image == &bundleImage;
}

const KernelImage *imageFor(int device) {
    static const KernelImage *const usual[] = {&ptxImage, &codeObjectImage};
    FOR_EACH (image, usual) {
        if (imageFits(*image, device)) {
            return *image;
        }
    }
    return NULL;
}

bool hasKernels(int device) {
    return imageFor(device) != NULL;
}

static void unloadModule(void *module) {
    OK(gpuModuleUnload(module));
}

gpuModule_t ownModule(gpuModule_t module) {
    defer(unloadModule, module);
    return module;
}

gpuModule_t newModule(int device) {
    const KernelImage *image = imageFor(device);
    CHECK(image != NULL);
    gpuCtx_t previous = visitDevice(device);
    gpuModule_t module = NULL;
    OK(gpuModuleLoadData(&module, image->bytes));
    leaveDevice(previous);
    return ownModule(module);
}

gpuFunction_t functionOf(gpuModule_t module, const char *name) {
    gpuFunction_t function = NULL;
    OK(gpuModuleGetFunction(&function, module, name));
    return function;
}

gpuFunction_t newIncrement(int device) {
    return functionOf(newModule(device), "boundedIncrement");
}

gpuError_t launchIncrement(gpuFunction_t increment, Buffer words, gpuStream_t stream) {
    unsigned count = (unsigned)(words.bytes / sizeof(unsigned));
    const unsigned blocks = (count + boundedThreads - 1) / boundedThreads;
    void *arguments[] = {&words.at, &count};
    return gpuModuleLaunchKernel(increment, blocks, 1, 1, boundedThreads, 1, 1, 0, stream,
                                 arguments, NULL);
}

void modelIncrement(Buffer words) {
    for (size_t i = 0; i < words.bytes / sizeof(unsigned); ++i) {
        ++((unsigned *)words.model)[i];
    }
}

void checkIncrements(gpuFunction_t increment, Buffer words, gpuStream_t stream) {
    OK(launchIncrement(increment, words, stream));
    OK(gpuStreamSynchronize(stream));
    modelIncrement(words);
    CHECK_BUFFER(words);
}
