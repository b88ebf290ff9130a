/* What waits for what, and what must not wait. */
#include "stream_choice.h"
#include "support.h"

/* HIP 5 makes the caller wait in every 32nd fill of a stream, and streams are used again. This
 * fills until that has happened, so that the next few fills do not wait. The stream is of the
 * current device. It makes only that device's fills itself. */
static void passTheFillThatWaits(Buffer target, gpuStream_t stream) {
    if (target.device == currentDevice() && runsOnHip(target.device, 5)) {
        Gate *gate = holdUntilAwaited(stream);
        for (int fills = 0; fills < 32 && !hasPassed(gate); ++fills) {
            OK(gpuMemsetAsync(target.at, 0, 8, stream));
        }
        OK(gpuStreamSynchronize(stream));
        modelFill(target, 0, 0, 8);
    }
}

/* Takes pinned memory through both devices and back, behind a gate. */
static void checkChainIsOrdered(int from, int to, gpuStream_t stream) {
    const size_t bytes = 16 * KiB;
    const Buffer input = newBuffer(PinnedMemory, from, bytes);
    const Buffer source = newBuffer(DeviceMemory, from, bytes);
    const Buffer target = newBuffer(DeviceMemory, to, bytes);
    const Buffer output = newBuffer(PinnedMemory, to, bytes);
    passTheFillThatWaits(source, stream);
    Gate *gate = holdStream(stream);

    OK(gpuMemcpyAsync(source.at, input.at, bytes, gpuMemcpyDefault, stream));
    OK(gpuMemsetAsync(source.at + 100, 1, 100, stream));
    OK(gpuMemset2DAsync(source.at + 1000, 100, 2, 10, 2, stream));
    OK(gpuMemcpyPeerAsync(target.at, to, source.at, from, bytes, stream));
    OK(gpuMemcpy2DAsync(target.at + 2000, 100, source.at + 5000, 200, 50, 2, gpuMemcpyDefault,
                        stream));
    OK(gpuMemcpyAsync(output.at, target.at, bytes, gpuMemcpyDefault, stream));
    awaitIdleThreads();
    CHECK_BUFFER(output);
    scribble(input); /* nothing may have read it yet */
    openGate(gate);
    OK(gpuStreamSynchronize(stream));

    modelCopyAll(output, input);
    modelFill(output, 100, 1, 100);
    for (size_t row = 0; row < 2; ++row) {
        modelFill(output, 1000 + 100 * row, 2, 10);
        modelCopy(output, 2000 + 100 * row, input, 5000 + 200 * row, 50);
    }
    CHECK_BUFFER(output);
}

PAIR_TEST(async_calls_are_ordered_in_any_stream_and_do_not_wait_for_it) {
    for (StreamChoice choice = 0; choice < StreamChoiceCount; ++choice) {
        noteStep("stream choice %d", choice);
        checkChainIsOrdered(from, to, chooseStream(choice, from, to));
    }
}

DEVICE_TEST(fills_and_strided_copies_of_pinned_memory_alone_are_ordered_and_do_not_wait) {
    const Buffer source = newBuffer(PinnedMemory, device, KiB);
    const Buffer target = newBuffer(PinnedMemory, nextDevice(device), KiB);
    gpuStream_t stream = newStream(device);
    Gate *gate = holdStream(stream);
    OK(gpuMemsetAsync(source.at, 1, 100, stream));
    OK(gpuCopyStridedAsync(target.at, NULL, source.at, NULL, NULL, 0, KiB, stream));
    awaitIdleThreads();
    CHECK_BUFFER(source);
    CHECK_BUFFER(target);
    openGate(gate);
    OK(gpuStreamSynchronize(stream));
    modelFill(source, 0, 1, 100);
    CHECK_ARRIVAL(target, source);
}

PAIR_TEST(a_reader_sees_each_fill_though_the_source_is_overwritten_at_once) {
    enum { Rounds = 4 };
    const size_t bytes = 2 * MiB + 4 * KiB;
    const Buffer source = newBuffer(DeviceMemory, from, bytes);
    const Buffer target = newBuffer(DeviceMemory, to, Rounds * bytes);
    const Buffer seen = newBuffer(PinnedMemory, to, target.bytes);
    gpuStream_t writer = newStream(from);
    gpuStream_t reader = newStream(to);
    gpuEvent_t copied = newUntimedEvent(from);

    passTheFillThatWaits(source, writer);
    Gate *gate = holdStream(writer);
    for (int round = 0; round < Rounds; ++round) {
        const size_t offset = round * bytes;
        OK(gpuMemsetAsync(source.at, round + 1, bytes, writer));
        OK(gpuMemcpyPeerAsync(target.at + offset, to, source.at, from, bytes, writer));
        OK(gpuEventRecord(copied, writer));
        OK(gpuMemsetAsync(source.at, 0xEE, bytes, writer));
        OK(gpuStreamWaitEvent(reader, copied, 0));
        OK(gpuMemcpyDtoHAsync(seen.at + offset, target.at + offset, bytes, reader));
        modelFill(seen, offset, round + 1, bytes);
    }
    openGate(gate);
    OK(gpuStreamSynchronize(reader));
    CHECK_BUFFER(seen);
}

DEVICE_TEST(more_streams_than_staging_buffers_copy_at_once) {
    enum { StreamCount = 6 };
    const size_t bytes = 300 * KiB;
    const Buffer source = newBuffer(DeviceMemory, device, 2 * bytes * StreamCount);
    const Buffer target = newBuffer(DeviceMemory, nextDevice(device), source.bytes);
    gpuStream_t streams[StreamCount];
    for (size_t i = 0; i < StreamCount; ++i) {
        streams[i] = newStream(device);
    }
    Gate *gate = holdStream(streams[0]);
    for (size_t piece = 0; piece < source.bytes / bytes; ++piece) {
        OK(gpuMemcpyDtoDAsync(target.at + piece * bytes, source.at + piece * bytes, bytes,
                              streams[piece % StreamCount]));
    }
    openGate(gate);
    OK(gpuDeviceSynchronize());
    CHECK_ARRIVAL(target, source);
}

BACKEND_TEST(a_blocking_upload_is_seen_at_once_by_a_non_blocking_stream) {
    const Buffer pageable = newBuffer(PageableMemory, device, 4 * KiB);
    const Buffer memory = newBuffer(DeviceMemory, device, pageable.bytes);
    const Buffer seen = newBuffer(PinnedMemory, device, pageable.bytes);
    gpuStream_t stream = newStream(device);
    for (int round = 0; round < 1000; ++round) {
        OK(gpuMemcpyHtoD(memory.at, pageable.at, memory.bytes));
        OK(gpuMemcpyDtoHAsync(seen.at, memory.at, memory.bytes, stream));
        OK(gpuStreamSynchronize(stream));
        CHECK_ARRIVAL(seen, pageable);
    }
}

BACKEND_TEST(blocking_calls_wait_for_the_null_stream_and_finish) {
    const Buffer source = newBuffer(DeviceMemory, device, KiB);
    const Buffer target = newBuffer(DeviceMemory, device, KiB);
    const gpuMemcpy3DParms box = {.srcPtr = make_gpuPitchedPtr(source.at, 16, 16, 8),
                                  .dstPtr = make_gpuPitchedPtr(target.at, 32, 32, 8),
                                  .extent = make_gpuExtent(8, 4, 2),
                                  .kind = gpuMemcpyDeviceToDevice};
#define CHECK_BLOCKS(call)                                                                         \
    do {                                                                                           \
        Gate *gate = holdUntilAwaited(NULL);                                                       \
        OK(call);                                                                                  \
        CHECK(hasPassed(gate));                                                                    \
        OK(gpuStreamQuery(NULL));                                                                  \
    } while (false)
    CHECK_BLOCKS(gpuMemcpy(target.at, source.at, KiB, gpuMemcpyDeviceToDevice));
    CHECK_BLOCKS(gpuMemcpyHtoD(target.at, source.model, KiB));
    CHECK_BLOCKS(gpuMemcpyDtoD(target.at, source.at, KiB));
    CHECK_BLOCKS(gpuMemcpy2D(target.at, 32, source.at, 16, 8, 4, gpuMemcpyDeviceToDevice));
    CHECK_BLOCKS(gpuMemcpy3D(&box));
    CHECK_BLOCKS(gpuMemset(target.at, 0, KiB));
    CHECK_BLOCKS(gpuMemset2D(target.at, 32, 0, 8, 4));
#undef CHECK_BLOCKS
}

static void copyByDevice(Buffer target, Buffer source) {
    OK(gpuMemcpyPeer(target.at, target.device, source.at, source.device, source.bytes));
}

static void copyByPointer(Buffer target, Buffer source) {
    OK(gpuMemcpy(target.at, source.at, source.bytes, gpuMemcpyDeviceToDevice));
}

static void checkWaitsForBothNullStreams(int from, int to, void (*copy)(Buffer, Buffer)) {
    const Buffer source = newBuffer(DeviceMemory, from, 64 * KiB);
    const Buffer target = newBuffer(DeviceMemory, to, source.bytes);
    const Buffer *sides[] = {&source, &target};
    FOR_EACH (side, sides) {
        OK(gpuSetDevice((*side)->device));
        Gate *gate = holdUntilAwaited(NULL);
        OK(gpuMemsetAsync((*side)->at, 1 + (*side)->device, source.bytes, NULL));
        modelFill(**side, 0, 1 + (*side)->device, source.bytes);
        OK(gpuSetDevice(thirdDevice(from, to)));
        copy(target, source);
        CHECK(hasPassed(gate));
        CHECK_ARRIVAL(target, source);
    }
}

PAIR_TEST(a_blocking_copy_between_devices_waits_for_both_null_streams) {
    checkWaitsForBothNullStreams(from, to, copyByDevice);
    checkWaitsForBothNullStreams(from, to, copyByPointer);
}

DEVICE_TEST(pageable_memory_is_done_with_on_return) {
    const Buffer memory = newBuffer(DeviceMemory, device, 16 * KiB);
    const Buffer source = newBuffer(PageableMemory, device, memory.bytes);
    const Buffer target = newBuffer(PageableMemory, device, memory.bytes);
    gpuStream_t streams[] = {newStream(device), newStream(nextDevice(device))};
    FOR_EACH (stream, streams) {
        holdUntilAwaited(*stream);
        queueCopy(memory, source, *stream);
        scribble(source);
        holdUntilAwaited(*stream);
        OK(gpuMemcpy2DAsync(memory.at, 200, source.at, 100, 50, 2, gpuMemcpyDefault, *stream));
        modelCopy(memory, 0, source, 0, 50);
        modelCopy(memory, 200, source, 100, 50);
        scribble(source);
        holdUntilAwaited(*stream);
        queueCopy(target, memory, *stream);
        CHECK_BUFFER(target);
    }
}

static void checkSecondWaitsForFirst(int device, gpuStream_t first, gpuStream_t second) {
    const Buffer memory = newBuffer(DeviceMemory, device, KiB);
    const Buffer seen = newBuffer(PinnedMemory, device, KiB);
    const Buffer source = newBuffer(DeviceMemory, device, KiB);
    noteStep("stream %p, then stream %p", (void *)first, (void *)second);
    Gate *gate = holdStream(first);
    /* A fill would not do, since HIP 5 makes the caller wait in every 32nd of a stream. */
    queueCopy(memory, source, first);
    queueCopy(seen, memory, second);
    awaitIdleThreads();
    openGate(gate);
    OK(gpuStreamSynchronize(second));
    CHECK_BUFFER(seen);
}

BACKEND_TEST(the_null_stream_and_blocking_streams_wait_for_each_other) {
    gpuStream_t blocking[] = {newBlockingStream(device), gpuStreamPerThread};
    FOR_EACH (stream, blocking) {
        checkSecondWaitsForFirst(device, *stream, NULL);
        checkSecondWaitsForFirst(device, gpuStreamLegacy, *stream);
    }
}

static void checkUploadFollowsWriter(Buffer pinned, gpuStream_t writer, gpuStream_t reader,
                                     int device) {
    const Buffer source = newBuffer(DeviceMemory, device, pinned.bytes);
    const Buffer target = newBuffer(DeviceMemory, device, pinned.bytes);
    const Box upload = rowsOf(target, 0, pinned, 0, pinned.bytes, 1);
    for (Way way = StridedWay; way <= WayCount; ++way) {
        noteStep("%zu bytes pinned by device %d, in stream %p by %s", pinned.bytes, pinned.device,
                 (void *)reader, way < WayCount ? callOf(way) : "gpuMemcpyAsync");
        scribble(source);
        holdUntilAwaited(writer);
        queueCopy(pinned, source, writer);
        OK(way < WayCount
               ? submitBox(way, &upload, reader)
               : gpuMemcpyAsync(target.at, pinned.at, pinned.bytes, gpuMemcpyDefault, reader));
        OK(gpuStreamSynchronize(reader));
        CHECK_ARRIVAL(target, pinned);
    }
}

BACKEND_TEST(so_does_a_small_upload_of_pinned_memory_that_the_other_writes) {
    const Buffer pinned[] = {newBuffer(PinnedMemory, device, KiB),
                             newBuffer(PinnedMemory, nextDevice(device), KiB - 1)};
    gpuStream_t blocking = newBlockingStream(device);
    FOR_EACH (middle, pinned) {
        checkUploadFollowsWriter(*middle, blocking, NULL, device);
        checkUploadFollowsWriter(*middle, NULL, blocking, device);
    }
}

BACKEND_TEST(the_null_stream_and_non_blocking_streams_do_not) {
    const Buffer memory = newBuffer(DeviceMemory, device, KiB);
    gpuStream_t streams[] = {newStream(device), NULL};
    gpuEvent_t filled = newEvent(device);
    for (int held = 0; held < 2; ++held) {
        Gate *gate = holdStream(streams[held]);
        OK(gpuMemsetAsync(memory.at, held, KiB, streams[1 - held]));
        /* HIP 6 can finish a null stream only on the thread that the gate has blocked. */
        OK(gpuEventRecord(filled, streams[1 - held]));
        OK(gpuEventSynchronize(filled));
        openGate(gate);
        OK(gpuStreamSynchronize(streams[held]));
    }
}

typedef gpuError_t (*Release)(void *);

static void checkReleaseWaits(Release release, Buffer source, Buffer target, gpuStream_t stream) {
    noteStep("releasing %s memory", kindName(source.kind));
    Gate *gate = holdUntilAwaited(stream);
    queueCopy(target, source, stream);
    disown(source.at);
    OK(release(source.at));
    CHECK(hasPassed(gate));
    OK(gpuStreamSynchronize(stream));
    CHECK_BUFFER(target);
}

PAIR_TEST(frees_wait_for_a_copy_on_another_devices_stream) {
    const Buffer target = newBuffer(DeviceMemory, to, 256 * KiB);
    gpuStream_t stream = newStream(to);
    checkReleaseWaits(gpuFree, newBuffer(DeviceMemory, from, target.bytes), target, stream);
    checkReleaseWaits(gpuFreeHost, newBuffer(PinnedMemory, from, target.bytes), target, stream);
    checkReleaseWaits(gpuHostUnregister, newBuffer(RegisteredMemory, from, target.bytes), target,
                      stream);
}

PAIR_TEST(a_free_waits_for_a_copy_on_a_destroyed_stream) {
    const Buffer source = newBuffer(DeviceMemory, from, 256 * KiB);
    const Buffer target = newBuffer(DeviceMemory, to, source.bytes);
    gpuStream_t stream = newStream(to);
    Gate *gate = holdUntilAwaited(stream);
    queueCopy(target, source, stream);
    disown(stream);
    OK(gpuStreamDestroy(stream));
    disown(source.at);
    OK(gpuFree(source.at));
    CHECK(hasPassed(gate));
    OK(gpuSetDevice(to));
    OK(gpuDeviceSynchronize());
    CHECK_BUFFER(target);
}
