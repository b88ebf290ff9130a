// Arithmetic and conversions with a stated rounding, such as __fadd_rz and __float2int_rn. NVIDIA's
// GPUs have instructions for them. Elsewhere each rounds to the nearest value, finds the sign of
// its error exactly, and steps to the neighbouring value if that is the right one.
#pragma once

#include "mathematics.h"

#ifdef GPUABI_TARGET_NVIDIA

#define GPUABI_ROUNDED(mode, Result, name, parameters, operation, ...)                             \
    extern "C" __device__ __attribute__((const)) Result __nv_##name##_##mode parameters;           \
    GPUABI_DEVICE Result __##name##_##mode parameters {                                            \
        return __nv_##name##_##mode(__VA_ARGS__);                                                  \
    }

// LLVM 19 takes libdevice's conversion of an integer towards zero for one to the nearest value.
#define GPUABI_TRUNCATED(Result, name, Integer, types, output, input)                              \
    GPUABI_DEVICE Result __##name##_rz(Integer x) {                                                \
        Result result;                                                                             \
        asm("cvt.rz." types " %0, %1;" : output(result) : input(x));                               \
        return result;                                                                             \
    }

#else

#define GPUABI_TRUNCATED(Result, name, Integer, ...)                                               \
    GPUABI_ROUNDED(rz, Result, name, (Integer x), fromInteger, x)
#define GPUABI_ROUNDED(mode, Result, name, parameters, operation, ...)                             \
    GPUABI_REPLACEABLE GPUABI_DEVICE Result __##name##_##mode parameters {                         \
        return __gpuabi::operation<Result>(__gpuabi::Rounding::mode, __VA_ARGS__);                 \
    }

namespace __gpuabi {

enum class Rounding { rn, rz, ru, rd };

// Keeps the compiler from fusing or reordering the operation that made this value.
template <class T>
GPUABI_DEVICE T settled(T value) {
#ifdef GPUABI_TARGET_AMD
    asm("" : "+v"(value));
#endif
    return value;
}

// `error` has the sign of the exact result less the nearest one. It is NaN if an operand is not
// finite, and then the nearest result is exact.
template <class T, class Error>
GPUABI_DEVICE T directed(Rounding mode, T nearest, Error error) {
    const bool goesUp = mode == Rounding::ru || (mode == Rounding::rz && nearest < 0);
    const bool goesDown = mode == Rounding::rd || (mode == Rounding::rz && nearest > 0);
    if ((goesUp && error > 0) || (goesDown && error < 0)) {
        return ::nextafter(nearest, T(goesUp ? __builtin_inf() : -__builtin_inf()));
    }
    return nearest;
}

template <class T>
GPUABI_DEVICE T errorOfSum(T x, T y, T sum) {
    return ::fabs(x) < ::fabs(y) ? x - settled(sum - y) : y - settled(sum - x);
}

template <class T>
GPUABI_DEVICE T sum(Rounding mode, T x, T y) {
#pragma clang fp contract(off)
    const T nearest = settled(settled(x) + settled(y));
    // Terms that cancel give -0 when rounding down.
    if (mode == Rounding::rd && nearest == 0) {
        return ::signbit(x) || ::signbit(y) ? -T(0) : T(0);
    }
    return directed(mode, nearest, errorOfSum(x, y, nearest));
}

template <class T>
GPUABI_DEVICE T difference(Rounding mode, T x, T y) {
    return sum(mode, x, -y);
}

// Errors are found from the operands' fractions, since the operands' own could underflow.
template <class T>
struct Split {
    GPUABI_METHOD explicit Split(T x) : fraction(::frexp(x, &exponent)) {}

    int exponent;
    T fraction;
};

template <class T>
GPUABI_DEVICE T product(Rounding mode, T x, T y) {
#pragma clang fp contract(off)
    const T nearest = settled(x * y);
    if (mode == Rounding::rn) {
        return nearest;
    }
    const Split<T> a(x), b(y);
    const T scaled = ::ldexp(nearest, -a.exponent - b.exponent);
    return directed(mode, nearest, ::fma(a.fraction, b.fraction, -scaled));
}

template <class T>
GPUABI_DEVICE T quotient(Rounding mode, T x, T y) {
    if (mode == Rounding::rn) {
        return x / y;
    }
    const Split<T> a(x), b(y);
    const T scaled = ::ldexp(x / y, b.exponent - a.exponent);
    return directed(mode, x / y, ::fma(-scaled, b.fraction, a.fraction) * b.fraction);
}

template <class T>
GPUABI_DEVICE T reciprocal(Rounding mode, T x) {
    return quotient(mode, T(1), x);
}

template <class T>
GPUABI_DEVICE T root(Rounding mode, T x) {
    const T nearest = ::sqrt(x);
    const T scale = x < 1 ? T(1ULL << 60) : 1;
    return directed(mode, nearest, ::fma(-nearest * scale, nearest * scale, x * scale * scale));
}

// The error of a fused operation is the exact sum of three terms, as Boldo and Muller showed.
template <class T>
GPUABI_DEVICE T fused(Rounding mode, T x, T y, T z) {
#pragma clang fp contract(off)
    const T nearest = ::fma(x, y, z);
    if (mode == Rounding::rn || !::isfinite(x) || !::isfinite(y) || !::isfinite(z)) {
        return nearest;
    }
    if (x == 0 || y == 0) {
        return sum(mode, x * y, z);
    }
    // A term that is this many bits below the other matters only by its sign.
    constexpr int negligible = 15 * sizeof(T);
    const Split<T> a(x), b(y), c(z);
    const int shift = c.exponent - a.exponent - b.exponent;
    const T high = settled(a.fraction * b.fraction);
    if (z != 0 && shift > negligible) {
        return directed(mode, nearest, high);
    }
    const T low = ::fma(a.fraction, b.fraction, -high);
    const T addend = ::ldexp(c.fraction, shift < -negligible ? -negligible : shift);
    const T inner = settled(addend + low);
    const T outer = settled(high + inner);
    const T gap = settled(outer - ::ldexp(nearest, -a.exponent - b.exponent));
    const T error = settled(gap + errorOfSum(high, inner, outer)) + errorOfSum(addend, low, inner);
    return mode == Rounding::rd && nearest == 0 && error == 0 ? -T(0)
                                                              : directed(mode, nearest, error);
}

template <class T>
GPUABI_DEVICE T narrowed(Rounding mode, double x) {
    return directed(mode, T(x), x - T(x));
}

template <class T, class Integer>
GPUABI_DEVICE T fromInteger(Rounding mode, Integer x) {
    constexpr T limit = T(Integer(1) << (8 * sizeof(Integer) - 2)) * (Integer(-1) < 0 ? 2 : 4);
    const T nearest = x;
    const bool isAbove = nearest == limit || Integer(nearest) > x;
    return directed(mode, nearest, isAbove ? -1 : Integer(nearest) < x);
}

// The result saturates. NaN gives 0, except that from a double or to 64 bits it gives the top bit
// alone, as it does on NVIDIA's GPUs.
template <class Integer, class T>
GPUABI_DEVICE Integer toInteger(Rounding mode, T x) {
    constexpr Integer topBit = static_cast<Integer>(1ULL << (8 * sizeof(Integer) - 1));
    constexpr Integer least = topBit < 1 ? topBit : 0;
    constexpr Integer most = ~least;
    if (::isnan(x)) {
        return sizeof(T) == 4 && sizeof(Integer) == 4 ? 0 : topBit;
    }
    const T whole = mode == Rounding::rn   ? ::rint(x)
                    : mode == Rounding::rz ? ::trunc(x)
                    : mode == Rounding::ru ? ::ceil(x)
                                           : ::floor(x);
    return whole <= T(least) ? least : whole >= T(most) ? most : static_cast<Integer>(whole);
}

} // namespace __gpuabi

#endif

#define GPUABI_ROUNDINGS(...)                                                                      \
    GPUABI_ROUNDED(rn, __VA_ARGS__)                                                                \
    GPUABI_ROUNDED(rz, __VA_ARGS__)                                                                \
    GPUABI_ROUNDED(ru, __VA_ARGS__)                                                                \
    GPUABI_ROUNDED(rd, __VA_ARGS__)

#define GPUABI_ARITHMETIC(prefix, T)                                                               \
    GPUABI_ROUNDINGS(T, prefix##add, (T x, T y), sum, x, y)                                        \
    GPUABI_ROUNDINGS(T, prefix##sub, (T x, T y), difference, x, y)                                 \
    GPUABI_ROUNDINGS(T, prefix##mul, (T x, T y), product, x, y)                                    \
    GPUABI_ROUNDINGS(T, prefix##div, (T x, T y), quotient, x, y)                                   \
    GPUABI_ROUNDINGS(T, prefix##rcp, (T x), reciprocal, x)                                         \
    GPUABI_ROUNDINGS(T, prefix##sqrt, (T x), root, x)

GPUABI_ARITHMETIC(f, float)
GPUABI_ARITHMETIC(d, double)
GPUABI_ROUNDINGS(float, fmaf, (float x, float y, float z), fused, x, y, z)
GPUABI_ROUNDINGS(double, fma, (double x, double y, double z), fused, x, y, z)
GPUABI_ROUNDINGS(float, double2float, (double x), narrowed, x)

#define GPUABI_FROM_INTEGER(Result, name, Integer, ...)                                            \
    GPUABI_ROUNDED(rn, Result, name, (Integer x), fromInteger, x)                                  \
    GPUABI_ROUNDED(ru, Result, name, (Integer x), fromInteger, x)                                  \
    GPUABI_ROUNDED(rd, Result, name, (Integer x), fromInteger, x)                                  \
    GPUABI_TRUNCATED(Result, name, Integer, __VA_ARGS__)
#define GPUABI_CONVERSIONS(name, Integer, ptxType, input)                                          \
    GPUABI_ROUNDINGS(Integer, float2##name, (float x), toInteger, x)                               \
    GPUABI_ROUNDINGS(Integer, double2##name, (double x), toInteger, x)                             \
    GPUABI_FROM_INTEGER(float, name##2float, Integer, "f32." ptxType, "=f", input)

GPUABI_CONVERSIONS(int, int, "s32", "r")
GPUABI_CONVERSIONS(uint, unsigned, "u32", "r")
GPUABI_CONVERSIONS(ll, long long, "s64", "l")
GPUABI_CONVERSIONS(ull, unsigned long long, "u64", "l")
GPUABI_FROM_INTEGER(double, ll2double, long long, "f64.s64", "=d", "l")
GPUABI_FROM_INTEGER(double, ull2double, unsigned long long, "f64.u64", "=d", "l")
GPUABI_ROUNDED(rn, double, int2double, (int x), fromInteger, x)
GPUABI_ROUNDED(rn, double, uint2double, (unsigned x), fromInteger, x)

GPUABI_DEVICE float __frsqrt_rn(float x) {
    return 1 / sqrt(static_cast<double>(x));
}

#undef GPUABI_CONVERSIONS
#undef GPUABI_FROM_INTEGER
#undef GPUABI_TRUNCATED
#undef GPUABI_ARITHMETIC
#undef GPUABI_ROUNDINGS
#undef GPUABI_ROUNDED
