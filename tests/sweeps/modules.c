/* Modules and launches. Host devices take no image, so these use the vendor's. */
#include "sweep.h"

static int firstGpu(void) {
    return firstBackendIs(gpuBackendHost) ? DeviceOfOtherBackend : 0;
}

SWEEP(a_module_on_two_devices, &vendorCalls, &heapAllocations) {
    const int first = firstGpu();
    OK(gpuSetDevice(first));
    const Buffer words = newBuffer(DeviceMemory, first + 1, KiB);
    gpuStream_t stream = newStream(words.device);
    const void *image = neededImageFor(first)->bytes;
    gpuModule_t module = NULL;
    gpuFunction_t increment = NULL;
    void *total = NULL;
    int value = 0;
    unsigned count = KiB / sizeof(unsigned);
    void *arguments[] = {(void *)&words.at, &count};
    STEP(gpuModuleLoadData(&module, image));
    STEP(gpuModuleGetFunction(&increment, module, "boundedIncrement"));
    STEP(gpuModuleGetGlobal(&total, NULL, module, "total"));
    STEP(gpuFuncSetAttribute(increment, gpuFuncAttributeMaxDynamicSharedMemorySize, KiB));
    STEP(gpuFuncGetAttribute(&value, gpuFuncAttributeNumRegs, increment));
    STEP(gpuModuleOccupancyMaxActiveBlocksPerMultiprocessor(&value, increment, 1, 0));
    STEP(gpuModuleLaunchKernel(increment, count, 1, 1, 1, 1, 1, 0, stream, arguments, NULL));
    OK(gpuStreamSynchronize(stream));
    modelIncrement(words); /* A launch that failed has queued nothing. */
    CHECK_BUFFER(words);
    STEP_THAT(Irreversible, gpuModuleUnload(module));
}

SWEEP(a_registered_image, &vendorCalls, &heapAllocations) {
    static char kernel, symbol;
    static void *pointer;
    static unsigned managed;
    const int first = firstGpu();
    OK(gpuSetDevice(first));
    gpuStream_t stream = newStream(first);
    const void *code = neededImageFor(first)->bytes;
    gpuRegisteredImage_t image = NULL;
    void *address = NULL;
    unsigned total = 7;
    STEP(gpuRegisterImage(&image, code));
    STEP(gpuRegisterKernel(image, &kernel, "addToTotal"));
    STEP(gpuRegisterVariable(image, &symbol, "total"));
    STEP(gpuRegisterManagedVariable(image, (void *)&pointer, &managed, "managed", sizeof managed,
                                    sizeof managed));
    STEP(gpuManagedVariableGetAddress(&address, (void *)&pointer));
    STEP(gpuVariableGetAddress(&address, NULL, &symbol));
    STEP(gpuVariableWrite(&symbol, &total, sizeof total, 0, gpuMemcpyDefault));
    STEP(gpuVariableWriteAsync(&symbol, &total, sizeof total, 0, gpuMemcpyDefault, stream));
    /* A launch that fails uses up its configuration, so there is another for the retry. */
    OK(gpuConfigureLaunch(1, 1, 1, 1, 1, 1, 0, stream));
    OK(gpuConfigureLaunch(1, 1, 1, 1, 1, 1, 0, stream));
    STEP(gpuLaunchConfigured(&kernel, NULL, 0));
    STEP(gpuVariableReadAsync(&total, &symbol, sizeof total, 0, gpuMemcpyDefault, stream));
    OK(gpuStreamSynchronize(stream));
    STEP(gpuVariableRead(&total, &symbol, sizeof total, 0, gpuMemcpyDefault));
    CHECK_EQ(total, 7 + sumOfInitialAddends);
    STEP_THAT(Irreversible, gpuUnregisterImage(image));
}
