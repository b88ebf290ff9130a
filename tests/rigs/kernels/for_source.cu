// The tests' kernels as gpuModuleCompile takes them, for the devices that no image fits.

// Only a time-out rests on this, so an AMD GPU's clock is taken to run at 2 GHz.
__device__ inline unsigned long long nanoseconds() {
#if defined(GPUABI_TARGET_NVIDIA)
    unsigned long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
#elif defined(__HIP_DEVICE_COMPILE__)
    return clock64() / 2;
#else
    return clock64();
#endif
}

__device__ inline void relax() {
#if defined(__HIP_DEVICE_COMPILE__)
    __builtin_amdgcn_s_sleep(1);
#elif !defined(GPUABI_TARGET_NVIDIA)
    __nanosleep(1000);
#endif
}

#include "rig_kernels.cu"
