// The atomic functions that HIP has and CUDA lacks. They are written on CUDA's, so NVRTC gets them
// too.
#pragma once

#include "traits.h"

#ifndef __CUDACC_RTC__
#include "atomics.h"
#endif

// A NaN replaces nothing, and nothing replaces it.
#define GPUABI_EXTREME(name, scope, T, isBetter)                                                   \
    GPUABI_REPLACEABLE GPUABI_DEVICE T name##scope(T *address, T value) {                          \
        typedef __gpuabi::BitsOf<T> Bits;                                                          \
        Bits *const word = reinterpret_cast<Bits *>(address);                                      \
        for (Bits old = *static_cast<volatile Bits *>(word);;) {                                   \
            const Bits found = value isBetter __gpuabi::bitCast<T>(old)                            \
                                   ? atomicCAS##scope(word, old, __gpuabi::bitCast<Bits>(value))   \
                                   : old;                                                          \
            if (found == old) {                                                                    \
                return __gpuabi::bitCast<T>(old);                                                  \
            }                                                                                      \
            old = found;                                                                           \
        }                                                                                          \
    }
#define GPUABI_REAL_ATOMICS(T)                                                                     \
    GPUABI_EXTREME(atomicMin, , T, <)                                                              \
    GPUABI_EXTREME(atomicMax, , T, >)                                                              \
    GPUABI_EXTREME(atomicMin, _system, T, <)                                                       \
    GPUABI_EXTREME(atomicMax, _system, T, >)                                                       \
    GPUABI_REPLACEABLE GPUABI_DEVICE T safeAtomicAdd(T *address, T value) {                        \
        return atomicAdd(address, value);                                                          \
    }

#if !defined(__CUDACC_RTC__) || __CUDA_ARCH__ >= 600
GPUABI_REAL_ATOMICS(float)
GPUABI_REAL_ATOMICS(double)

// On AMD's GPUs this is the hardware's instruction, which does not work on fine-grained memory.
template <class T>
GPUABI_DEVICE T unsafeAtomicAdd(T *address, __gpuabi::Converted<T> value) {
#if defined(GPUABI_TARGET_AMD) && __clang_major__ >= 21
    [[clang::atomic(no_fine_grained_memory, no_remote_memory, ignore_denormal_mode)]] {
        return __hip_atomic_fetch_add(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    }
#elif defined(GPUABI_TARGET_AMD) && defined(__gfx90a__)
    if (__gpuabi::IsAmong<T, double>::value) {
        return __builtin_amdgcn_flat_atomic_fadd_f64(reinterpret_cast<double *>(address), value);
    }
#endif
    return atomicAdd(address, value);
}
#endif

#undef GPUABI_REAL_ATOMICS
#undef GPUABI_EXTREME

#ifdef __CUDACC_RTC__
// NVRTC has most atomics for only one type of 64 bits, to which these convert the others.
#define GPUABI_BY_WAY_OF(Word, T, name)                                                            \
    GPUABI_REPLACEABLE GPUABI_DEVICE T name(T *address, T value) {                                 \
        return __gpuabi::bitCast<T>(                                                               \
            name(reinterpret_cast<Word *>(address), __gpuabi::bitCast<Word>(value)));              \
    }
#define GPUABI_SWAP_AND_SUBTRACT(T)                                                                \
    GPUABI_REPLACEABLE GPUABI_DEVICE T atomicCAS(T *address, T expected, T value) {                \
        typedef __gpuabi::BitsOf<T> Bits;                                                          \
        return __gpuabi::bitCast<T>(atomicCAS(reinterpret_cast<Bits *>(address),                   \
                                              __gpuabi::bitCast<Bits>(expected),                   \
                                              __gpuabi::bitCast<Bits>(value)));                    \
    }                                                                                              \
    GPUABI_SUBTRACT(T)
#define GPUABI_SUBTRACT(T)                                                                         \
    GPUABI_REPLACEABLE GPUABI_DEVICE T atomicSub(T *address, T value) {                            \
        return atomicAdd(address, 0 - value);                                                      \
    }
#define GPUABI_WIDE_ATOMICS(T, Ordered)                                                            \
    GPUABI_BY_WAY_OF(unsigned long long, T, atomicAdd)                                             \
    GPUABI_BY_WAY_OF(unsigned long long, T, atomicExch)                                            \
    GPUABI_SWAP_AND_SUBTRACT(T)                                                                    \
    GPUABI_BY_WAY_OF(unsigned long long, T, atomicAnd)                                             \
    GPUABI_BY_WAY_OF(unsigned long long, T, atomicOr)                                              \
    GPUABI_BY_WAY_OF(unsigned long long, T, atomicXor)                                             \
    GPUABI_BY_WAY_OF(Ordered, T, atomicMin)                                                        \
    GPUABI_BY_WAY_OF(Ordered, T, atomicMax)

GPUABI_WIDE_ATOMICS(long, long long)
GPUABI_WIDE_ATOMICS(long long, long long)
GPUABI_WIDE_ATOMICS(unsigned long, unsigned long long)
GPUABI_SUBTRACT(unsigned long long)
GPUABI_SWAP_AND_SUBTRACT(float)
GPUABI_BY_WAY_OF(unsigned long long, double, atomicExch)
#if __CUDA_ARCH__ >= 600
GPUABI_SWAP_AND_SUBTRACT(double)
#endif

#undef GPUABI_WIDE_ATOMICS
#undef GPUABI_SUBTRACT
#undef GPUABI_SWAP_AND_SUBTRACT
#undef GPUABI_BY_WAY_OF
#endif
