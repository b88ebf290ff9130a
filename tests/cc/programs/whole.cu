// Uses what gpuabi-cc itself does for a file, beyond what Clang does.
#include <cstdio>

#if !defined(__CUDACC__) || !defined(__NVCC__) || defined(__HIP__) || defined(__HIPCC__)
#error "a CUDA file must see only CUDA's macros"
#endif
#if defined(__CUDA_ARCH__) != (GPUABI_TARGET_NVIDIA + GPUABI_TARGET_AMD + GPUABI_TARGET_HOST)
#error "each device pass must have __CUDA_ARCH__, and one target"
#endif

struct Pair {
    char tag;
    double value;
};

__managed__ int counts[3] = {1, 2, 3};
static __managed__ Pair pair = {'p', 0.5};
static __device__ int step = 10;
static __constant__ int start;

struct Abstract {
    __device__ virtual int size() const = 0;
};

struct Step final : Abstract {
    __device__ int size() const override { return step; }
};

static __global__ void advance(bool isOn, Pair added) {
    int *count = isOn ? &counts[2] : &counts[0];
    const Step *made = new Step;
    *count += made->size();
    delete made;
    pair.value += added.value;
}

template <class Body>
__global__ void apply(Body body) {
    body(threadIdx.x);
}

// No kernel reaches this, so it may call what nothing defines.
__device__ int undefined();
__device__ int unreached() {
    return undefined();
}

// Clang copies this constant to the device, which does not have the function.
extern int (*const printer)(const char *);
int (*const printer)(const char *) = std::puts;

static const struct Early {
    Early() { advance<<<1, 1>>>(true, Pair{'e', 0.25}); }
} early;

int main() {
    const int factor = 1;
#ifndef __CUDA_ARCH__
    // No device pass sees that the host writes this variable.
    cudaMemcpyToSymbol(start, &factor, sizeof factor);
#endif
    apply<<<1, 3>>>([=] __device__(unsigned index) { counts[index] *= start + factor; });
    if (cudaDeviceSynchronize() != cudaSuccess) {
        return 1;
    }
    std::printf("%d %d %d %c %g\n", counts[0], counts[1], counts[2], pair.tag, pair.value);
}
