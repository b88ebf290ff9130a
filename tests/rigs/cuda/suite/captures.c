/* Which calls a stream capture survives. */
#include "harness.h"

static void begin(int mode) {
    OK(cuStreamBeginCapture_v2(the.stream, mode));
    OK(cuMemcpyAsync(the.buffer, the.otherBuffer, bufferBytes, the.stream));
}

static CUresult end(void) {
    CUgraph graph = NULL;
    const CUresult result = cuStreamEndCapture(the.stream, &graph);
    if (result == CUDA_SUCCESS) {
        OK(cuGraphDestroy(graph));
    }
    return result;
}

static int statusOf(CUstream stream) {
    int status = -1;
    OK(cuStreamIsCapturing(stream, &status));
    return status;
}

static void expectKilledBy(CUresult result) {
    GIVES(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, result);
    GIVES(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, end());
}

static CUresult allocate(void) {
    CUdeviceptr address = 0;
    return cuMemAlloc_v2(&address, 4 << 20);
}

static void *allocateInTheContext(void *result) {
    cuCtxSetCurrent(the.context);
    *(CUresult *)result = allocate();
    return NULL;
}

static CUresult allocateOnAnotherThread(void) {
    CUresult result = CUDA_ERROR_UNKNOWN;
    runOnAnotherThread(allocateInTheContext, &result);
    return result;
}

static void capturedWorkDoesNotRun(void **state) {
    (void)state;
    fillAndWait(the.otherBuffer, 1, the.stream);
    begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    assert_int_equal(statusOf(the.stream), CU_STREAM_CAPTURE_STATUS_ACTIVE);
    assert_int_equal(statusOf(the.otherStream), CU_STREAM_CAPTURE_STATUS_NONE);
    OK(end());
    OK(cuCtxSynchronize());
    assert_true(holdsOnly(the.buffer, 0));
}

static void unsafeCallsKillAGlobalCapture(void **state) {
    (void)state;
    void *pinned = NULL;
    OK(cuEventRecord(the.event, the.otherStream));
    begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    expectKilledBy(allocate());
    begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    expectKilledBy(allocateOnAnotherThread());
    begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    expectKilledBy(cuMemHostAlloc(&pinned, bufferBytes, 0));
    begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    expectKilledBy(cuEventQuery(the.event));
    begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    expectKilledBy(cuStreamSynchronize(the.otherStream));
    begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    expectKilledBy(cuMemFree_v2(the.buffer));
}

static void aRelaxedThreadLeavesACaptureAlone(void **state) {
    (void)state;
    int mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    OK(cuThreadExchangeStreamCaptureMode(&mode));
    const CUresult allocation = allocate();
    const CUresult wait = cuStreamSynchronize(the.otherStream);
    OK(cuThreadExchangeStreamCaptureMode(&mode));
    OK(allocation);
    OK(wait);
    assert_int_equal(mode, CU_STREAM_CAPTURE_MODE_RELAXED);
    OK(end());
}

static void aThreadLocalCaptureMindsOnlyItsThread(void **state) {
    (void)state;
    begin(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    OK(allocateOnAnotherThread());
    expectKilledBy(allocate());
}

static void someCallsKillEvenARelaxedCapture(void **state) {
    (void)state;
    const Peer second = openPeer(0);
    begin(CU_STREAM_CAPTURE_MODE_RELAXED);
    expectKilledBy(cuCtxSynchronize());
    begin(CU_STREAM_CAPTURE_MODE_RELAXED);
    expectKilledBy(cuStreamQuery(the.stream));
    begin(CU_STREAM_CAPTURE_MODE_RELAXED);
    expectKilledBy(cuMemcpyPeerAsync(second.buffer, second.context, the.buffer, the.context,
                                     bufferBytes, the.stream));
}

static void aPlainCopyBetweenContextsIsCaptured(void **state) {
    (void)state;
    const Peer second = openPeer(0);
    begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    OK(cuMemcpyAsync(second.buffer, the.buffer, bufferBytes, the.stream));
    OK(end());
}

static void aCaptureCannotWaitForWorkOutsideIt(void **state) {
    (void)state;
    OK(cuMemsetD8Async(the.buffer, 1, 1, the.otherStream));
    OK(cuEventRecord(the.event, the.otherStream));
    begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    GIVES(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, cuStreamWaitEvent(the.stream, the.event, 0));
    assert_int_equal(statusOf(the.stream), CU_STREAM_CAPTURE_STATUS_INVALIDATED);
    GIVES(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, end());
}

static void branchOff(void) {
    begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    OK(cuEventRecord(the.event, the.stream));
    OK(cuStreamWaitEvent(the.otherStream, the.event, 0));
    assert_int_equal(statusOf(the.otherStream), CU_STREAM_CAPTURE_STATUS_ACTIVE);
    OK(cuMemsetD8Async(the.buffer, 1, 1, the.otherStream));
}

static void aBranchMustJoinAgain(void **state) {
    (void)state;
    branchOff();
    OK(cuEventRecord(the.event, the.otherStream));
    OK(cuStreamWaitEvent(the.stream, the.event, 0));
    OK(end());
    branchOff();
    GIVES(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, end());
}

static uint64_t captureIdOf(CUstream stream) {
    int status = -1;
    uint64_t id = 0;
    OK(cuStreamGetCaptureInfo_v2(stream, &status, &id, NULL, NULL, NULL));
    assert_int_equal(status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
    return id;
}

static void aCaptureHasOneIdOfItsOwn(void **state) {
    (void)state;
    begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    const uint64_t first = captureIdOf(the.stream);
    OK(end());
    branchOff();
    assert_int_not_equal(captureIdOf(the.stream), first);
    assert_int_equal(captureIdOf(the.stream), captureIdOf(the.otherStream));
    GIVES(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, end());
}

static void aBlockingCaptureShutsTheLegacyStream(void **state) {
    (void)state;
    int status = 0;
    OK(cuStreamCreate(&the.stream, CU_STREAM_DEFAULT));
    begin(CU_STREAM_CAPTURE_MODE_RELAXED);
    GIVES(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, cuStreamIsCapturing(NULL, &status));
    assert_int_equal(statusOf(the.stream), CU_STREAM_CAPTURE_STATUS_ACTIVE);
    GIVES(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, cuMemsetD8Async(the.buffer, 1, 1, NULL));
    GIVES(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, end());
}

static const struct CMUnitTest cases[] = {
    CASE(capturedWorkDoesNotRun),
    CASE(unsafeCallsKillAGlobalCapture),
    CASE(aRelaxedThreadLeavesACaptureAlone),
    CASE(aThreadLocalCaptureMindsOnlyItsThread),
    CASE(someCallsKillEvenARelaxedCapture),
    CASE(aPlainCopyBetweenContextsIsCaptured),
    CASE(aCaptureCannotWaitForWorkOutsideIt),
    CASE(aBranchMustJoinAgain),
    CASE(aCaptureHasOneIdOfItsOwn),
    CASE(aBlockingCaptureShutsTheLegacyStream),
};

const Cases captureCases = {cases, COUNT_OF(cases)};
