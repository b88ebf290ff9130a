// The kernel of stencil.c, and the ordinary C function that launches it.
#include <gpuabi.h>

extern "C" __global__ void diffuse(double *next, const double *now, int width, int height,
                                   double rate) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x + 1;
    const int y = blockIdx.y * blockDim.y + threadIdx.y + 1;
    if (x <= width && y <= height) {
        const int row = width + 2;
        const int i = y * row + x;
        const double around = now[i - 1] + now[i + 1] + now[i - row] + now[i + row];
        next[i] = now[i] + rate * (around - 4 * now[i]);
    }
}

// The kernel runs on the device of its stream, whichever device is current.
extern "C" gpuError_t launchDiffuse(double *next, const double *now, int width, int height,
                                    double rate, gpuStream_t stream) {
    const dim3 threads(32, 8);
    const dim3 blocks((width + threads.x - 1) / threads.x, (height + threads.y - 1) / threads.y);
    diffuse<<<blocks, threads, 0, stream>>>(next, now, width, height, rate);
    return gpuGetLastError();
}
