// gpuabi-cc puts this before the source in every pass over a CUDA or HIP file.
#pragma once
#pragma clang system_header

#if defined(GPUABI_LANGUAGE_HIP) && !defined(__HIP_PLATFORM_AMD__) &&                              \
    !defined(__HIP_PLATFORM_NVIDIA__)
#define __HIP_PLATFORM_AMD__ 1
#endif

// Clang has the attribute only in the passes that it takes for HIP. In the others gpuabi-cc finds
// such variables by their section.
#if defined(GPUABI_TARGET_NVIDIA) || defined(GPUABI_TARGET_HOST)
#define __managed__ __attribute__((device, section("gpuabi_managed")))
#else
#define __managed__ __attribute__((managed))
#endif

#include <gpuabi/language/language.h>

#include <gpuabi/cc/launches.h>
