/*
 * Heat diffusion on every device that there is, from one binary. Each device has a strip of
 * columns, and a copy plan fetches its halo from the neighbours. The field is the same to the last
 * bit on any kind and any number of devices.
 *
 *     gpuabi-cc --fmad=false -Xcompiler -ffp-contract=off stencil.c stencil.cu -o stencil
 *     ./stencil                            on the GPUs
 *     GPUABI_BACKENDS=host ./stencil       on none
 *     GPUABI_BACKENDS=cuda,host ./stencil  on both at once
 *
 * The two flags rule out fused multiply-adds, which round once instead of twice, and which not
 * every device would choose.
 */
#include <gpuabi.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* This is in stencil.cu. */
gpuError_t launchDiffuse(double *next, const double *now, int width, int height, double rate,
                         gpuStream_t stream);

enum { WIDTH = 250, HEIGHT = 120, STEPS = 30, CELL = sizeof(double) };
static const double RATE = 0.2;

/* With a rim that keeps its values. */
typedef double Field[HEIGHT + 2][WIDTH + 2];

/* A device's part of the field. Step n reads cells[n % 2], and writes the other. */
typedef struct Strip {
    int start; /* the column of the field that is its left halo */
    int width; /* without the halo, which is one column on each side */
    double *cells[2];
    gpuCopyPlan_t fetchHalo[2];
    gpuStream_t stream;
    gpuEvent_t computed;
} Strip;

static void check(gpuError_t status) {
    if (status != gpuSuccess) {
        fprintf(stderr, "stencil: %s\n", gpuGetLastErrorMessage());
        exit(EXIT_FAILURE);
    }
}

static size_t pitchOf(const Strip *strip) {
    return (size_t)(strip->width + 2) * CELL;
}

static Strip createStrip(int device, int count, Field field) {
    Strip strip = {.start = WIDTH * device / count};
    strip.width = WIDTH * (device + 1) / count - strip.start;
    const size_t pitch = pitchOf(&strip);
    check(gpuSetDevice(device));
    check(gpuStreamCreate(&strip.stream));
    check(gpuEventCreateWithFlags(&strip.computed, gpuEventDisableTiming));
    for (int side = 0; side < 2; ++side) {
        check(gpuCopyPlanCreate(&strip.fetchHalo[side]));
        check(gpuMalloc((void **)&strip.cells[side], pitch * (HEIGHT + 2)));
        check(gpuMemcpy2D(strip.cells[side], pitch, &field[0][strip.start], sizeof field[0], pitch,
                          HEIGHT + 2, gpuMemcpyHostToDevice));
    }
    return strip;
}

static void destroyStrip(const Strip *strip) {
    for (int side = 0; side < 2; ++side) {
        check(gpuCopyPlanDestroy(strip->fetchHalo[side]));
        check(gpuFree(strip->cells[side]));
    }
    check(gpuEventDestroy(strip->computed));
    check(gpuStreamDestroy(strip->stream));
}

/* There is no peer access to enable and nothing to pack: the plan finds a way. */
static void planColumn(const Strip *to, int toColumn, const Strip *from, int fromColumn) {
    const ptrdiff_t toStride = (ptrdiff_t)pitchOf(to);
    const ptrdiff_t fromStride = (ptrdiff_t)pitchOf(from);
    const size_t rows = HEIGHT + 2;
    for (int side = 0; side < 2; ++side) {
        check(gpuCopyPlanAdd(to->fetchHalo[side], to->cells[side] + toColumn, &toStride,
                             from->cells[side] + fromColumn, &fromStride, &rows, 1, CELL));
    }
}

/* Only queues work. */
static void queueStep(Strip *strips, int count, int step) {
    const int now = step % 2;
    const int next = 1 - now;
    for (Strip *strip = strips; strip < strips + count; ++strip) {
        check(launchDiffuse(strip->cells[next], strip->cells[now], strip->width, HEIGHT, RATE,
                            strip->stream));
        check(gpuEventRecord(strip->computed, strip->stream));
    }
    for (int i = 0; i < count; ++i) {
        if (i > 0) {
            check(gpuStreamWaitEvent(strips[i].stream, strips[i - 1].computed, 0));
        }
        if (i + 1 < count) {
            check(gpuStreamWaitEvent(strips[i].stream, strips[i + 1].computed, 0));
        }
        check(gpuCopyPlanLaunch(strips[i].fetchHalo[next], strips[i].stream));
    }
}

static void diffuseOnDevices(Field field, int count) {
    static Strip strips[WIDTH];
    for (int i = 0; i < count; ++i) {
        strips[i] = createStrip(i, count, field);
    }
    for (Strip *left = strips, *right = strips + 1; right < strips + count; ++left, ++right) {
        planColumn(left, left->width + 1, right, 1);
        planColumn(right, 0, left, left->width);
    }
    for (int step = 0; step < STEPS; ++step) {
        queueStep(strips, count, step);
    }
    for (const Strip *strip = strips; strip < strips + count; ++strip) {
        check(gpuStreamSynchronize(strip->stream));
        check(gpuMemcpy2D(&field[0][strip->start + 1], sizeof field[0], strip->cells[STEPS % 2] + 1,
                          pitchOf(strip), (size_t)strip->width * CELL, HEIGHT + 2,
                          gpuMemcpyDeviceToHost));
    }
    for (int i = 0; i < count; ++i) {
        destroyStrip(&strips[i]);
    }
}

static void diffuseSerially(Field field) {
    static Field now;
    for (int step = 0; step < STEPS; ++step) {
        memcpy(now, field, sizeof now);
        for (int y = 1; y <= HEIGHT; ++y) {
            for (int x = 1; x <= WIDTH; ++x) {
                const double around = now[y][x - 1] + now[y][x + 1] + now[y - 1][x] + now[y + 1][x];
                field[y][x] = now[y][x] + RATE * (around - 4 * now[y][x]);
            }
        }
    }
}

int main(void) {
    int count = 0;
    check(gpuGetDeviceCount(&count));
    count = count < WIDTH ? count : WIDTH;
    for (int device = 0; device < count; ++device) {
        gpuDeviceProp properties;
        check(gpuGetDeviceProperties(&properties, device));
        printf("Device %d: %s\n", device, properties.name);
    }

    static Field field;
    static Field expected;
    for (int y = 0; y < HEIGHT + 2; ++y) {
        for (int x = 0; x < WIDTH + 2; ++x) {
            field[y][x] = expected[y][x] = (x * x + 31 * y) % 97;
        }
    }
    diffuseOnDevices(field, count);
    diffuseSerially(expected);

    uint64_t checksum = 0;
    for (int y = 0; y < HEIGHT + 2; ++y) {
        for (int x = 0; x < WIDTH + 2; ++x) {
            if (field[y][x] != expected[y][x]) {
                fprintf(stderr, "stencil: cell %d, %d is %.17g, not %.17g\n", x, y, field[y][x],
                        expected[y][x]);
                return EXIT_FAILURE;
            }
            uint64_t bits = 0;
            memcpy(&bits, &field[y][x], sizeof bits);
            checksum = checksum * 1000003 + bits;
        }
    }
    printf("After %d steps the field equals that of a serial loop. Checksum: %016" PRIx64 "\n",
           STEPS, checksum);
    return EXIT_SUCCESS;
}
