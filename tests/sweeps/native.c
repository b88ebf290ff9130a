/* The calls on which the forwarders to a vendor's runtime are built. */
#include "sweep.h"

static gpuError_t countVisit(void *visits, const char **cause) {
    (void)cause;
    ++*(int *)visits;
    return gpuSuccess;
}

SWEEP(a_native_call_on_another_device, &vendorCalls) {
    gpuStream_t stream = newStream(1);
    OK(gpuSetDevice(0));
    const gpuBackend_t backend = backendOf(1);
    int visits = 0;
    STEP(gpuCallNative("gpuCallNative", backend, stream, countVisit, &visits));
    CHECK_EQ(visits, 1); /* A call that failed has not run the function. */
}

static gpuError_t pendingError;

static gpuError_t takePendingError(const char **cause) {
    const gpuError_t taken = pendingError;
    pendingError = gpuSuccess;
    *cause = "a pending error";
    return taken;
}

SWEEP(an_error_source, &heapAllocations) {
    OK(gpuSetDevice(0));
    STEP(gpuAddErrorSource(takePendingError));
    pendingError = gpuErrorInvalidConfiguration;
    CHECK_EQ(gpuGetLastError(), gpuErrorInvalidConfiguration);
    CHECK_CONTAINS(gpuGetLastErrorMessage(), "a pending error");
}
