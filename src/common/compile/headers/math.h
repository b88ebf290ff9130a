// Stands in for <math.h> in kernels. The compilers have its functions, but not its constants.
#pragma once

#include <gpuabi/language/math_constants.h>

#if !defined(__CUDACC_RTC__)
#define INFINITY __builtin_huge_valf()
#define NAN __builtin_nanf("")
#elif __CUDACC_VER_MAJOR__ >= 13
#define INFINITY __builtin_bit_cast(float, 0x7F800000)
#define NAN __builtin_bit_cast(float, 0x7FC00000)
#else
#define INFINITY __int_as_float(0x7F800000)
#define NAN __int_as_float(0x7FC00000)
#endif
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)
