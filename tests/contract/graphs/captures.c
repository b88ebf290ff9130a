/* What can be captured, and how a capture ends. */
#include "captured_copies.h"
#include "streams/stream_choice.h"
#include "support.h"

#include <stdatomic.h>

static const gpuError_t unsupported = gpuErrorStreamCaptureUnsupported;

static void ignoreCallback(gpuStream_t stream, gpuError_t status, void *unused) {
    (void)stream;
    (void)status;
    (void)unused;
}

BACKEND_TEST(nothing_runs_in_a_capture_and_each_launch_runs_it_all) {
    const Buffer input = newBuffer(PinnedMemory, device, 4 * KiB);
    const Buffer first = newBuffer(DeviceMemory, device, input.bytes);
    const Buffer second = newBuffer(DeviceMemory, device, input.bytes);
    const Buffer output = newBuffer(RegisteredMemory, device, input.bytes);
    gpuStream_t streams[] = {newStream(device), newBlockingStream(device), gpuStreamPerThread};
    FOR_EACH (stream, streams) {
        noteStep("stream %p", (void *)*stream);
        CHECK_EQ(captureStatusOf(*stream), gpuStreamCaptureStatusNone);
        startCapture(*stream);
        captureCopy(first, input, *stream);
        OK(gpuMemsetAsync(first.at + 101, 1, 3, *stream));
        const bool fillsRows = !runsOnHip(device, 5);
        if (fillsRows) {
            OK(gpuMemset2DAsync(first.at + 1000, 100, 2, 10, 2, *stream));
        }
        captureCopy(second, first, *stream);
        OK(gpuMemcpy2DAsync(second.at + 2000, 100, first.at + 3000, 200, 50, 2, gpuMemcpyDefault,
                            *stream));
        captureCopy(output, second, *stream);
        CHECK_EQ(captureStatusOf(*stream), gpuStreamCaptureStatusActive);
        gpuGraphExec_t instance = finishCapture(*stream);
        CHECK_EQ(captureStatusOf(*stream), gpuStreamCaptureStatusNone);
        OK(gpuDeviceSynchronize());
        CHECK_BUFFER(first);
        CHECK_BUFFER(output);

        for (int launch = 0; launch < 2; ++launch) {
            scribble(input);
            runGraph(instance, *stream);
            modelCopyAll(output, input);
            modelFill(output, 101, 1, 3);
            for (size_t row = 0; row < 2; ++row) {
                modelFill(output, 1000 + 100 * row, 2, fillsRows ? 10 : 0);
                modelCopy(output, 2000 + 100 * row, input, 3000 + 200 * row, 50);
            }
            CHECK_BUFFER(output);
        }
        scribble(first);
    }
}

/* Ends a capture that copies the whole source, and then does what `modelRest` does to the model. */
static void checkReplays(gpuStream_t stream, Buffer target, Buffer source,
                         void (*modelRest)(Buffer target, Buffer source)) {
    gpuGraphExec_t instance = finishCapture(stream);
    CHECK_BUFFER(target);
    for (int launch = 0; launch < 2; ++launch) {
        scribble(source);
        runGraph(instance, stream);
        modelCopyAll(target, source);
        modelRest(target, source);
        CHECK_BUFFER(target);
    }
}

static void modelSmallFill(Buffer target, Buffer unused) {
    (void)unused;
    modelFill(target, 100, 1, 100);
}

BACKEND_TEST(copies_and_fills_of_pinned_memory_alone_are_captured_except_on_hip_5) {
    const Buffer source = newBuffer(PinnedMemory, device, KiB);
    const Buffer target = newBuffer(PinnedMemory, device, KiB);
    gpuStream_t stream = newStream(device);
    startCapture(stream);
    if (runsOnHip(device, 5)) {
        FAILS(unsupported, gpuMemcpyAsync(target.at, source.at, KiB, gpuMemcpyDefault, stream));
        FAILS(unsupported, gpuMemsetAsync(target.at, 1, KiB, stream));
        checkCaptureIsSpoilt(stream);
        CHECK_BUFFER(target);
    } else {
        captureCopy(target, source, stream);
        OK(gpuMemsetAsync(target.at + 100, 1, 100, stream));
        checkReplays(stream, target, source, modelSmallFill);
    }
}

typedef struct Tally {
    const unsigned char *byte;
    atomic_int sum;
} Tally;

static void addByte(void *argument) {
    Tally *tally = argument;
    tally->sum += *tally->byte;
}

BACKEND_TEST(a_host_function_runs_in_its_place_at_each_launch_except_on_hip_5) {
    const Buffer memory = newBuffer(DeviceMemory, device, KiB);
    const Buffer seen = newBuffer(PinnedMemory, device, KiB);
    Tally *tally = scopedAlloc(sizeof *tally);
    tally->byte = seen.at;
    gpuStream_t stream = newStream(device);
    startCapture(stream);
    if (runsOnHip(device, 5)) {
        FAILS(unsupported, gpuLaunchHostFunc(stream, addByte, tally));
        checkCaptureIsSpoilt(stream);
    } else {
        for (int value = 1; value <= 10; value *= 10) {
            OK(gpuMemsetAsync(memory.at, value, KiB, stream));
            captureCopy(seen, memory, stream);
            OK(gpuLaunchHostFunc(stream, addByte, tally));
        }
        gpuGraphExec_t instance = finishCapture(stream);
        for (int launches = 0; launches < 20; ++launches) {
            CHECK_EQ(tally->sum, 11 * launches);
            runGraph(instance, stream);
        }
    }
}

BACKEND_TEST(a_kernel_is_captured_with_its_arguments_even_at_its_first_use) {
    gpuFunction_t increment = newIncrement(device);
    const Buffer words = newBuffer(DeviceMemory, siblingOf(device), KiB);
    const Buffer fewer = newBuffer(DeviceMemory, words.device, 100);
    gpuStream_t stream = newStream(words.device);
    startCapture(stream);
    OK(launchIncrement(increment, words, stream));
    OK(launchIncrement(increment, fewer, stream));
    gpuGraphExec_t instance = finishCapture(stream);
    for (int launch = 0; launch < 3; ++launch) {
        OK(gpuGraphLaunch(instance, stream));
        modelIncrement(words);
        modelIncrement(fewer);
    }
    OK(gpuStreamSynchronize(stream));
    CHECK_BUFFER(words);
    CHECK_BUFFER(fewer);
}

BACKEND_TEST(packed_arguments_are_captured_except_on_hip_5) {
    gpuFunction_t increment = newIncrement(device);
    const Buffer words = newBuffer(DeviceMemory, device, boundedThreads * sizeof(unsigned));
    struct {
        void *words;
        unsigned count;
    } packed = {words.at, boundedThreads};
    size_t bytes = sizeof packed.words + sizeof packed.count;
    void *extra[] = {GPU_LAUNCH_PARAM_BUFFER_POINTER, &packed, GPU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                     GPU_LAUNCH_PARAM_END};
    gpuStream_t stream = newStream(device);
    startCapture(stream);
    if (runsOnHip(device, 5)) {
        FAILS(unsupported, gpuModuleLaunchKernel(increment, 1, 1, 1, boundedThreads, 1, 1, 0,
                                                 stream, NULL, extra));
        checkCaptureIsSpoilt(stream);
    } else {
        OK(gpuModuleLaunchKernel(increment, 1, 1, 1, boundedThreads, 1, 1, 0, stream, NULL, extra));
        modelIncrement(words);
        packed.count = 0;
        runGraph(finishCapture(stream), stream);
    }
    CHECK_BUFFER(words);
}

BACKEND_TEST(streams_fork_and_join_on_one_device_or_two) {
    const int sideDevices[] = {device, siblingOf(device)};
    FOR_EACH (sideDevice, sideDevices) {
        noteStep("a side stream of device %d", *sideDevice);
        const Buffer input = newBuffer(PinnedMemory, device, 64 * KiB);
        const Buffer here = newBuffer(DeviceMemory, device, input.bytes);
        const Buffer there = newBuffer(DeviceMemory, *sideDevice, input.bytes);
        const Buffer output = newBuffer(PinnedMemory, device, input.bytes);
        gpuStream_t origin = newStream(device);
        gpuStream_t side = newStream(*sideDevice);
        gpuEvent_t forked = newUntimedEvent(device);
        gpuEvent_t joined = newUntimedEvent(*sideDevice);

        startCapture(origin);
        captureCopy(here, input, origin);
        if (!canJoin(device, *sideDevice)) {
            OK(gpuEventRecord(forked, origin));
            FAILS(unsupported, gpuStreamWaitEvent(side, forked, 0));
            CHECK_EQ(captureStatusOf(side), gpuStreamCaptureStatusNone);
            checkCaptureIsSpoilt(origin);
            continue;
        }
        waitFor(side, origin, forked);
        CHECK_EQ(captureStatusOf(side), gpuStreamCaptureStatusActive);
        captureCopy(there, here, side);
        waitFor(origin, side, joined);
        captureCopy(output, there, origin);
        gpuGraph_t unmatched = NULL;
        FAILS(gpuErrorStreamCaptureUnmatched, gpuStreamEndCapture(side, &unmatched));
        gpuGraphExec_t instance = finishCapture(origin);
        CHECK_EQ(captureStatusOf(side), gpuStreamCaptureStatusNone);
        CHECK_BUFFER(there);

        for (int launch = 0; launch < 2; ++launch) {
            runGraph(instance, origin);
            CHECK_ARRIVAL(output, input);
        }
        /* Both the stream and the event are ordinary again. */
        queueCopy(there, input, side);
        OK(gpuEventRecord(joined, side));
        OK(gpuEventSynchronize(joined));
        CHECK_BUFFER(there);
    }
}

static void modelTwoRows(Buffer target, Buffer source) {
    modelCopy(target, 0, source, KiB, 50);
    modelCopy(target, 100, source, KiB + 200, 50);
}

PAIR_TEST(a_peer_copy_is_captured_wherever_the_streams_that_it_needs_can_join) {
    const Buffer source = newBuffer(DeviceMemory, from, 10 * KiB + 1);
    const Buffer target = newBuffer(DeviceMemory, to, source.bytes);
    const StreamChoice choices[] = {SourcesStream, TargetsStream, ThirdDevicesPerThreadStream};
    FOR_EACH (choice, choices) {
        noteStep("stream choice %d", *choice);
        gpuStream_t stream = chooseStream(*choice, from, to);
        const bool isPossible = canCaptureCopy(currentDevice(), from, to);
        startCapture(stream);
        if (!isPossible) {
            FAILS(unsupported, gpuMemcpyPeerAsync(target.at, to, source.at, from, KiB, stream));
            checkCaptureIsSpoilt(stream);
            continue;
        }
        OK(gpuMemcpyPeerAsync(target.at, to, source.at, from, source.bytes, stream));
        OK(gpuMemcpy2DAsync(target.at, 100, source.at + KiB, 200, 50, 2, gpuMemcpyDefault, stream));
        checkReplays(stream, target, source, modelTwoRows);
    }
    CHECK_BUFFER(target);
}

BACKEND_TEST(a_call_that_fails_in_a_capture_makes_its_end_fail) {
    const Buffer source = newBuffer(DeviceMemory, device, KiB);
    const Buffer target = newBuffer(DeviceMemory, device, KiB);
    const Buffer pooled = newPoolBuffer(device, KiB);
    gpuStream_t stream = newStream(device);
    gpuGraphExec_t earlier = newInstance(graphOfCopy(source, target, stream));
    const int other = nextDevice(device);
    const Buffer remote = newBuffer(DeviceMemory, other, KiB);
    gpuStream_t remoteStream = newStream(other);
    gpuEvent_t remoteEvent = newUntimedEvent(other);
    gpuEvent_t captured = newUntimedEvent(device);
    OK(gpuEventRecord(remoteEvent, remoteStream));
    gpuEvent_t shared = newInterprocessEvent(device);

#define CHECK_SPOILS(code, call)                                                                   \
    do {                                                                                           \
        startCapture(stream);                                                                      \
        captureCopy(target, source, stream);                                                       \
        OK(gpuEventRecord(captured, stream));                                                      \
        FAILS(code, call);                                                                         \
        checkCaptureIsSpoilt(stream);                                                              \
    } while (false)
    CHECK_SPOILS(unsupported, gpuStreamAddCallback(stream, ignoreCallback, NULL, 0));
    CHECK_SPOILS(unsupported, gpuFreeAsync(pooled.at, stream));
    CHECK_SPOILS(unsupported, gpuFreeAsync(source.at, stream));
    CHECK_SPOILS(unsupported, gpuGraphLaunch(earlier, stream));
    CHECK_SPOILS(gpuErrorInvalidValue, gpuMemsetAsync(source.at + 1, 0, KiB, stream));
    CHECK_SPOILS(gpuErrorInvalidValue, gpuMemcpyHtoDAsync(NULL, source.model, KiB, stream));
    CHECK_SPOILS(gpuErrorInvalidValue, gpuMallocAsync(NULL, KiB, stream));
    CHECK_SPOILS(gpuErrorInvalidValue, gpuMemcpy3DAsync(NULL, stream));
    CHECK_SPOILS(gpuErrorInvalidValue, gpuCopyBatchAsync(NULL, NULL, NULL, 1, stream));
    CHECK_SPOILS(gpuErrorInvalidValue, gpuLaunchHostFunc(stream, NULL, NULL));
    CHECK_SPOILS(gpuErrorInvalidResourceHandle, gpuCopyPlanLaunch(NULL, stream));
    CHECK_SPOILS(gpuErrorInvalidResourceHandle, gpuEventRecord(NULL, stream));
    CHECK_SPOILS(gpuErrorInvalidResourceHandle,
                 gpuModuleLaunchKernel(NULL, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL));
    if (runsOnHip(device, 5)) {
        CHECK_SPOILS(unsupported, gpuMemset2DAsync(source.at, 100, 2, 10, 2, stream));
    }
    if (backendOf(device) != gpuBackendCuda) {
        CHECK_SPOILS(unsupported, gpuEventRecord(shared, stream));
    }
    if (backendOf(other) != backendOf(device)) {
        CHECK_SPOILS(unsupported, gpuMemsetAsync(remote.at, 0, KiB, stream));
        CHECK_SPOILS(unsupported, gpuStreamWaitEvent(stream, remoteEvent, 0));
        CHECK_SPOILS(unsupported, gpuStreamWaitEvent(remoteStream, captured, 0));
    }
#undef CHECK_SPOILS
    CHECK_BUFFER(target);

    /* These put no work in the stream, so the graph lacks nothing. */
    startCapture(stream);
    FAILS(gpuErrorIllegalState, gpuStreamBeginCapture(stream, gpuStreamCaptureModeRelaxed));
    FAILS(gpuErrorInvalidValue, gpuStreamEndCapture(stream, NULL));
    FAILS(gpuErrorInvalidValue, gpuMemsetAsync(remote.at + 1, 0, KiB, remoteStream));
    captureCopy(target, source, stream);
    runGraph(finishCapture(stream), stream);
    CHECK_ARRIVAL(target, source);
    CHECK_BUFFER(pooled);
    CHECK_BUFFER(remote);
}

BACKEND_TEST(a_blocking_copy_spoils_the_capture_of_a_blocking_stream) {
    SKIP_IF(runsOnHip(device, 5), "HIP 5 does not tell that a capture is in the null stream's way");
    const Buffer memory = newBuffer(DeviceMemory, device, KiB);
    const Buffer pageable = newBuffer(PageableMemory, device, KiB);
    gpuStream_t stream = newBlockingStream(device);
    const int currents[] = {device, nextDevice(device)};
    FOR_EACH (current, currents) {
        noteStep("with device %d current", *current);
        OK(gpuSetDevice(*current));
        startCapture(stream);
        FAILS(gpuErrorStreamCaptureImplicit, gpuMemcpyHtoD(memory.at, pageable.at, KiB));
        gpuGraph_t graph = NULL;
        FAILS(gpuErrorStreamCaptureInvalidated, gpuStreamEndCapture(stream, &graph));
    }
    CHECK_BUFFER(memory);
}

BACKEND_TEST(a_capture_needs_a_created_stream_and_a_known_mode) {
    gpuStream_t blocking = newBlockingStream(device);
    gpuStream_t nonBlocking = newStream(device);
    gpuGraph_t graph = NULL;
    gpuStreamCaptureStatus status;
    FAILS(unsupported, gpuStreamBeginCapture(NULL, gpuStreamCaptureModeGlobal));
    FAILS(unsupported, gpuStreamBeginCapture(gpuStreamLegacy, gpuStreamCaptureModeGlobal));
    FAILS(gpuErrorInvalidValue, gpuStreamBeginCapture(blocking, (gpuStreamCaptureMode)3));
    FAILS(gpuErrorInvalidValue, gpuStreamIsCapturing(blocking, NULL));
    FAILS(gpuErrorIllegalState, gpuStreamEndCapture(blocking, &graph));
    FAILS(gpuErrorIllegalState, gpuStreamEndCapture(NULL, &graph));

    startCapture(nonBlocking);
    CHECK_EQ(captureStatusOf(NULL), gpuStreamCaptureStatusNone);
    startCapture(blocking);
    if (runsOnHip(device, 5)) {
        CHECK_EQ(captureStatusOf(NULL), gpuStreamCaptureStatusNone);
    } else {
        FAILS(gpuErrorStreamCaptureImplicit, gpuStreamIsCapturing(NULL, &status));
    }
    capturedGraph(nonBlocking);
    runGraph(finishCapture(blocking), NULL);
}

static void failToEndCapture(void *stream) {
    gpuGraph_t graph = NULL;
    FAILS(gpuErrorStreamCaptureWrongThread, gpuStreamEndCapture(stream, &graph));
}

static void endCapture(void *stream) {
    capturedGraph(stream);
}

BACKEND_TEST(only_a_relaxed_capture_may_end_on_another_thread) {
    const gpuStreamCaptureMode strict[] = {gpuStreamCaptureModeGlobal,
                                           gpuStreamCaptureModeThreadLocal};
    gpuStream_t stream = newStream(device);
    FOR_EACH (mode, strict) {
        startCaptureInMode(stream, *mode);
        onFreshThread(failToEndCapture, stream);
        capturedGraph(stream);
    }
    startCaptureInMode(stream, gpuStreamCaptureModeRelaxed);
    onFreshThread(endCapture, stream);
    CHECK_EQ(captureStatusOf(stream), gpuStreamCaptureStatusNone);
}

/* The capture ends with this error, gives its pool memory back, and leaves the streams usable. */
static void checkCaptureIsLost(gpuError_t code, gpuStream_t origin, gpuStream_t side,
                               Buffer memory) {
    gpuGraph_t graph = (gpuGraph_t)&graph;
    FAILS(code, gpuStreamEndCapture(origin, &graph));
    CHECK(graph == NULL);
    gpuStream_t streams[] = {origin, side};
    FOR_EACH (stream, streams) {
        CHECK_EQ(captureStatusOf(*stream), gpuStreamCaptureStatusNone);
        OK(gpuStreamSynchronize(*stream));
    }
    CHECK_BUFFER(memory);
    OK(gpuPoolTrim(memory.device, 0));
    CHECK_EQ(poolHeld(memory.device), 0);
    const Buffer source = newBuffer(DeviceMemory, memory.device, memory.bytes);
    runGraph(newInstance(graphOfCopy(memory, source, side)), origin);
    CHECK_ARRIVAL(memory, source);
}

BACKEND_TEST(a_capture_that_is_not_joined_is_lost) {
    skipUnlessStreamsJoin(device, device);
    const Buffer memory = newBuffer(DeviceMemory, device, KiB);
    gpuStream_t origin = newStream(device);
    gpuStream_t side = newStream(device);
    gpuEvent_t forked = newUntimedEvent(device);
    startCapture(origin);
    freeInStream(newBlock(KiB, origin), origin);
    waitFor(side, origin, forked);
    OK(gpuMemsetAsync(memory.at, 0, KiB, side));
    checkCaptureIsLost(gpuErrorStreamCaptureUnjoined, origin, side, memory);
}

BACKEND_TEST(a_wait_or_a_query_spoils_a_capture_except_on_hip_5) {
    gpuError_t (*const spoilers[])(gpuStream_t) = {gpuStreamSynchronize, gpuStreamQuery};
    const Buffer memory = newBuffer(DeviceMemory, device, KiB);
    gpuStream_t stream = newStream(device);
    FOR_EACH (spoil, spoilers) {
        noteStep("spoiler %td", spoil - spoilers);
        startCapture(stream);
        freeInStream(newBlock(KiB, stream), stream);
        OK(gpuMemsetAsync(memory.at, 0, KiB, stream));
        if (runsOnHip(device, 5)) {
            /* The event that marks the start of the capture may still be pending. */
            awaitIdleThreads();
            OK((*spoil)(stream));
            capturedGraph(stream);
            continue;
        }
        CHECK_EQ((*spoil)(stream), unsupported);
        CHECK_EQ(captureStatusOf(stream), gpuStreamCaptureStatusInvalidated);
        FAILS(gpuErrorStreamCaptureInvalidated, gpuMemsetAsync(memory.at, 0, KiB, stream));
        checkCaptureIsLost(gpuErrorStreamCaptureInvalidated, stream, stream, memory);
    }
}

BACKEND_TEST(a_wait_for_the_device_spoils_a_capture) {
    SKIP_IF(backendOf(device) == gpuBackendHip, "HIP's releases differ in this");
    const Buffer memory = newBuffer(DeviceMemory, device, KiB);
    gpuStream_t stream = newStream(device);
    startCapture(stream);
    OK(gpuMemsetAsync(memory.at, 0, KiB, stream));
    FAILS(unsupported, gpuDeviceSynchronize());
    checkCaptureIsLost(gpuErrorStreamCaptureInvalidated, stream, stream, memory);
}

BACKEND_TEST(an_external_wait_is_refused_on_hip_5_alone) {
    gpuStream_t stream = newStream(device);
    gpuEvent_t event = newUntimedEvent(device);
    OK(gpuEventRecord(event, newStream(device)));
    startCapture(stream);
    if (runsOnHip(device, 5)) {
        FAILS(gpuErrorNotSupported, gpuStreamWaitEvent(stream, event, gpuEventWaitExternal));
        checkCaptureIsSpoilt(stream);
    } else {
        OK(gpuStreamWaitEvent(stream, event, gpuEventWaitExternal));
        runGraph(finishCapture(stream), stream);
    }
}

BACKEND_TEST(a_graph_outlasts_the_event_of_its_external_wait) {
    SKIP_IF(runsOnHip(device, 5), "HIP 5 has no external wait");
    const Buffer source = newBuffer(DeviceMemory, device, KiB);
    const Buffer target = newBuffer(PinnedMemory, device, KiB);
    gpuStream_t stream = newStream(device);
    gpuEvent_t event = NULL;
    OK(gpuEventCreate(&event));
    OK(gpuEventRecord(event, stream));
    startCapture(stream);
    OK(gpuStreamWaitEvent(stream, event, gpuEventWaitExternal));
    captureCopy(target, source, stream);
    gpuGraphExec_t instance = finishCapture(stream);
    OK(gpuEventDestroy(event));
    runGraph(instance, stream);
    CHECK_ARRIVAL(target, source);
}

BACKEND_TEST(an_external_wait_is_for_the_record_before_each_launch) {
    SKIP_IF(runsOnHip(device, 5), "HIP 5 has no external wait");
    const Buffer before = newBuffer(DeviceMemory, device, KiB);
    const Buffer source = newBuffer(DeviceMemory, device, KiB);
    const Buffer target = newBuffer(PinnedMemory, device, KiB);
    gpuStream_t stream = newStream(device);
    gpuStream_t outside = newStream(device);
    gpuEvent_t event = newUntimedEvent(device);
    OK(gpuEventRecord(event, outside));
    startCapture(stream);
    OK(gpuMemsetAsync(before.at, 1, KiB, stream));
    modelFill(before, 0, 1, KiB);
    OK(gpuStreamWaitEvent(stream, event, gpuEventWaitExternal));
    captureCopy(target, source, stream);
    gpuGraphExec_t instance = finishCapture(stream);

    for (int launch = 0; launch < 2; ++launch) {
        Gate *gate = holdStream(outside);
        OK(gpuEventRecord(event, outside));
        OK(gpuGraphLaunch(instance, stream));
        awaitIdleThreads();
        CHECK_BUFFER(target);
        openGate(gate);
        OK(gpuStreamSynchronize(stream));
        CHECK_ARRIVAL(target, source);
    }
    CHECK_BUFFER(before);
}
