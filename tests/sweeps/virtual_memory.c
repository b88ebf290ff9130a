/* The life of a mapping. */
#include "sweep.h"

SWEEP(a_mapping, &vendorCalls, &heapAllocations, &mappings) {
    OK(gpuSetDevice(1));
    /* HIP 5 has no virtual memory, which leaves it the host device's. */
    const int owner = hasVirtualMemory(1) ? 1 : DeviceOfOtherBackend;
    const Buffer remote = newBuffer(DeviceMemory, 2, KiB);
    OK(gpuSetDevice(owner));
    const gpuMemAllocationProp properties = memoryOn(owner);
    const gpuMemAccessDesc access[] = {accessFor(owner, gpuMemAccessFlagsProtReadWrite),
                                       accessFor(siblingOf(owner), gpuMemAccessFlagsProtReadWrite)};
    size_t unit = 0;
    void *range = NULL;
    gpuMemGenericAllocationHandle_t piece = NULL;
    STEP(gpuMemGetAllocationGranularity(&unit, &properties, gpuMemAllocationGranularityMinimum));
    STEP(gpuMemAddressReserve(&range, 2 * unit, 0, NULL, 0));
    STEP(gpuMemCreate(&piece, unit, &properties, 0));
    STEP(gpuMemMap(range, unit, 0, piece, 0));
    STEP(gpuMemSetAccess(range, unit, access, COUNT_OF(access)));
    const Buffer mapped = bufferOver(range, DeviceMemory, owner, KiB);
    STEP(gpuMemcpyPeer(remote.at, 2, range, owner, KiB));
    CHECK_ARRIVAL(remote, mapped);
    STEP(gpuMemUnmap(range, unit));
    STEP_THAT(Irreversible, gpuMemRelease(piece));
    STEP(gpuMemAddressFree(range, 2 * unit));
}
