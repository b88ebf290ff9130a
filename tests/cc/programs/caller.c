#include <cuda_runtime.h>
#include <stdio.h>

int launch(int value);

int main(void) {
    void *new = NULL; /* This is C. */
    printf("%d %d\n", cudaMalloc(&new, 4) == cudaSuccess, launch(7));
    return cudaFree(new) != cudaSuccess;
}
