/* Checks the HSA stand-in through AMD's real HIP runtime, with no gpuabi in between. */
#include "fixture.h"
#include "tests.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RIG_TEST(test) cmocka_unit_test_teardown(test, checkNoViolations)

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s HIP_MAJOR all|none|import\n", argv[0]);
        return EXIT_FAILURE;
    }
    expected.hipMajor = (int)strtol(argv[1], NULL, 10);
    if (strcmp(argv[2], "import") == 0) {
        return runImporter();
    }
    expected.linked = strcmp(argv[2], "all") == 0;

    const struct CMUnitTest tests[] = {
        RIG_TEST(hipSeesTheEmulatedGpus),
        RIG_TEST(aDestroyedSignalIsGone), /* before any work, whose end frees signals too */
        RIG_TEST(enablingAPeerOpensOneDirection),
        RIG_TEST(theHostFaultsOnGpuAddresses),
        RIG_TEST(aFaultyLinkSpoilsCopies),
        RIG_TEST(touchingMemoryWithoutAccessIsAViolation),
        RIG_TEST(anUnsupportedCallIsAViolation),
        RIG_TEST(aPlannedFailureReachesTheCaller),
        RIG_TEST(freedMemoryIsGone),
        RIG_TEST(linearCopiesAreExact),
        RIG_TEST(pitchedCopiesAreExact),
        RIG_TEST(fillsAreExact),
        RIG_TEST(registeredMemoryHasADeviceAddress),
        RIG_TEST(anEventOrdersStreamsOfTwoGpus),
        RIG_TEST(aCallbackRunsInStreamOrder),
        RIG_TEST(eventsMeasureTheTimeBetweenThem),
        RIG_TEST(aCpuStoreEndsAWaitForAValue),
        RIG_TEST(anotherGpuEndsAWaitForAValue),
        RIG_TEST(aKernelGetsItsArguments),
        RIG_TEST(eachThreadOfTheGridRunsOnce),
        RIG_TEST(aKernelWithoutAccessIsAViolation),
        RIG_TEST(eachModuleHasItsOwnGlobals),
        RIG_TEST(launchBoundsAndSharedMemoryReachHip),
        RIG_TEST(aPollingKernelHoldsUpNoOther),
        RIG_TEST(codeForAnotherProcessorIsRefused),
        RIG_TEST(anotherProcessSharesMemoryUntilItIsFreed),
        RIG_TEST(mappedPiecesActAsOneRange),
        RIG_TEST(mappedMemoryNeedsAccess),
        RIG_TEST(aRefusalThatHipHidesIsAViolation), /* last, since it leaves HIP confused */
    };
    cmocka_set_message_output(CM_OUTPUT_TAP);
    return cmocka_run_group_tests_name("hsa", tests, openHip, closeHip);
}
