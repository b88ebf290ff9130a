// The functions of <math.h> for device code, and min and max. They come from NVIDIA's libdevice,
// AMD's OCML or the C library.
#pragma once

#include "math_names.h"
#include "target.h"

// Declares a function of the target's library, for double and for float.
#define GPUABI_IMPORT(name, ocmlName, Result, ...)                                                 \
    namespace __gpuabi {                                                                           \
    namespace f64 {                                                                                \
    __host__ __device__ __attribute__((const)) Result name(__VA_ARGS__) noexcept                   \
        __asm__(GPUABI_MATH_SYMBOL(name, ocmlName, , 64));                                         \
    }                                                                                              \
    namespace f32 {                                                                                \
    __host__ __device__ __attribute__((const)) Result name(__VA_ARGS__) noexcept                   \
        __asm__(GPUABI_MATH_SYMBOL(name, ocmlName, f, 32));                                        \
    }                                                                                              \
    }

namespace __gpuabi {
namespace f64 {
typedef double Real;
}
namespace f32 {
typedef float Real;
}
} // namespace __gpuabi

// Defines the three forms of a function, such as sin for double, and sin and sinf for float.
#define GPUABI_UNARY(name, ofDouble, ofFloat)                                                      \
    GPUABI_DEVICE double name(double x) {                                                          \
        return ofDouble(x);                                                                        \
    }                                                                                              \
    GPUABI_DEVICE float name(float x) {                                                            \
        return ofFloat(x);                                                                         \
    }                                                                                              \
    GPUABI_DEVICE float name##f(float x) {                                                         \
        return ofFloat(x);                                                                         \
    }
#define GPUABI_BINARY(name, ofDouble, ofFloat)                                                     \
    GPUABI_DEVICE double name(double x, double y) {                                                \
        return ofDouble(x, y);                                                                     \
    }                                                                                              \
    GPUABI_DEVICE float name(float x, float y) {                                                   \
        return ofFloat(x, y);                                                                      \
    }                                                                                              \
    GPUABI_DEVICE float name##f(float x, float y) {                                                \
        return ofFloat(x, y);                                                                      \
    }

#define GPUABI_UNARY_CALL(name)                                                                    \
    GPUABI_IMPORT(name, name, Real, Real)                                                          \
    GPUABI_UNARY(name, __gpuabi::f64::name, __gpuabi::f32::name)
#define GPUABI_BINARY_CALL(name)                                                                   \
    GPUABI_IMPORT(name, name, Real, Real, Real)                                                    \
    GPUABI_BINARY(name, __gpuabi::f64::name, __gpuabi::f32::name)
#define GPUABI_UNARY_INSTRUCTION(name) GPUABI_UNARY(name, __builtin_##name, __builtin_##name##f)
#define GPUABI_BINARY_INSTRUCTION(name) GPUABI_BINARY(name, __builtin_##name, __builtin_##name##f)

// The square root of an old Clang for AMD is only approximate.
#ifdef GPUABI_TARGET_AMD
GPUABI_UNARY_INSTRUCTIONS(GPUABI_UNARY_CALL)
#else
GPUABI_UNARY_INSTRUCTIONS(GPUABI_UNARY_INSTRUCTION)
#endif
GPUABI_BINARY_INSTRUCTIONS(GPUABI_BINARY_INSTRUCTION)
GPUABI_UNARY_CALLS(GPUABI_UNARY_CALL)
GPUABI_BINARY_CALLS(GPUABI_BINARY_CALL)
GPUABI_UNARY_CALL(j0)
GPUABI_UNARY_CALL(j1)
GPUABI_UNARY_CALL(y0)
GPUABI_UNARY_CALL(y1)

// Host devices have no quick forms, and give the exact result.
#if defined(GPUABI_TARGET_NVIDIA)
#define GPUABI_QUICK_SYMBOL(name, ocmlName) "__nv_fast_" #name "f"
#elif defined(GPUABI_TARGET_AMD)
#define GPUABI_QUICK_SYMBOL(name, ocmlName) "__ocml_" #ocmlName "_f32"
#else
#define GPUABI_QUICK_SYMBOL(name, ocmlName) #name "f"
#endif
#if defined(GPUABI_FAST_MATH) || defined(__FAST_MATH__)
#define GPUABI_PLAIN_FORM(name) __##name##f
#else
#define GPUABI_PLAIN_FORM(name) __gpuabi::f32::name
#endif
#define GPUABI_WITH_QUICK_FORM(name, ocmlName)                                                     \
    GPUABI_IMPORT(name, name, Real, Real)                                                          \
    __device__ __attribute__((const)) float __gpuabi_quick_##name(float) noexcept __asm__(         \
        GPUABI_QUICK_SYMBOL(name, ocmlName));                                                      \
    GPUABI_DEVICE float __##name##f(float x) {                                                     \
        return __gpuabi_quick_##name(x);                                                           \
    }                                                                                              \
    GPUABI_UNARY(name, __gpuabi::f64::name, GPUABI_PLAIN_FORM(name))

GPUABI_WITH_QUICK_FORM(cos, native_cos)
GPUABI_WITH_QUICK_FORM(exp, native_exp)
GPUABI_WITH_QUICK_FORM(exp10, exp10)
GPUABI_WITH_QUICK_FORM(log, native_log)
GPUABI_WITH_QUICK_FORM(log10, native_log10)
GPUABI_WITH_QUICK_FORM(log2, log2)
GPUABI_WITH_QUICK_FORM(sin, native_sin)
GPUABI_WITH_QUICK_FORM(tan, tan)

GPUABI_IMPORT(pow, pow, Real, Real, Real)
__device__ __attribute__((const)) float __gpuabi_quick_pow(float, float) noexcept
    __asm__(GPUABI_QUICK_SYMBOL(pow, pow));

GPUABI_DEVICE float __powf(float x, float y) {
    return __gpuabi_quick_pow(x, y);
}

GPUABI_BINARY(pow, __gpuabi::f64::pow, GPUABI_PLAIN_FORM(pow))

// In both languages an integer exponent does not make the result a double.
GPUABI_DEVICE float pow(float x, int y) {
    return __gpuabi::f32::pow(x, y);
}

GPUABI_DEVICE void __sincosf(float x, float *sine, float *cosine) {
    *sine = __sinf(x);
    *cosine = __cosf(x);
}

GPUABI_IMPORT(ilogb, ilogb, int, Real)
GPUABI_IMPORT(ldexp, ldexp, Real, Real, int)

// OCML returns a second result through a pointer to the thread's private memory.
#ifdef GPUABI_TARGET_AMD
#define GPUABI_PRIVATE(T) __attribute__((address_space(5))) T *
#define GPUABI_SINCOS(T, suffix, bits)                                                             \
    __device__ T __gpuabi_sincos(T, GPUABI_PRIVATE(T)) __asm__("__ocml_sincos_f" #bits);           \
    GPUABI_DEVICE void __gpuabi_sincos(T x, T *sine, T *cosine) {                                  \
        T second;                                                                                  \
        *sine = __gpuabi_sincos(x, (GPUABI_PRIVATE(T)) & second);                                  \
        *cosine = second;                                                                          \
    }
#else
#define GPUABI_PRIVATE(T) T *
#define GPUABI_SINCOS(T, suffix, bits)                                                             \
    __device__ void __gpuabi_sincos(T, T *,                                                        \
                                    T *) __asm__(GPUABI_MATH_SYMBOL(sincos, , suffix, bits));
#endif

#define GPUABI_IMPORT_IRREGULAR(T, suffix, bits)                                                   \
    GPUABI_SINCOS(T, suffix, bits)                                                                 \
    __device__ T __gpuabi_remquo(T, T, GPUABI_PRIVATE(int)) __asm__(                               \
        GPUABI_MATH_SYMBOL(remquo, remquo, suffix, bits));                                         \
    __device__ T __gpuabi_frexp(T, GPUABI_PRIVATE(int)) __asm__(                                   \
        GPUABI_MATH_SYMBOL(frexp, frexp, suffix, bits));

GPUABI_IMPORT_IRREGULAR(double, , 64)
GPUABI_IMPORT_IRREGULAR(float, f, 32)

// The functions whose parameters or results are not all of one type.
#define GPUABI_IRREGULAR(T, suffix, library, builtinSuffix)                                        \
    GPUABI_DEVICE T fma##suffix(T x, T y, T z) {                                                   \
        return __builtin_fma##builtinSuffix(x, y, z);                                              \
    }                                                                                              \
    GPUABI_DEVICE int ilogb##suffix(T x) {                                                         \
        return __gpuabi::library::ilogb(x);                                                        \
    }                                                                                              \
    GPUABI_DEVICE long lrint##suffix(T x) {                                                        \
        return rint(x);                                                                            \
    }                                                                                              \
    GPUABI_DEVICE long lround##suffix(T x) {                                                       \
        return round(x);                                                                           \
    }                                                                                              \
    GPUABI_DEVICE long long llrint##suffix(T x) {                                                  \
        return rint(x);                                                                            \
    }                                                                                              \
    GPUABI_DEVICE long long llround##suffix(T x) {                                                 \
        return round(x);                                                                           \
    }                                                                                              \
    GPUABI_DEVICE T ldexp##suffix(T x, int y) {                                                    \
        return __gpuabi::library::ldexp(x, y);                                                     \
    }                                                                                              \
    GPUABI_DEVICE T scalbn##suffix(T x, int y) {                                                   \
        return ldexp(x, y);                                                                        \
    }                                                                                              \
    GPUABI_DEVICE T scalbln##suffix(T x, long y) {                                                 \
        return ldexp(x, y < -9999 ? -9999 : y > 9999 ? 9999 : static_cast<int>(y));                \
    }                                                                                              \
    GPUABI_DEVICE T modf##suffix(T x, T *whole) {                                                  \
        *whole = trunc(x);                                                                         \
        return copysign(__builtin_isinf(x) ? T(0) : x - trunc(x), x);                              \
    }                                                                                              \
    GPUABI_DEVICE T frexp##suffix(T x, int *exponent) {                                            \
        int second;                                                                                \
        const T fraction = __gpuabi_frexp(x, (GPUABI_PRIVATE(int)) & second);                      \
        *exponent = second;                                                                        \
        return fraction;                                                                           \
    }                                                                                              \
    GPUABI_DEVICE T remquo##suffix(T x, T y, int *quotient) {                                      \
        int second;                                                                                \
        const T rest = __gpuabi_remquo(x, y, (GPUABI_PRIVATE(int)) & second);                      \
        *quotient = second;                                                                        \
        return rest;                                                                               \
    }                                                                                              \
    GPUABI_DEVICE void sincos##suffix(T x, T *sine, T *cosine) {                                   \
        __gpuabi_sincos(x, sine, cosine);                                                          \
    }

GPUABI_IRREGULAR(double, , f64, )
GPUABI_IRREGULAR(float, , f32, f)
GPUABI_IRREGULAR(float, f, f32, f)

GPUABI_DEVICE double nan(const char *) {
    return __builtin_nan("");
}

GPUABI_DEVICE float nanf(const char *) {
    return __builtin_nanf("");
}

#define GPUABI_TEST(name)                                                                          \
    GPUABI_DEVICE bool name(double x) {                                                            \
        return __builtin_##name(x);                                                                \
    }                                                                                              \
    GPUABI_DEVICE bool name(float x) {                                                             \
        return __builtin_##name(x);                                                                \
    }
GPUABI_TESTS(GPUABI_TEST)

#define GPUABI_MAGNITUDE(name, T)                                                                  \
    GPUABI_DEVICE T name(T x) {                                                                    \
        return x < 0 ? 0 - static_cast<unsigned T>(x) : x;                                         \
    }
GPUABI_MAGNITUDE(abs, int)
GPUABI_MAGNITUDE(abs, long)
GPUABI_MAGNITUDE(abs, long long)
GPUABI_MAGNITUDE(labs, long)
GPUABI_MAGNITUDE(llabs, long long)

GPUABI_DEVICE double abs(double x) {
    return fabs(x);
}

GPUABI_DEVICE float abs(float x) {
    return fabs(x);
}

// These work in host code too, as they do with nvcc.
#define GPUABI_EXTREMES(prefix, T, least, most)                                                    \
    GPUABI_REPLACEABLE GPUABI_ANYWHERE T prefix##min(T x, T y) {                                   \
        return least;                                                                              \
    }                                                                                              \
    GPUABI_REPLACEABLE GPUABI_ANYWHERE T prefix##max(T x, T y) {                                   \
        return most;                                                                               \
    }
#define GPUABI_INTEGER_EXTREMES(prefix, T) GPUABI_EXTREMES(prefix, T, y < x ? y : x, x < y ? y : x)

GPUABI_INTEGER_EXTREMES(, int)
GPUABI_INTEGER_EXTREMES(, unsigned)
GPUABI_INTEGER_EXTREMES(, long)
GPUABI_INTEGER_EXTREMES(, unsigned long)
GPUABI_INTEGER_EXTREMES(, long long)
GPUABI_INTEGER_EXTREMES(, unsigned long long)
GPUABI_INTEGER_EXTREMES(u, unsigned)
GPUABI_INTEGER_EXTREMES(ll, long long)
GPUABI_INTEGER_EXTREMES(ull, unsigned long long)
GPUABI_EXTREMES(, float, __builtin_fminf(x, y), __builtin_fmaxf(x, y))
GPUABI_EXTREMES(, double, __builtin_fmin(x, y), __builtin_fmax(x, y))

#undef GPUABI_INTEGER_EXTREMES
#undef GPUABI_EXTREMES
#undef GPUABI_MAGNITUDE
#undef GPUABI_TEST
#undef GPUABI_IRREGULAR
#undef GPUABI_IMPORT_IRREGULAR
#undef GPUABI_SINCOS
#undef GPUABI_PRIVATE
#undef GPUABI_WITH_QUICK_FORM
#undef GPUABI_PLAIN_FORM
#undef GPUABI_QUICK_SYMBOL
#undef GPUABI_BINARY_INSTRUCTION
#undef GPUABI_UNARY_INSTRUCTION
#undef GPUABI_BINARY_CALL
#undef GPUABI_UNARY_CALL
#undef GPUABI_BINARY
#undef GPUABI_UNARY
