// All of cuda_fp16.h and hip/hip_fp16.h. What is defined here is only for device code.
#pragma once

#include "half_arithmetic.h"

#ifdef GPUABI_DEVICE

#define GPUABI_FUNCTION(name, result)                                                              \
    GPUABI_REPLACEABLE GPUABI_DEVICE __half h##name(__half value) {                                \
        const float x = value;                                                                     \
        return result;                                                                             \
    }                                                                                              \
    GPUABI_REPLACEABLE GPUABI_DEVICE __half2 h2##name(__half2 pair) {                              \
        return __half2(h##name(pair.x), h##name(pair.y));                                          \
    }
#define GPUABI_AS_FLOAT(name) GPUABI_FUNCTION(name, name##f(x))

GPUABI_AS_FLOAT(ceil)
GPUABI_AS_FLOAT(cos)
GPUABI_AS_FLOAT(exp)
GPUABI_AS_FLOAT(exp10)
GPUABI_AS_FLOAT(exp2)
GPUABI_AS_FLOAT(floor)
GPUABI_AS_FLOAT(log)
GPUABI_AS_FLOAT(log10)
GPUABI_AS_FLOAT(log2)
GPUABI_AS_FLOAT(rint)
GPUABI_AS_FLOAT(rsqrt)
GPUABI_AS_FLOAT(sin)
GPUABI_AS_FLOAT(sqrt)
GPUABI_AS_FLOAT(tanh)
GPUABI_AS_FLOAT(trunc)
GPUABI_FUNCTION(rcp, 1 / x)

#define GPUABI_TO_WHOLE(mode)                                                                      \
    GPUABI_DEVICE int __half2int_##mode(__half a) {                                                \
        return __float2int_##mode(a);                                                              \
    }                                                                                              \
    GPUABI_DEVICE unsigned __half2uint_##mode(__half a) {                                          \
        return __float2uint_##mode(a);                                                             \
    }                                                                                              \
    GPUABI_DEVICE long long __half2ll_##mode(__half a) {                                           \
        return __float2ll_##mode(a);                                                               \
    }                                                                                              \
    GPUABI_DEVICE unsigned long long __half2ull_##mode(__half a) {                                 \
        return __float2ull_##mode(a);                                                              \
    }                                                                                              \
    GPUABI_DEVICE short __half2short_##mode(__half a) {                                            \
        return max(-32768, min(__float2int_##mode(a), 32767));                                     \
    }                                                                                              \
    GPUABI_DEVICE unsigned short __half2ushort_##mode(__half a) {                                  \
        return min(__float2uint_##mode(a), 65535U);                                                \
    }

GPUABI_TO_WHOLE(rn)
GPUABI_TO_WHOLE(rz)
GPUABI_TO_WHOLE(ru)
GPUABI_TO_WHOLE(rd)

GPUABI_CUDA_SHUFFLES(__half)
GPUABI_CUDA_SHUFFLES(__half2)
GPUABI_HIP_SHUFFLES(__half)
GPUABI_HIP_SHUFFLES(__half2)

#ifdef __CUDACC_RTC__
GPUABI_DEVICE __half __ldg(const __half *address) {
    return __ushort_as_half(__ldg(&address->__x));
}

GPUABI_DEVICE __half2 __ldg(const __half2 *address) {
    return __gpuabi::binary16::unpacked(__ldg(reinterpret_cast<const unsigned *>(address)));
}
#endif

namespace __gpuabi {
namespace binary16 {

// Changes the pair in a word atomically, and returns the old one.
template <class Change>
GPUABI_DEVICE __half2 update(void *pair, Change change) {
    unsigned *const word = static_cast<unsigned *>(pair);
    for (unsigned old = *word;;) {
        const unsigned found = atomicCAS(word, old, packed(change(unpacked(old))));
        if (found == old) {
            return unpacked(old);
        }
        old = found;
    }
}

} // namespace binary16
} // namespace __gpuabi

GPUABI_REPLACEABLE GPUABI_DEVICE __half2 atomicAdd(__half2 *address, __half2 value) {
    return __gpuabi::binary16::update(address, [=](__half2 old) { return __hadd2(old, value); });
}

// Not every GPU can swap 16 bits, so this swaps the word that holds them.
GPUABI_REPLACEABLE GPUABI_DEVICE __half atomicAdd(__half *address, __half value) {
    const bool isHigh = reinterpret_cast<__gpuabi::Size>(address) & 2;
    const __half2 before = __gpuabi::binary16::update(address - isHigh, [=](__half2 old) {
        return isHigh ? __half2(old.x, __hadd(old.y, value)) : __half2(__hadd(old.x, value), old.y);
    });
    return isHigh ? before.y : before.x;
}

#undef GPUABI_TO_WHOLE
#undef GPUABI_AS_FLOAT
#undef GPUABI_FUNCTION

#endif
