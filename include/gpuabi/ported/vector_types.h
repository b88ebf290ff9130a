/* What a ported file keeps of CUDA's vector_types.h. sdk.h explains how. */
#ifndef GPUABI_PORTED_VECTOR_TYPES_H
#define GPUABI_PORTED_VECTOR_TYPES_H

#include "sdk.h"

#ifdef GPUABI_WITH_CUDA_SDK
#include <vector_types.h>
#else

#ifdef GPUABI_WITH_ROCM_SDK
#include <hip/hip_runtime_api.h>
#include <hip/hip_vector_types.h>
#else
#include "../language/vector_types.h"
#endif

#define __HOST_DEFINES_H__
#define __VECTOR_TYPES_H__
#define CUDARTAPI

#endif

#endif
