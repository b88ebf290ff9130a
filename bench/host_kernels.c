/* Times kernels on a host device, in CPU time, and checks their results. It uses only calls of
 * release 1.0, so LD_LIBRARY_PATH can choose the release to measure. */
#include <gpuabi.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { Side = 256, Count = Side * Side, Tile = 16, Samples = 15 };

static const char preamble[] =
    "#define KERNEL extern \"C\" __global__ void k(double *out, const double *a, int side)\n"
    "#define X int(blockIdx.x * blockDim.x + threadIdx.x)\n"
    "#define Y int(blockIdx.y * blockDim.y + threadIdx.y)\n"
    "KERNEL {";

static double input(int index) {
    return index % 7;
}

static double sumOf(int first, int count) {
    double sum = 0;
    for (int index = first; index < first + count; ++index) {
        sum += input(index);
    }
    return sum;
}

static double triad(int i) {
    return input(i) + 3 * input(Count + i);
}

static double stencil(int i) {
    return input(i) + input(i + Side - 1) + input(i + Side + 1) + input(i + 2 * Side);
}

static double treeSum(int i) {
    return i < Count / Side ? sumOf(i * Side, Side) : 0;
}

static double scan(int i) {
    return sumOf(i - i % Side, i % Side + 1);
}

static double product(int i) {
    double sum = 0;
    for (int k = 0; k < Side; ++k) {
        sum += input(i - i % Side + k) * input(k * Side + i % Side);
    }
    return sum;
}

static double warpSum(int i) {
    return sumOf(i - i % 32, 32);
}

typedef struct Work {
    const char *name;
    unsigned height; /* A block has 256 threads, in this many rows. */
    double (*expected)(int index);
    const char *code;
} Work;

static const Work works[] = {
    {"Triad", 1, triad, "int i = X; if (i < side * side) out[i] = a[i] + 3 * a[side * side + i];"},
    {"Triad, grid-stride loop", 1, triad,
     "for (size_t i = X; i < side * side; i += gridDim.x * blockDim.x)"
     "    out[i] = a[i] + 3 * a[side * side + i];"},
    {"Stencil, blocks of 16 by 16", Tile, stencil,
     "int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;"
     "if (x >= side || y >= side) return;"
     "int i = y * side + x;"
     "out[i] = a[i] + a[i + side - 1] + a[i + side + 1] + a[i + 2 * side];"},
    {"Tree sum, 9 barriers", 1, treeSum,
     "__shared__ double s[256]; unsigned t = threadIdx.x; s[t] = a[X]; __syncthreads();"
     "for (unsigned d = blockDim.x / 2; d > 0; d /= 2) {"
     "    if (t < d) s[t] += s[t + d];"
     "    __syncthreads();"
     "}"
     "if (t == 0) out[blockIdx.x] = s[0];"},
    {"Scan, 17 barriers", 1, scan,
     "__shared__ double s[256]; int t = threadIdx.x; s[t] = a[X]; __syncthreads();"
     "for (int d = 1; d < blockDim.x; d *= 2) {"
     "    double left = t >= d ? s[t - d] : 0; __syncthreads();"
     "    s[t] += left; __syncthreads();"
     "}"
     "out[X] = s[t];"},
    {"Tiled product, 32 barriers", Tile, product,
     "__shared__ double left[16][16], right[16][16];"
     "int x = threadIdx.x, y = threadIdx.y; double sum = 0;"
     "for (int start = 0; start < side; start += 16) {"
     "    left[y][x] = a[Y * side + start + x]; right[y][x] = a[(start + y) * side + X];"
     "    __syncthreads();"
     "    for (int k = 0; k < 16; ++k) sum += left[y][k] * right[k][x];"
     "    __syncthreads();"
     "}"
     "out[Y * side + X] = sum;"},
    {"Warp sum, 5 shuffles of a double", 1, warpSum,
     "double sum = a[X];"
     "for (int d = 16; d > 0; d /= 2) sum += __shfl_xor_sync(~0U, sum, d);"
     "out[X] = sum;"},
};

static void check(gpuError_t code) {
    if (code != gpuSuccess) {
        fprintf(stderr, "%s\n", gpuGetLastErrorMessage());
        exit(EXIT_FAILURE);
    }
}

static double cpuSeconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* A sample has enough launches to hide the wait for the last one. */
static double bestTime(const Work *work, gpuFunction_t kernel, double *out, double *in) {
    const unsigned width = Side / work->height;
    const unsigned rows = work->height == 1 ? 1 : Side / work->height;
    void *arguments[] = {&out, &in, &(int){Side}};
    double best = INFINITY;
    for (int sample = 0; sample < Samples; ++sample) {
        const int launches = best < 1e-3 ? 50 : 1;
        const double start = cpuSeconds();
        for (int launch = 0; launch < launches; ++launch) {
            check(gpuModuleLaunchKernel(kernel, Count / Side / rows, rows, 1, width, work->height,
                                        1, 0, NULL, arguments, NULL));
        }
        check(gpuDeviceSynchronize());
        best = fmin(best, (cpuSeconds() - start) / launches);
    }
    return best;
}

static void measure(const Work *work, double *out, double *in) {
    char source[2048];
    snprintf(source, sizeof source, "%s%s}", preamble, work->code);
    gpuModule_t module = NULL;
    gpuFunction_t kernel = NULL;
    const gpuError_t code = gpuModuleCompile(&module, source, NULL, 0);
    if (code == gpuErrorCompilationFailed) {
        printf("%-34s does not compile\n", work->name);
        return;
    }
    check(code);
    check(gpuModuleGetFunction(&kernel, module, "k"));
    memset(out, 0, Count * sizeof *out);
    const double seconds = bestTime(work, kernel, out, in);
    for (int index = 0; index < Count; ++index) {
        if (out[index] != work->expected(index)) {
            fprintf(stderr, "%s: element %d is wrong\n", work->name, index);
            exit(EXIT_FAILURE);
        }
    }
    printf("%-34s %8.3f ms\n", work->name, seconds * 1e3);
    check(gpuModuleUnload(module));
}

int main(void) {
    setenv("GPUABI_BACKENDS", "host", 1);
    setenv("GPUABI_CACHE_SIZE", "off", 1);
    void *memory = NULL;
    check(gpuMallocManaged(&memory, sizeof(double) * 3 * Count, gpuMemAttachGlobal));
    double *out = memory;
    double *in = out + Count;
    for (int index = 0; index < 2 * Count; ++index) {
        in[index] = input(index);
    }
    for (size_t index = 0; index < sizeof works / sizeof *works; ++index) {
        measure(&works[index], out, in);
    }
    check(gpuFree(memory));
    return EXIT_SUCCESS;
}
