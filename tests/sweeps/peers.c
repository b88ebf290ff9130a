/* Links: enabling them, proving them and copying over them. */
#include "sweep.h"

static int peerCountOf(int device) {
    int count = -1;
    STEP(gpuDeviceGetPeers(device, NULL, 0, &count));
    return count;
}

SWEEP(enable_and_disable, &vendorCalls, &heapAllocations, &mappings, &threadStarts) {
    OK(gpuSetDevice(1));
    STEP(gpuDeviceEnablePeerAccess(2, 0));
    CHECK_EQ(peerCountOf(2), 1);
    STEP(gpuDeviceDisablePeerAccess(2));
    CHECK_EQ(peerCountOf(2), 0);
}

SWEEP(the_first_direct_copy, &vendorCalls, &heapAllocations, &mappings, &threadStarts) {
    OK(gpuSetDevice(1));
    /* Filling the memory of a host device would leave a worker thread ready. */
    const MemoryKind kind = firstBackendIs(gpuBackendHost) ? ManagedMemory : DeviceMemory;
    const Buffer source = newBuffer(kind, 1, KiB);
    const Buffer target = newBuffer(kind, 2, KiB);
    STEP(gpuMemcpyPeer(target.at, 2, source.at, 1, KiB));
    CHECK_ARRIVAL(target, source);
    /* A failure may have staged this copy, but must not condemn the link. */
    CHECK_EQ(routeOf(1, 2), gpuRouteDirect);
}
