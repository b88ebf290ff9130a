/* Errors of the device and the driver are passed on truly. For the simulated CUDA driver. */
#include "scenario.h"

#include <driver_api.h>

static void mendFirstGpu(void *rig) {
    ((const RigControl *)rig)->setDeviceFault(0, 0);
}

static const struct {
    const char *label;
} topologies[] = {{"all"}, {"none"}};

TABLE_TEST(every_later_call_names_an_illegal_access_with_links, topologies) {
    const RigControl *rig = startRig(2, row->label);
    const gpuError_t code = gpuErrorIllegalAddress;
    const char *cause = "CUDA_ERROR_ILLEGAL_ADDRESS";
    void *here = NULL;
    gpuStream_t stream = NULL;
    gpuEvent_t event = NULL;
    const Buffer there = newBuffer(DeviceMemory, 1, KiB);
    OK(gpuMalloc(&here, KiB));
    OK(gpuStreamCreate(&stream));
    rig->setDeviceFault(0, CUDA_ERROR_ILLEGAL_ADDRESS);
    deferEarly(mendFirstGpu, (void *)rig);

    for (int round = 0; round < 2; ++round) {
        void *memory = NULL;
        FAILS_SAYING(code, cause, gpuMemcpyPeerAsync(there.at, 1, here, 0, KiB, stream));
        FAILS_SAYING(code, cause, gpuMemcpyPeer(here, 0, there.at, 1, KiB));
        FAILS_SAYING(code, cause, gpuMalloc(&memory, KiB));
        FAILS_SAYING(code, cause, gpuMallocHost(&memory, KiB));
        FAILS_SAYING(code, cause, gpuEventCreate(&event));
        FAILS_SAYING(code, cause, gpuStreamQuery(stream));
        FAILS_SAYING(code, cause, gpuDeviceSynchronize());
        if (canAccess(0, 1)) {
            FAILS_SAYING(code, cause, gpuDeviceEnablePeerAccess(1, 0));
        }
    }
    CHECK_BUFFER(there);
}

TEST(a_real_lack_of_memory_is_recoverable) {
    startRig(2, "all");
    void *most = NULL;
    void *more = NULL;
    OK(gpuMalloc(&most, 12 * GiB));
    FAILS_SAYING(gpuErrorMemoryAllocation, "CUDA_ERROR_OUT_OF_MEMORY", gpuMalloc(&more, 12 * GiB));
    checkCopiesBothWays(0, 1, KiB);
    OK(gpuFree(most));
    OK(gpuMalloc(&more, 12 * GiB));
    OK(gpuFree(more));
}

TEST(a_copy_is_right_when_there_is_no_room_for_the_proof) {
    const RigControl *rig = startRig(2, "all");
    const Buffer source = newBuffer(DeviceMemory, 0, MiB);
    const Buffer target = newBuffer(DeviceMemory, 1, MiB);
    rig->failEveryCall("cuMemAlloc_v2", CUDA_ERROR_OUT_OF_MEMORY);
    checkPeerCopy(target, source);
    CHECK(rig->stopFailing() != NULL);
}

TEST(a_copy_is_staged_when_the_enable_fails) {
    const RigControl *rig = startRig(2, "all");
    rig->failEveryCall("cuCtxEnablePeerAccess", CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
    checkCopiesBothWays(0, 1, MiB);
    CHECK_EQ(routeOf(0, 1), gpuRouteStaged);
    CHECK_EQ(rig->bouncedBytes(), 0);
}
