// This is plain CUDA, which both compilers build. LAUNCHERS names the function to define.
#include "kernels.hpp"
#include "math_step.hpp"

namespace kernels {
namespace {

constexpr int threads = 256;

__device__ int cellOfThread() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void count(double *result) {
    result[0] += 1;
}

__global__ void triad(double *result, const double *first, const double *second) {
    const int cell = cellOfThread();
    result[cell] = first[cell] + 3 * second[cell];
}

__global__ void stencil(double *result, const double *cells, int edge) {
    const int x = cellOfThread();
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x > 0 && y > 0 && x < edge - 1 && y < edge - 1) {
        const int at = y * edge + x;
        result[at] = cells[at - 1] + cells[at + 1] + cells[at - edge] + cells[at + edge];
    }
}

__global__ void reduction(double *result, const double *cells, int cellCount) {
    __shared__ double sums[threads];
    double sum = 0;
    for (int cell = cellOfThread(); cell < cellCount; cell += gridDim.x * blockDim.x) {
        sum += cells[cell];
    }
    sums[threadIdx.x] = sum;
    for (unsigned half = threads / 2; half >= 32; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) {
            sums[threadIdx.x] = sum += sums[threadIdx.x + half];
        }
    }
    if (threadIdx.x < 32) {
        for (int half = 16; half > 0; half /= 2) {
            sum += __shfl_down_sync(0xffffffff, sum, half);
        }
        if (threadIdx.x == 0) {
            atomicAdd(result, sum);
        }
    }
}

__global__ void product(double *result, const double *first, const double *second, int edge) {
    __shared__ double left[tileEdge][tileEdge];
    __shared__ double right[tileEdge][tileEdge];
    const int column = blockIdx.x * tileEdge + threadIdx.x;
    const int row = blockIdx.y * tileEdge + threadIdx.y;
    double sum = 0;
    for (int start = 0; start < edge; start += tileEdge) {
        left[threadIdx.y][threadIdx.x] = first[row * edge + start + threadIdx.x];
        right[threadIdx.y][threadIdx.x] = second[(start + threadIdx.y) * edge + column];
        __syncthreads();
        for (int inner = 0; inner < tileEdge; ++inner) {
            sum += left[threadIdx.y][inner] * right[inner][threadIdx.x];
        }
        __syncthreads();
    }
    result[row * edge + column] = sum;
}

__global__ void histogram(double *bins, const double *cells) {
    atomicAdd(&bins[static_cast<unsigned>(cells[cellOfThread()]) % binCount], 1.0);
}

__global__ void math(double *result, const double *cells) {
    const double seed = cells[cellOfThread()];
    double x = 1;
    for (int round = 0; round < mathRounds; ++round) {
        x = mathStep(x, seed);
    }
    result[cellOfThread()] = x;
}

int blocksOf(const Job &job) {
    return job.edge * job.edge / threads;
}

void launchCount(const Job &job) {
    count<<<1, 1, 0, job.stream>>>(job.result);
}

void launchTriad(const Job &job) {
    triad<<<blocksOf(job), threads, 0, job.stream>>>(job.result, job.first, job.second);
}

void launchStencil(const Job &job) {
    stencil<<<dim3(job.edge / 32, job.edge / 8), dim3(32, 8), 0, job.stream>>>(job.result,
                                                                               job.first, job.edge);
}

void launchReduction(const Job &job) {
    reduction<<<1024, threads, 0, job.stream>>>(job.result, job.first, job.edge * job.edge);
}

void launchProduct(const Job &job) {
    const dim3 tiles(job.edge / tileEdge, job.edge / tileEdge);
    product<<<tiles, dim3(tileEdge, tileEdge), 0, job.stream>>>(job.result, job.first, job.second,
                                                                job.edge);
}

void launchHistogram(const Job &job) {
    histogram<<<blocksOf(job), threads, 0, job.stream>>>(job.result, job.first);
}

void launchMath(const Job &job) {
    math<<<blocksOf(job), threads, 0, job.stream>>>(job.result, job.first);
}

} // namespace

Launchers LAUNCHERS() noexcept {
    return {launchCount,   launchTriad,     launchStencil, launchReduction,
            launchProduct, launchHistogram, launchMath};
}

} // namespace kernels
