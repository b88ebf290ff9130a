/* The calls on which the forwarders to a vendor's runtime are built. */
#include "sweep.h"

#include "vendor.h"

typedef struct Visits {
    int count;
    uintptr_t vendorsContext;
} Visits;

static gpuError_t noteVisit(void *data, const char **cause) {
    (void)cause;
    Visits *visits = data;
    *visits = (Visits){visits->count + 1, vendorState()};
    return gpuSuccess;
}

SWEEP(a_native_call_on_another_device, &vendorCalls) {
    gpuStream_t stream = newStream(1);
    OK(gpuSetDevice(1));
    const uintptr_t streamsContext = vendorState();
    OK(gpuSetDevice(0));
    const gpuBackend_t backend = backendOf(1);
    Visits visits = {0, 0};
    STEP(gpuCallNative("gpuCallNative", backend, stream, noteVisit, &visits));
    CHECK_EQ(visits.count, 1);
    CHECK_EQ(visits.vendorsContext, streamsContext);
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
