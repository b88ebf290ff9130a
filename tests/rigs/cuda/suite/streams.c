/* Streams and events. */
#include "harness.h"

#include <idle_threads.h>

static void nonBlockingStreamsIgnoreEachOtherAndTheLegacyStream(void **state) {
    (void)state;
    hold(the.stream);
    GIVES(CUDA_ERROR_NOT_READY, cuStreamQuery(the.stream));
    fillAndWait(the.buffer, 1, the.otherStream);
    fillAndWait(the.buffer, 2, NULL);
    letGo();
    OK(cuStreamSynchronize(the.stream));
    OK(cuStreamQuery(the.stream));
}

static void expectToFollow(CUstream later, CUstream earlier) {
    delay(earlier);
    fillAndWait(the.buffer, 1, later);
    assert_true(delayHasEnded());
}

static void theLegacyStreamTakesTurnsWithBlockingStreams(void **state) {
    (void)state;
    CUstream blocking = NULL;
    OK(cuStreamCreate(&blocking, CU_STREAM_DEFAULT));
    expectToFollow(NULL, blocking);
    expectToFollow(blocking, CU_STREAM_LEGACY);
    expectToFollow(NULL, CU_STREAM_PER_THREAD);
    expectToFollow(CU_STREAM_PER_THREAD, NULL);
}

static void synchronizingTheLegacyStreamWaitsForBlockingStreams(void **state) {
    (void)state;
    CUstream blocking = NULL;
    OK(cuStreamCreate(&blocking, CU_STREAM_DEFAULT));
    delay(blocking);
    OK(cuStreamSynchronize(NULL));
    assert_true(delayHasEnded());
}

static void *queryOwnStream(void *result) {
    cuCtxSetCurrent(the.context);
    *(CUresult *)result = cuStreamQuery(CU_STREAM_PER_THREAD);
    return NULL;
}

static void eachThreadHasItsOwnDefaultStream(void **state) {
    (void)state;
    CUresult elsewhere = CUDA_ERROR_UNKNOWN;
    hold(CU_STREAM_PER_THREAD);
    GIVES(CUDA_ERROR_NOT_READY, cuStreamQuery(CU_STREAM_PER_THREAD));
    runOnAnotherThread(queryOwnStream, &elsewhere);
    OK(elsewhere);
}

static void aDestroyedStreamFinishesItsWork(void **state) {
    (void)state;
    hold(the.otherStream);
    OK(cuMemsetD8Async(the.buffer, 8, bufferBytes, the.otherStream));
    OK(cuStreamDestroy_v2(the.otherStream));
    letGo();
    OK(cuCtxSynchronize());
    assert_true(holdsOnly(the.buffer, 8));
}

static void createdStreamsAndEventsNeedNoCurrentContext(void **state) {
    (void)state;
    CUcontext owner = NULL;
    OK(cuCtxSetCurrent(NULL));
    OK(cuStreamGetCtx(the.stream, &owner));
    assert_ptr_equal(owner, the.context);
    OK(cuEventRecord(the.event, the.stream));
    OK(cuStreamWaitEvent(the.otherStream, the.event, 0));
    OK(cuEventSynchronize(the.event));
    OK(cuStreamQuery(the.stream));
    OK(cuEventDestroy_v2(the.event));
    OK(cuStreamDestroy_v2(the.otherStream));
}

static void copiesOnACreatedStreamNeedNoCurrentContext(void **state) {
    (void)state;
    OK(cuCtxSetCurrent(NULL));
    OK(cuMemsetD8Async(the.buffer, 6, bufferBytes, the.stream));
    OK(cuMemcpyAsync(the.otherBuffer, the.buffer, bufferBytes, the.stream));
    OK(cuMemcpyDtoHAsync_v2(the.pinned, the.otherBuffer, bufferBytes, the.stream));
    OK(cuStreamSynchronize(the.stream));
    assert_true(isAll(the.pinned, bufferBytes, 6));
}

static void aWaitKeepsTheRecordThatItSaw(void **state) {
    (void)state;
    hold(the.stream);
    OK(cuEventRecord(the.event, the.stream));
    GIVES(CUDA_ERROR_NOT_READY, cuEventQuery(the.event));
    OK(cuStreamWaitEvent(the.otherStream, the.event, 0));
    OK(cuMemsetD8Async(the.buffer, 1, 1, the.otherStream));
    OK(cuEventRecord(the.event, NULL));
    OK(cuEventSynchronize(the.event));
    GIVES(CUDA_ERROR_NOT_READY, cuStreamQuery(the.otherStream));
}

static void anUnrecordedEventHasHappenedButHasNoTime(void **state) {
    (void)state;
    float milliseconds = 0;
    OK(cuEventQuery(the.event));
    OK(cuStreamWaitEvent(the.stream, the.event, 0));
    GIVES(CUDA_ERROR_INVALID_HANDLE, cuEventElapsedTime(&milliseconds, the.event, the.event));
}

static void elapsedTimeNeedsTwoTimedEventsThatHaveHappened(void **state) {
    (void)state;
    CUevent end = NULL;
    CUevent untimed = NULL;
    float milliseconds = -1;
    OK(cuEventCreate(&end, 0));
    OK(cuEventCreate(&untimed, CU_EVENT_DISABLE_TIMING));
    OK(cuEventRecord(the.event, the.stream));
    hold(the.stream);
    OK(cuEventRecord(end, the.stream));
    OK(cuEventRecord(untimed, the.stream));
    GIVES(CUDA_ERROR_NOT_READY, cuEventElapsedTime(&milliseconds, the.event, end));
    letGo();
    OK(cuEventSynchronize(untimed));
    OK(cuEventElapsedTime(&milliseconds, the.event, end));
    assert_true(milliseconds >= 0);
    GIVES(CUDA_ERROR_INVALID_HANDLE, cuEventElapsedTime(&milliseconds, the.event, untimed));
}

static void badFlagsAreRefused(void **state) {
    (void)state;
    CUevent event = NULL;
    CUstream stream = NULL;
    GIVES(CUDA_ERROR_INVALID_VALUE, cuEventCreate(&event, CU_EVENT_INTERPROCESS));
    GIVES(CUDA_ERROR_INVALID_VALUE, cuStreamCreate(&stream, 0x100));
    OK(cuStreamCreateWithPriority(&stream, 0, -100));
}

static void anExternalWaitNeedsACapture(void **state) {
    (void)state;
    OK(cuEventRecord(the.event, the.otherStream));
    GIVES(CUDA_ERROR_ILLEGAL_STATE,
          cuStreamWaitEvent(the.stream, the.event, CU_EVENT_WAIT_EXTERNAL));
}

static void anotherContextWaitsForAnEventButCannotRecordIt(void **state) {
    (void)state;
    const Peer second = openPeer(0);
    MISUSE(CUDA_ERROR_INVALID_HANDLE, cuEventRecord(the.event, second.stream));
    delay(the.stream);
    OK(cuEventRecord(the.event, the.stream));
    OK(cuStreamWaitEvent(second.stream, the.event, 0));
    fillAndWait(second.buffer, 1, second.stream);
    assert_true(delayHasEnded());
}

static void noteStream(CUstream stream, CUresult status, void *seen) {
    *(CUstream *)seen = status == CUDA_SUCCESS ? stream : NULL;
}

static void aCallbackIsToldItsStream(void **state) {
    (void)state;
    static CUstream seen;
    OK(cuStreamAddCallback(the.stream, noteStream, &seen, 0));
    OK(cuStreamSynchronize(the.stream));
    assert_ptr_equal(seen, the.stream);
}

static void aStreamWaitsForAWordInPinnedMemory(void **state) {
    (void)state;
    _Atomic uint64_t *words = (_Atomic uint64_t *)the.pinned;
    const uint64_t awaited = UINT64_C(1) << 40;
    /* No assertion comes between the wait and the store, or a failure would hang the GPU. */
    const CUresult wait =
        cuStreamWaitValue64_v2(the.stream, (CUdeviceptr)words, awaited, CU_STREAM_WAIT_VALUE_GEQ);
    const CUresult write = cuStreamWriteValue64_v2(the.stream, (CUdeviceptr)(words + 1), 77, 0);
    awaitIdleThreads();
    const uint64_t early = words[1];
    words[0] = awaited + 1;
    OK(wait);
    OK(write);
    OK(cuStreamSynchronize(the.stream));
    assert_int_equal(early, 0);
    assert_int_equal(words[1], 77);
}

static void aStreamReportsItsFlagsAndTheNearestPriority(void **state) {
    (void)state;
    int greatest = 0;
    int priority = 0;
    unsigned flags = 0;
    CUstream stream = NULL;
    OK(cuCtxGetStreamPriorityRange(NULL, &greatest));
    OK(cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, greatest - 1));
    OK(cuStreamGetPriority(stream, &priority));
    assert_int_equal(priority, greatest);
    OK(cuStreamGetFlags(stream, &flags));
    assert_int_equal(flags, CU_STREAM_NON_BLOCKING);
    OK(cuStreamGetFlags(NULL, &flags));
    assert_int_equal(flags, CU_STREAM_DEFAULT);
    OK(cuStreamDestroy_v2(stream));
}

static CUstreamAttrValue setAndGet(int attribute, CUstreamAttrValue value) {
    CUstreamAttrValue found = {{0}};
    OK(cuStreamSetAttribute(the.stream, attribute, &value));
    OK(cuStreamGetAttribute(the.stream, attribute, &found));
    return found;
}

static void aStreamKeepsItsAttributes(void **state) {
    (void)state;
    CUstreamAttrValue value = {.syncPolicy = CU_SYNC_POLICY_BLOCKING_SYNC};
    assert_int_equal(setAndGet(CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY, value).syncPolicy,
                     CU_SYNC_POLICY_BLOCKING_SYNC);
    value.priority = -1;
    assert_int_equal(setAndGet(CU_LAUNCH_ATTRIBUTE_PRIORITY, value).priority, -1);
    value.accessPolicyWindow =
        (CUaccessPolicyWindow){(void *)the.buffer, bufferBytes, 1, CU_ACCESS_PROPERTY_PERSISTING,
                               CU_ACCESS_PROPERTY_STREAMING};
    const CUstreamAttrValue found = setAndGet(CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, value);
    assert_int_equal(found.accessPolicyWindow.num_bytes, bufferBytes);
    assert_int_equal(found.accessPolicyWindow.hitProp, CU_ACCESS_PROPERTY_PERSISTING);
    value.accessPolicyWindow.missProp = CU_ACCESS_PROPERTY_PERSISTING;
    GIVES(CUDA_ERROR_INVALID_VALUE,
          cuStreamSetAttribute(the.stream, CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, &value));
    OK(cuCtxResetPersistingL2Cache());
}

static void managedMemoryIsAttachedAsAWhole(void **state) {
    (void)state;
    CUdeviceptr managed = 0;
    OK(cuMemAllocManaged(&managed, bufferBytes, CU_MEM_ATTACH_GLOBAL));
    OK(cuStreamAttachMemAsync(the.stream, managed, 0, CU_MEM_ATTACH_SINGLE));
    OK(cuStreamAttachMemAsync(the.stream, managed, bufferBytes, CU_MEM_ATTACH_GLOBAL));
    GIVES(CUDA_ERROR_INVALID_VALUE,
          cuStreamAttachMemAsync(the.stream, managed, bufferBytes / 2, CU_MEM_ATTACH_HOST));
    GIVES(CUDA_ERROR_INVALID_VALUE, cuStreamAttachMemAsync(NULL, managed, 0, CU_MEM_ATTACH_SINGLE));
    OK(cuStreamSynchronize(the.stream));
    OK(cuMemFree_v2(managed));
}

static const struct CMUnitTest cases[] = {
    CASE(nonBlockingStreamsIgnoreEachOtherAndTheLegacyStream),
    CASE(theLegacyStreamTakesTurnsWithBlockingStreams),
    CASE(synchronizingTheLegacyStreamWaitsForBlockingStreams),
    CASE(eachThreadHasItsOwnDefaultStream),
    CASE(aDestroyedStreamFinishesItsWork),
    CASE(createdStreamsAndEventsNeedNoCurrentContext),
    CASE(copiesOnACreatedStreamNeedNoCurrentContext),
    CASE(aWaitKeepsTheRecordThatItSaw),
    CASE(anUnrecordedEventHasHappenedButHasNoTime),
    CASE(elapsedTimeNeedsTwoTimedEventsThatHaveHappened),
    CASE(badFlagsAreRefused),
    CASE(anExternalWaitNeedsACapture),
    CASE(anotherContextWaitsForAnEventButCannotRecordIt),
    CASE(aCallbackIsToldItsStream),
    CASE(aStreamWaitsForAWordInPinnedMemory),
    CASE(aStreamReportsItsFlagsAndTheNearestPriority),
    CASE(aStreamKeepsItsAttributes),
    CASE(managedMemoryIsAttachedAsAWhole),
};

const Cases streamCases = {cases, COUNT_OF(cases)};
