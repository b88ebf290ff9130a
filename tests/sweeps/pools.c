/* Pools, from cold to trimmed. */
#include "sweep.h"

enum { Bytes = 3000 };

SWEEP(pool_memory_in_two_streams, &vendorCalls, &heapAllocations, &mappings) {
    gpuStream_t first = newStream(1);
    gpuStream_t second = newStream(1);
    gpuStream_t remote = newStream(2);
    OK(gpuSetDevice(0));
    void *block = NULL;
    STEP(gpuMallocAsync(&block, Bytes, first));
    CHECK_BUFFER(bufferOver(block, DeviceMemory, 1, Bytes));
    STEP(gpuFreeAsync(block, first));
    /* All of the pool, which makes it look at the first stream's free. */
    const size_t all = poolHeld(1);
    STEP(gpuMallocAsync(&block, all, second));
    CHECK_EQ(poolUsed(1), all);
    STEP(gpuFreeAsync(block, remote));
    STEP_THAT(Irreversible, gpuPoolTrim(1, 0));
    CHECK_EQ(poolUsed(1), 0);
    OK(gpuPoolTrim(1, 0));
    CHECK_EQ(poolHeld(1), 0);
}

SWEEP(pool_memory_that_is_usable_on_return, &vendorCalls, &heapAllocations, &mappings) {
    OK(gpuSetDevice(1));
    gpuStream_t stream = newStream(1);
    void *pinned = NULL;
    void *block = NULL;
    STEP(gpuMallocHostAsync(&pinned, Bytes, stream));
    STEP(gpuMallocNonBlocking(&block, Bytes));
    checkPeerCopy(bufferOver(block, DeviceMemory, 1, Bytes),
                  bufferOver(pinned, PinnedMemory, 1, Bytes));
    STEP(gpuFreeAsync(pinned, stream));
    STEP(gpuFreeNonBlocking(block));
    CHECK_EQ(poolUsed(1), 0);
}

SWEEP(plain_memory_freed_in_a_stream, &vendorCalls, &heapAllocations) {
    OK(gpuSetDevice(1));
    gpuStream_t stream = newStream(1);
    void *memory = NULL;
    OK(gpuMalloc(&memory, Bytes));
    STEP(gpuFreeAsync(memory, stream));
    OK(gpuStreamSynchronize(stream));
    STEP_THAT(Irreversible, gpuMalloc(&memory, Bytes));
    STEP(gpuFreeNonBlocking(memory));
    STEP_THAT(Irreversible, gpuDeviceSynchronize());
    FAILS(gpuErrorInvalidValue, gpuFree(memory));
}

SWEEP(pool_memory_that_follows_events_and_outgrows_its_chunk, &vendorCalls, &heapAllocations) {
    OK(gpuSetDevice(1));
    gpuStream_t first = newStream(1);
    gpuStream_t second = newStream(1);
    gpuEvent_t event = newUntimedEvent(1);
    void *block = NULL;
    OK(gpuMallocAsync(&block, 128 * MiB, first));
    OK(gpuFreeAsync(block, first));
    STEP(gpuEventRecord(event, first));
    STEP(gpuStreamWaitEvent(second, event, 0));
    STEP(gpuMallocAsync(&block, 128 * MiB, second));
    STEP(gpuFreeAsync(block, NULL));
    STEP_THAT(Irreversible, gpuMallocAsync(&block, 256 * MiB, second));
    CHECK_EQ(poolUsed(1), 256 * MiB);
    OK(gpuFreeAsync(block, second));
    OK(gpuPoolTrim(1, 0));
    CHECK_EQ(poolHeld(1), 0);
}

SWEEP(a_pool_of_the_programs_own, &vendorCalls, &heapAllocations) {
    gpuStream_t stream = newStream(1);
    const gpuMemPoolProps properties = {.allocType = gpuMemAllocationTypePinned,
                                        .location = {gpuMemLocationTypeDevice, 1}};
    size_t threshold = GiB;
    gpuMemPool_t pool = NULL;
    void *block = NULL;
    STEP(gpuDeviceGetDefaultMemPool(&pool, 1));
    STEP(gpuMemPoolCreate(&pool, &properties));
    STEP(gpuMemPoolSetAttribute(pool, gpuMemPoolAttrReleaseThreshold, &threshold));
    STEP(gpuDeviceSetMemPool(1, pool));
    STEP(gpuMallocFromPoolAsync(&block, Bytes, pool, stream));
    STEP(gpuMemsetD32Async(block, 0x01020304, Bytes / 4, stream));
    STEP(gpuFreeAsync(block, stream));
    STEP_THAT(Irreversible, gpuMemPoolDestroy(pool));
    OK(gpuPoolTrim(1, 0));
    CHECK_EQ(poolHeld(1), 0);
}
