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

static const struct {
    const char *label;
} policies[] = {{"auto"}, {"staged"}};

TABLE_TEST(more_bytes_than_32_bits_count_are_filled_and_copied_under, policies) {
    enum { MarkBytes = 64 };
    static const size_t marks[] = {0, 2 * GiB - 32, 4 * GiB - 32};
    set("GPUABI_PEER", row->label);
    unsigned char *source = allocate(0, past32Bits);
    unsigned char *target = allocate(1, past32Bits + MarkBytes);
    const Buffer end = bufferOver(target + past32Bits - MarkBytes, DeviceMemory, 1, 2 * MarkBytes);

    OK(gpuMemset(source, 7, past32Bits));
    Buffer planted[COUNT_OF(marks)];
    for (size_t i = 0; i < COUNT_OF(marks); ++i) {
        planted[i] = bufferOver(source + marks[i], DeviceMemory, 0, MarkBytes);
    }
    OK(gpuMemcpyPeer(target, 1, source, 0, past32Bits));

    for (size_t i = 0; i < COUNT_OF(marks); ++i) {
        const Buffer arrived = {target + marks[i], planted[i].model, MarkBytes, DeviceMemory, 1};
        CHECK_BUFFER(arrived);
    }
    modelFill(end, 0, 7, MarkBytes);
    CHECK_BUFFER(end);
}
