// The half-precision types and their conversions, for kernels and for plain C++.
#pragma once

#ifndef __CUDACC_RTC__
#include "vector_functions.h"
#endif

#define GPUABI_HALF_FUNCTION __host__ __device__ __forceinline__

namespace __gpuabi {
namespace binary16 {

enum class Rounding { rn, rz, ru, rd };

template <class To, class From>
GPUABI_HALF_FUNCTION To reinterpreted(From from) {
    union {
        From from;
        To to;
    } both{from};
    return both.to;
}

GPUABI_HALF_FUNCTION unsigned short fromDouble(double value, Rounding mode = Rounding::rn) {
    const auto bits = reinterpreted<unsigned long long>(value);
    const unsigned sign = bits >> 48 & 0x8000;
    const int exponent = static_cast<int>(bits >> 52 & 0x7FF) - 1023;
    const unsigned long long fraction = bits & ((1ULL << 52) - 1);
    if (exponent == 1024) {
        return fraction != 0 ? 0x7FFF : sign | 0x7C00;
    }
    const bool goesAway = mode == (sign != 0 ? Rounding::rd : Rounding::ru);
    if (exponent > 15) {
        return sign | (mode == Rounding::rn || goesAway ? 0x7C00 : 0x7BFF);
    }
    const int dropped = exponent >= -14 ? 42 : exponent > -30 ? 28 - exponent : 58;
    const unsigned long long significand = exponent > -1023 ? fraction | 1ULL << 52 : fraction;
    const unsigned long long rest = significand & ((1ULL << dropped) - 1);
    // The leading bit adds one to the exponent, and so does a carry out of the fraction.
    const unsigned kept = (exponent >= -14 ? (exponent + 14) << 10 : 0) +
                          static_cast<unsigned>(significand >> dropped);
    const bool isNearerAbove = rest + (kept & 1) > 1ULL << (dropped - 1);
    return sign | (kept + (mode == Rounding::rn ? isNearerAbove : goesAway && rest != 0));
}

GPUABI_HALF_FUNCTION unsigned short fromFloat(float value) {
#if defined(GPUABI_PTX)
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
#elif defined(GPUABI_TARGET_AMD)
    return reinterpreted<unsigned short>(static_cast<_Float16>(value));
#else
    return fromDouble(value);
#endif
}

GPUABI_HALF_FUNCTION float toFloat(unsigned short bits) {
#if defined(GPUABI_PTX)
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
#elif defined(GPUABI_TARGET_AMD)
    return reinterpreted<_Float16>(bits);
#else
    const unsigned magnitude = bits & 0x7FFFU;
    const unsigned bias = magnitude >= 0x7C00 ? 255 - 31 : 127 - 15;
    const float value = magnitude < 0x400 ? static_cast<float>(magnitude) / (1 << 24)
                                          : reinterpreted<float>((magnitude << 13) + (bias << 23));
    return bits > 0x7FFF ? -value : value;
#endif
}

} // namespace binary16
} // namespace __gpuabi

struct __half_raw {
    unsigned short x;
};

struct alignas(4) __half2_raw {
    unsigned short x, y;
};

struct __half {
    __half() = default;
    GPUABI_HALF_FUNCTION constexpr __half(__half_raw raw) : __x(raw.x) {}
    GPUABI_HALF_FUNCTION __half(float value) : __x(__gpuabi::binary16::fromFloat(value)) {}
    GPUABI_HALF_FUNCTION __half(double value) : __x(__gpuabi::binary16::fromDouble(value)) {}

    // Only an integer has a remainder. Each one that is finite as a half is exact as a float.
    template <class Integer, class = decltype(Integer() % 1), class = decltype(float(Integer()))>
    GPUABI_HALF_FUNCTION __half(Integer value) : __half(static_cast<float>(value)) {}

    GPUABI_HALF_FUNCTION operator float() const { return __gpuabi::binary16::toFloat(__x); }
    GPUABI_HALF_FUNCTION operator __half_raw() const { return {__x}; }

    unsigned short __x;
};

struct alignas(4) __half2 {
    __half2() = default;
    GPUABI_HALF_FUNCTION constexpr __half2(__half low, __half high) : x(low), y(high) {}
    GPUABI_HALF_FUNCTION constexpr __half2(__half2_raw raw)
        : x(__half_raw{raw.x}), y(__half_raw{raw.y}) {}
    GPUABI_HALF_FUNCTION operator __half2_raw() const { return {x.__x, y.__x}; }

    __half x, y;
};

typedef __half half;
typedef __half2 half2;

#define GPUABI_CONVERSION(To, name, From, result)                                                  \
    GPUABI_HALF_FUNCTION To name(From a) {                                                         \
        return result;                                                                             \
    }
#define GPUABI_PAIRING(name, From, low, high)                                                      \
    GPUABI_HALF_FUNCTION __half2 name(From a, From b) {                                            \
        return __half2(low, high);                                                                 \
    }
#define GPUABI_ROUNDED(mode, name, From)                                                           \
    GPUABI_CONVERSION(__half, name##_##mode, From,                                                 \
                      __half_raw{__gpuabi::binary16::fromDouble(                                   \
                          static_cast<double>(a), __gpuabi::binary16::Rounding::mode)})
#define GPUABI_ROUNDINGS(name, From)                                                               \
    GPUABI_CONVERSION(__half, name##_rn, From, a)                                                  \
    GPUABI_ROUNDED(rz, name, From)                                                                 \
    GPUABI_ROUNDED(ru, name, From)                                                                 \
    GPUABI_ROUNDED(rd, name, From)

GPUABI_ROUNDINGS(__float2half, float)
GPUABI_ROUNDINGS(__short2half, short)
GPUABI_ROUNDINGS(__ushort2half, unsigned short)
GPUABI_ROUNDINGS(__int2half, int)
GPUABI_ROUNDINGS(__uint2half, unsigned)
GPUABI_ROUNDINGS(__ll2half, long long)
GPUABI_ROUNDINGS(__ull2half, unsigned long long)
GPUABI_CONVERSION(__half, __float2half, float, a)
GPUABI_CONVERSION(__half, __double2half, double, a)
GPUABI_CONVERSION(float, __half2float, __half, a)
GPUABI_CONVERSION(short, __half_as_short, __half, static_cast<short>(a.__x))
GPUABI_CONVERSION(unsigned short, __half_as_ushort, __half, a.__x)
GPUABI_CONVERSION(__half, __short_as_half, short, __half_raw{static_cast<unsigned short>(a)})
GPUABI_CONVERSION(__half, __ushort_as_half, unsigned short, __half_raw{a})
GPUABI_CONVERSION(__half2, __half2half2, __half, __half2(a, a))
GPUABI_CONVERSION(__half2, __float2half2_rn, float, __half2half2(a))
GPUABI_CONVERSION(__half2, __float22half2_rn, float2, __half2(a.x, a.y))
GPUABI_CONVERSION(float2, __half22float2, __half2, make_float2(a.x, a.y))
GPUABI_CONVERSION(float, __low2float, __half2, a.x)
GPUABI_CONVERSION(float, __high2float, __half2, a.y)
GPUABI_CONVERSION(__half, __low2half, __half2, a.x)
GPUABI_CONVERSION(__half, __high2half, __half2, a.y)
GPUABI_CONVERSION(__half2, __low2half2, __half2, __half2(a.x, a.x))
GPUABI_CONVERSION(__half2, __high2half2, __half2, __half2(a.y, a.y))
GPUABI_CONVERSION(__half2, __lowhigh2highlow, __half2, __half2(a.y, a.x))
GPUABI_PAIRING(make_half2, __half, a, b)
GPUABI_PAIRING(__halves2half2, __half, a, b)
GPUABI_PAIRING(__floats2half2_rn, float, a, b)
GPUABI_PAIRING(__lows2half2, __half2, a.x, b.x)
GPUABI_PAIRING(__highs2half2, __half2, a.y, b.y)

#undef GPUABI_ROUNDINGS
#undef GPUABI_ROUNDED
#undef GPUABI_PAIRING
#undef GPUABI_CONVERSION
