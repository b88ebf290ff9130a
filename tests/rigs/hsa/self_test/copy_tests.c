/* Copies and fills between every two kinds of memory, checked against a model, gaps included. */
#include "fixture.h"
#include "tests.h"

#include <stdio.h>
#include <string.h>

typedef struct Layout {
    size_t offset, pitch, rowsPerSlice;
} Layout;

typedef struct Shape {
    size_t width, height, depth;
    Layout dst, src;
} Shape;

/* HIP picks a blit kernel or a copy engine by size and alignment. These shapes reach each. */
static const Shape lines[] = {
    {1, 1, 1, {.offset = 7}, {.offset = 2}},
    {1001, 1, 1, {.offset = 3}, {.offset = 4101}},
    {4096, 1, 1, {.offset = 0}, {.offset = 64}},
    {(1 << 20) + 4099, 1, 1, {.offset = 4095}, {.offset = 1}},
};

static const Shape boxes[] = {
    {37, 11, 1, {5, 41, 11}, {3, 59, 11}},      /* odd throughout */
    {37, 11, 1, {1, 48, 11}, {2, 64, 11}},      /* odd but for the pitches */
    {36, 9, 1, {4, 44, 9}, {12, 52, 9}},        /* in words */
    {512, 70, 1, {32, 1024, 70}, {0, 528, 70}}, /* in 16-byte vectors */
    {13, 5, 3, {9, 17, 7}, {1, 23, 6}},         /* slices, odd */
    {64, 6, 4, {16, 80, 8}, {48, 96, 7}},       /* slices, aligned */
};

#define COUNT(array) (sizeof(array) / sizeof *(array))

static size_t rowOffset(Layout layout, size_t y, size_t z) {
    return layout.offset + (z * layout.rowsPerSlice + y) * layout.pitch;
}

static int queueCopy(Buffer dst, Buffer src, Shape shape, HipStream stream) {
    uint8_t *to = dst.memory + shape.dst.offset;
    uint8_t *from = src.memory + shape.src.offset;
    if (shape.height == 1) {
        return hip.MemcpyAsync(to, from, shape.width, hipMemcpyDefault, stream);
    }
    if (shape.depth == 1) {
        return hip.Memcpy2DAsync(to, shape.dst.pitch, from, shape.src.pitch, shape.width,
                                 shape.height, hipMemcpyDefault, stream);
    }
    const HipCopy3D copy = {
        .src = {.pointer = from, .pitch = shape.src.pitch, .rowsPerSlice = shape.src.rowsPerSlice},
        .dst = {.pointer = to, .pitch = shape.dst.pitch, .rowsPerSlice = shape.dst.rowsPerSlice},
        .width = shape.width,
        .height = shape.height,
        .depth = shape.depth,
        .kind = hipMemcpyDefault,
    };
    return hip.Memcpy3DAsync(&copy, stream);
}

static void checkCopy(Buffer dst, Buffer src, Shape shape) {
    const bool ownedByGpu1 = src.place == onGpu1 || (src.place != onGpu0 && dst.place == onGpu1);
    HipStream stream = streams[ownedByGpu1];
    assert_hip(queueCopy(dst, src, shape, stream));
    assert_hip(hip.StreamSynchronize(stream));
    for (size_t z = 0; z < shape.depth; ++z) {
        for (size_t y = 0; y < shape.height; ++y) {
            memcpy(dst.model + rowOffset(shape.dst, y, z), src.model + rowOffset(shape.src, y, z),
                   shape.width);
        }
    }
    char what[80];
    snprintf(what, sizeof what, "a copy of %zu by %zu by %zu from place %d", shape.width,
             shape.height, shape.depth, src.place);
    assertMatchesModel(dst, what);
}

static void checkEveryPair(const Shape *shapes, size_t count, bool betweenGpus) {
    for (Place from = 0; from < placeCount; ++from) {
        const Buffer src = makeBuffer(from);
        for (Place to = 0; to < placeCount; ++to) {
            if (!betweenGpus && from != to && from <= onGpu1 && to <= onGpu1) {
                continue;
            }
            const Buffer dst = makeBuffer(to);
            for (size_t index = 0; index < count; ++index) {
                checkCopy(dst, src, shapes[index]);
            }
            freeBuffer(dst);
        }
        freeBuffer(src);
    }
}

void linearCopiesAreExact(void **state) {
    (void)state;
    checkEveryPair(lines, COUNT(lines), true);
}

/* Between GPUs that have no link, HIP 5.2 crashes on these and HIP 6.3 drops them. */
void pitchedCopiesAreExact(void **state) {
    (void)state;
    checkEveryPair(boxes, COUNT(boxes), expected.linked);
}

static void checkFill(Buffer dst, Shape shape) {
    static uint8_t value;
    ++value;
    uint8_t *to = dst.memory + shape.dst.offset;
    HipStream stream = streams[dst.place == onGpu1];
    assert_hip(shape.height == 1 ? hip.MemsetAsync(to, value, shape.width, stream)
                                 : hip.Memset2DAsync(to, shape.dst.pitch, value, shape.width,
                                                     shape.height, stream));
    assert_hip(hip.StreamSynchronize(stream));
    for (size_t y = 0; y < shape.height; ++y) {
        memset(dst.model + rowOffset(shape.dst, y, 0), value, shape.width);
    }
    assertMatchesModel(dst, shape.height == 1 ? "a linear fill" : "a pitched fill");
}

void fillsAreExact(void **state) {
    (void)state;
    for (Place place = 0; place < pageable; ++place) {
        const Buffer dst = makeBuffer(place);
        for (size_t index = 0; index < COUNT(lines); ++index) {
            checkFill(dst, lines[index]);
        }
        /* HIP fills host memory itself, on the CPU, and then only the first row. */
        for (size_t index = 0; place <= onGpu1 && index < COUNT(boxes); ++index) {
            checkFill(dst, boxes[index]);
        }
        freeBuffer(dst);
    }
}

void registeredMemoryHasADeviceAddress(void **state) {
    (void)state;
    const Buffer host = makeBuffer(registered);
    const Buffer device = makeBuffer(onGpu0);
    Buffer view = host;
    assert_hip(hip.HostGetDevicePointer((void **)&view.memory, host.memory, 0));
    assert_ptr_not_equal(view.memory, host.memory);
    for (size_t index = 0; index < COUNT(lines); ++index) {
        checkCopy(device, view, lines[index]);
    }
    freeBuffer(device);
    freeBuffer(host);
}
