// The kernel of jacobi.c and jacobi.f90, and the function that launches it. It is one Jacobi step
// for
//
//     7 u - (the sum of u's six neighbours) = f,
//
// a screened Poisson equation, which has one solution on a periodic grid.
#include <gpuabi.h>

__device__ double source(int x, int y, int z) {
    return (x * y + 3 * y * z + 5 * z * x + 7 * x + 11 * y + 13 * z) % 101;
}

// The arrays hold a block of nx by ny by nz cells inside one layer of ghost cells. The block starts
// at cell (x0, y0, z0) of the grid. Each thread updates one cell.
extern "C" __global__ void jacobi(double *next, const double *u, int nx, int ny, int nz, int x0,
                                  int y0, int z0) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    const int z = blockIdx.z;
    if (x < nx && y < ny && z < nz) {
        const long long row = nx + 2;
        const long long plane = row * (ny + 2);
        const long long at = (x + 1) + (y + 1) * row + (z + 1) * plane;
        const double around =
            u[at - 1] + u[at + 1] + u[at - row] + u[at + row] + u[at - plane] + u[at + plane];
        next[at] = (source(x0 + x, y0 + y, z0 + z) + around) / 7;
    }
}

// C calls this as it is, and Fortran through a bind(C) interface.
extern "C" gpuError_t launchJacobi(double *next, const double *u, const int cells[3],
                                   const int origin[3], gpuStream_t stream) {
    const dim3 threads(32, 8);
    const dim3 blocks((cells[0] + threads.x - 1) / threads.x,
                      (cells[1] + threads.y - 1) / threads.y, cells[2]);
    jacobi<<<blocks, threads, 0, stream>>>(next, u, cells[0], cells[1], cells[2], origin[0],
                                           origin[1], origin[2]);
    return gpuGetLastError();
}
