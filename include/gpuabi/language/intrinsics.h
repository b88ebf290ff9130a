// CUDA's intrinsic functions on bits and integers, and its loads and stores with cache hints.
#pragma once

#include "target.h"

namespace __gpuabi {

GPUABI_DEVICE unsigned long long joined(unsigned high, unsigned low) {
    return static_cast<unsigned long long>(high) << 32 | low;
}

GPUABI_DEVICE unsigned signExtended24(int x) {
    return static_cast<int>(static_cast<unsigned>(x) << 8) >> 8;
}

} // namespace __gpuabi

GPUABI_DEVICE int __popc(unsigned x) {
    return __builtin_popcount(x);
}
GPUABI_DEVICE int __popcll(unsigned long long x) {
    return __builtin_popcountll(x);
}
GPUABI_DEVICE int __clz(int x) {
    return x == 0 ? 32 : __builtin_clz(x);
}
GPUABI_DEVICE int __clzll(long long x) {
    return x == 0 ? 64 : __builtin_clzll(x);
}
GPUABI_DEVICE int __ffs(int x) {
    return __builtin_ffs(x);
}
GPUABI_DEVICE int __ffsll(long long x) {
    return __builtin_ffsll(x);
}
GPUABI_DEVICE unsigned __brev(unsigned x) {
    return __builtin_bitreverse32(x);
}
GPUABI_DEVICE unsigned long long __brevll(unsigned long long x) {
    return __builtin_bitreverse64(x);
}

// Finds the nth set bit from `base`, counting upwards, or downwards for a negative n.
GPUABI_DEVICE unsigned __fns(unsigned mask, unsigned base, int n) {
    for (unsigned place = base; place < 32; place += n < 0 ? -1 : 1) {
        const bool isSet = mask >> place & 1;
        if (n == 0 || (isSet && (n == 1 || n == -1))) {
            return isSet ? place : ~0U;
        }
        n -= n < 0 ? -isSet : isSet;
    }
    return ~0U;
}

GPUABI_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
#ifdef GPUABI_TARGET_NVIDIA
    return __nvvm_prmt(low, high, selector & 0x7777);
#else
    unsigned result = 0;
    for (int place = 0; place < 4; ++place) {
        const unsigned chosen = selector >> 4 * place & 7;
        result |= (__gpuabi::joined(high, low) >> 8 * chosen & 0xFF) << 8 * place;
    }
    return result;
#endif
}

GPUABI_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return __gpuabi::joined(high, low) << (shift & 31) >> 32;
}
GPUABI_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return __gpuabi::joined(high, low) >> (shift & 31);
}
GPUABI_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return shift < 32 ? __funnelshift_l(low, high, shift) : low;
}
GPUABI_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return shift < 32 ? __funnelshift_r(low, high, shift) : high;
}

GPUABI_DEVICE int __mul24(int x, int y) {
    return __gpuabi::signExtended24(x) * __gpuabi::signExtended24(y);
}
GPUABI_DEVICE unsigned __umul24(unsigned x, unsigned y) {
    return (x & 0xFFFFFF) * (y & 0xFFFFFF);
}
GPUABI_DEVICE int __mulhi(int x, int y) {
    return static_cast<long long>(x) * y >> 32;
}
GPUABI_DEVICE unsigned __umulhi(unsigned x, unsigned y) {
    return static_cast<unsigned long long>(x) * y >> 32;
}
GPUABI_DEVICE long long __mul64hi(long long x, long long y) {
#ifdef GPUABI_TARGET_NVIDIA
    return __nvvm_mulhi_ll(x, y);
#else
    return static_cast<__int128_t>(x) * y >> 64;
#endif
}
GPUABI_DEVICE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
#ifdef GPUABI_TARGET_NVIDIA
    return __nvvm_mulhi_ull(x, y);
#else
    return static_cast<__uint128_t>(x) * y >> 64;
#endif
}

GPUABI_DEVICE int __hadd(int x, int y) {
    return (x & y) + ((x ^ y) >> 1);
}
GPUABI_DEVICE int __rhadd(int x, int y) {
    return (x | y) - ((x ^ y) >> 1);
}
GPUABI_DEVICE unsigned __uhadd(unsigned x, unsigned y) {
    return (x & y) + ((x ^ y) >> 1);
}
GPUABI_DEVICE unsigned __urhadd(unsigned x, unsigned y) {
    return (x | y) - ((x ^ y) >> 1);
}
GPUABI_DEVICE unsigned __sad(int x, int y, unsigned sum) {
    return x < y ? sum + y - x : sum + x - y;
}
GPUABI_DEVICE unsigned __usad(unsigned x, unsigned y, unsigned sum) {
    return x < y ? sum + y - x : sum + x - y;
}

#define GPUABI_DOT_PRODUCT(T, Byte)                                                                \
    GPUABI_REPLACEABLE GPUABI_DEVICE T __dp4a(T x, T y, T sum) {                                   \
        for (int shift = 0; shift < 32; shift += 8) {                                              \
            sum = static_cast<unsigned>(sum) +                                                     \
                  static_cast<Byte>(x >> shift) * static_cast<Byte>(y >> shift);                   \
        }                                                                                          \
        return sum;                                                                                \
    }
GPUABI_DOT_PRODUCT(int, signed char)
GPUABI_DOT_PRODUCT(unsigned, unsigned char)
#undef GPUABI_DOT_PRODUCT

#define GPUABI_REINTERPRET(name, To, From)                                                         \
    GPUABI_DEVICE To name(From x) {                                                                \
        return __builtin_bit_cast(To, x);                                                          \
    }
GPUABI_REINTERPRET(__float_as_int, int, float)
GPUABI_REINTERPRET(__float_as_uint, unsigned, float)
GPUABI_REINTERPRET(__int_as_float, float, int)
GPUABI_REINTERPRET(__uint_as_float, float, unsigned)
GPUABI_REINTERPRET(__double_as_longlong, long long, double)
GPUABI_REINTERPRET(__longlong_as_double, double, long long)
#undef GPUABI_REINTERPRET

GPUABI_DEVICE int __double2hiint(double x) {
    return __double_as_longlong(x) >> 32;
}
GPUABI_DEVICE int __double2loint(double x) {
    return __double_as_longlong(x);
}
GPUABI_DEVICE double __hiloint2double(int high, int low) {
    return __longlong_as_double(__gpuabi::joined(high, low));
}

GPUABI_DEVICE float __saturatef(float x) {
    return x > 0 ? (x < 1 ? x : 1) : 0;
}

GPUABI_DEVICE float __fdividef(float x, float y) {
#if defined(GPUABI_TARGET_NVIDIA)
    return __nvvm_div_approx_f(x, y);
#elif defined(GPUABI_TARGET_AMD)
    return x * __builtin_amdgcn_rcpf(y);
#else
    return x / y;
#endif
}

GPUABI_DEVICE float fdividef(float x, float y) {
    return x / y;
}

namespace __gpuabi {

// The widest unit, up to 16 bytes, in which a T can be moved.
template <Size alignment>
struct Unit {
    typedef int Type __attribute__((ext_vector_type(4), may_alias));
};
#define GPUABI_UNIT(alignment, T, ...)                                                             \
    template <>                                                                                    \
    struct Unit<alignment> {                                                                       \
        typedef T Type __attribute__((__VA_ARGS__));                                               \
    };
GPUABI_UNIT(1, char, may_alias)
GPUABI_UNIT(2, short, may_alias)
GPUABI_UNIT(4, int, may_alias)
GPUABI_UNIT(8, long long, may_alias)
#undef GPUABI_UNIT

struct CoherentLoad {
    template <class T>
    GPUABI_DEVICE T from(const T *address) {
        return *static_cast<const volatile T *>(address);
    }
};

template <class Load, class T>
GPUABI_DEVICE T loadBy(const T *address) {
    typedef typename Unit<alignof(T)>::Type Piece;
    union Value {
        GPUABI_METHOD Value() {}
        Piece pieces[sizeof(T) / sizeof(Piece)];
        T whole;
    } value;
    for (Size piece = 0; piece < sizeof(T) / sizeof(Piece); ++piece) {
        value.pieces[piece] = Load::from(reinterpret_cast<const Piece *>(address) + piece);
    }
    return value.whole;
}

#ifdef GPUABI_TARGET_NVIDIA
struct ReadOnlyLoad {
    GPUABI_DEVICE char from(const char *address) { return __nvvm_ldg_c(address); }
    GPUABI_DEVICE short from(const short *address) { return __nvvm_ldg_s(address); }
    GPUABI_DEVICE int from(const int *address) { return __nvvm_ldg_i(address); }
    GPUABI_DEVICE long long from(const long long *address) { return __nvvm_ldg_ll(address); }
    GPUABI_DEVICE Unit<16>::Type from(const Unit<16>::Type *address) {
        return __nvvm_ldg_i4(address);
    }
};
#endif

} // namespace __gpuabi

// The empty pack makes a program's own template the better match.
template <class T, class... None>
GPUABI_DEVICE T __ldg(const T *address, None...) {
#ifdef GPUABI_TARGET_NVIDIA
    return __gpuabi::loadBy<__gpuabi::ReadOnlyLoad>(address);
#else
    return *address;
#endif
}

// These two must not find a stale value in the nearest cache. The other hints affect only speed.
#define GPUABI_LOAD(name, value)                                                                   \
    template <class T>                                                                             \
    GPUABI_DEVICE T name(const T *address) {                                                       \
        return value;                                                                              \
    }
GPUABI_LOAD(__ldcg, __gpuabi::loadBy<__gpuabi::CoherentLoad>(address))
GPUABI_LOAD(__ldcv, __gpuabi::loadBy<__gpuabi::CoherentLoad>(address))
GPUABI_LOAD(__ldca, *address)
GPUABI_LOAD(__ldcs, *address)
GPUABI_LOAD(__ldlu, *address)
#undef GPUABI_LOAD

#define GPUABI_STORE(name)                                                                         \
    template <class T>                                                                             \
    GPUABI_DEVICE void name(T *address, __gpuabi::Converted<T> value) {                            \
        *address = value;                                                                          \
    }
GPUABI_STORE(__stcg)
GPUABI_STORE(__stcs)
GPUABI_STORE(__stwb)
GPUABI_STORE(__stwt)
#undef GPUABI_STORE
