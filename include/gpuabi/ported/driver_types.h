/* What a ported file keeps of CUDA's driver_types.h. sdk.h explains how. */
#ifndef GPUABI_PORTED_DRIVER_TYPES_H
#define GPUABI_PORTED_DRIVER_TYPES_H

#include "sdk.h"

#ifdef GPUABI_WITH_CUDA_SDK
#include <driver_types.h>
#else

#include "vector_types.h"

#include <limits.h>

#define __DRIVER_TYPES_H__
#define CUDART_CB

#endif

#endif
