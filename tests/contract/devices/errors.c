/* Error names, texts, the last error and its message. */
#include "support.h"

#include <string.h>

static const char unrecognized[] = "unrecognized error code";

TEST(codes_have_their_names_and_a_text) {
#define NAMED(code) {code, #code}
    static const struct {
        gpuError_t code;
        const char *name;
    } codes[] = {
        NAMED(gpuSuccess),
        NAMED(gpuErrorInvalidValue),
        NAMED(gpuErrorMemoryAllocation),
        NAMED(gpuErrorInvalidPitchValue),
        NAMED(gpuErrorNoDevice),
        NAMED(gpuErrorInvalidDevice),
        NAMED(gpuErrorPeerAccessUnsupported),
        NAMED(gpuErrorInvalidResourceHandle),
        NAMED(gpuErrorNotReady),
        NAMED(gpuErrorIllegalAddress),
        NAMED(gpuErrorPeerAccessAlreadyEnabled),
        NAMED(gpuErrorPeerAccessNotEnabled),
        NAMED(gpuErrorTooManyPeers),
        NAMED(gpuErrorStreamCaptureUnsupported),
        NAMED(gpuErrorUnknown),
        NAMED(gpuErrorForkedProcess),
        NAMED(gpuErrorCompilationFailed),
    };
#undef NAMED
    FOR_EACH (known, codes) {
        const char *text = gpuGetErrorString(known->code);
        CHECK_TEXT(gpuGetErrorName(known->code), known->name);
        CHECK(text[0] != '\0' && strcmp(text, unrecognized) != 0);
    }
}

TEST(unknown_codes_are_said_to_be_so) {
    static const int codes[] = {-1, 1999, 123456};
    FOR_EACH (code, codes) {
        CHECK_TEXT(gpuGetErrorName((gpuError_t)*code), unrecognized);
        CHECK_TEXT(gpuGetErrorString((gpuError_t)*code), unrecognized);
    }
}

TEST(the_last_error_stays_until_it_is_fetched) {
    CHECK_EQ(gpuSetDevice(-1), gpuErrorInvalidDevice);
    OK(gpuSetDevice(0));
    CHECK_EQ(gpuPeekAtLastError(), gpuErrorInvalidDevice);
    CHECK_EQ(gpuPeekAtLastError(), gpuErrorInvalidDevice);
    CHECK_EQ(gpuGetLastError(), gpuErrorInvalidDevice);
    CHECK_EQ(gpuPeekAtLastError(), gpuSuccess);
    CHECK_EQ(gpuGetLastError(), gpuSuccess);
}

TEST(a_message_lasts_until_the_next_failure) {
    FAILS_SAYING(gpuErrorInvalidDevice, "4711", gpuSetDevice(4711));
    const char *message = gpuGetLastErrorMessage();
    const char *copy = scopedText("%s", message);
    OK(gpuSetDevice(0));
    CHECK_EQ(gpuGetLastError(), gpuSuccess);
    CHECK_TEXT(message, copy);
    CHECK_TEXT(gpuGetLastErrorMessage(), copy);

    CHECK_EQ(gpuGetDevice(NULL), gpuErrorInvalidValue);
    CHECK_CONTAINS(gpuGetLastErrorMessage(), "gpuGetDevice: ");
    CHECK_EQ(gpuGetLastError(), gpuErrorInvalidValue);
}

static void failAfterACleanStart(void *unused) {
    (void)unused;
    CHECK_EQ(gpuPeekAtLastError(), gpuSuccess);
    CHECK_TEXT(gpuGetLastErrorMessage(), "");
    CHECK_EQ(gpuGetDevice(NULL), gpuErrorInvalidValue);
}

TEST(errors_belong_to_their_thread) {
    CHECK_EQ(gpuSetDevice(-1), gpuErrorInvalidDevice);
    onFreshThread(failAfterACleanStart, NULL);
    CHECK_CONTAINS(gpuGetLastErrorMessage(), "gpuSetDevice: ");
    CHECK_EQ(gpuGetLastError(), gpuErrorInvalidDevice);
}

BACKEND_TEST(not_ready_is_no_failure) {
    gpuStream_t stream = newStream(device);
    gpuEvent_t event = newEvent(device);
    Gate *gate = holdStream(stream);
    OK(gpuEventRecord(event, stream));
    FAILS(gpuErrorInvalidDevice, gpuSetDevice(-1));

    CHECK_EQ(gpuStreamQuery(stream), gpuErrorNotReady);
    CHECK_EQ(gpuEventQuery(event), gpuErrorNotReady);
    CHECK_EQ(gpuGetLastError(), gpuSuccess);
    CHECK_CONTAINS(gpuGetLastErrorMessage(), "gpuSetDevice: ");
    openGate(gate);
}

TEST(the_forms_of_the_driver_api_give_the_same_texts) {
    const char *text = NULL;
    OK(gpuDrvGetErrorName(gpuErrorNotReady, &text));
    CHECK_TEXT(text, "gpuErrorNotReady");
    OK(gpuDrvGetErrorString(gpuErrorNotReady, &text));
    CHECK_TEXT(text, gpuGetErrorString(gpuErrorNotReady));
    FAILS(gpuErrorInvalidValue, gpuDrvGetErrorName((gpuError_t)12345, &text));
}
