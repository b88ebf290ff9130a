// The kernel language, which comes before the source in every pass of gpuabi-cc and in every
// compile of gpuModuleCompile. gpuabi-kernels(7) describes it.
//
// Clang gets all of it. NVRTC has most of CUDA built in, so it gets only what it lacks. The headers
// are C++11. Every pass sees the same overloads, and only the primitives in targets/ differ.
// A source may include a header such as groups.h after it has defined macros, so those headers
// avoid names such as T.
#pragma once

#ifdef __CUDACC_RTC__

#include "hip_atomics.h"
#include "hip_spellings.h"
#include "math_constants.h"
#include "math_overloads.h"
#include "vector_operators.h"
#include "warps.h"

#else

// A device function can share its signature with a constexpr function of the C++ library only if
// it is declared in a system header, and before the library's.
#pragma clang system_header

#include "atomics.h"
#include "complex_support.h"
#include "hip_atomics.h"
#include "hip_spellings.h"
#include "intrinsics.h"
#include "math_overloads.h"
#include "mathematics.h"
#include "rounding.h"
#include "services.h"
#include "special_functions.h"
#include "threads.h"
#include "vector_functions.h"
#include "vector_operators.h"
#include "warps.h"

#include "std_math.h"

#ifdef GPUABI_CC
// Programs rely on nvcc and hipcc to include these.
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#else
#include "assertion.h"
#include "math_constants.h"
#include "textures.h"
#endif

#endif

typedef unsigned int uint;
