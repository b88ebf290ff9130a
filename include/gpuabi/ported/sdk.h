/*
 * Finds out which vendor's SDK, if any, a file is compiled with.
 *
 * Each other header of this folder stands for the vendor's header of the same name, and gives a
 * ported file what that gave it besides the API: host types, include guards and versions.
 *
 * If the vendor's header is on the include path, it is simply included. Nothing then differs from
 * before the port, and the SDK's other headers, such as cublas_v2.h, can follow with no conflict.
 * If it is not, nothing can include it later either, so it is safe to define its macros here.
 */
#ifndef GPUABI_PORTED_SDK_H
#define GPUABI_PORTED_SDK_H

/* A machine may have both SDKs, whose vector types conflict. HIP's needs one of these macros. */
#if defined(__HIP__) || defined(__HIP_PLATFORM_AMD__) || defined(__HIP_PLATFORM_HCC__)
#if __has_include(<hip/hip_runtime_api.h>)
#define GPUABI_WITH_ROCM_SDK
#define GPUABI_WITH_HIP_HEADERS
#endif
#elif __has_include(<cuda_runtime_api.h>)
#define GPUABI_WITH_CUDA_SDK
#if defined(__HIP_PLATFORM_NVIDIA__) || defined(__HIP_PLATFORM_NVCC__)
#if __has_include(<hip/hip_runtime_api.h>)
#define GPUABI_WITH_HIP_HEADERS
#endif
#endif
#endif

#endif
