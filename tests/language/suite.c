/* The suite of the kernel language. It runs each case of kernels/ on one device of each back end.
 */
#include "launcher.h"
#include "references.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WITH_32_LANES(name, ...) {#name, __VA_ARGS__, false},
#define WITH_NATIVE_WARPS(name, ...) {#name, __VA_ARGS__, true},
static const Kernel kernels[] = {CUDA_CASES(WITH_32_LANES) EXTRA_CASES(WITH_32_LANES)
                                     NATIVE_CASES(WITH_NATIVE_WARPS)};

static const Kernel *kernel;

static int attributeOf(int device, gpuDeviceAttr attribute) {
    int value = 0;
    OK(gpuDeviceGetAttribute(&value, attribute, device));
    return value;
}

static void checkOn(int device) {
    SKIP_IF(lacksCase(kernel), "nvcc lacks what it uses");
    SKIP_IF(kernel->isCooperative && !attributeOf(device, gpuDevAttrCooperativeLaunch),
            "the device has no cooperative launches");
    const Buffer buffer = newBuffer(DeviceMemory, device, sizeof(Tally));
    Tally *tally = memset(buffer.model, 0, sizeof *tally);
    chooseOperands(tally);
    OK(gpuMemcpyHtoD(buffer.at, tally, sizeof *tally));
    OK((gpuError_t)launchCase(kernel, (Tally *)buffer.at));
    OK(gpuDeviceSynchronize());
    OK(gpuMemcpyDtoH(tally, buffer.at, sizeof *tally));

    CHECK_EQ(tally->threads, kernel->blocks * kernel->width * kernel->height);
    CHECK_EQ(tally->wasRun, rigOf(device) == NULL);
    CHECK_EQ(tally->checksOwed, 0);
    if (tally->failedLine != 0) {
        FAIL("the expectation on line %u of the kernel's file is false", tally->failedLine);
    }
    if (tally->wasRun && kernel->isNative) {
        CHECK_EQ(tally->warpSize, attributeOf(device, gpuDevAttrWarpSize));
    } else if (tally->wasRun && strcmp(kernel->label, "rounding") == 0) {
        checkRounding(tally);
    } else if (tally->wasRun && strcmp(kernel->label, "math_values") == 0) {
        checkMathValues(tally);
    }
}

TABLE_TEST(language, kernels) {
    kernel = row;
    forEachBackend(checkOn);
}

int main(int argc, char **argv) {
    const gpuError_t status = gpuInit(0);
    const bool needsGpu = argc > 1 && strcmp(argv[1], "--needs-gpu") == 0;
    if (needsGpu && status == gpuErrorNoDevice) {
        return skipAllCases(gpuGetLastErrorMessage());
    }
    if (status != gpuSuccess) {
        printf("Bail out! %s\n", gpuGetLastErrorMessage());
        return EXIT_FAILURE;
    }
    return runMatchingCases(argc > 1 + needsGpu ? argv[1 + needsGpu] : "*", runCase);
}
