/* What a ported file keeps of CUDA's cuda_runtime_api.h. sdk.h explains how. */
#ifndef GPUABI_PORTED_CUDA_RUNTIME_API_H
#define GPUABI_PORTED_CUDA_RUNTIME_API_H

#include "sdk.h"

#ifdef GPUABI_WITH_CUDA_SDK
#include <cuda_runtime_api.h>
#else

#include "driver_types.h"

#define __CUDA_RUNTIME_API_H__
#define __DEVICE_TYPES_H__

/* This is the release whose signatures gpuabi has. */
#ifndef CUDART_VERSION
#define CUDART_VERSION 12000
#endif
#define __CUDART_API_VERSION CUDART_VERSION

#endif

#endif
