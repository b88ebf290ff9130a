#include "expect.h"

CASE(indices) {
    const uint3 thread = threadIdx;
    const dim3 block = blockDim;
    EXPECT(thread.x == t % 20U && thread.y == t / 20U && thread.z == 0 && t < 100);
    EXPECT(block.x == 20 && block.y == 5 && block.z == 1);
    EXPECT(gridDim.x == 3 && gridDim.y == 1 && gridDim.z == 1 && blockIdx.y == 0);
    const uint place = blockIdx.x * 100 + t;
    const unsigned long long bit = 1ULL << place % 64;
    EXPECT(place < 300 && (atomicOr(&tally.scratch[place / 64], bit) & bit) == 0);
    EXPECT(warpSize == 32);
}

// Code that is shared with the host has its barriers only in a device pass.
static __host__ __device__ void teamBarrier() {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
    __syncthreads();
#endif
}

CASE(barriers) {
    __shared__ int sums[128];
    sums[t] = t;
    sums[96 + t % 32] = 0;
    for (int step = 64; step > 0; step /= 2) {
        teamBarrier();
        if (t < step) {
            sums[t] += sums[t + step];
        }
    }
    EXPECT(__syncthreads_count(t % 3 == 0) == 32);
    EXPECT(sums[0] == 95 * 96 / 2);
    const int votes[] = {__syncthreads_and(t < 96), __syncthreads_and(t != 70),
                         __syncthreads_or(t == 70), __syncthreads_or(t > 96)};
    EXPECT(votes[0] && !votes[1] && votes[2] && !votes[3]);
}
