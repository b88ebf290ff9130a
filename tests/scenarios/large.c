/* Sizes, offsets and pitches past 32 bits. Such buffers have no model: the cases plant marks. */
#include "scenario.h"

static const size_t past32Bits = 4 * GiB + 4099;

static void freeMemory(void *memory) {
    OK(gpuFree(memory));
}

static unsigned char *allocate(int device, size_t bytes) {
    void *memory = NULL;
    OK(gpuSetDevice(device));
    OK(gpuMalloc(&memory, bytes));
    defer(freeMemory, memory);
    return memory;
}

static const struct {
    const char *label;
    const char *policy;
    int device;
} routes[] = {{"locally", "auto", 0}, {"directly", "auto", 1}, {"staged", "staged", 1}};

TABLE_TEST(rows_further_apart_than_32_bits_are_copied, routes) {
    enum { Rows = 2, Width = 100, Window = 300 };
    set("GPUABI_PEER", row->policy);
    const size_t sourcePitch = past32Bits;
    const size_t targetPitch = past32Bits + 1;
    unsigned char *source = allocate(0, sourcePitch + Window);
    unsigned char *target = allocate(row->device, targetPitch + Window);
    Buffer sourceRows[Rows];
    Buffer targetRows[Rows];
    for (size_t i = 0; i < Rows; ++i) {
        sourceRows[i] = bufferOver(source + i * sourcePitch, DeviceMemory, 0, Window);
        targetRows[i] = bufferOver(target + i * targetPitch, DeviceMemory, row->device, Window);
    }
    /* Where the second row would land if its pitch were cut to 32 bits. */
    const Buffer decoy =
        bufferOver(target + targetPitch % (4 * GiB), DeviceMemory, row->device, Window);

    OK(gpuMemcpy2D(target + 1, targetPitch, source + 2, sourcePitch, Width, Rows,
                   gpuMemcpyDeviceToDevice));
    OK(gpuMemset2D(target + 150, targetPitch, 7, Width, Rows));
    for (size_t i = 0; i < Rows; ++i) {
        modelCopy(targetRows[i], 1, sourceRows[i], 2, Width);
        modelFill(targetRows[i], 150, 7, Width);
        CHECK_BUFFER(targetRows[i]);
    }
    CHECK_BUFFER(decoy);
}

/* Copies the whole source, in which new marks straddle the 31-bit and 32-bit boundaries. */
static void checkWholeCopy(unsigned char *target, int to, unsigned char *source, int from) {
    const size_t markBytes = 64;
    const size_t marks[] = {0, 2 * GiB - 32, 4 * GiB - 32, past32Bits - markBytes};
    Buffer arrivals[COUNT_OF(marks)];
    for (size_t i = 0; i < COUNT_OF(marks); ++i) {
        const Buffer planted = bufferOver(source + marks[i], DeviceMemory, from, markBytes);
        arrivals[i] = (Buffer){target + marks[i], planted.model, markBytes, DeviceMemory, to};
    }
    const Buffer beyond = bufferOver(target + past32Bits, DeviceMemory, to, markBytes);
    OK(gpuMemcpyPeer(target, to, source, from, past32Bits));
    FOR_EACH (arrival, arrivals) {
        CHECK_BUFFER(*arrival);
    }
    CHECK_BUFFER(beyond);
}

/* One case, since touching this much memory for the first time is what takes long. */
TEST(more_bytes_than_32_bits_count_are_filled_staged_and_copied_directly) {
    set("GPUABI_PEER", "manual");
    unsigned char *second = allocate(1, past32Bits + KiB);
    unsigned char *first = allocate(0, past32Bits + KiB);
    const Buffer end = bufferOver(first + past32Bits - KiB, DeviceMemory, 0, 2 * KiB);
    OK(gpuMemset(first, 7, past32Bits));
    modelFill(end, 0, 7, KiB);
    CHECK_BUFFER(end);

    CHECK_EQ(routeOf(0, 1), gpuRouteStaged);
    checkWholeCopy(second, 1, first, 0);
    OK(gpuDeviceEnablePeerAccess(1, 0));
    CHECK_EQ(routeOf(1, 0), gpuRouteDirect);
    checkWholeCopy(first, 0, second, 1);
}
