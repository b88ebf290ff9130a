/* Copies between every ordered pair of devices give the right bytes. */
#include "expectations.h"
#include "streams/stream_choice.h"
#include "support.h"

#include <stdint.h>

enum { Margin = 64 };

/* Copies between odd offsets that differ from call to call, so that old bytes cannot pass. */
static void checkCopyOf(size_t bytes, Buffer target, Buffer source, gpuStream_t stream) {
    static size_t calls;
    ++calls;
    const size_t targetOffset = calls * 7 % Margin;
    const size_t sourceOffset = calls * 12 % (Margin - 3);
    noteStep("%zu bytes from offset %zu to offset %zu on stream %p", bytes, sourceOffset,
             targetOffset, (void *)stream);
    OK(gpuMemcpyPeerAsync(target.at + targetOffset, target.device, source.at + sourceOffset,
                          source.device, bytes, stream));
    OK(gpuStreamSynchronize(stream));
    modelCopy(target, targetOffset, source, sourceOffset, bytes);
    CHECK_BUFFER(target);
}

PAIR_TEST(small_sizes_on_every_stream) {
    static const size_t sizes[] = {1, 3, 255, 4095, 4097, 64 * KiB + 1};
    const Buffer source = newBuffer(DeviceMemory, from, 65 * KiB);
    const Buffer target = newBuffer(DeviceMemory, to, source.bytes);
    for (StreamChoice choice = 0; choice < StreamChoiceCount; ++choice) {
        gpuStream_t stream = chooseStream(choice, from, to);
        FOR_EACH (bytes, sizes) {
            checkCopyOf(*bytes, target, source, stream);
        }
    }
}

/* Nine sizes go round the six streams, so each stream carries a copy of several chunks. */
LARGE_PAIR_TEST(sizes_around_the_edges_of_staging_chunks) {
    int turn = effort.seed + from + to;
    for (size_t edge = 2 * MiB; edge <= 8 * MiB; edge *= 2) {
        const Buffer source = newBuffer(DeviceMemory, from, edge + 1 + Margin);
        const Buffer target = newBuffer(DeviceMemory, to, source.bytes);
        for (size_t bytes = edge - 1; bytes <= edge + 1; ++bytes) {
            checkCopyOf(bytes, target, source, chooseStream(turn++ % StreamChoiceCount, from, to));
        }
    }
}

LARGE_PAIR_TEST(a_size_that_reuses_every_staging_slot) {
    const size_t bytes = 35 * MiB + 12345;
    const Buffer source = newBuffer(DeviceMemory, from, bytes + Margin);
    const Buffer target = newBuffer(DeviceMemory, to, source.bytes);
    const int turn = effort.seed + from + 2 * to;
    checkCopyOf(bytes, target, source, chooseStream(turn % StreamChoiceCount, from, to));
}

PAIR_TEST(every_copy_call_crosses_devices) {
    const size_t bytes = 10 * KiB + 1;
    const Buffer source = newBuffer(DeviceMemory, from, bytes);
    const Buffer target = newBuffer(DeviceMemory, to, bytes);
    gpuCtx_t sourceContext = primaryContext(from);
    gpuCtx_t targetContext = primaryContext(to);
    gpuStream_t stream = newStream(to);
    const int bystander = thirdDevice(from, to);
    OK(gpuSetDevice(bystander));

    OK(gpuMemcpyPeer(target.at, to, source.at, from, bytes));
    CHECK_ARRIVAL(target, source);
    OK(gpuCtxMemcpyPeer(target.at, targetContext, source.at, sourceContext, bytes));
    CHECK_ARRIVAL(target, source);
    OK(gpuMemcpy(target.at, source.at, bytes, gpuMemcpyDeviceToDevice));
    CHECK_ARRIVAL(target, source);
    OK(gpuMemcpyDtoD(target.at, source.at, bytes));
    CHECK_ARRIVAL(target, source);

    OK(gpuCtxMemcpyPeerAsync(target.at, targetContext, source.at, sourceContext, bytes, stream));
    OK(gpuStreamSynchronize(stream));
    CHECK_ARRIVAL(target, source);
    OK(gpuMemcpyDtoDAsync(target.at, source.at, bytes, stream));
    OK(gpuStreamSynchronize(stream));
    CHECK_ARRIVAL(target, source);
    CHECK_EQ(currentDevice(), bystander);
}

DEVICE_TEST(both_sides_may_be_one_device) {
    checkPeerCopy(newBuffer(DeviceMemory, device, KiB), newBuffer(DeviceMemory, device, KiB));
}

PAIR_TEST(pinned_and_managed_memory_fit_any_device) {
    static const MemoryKind kinds[] = {PinnedMemory, RegisteredMemory, ManagedMemory};
    const Buffer plain = newBuffer(DeviceMemory, to, 8 * KiB);
    FOR_EACH (kind, kinds) {
        noteStep("%s memory", kindName(*kind));
        const Buffer shared = newBuffer(*kind, to, plain.bytes);
        OK(gpuMemcpyPeer(plain.at, to, shared.at, from, plain.bytes));
        CHECK_ARRIVAL(plain, shared);
        OK(gpuMemcpyPeer(shared.at, from, plain.at, to, plain.bytes));
        CHECK_ARRIVAL(shared, plain);
    }
}

BACKEND_TEST(a_device_id_means_the_context_that_owns_the_pointer) {
    const int other = nextDevice(device);
    gpuCtx_t primary = currentContext();
    gpuCtx_t created = newContext(device);
    const Buffer sibling = newBuffer(DeviceMemory, device, 5 * MiB);
    const Buffer remote = newBuffer(DeviceMemory, other, sibling.bytes);
    OK(gpuCtxSetCurrent(created));
    Buffer owned = newBuffer(DeviceMemory, CurrentContext, sibling.bytes);
    OK(gpuSetDevice(device));
    owned.device = device;

    checkPeerCopy(remote, owned);
    scribble(remote);
    checkPeerCopy(owned, remote);
    OK(gpuCtxMemcpyPeer(sibling.at, primary, owned.at, created, owned.bytes));
    CHECK_ARRIVAL(sibling, owned);
    OK(gpuCtxMemcpyPeer(remote.at, primaryContext(other), owned.at, created, owned.bytes));
    CHECK_ARRIVAL(remote, owned);
}

PAIR_TEST(zero_bytes_succeed) {
    OK(gpuMemcpyPeer(NULL, to, NULL, from, 0));
    OK(gpuMemcpyPeerAsync(NULL, to, NULL, from, 0, NULL));
    OK(gpuCtxMemcpyPeer(NULL, primaryContext(to), NULL, primaryContext(from), 0));
    OK(gpuCtxMemcpyPeerAsync(NULL, primaryContext(to), NULL, primaryContext(from), 0, NULL));
}

static void checkRefusedByAllFour(void *target, int to, const void *source, int from,
                                  size_t bytes) {
    gpuCtx_t targetContext = primaryContext(to);
    gpuCtx_t sourceContext = primaryContext(from);
    FAILS(gpuErrorInvalidValue, gpuMemcpyPeer(target, to, source, from, bytes));
    FAILS(gpuErrorInvalidValue, gpuMemcpyPeerAsync(target, to, source, from, bytes, NULL));
    FAILS(gpuErrorInvalidValue,
          gpuCtxMemcpyPeer(target, targetContext, source, sourceContext, bytes));
    FAILS(gpuErrorInvalidValue,
          gpuCtxMemcpyPeerAsync(target, targetContext, source, sourceContext, bytes, NULL));
}

PAIR_TEST(wrong_memory_is_refused_with_nothing_written) {
    const size_t bytes = 1000;
    const Buffer source = newBuffer(DeviceMemory, from, bytes);
    const Buffer target = newBuffer(DeviceMemory, to, bytes);
    const Buffer pageable = newBuffer(PageableMemory, to, bytes);
    void *freed = NULL;
    OK(gpuMalloc(&freed, bytes));
    OK(gpuFree(freed));

    const struct {
        const char *label;
        void *target;
        const void *source;
        int to;
        int from;
        size_t bytes;
    } mistakes[] = {
        {"a freed source", target.at, freed, to, from, bytes},
        {"swapped devices", target.at, source.at, from, to, bytes},
        {"the wrong source device", target.at, source.at, to, to, bytes},
        {"the wrong target device", target.at, source.at, from, from, bytes},
        {"a pageable source", target.at, pageable.at, to, from, bytes},
        {"a pageable target", pageable.at, source.at, to, from, bytes},
        {"a null source", target.at, NULL, to, from, bytes},
        {"a null target", NULL, source.at, to, from, bytes},
        {"a source overrun", target.at, source.at + 1, to, from, bytes},
        {"a target overrun", target.at + 1, source.at, to, from, bytes},
        {"a size that wraps around", target.at + 1, source.at + 1, to, from, SIZE_MAX},
    };
    gpuStream_t streams[] = {newStream(from), newStream(to)};
    routeOf(from, to); /* Once the link is known, a copy in these streams skips the planner. */
    FOR_EACH (mistake, mistakes) {
        noteStep("%s", mistake->label);
        FOR_EACH (stream, streams) {
            FAILS(gpuErrorInvalidValue,
                  gpuMemcpyPeerAsync(mistake->target, mistake->to, mistake->source, mistake->from,
                                     mistake->bytes, *stream));
        }
        checkRefusedByAllFour(mistake->target, mistake->to, mistake->source, mistake->from,
                              mistake->bytes);
    }
    OK(gpuDeviceSynchronize());
    CHECK_BUFFER(target);
    CHECK_BUFFER(pageable);
}

PAIR_TEST(a_free_waits_for_a_copy_in_the_peers_stream_over_a_known_link) {
    const Buffer target = newBuffer(DeviceMemory, to, KiB);
    gpuStream_t stream = newStream(to);
    routeOf(from, to);
    void *source = NULL;
    OK(gpuSetDevice(from));
    OK(gpuMalloc(&source, KiB));
    OK(gpuMemset(source, 7, KiB));
    Gate *gate = holdUntilAwaited(stream);
    OK(gpuMemcpyPeerAsync(target.at, to, source, from, KiB, stream));
    OK(gpuFree(source));
    CHECK(hasPassed(gate));
    OK(gpuStreamSynchronize(stream));
    modelFill(target, 0, 7, KiB);
    CHECK_BUFFER(target);
}

TEST(bad_ids_and_contexts_are_invalid_devices) {
    const Buffer source = newBuffer(DeviceMemory, 0, KiB);
    const Buffer target = newBuffer(DeviceMemory, 1, KiB);
    const int bad = deviceCount();
    gpuCtx_t first = primaryContext(0);
    gpuCtx_t second = primaryContext(1);
    gpuCtx_t garbage = (gpuCtx_t)0xDEADBEEF;
    FAILS(gpuErrorInvalidDevice, gpuMemcpyPeer(target.at, bad, source.at, 0, KiB));
    FAILS(gpuErrorInvalidDevice, gpuMemcpyPeer(target.at, 1, source.at, -1, KiB));
    FAILS(gpuErrorInvalidDevice, gpuMemcpyPeerAsync(target.at, -1, source.at, 0, KiB, NULL));
    FAILS(gpuErrorInvalidDevice, gpuMemcpyPeerAsync(target.at, 1, source.at, bad, KiB, NULL));
    FAILS(gpuErrorInvalidDevice, gpuCtxMemcpyPeer(target.at, NULL, source.at, first, KiB));
    FAILS(gpuErrorInvalidDevice, gpuCtxMemcpyPeer(target.at, second, source.at, garbage, KiB));
    FAILS(gpuErrorInvalidDevice,
          gpuCtxMemcpyPeerAsync(target.at, garbage, source.at, first, KiB, NULL));
    FAILS(gpuErrorInvalidDevice,
          gpuCtxMemcpyPeerAsync(target.at, second, source.at, NULL, KiB, NULL));
    CHECK_BUFFER(target);
}

static void checkBoxBetween(int from, int to) {
    enum { Pitch = 48, Rows = 3, Planes = 2, Width = 20 };
    const Buffer source = newBuffer(DeviceMemory, from, (size_t)Pitch * Rows * Planes);
    const Buffer target = newBuffer(DeviceMemory, to, source.bytes);
    gpuStream_t stream = newStream(to);
    gpuMemcpy3DPeerParms box = {.srcPtr = {source.at, Pitch, Pitch, Rows},
                                .srcDevice = from,
                                .dstPtr = {target.at, Pitch, Pitch, Rows},
                                .dstDevice = to,
                                .extent = {Width, Rows, Planes}};
    OK(gpuMemcpy3DPeer(&box));
    box.dstPos.x = Pitch / 2;
    OK(gpuMemcpy3DPeerAsync(&box, stream));
    OK(gpuStreamSynchronize(stream));
    for (size_t row = 0; row < source.bytes; row += Pitch) {
        modelCopy(target, row, source, row, Width);
        modelCopy(target, row + Pitch / 2, source, row, Width);
    }
    box.srcDevice = deviceCount();
    FAILS(gpuErrorInvalidDevice, gpuMemcpy3DPeer(&box));
    CHECK_BUFFER(target);

    OK(gpuMemcpyUnified(target.at, source.at, source.bytes));
    CHECK_ARRIVAL(target, source);
    OK(gpuMemcpyUnifiedAsync(target.at, source.at, source.bytes, stream));
    OK(gpuStreamSynchronize(stream));
    CHECK_ARRIVAL(target, source);
}

TEST(boxes_and_the_copies_of_the_driver_api_pass_between_devices) {
    forEachKindOfPair(checkBoxBetween);
}
