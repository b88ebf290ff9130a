/* Fills with values of 16 and 32 bits. */
#include "support.h"

#include <string.h>

static void modelValues(Buffer target, size_t offset, const void *value, size_t size,
                        size_t count) {
    for (size_t i = 0; i < count; ++i) {
        memcpy(target.model + offset + i * size, value, size);
    }
}

BACKEND_TEST(values_fill_each_kind_of_memory_from_any_stream) {
    const unsigned short narrow = 0xA1B2;
    const unsigned wide = 0xC3D4E5F6;
    const unsigned even = 0x77777777;
    gpuStream_t streams[] = {newStream(device), newStream(nextDevice(device))};
    for (MemoryKind kind = DeviceMemory; kind <= PinnedMemory; ++kind) {
        noteStep("%s", kindName(kind));
        const Buffer target = newBuffer(kind, device, 8 * KiB);
        OK(gpuMemsetD16(target.at + 2, narrow, 301));
        OK(gpuMemsetD32(target.at + KiB + 4, wide, 101));
        OK(gpuMemsetD32(target.at + 2 * KiB, even, 3));
        OK(gpuMemsetD32(target.at, wide, 0));
        OK(gpuMemsetD16Async(target.at + 3 * KiB + 6, narrow, 1, streams[0]));
        OK(gpuMemsetD32Async(target.at + 4 * KiB, wide, KiB, streams[1]));
        FOR_EACH (stream, streams) {
            OK(gpuStreamSynchronize(*stream));
        }
        modelValues(target, 2, &narrow, 2, 301);
        modelValues(target, KiB + 4, &wide, 4, 101);
        modelValues(target, 2 * KiB, &even, 4, 3);
        modelValues(target, 3 * KiB + 6, &narrow, 2, 1);
        modelValues(target, 4 * KiB, &wide, 4, KiB);
        CHECK_BUFFER(target);
    }
}

BACKEND_TEST(values_that_are_misaligned_or_too_many_are_refused) {
    const Buffer target = newBuffer(DeviceMemory, device, KiB);
    FAILS(gpuErrorInvalidValue, gpuMemsetD16(target.at + 1, 0x0102, 1));
    FAILS(gpuErrorInvalidValue, gpuMemsetD32Async(target.at + 2, 0x0102, 1, NULL));
    FAILS(gpuErrorInvalidValue, gpuMemsetD32(target.at, 0x0102, KiB / 4 + 1));
    FAILS(gpuErrorInvalidValue, gpuMemsetD32(target.at, 0x0102, ((size_t)1 << 62) + 1));
    CHECK_BUFFER(target);
}
