/* What a ported file keeps of CUDA's cuda_runtime.h. sdk.h explains how. */
#ifndef GPUABI_PORTED_CUDA_RUNTIME_H
#define GPUABI_PORTED_CUDA_RUNTIME_H

#include "sdk.h"

#ifdef GPUABI_WITH_CUDA_SDK
#include <cuda_runtime.h>
#else

#include "cuda_runtime_api.h"

#ifndef GPUABI_WITH_ROCM_SDK
#include "../language/vector_functions.h"
#endif

#define __CUDA_RUNTIME_H__
#define __DRIVER_FUNCTIONS_H__
#define __VECTOR_FUNCTIONS_H__

#endif

#endif
