/* What a ported file keeps of HIP's hip_runtime.h. sdk.h explains how. */
#ifndef GPUABI_PORTED_HIP_RUNTIME_H
#define GPUABI_PORTED_HIP_RUNTIME_H

#include "sdk.h"

#ifdef GPUABI_WITH_HIP_HEADERS
#include <hip/hip_runtime.h>
#else

#include "hip_runtime_api.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#define HIP_INCLUDE_HIP_HIP_RUNTIME_H

/* With these, nvcc compiles kernels that were written for HIP. */
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

#endif

#endif
