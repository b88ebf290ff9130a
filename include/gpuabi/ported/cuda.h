/* What a ported file keeps of the CUDA driver's cuda.h. sdk.h explains how. */
#ifndef GPUABI_PORTED_CUDA_H
#define GPUABI_PORTED_CUDA_H

#include "sdk.h"

/* The driver's header stands alone, and some builds have no other part of the SDK. */
#if __has_include(<cuda.h>) && !defined(GPUABI_WITH_ROCM_SDK)
#include <cuda.h>
#else

#include <stdint.h>
#include <stdlib.h>

#define __cuda_cuda_h__
#define CUDAAPI
#define CUDA_CB

/* This is the release whose signatures gpuabi has. */
#ifndef CUDA_VERSION
#define CUDA_VERSION 12000
#endif

#endif

#endif
