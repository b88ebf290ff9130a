/* Memory and events that are shared with a real second process. */
#include "partner.h"
#include "support.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { SharedBytes = 1024 };

static const gpuError_t badHandle = gpuErrorInvalidResourceHandle;

/* What the two processes tell each other. */
typedef struct Share {
    int owner;  /* the device of the memory and the event */
    int opener; /* the device that is current where they are opened */
    gpuIpcMemHandle_t memory;
    gpuIpcEventHandle_t event;
    unsigned char contents[SharedBytes]; /* what the memory should hold */

    /* The partner's own */
    void *opened;
    gpuEvent_t openedEvent;
    gpuStream_t stream;
    Buffer seen;
} Share;

static gpuIpcMemHandle_t handleOf(void *pointer) {
    gpuIpcMemHandle_t handle;
    OK(gpuIpcGetMemHandle(&handle, pointer));
    return handle;
}

static Share shareOf(Buffer buffer, size_t offset) {
    Share share = {.owner = buffer.device, .opener = buffer.device};
    share.memory = handleOf(buffer.at + offset);
    memcpy(share.contents, buffer.model + offset, SharedBytes);
    return share;
}

static void destroyEvent(void *event) {
    OK(gpuEventDestroy(event));
}

/* On the current device. */
static gpuEvent_t newSharedEvent(gpuIpcEventHandle_t *handle) {
    gpuEvent_t event = newInterprocessEvent(CurrentContext);
    OK(gpuIpcGetEventHandle(handle, event));
    return event;
}

static void closeMemory(void *pointer) {
    OK(gpuIpcCloseMemHandle(pointer));
}

static Buffer openedBuffer(Share *share) {
    return (Buffer){share->opened, share->contents, SharedBytes, DeviceMemory, share->opener};
}

/* Steps for the partner */

static void openMemory(Share *share) {
    OK(gpuSetDevice(share->opener));
    OK(gpuIpcOpenMemHandle(&share->opened, share->memory, gpuIpcMemLazyEnablePeerAccess));
    defer(closeMemory, share->opened);
    CHECK_EQ(currentDevice(), share->opener);
}

static void openAndCompare(void *share) {
    openMemory(share);
    CHECK_BUFFER(openedBuffer(share));
}

static void compare(void *share) {
    CHECK_BUFFER(openedBuffer(share));
}

static void overwrite(void *data) {
    Share *share = data;
    const Buffer source = newBuffer(DeviceMemory, share->opener, SharedBytes);
    /* Both processes make the same sequence of noise, so this turns it into something new. */
    OK(gpuMemset(source.at, ~share->contents[0], 100));
    modelFill(source, 0, ~share->contents[0], 100);
    gpuStream_t stream = newStream(share->opener);
    queueCopy(openedBuffer(share), source, stream);
    OK(gpuStreamSynchronize(stream));
}

static void closeOnce(void *data) {
    const Share *share = data;
    disown(share->opened);
    closeMemory(share->opened);
}

static void failToOpenFreedMemory(void *data) {
    Share *share = data;
    OK(gpuSetDevice(share->opener));
    FAILS_SAYING(badHandle, "freed", gpuIpcOpenMemHandle(&share->opened, share->memory, 0));
}

static void openEvent(void *data) {
    Share *share = data;
    OK(gpuSetDevice(share->opener));
    OK(gpuIpcOpenEventHandle(&share->openedEvent, share->event));
    defer(destroyEvent, share->openedEvent);
}

/* The partner writes the memory that it has open, and this process sees just that. */
static void checkPartnerWrites(Share *share, Buffer buffer, size_t offset) {
    IN_PARTNER(overwrite, share);
    memcpy(buffer.model + offset, share->contents, SharedBytes);
    CHECK_BUFFER(buffer);
}

static void openWithOwnerAsleep(void *data) {
    Share *share = data;
    OK(gpuSetDevice(share->owner));
    OK(gpuDeviceReset());
    OK(gpuSetDevice(share->opener));
    CHECK(!primaryIsActive(share->owner));
    OK(gpuIpcOpenMemHandle(&share->opened, share->memory, gpuIpcMemLazyEnablePeerAccess));
    defer(closeMemory, share->opened);
    CHECK(!primaryIsActive(share->owner));
}

/* This comes first, so that its open is the one that proves the link. */
BACKEND_TEST(an_open_from_another_gpu_leaves_the_owners_gpu_asleep) {
    const int opener = siblingOf(device);
    if (nativeOrdinal(opener) == nativeOrdinal(device) || !canAccess(opener, device)) {
        return;
    }
    meetPartner();
    Share share = shareOf(newBuffer(DeviceMemory, device, SharedBytes), 0);
    share.opener = opener;
    IN_PARTNER(openWithOwnerAsleep, &share);
    IN_PARTNER(compare, &share);
}

BACKEND_TEST(each_part_of_an_allocation_opens_at_its_own_bytes) {
    meetPartner();
    const Buffer buffers[] = {newBuffer(DeviceMemory, device, 5000),
                              newBuffer(DeviceMemory, device, 5000), newPoolBuffer(device, 5000),
                              newPoolBuffer(device, 5000)};
    const size_t offsets[] = {1501, 0, 5000 - SharedBytes};
    FOR_EACH (buffer, buffers) {
        Share shares[COUNT_OF(offsets)];
        for (size_t i = 0; i < COUNT_OF(offsets); ++i) {
            noteStep("offset %zu of buffer %td", offsets[i], buffer - buffers);
            shares[i] = shareOf(*buffer, offsets[i]);
            IN_PARTNER(openAndCompare, &shares[i]);
        }
        /* The first part's close must leave the others open. */
        IN_PARTNER(closeOnce, &shares[0]);
        checkPartnerWrites(&shares[1], *buffer, offsets[1]);
        checkPartnerWrites(&shares[2], *buffer, offsets[2]);
    }
}

static void checkIsClosed(void *data) {
    const Share *share = data;
    FAILS(gpuErrorInvalidValue, gpuIpcCloseMemHandle(share->opened));
    FAILS(gpuErrorInvalidValue, gpuMemset(share->opened, 0, SharedBytes));
}

static void linger(void *started) {
    *(atomic_bool *)started = true;
    usleep(50000);
}

/* A vendor's thread for host functions may also be the one that retires finished work. */
static void occupyVendorsThread(gpuStream_t stream) {
    atomic_bool *started = scopedAlloc(sizeof *started);
    OK(gpuLaunchHostFunc(stream, linger, started));
    while (!*started) {
        sched_yield();
    }
}

static void closeRightAfterUse(void *data) {
    Share *share = data;
    const int users[] = {share->opener, nextDevice(share->opener)};
    gpuStream_t bystander = newStream(siblingOf(siblingOf(share->opener)));
    FOR_EACH (user, users) {
        const Buffer seen = newBuffer(DeviceMemory, *user, SharedBytes);
        gpuStream_t streams[] = {newStream(*user), newBlockingStream(*user), NULL,
                                 gpuStreamPerThread};
        FOR_EACH (stream, streams) {
            noteStep("device %d, stream %td", *user, stream - streams);
            openMemory(share);
            OK(gpuSetDevice(*user));
            occupyVendorsThread(bystander);
            queueCopy(seen, openedBuffer(share), *stream);
            while (gpuStreamQuery(*stream) == gpuErrorNotReady) {
                sched_yield();
            }
            closeOnce(share);
            checkIsClosed(share);
            CHECK_BUFFER(seen);
        }
    }
}

BACKEND_TEST(finished_work_does_not_keep_closed_memory_open) {
    meetPartner();
    Share share = shareOf(newBuffer(DeviceMemory, device, SharedBytes), 0);
    IN_PARTNER(closeRightAfterUse, &share);
}

BACKEND_TEST(opens_are_counted_and_a_closed_handle_opens_again) {
    meetPartner();
    const Buffer buffer = newBuffer(DeviceMemory, device, SharedBytes);
    Share share = shareOf(buffer, 0);
    IN_PARTNER(openAndCompare, &share);
    const void *first = share.opened;
    IN_PARTNER(openAndCompare, &share);
    CHECK_EQ(share.opened, first);
    IN_PARTNER(closeOnce, &share);
    scribble(buffer);
    memcpy(share.contents, buffer.model, SharedBytes);
    IN_PARTNER(compare, &share);
    IN_PARTNER(closeOnce, &share);
    IN_PARTNER(checkIsClosed, &share);
    IN_PARTNER(openAndCompare, &share);
}

static void misuseOpenedMemory(void *data) {
    Share *share = data;
    const gpuError_t code = gpuErrorInvalidValue;
    unsigned char *opened = share->opened;
    gpuIpcMemHandle_t handle;
    gpuPointerAttributes attributes;
    OK(gpuPointerGetAttributes(&attributes, opened + 1));
    CHECK(attributes.type == gpuMemoryTypeDevice && attributes.device == share->owner);
    FAILS(code, gpuFree(opened));
    FAILS(code, gpuFreeAsync(opened, NULL));
    FAILS(code, gpuIpcGetMemHandle(&handle, opened));
    FAILS(code, gpuIpcCloseMemHandle(opened + 1));
    FAILS(code, gpuMemset(opened + 1, 0, SharedBytes));
    CHECK_BUFFER(openedBuffer(share));
}

BACKEND_TEST(opened_memory_cannot_be_freed_overrun_or_passed_on) {
    meetPartner();
    Share share = shareOf(newBuffer(DeviceMemory, device, SharedBytes), 0);
    IN_PARTNER(openAndCompare, &share);
    IN_PARTNER(misuseOpenedMemory, &share);
}

static void increment(void *data) {
    Share *share = data;
    checkIncrements(newIncrement(share->opener), openedBuffer(share), NULL);
}

BACKEND_TEST(any_device_can_open_memory_and_kernels_reach_it_over_a_link) {
    meetPartner();
    const Buffer buffer = newBuffer(DeviceMemory, device, 2 * KiB);
    for (int opener = 0; opener < deviceCount(); ++opener) {
        noteStep("opened on device %d", opener);
        Share share = shareOf(buffer, 512);
        share.opener = opener;
        IN_PARTNER(openAndCompare, &share);
        checkPartnerWrites(&share, buffer, 512);
        if (hasKernels(opener) && (opener == device || canAccess(opener, device))) {
            IN_PARTNER(increment, &share);
            memcpy(buffer.model + 512, share.contents, SharedBytes);
            CHECK_BUFFER(buffer);
        }
        IN_PARTNER(closeOnce, &share);
    }
}

static void checkLastCloseWaits(void *data) {
    Share *share = data;
    gpuStream_t stream = newStream(share->opener);
    Gate *gate = delayStream(stream);
    OK(gpuMemsetAsync(share->opened, 7, SharedBytes, stream));
    closeOnce(share);
    CHECK(hasPassed(gate));
}

BACKEND_TEST(the_last_close_waits_for_work_on_the_memory) {
    meetPartner();
    const Buffer buffer = newBuffer(DeviceMemory, device, SharedBytes);
    Share share = shareOf(buffer, 0);
    IN_PARTNER(openAndCompare, &share);
    IN_PARTNER(checkLastCloseWaits, &share);
    modelFill(buffer, 0, 7, SharedBytes);
    CHECK_BUFFER(buffer);
}

BACKEND_TEST(at_home_a_handle_gives_the_same_address_and_the_same_order) {
    const Buffer buffer = newBuffer(DeviceMemory, device, 2 * KiB);
    const gpuIpcMemHandle_t handle = handleOf(buffer.at + 100);
    void *opened = NULL;
    FAILS(gpuErrorInvalidValue, gpuIpcCloseMemHandle(buffer.at + 100));
    for (unsigned flags = 0; flags <= gpuIpcMemLazyEnablePeerAccess; ++flags) {
        OK(gpuIpcOpenMemHandle(&opened, handle, flags));
        CHECK_EQ(opened, buffer.at + 100);
    }
    OK(gpuIpcCloseMemHandle(opened));
    OK(gpuIpcCloseMemHandle(opened));
    FAILS(gpuErrorInvalidValue, gpuIpcCloseMemHandle(opened));
    CHECK_BUFFER(buffer);

    Share share = {.opener = device};
    gpuEvent_t event = newSharedEvent(&share.event);
    openEvent(&share);
    gpuStream_t stream = newStream(device);
    Gate *gate = delayStream(stream);
    OK(gpuEventRecord(event, stream));
    OK(gpuEventSynchronize(share.openedEvent));
    CHECK(hasPassed(gate));
    disown(share.openedEvent);
    OK(gpuEventDestroy(share.openedEvent));
    OK(gpuEventQuery(event));
}

static Buffer newPlainBuffer(int device, size_t bytes) {
    return newBuffer(DeviceMemory, device, bytes);
}

BACKEND_TEST(a_handle_is_stale_once_its_memory_is_freed_though_the_address_is_reused) {
    Buffer (*const makers[])(int, size_t) = {newPlainBuffer, newPoolBuffer};
    meetPartner();
    newPoolBuffer(device, KiB); /* This keeps the pool's chunk alive. */
    FOR_EACH (make, makers) {
        for (int inStream = 0; inStream < 2; ++inStream) {
            noteStep("maker %td, with inStream %d", make - makers, inStream);
            const Buffer old = (*make)(device, SharedBytes);
            Share stale = shareOf(old, 0);
            IN_PARTNER(openAndCompare, &stale);
            IN_PARTNER(closeOnce, &stale);
            disown(old.at);
            OK(inStream ? gpuFreeAsync(old.at, NULL) : gpuFree(old.at));
            OK(gpuStreamSynchronize(NULL));
            IN_PARTNER(failToOpenFreedMemory, &stale);

            Share fresh = shareOf((*make)(device, SharedBytes), 0);
            IN_PARTNER(openAndCompare, &fresh);
            IN_PARTNER(failToOpenFreedMemory, &stale);
            failToOpenFreedMemory(&stale);
        }
    }
}

static void openAndReset(void *data) {
    Share *share = data;
    openAndCompare(share);
    disown(share->opened);
    OK(gpuDeviceReset());
    checkIsClosed(share);
    openAndCompare(share);
    closeOnce(share);
}

BACKEND_TEST(a_reset_closes_what_was_opened_and_makes_handles_stale) {
    meetPartner();
    const Buffer buffer = newBuffer(DeviceMemory, device, SharedBytes);
    Share share = shareOf(buffer, 0);
    IN_PARTNER(openAndReset, &share);
    disown(buffer.at);
    OK(gpuDeviceReset());
    IN_PARTNER(failToOpenFreedMemory, &share);
}

BACKEND_TEST(only_plain_and_pool_memory_and_interprocess_events_have_handles) {
    const gpuError_t code = gpuErrorInvalidValue;
    gpuIpcMemHandle_t memory;
    for (MemoryKind kind = ManagedMemory; kind < MemoryKindCount; ++kind) {
        noteStep("%s memory", kindName(kind));
        FAILS(code, gpuIpcGetMemHandle(&memory, newBuffer(kind, device, KiB).at));
    }
    if (hasVirtualMemory(device)) {
        unsigned char *range = newRange(device, 1);
        mapUsablePiece(range, device);
        FAILS(code, gpuIpcGetMemHandle(&memory, range));
    }
    void *plain = newBuffer(DeviceMemory, device, KiB).at;
    FAILS(code, gpuIpcGetMemHandle(&memory, NULL));
    FAILS(code, gpuIpcGetMemHandle(NULL, plain));
    FAILS(code, gpuIpcOpenMemHandle(NULL, handleOf(plain), 0));
    FAILS(code, gpuIpcOpenMemHandle(&plain, handleOf(plain), 2));
    FAILS(code, gpuIpcCloseMemHandle(NULL));

    gpuIpcEventHandle_t event;
    FAILS(badHandle, gpuIpcGetEventHandle(&event, newUntimedEvent(device)));
    FAILS(code, gpuIpcGetEventHandle(NULL, newSharedEvent(&event)));
    FAILS(code, gpuIpcOpenEventHandle(NULL, event));
}

static void failToOpenEither(gpuIpcMemHandle_t memory, gpuIpcEventHandle_t event,
                             const char *reason) {
    void *opened = NULL;
    gpuEvent_t openedEvent = NULL;
    FAILS_SAYING(badHandle, reason, gpuIpcOpenMemHandle(&opened, memory, 0));
    FAILS_SAYING(badHandle, reason, gpuIpcOpenEventHandle(&openedEvent, event));
}

static void openDamagedHandles(void *data) {
    const Share *share = data;
    for (size_t at = 0; at < GPU_IPC_HANDLE_SIZE; ++at) {
        noteStep("a flipped bit in byte %zu", at);
        Share damaged = *share;
        ((unsigned char *)damaged.memory.reserved)[at] ^= 1U << (at % 8);
        ((unsigned char *)damaged.event.reserved)[at] ^= 1U << (at % 8);
        failToOpenEither(damaged.memory, damaged.event, "");
    }
    /* A ported program that sends the vendors' 64 bytes is the likely case. */
    for (size_t kept = 0; kept < GPU_IPC_HANDLE_SIZE; kept += 32) {
        noteStep("the first %zu bytes", kept);
        Share cut = {0};
        memcpy(&cut.memory, &share->memory, kept);
        memcpy(&cut.event, &share->event, kept);
        failToOpenEither(cut.memory, cut.event, kept == 64 ? "cut" : "");
    }
    noteStep("handles of the other kind");
    Share swapped;
    memcpy(&swapped.memory, &share->event, GPU_IPC_HANDLE_SIZE);
    memcpy(&swapped.event, &share->memory, GPU_IPC_HANDLE_SIZE);
    failToOpenEither(swapped.memory, swapped.event, "kind");
}

BACKEND_TEST(a_handle_that_is_cut_damaged_or_of_the_other_kind_is_refused) {
    meetPartner();
    Share share = shareOf(newBuffer(DeviceMemory, device, SharedBytes), 0);
    newSharedEvent(&share.event);
    IN_PARTNER(openDamagedHandles, &share);
    IN_PARTNER(openAndCompare, &share);
    IN_PARTNER(openEvent, &share);
}

static void prepareToRead(void *data) {
    Share *share = data;
    openAndCompare(share);
    openEvent(share);
    OK(gpuEventQuery(share->openedEvent));
    share->seen = newBuffer(PinnedMemory, share->opener, SharedBytes);
    share->stream = newStream(share->opener);
}

static void queueReadAfterEvent(void *data) {
    Share *share = data;
    CHECK_EQ(gpuEventQuery(share->openedEvent), gpuErrorNotReady);
    OK(gpuStreamWaitEvent(share->stream, share->openedEvent, 0));
    queueCopy(share->seen, openedBuffer(share), share->stream);
    letStrayWorkRun();
}

static void finishRead(void *data) {
    const Share *share = data;
    OK(gpuStreamSynchronize(share->stream));
    CHECK_BUFFER(share->seen);
    OK(gpuEventQuery(share->openedEvent));
}

static void queueSlowFillAndRecord(void *data) {
    const Share *share = data;
    gpuStream_t stream = newStream(share->owner);
    delayStream(stream);
    OK(gpuMemsetAsync(share->opened, 9, SharedBytes, stream));
    OK(gpuEventRecord(share->openedEvent, stream));
}

BACKEND_TEST(an_event_orders_work_between_the_processes_both_ways) {
    meetPartner();
    const Buffer buffer = newBuffer(DeviceMemory, device, SharedBytes);
    gpuStream_t stream = newStream(device);
    const int openers[] = {nextDevice(device), device};
    Share share;
    gpuEvent_t event = NULL;
    FOR_EACH (opener, openers) {
        noteStep("opened on device %d", *opener);
        share = shareOf(buffer, 0);
        share.opener = *opener;
        event = newSharedEvent(&share.event);
        IN_PARTNER(prepareToRead, &share);
        /* Twice, since a wait is for the latest record. */
        for (int value = 1; value <= 2; ++value) {
            Gate *gate = holdStream(stream);
            OK(gpuMemsetAsync(buffer.at, value, SharedBytes, stream));
            OK(gpuEventRecord(event, stream));
            modelFill(buffer, 0, value, SharedBytes);
            memset(share.contents, value, SharedBytes);
            IN_PARTNER(queueReadAfterEvent, &share);
            openGate(gate);
            IN_PARTNER(finishRead, &share);
        }
    }
    IN_PARTNER(queueSlowFillAndRecord, &share);
    OK(gpuEventSynchronize(event));
    modelFill(buffer, 0, 9, SharedBytes);
    CHECK_BUFFER(buffer);
}

/* For the back ends where gpuabi shares the event itself, in a ring of fewer slots than this. */
BACKEND_TEST(a_held_record_is_not_confused_with_many_later_ones) {
    enum { LaterRecords = 1100 };
    if (backendOf(device) == gpuBackendCuda) {
        return;
    }
    gpuEvent_t event = newInterprocessEvent(device);
    gpuStream_t held = newStream(device);
    gpuStream_t waiter = newStream(device);
    gpuStream_t running = newStream(device);
    Gate *gate = holdStream(held);
    waitFor(waiter, held, event);
    for (int record = 0; record < LaterRecords; ++record) {
        OK(gpuEventRecord(event, running));
    }
    OK(gpuStreamSynchronize(running));
    letStrayWorkRun();
    OK(gpuEventQuery(event));
    CHECK_EQ(gpuStreamQuery(waiter), gpuErrorNotReady);
    openGate(gate);
    OK(gpuDeviceSynchronize());
    OK(gpuEventQuery(event));
}

static void failToOpenDestroyedEvent(void *data) {
    Share *share = data;
    FAILS_SAYING(badHandle, "destroyed", gpuIpcOpenEventHandle(&share->openedEvent, share->event));
}

BACKEND_TEST(a_handle_is_stale_once_its_event_is_destroyed) {
    meetPartner();
    Share stale = {.opener = device};
    Share fresh = {.opener = device};
    gpuEvent_t event = newSharedEvent(&stale.event);
    disown(event);
    OK(gpuEventDestroy(event));
    newSharedEvent(&fresh.event);
    IN_PARTNER(failToOpenDestroyedEvent, &stale);
    failToOpenDestroyedEvent(&stale);
    IN_PARTNER(openEvent, &fresh);
}

static void exportMemoryAndEvent(void *data) {
    Share *share = data;
    OK(gpuSetDevice(share->owner));
    *share = shareOf(newBuffer(DeviceMemory, share->owner, SharedBytes), 0);
    newSharedEvent(&share->event);
}

/* This comes last, so that one partner serves the whole file. */
TEST(handles_are_stale_once_their_process_has_ended) {
    meetPartner();
    Share *shares = scopedAlloc(deviceCount() * sizeof *shares);
    for (int device = 0; device < deviceCount(); ++device) {
        shares[device].owner = device;
        IN_PARTNER(exportMemoryAndEvent, &shares[device]);
        openAndCompare(&shares[device]);
        closeOnce(&shares[device]);
    }
    endPartner();
    for (int device = 0; device < deviceCount(); ++device) {
        noteStep("device %d", device);
        OK(gpuSetDevice(device));
        failToOpenEither(shares[device].memory, shares[device].event, "ended");
    }
}
