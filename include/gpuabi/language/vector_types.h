/*
 * dim3, and the vector types such as float4. They have CUDA's tags, sizes and alignments, so a file
 * that uses these can share data and functions with one that nvcc compiles. HIP's operators on them
 * are in vector_operators.h, which only kernels get.
 */
#ifndef GPUABI_LANGUAGE_VECTOR_TYPES_H
#define GPUABI_LANGUAGE_VECTOR_TYPES_H

#include "qualifiers.h"

/* Each of these lists calls X with the stem of the types' names, and the type of a component. */
#define GPUABI_WIDE_COMPONENTS(X)                                                                  \
    X(long, long)                                                                                  \
    X(ulong, unsigned long)                                                                        \
    X(longlong, long long)                                                                         \
    X(ulonglong, unsigned long long)                                                               \
    X(double, double)
#define GPUABI_COMPONENTS(X)                                                                       \
    X(char, signed char)                                                                           \
    X(uchar, unsigned char)                                                                        \
    X(short, short)                                                                                \
    X(ushort, unsigned short)                                                                      \
    X(int, int)                                                                                    \
    X(uint, unsigned int)                                                                          \
    X(float, float)                                                                                \
    GPUABI_WIDE_COMPONENTS(X)

/* In HIP a vector can also be constructed from its components, or from one value for all. */
#if defined(GPUABI_LANGUAGE_HIP) && defined(__cplusplus)
#define GPUABI_CONSTRUCTORS(name, T, count)                                                        \
    name() = default;                                                                              \
    GPUABI_CONSTRUCTORS_##count(name, T)
#define GPUABI_CONSTRUCTORS_1(name, T)                                                             \
    constexpr name(T x) : x(x) {}
#define GPUABI_CONSTRUCTORS_2(name, T)                                                             \
    constexpr explicit name(T all) : x(all), y(all) {}                                             \
    template <class X, class Y>                                                                    \
    constexpr name(X x, Y y) : x(x), y(y) {}
#define GPUABI_CONSTRUCTORS_3(name, T)                                                             \
    constexpr explicit name(T all) : x(all), y(all), z(all) {}                                     \
    template <class X, class Y, class Z>                                                           \
    constexpr name(X x, Y y, Z z) : x(x), y(y), z(z) {}
#define GPUABI_CONSTRUCTORS_4(name, T)                                                             \
    constexpr explicit name(T all) : x(all), y(all), z(all), w(all) {}                             \
    template <class X, class Y, class Z, class W>                                                  \
    constexpr name(X x, Y y, Z z, W w) : x(x), y(y), z(z), w(w) {}
#else
#define GPUABI_CONSTRUCTORS(name, T, count)
#endif

#define GPUABI_VECTOR(name, T, count, alignment, ...)                                              \
    typedef struct __attribute__((aligned(alignment))) name {                                      \
        T __VA_ARGS__;                                                                             \
        GPUABI_CONSTRUCTORS(name, T, count)                                                        \
    } name;
#define GPUABI_VECTORS(stem, T)                                                                    \
    GPUABI_VECTOR(stem##1, T, 1, sizeof(T), x)                                                     \
    GPUABI_VECTOR(stem##2, T, 2, 2 * sizeof(T), x, y)                                              \
    GPUABI_VECTOR(stem##3, T, 3, sizeof(T), x, y, z)                                               \
    GPUABI_VECTOR(stem##4, T, 4, sizeof(T) < 4 ? 4 * sizeof(T) : 16, x, y, z, w)
/* CUDA 13 has these in place of the plain types of four wide components. */
#define GPUABI_ALIGNED_VECTORS(stem, T)                                                            \
    GPUABI_VECTOR(stem##4_16a, T, 4, 16, x, y, z, w)                                               \
    GPUABI_VECTOR(stem##4_32a, T, 4, 32, x, y, z, w)

GPUABI_COMPONENTS(GPUABI_VECTORS)
GPUABI_WIDE_COMPONENTS(GPUABI_ALIGNED_VECTORS)

#undef GPUABI_ALIGNED_VECTORS
#undef GPUABI_VECTORS
#undef GPUABI_VECTOR
#undef GPUABI_CONSTRUCTORS

typedef struct dim3 {
    unsigned int x, y, z;
#ifdef __cplusplus
    __host__ __device__ constexpr dim3(unsigned int width = 1, unsigned int height = 1,
                                       unsigned int depth = 1)
        : x(width), y(height), z(depth) {}
    __host__ __device__ constexpr dim3(uint3 sizes) : x(sizes.x), y(sizes.y), z(sizes.z) {}
    __host__ __device__ constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;

#endif
