/* make_float4 and its kin, one for each vector type. */
#ifndef GPUABI_LANGUAGE_VECTOR_FUNCTIONS_H
#define GPUABI_LANGUAGE_VECTOR_FUNCTIONS_H

#include "vector_types.h"

#ifdef __cplusplus
#define GPUABI_MAKER(name, parameters, ...)                                                        \
    __host__ __device__ static constexpr name make_##name parameters {                             \
        return name{__VA_ARGS__};                                                                  \
    }
#else
#define GPUABI_MAKER(name, parameters, ...)                                                        \
    __host__ __device__ static inline name make_##name parameters {                                \
        const name made = {__VA_ARGS__};                                                           \
        return made;                                                                               \
    }
#endif
#define GPUABI_MAKERS(stem, T)                                                                     \
    GPUABI_MAKER(stem##1, (T x), x)                                                                \
    GPUABI_MAKER(stem##2, (T x, T y), x, y)                                                        \
    GPUABI_MAKER(stem##3, (T x, T y, T z), x, y, z)                                                \
    GPUABI_MAKER(stem##4, (T x, T y, T z, T w), x, y, z, w)
#define GPUABI_ALIGNED_MAKERS(stem, T)                                                             \
    GPUABI_MAKER(stem##4_16a, (T x, T y, T z, T w), x, y, z, w)                                    \
    GPUABI_MAKER(stem##4_32a, (T x, T y, T z, T w), x, y, z, w)

GPUABI_COMPONENTS(GPUABI_MAKERS)
GPUABI_WIDE_COMPONENTS(GPUABI_ALIGNED_MAKERS)

#undef GPUABI_ALIGNED_MAKERS
#undef GPUABI_MAKERS
#undef GPUABI_MAKER

#endif
