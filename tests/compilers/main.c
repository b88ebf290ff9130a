/* Runs the forwarders' cases, which need two GPUs of the compiler's vendor and then a host device.
 * This file is plain C, and shows that such a file sees the failures of another's launches. */
#include "launch_checks.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

TEST(plainCSeesAFailedLaunch) {
    launchTooLarge();
    CHECK(isShapeError(gpuGetLastError()));
    OK(gpuGetLastError());
}

static void runFromDeviceZero(const Case *testCase) {
    OK(gpuSetDevice(0));
    (void)gpuGetLastError();
    runCase(testCase);
}

int main(int argc, char **argv) {
    const gpuError_t status = gpuInit(0);
    if (status == gpuErrorNoDevice) {
        return skipAllCases(gpuGetLastErrorMessage());
    }
    if (status != gpuSuccess) {
        printf("Bail out! %s\n", gpuGetLastErrorMessage());
        return EXIT_FAILURE;
    }
    return runMatchingCases(argc > 1 ? argv[1] : "*", runFromDeviceZero);
}
