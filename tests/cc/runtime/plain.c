/* A plain C file that has not been ported, beside HIP's header. */
#include "machine.h"

#include <hip/hip_runtime_api.h>

#include <stdio.h>

DEVICE_TEST(hips_header_gives_the_hardwares_warp) {
    hipDeviceProp_t properties;
    int hardwares = 0;
    CHECK_EQ(hipGetDeviceProperties(&properties, device), hipSuccess);
    OK(gpuDeviceGetAttribute(&hardwares, gpuDevAttrWarpSize, device));
    CHECK_EQ(properties.warpSize, hardwares);
    CHECK(backendOf(device) != gpuBackendHip || rigOf(device) == NULL || hardwares == 64);
    CHECK_EQ(properties.maxSharedMemoryPerMultiProcessor, properties.sharedMemPerMultiprocessor);
}

TEST(the_runtimes_version_is_that_of_hips_header) {
    int version = 0;
    CHECK_EQ(hipRuntimeGetVersion(&version), hipSuccess);
    CHECK_EQ(version, HIP_VERSION);
}

TEST(errors_have_hips_words) {
    CHECK_TEXT(hipGetErrorName(hipErrorMemoryAllocation), "hipErrorOutOfMemory");
    CHECK_TEXT(hipGetErrorString(hipErrorNoDevice), "no ROCm-capable device is detected");
}

static void runFromDeviceZero(const Case *testCase) {
    OK(gpuSetDevice(0));
    (void)gpuGetLastError();
    runCase(testCase);
}

int main(int argc, char **argv) {
    /* This would have no effect if a constructor had started the library. */
    setenv("GPUABI_BACKENDS", getenv("TEST_BACKENDS"), 1);
    const gpuError_t status = gpuInit(0);
    if (status == gpuErrorNoDevice && *getenv("TEST_BACKENDS") == '\0') {
        return skipAllCases(gpuGetLastErrorMessage());
    }
    if (status != gpuSuccess) {
        printf("Bail out! %s\n", gpuGetLastErrorMessage());
        return EXIT_FAILURE;
    }
    return runMatchingCases(argc > 1 ? argv[1] : "*", runFromDeviceZero);
}
