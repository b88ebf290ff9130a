/* The complex numbers of cuComplex.h and hip/hip_complex.h, for kernels and for C and C++. */
#ifndef GPUABI_LANGUAGE_COMPLEX_NUMBERS_H
#define GPUABI_LANGUAGE_COMPLEX_NUMBERS_H

#ifndef __CUDACC_RTC__
#include "vector_functions.h"
#endif

#include <math.h>

/* gpuModuleCompile has no host code, and may lack the math functions for it. */
#if defined(GPUABI_DEVICE) && !defined(GPUABI_CC)
#define GPUABI_COMPLEX_FUNCTION static __device__ inline
#else
#define GPUABI_COMPLEX_FUNCTION static __host__ __device__ inline
#endif

/* A quotient's operands are scaled first, so that no square overflows or underflows. */
#define GPUABI_COMPLEX(vendor, Complex, T, f)                                                      \
    typedef T##2 Complex;                                                                          \
    GPUABI_COMPLEX_FUNCTION Complex make_##Complex(T x, T y) {                                     \
        return make_##T##2(x, y);                                                                  \
    }                                                                                              \
    GPUABI_COMPLEX_FUNCTION T vendor##Creal##f(Complex z) {                                        \
        return z.x;                                                                                \
    }                                                                                              \
    GPUABI_COMPLEX_FUNCTION T vendor##Cimag##f(Complex z) {                                        \
        return z.y;                                                                                \
    }                                                                                              \
    GPUABI_COMPLEX_FUNCTION T vendor##Cabs##f(Complex z) {                                         \
        return hypot##f(z.x, z.y);                                                                 \
    }                                                                                              \
    GPUABI_COMPLEX_FUNCTION Complex vendor##Conj##f(Complex z) {                                   \
        return make_##Complex(z.x, -z.y);                                                          \
    }                                                                                              \
    GPUABI_COMPLEX_FUNCTION Complex vendor##Cadd##f(Complex a, Complex b) {                        \
        return make_##Complex(a.x + b.x, a.y + b.y);                                               \
    }                                                                                              \
    GPUABI_COMPLEX_FUNCTION Complex vendor##Csub##f(Complex a, Complex b) {                        \
        return make_##Complex(a.x - b.x, a.y - b.y);                                               \
    }                                                                                              \
    GPUABI_COMPLEX_FUNCTION Complex vendor##Cmul##f(Complex a, Complex b) {                        \
        return make_##Complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                       \
    }                                                                                              \
    GPUABI_COMPLEX_FUNCTION Complex vendor##Cfma##f(Complex a, Complex b, Complex c) {             \
        return make_##Complex(a.x * b.x + c.x - a.y * b.y, a.x * b.y + c.y + a.y * b.x);           \
    }                                                                                              \
    GPUABI_COMPLEX_FUNCTION Complex vendor##Cdiv##f(Complex a, Complex b) {                        \
        const T scale = 1 / (fabs##f(b.x) + fabs##f(b.y));                                         \
        const Complex top = make_##Complex(a.x * scale, a.y * scale);                              \
        const Complex bottom = make_##Complex(b.x * scale, -b.y * scale);                          \
        const Complex product = vendor##Cmul##f(top, bottom);                                      \
        const T factor = 1 / (bottom.x * bottom.x + bottom.y * bottom.y);                          \
        return make_##Complex(product.x * factor, product.y * factor);                             \
    }

#define GPUABI_COMPLEX_NUMBERS(vendor)                                                             \
    GPUABI_COMPLEX(vendor, vendor##FloatComplex, float, f)                                         \
    GPUABI_COMPLEX(vendor, vendor##DoubleComplex, double, )                                        \
    typedef float2 vendor##Complex;                                                                \
    GPUABI_COMPLEX_FUNCTION float2 make_##vendor##Complex(float x, float y) {                      \
        return make_float2(x, y);                                                                  \
    }                                                                                              \
    GPUABI_COMPLEX_FUNCTION double2 vendor##ComplexFloatToDouble(float2 z) {                       \
        return make_double2(z.x, z.y);                                                             \
    }                                                                                              \
    GPUABI_COMPLEX_FUNCTION float2 vendor##ComplexDoubleToFloat(double2 z) {                       \
        return make_float2((float)z.x, (float)z.y);                                                \
    }

#endif
