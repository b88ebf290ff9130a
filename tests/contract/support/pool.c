#include "pool.h"

#include "machine.h"
#include "scope.h"

#include <stdint.h>

static void freeBlock(void *block) {
    gpuPointerAttributes attributes;
    OK(gpuPointerGetAttributes(&attributes, block));
    OK(attributes.type == gpuMemoryTypeHost ? gpuFreeHost(block) : gpuFree(block));
}

unsigned char *ownBlock(void *block) {
    defer(freeBlock, block);
    return block;
}

unsigned char *newBlock(size_t bytes, gpuStream_t stream) {
    void *block = NULL;
    OK(gpuMallocAsync(&block, bytes, stream));
    return ownBlock(block);
}

void freeInStream(void *block, gpuStream_t stream) {
    OK(gpuFreeAsync(block, stream));
    disown(block);
}

Buffer newPoolBuffer(int device, size_t bytes) {
    gpuCtx_t previous = visitDevice(device);
    void *block = newBlock(bytes, NULL);
    OK(gpuStreamSynchronize(NULL));
    leaveDevice(previous);
    return bufferOver(block, DeviceMemory, device, bytes);
}

size_t poolHeld(int device) {
    size_t bytes = SIZE_MAX;
    OK(gpuPoolGetUsage(&bytes, NULL, device));
    return bytes;
}

size_t poolUsed(int device) {
    size_t bytes = SIZE_MAX;
    OK(gpuPoolGetUsage(NULL, &bytes, device));
    return bytes;
}

bool overlap(const void *first, size_t firstBytes, const void *second, size_t secondBytes) {
    return (uintptr_t)first < (uintptr_t)second + secondBytes &&
           (uintptr_t)second < (uintptr_t)first + firstBytes;
}
