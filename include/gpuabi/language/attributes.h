// The qualifiers of CUDA and HIP as Clang's attributes, and the ways in which the language declares
// its own functions.
#pragma once

#ifdef __CUDACC_RTC__
#define GPUABI_INLINE __forceinline__
#else

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#if !defined(__managed__) && defined(GPUABI_TARGET_AMD)
#define __managed__ __attribute__((managed))
#elif !defined(__managed__)
#define __managed__ __device__
#endif

// The second argument counts blocks in CUDA, but wavefronts in HIP.
#if defined(GPUABI_TARGET_AMD) && defined(GPUABI_CC) && !defined(GPUABI_LANGUAGE_HIP)
#define GPUABI_BOUNDS(threads, ...) amdgpu_flat_work_group_size(1, threads)
#elif defined(GPUABI_TARGET_AMD)
#define GPUABI_BOUNDS(threads, least, ...)                                                         \
    amdgpu_flat_work_group_size(1, threads), amdgpu_waves_per_eu((least) > 0 ? (least) : 1)
#elif defined(GPUABI_LANGUAGE_HIP)
#define GPUABI_BOUNDS(threads, ...) launch_bounds(threads)
#else
#define GPUABI_BOUNDS(threads, least, ...) launch_bounds(threads, least)
#endif
#define __launch_bounds__(...) __attribute__((GPUABI_BOUNDS(__VA_ARGS__, 0, 0)))

#include "qualifiers.h"

// A debugger steps over the language's functions, as it does over an operator.
#define GPUABI_INLINE inline __attribute__((always_inline, nodebug))

#endif

#define GPUABI_DEVICE static __device__ GPUABI_INLINE
#define GPUABI_METHOD __device__ GPUABI_INLINE
#ifdef GPUABI_CC
#define GPUABI_ANYWHERE __host__ __device__ GPUABI_INLINE
#else
#define GPUABI_ANYWHERE __device__ GPUABI_INLINE
#endif

// Programs often define a function that some GPU lacks, such as atomicAdd for double. Ours is a
// template, so that theirs does not clash with it, and is the better match.
#define GPUABI_REPLACEABLE template <class = void>
