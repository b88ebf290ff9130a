/* Pools that a program tunes or makes. */
#include "support.h"

#include <stdint.h>
#include <stdlib.h>

/* A pool counts the guard that the checker puts behind each block. */
static size_t countedAs(size_t bytes) {
    enum { GuardBytes = 256 };
    const char *checks = getenv("GPUABI_CHECK");
    return checks != NULL && *checks != '\0' ? bytes + GuardBytes : bytes;
}

static gpuMemPoolProps poolOn(int device) {
    return (gpuMemPoolProps){.allocType = gpuMemAllocationTypePinned,
                             .location = {gpuMemLocationTypeDevice, device}};
}

static void destroyPool(void *pool) {
    OK(gpuMemPoolDestroy(pool));
}

static gpuMemPool_t newPool(gpuMemPoolProps properties) {
    gpuMemPool_t pool = NULL;
    OK(gpuMemPoolCreate(&pool, &properties));
    defer(destroyPool, pool);
    return pool;
}

static uint64_t figureOf(gpuMemPool_t pool, gpuMemPoolAttr attribute) {
    uint64_t value = UINT64_MAX;
    OK(gpuMemPoolGetAttribute(pool, attribute, &value));
    return value;
}

static void setFigure(gpuMemPool_t pool, gpuMemPoolAttr attribute, uint64_t value) {
    OK(gpuMemPoolSetAttribute(pool, attribute, &value));
}

static unsigned char *blockFrom(gpuMemPool_t pool, size_t bytes, gpuStream_t stream) {
    void *block = NULL;
    OK(gpuMallocFromPoolAsync(&block, bytes, pool, stream));
    return ownBlock(block);
}

static gpuMemPool_t poolOf(int device) {
    gpuMemPool_t pool = NULL;
    OK(gpuDeviceGetMemPool(&pool, device));
    return pool;
}

BACKEND_TEST(the_default_pool_is_the_one_that_allocations_use) {
    gpuMemPool_t pool = NULL;
    OK(gpuDeviceGetDefaultMemPool(&pool, device));
    CHECK(pool == poolOf(device) && pool != poolOf(nextDevice(device)));
    unsigned char *block = newBlock(KiB, NULL);
    CHECK_EQ(figureOf(pool, gpuMemPoolAttrUsedMemCurrent), countedAs(KiB));
    CHECK_EQ(figureOf(pool, gpuMemPoolAttrReservedMemCurrent), poolHeld(device));
    freeInStream(block, NULL);
    OK(gpuMemPoolTrimTo(pool, 0));
    CHECK_EQ(poolHeld(device), 0);
    FAILS(gpuErrorInvalidValue, gpuMemPoolDestroy(pool));
}

BACKEND_TEST(a_chosen_pool_serves_until_it_is_destroyed_and_its_memory_outlives_it) {
    gpuMemPool_t usual = poolOf(device);
    gpuMemPool_t pool = newPool(poolOn(device));
    FAILS(gpuErrorInvalidValue, gpuDeviceSetMemPool(nextDevice(device), pool));
    OK(gpuDeviceSetMemPool(device, pool));
    CHECK(poolOf(device) == pool);
    const Buffer kept = newPoolBuffer(device, KiB);
    CHECK_EQ(figureOf(pool, gpuMemPoolAttrUsedMemCurrent), countedAs(KiB));
    CHECK_EQ(figureOf(usual, gpuMemPoolAttrUsedMemCurrent), 0);

    disown(pool);
    destroyPool(pool);
    CHECK(poolOf(device) == usual);
    FAILS(gpuErrorInvalidValue, gpuMemPoolTrimTo(pool, 0));
    OK(gpuDeviceSynchronize());
    CHECK_BUFFER(kept);
    freeInStream(kept.at, NULL);
    OK(gpuDeviceSynchronize());
    OK(gpuMemPoolTrimTo(usual, 0));
    CHECK_EQ(poolHeld(device), 0);
}

BACKEND_TEST(a_wait_gives_back_what_is_beyond_the_release_threshold) {
    gpuMemPool_t pool = newPool(poolOn(device));
    gpuStream_t stream = newStream(device);
    CHECK_EQ(figureOf(pool, gpuMemPoolAttrReleaseThreshold), 0);
    setFigure(pool, gpuMemPoolAttrReleaseThreshold, UINT64_MAX);
    freeInStream(blockFrom(pool, MiB, stream), stream);
    const uint64_t held = figureOf(pool, gpuMemPoolAttrReservedMemCurrent);
    OK(gpuDeviceSynchronize());
    CHECK(held >= MiB && figureOf(pool, gpuMemPoolAttrReservedMemCurrent) == held);

    setFigure(pool, gpuMemPoolAttrReleaseThreshold, 0);
    freeInStream(blockFrom(pool, MiB, stream), stream);
    OK(gpuStreamSynchronize(stream));
    CHECK_EQ(figureOf(pool, gpuMemPoolAttrReservedMemCurrent), 0);

    CHECK_EQ(figureOf(pool, gpuMemPoolAttrUsedMemHigh), countedAs(MiB));
    CHECK_EQ(figureOf(pool, gpuMemPoolAttrReservedMemHigh), held);
    setFigure(pool, gpuMemPoolAttrUsedMemHigh, 0);
    setFigure(pool, gpuMemPoolAttrReservedMemHigh, 0);
    CHECK_EQ(figureOf(pool, gpuMemPoolAttrUsedMemHigh), 0);
    CHECK_EQ(figureOf(pool, gpuMemPoolAttrReservedMemHigh), 0);
}

BACKEND_TEST(a_threshold_or_a_trim_keeps_what_it_names_and_little_more) {
    gpuMemPool_t pool = newPool(poolOn(device));
    setFigure(pool, gpuMemPoolAttrReleaseThreshold, 3 * MiB);
    freeInStream(blockFrom(pool, 3 * MiB, NULL), NULL);
    OK(gpuDeviceSynchronize());
    OK(gpuMemPoolTrimTo(pool, MiB));
    CHECK_EQ(figureOf(pool, gpuMemPoolAttrReservedMemCurrent), 4 * MiB);
}

BACKEND_TEST(a_pool_keeps_to_its_largest_size) {
    gpuMemPoolProps properties = poolOn(device);
    properties.maxSize = 2 * KiB;
    gpuMemPool_t pool = newPool(properties);
    unsigned char *all = blockFrom(pool, 2 * KiB, NULL);
    void *more = NULL;
    freeInStream(newBlock(KiB, NULL), NULL);
    const size_t held = poolHeld(device);
    FAILS(gpuErrorMemoryAllocation, gpuMallocFromPoolAsync(&more, 1, pool, NULL));
    CHECK_EQ(poolHeld(device), held);
    freeInStream(all, NULL);
    blockFrom(pool, 1, NULL);
}

BACKEND_TEST(a_block_stops_counting_against_the_largest_size_when_its_graph_ends) {
    gpuMemPoolProps properties = poolOn(device);
    properties.maxSize = 3 * KiB;
    gpuMemPool_t pool = newPool(properties);
    setFigure(pool, gpuMemPoolAttrReleaseThreshold, UINT64_MAX);
    gpuStream_t stream = newStream(device);
    startCapture(stream);
    unsigned char *block = blockFrom(pool, 2 * KiB, stream);
    OK(gpuMemsetAsync(block, 0, KiB, stream));
    gpuGraphExec_t instance = finishCapture(stream);
    runGraph(instance, stream);
    freeInStream(block, stream);
    destroyInstanceNow(instance);
    blockFrom(pool, 2 * KiB, stream);
}

BACKEND_TEST(a_pool_serves_streams_of_other_devices_and_can_hold_pinned_memory) {
    gpuMemPoolProps onHost = poolOn(0);
    onHost.location.type = gpuMemLocationTypeHost;
    gpuStream_t stream = newStream(nextDevice(device));
    unsigned char *memory = blockFrom(newPool(poolOn(device)), KiB, stream);
    unsigned char *pinned = blockFrom(newPool(onHost), KiB, stream);
    OK(gpuStreamSynchronize(stream));
    gpuPointerAttributes attributes;
    OK(gpuPointerGetAttributes(&attributes, memory));
    CHECK_EQ(attributes.device, device);
    checkPeerCopy(bufferOver(pinned, PinnedMemory, device, KiB),
                  bufferOver(memory, DeviceMemory, device, KiB));
}

BACKEND_TEST(a_pool_follows_events_only_while_that_rule_is_on) {
    for (int isOn = 0; isOn <= 1; ++isOn) {
        gpuMemPool_t pool = newPool(poolOn(device));
        gpuStream_t first = newStream(device);
        gpuStream_t second = newStream(device);
        gpuEvent_t event = newUntimedEvent(device);
        int setting = -1;
        setFigure(pool, gpuMemPoolAttrReleaseThreshold, UINT64_MAX);
        OK(gpuMemPoolSetAttribute(pool, gpuMemPoolReuseFollowEventDependencies, &isOn));
        OK(gpuMemPoolGetAttribute(pool, gpuMemPoolReuseFollowEventDependencies, &setting));
        CHECK_EQ(setting, isOn);
        freeInStream(blockFrom(pool, KiB, first), first);
        const size_t all = figureOf(pool, gpuMemPoolAttrReservedMemCurrent);
        unsigned char *block = blockFrom(pool, all, first);
        Gate *gate = holdStream(first);
        freeInStream(block, first);
        waitFor(second, first, event);
        CHECK_EQ(blockFrom(pool, all, second) == block, isOn);
        openGate(gate);
    }
}

static gpuMemAccessFlags accessOf(gpuMemPool_t pool, int device) {
    gpuMemAccessFlags flags = (gpuMemAccessFlags)-1;
    OK(gpuMemPoolGetAccess(&flags, pool, &(gpuMemLocation){gpuMemLocationTypeDevice, device}));
    return flags;
}

static void checkAccessBetween(int from, int to) {
    gpuMemPool_t pool = newPool(poolOn(to));
    gpuMemAccessDesc access = accessFor(from, gpuMemAccessFlagsProtReadWrite);
    CHECK_EQ(accessOf(pool, to), gpuMemAccessFlagsProtReadWrite);
    CHECK_EQ(accessOf(pool, from), gpuMemAccessFlagsProtNone);
    if (!canAccess(from, to)) {
        FAILS_SAYING(gpuErrorInvalidDevice, "no link", gpuMemPoolSetAccess(pool, &access, 1));
        return;
    }
    OK(gpuMemPoolSetAccess(pool, &access, 1));
    OK(gpuDeviceEnablePeerAccess(to, 0));
    OK(gpuDeviceDisablePeerAccess(to));
    CHECK_EQ(accessOf(pool, from), gpuMemAccessFlagsProtReadWrite);
    unsigned char *block = blockFrom(pool, KiB, NULL);
    OK(gpuStreamSynchronize(NULL));
    checkIncrements(newIncrement(from), bufferOver(block, DeviceMemory, to, KiB), NULL);
    access.flags = gpuMemAccessFlagsProtNone;
    OK(gpuMemPoolSetAccess(pool, &access, 1));
    CHECK_EQ(accessOf(pool, from), gpuMemAccessFlagsProtNone);
    access.location.id = to;
    FAILS(gpuErrorInvalidDevice, gpuMemPoolSetAccess(pool, &access, 1));
}

TEST(access_to_a_pool_is_counted_apart_from_peer_access) {
    forEachKindOfPair(checkAccessBetween);
}

BACKEND_TEST(a_peers_queued_kernel_outlasts_the_free_of_its_memory_and_the_pool) {
    const int owner = nextDevice(device);
    skipWithoutLink(device, owner);
    const Buffer result = newBuffer(PinnedMemory, device, KiB);
    const gpuMemAccessDesc access = accessFor(device, gpuMemAccessFlagsProtReadWrite);
    gpuFunction_t increment = newIncrement(device);
    gpuStream_t stream = newStream(device);
    gpuMemPool_t pool = newPool(poolOn(owner));
    OK(gpuMemPoolSetAccess(pool, &access, 1));
    const Buffer words = {.at = blockFrom(pool, KiB, stream), .bytes = KiB};
    OK(gpuMemsetAsync(words.at, 0, KiB, stream));
    holdUntilAwaited(stream);
    OK(launchIncrement(increment, words, stream));
    OK(gpuMemcpyDtoHAsync(result.at, words.at, KiB, stream));
    freeInStream(words.at, stream);
    disown(pool);
    destroyPool(pool);
    CHECK_EQ(accessOf(newPool(poolOn(owner)), device), gpuMemAccessFlagsProtNone);
    OK(gpuStreamSynchronize(stream));
    modelFill(result, 0, 0, KiB);
    modelIncrement(result);
    CHECK_BUFFER(result);
    /* The next pool takes the place of the first, and so ends its access. */
    OK(gpuPoolTrim(owner, 0));
    newPool(poolOn(owner));
}

TEST(wrong_properties_and_attributes_are_refused) {
    gpuMemPool_t pool = NULL;
    gpuMemPoolProps properties = poolOn(deviceCount());
    FAILS(gpuErrorInvalidValue, gpuMemPoolCreate(&pool, NULL));
    FAILS(gpuErrorInvalidDevice, gpuMemPoolCreate(&pool, &properties));
    properties = poolOn(0);
    properties.handleTypes = (gpuMemAllocationHandleType)1;
    FAILS(gpuErrorNotSupported, gpuMemPoolCreate(&pool, &properties));
    properties.reserved[1] = 1;
    FAILS_SAYING(gpuErrorInvalidValue, "Zero", gpuMemPoolCreate(&pool, &properties));
    uint64_t value = 1;
    FAILS(gpuErrorInvalidValue,
          gpuMemPoolSetAttribute(poolOf(0), gpuMemPoolAttrUsedMemHigh, &value));
    FAILS(gpuErrorInvalidValue, gpuMemPoolGetAttribute(poolOf(0), (gpuMemPoolAttr)0, &value));
}

static void usePoolsOfItsOwn(int index, void *device) {
    OK(gpuSetDevice(*(const int *)device));
    gpuStream_t stream = newStream(currentDevice());
    const Buffer result = newBuffer(PinnedMemory, currentDevice(), KiB);
    for (int round = 0; round < 4; ++round) {
        gpuMemPool_t pool = newPool(poolOn(currentDevice()));
        unsigned char *block = blockFrom(pool, KiB, stream);
        OK(gpuMemsetAsync(block, index + round, KiB, stream));
        disown(pool);
        destroyPool(pool);
        OK(gpuMemcpyDtoHAsync(result.at, block, KiB, stream));
        freeInStream(block, stream);
        OK(gpuStreamSynchronize(stream));
        modelFill(result, 0, index + round, KiB);
        CHECK_BUFFER(result);
    }
}

BACKEND_TEST(threads_make_and_destroy_pools_at_once) {
    onThreads(3, usePoolsOfItsOwn, &device);
}
