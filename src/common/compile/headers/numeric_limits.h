// Stands in for <limits> in kernels that are compiled at run time.
#pragma once

#include <float.h>
#include <gpuabi/language/traits.h>

#define GPUABI_LIMIT(name, ...)                                                                    \
    static __device__ constexpr Value name() noexcept {                                            \
        return __VA_ARGS__;                                                                        \
    }

// Older versions of NVRTC have no constant expression for these.
#if defined(__CUDACC_RTC__) && __CUDACC_VER_MAJOR__ < 13
#define GPUABI_FROM_BITS(name, single, twice)                                                      \
    static __device__ Value name() noexcept {                                                      \
        return sizeof(Value) == 4 ? __uint_as_float(single) : __longlong_as_double(twice);         \
    }
#else
#define GPUABI_FROM_BITS(name, single, twice)                                                      \
    GPUABI_LIMIT(name, __builtin_bit_cast(                                                         \
                           Value, __gpuabi::BitsOf<Value>(sizeof(Value) == 4 ? single : twice)))
#endif

namespace __gpuabi {

template <class Value, bool isInteger = IsInteger<Value>::value,
          bool isNumber = IsNumber<Value>::value>
struct Limits {
    static constexpr bool is_specialized = false;
};

template <class Value>
struct Limits<Value, true, true> {
    static constexpr bool is_specialized = true, is_integer = true, is_exact = true;
    static constexpr bool is_bounded = true, is_iec559 = false;
    static constexpr bool has_infinity = false, has_quiet_NaN = false, has_signaling_NaN = false;
    static constexpr bool is_signed = Value(-1) < Value(1) && !IsAmong<Value, bool>::value;
    static constexpr int radix = 2;
    static constexpr int digits = IsAmong<Value, bool>::value ? 1 : 8 * sizeof(Value) - is_signed;
    static constexpr int digits10 = digits * 30103 / 100000, max_digits10 = 0;

    GPUABI_LIMIT(max, Value(~0ULL >> (64 - digits)))
    GPUABI_LIMIT(min, Value(is_signed ? ~(~0ULL >> (64 - digits)) : 0))
    GPUABI_LIMIT(lowest, min())
    GPUABI_LIMIT(epsilon, 0)
    GPUABI_LIMIT(round_error, 0)
    GPUABI_LIMIT(denorm_min, 0)
    GPUABI_LIMIT(infinity, 0)
    GPUABI_LIMIT(quiet_NaN, 0)
    GPUABI_LIMIT(signaling_NaN, 0)
};

#define GPUABI_OF_REAL(name) (sizeof(Value) == 4 ? FLT_##name : DBL_##name)

template <class Value>
struct Limits<Value, false, true> {
    static constexpr bool is_specialized = true, is_integer = false, is_exact = false;
    static constexpr bool is_bounded = true, is_iec559 = true, is_signed = true;
    static constexpr bool has_infinity = true, has_quiet_NaN = true, has_signaling_NaN = true;
    static constexpr int radix = 2;
    static constexpr int digits = GPUABI_OF_REAL(MANT_DIG);
    static constexpr int digits10 = GPUABI_OF_REAL(DIG);
    static constexpr int max_digits10 = GPUABI_OF_REAL(DECIMAL_DIG);
    static constexpr int min_exponent = GPUABI_OF_REAL(MIN_EXP);
    static constexpr int max_exponent = GPUABI_OF_REAL(MAX_EXP);
    static constexpr int min_exponent10 = GPUABI_OF_REAL(MIN_10_EXP);
    static constexpr int max_exponent10 = GPUABI_OF_REAL(MAX_10_EXP);

    GPUABI_LIMIT(max, Value(GPUABI_OF_REAL(MAX)))
    GPUABI_LIMIT(min, Value(GPUABI_OF_REAL(MIN)))
    GPUABI_LIMIT(lowest, -max())
    GPUABI_LIMIT(epsilon, Value(GPUABI_OF_REAL(EPSILON)))
    GPUABI_LIMIT(round_error, 0.5)
    GPUABI_LIMIT(denorm_min, Value(GPUABI_OF_REAL(TRUE_MIN)))
    GPUABI_FROM_BITS(infinity, 0x7F800000, 0x7FF0000000000000)
    GPUABI_FROM_BITS(quiet_NaN, 0x7FC00000, 0x7FF8000000000000)
    GPUABI_FROM_BITS(signaling_NaN, 0x7FA00000, 0x7FF4000000000000)
};

} // namespace __gpuabi

namespace std {

template <class Value>
struct numeric_limits : __gpuabi::Limits<Value> {};
template <class Value>
struct numeric_limits<const Value> : numeric_limits<Value> {};

} // namespace std

#undef GPUABI_OF_REAL
#undef GPUABI_FROM_BITS
#undef GPUABI_LIMIT
