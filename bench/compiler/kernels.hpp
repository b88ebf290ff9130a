// The kernels that are timed as both gpuabi-cc and nvcc build them. Each build of kernels.cu
// defines one table of their launchers.
#pragma once

struct CUstream_st;

namespace kernels {

constexpr int tileEdge = 32;
constexpr unsigned binCount = 4096;
constexpr int mathRounds = 16;

// Each takes a square of cells with this edge, which is a multiple of the tile's.
struct Job {
    double *result;
    const double *first;
    const double *second;
    int edge;
    CUstream_st *stream;
};

using Launcher = void (*)(const Job &job);

struct Launchers {
    Launcher count;     // Adds 1 to result[0].
    Launcher triad;     // result = first + 3 second
    Launcher stencil;   // Sums each inner cell's four neighbours in `first`.
    Launcher reduction; // Adds the sum of `first` to result[0].
    Launcher product;   // The matrix product of `first` and `second`.
    Launcher histogram; // Counts the values of `first` in result[value].
    Launcher math;      // Applies mathStep to each cell of `first`, mathRounds times.
};

Launchers byGpuabi() noexcept;
Launchers byNvcc() noexcept;

} // namespace kernels
