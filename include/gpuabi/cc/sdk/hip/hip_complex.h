/* Stands in for the header of this name in ROCm. */
#ifndef HIP_INCLUDE_HIP_HIP_COMPLEX_H
#define HIP_INCLUDE_HIP_HIP_COMPLEX_H

#include <gpuabi/language/complex_numbers.h>

GPUABI_COMPLEX_NUMBERS(hip)

GPUABI_COMPLEX_FUNCTION float hipCsqabsf(float2 z) {
    return z.x * z.x + z.y * z.y;
}

GPUABI_COMPLEX_FUNCTION double hipCsqabs(double2 z) {
    return z.x * z.x + z.y * z.y;
}

#endif
