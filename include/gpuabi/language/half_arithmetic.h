// Arithmetic and comparisons in half precision, for kernels and for plain C++. A float has enough
// bits that rounding its result again gives the correctly rounded half.
#pragma once

#include "half_types.h"

#if defined(GPUABI_PTX) && (__CUDA_ARCH__ >= 530 || GPUABI_NVIDIA_ARCH >= 530)
#define GPUABI_HALF_INSTRUCTIONS
#endif

namespace __gpuabi {
namespace binary16 {

GPUABI_HALF_FUNCTION unsigned packed(__half2 pair) {
    return pair.x.__x | static_cast<unsigned>(pair.y.__x) << 16;
}

GPUABI_HALF_FUNCTION __half2 unpacked(unsigned bits) {
    return __half2_raw{static_cast<unsigned short>(bits), static_cast<unsigned short>(bits >> 16)};
}

GPUABI_HALF_FUNCTION __half saturated(float value) {
    return value > 0 ? (value < 1 ? value : 1) : 0;
}

} // namespace binary16
} // namespace __gpuabi

#define GPUABI_FOR_PAIRS(name, ofOne)                                                              \
    GPUABI_HALF_FUNCTION __half2 name(__half2 a, __half2 b) {                                      \
        return __half2(ofOne(a.x, b.x), ofOne(a.y, b.y));                                          \
    }
#define GPUABI_THROUGH_FLOAT(name, pairName, result)                                               \
    GPUABI_HALF_FUNCTION __half name(__half left, __half right) {                                  \
        const float a = left, b = right;                                                           \
        return result;                                                                             \
    }                                                                                              \
    GPUABI_FOR_PAIRS(pairName, name)

#ifdef GPUABI_HALF_INSTRUCTIONS
#define GPUABI_OPERATION(name, sign)                                                               \
    GPUABI_HALF_FUNCTION __half __h##name(__half a, __half b) {                                    \
        asm(#name ".rn.f16 %0, %0, %1;" : "+h"(a.__x) : "h"(b.__x));                               \
        return a;                                                                                  \
    }                                                                                              \
    GPUABI_HALF_FUNCTION __half2 __h##name##2(__half2 a, __half2 b) {                              \
        unsigned bits = __gpuabi::binary16::packed(a);                                             \
        asm(#name ".rn.f16x2 %0, %0, %1;" : "+r"(bits) : "r"(__gpuabi::binary16::packed(b)));      \
        return __gpuabi::binary16::unpacked(bits);                                                 \
    }
#else
#define GPUABI_OPERATION(name, sign) GPUABI_THROUGH_FLOAT(__h##name, __h##name##2, a sign b)
#endif

#define GPUABI_WITH_VARIANTS(name, sign)                                                           \
    GPUABI_OPERATION(name, sign)                                                                   \
    GPUABI_THROUGH_FLOAT(__h##name##_rn, __h##name##2_rn, a sign b)                                \
    GPUABI_THROUGH_FLOAT(__h##name##_sat, __h##name##2_sat, __gpuabi::binary16::saturated(a sign b))

GPUABI_WITH_VARIANTS(add, +)
GPUABI_WITH_VARIANTS(sub, -)
GPUABI_WITH_VARIANTS(mul, *)
GPUABI_THROUGH_FLOAT(__hdiv, __h2div, a / b)
GPUABI_THROUGH_FLOAT(__hmin, __hmin2, b < a || a != a || (a == b && right.__x > 0x7FFF) ? b : a)
GPUABI_THROUGH_FLOAT(__hmax, __hmax2, a < b || a != a || (a == b && left.__x > 0x7FFF) ? b : a)

GPUABI_HALF_FUNCTION __half __hfma(__half a, __half b, __half c) {
#if defined(GPUABI_HALF_INSTRUCTIONS)
    asm("fma.rn.f16 %0, %0, %1, %2;" : "+h"(a.__x) : "h"(b.__x), "h"(c.__x));
    return a;
#elif defined(GPUABI_TARGET_AMD)
    return __builtin_bit_cast(__half, __builtin_fmaf16(__builtin_bit_cast(_Float16, a),
                                                       __builtin_bit_cast(_Float16, b),
                                                       __builtin_bit_cast(_Float16, c)));
#else
    return static_cast<double>(__half2float(a)) * __half2float(b) + __half2float(c);
#endif
}

GPUABI_HALF_FUNCTION __half2 __hfma2(__half2 a, __half2 b, __half2 c) {
#ifdef GPUABI_HALF_INSTRUCTIONS
    using __gpuabi::binary16::packed;
    unsigned bits = packed(a);
    asm("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(bits) : "r"(packed(b)), "r"(packed(c)));
    return __gpuabi::binary16::unpacked(bits);
#else
    return __half2(__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y));
#endif
}

GPUABI_HALF_FUNCTION __half __hfma_sat(__half a, __half b, __half c) {
    return __gpuabi::binary16::saturated(__hfma(a, b, c));
}

GPUABI_HALF_FUNCTION __half2 __hfma2_sat(__half2 a, __half2 b, __half2 c) {
    return __half2(__hfma_sat(a.x, b.x, c.x), __hfma_sat(a.y, b.y, c.y));
}

#define GPUABI_ON_SIGN(name, bits)                                                                 \
    GPUABI_HALF_FUNCTION __half name(__half a) {                                                   \
        return __ushort_as_half(bits);                                                             \
    }                                                                                              \
    GPUABI_HALF_FUNCTION __half2 name##2(__half2 a) {                                              \
        return __half2(name(a.x), name(a.y));                                                      \
    }

GPUABI_ON_SIGN(__hneg, a.__x ^ 0x8000)
GPUABI_ON_SIGN(__habs, a.__x & 0x7FFF)

GPUABI_HALF_FUNCTION bool __hisnan(__half a) {
    return __habs(a).__x > 0x7C00;
}

GPUABI_HALF_FUNCTION __half2 __hisnan2(__half2 a) {
    return __half2(__hisnan(a.x), __hisnan(a.y));
}

GPUABI_HALF_FUNCTION int __hisinf(__half a) {
    return (a.__x == 0x7C00) - (a.__x == 0xFC00);
}

// A comparison whose name ends in u is also true if an operand is NaN. Of pairs, one with a b in
// its name is true if it holds for both halves, and the other gives 1 or 0 for each.
#define GPUABI_COMPARISON(name, result)                                                            \
    GPUABI_HALF_FUNCTION bool __h##name(__half left, __half right) {                               \
        const float a = left, b = right;                                                           \
        return result;                                                                             \
    }                                                                                              \
    GPUABI_HALF_FUNCTION bool __hb##name##2(__half2 a, __half2 b) {                                \
        return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                         \
    }                                                                                              \
    GPUABI_FOR_PAIRS(__h##name##2, __h##name)
#define GPUABI_COMPARISONS(name, opposite, result)                                                 \
    GPUABI_COMPARISON(name, result) GPUABI_COMPARISON(opposite##u, !(result))

GPUABI_COMPARISONS(eq, ne, a == b)
GPUABI_COMPARISONS(ne, eq, (a < b || b < a))
GPUABI_COMPARISONS(lt, ge, a < b)
GPUABI_COMPARISONS(le, gt, a <= b)
GPUABI_COMPARISONS(gt, le, a > b)
GPUABI_COMPARISONS(ge, lt, a >= b)

#define GPUABI_OPERATOR(Value, sign, function)                                                     \
    GPUABI_HALF_FUNCTION Value operator sign(const Value &a, const Value &b) {                     \
        return function(a, b);                                                                     \
    }                                                                                              \
    GPUABI_HALF_FUNCTION Value &operator sign##=(Value & a, const Value & b) {                     \
        return a = function(a, b);                                                                 \
    }
#define GPUABI_RELATION(Value, sign, function)                                                     \
    GPUABI_HALF_FUNCTION bool operator sign(const Value &a, const Value &b) {                      \
        return function(a, b);                                                                     \
    }
#define GPUABI_STEP(Value, twice, sign, one)                                                       \
    GPUABI_HALF_FUNCTION Value &operator twice(Value & a) {                                        \
        return a = a sign one;                                                                     \
    }                                                                                              \
    GPUABI_HALF_FUNCTION Value operator twice(Value &a, int) {                                     \
        const Value before = a;                                                                    \
        twice a;                                                                                   \
        return before;                                                                             \
    }
#define GPUABI_OPERATORS(Value, two, both, divide, one)                                            \
    GPUABI_OPERATOR(Value, +, __hadd##two)                                                         \
    GPUABI_OPERATOR(Value, -, __hsub##two)                                                         \
    GPUABI_OPERATOR(Value, *, __hmul##two)                                                         \
    GPUABI_OPERATOR(Value, /, divide)                                                              \
    GPUABI_RELATION(Value, ==, __h##both##eq##two)                                                 \
    GPUABI_RELATION(Value, !=, __h##both##neu##two)                                                \
    GPUABI_RELATION(Value, <, __h##both##lt##two)                                                  \
    GPUABI_RELATION(Value, <=, __h##both##le##two)                                                 \
    GPUABI_RELATION(Value, >, __h##both##gt##two)                                                  \
    GPUABI_RELATION(Value, >=, __h##both##ge##two)                                                 \
    GPUABI_STEP(Value, ++, +, one)                                                                 \
    GPUABI_STEP(Value, --, -, one)                                                                 \
    GPUABI_HALF_FUNCTION Value operator+(const Value &a) {                                         \
        return a;                                                                                  \
    }                                                                                              \
    GPUABI_HALF_FUNCTION Value operator-(const Value &a) {                                         \
        return __hneg##two(a);                                                                     \
    }

#if !defined(__CUDA_NO_HALF_OPERATORS__) && !defined(__HIP_NO_HALF_OPERATORS__)
GPUABI_OPERATORS(__half, , , __hdiv, __half(1))
#endif
#if !defined(__CUDA_NO_HALF2_OPERATORS__) && !defined(__HIP_NO_HALF_OPERATORS__)
GPUABI_OPERATORS(__half2, 2, b, __h2div, __half2(1, 1))
#endif

#undef GPUABI_OPERATORS
#undef GPUABI_STEP
#undef GPUABI_RELATION
#undef GPUABI_OPERATOR
#undef GPUABI_COMPARISONS
#undef GPUABI_COMPARISON
#undef GPUABI_ON_SIGN
#undef GPUABI_WITH_VARIANTS
#undef GPUABI_OPERATION
#undef GPUABI_THROUGH_FLOAT
#undef GPUABI_FOR_PAIRS
#undef GPUABI_HALF_INSTRUCTIONS
