/* What a ported file keeps of HIP's hip_runtime.h. sdk.h explains how. */
#ifndef GPUABI_PORTED_HIP_RUNTIME_H
#define GPUABI_PORTED_HIP_RUNTIME_H

#include "sdk.h"

#ifdef GPUABI_WITH_HIP_HEADERS
#include <hip/hip_runtime.h>
#else

#include "../language/hip_spellings.h"
#include "hip_runtime_api.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#define HIP_INCLUDE_HIP_HIP_RUNTIME_H

#endif

#endif
