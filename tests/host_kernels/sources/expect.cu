// For kernels that check themselves.
#pragma once

__device__ int failedLine;
__device__ unsigned checkCount;

#define EXPECT(...)                                                                                \
    (atomicAdd(&checkCount, 1), (__VA_ARGS__) ? 0 : atomicCAS(&failedLine, 0, __LINE__))

#define KERNEL extern "C" __global__ void

__device__ inline unsigned threadRank() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

__device__ inline unsigned blockRank() {
    return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
}

static __device__ __forceinline__ unsigned blockSize() {
    return blockDim.x * blockDim.y * blockDim.z;
}
