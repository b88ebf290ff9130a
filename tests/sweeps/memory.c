/* Allocating, pinning and freeing. */
#include "sweep.h"

enum { Bytes = 3000 };

static void checkType(const void *address, gpuMemoryType type) {
    gpuPointerAttributes attributes;
    STEP(gpuPointerGetAttributes(&attributes, address));
    CHECK_EQ(attributes.type, type);
}

/* From another back end, which gives the free somebody to wait for and a second pin to undo. */
static void useFromAbroad(void *memory, MemoryKind kind) {
    const Buffer buffer = bufferOver(memory, kind, 1, Bytes);
    const Buffer abroad = newBuffer(DeviceMemory, DeviceOfOtherBackend, Bytes);
    gpuStream_t stream = newStream(DeviceOfOtherBackend);
    queueCopy(abroad, buffer, stream);
    OK(gpuStreamSynchronize(stream));
    CHECK_BUFFER(abroad);
}

SWEEP(device_memory, &vendorCalls, &heapAllocations, &mappings) {
    OK(gpuSetDevice(1));
    void *memory = NULL;
    STEP(gpuMalloc(&memory, Bytes));
    checkType(memory, gpuMemoryTypeDevice);
    useFromAbroad(memory, DeviceMemory);
    OK(gpuSetDevice(2));
    STEP(gpuFree(memory));
    checkType(memory, gpuMemoryTypeUnregistered);
}

SWEEP(managed_memory, &vendorCalls, &heapAllocations, &mappings) {
    OK(gpuSetDevice(1));
    void *memory = NULL;
    STEP(gpuMallocManaged(&memory, Bytes, gpuMemAttachGlobal));
    checkType(memory, gpuMemoryTypeManaged);
    STEP(gpuMemAdvise(memory, Bytes, gpuMemAdviseSetReadMostly, 1));
    STEP(gpuMemPrefetchAsync(memory, Bytes, 1, NULL));
    STEP(gpuFree(memory));
    checkType(memory, gpuMemoryTypeUnregistered);
}

SWEEP(pinned_memory, &vendorCalls, &heapAllocations, &mappings) {
    OK(gpuSetDevice(1));
    void *memory = NULL;
    STEP(gpuMallocHost(&memory, Bytes));
    checkType(memory, gpuMemoryTypeHost);
    useFromAbroad(memory, PinnedMemory);
    STEP(gpuFreeHost(memory));
    checkType(memory, gpuMemoryTypeUnregistered);
}

SWEEP(registered_memory, &vendorCalls, &heapAllocations) {
    OK(gpuSetDevice(1));
    void *memory = scopedAlloc(Bytes);
    STEP(gpuHostRegister(memory, Bytes, gpuHostRegisterDefault));
    checkType(memory, gpuMemoryTypeHost);
    useFromAbroad(memory, RegisteredMemory);
    STEP(gpuHostUnregister(memory));
    checkType(memory, gpuMemoryTypeUnregistered);
}

SWEEP(memory_that_another_back_end_has_pinned, &vendorCalls, &heapAllocations) {
    OK(gpuSetDevice(DeviceOfOtherBackend));
    void *memory = NULL;
    OK(gpuMallocHost(&memory, Bytes));
    const Buffer pinned = bufferOver(memory, PinnedMemory, DeviceOfOtherBackend, Bytes);
    const Buffer target = newBuffer(DeviceMemory, 1, Bytes);
    OK(gpuSetDevice(1));
    STEP(gpuMemcpy(target.at, pinned.at, Bytes, gpuMemcpyHostToDevice));
    CHECK_ARRIVAL(target, pinned);
    STEP(gpuFreeHost(memory));
    checkType(memory, gpuMemoryTypeUnregistered);
}

SWEEP(an_alias_for_memory_of_another_back_end, &vendorCalls) {
    const Buffer pinned = newBuffer(PinnedMemory, DeviceOfOtherBackend, Bytes);
    OK(gpuSetDevice(1));
    void *alias = NULL;
    STEP(gpuHostGetDevicePointer(&alias, pinned.at, 0));
    const Buffer target = newBuffer(DeviceMemory, 1, Bytes);
    OK(gpuMemcpy(target.at, alias, Bytes, gpuMemcpyDefault));
    CHECK_ARRIVAL(target, pinned);
}
