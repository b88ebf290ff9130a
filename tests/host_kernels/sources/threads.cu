// Each kernel runs in 5 by 3 by 2 blocks, of up to 1,024 threads and with 4 KiB of dynamic memory.
#include <hip/hip_runtime.h>

#include "expect.cu"

constexpr unsigned blockCount = 30;

// True in one thread, once all of the grid have called it.
__device__ bool isLast(unsigned *arrivals) {
    __threadfence();
    return atomicInc(arrivals, blockCount * blockSize() - 1) == blockCount * blockSize() - 1;
}

KERNEL eachThreadRunsOnce() {
    static unsigned visits[blockCount][1024];
    static unsigned arrivals;
    const auto rank = [] { return threadRank(); };
    const dim3 grid = gridDim;
    EXPECT(grid.x == 5 && grid.y == 3 && grid.z == 2 && warpSize == 32);
    EXPECT(threadIdx.x < blockDim.x && threadIdx.y < blockDim.y && threadIdx.z < blockDim.z);
    atomicAdd(&visits[blockRank()][rank()], 1);
    if (isLast(&arrivals)) {
        for (unsigned index = 0; index < blockCount * 1024; ++index) {
            EXPECT(atomicExch(&visits[index / 1024][index % 1024], 0) ==
                   (index % 1024 < blockSize()));
        }
    }
}

__device__ __noinline__ unsigned fromNeighbour(unsigned value) {
    __shared__ unsigned slots[1024];
    slots[threadRank()] = value;
    __syncthreads();
    value = slots[(threadRank() + 1) % blockSize()];
    __syncthreads();
    return value;
}

KERNEL barriersInLoopsAndCallees() {
    unsigned value = blockRank() * 1024 + threadRank();
    double kept = threadRank() * 0.5;
    unsigned locals[50];
    for (unsigned index = 0; index < 50; ++index) {
        locals[index] = value + index;
    }
    constexpr int rounds = 3;
#pragma unroll rounds
    for (int round = 0; round < rounds; ++round) {
        value = fromNeighbour(value);
        kept += 1;
    }
    EXPECT(value == blockRank() * 1024 + (threadRank() + rounds) % blockSize());
    EXPECT(kept == threadRank() * 0.5 + rounds);
    EXPECT(locals[value % 50] == blockRank() * 1024 + threadRank() + value % 50);
}

__device__ __noinline__ unsigned descend(unsigned depth) {
    volatile unsigned own = depth;
    return depth == 0 ? fromNeighbour(threadRank()) : descend(depth - 1) + own - depth;
}

KERNEL barriersAtDifferentDepths() {
    EXPECT(descend(threadRank() % 7) == (threadRank() + 1) % blockSize());
}

KERNEL barriersAfterThreadsHaveEnded() {
    const unsigned size = blockSize();
    if (threadRank() % 3 != 2 || blockRank() % 2 == 0) {
        EXPECT(threadRank() < size);
        return;
    }
    EXPECT(__syncthreads_count(1) == int(size / 3));
    if (threadRank() == 2) {
        EXPECT(__syncthreads_count(1) == 1);
    }
}

KERNEL votes() {
    const bool isFinal = threadRank() == blockSize() - 1;
    EXPECT(__syncthreads_count(threadRank() % 2 * 8) == int(blockSize() / 2));
    EXPECT(__syncthreads_and(2) && !__syncthreads_and(!isFinal));
    __syncthreads();
    EXPECT(__syncthreads_or(isFinal) && !__syncthreads_or(0));
}

extern __shared__ float4 quads[];
extern __shared__ float4 quads[];

template <class Type>
__device__ Type *dynamicAs() {
    extern __shared__ __align__(sizeof(Type)) unsigned char bytes[];
    return reinterpret_cast<Type *>(bytes);
}

template <class Type, int>
struct Pair {
    Type first, second;
};

template <class>
__device__ void *asPairs() {
    __shared__ extern Pair<int, 2> pairs[], rows[][4];
    return pairs == rows[0] ? pairs : nullptr;
}

KERNEL dynamicSharedMemoryIsOneBuffer() {
    extern volatile __shared__ unsigned words[];
    HIP_DYNAMIC_SHARED(double *, pointers)
    words[threadRank()] = blockRank() + threadRank();
    __syncthreads();
    const unsigned mirror = blockSize() - 1 - threadRank();
    EXPECT(dynamicAs<unsigned>()[mirror] == blockRank() + mirror);
    EXPECT([=] { return words[mirror]; }() == blockRank() + mirror);
    EXPECT(asPairs<char>() == quads && asPairs<double>() == pointers &&
           dynamicAs<float4>() == quads);
    EXPECT(reinterpret_cast<size_t>(quads) % 16 == 0);
}

struct Tally {
    __device__ Tally() {}
    __device__ ~Tally() {}
    unsigned count;
};

__shared__ unsigned ofNamespace;

template <int>
__device__ unsigned &ofTemplate() {
    static __shared__ unsigned own;
    return own;
}

KERNEL staticSharedMemoryIsTheBlocks() {
    __shared__ Tally tally;
    __align__(128) __shared__ char aligned[3];
    if (threadRank() == blockSize() - 1) {
        tally.count = 0;
        ofNamespace = blockRank();
        ofTemplate<1>() = 1;
        ofTemplate<2>() = 2;
    }
    __syncthreads();
    atomicAdd_block(&tally.count, 1);
    __syncthreads();
    EXPECT(tally.count == blockSize() && ofNamespace == blockRank());
    EXPECT(ofTemplate<1>() == 1 && ofTemplate<2>() == 2);
    EXPECT(reinterpret_cast<size_t>(aligned) % 128 == 0);
}

KERNEL atomicsHoldAcrossBlocks() {
    static unsigned arrivals;
    static struct {
        float single;
        double real;
        unsigned long long wide, swapped;
        int taken, least, most;
    } sums;
    const int all = blockCount * blockSize();
    const int rank = blockRank() * blockSize() + threadRank();
    atomicAdd(&sums.single, 1);
    atomicAdd(&sums.real, 0.5);
    atomicAdd(&sums.wide, 1ULL << 32);
    atomicSub(&sums.taken, 2);
    atomicMin(&sums.least, -rank);
    atomicMax(&sums.most, rank);
    for (unsigned long long guess = 0, old;
         (old = atomicCAS(&sums.swapped, guess, guess + 1)) != guess;) {
        guess = old;
    }
    if (isLast(&arrivals)) {
        EXPECT(sums.single == all && sums.real == all / 2 && sums.wide >> 32 == unsigned(all));
        EXPECT(sums.taken == -2 * all && sums.swapped == unsigned(all));
        EXPECT(sums.least == 1 - all && sums.most == all - 1);
        sums = {};
    }
}

__device__ __noinline__ void countThrough(unsigned *__restrict__ count) {
    for (unsigned round = 0; round < 2; ++round) {
        if (threadRank() == 0) {
            *count = round;
        }
        __syncthreads();
        const unsigned seen = *count;
        __syncthreads();
        if (threadRank() == 0) {
            *count = seen + 10;
        }
        __syncthreads();
        if (*count != round + 10) {
            failedLine = __LINE__;
        }
        __syncthreads();
    }
}

KERNEL restrictedPointersSeeOtherThreadsWrites() {
    __shared__ unsigned count;
    countThrough(&count);
    EXPECT(count == 11);
}

KERNEL hipsNamesAreTheSameIndices() {
    EXPECT(hipThreadIdx_x + hipBlockDim_x * (hipThreadIdx_y + hipBlockDim_y * hipThreadIdx_z) ==
           threadRank());
    EXPECT(hipBlockIdx_x + hipGridDim_x * (hipBlockIdx_y + hipGridDim_y * hipBlockIdx_z) ==
           blockRank());
    EXPECT(hipBlockDim_z == blockDim.z && hipGridDim_z == gridDim.z);
}
