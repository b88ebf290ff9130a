/* Memory that is shared with a real second process. */
#include "partner.h"
#include "shares.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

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
    openMemory(share);
    CHECK(!primaryIsActive(share->owner));
}

/* This comes first, so that its open is the one that proves the link. */
BACKEND_TEST(an_open_from_another_gpu_leaves_the_owners_gpu_asleep) {
    const int opener = siblingOf(device);
    SKIP_IF(nativeOrdinal(opener) == nativeOrdinal(device), "the back end has only one GPU");
    skipWithoutLink(opener, device);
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

static void openInAnotherContext(void *data) {
    Share *share = data;
    OK(gpuCtxPushCurrent(newContext(share->opener)));
    const gpuError_t status = gpuIpcOpenMemHandle(&share->opened, share->memory, 0);
    const char *message = gpuGetLastErrorMessage();
    if (status == gpuSuccess) {
        compare(share);
        OK(gpuIpcCloseMemHandle(share->opened));
    } else {
        CHECK_EQ(backendOf(share->opener), gpuBackendCuda);
        CHECK_EQ(gpuGetLastError(), gpuErrorInvalidResourceHandle);
        CHECK_CONTAINS(message, "in one context of each GPU");
    }
    OK(gpuCtxPopCurrent(NULL));
}

BACKEND_TEST(a_second_context_opens_a_neighbour_or_is_told_why_not) {
    meetPartner();
    Share first = shareOf(newBuffer(DeviceMemory, device, SharedBytes), 0);
    Share second = shareOf(newBuffer(DeviceMemory, device, 2 * MiB), 0);
    IN_PARTNER(openAndCompare, &first);
    IN_PARTNER(openInAnotherContext, &second);
    IN_PARTNER(compare, &first);
    IN_PARTNER(closeOnce, &first);
    IN_PARTNER(openInAnotherContext, &second);
    CHECK(second.opened != NULL);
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
        if (opener == device || canAccess(opener, device)) {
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
    Gate *gate = holdUntilAwaited(stream);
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

BACKEND_TEST(at_home_a_handle_gives_the_same_address) {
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
}
