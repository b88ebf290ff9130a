/* What a ported file keeps of HIP's hip_runtime_api.h. sdk.h explains how. */
#ifndef GPUABI_PORTED_HIP_RUNTIME_API_H
#define GPUABI_PORTED_HIP_RUNTIME_API_H

#include "sdk.h"

#ifdef GPUABI_WITH_HIP_HEADERS
#include <hip/hip_runtime_api.h>
#else

/* On NVIDIA's platform, HIP's header includes CUDA's. */
#ifdef GPUABI_WITH_CUDA_SDK
#include <cuda_runtime.h>
#else
#include "../language/vector_functions.h"
#endif

#include <stdint.h>
#include <string.h>

#define HIP_INCLUDE_HIP_HIP_COMMON_H
#define HIP_INCLUDE_HIP_HIP_RUNTIME_API_H
#define HIP_VERSION_H

#ifndef HIP_VERSION_MAJOR
#define HIP_VERSION_MAJOR 6
#endif
#ifndef HIP_VERSION_MINOR
#define HIP_VERSION_MINOR 0
#endif
#ifndef HIP_VERSION_PATCH
#define HIP_VERSION_PATCH 0
#endif
#ifndef HIP_VERSION
#define HIP_VERSION (HIP_VERSION_MAJOR * 10000000 + HIP_VERSION_MINOR * 100000 + HIP_VERSION_PATCH)
#endif

#if defined(__CUDACC__) && !defined(__HIP_PLATFORM_NVIDIA__)
#define __HIP_PLATFORM_NVIDIA__
#endif
#if defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
#define __HIP_DEVICE_COMPILE__ 1
#endif

#endif

#endif
