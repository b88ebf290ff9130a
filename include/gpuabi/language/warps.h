// Shuffles, votes, matches and reductions within a warp. CUDA's spellings end in _sync and take a
// mask of the lanes that take part. In HIP's, all active lanes take part.
#pragma once

#include "target.h"

#ifndef __CUDACC_RTC__
#include "intrinsics.h"
#endif

namespace __gpuabi {

#if GPUABI_LANES == 64
// A mask of 32 bits would silently leave out half of the warp. gpuModuleCompile looks for this
// name in the compiler's log, to learn that the source was written for 32 lanes.
template <class T>
struct GpuabiNarrowMask {
    static_assert(sizeof(T) == 8, "a warp has 64 lanes here, so a mask needs 64 bits. Widen the "
                                  "mask, or ask for 32 lanes: see gpuabi-kernels(7)");
};

struct Members {
    template <class T>
    GPUABI_METHOD Members(T lanes, GpuabiNarrowMask<T> = {}) : lanes(lanes) {}
    GPUABI_METHOD operator Mask() const { return lanes; }

    Mask lanes;
};
#else
typedef Mask Members;
#endif

#if GPUABI_LANES == 64 && defined(GPUABI_WARP_SIZE_FROM_SOURCE)
// Both languages have __activemask. A source that does anything with it but keep all of its 64 bits
// is taken for CUDA, by an error that shows the name above.
template <>
struct GpuabiNarrowMask<void> {
    template <class T, class = If<sizeof(T) == 8 && IsInteger<T>::value, void>>
    GPUABI_METHOD operator T() const {
        return lanes;
    }

    Mask lanes;
};
typedef GpuabiNarrowMask<void> ActiveMask;
#else
typedef Mask ActiveMask;
#endif

#ifdef __CUDACC_RTC__
GPUABI_DEVICE unsigned activeLanes() {
    return __activemask();
}

GPUABI_DEVICE unsigned ballot(unsigned mask, bool predicate) {
    return __ballot_sync(mask, predicate);
}

GPUABI_DEVICE unsigned shuffle(Shuffle kind, unsigned mask, unsigned value, unsigned operand,
                               unsigned width) {
    return kind == Shuffle::up          ? __shfl_up_sync(mask, value, operand, width)
           : kind == Shuffle::down      ? __shfl_down_sync(mask, value, operand, width)
           : kind == Shuffle::butterfly ? __shfl_xor_sync(mask, value, operand, width)
                                        : __shfl_sync(mask, value, operand, width);
}
#endif

constexpr Mask allLanes = ~0ULL >> (64 - GPUABI_LANES);

GPUABI_DEVICE unsigned countOf(Mask lanes) {
    return GPUABI_LANES == 64 ? __popcll(lanes) : __popc(static_cast<unsigned>(lanes));
}

GPUABI_DEVICE unsigned firstOf(Mask lanes) {
    return (GPUABI_LANES == 64 ? __ffsll(lanes) : __ffs(static_cast<int>(lanes))) - 1;
}

// Shuffles a value of any size, a word at a time.
template <class T>
GPUABI_DEVICE T shuffled(Shuffle kind, Mask mask, T value, unsigned operand,
                         unsigned width = GPUABI_LANES) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    copyBytes(words, &value, sizeof value);
    for (unsigned &word : words) {
        word = shuffle(kind, mask, word, operand, width);
    }
    copyBytes(&value, words, sizeof value);
    return value;
}

// Returns the lanes whose values have the same bits as this lane's.
template <class T>
GPUABI_DEVICE Mask matching(Mask mask, T value) {
    const auto bits = bitCast<BitsOf<T>>(value);
#if defined(__CUDACC_RTC__) && __CUDA_ARCH__ >= 700
    return __match_any_sync(mask, bits);
#elif defined(GPUABI_TARGET_NVIDIA) && !defined(__CUDACC_RTC__)
#if __has_builtin(__nvvm_match_any_sync_i32)
    return sizeof bits == 8 ? __nvvm_match_any_sync_i64(mask, bits)
                            : __nvvm_match_any_sync_i32(mask, bits);
#endif
#endif
    Mask mine = 0;
    for (Mask left = ballot(mask, true); left != 0;) {
        const bool isSame = bits == shuffled(Shuffle::index, mask, bits, firstOf(left));
        const Mask same = ballot(mask, isSame);
        mine = isSame ? same : mine;
        left &= ~same;
    }
    return mine;
}

// Combines the lanes' values, and gives each lane the result.
template <class T, class Combine>
GPUABI_DEVICE T reduced(Mask mask, T value, Combine combine) {
    Mask left = ballot(mask, true);
    if (left == allLanes) {
        for (unsigned step = GPUABI_LANES / 2; step > 0; step /= 2) {
            value = combine(value, shuffled(Shuffle::butterfly, mask, value, step));
        }
        return value;
    }
    T result = shuffled(Shuffle::index, mask, value, firstOf(left));
    while ((left &= left - 1) != 0) {
        result = combine(result, shuffled(Shuffle::index, mask, value, firstOf(left)));
    }
    return result;
}

} // namespace __gpuabi

// Programs add generic shuffles that call the built-in ones. So each type has its own overload
// here, which is a better match than theirs.
#define GPUABI_WARP_TYPES(X)                                                                       \
    X(int)                                                                                         \
    X(unsigned) X(long) X(unsigned long) X(long long) X(unsigned long long) X(float) X(double)
#define GPUABI_SHUFFLE_KINDS(X, T)                                                                 \
    X(T, __shfl, index, int)                                                                       \
    X(T, __shfl_up, up, unsigned)                                                                  \
    X(T, __shfl_down, down, unsigned)                                                              \
    X(T, __shfl_xor, butterfly, int)

#define GPUABI_CUDA_SHUFFLE(T, name, kind, Operand)                                                \
    GPUABI_REPLACEABLE GPUABI_DEVICE T name##_sync(__gpuabi::Members mask, T value,                \
                                                   Operand operand, int width = GPUABI_LANES) {    \
        return __gpuabi::shuffled(__gpuabi::Shuffle::kind, mask, value, operand, width);           \
    }
#define GPUABI_HIP_SHUFFLE(T, name, kind, Operand)                                                 \
    GPUABI_REPLACEABLE GPUABI_DEVICE T name(T value, Operand operand, int width = GPUABI_LANES) {  \
        return __gpuabi::shuffled(__gpuabi::Shuffle::kind, __gpuabi::activeLanes(), value,         \
                                  operand, width);                                                 \
    }
#define GPUABI_CUDA_SHUFFLES(T) GPUABI_SHUFFLE_KINDS(GPUABI_CUDA_SHUFFLE, T)
#define GPUABI_HIP_SHUFFLES(T) GPUABI_SHUFFLE_KINDS(GPUABI_HIP_SHUFFLE, T)

#define GPUABI_CUDA_MATCHES(T)                                                                     \
    GPUABI_REPLACEABLE GPUABI_DEVICE __gpuabi::Mask __match_any_sync(__gpuabi::Members mask,       \
                                                                     T value) {                    \
        return __gpuabi::matching(mask, value);                                                    \
    }                                                                                              \
    GPUABI_REPLACEABLE GPUABI_DEVICE __gpuabi::Mask __match_all_sync(__gpuabi::Members mask,       \
                                                                     T value, int *areSame) {      \
        const __gpuabi::Mask present = __gpuabi::ballot(mask, true);                               \
        *areSame = __gpuabi::matching(mask, value) == present;                                     \
        return *areSame ? present : 0;                                                             \
    }

#define GPUABI_REDUCTION(name, T, result)                                                          \
    GPUABI_REPLACEABLE GPUABI_DEVICE T __reduce_##name##_sync(__gpuabi::Members mask, T value) {   \
        return __gpuabi::reduced(mask, value, [](T a, T b) -> T { return result; });               \
    }

#ifndef __CUDACC_RTC__
GPUABI_WARP_TYPES(GPUABI_CUDA_SHUFFLES)

GPUABI_DEVICE void __syncwarp(__gpuabi::Members mask = __gpuabi::allLanes) {
    __gpuabi::syncWarp(mask);
}

GPUABI_DEVICE __gpuabi::ActiveMask __activemask() {
    return {static_cast<__gpuabi::Mask>(__gpuabi::activeLanes())};
}

GPUABI_REPLACEABLE GPUABI_DEVICE __gpuabi::Mask __ballot_sync(__gpuabi::Members mask, int vote) {
    return __gpuabi::ballot(mask, vote);
}

GPUABI_REPLACEABLE GPUABI_DEVICE int __any_sync(__gpuabi::Members mask, int vote) {
    return __gpuabi::ballot(mask, vote) != 0;
}

GPUABI_REPLACEABLE GPUABI_DEVICE int __all_sync(__gpuabi::Members mask, int vote) {
    return __gpuabi::ballot(mask, !vote) == 0;
}

GPUABI_REPLACEABLE GPUABI_DEVICE int __uni_sync(__gpuabi::Members mask, int vote) {
    return __any_sync(mask, vote) == __all_sync(mask, vote);
}
#endif

// NVRTC has these only for the GPUs that have an instruction for them.
#if !defined(__CUDACC_RTC__) || __CUDA_ARCH__ < 700
GPUABI_WARP_TYPES(GPUABI_CUDA_MATCHES)
#endif
#if !defined(__CUDACC_RTC__) || __CUDA_ARCH__ < 800
GPUABI_REDUCTION(add, int, static_cast<unsigned>(a) + b)
GPUABI_REDUCTION(add, unsigned, a + b)
GPUABI_REDUCTION(min, int, b < a ? b : a)
GPUABI_REDUCTION(min, unsigned, b < a ? b : a)
GPUABI_REDUCTION(max, int, a < b ? b : a)
GPUABI_REDUCTION(max, unsigned, a < b ? b : a)
GPUABI_REDUCTION(and, unsigned, (a & b))
GPUABI_REDUCTION(or, unsigned, a | b)
GPUABI_REDUCTION(xor, unsigned, a ^ b)
#endif

// NVRTC declares these three, but they do not assemble for sm_70 and later.
#if defined(__CUDACC_RTC__) && !defined(__ballot) && !defined(__any) && !defined(__all)
#define __ballot __gpuabi_ballot
#define __any __gpuabi_any
#define __all __gpuabi_all
#endif

GPUABI_WARP_TYPES(GPUABI_HIP_SHUFFLES)

GPUABI_REPLACEABLE GPUABI_DEVICE __gpuabi::Mask __ballot(int vote) {
    return __gpuabi::ballot(__gpuabi::activeLanes(), vote);
}

GPUABI_REPLACEABLE GPUABI_DEVICE unsigned long long __ballot64(int vote) {
    return __ballot(vote);
}

GPUABI_REPLACEABLE GPUABI_DEVICE int __any(int vote) {
    return __ballot(vote) != 0;
}

GPUABI_REPLACEABLE GPUABI_DEVICE int __all(int vote) {
    return __ballot(!vote) == 0;
}

template <class T>
GPUABI_DEVICE __gpuabi::Mask __match_any(T value) {
    return __gpuabi::matching(__gpuabi::activeLanes(), +value);
}

template <class T>
GPUABI_DEVICE __gpuabi::Mask __match_all(T value, int *areSame) {
    return __match_all_sync(static_cast<__gpuabi::Mask>(__gpuabi::activeLanes()), value, areSame);
}

GPUABI_REPLACEABLE GPUABI_DEVICE unsigned __lane_id() {
    return __gpuabi::lane();
}

GPUABI_REPLACEABLE GPUABI_DEVICE __gpuabi::Mask __lanemask_eq() {
    return __gpuabi::Mask(1) << __gpuabi::lane();
}

GPUABI_REPLACEABLE GPUABI_DEVICE __gpuabi::Mask __lanemask_lt() {
    return __lanemask_eq() - 1;
}

GPUABI_REPLACEABLE GPUABI_DEVICE __gpuabi::Mask __lanemask_gt() {
    return __gpuabi::allLanes & ~(__lanemask_eq() | __lanemask_lt());
}

#undef GPUABI_REDUCTION
#undef GPUABI_CUDA_MATCHES
#undef GPUABI_WARP_TYPES
