// HIP's projects give their files C++'s suffix.
#include <hip/hip_runtime.h>

#if !defined(__HIPCC__) || defined(__CUDACC__) || defined(__CUDA_ARCH__) || defined(__NVCC__)
#error "a HIP file must see only HIP's macros"
#endif

__managed__ int isDevicePass;

__global__ void note() {
#ifdef __HIP_DEVICE_COMPILE__
    isDevicePass = 1;
#endif
}

int main() {
    hipLaunchKernelGGL(note, dim3(1), dim3(1), 0, 0);
    const hipError_t status = hipDeviceSynchronize();
    printf("%d %d\n", status, isDevicePass);
}
