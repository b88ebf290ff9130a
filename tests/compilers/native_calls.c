/* The two exported calls that the forwarders are built on. They need no vendor's compiler. */
#include "support.h"

#include <dlfcn.h>
#include <stdlib.h>

typedef struct Outcome {
    gpuError_t code;
    const char *cause;
    int calls;
    int deviceSeen;
} Outcome;

static gpuError_t play(void *data, const char **cause) {
    Outcome *outcome = data;
    ++outcome->calls;
    (void)gpuGetDevice(&outcome->deviceSeen); /* This follows the vendor's current context. */
    *cause = outcome->cause;
    return outcome->code;
}

static gpuError_t wrapper(gpuBackend_t backend, gpuStream_t stream, Outcome *outcome) {
    return gpuCallNative("wrapper", backend, stream, play, outcome);
}

static _Thread_local gpuError_t pending;

static gpuError_t takePending(const char **cause) {
    const gpuError_t code = pending;
    pending = gpuSuccess;
    *cause = "vendorError";
    return code;
}

TEST(theFunctionRunsInTheStreamsContext) {
    gpuStream_t stream = NULL;
    OK(gpuSetDevice(1));
    OK(gpuStreamCreate(&stream));
    OK(gpuSetDevice(0));
    Outcome outcome = {0};
    OK(wrapper(gpuBackendCuda, stream, &outcome));
    CHECK_EQ(outcome.deviceSeen, 1);
    OK(wrapper(gpuBackendCuda, NULL, &outcome));
    CHECK_EQ(outcome.deviceSeen, 0);
    CHECK_EQ(outcome.calls, 2);
    OK(gpuStreamDestroy(stream));
}

TEST(itsFailureBecomesTheLastError) {
    static const gpuError_t codes[] = {
        gpuErrorInvalidConfiguration,  gpuErrorInvalidValue, gpuErrorInvalidSymbol,
        gpuErrorInvalidDeviceFunction, gpuErrorNoDevice,     gpuErrorIllegalAddress};
    FOR_EACH (code, codes) {
        Outcome outcome = {.code = *code, .cause = "vendorError"};
        FAILS_SAYING(*code, "(vendorError)", wrapper(gpuBackendCuda, NULL, &outcome));
    }
    Outcome unlisted = {.code = (gpuError_t)1234};
    FAILS(gpuErrorUnknown, wrapper(gpuBackendCuda, NULL, &unlisted));
}

TEST(notReadyIsNoFailure) {
    Outcome outcome = {.code = gpuErrorNotReady};
    CHECK_EQ(wrapper(gpuBackendCuda, NULL, &outcome), gpuErrorNotReady);
    OK(gpuGetLastError());
}

TEST(badArgumentsNeverReachTheFunction) {
    Outcome outcome = {0};
    FAILS_SAYING(gpuErrorNotSupported, "device 0", wrapper(gpuBackendHip, NULL, &outcome));
    FAILS(gpuErrorInvalidValue, wrapper((gpuBackend_t)7, NULL, &outcome));
    FAILS(gpuErrorInvalidResourceHandle, wrapper(gpuBackendCuda, (gpuStream_t)&outcome, &outcome));
    FAILS(gpuErrorInvalidValue, gpuCallNative(NULL, gpuBackendCuda, NULL, play, &outcome));
    FAILS(gpuErrorInvalidValue, gpuCallNative("gpuCallNative", gpuBackendCuda, NULL, NULL, NULL));
    FAILS(gpuErrorInvalidValue, gpuAddErrorSource(NULL));
    CHECK_EQ(outcome.calls, 0);
}

TEST(aSourcesErrorIsReportedOnce) {
    OK(gpuAddErrorSource(takePending));
    OK(gpuAddErrorSource(takePending));
    pending = gpuErrorInvalidConfiguration;
    CHECK_EQ(gpuPeekAtLastError(), gpuErrorInvalidConfiguration);
    CHECK_CONTAINS(gpuGetLastErrorMessage(), "<<<>>>");
    CHECK_CONTAINS(gpuGetLastErrorMessage(), "vendorError");
    CHECK_EQ(gpuGetLastError(), gpuErrorInvalidConfiguration);
    OK(gpuGetLastError());
    pending = gpuErrorNotReady;
    OK(gpuGetLastError());
}

TEST(aSourceOutlivesTheClosingOfItsLibrary) {
    void *plugin = dlopen(getenv("PLUGIN"), RTLD_NOW);
    CHECK(plugin != NULL);
    gpuError_t *pendingThere = dlsym(plugin, "pendingInPlugin");
    *pendingThere = gpuErrorInvalidSymbol;
    CHECK_EQ(dlclose(plugin), 0);
    CHECK_EQ(gpuGetLastError(), gpuErrorInvalidSymbol);
}

int main(void) {
    return runMatchingCases("*", runCase);
}
