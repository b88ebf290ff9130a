/* Events beside captures, and between the streams of one. */
#include "captured_copies.h"
#include "support.h"

/* The event marks a copy that is still held when the stream begins or joins a capture. */
static void checkEarlierRecord(int device, bool joins) {
    const Buffer source = newBuffer(DeviceMemory, device, KiB);
    const Buffer middle = newBuffer(DeviceMemory, device, KiB);
    const Buffer target = newBuffer(DeviceMemory, device, KiB);
    const Buffer captured = newBuffer(DeviceMemory, device, KiB);
    gpuStream_t recorder = newStream(device);
    gpuStream_t origin = joins ? newStream(device) : recorder;
    gpuStream_t waiter = newStream(device);
    gpuEvent_t earlier = newEvent(device);
    gpuEvent_t fork = newEvent(device);
    Gate *gate = holdStream(recorder);
    queueCopy(middle, source, recorder);
    OK(gpuEventRecord(earlier, recorder));

    startCaptureInMode(origin, gpuStreamCaptureModeRelaxed);
    if (joins) {
        waitFor(recorder, origin, fork);
    }
    captureCopy(captured, source, recorder);
    CHECK_EQ(gpuEventQuery(earlier), gpuErrorNotReady);
    OK(gpuStreamWaitEvent(waiter, earlier, 0));
    CHECK_EQ(captureStatusOf(waiter), gpuStreamCaptureStatusNone);
    queueCopy(target, middle, waiter);
    awaitIdleThreads();
    CHECK_EQ(gpuStreamQuery(waiter), gpuErrorNotReady);
    openGate(gate);
    OK(gpuEventSynchronize(earlier));
    if (joins) {
        waitFor(origin, recorder, fork);
    }

    runGraph(finishCapture(origin), waiter);
    CHECK_BUFFER(target);
    CHECK_ARRIVAL(captured, source);
}

BACKEND_TEST(a_record_from_before_a_capture_stays_outside_it) {
    checkEarlierRecord(device, false);
}

BACKEND_TEST(a_record_from_before_a_stream_joins_stays_outside_the_capture) {
    skipUnlessStreamsJoin(device, device);
    checkEarlierRecord(device, true);
}

BACKEND_TEST(events_keep_their_time_when_their_stream_captures) {
    gpuStream_t stream = newStream(device);
    gpuEvent_t start = newEvent(device);
    gpuEvent_t end = newEvent(device);
    float before = -1;
    float after = -2;
    OK(gpuEventRecord(start, stream));
    OK(gpuEventRecord(end, stream));
    OK(gpuEventSynchronize(end));
    OK(gpuEventElapsedTime(&before, start, end));
    startCapture(stream);
    capturedGraph(stream);
    OK(gpuEventElapsedTime(&after, start, end));
    CHECK(after == before);
}

/* Each stream forks the next, and then waits for it. The data passes down the chain and back. */
BACKEND_TEST(streams_that_have_joined_can_fork_in_turn) {
    skipUnlessStreamsJoin(device, device);
    enum { Depth = 4, Hops = 2 * Depth - 1 };
    gpuStream_t streams[Depth];
    Buffer buffers[Hops + 1];
    gpuEvent_t event = newEvent(device);
    for (int i = 0; i < Depth; ++i) {
        streams[i] = newStream(device);
    }
    for (int i = 0; i <= Hops; ++i) {
        buffers[i] = newBuffer(DeviceMemory, device, 64 * KiB);
    }

    gpuStream_t current = streams[0];
    startCapture(current);
    for (int hop = 0; hop < Hops; ++hop) {
        gpuStream_t next = streams[hop < Depth ? hop : Hops - 1 - hop];
        if (next != current) {
            waitFor(next, current, event);
        }
        current = next;
        captureCopy(buffers[hop + 1], buffers[hop], current);
    }
    runGraph(finishCapture(current), current);
    CHECK_ARRIVAL(buffers[Hops], buffers[0]);
}

static void waitAndEndContext(void *data) {
    const int device = *(const int *)data;
    const Buffer target = newBuffer(PinnedMemory, device, KiB);
    const Buffer source = newBuffer(DeviceMemory, device, KiB);
    gpuStream_t stream = newStream(device);
    OK(gpuSetDevice(device));
    Gate *gate = holdUntilAwaited(stream);
    queueCopy(target, source, stream);
    OK(gpuDeviceSynchronize());
    CHECK(hasPassed(gate));
    CHECK_BUFFER(target);

    gpuCtx_t context = NULL;
    OK(gpuCtxCreate(&context, 0, device));
    OK(gpuCtxDestroy(context));
}

BACKEND_TEST(a_capture_outlasts_a_wait_for_another_device_and_the_end_of_a_context_there) {
    const Buffer source = newBuffer(DeviceMemory, device, KiB);
    const Buffer target = newBuffer(DeviceMemory, device, KiB);
    gpuStream_t stream = newStream(device);
    int other = siblingOf(device);
    SKIP_IF(other == device, "the back end has only one device");
    startCaptureInMode(stream, gpuStreamCaptureModeThreadLocal);
    captureCopy(target, source, stream);
    onFreshThread(waitAndEndContext, &other);
    runGraph(finishCapture(stream), stream);
    CHECK_ARRIVAL(target, source);
}

BACKEND_TEST(an_external_record_does_not_wait_for_the_rest_of_its_graph) {
    SKIP_IF(runsOnHip(device, 5), "HIP 5 has no external records");
    gpuStream_t stream = newStream(device);
    gpuEvent_t event = newEvent(device);
    startCapture(stream);
    OK(gpuEventRecordWithFlags(event, stream, gpuEventRecordExternal));
    Gate *gate = holdStream(stream);
    OK(gpuGraphLaunch(finishCapture(stream), stream));
    OK(gpuEventSynchronize(event));
    openGate(gate);
    OK(gpuStreamSynchronize(stream));
}

BACKEND_TEST(an_external_record_is_made_by_each_launch) {
    SKIP_IF(runsOnHip(device, 5), "HIP 5 has no external records");
    const Buffer source = newBuffer(DeviceMemory, device, KiB);
    const Buffer target = newBuffer(PinnedMemory, device, KiB);
    gpuStream_t stream = newStream(device);
    gpuEvent_t event = newEvent(device);
    OK(gpuEventRecordWithFlags(event, stream, gpuEventRecordDefault));
    FAILS(gpuErrorIllegalState, gpuEventRecordWithFlags(event, stream, gpuEventRecordExternal));
    FAILS(gpuErrorInvalidValue, gpuEventRecordWithFlags(event, stream, 2));
    startCapture(stream);
    captureCopy(target, source, stream);
    OK(gpuEventRecordWithFlags(event, stream, gpuEventRecordExternal));
    gpuGraphExec_t instance = finishCapture(stream);
    for (int round = 0; round < 2; ++round) {
        holdUntilAwaited(stream);
        OK(gpuGraphLaunch(instance, stream));
        OK(gpuEventSynchronize(event));
        CHECK_ARRIVAL(target, source);
    }
}
