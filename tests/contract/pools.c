/* Pools: who may have freed memory and when, and what pool memory can do. */
#include "support.h"

#include <sched.h>
#include <stdint.h>

static const size_t blockBytes = 512 * KiB;

/* So that a freed block is among the few that the pool can offer. */
static void emptyPools(int device) {
    OK(gpuPoolTrim(device, 0));
    CHECK_EQ(poolHeld(device), 0);
}

typedef gpuError_t (*Allocate)(void **block, size_t bytes, gpuStream_t stream);

static gpuError_t allocateNonBlocking(void **block, size_t bytes, gpuStream_t unused) {
    (void)unused;
    return gpuMallocNonBlocking(block, bytes);
}

static unsigned char *blockFrom(Allocate allocate, size_t bytes, gpuStream_t stream) {
    void *block = NULL;
    OK(allocate(&block, bytes, stream));
    return ownBlock(block);
}

/* Takes more than the current device's pool has, and must not be given the block. */
static void checkIsWithheld(const void *block, Allocate allocate, gpuStream_t stream) {
    const int device = currentDevice();
    const size_t count = (poolHeld(device) - poolUsed(device)) / blockBytes + 4;
    void **taken = (void **)scopedAlloc(count * sizeof *taken);
    for (size_t i = 0; i < count; ++i) {
        taken[i] = blockFrom(allocate, blockBytes, stream);
        CHECK(!overlap(taken[i], blockBytes, block, blockBytes));
    }
    for (size_t i = 0; i < count; ++i) {
        OK(gpuFreeNonBlocking(taken[i]));
        disown(taken[i]);
    }
}

static void checkIsWithheldFromOthers(const void *block, gpuStream_t other) {
    checkIsWithheld(block, gpuMallocAsync, other);
    checkIsWithheld(block, allocateNonBlocking, NULL);
}

DEVICE_TEST(blocks_are_aligned_apart_and_described_from_any_device) {
    gpuStream_t stream = newStream(device);
    OK(gpuSetDevice(nextDevice(device)));
    CHECK_EQ(poolUsed(device), 0);
    Buffer blocks[12];
    size_t used = 0;
    for (size_t i = 0; i < COUNT_OF(blocks); ++i) {
        const size_t bytes = 1 + 85 * i * i;
        void *block = newBlock(bytes, stream);
        OK(gpuStreamSynchronize(stream));
        blocks[i] = bufferOver(block, DeviceMemory, device, bytes);
        used += (bytes + 255) / 256 * 256;
    }
    CHECK_EQ(poolUsed(device), used);
    CHECK(poolHeld(device) >= used);
    CHECK_EQ(poolUsed(nextDevice(device)), 0);
    FOR_EACH (block, blocks) {
        gpuPointerAttributes attributes;
        void *base = NULL;
        size_t bytes = 0;
        OK(gpuPointerGetAttributes(&attributes, block->at + block->bytes - 1));
        OK(gpuMemGetAddressRange(&base, &bytes, block->at + block->bytes - 1));
        CHECK(attributes.type == gpuMemoryTypeDevice && attributes.device == device);
        CHECK(base == block->at && bytes == block->bytes && (uintptr_t)base % 256 == 0);
        CHECK_BUFFER(*block);
    }
}

BACKEND_TEST(zero_bytes_give_null_and_too_many_are_recoverable) {
    const size_t hopeless[] = {(size_t)1 << 56, SIZE_MAX - 100, SIZE_MAX};
    void *blocks[] = {&device, &device, &device};
    OK(gpuMallocAsync(&blocks[0], 0, NULL));
    OK(gpuMallocHostAsync(&blocks[1], 0, NULL));
    OK(gpuMallocNonBlocking(&blocks[2], 0));
    CHECK(blocks[0] == NULL && blocks[1] == NULL && blocks[2] == NULL);
    OK(gpuFreeAsync(NULL, NULL));
    OK(gpuFreeNonBlocking(NULL));
    FOR_EACH (bytes, hopeless) {
        FAILS(gpuErrorMemoryAllocation, gpuMallocAsync(blocks, *bytes, NULL));
        FAILS(gpuErrorMemoryAllocation, gpuMallocHostAsync(blocks, *bytes, NULL));
        FAILS(gpuErrorMemoryAllocation, gpuMallocNonBlocking(blocks, *bytes));
    }
    FAILS(gpuErrorInvalidValue, gpuMallocAsync(NULL, KiB, NULL));
    FAILS(gpuErrorInvalidValue, gpuMallocHostAsync(NULL, KiB, NULL));
    FAILS(gpuErrorInvalidValue, gpuMallocNonBlocking(NULL, KiB));
    CHECK_BUFFER(newPoolBuffer(device, KiB));
}

BACKEND_TEST(a_stream_reuses_its_own_frees_at_once_and_in_order) {
    enum { Rounds = 4 };
    const Buffer sent = newBuffer(PinnedMemory, device, Rounds * KiB);
    const Buffer seen = newBuffer(PinnedMemory, device, Rounds * KiB);
    gpuStream_t streams[] = {newStream(device), NULL, gpuStreamPerThread};
    FOR_EACH (stream, streams) {
        noteStep("stream %p", (void *)*stream);
        emptyPools(device);
        scribble(seen);
        Gate *gate = holdStream(*stream);
        void *first = NULL;
        for (int round = 0; round < Rounds; ++round) {
            void *block = newBlock(blockBytes, *stream);
            first = round == 0 ? block : first;
            CHECK_EQ(block, first);
            /* Not a fill: HIP 5 waits in one now and then on a stream that has had many. */
            OK(gpuMemcpyHtoDAsync(block, sent.at + round * KiB, KiB, *stream));
            OK(gpuMemcpyDtoHAsync(seen.at + round * KiB, block, KiB, *stream));
            freeInStream(block, *stream);
        }
        modelCopy(seen, 0, sent, 0, Rounds * KiB);
        CHECK_EQ(poolUsed(device), 0);
        openGate(gate);
        OK(gpuStreamSynchronize(*stream));
        CHECK_BUFFER(seen);
    }
}

BACKEND_TEST(nobody_else_gets_a_block_before_its_stream_has_passed_the_free) {
    gpuStream_t own = newStream(device);
    gpuStream_t other = newStream(device);
    gpuStream_t remote = newStream(nextDevice(device));
    const struct {
        const char *label;
        gpuStream_t allocating;
        gpuStream_t freeing;
        gpuStream_t rival;
    } plays[] = {
        {"two streams", own, own, other},
        {"the null stream as rival", own, own, NULL},
        {"the allocating stream as rival", other, own, other},
        {"a free on the null stream", NULL, NULL, other},
        {"a free on the per-thread stream", gpuStreamPerThread, gpuStreamPerThread, other},
        {"a free on another device's stream", own, remote, own},
    };
    FOR_EACH (play, plays) {
        noteStep("%s", play->label);
        emptyPools(device);
        void *block = newBlock(blockBytes, play->allocating);
        Gate *gate = holdStream(play->freeing);
        freeInStream(block, play->freeing);
        checkIsWithheldFromOthers(block, play->rival);
        openGate(gate);
        OK(gpuStreamSynchronize(play->freeing));
    }
}

BACKEND_TEST(passing_an_earlier_free_does_not_release_a_later_one) {
    gpuStream_t stream = newStream(device);
    gpuStream_t other = newStream(device);
    gpuEvent_t between = newUntimedEvent(device);
    emptyPools(device);
    void *earlier = newBlock(blockBytes, stream);
    void *later = newBlock(blockBytes, stream);
    freeInStream(earlier, stream);
    /* This makes the pool look at the stream once, before the later free. */
    checkIsWithheldFromOthers(later, other);
    OK(gpuEventRecord(between, stream));
    Gate *gate = holdStream(stream);
    freeInStream(later, stream);
    OK(gpuEventSynchronize(between));
    checkIsWithheldFromOthers(later, other);
    openGate(gate);
}

BACKEND_TEST(the_null_streams_of_two_devices_are_two_streams) {
    emptyPools(device);
    void *block = newBlock(blockBytes, NULL);
    OK(gpuSetDevice(nextDevice(device)));
    Gate *gate = holdStream(NULL);
    freeInStream(block, NULL);
    OK(gpuSetDevice(device));
    checkIsWithheldFromOthers(block, NULL);
    openGate(gate);
}

BACKEND_TEST(a_free_on_the_null_stream_ties_no_streams_together) {
    gpuStream_t held = newBlockingStream(device);
    gpuStream_t other = newBlockingStream(device);
    emptyPools(device);
    freeInStream(newBlock(KiB, NULL), NULL);
    Gate *gate = holdStream(held);
    /* More than the pool has at hand, so that it looks at the null stream. */
    OK(gpuMemsetAsync(newBlock(poolHeld(device), other), 0, KiB, other));
    OK(gpuStreamSynchronize(other));
    openGate(gate);
}

typedef struct Rivalry {
    int device;
    void *block;
    Gate *gate;
} Rivalry;

static void competeOnOwnPerThreadStream(void *argument) {
    const Rivalry *rivalry = argument;
    OK(gpuSetDevice(rivalry->device));
    checkIsWithheldFromOthers(rivalry->block, gpuStreamPerThread);
    openGate(rivalry->gate); /* On HIP 5 the end of this thread would wait for the gate. */
}

BACKEND_TEST(the_per_thread_streams_of_two_threads_are_two_streams) {
    emptyPools(device);
    Rivalry rivalry = {.device = device, .block = newBlock(blockBytes, gpuStreamPerThread)};
    rivalry.gate = holdStream(gpuStreamPerThread);
    freeInStream(rivalry.block, gpuStreamPerThread);
    onFreshThread(competeOnOwnPerThreadStream, &rivalry);
}

BACKEND_TEST(a_destroyed_stream_keeps_its_frees_until_its_work_ends) {
    emptyPools(device);
    gpuStream_t stream = newStream(device);
    void *block = newBlock(blockBytes, stream);
    Gate *gate = holdStream(stream);
    freeInStream(block, stream);
    disown(stream);
    OK(gpuStreamDestroy(stream));
    checkIsWithheld(block, allocateNonBlocking, NULL);
    /* The new stream may have the old one's value. */
    checkIsWithheld(block, gpuMallocAsync, newStream(device));
    openGate(gate);
    emptyPools(device);
}

BACKEND_TEST(memory_that_is_usable_on_return_is_withheld_from_its_own_stream_too) {
    const Buffer target = newBuffer(DeviceMemory, device, blockBytes);
    gpuStream_t stream = newStream(device);
    emptyPools(device);
    Gate *gate = holdStream(stream);
    const Buffer pinned = bufferOver(blockFrom(gpuMallocHostAsync, blockBytes, stream),
                                     PinnedMemory, device, blockBytes);
    queueCopy(target, pinned, stream);
    freeInStream(pinned.at, stream);
    checkIsWithheld(pinned.at, gpuMallocHostAsync, stream);
    checkIsWithheld(pinned.at, gpuMallocHostAsync, NULL);
    openGate(gate);
    OK(gpuStreamSynchronize(stream));
    CHECK_BUFFER(target);
}

BACKEND_TEST(frees_that_have_been_passed_serve_other_streams) {
    const size_t bytes = 16 * MiB;
    emptyPools(device);
    gpuStream_t streams[] = {newStream(device), newStream(device),  newStream(device),
                             newStream(device), gpuStreamPerThread, NULL};
    size_t firstHeld = 0;
    FOR_EACH (stream, streams) {
        freeInStream(newBlock(bytes, *stream), *stream);
        OK(gpuStreamSynchronize(*stream));
        firstHeld = stream == streams ? poolHeld(device) : firstHeld;
    }
    CHECK_AT_MOST(poolHeld(device), 2 * firstHeld);
    emptyPools(device);
}

BACKEND_TEST(frees_in_a_stream_that_is_never_idle_serve_non_blocking_allocations) {
    enum { Rounds = 64 };
    const size_t bytes = 4 * MiB;
    gpuStream_t stream = newStream(device);
    gpuEvent_t freed = newUntimedEvent(device);
    emptyPools(device);
    Gate *gate = holdStream(stream);
    for (int round = 0; round < Rounds; ++round) {
        freeInStream(blockFrom(allocateNonBlocking, bytes, NULL), stream);
        OK(gpuEventRecord(freed, stream));
        Gate *next = holdStream(stream);
        openGate(gate);
        OK(gpuEventSynchronize(freed));
        gate = next;
    }
    CHECK_AT_MOST(poolHeld(device), Rounds * bytes / 2);
    openGate(gate);
    emptyPools(device);
}

BACKEND_TEST(a_pool_stays_near_its_peak_with_mixed_sizes) {
    gpuStream_t stream = newStream(device);
    emptyPools(device);
    void *blocks[48] = {NULL};
    size_t peak = 0;
    uint32_t dice = 1;
    for (int round = 0; round < 2000; ++round) {
        dice = dice * 1664525U + 1013904223U;
        void **slot = &blocks[(dice >> 8) % COUNT_OF(blocks)];
        if (*slot != NULL) {
            freeInStream(*slot, stream);
        }
        *slot = newBlock((1 + (dice >> 16) % 255) << (dice >> 28), stream);
        peak = poolUsed(device) > peak ? poolUsed(device) : peak;
    }
    CHECK_AT_MOST(poolHeld(device), peak + peak / 4 + 64 * MiB);
    FOR_EACH (block, blocks) {
        freeInStream(*block, stream);
    }
    emptyPools(device);
}

BACKEND_TEST(an_overrun_of_a_block_is_refused_though_the_pool_goes_on) {
    const size_t bytes = 1000;
    const gpuError_t code = gpuErrorInvalidValue;
    const Buffer plain = newBuffer(DeviceMemory, device, 2 * KiB);
    const Buffer block = newPoolBuffer(device, bytes);
    const Buffer next = newPoolBuffer(device, bytes);
    const Buffer pinned =
        bufferOver(blockFrom(gpuMallocHostAsync, bytes, NULL), PinnedMemory, device, bytes);
    FAILS(code, gpuMemsetAsync(block.at + 1, 0, bytes, NULL));
    FAILS(code, gpuMemset2DAsync(block.at, KiB, 0, 8, 2, NULL));
    FAILS(code, gpuMemcpyDtoDAsync(block.at, plain.at, plain.bytes, NULL));
    FAILS(code, gpuMemcpyDtoDAsync(plain.at, block.at + 1, bytes, NULL));
    FAILS(code, gpuMemcpyDtoHAsync(pinned.at + 1, plain.at, bytes, NULL));
    CHECK_BUFFER(block);
    CHECK_BUFFER(next);
    CHECK_BUFFER(plain);
    CHECK_BUFFER(pinned);
}

static void checkCannotBeFreed(void *pointer) {
    FAILS(gpuErrorInvalidValue, gpuFreeAsync(pointer, NULL));
    FAILS(gpuErrorInvalidValue, gpuFreeNonBlocking(pointer));
    FAILS(gpuErrorInvalidValue, gpuFree(pointer));
}

BACKEND_TEST(freed_memory_is_refused_at_once) {
    const Buffer other = newBuffer(DeviceMemory, device, KiB);
    gpuStream_t stream = newStream(device);
    const Buffer doomed[] = {newPoolBuffer(device, KiB), newBuffer(DeviceMemory, device, KiB)};
    FOR_EACH (memory, doomed) {
        /* A use first, which the library may remember. */
        OK(gpuMemcpyDtoDAsync(memory->at, other.at, KiB, stream));
        freeInStream(memory->at, stream);
        FAILS(gpuErrorInvalidValue, gpuMemcpyDtoDAsync(memory->at, other.at, KiB, stream));
        FAILS(gpuErrorInvalidValue, gpuMemcpyDtoDAsync(other.at, memory->at, KiB, stream));
        FAILS(gpuErrorInvalidValue, gpuMemsetAsync(memory->at, 0, KiB, stream));
        FAILS(gpuErrorNotFound, gpuMemGetAddressRange(NULL, NULL, memory->at));
        checkCannotBeFreed(memory->at);
    }
}

BACKEND_TEST(only_the_first_byte_of_an_allocation_can_be_freed) {
    const Buffer block = newPoolBuffer(device, KiB);
    checkCannotBeFreed(block.at + 1);
    checkCannotBeFreed(block.at + 256);
    checkCannotBeFreed(newBuffer(DeviceMemory, device, KiB).at + 256);
    checkCannotBeFreed(newBuffer(RegisteredMemory, device, KiB).at);
    checkCannotBeFreed(scopedAlloc(KiB));
    FAILS(gpuErrorInvalidValue, gpuFreeHost(block.at));
    FAILS(gpuErrorInvalidValue, gpuFree(blockFrom(gpuMallocHostAsync, KiB, NULL)));
    CHECK_BUFFER(block);
}

BACKEND_TEST(a_plain_free_of_a_block_waits_for_its_work) {
    gpuStream_t stream = newStream(device);
    void *block = newBlock(KiB, stream);
    Gate *gate = delayStream(stream);
    OK(gpuMemsetAsync(block, 0, KiB, stream));
    disown(block);
    OK(gpuFree(block));
    CHECK(hasPassed(gate));
    CHECK_EQ(poolUsed(device), 0);
}

BACKEND_TEST(plain_device_memory_is_freed_in_order_with_no_wait) {
    gpuStream_t stream = newStream(nextDevice(device));
    const Buffer seen = newBuffer(PinnedMemory, nextDevice(device), 3 * KiB);
    const Buffer plain = newBuffer(DeviceMemory, device, seen.bytes);
    const Buffer idle = newBuffer(DeviceMemory, device, KiB);
    queueCopy(seen, plain, stream); /* A pair's first use may wait. */
    OK(gpuStreamSynchronize(stream));
    scribble(seen);

    Gate *gate = holdStream(stream);
    queueCopy(seen, plain, stream);
    freeInStream(plain.at, stream);
    OK(gpuFreeNonBlocking(idle.at));
    disown(idle.at);
    CHECK(blockFrom(allocateNonBlocking, plain.bytes, NULL) != plain.at);
    void *successor = NULL;
    OK(gpuMalloc(&successor, plain.bytes));
    CHECK(ownBlock(successor) != plain.at);
    openGate(gate);
    OK(gpuStreamSynchronize(stream));
    CHECK_BUFFER(seen);
    OK(gpuDeviceSynchronize());
}

BACKEND_TEST(plain_pinned_and_managed_memory_is_refused_and_stays_live) {
    const MemoryKind kinds[] = {PinnedMemory, ManagedMemory};
    FOR_EACH (kind, kinds) {
        noteStep("%s memory", kindName(*kind));
        const Buffer plain = newBuffer(*kind, device, KiB);
        FAILS(gpuErrorInvalidValue, gpuFreeAsync(plain.at, NULL));
        FAILS(gpuErrorInvalidValue, gpuFreeNonBlocking(plain.at));
        queueCopy(plain, newBuffer(DeviceMemory, device, KiB), NULL);
        OK(gpuDeviceSynchronize());
        CHECK_BUFFER(plain);
    }
}

BACKEND_TEST(a_wait_for_the_device_does_not_wait_for_a_free_in_another_devices_stream) {
    const int other = nextDevice(device);
    const Buffer plain = newBuffer(DeviceMemory, device, KiB);
    gpuStream_t remote = newStream(other);
    OK(gpuDeviceSynchronize());
    Gate *gate = holdStream(remote);
    freeInStream(plain.at, remote);
    OK(gpuDeviceSynchronize());
    openGate(gate);
    OK(gpuStreamSynchronize(remote));
    OK(gpuDeviceSynchronize());
}

BACKEND_TEST(plain_memory_that_is_kept_serves_an_allocation_of_its_size) {
    gpuStream_t stream = newStream(device);
    /* With a gap before it, a vendor would hand out another address. */
    const Buffer earlier = newBuffer(DeviceMemory, device, 5000);
    const Buffer kept = newBuffer(DeviceMemory, device, earlier.bytes);
    disown(earlier.at);
    OK(gpuFree(earlier.at));
    freeInStream(kept.at, stream);
    OK(gpuStreamSynchronize(stream));
    const Buffer next = newBuffer(DeviceMemory, device, kept.bytes);
    CHECK_EQ(next.at, kept.at);
    OK(gpuDeviceSynchronize());
    CHECK_BUFFER(next);
}

BACKEND_TEST(a_trim_keeps_live_blocks_and_what_it_is_told_to) {
    gpuStream_t stream = newStream(device);
    emptyPools(device);
    const Buffer live = newPoolBuffer(device, KiB);
    const size_t firstChunk = poolHeld(device);
    void *large = newBlock(firstChunk + 1, stream);
    const size_t bothChunks = poolHeld(device);
    freeInStream(large, stream);
    OK(gpuDeviceSynchronize());
    CHECK_EQ(poolHeld(device), bothChunks);
    OK(gpuSetDevice(nextDevice(device)));
    OK(gpuPoolTrim(nextDevice(device), 0));
    OK(gpuPoolTrim(device, bothChunks));
    CHECK_EQ(poolHeld(device), bothChunks);
    OK(gpuPoolTrim(device, 0));
    CHECK_EQ(poolHeld(device), firstChunk);
    CHECK_BUFFER(live);

    Gate *gate = delayStream(stream);
    OK(gpuMemsetAsync(live.at, 0, live.bytes, stream));
    freeInStream(live.at, stream);
    emptyPools(device);
    CHECK(hasPassed(gate));
}

TEST(trim_and_usage_need_a_device) {
    const int devices[] = {-1, deviceCount()};
    FOR_EACH (device, devices) {
        FAILS(gpuErrorInvalidDevice, gpuPoolTrim(*device, 0));
        FAILS(gpuErrorInvalidDevice, gpuPoolGetUsage(NULL, NULL, *device));
    }
    OK(gpuPoolGetUsage(NULL, NULL, 0));
}

BACKEND_TEST(pools_are_counted_by_device_and_end_with_their_contexts) {
    emptyPools(device);
    gpuCtx_t created = newContext(device);
    void *blocks[2] = {NULL, NULL};
    OK(gpuMallocAsync(&blocks[0], KiB, NULL));
    OK(gpuCtxPushCurrent(created));
    OK(gpuMallocNonBlocking(&blocks[1], 2 * KiB));
    OK(gpuCtxPopCurrent(NULL));
    CHECK_EQ(poolUsed(device), 3 * KiB);

    disown(created);
    OK(gpuCtxDestroy(created));
    CHECK_EQ(poolUsed(device), KiB);
    OK(gpuDeviceReset());
    emptyPools(device);
    CHECK(!primaryIsActive(device));
    FOR_EACH (block, blocks) {
        checkCannotBeFreed(*block);
    }
    CHECK_BUFFER(newPoolBuffer(device, KiB));
}

BACKEND_TEST(a_free_outlasts_the_context_of_its_stream) {
    const int other = nextDevice(device);
    emptyPools(other);
    const Buffer block = newPoolBuffer(other, KiB);
    gpuStream_t stream = newStream(device);
    delayStream(stream);
    freeInStream(block.at, stream);
    disown(stream);
    OK(gpuDeviceReset());
    emptyPools(other);
}

PAIR_TEST(peers_copy_to_and_from_pool_memory) {
    const Buffer source = newPoolBuffer(from, 10 * KiB + 1);
    const Buffer target = newPoolBuffer(to, source.bytes);
    const Buffer pinned = bufferOver(blockFrom(gpuMallocHostAsync, source.bytes, NULL),
                                     PinnedMemory, from, source.bytes);
    gpuStream_t streams[] = {newStream(from), newStream(to)};
    FOR_EACH (stream, streams) {
        OK(gpuMemcpyPeerAsync(target.at, to, source.at, from, source.bytes, *stream));
        OK(gpuStreamSynchronize(*stream));
        CHECK_ARRIVAL(target, source);
        queueCopy(pinned, target, *stream);
        OK(gpuStreamSynchronize(*stream));
        CHECK_BUFFER(pinned);
    }
}

KERNEL_TEST(an_enable_lets_kernels_into_old_and_new_pool_memory) {
    const int peer = siblingOf(device);
    if (!canAccess(device, peer)) {
        return;
    }
    gpuFunction_t increment = newIncrement(device);
    emptyPools(peer);
    const Buffer old = newPoolBuffer(peer, KiB);
    enablePeer(device, peer);
    checkIncrements(increment, old, NULL);
    void *inNewChunk = newBlock(poolHeld(peer), newStream(peer));
    checkIncrements(increment, bufferOver(inNewChunk, DeviceMemory, peer, KiB), NULL);
}

/* Two threads share each pool, so a block that both have at once gives one the other's bytes. */
static void churn(int index, void *argument) {
    enum { Rounds = 40 };
    const int device = index < 2 ? *(int *)argument : nextDevice(*(int *)argument);
    OK(gpuSetDevice(device));
    const Buffer seen = newBuffer(PinnedMemory, device, Rounds * KiB);
    gpuStream_t stream = index % 2 == 0 ? newStream(device) : gpuStreamPerThread;
    const Allocate ways[] = {gpuMallocAsync, gpuMallocHostAsync, allocateNonBlocking};
    for (int round = 0; round < Rounds; ++round) {
        const int value = index * Rounds + round;
        void *block = blockFrom(ways[round % 3], KiB * (1 + round % 7), stream);
        OK(gpuMemsetAsync(block, value, KiB, stream));
        OK(gpuMemcpyAsync(seen.at + round * KiB, block, KiB, gpuMemcpyDefault, stream));
        modelFill(seen, round * KiB, value, KiB);
        freeInStream(block, stream);
        if (round % 16 == 5 * index) {
            OK(gpuPoolTrim(device, 0));
        }
    }
    OK(gpuStreamSynchronize(stream));
    CHECK_BUFFER(seen);
}

BACKEND_TEST(threads_allocate_free_and_trim_at_once) {
    onThreads(4, churn, &device);
    CHECK_EQ(poolUsed(device), 0);
    emptyPools(device);
}

static void awaitRequest(const Mailbox *mailbox, unsigned request, gpuStream_t stream) {
    while (__atomic_load_n(&mailbox->request, __ATOMIC_ACQUIRE) != request) {
        CHECK_EQ(gpuStreamQuery(stream), gpuErrorNotReady);
        sched_yield();
    }
}

static void answer(Mailbox *mailbox, unsigned request) {
    __atomic_store_n(&mailbox->answered, request, __ATOMIC_RELEASE);
}

KERNEL_TEST(a_running_kernel_gets_memory_from_a_cold_pool_and_gives_it_back) {
    enum { Rounds = 3 };
    gpuFunction_t borrow = functionOf(newModule(device), "borrowMemory");
    Mailbox *mailbox = (Mailbox *)newBuffer(PinnedMemory, device, sizeof *mailbox).at;
    *mailbox = (Mailbox){.rounds = Rounds, .words = 64, .patienceMs = usualPatienceMs};
    const Buffer plain = newBuffer(DeviceMemory, device, KiB);
    gpuStream_t stream = newStream(device);
    void *alias = NULL;
    OK(gpuHostGetDevicePointer(&alias, mailbox, 0));
    emptyPools(device);
    OK(gpuModuleLaunchKernel(borrow, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){(void *)&alias},
                             NULL));

    for (unsigned round = 0; round < Rounds; ++round) {
        awaitRequest(mailbox, 2 * round + 1, stream);
        /* More than the pool has, so that it must grow each time. */
        void *block = blockFrom(allocateNonBlocking, poolHeld(device) + KiB, NULL);
        mailbox->memory = block;
        answer(mailbox, 2 * round + 1);

        awaitRequest(mailbox, 2 * round + 2, stream);
        OK(gpuFreeNonBlocking(block));
        disown(block);
        if (round == 0) {
            OK(gpuFreeNonBlocking(plain.at));
            disown(plain.at);
        }
        answer(mailbox, 2 * round + 2);
    }
    OK(gpuStreamSynchronize(stream));
    CHECK_EQ(mailbox->outcome, mailboxSucceeded);
    emptyPools(device);
}
