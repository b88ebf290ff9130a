// The parts of the C and C++ libraries that kernels may use, other than mathematics.
#pragma once

#include "target.h"

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;

#ifndef NULL
#define NULL __null
#endif

extern "C" __device__ int printf(const char *format, ...);

#ifdef GPUABI_TARGET_AMD
GPUABI_DEVICE void *malloc(size_t bytes) noexcept {
    return reinterpret_cast<void *>(__ockl_dm_alloc(bytes));
}

GPUABI_DEVICE void free(void *memory) noexcept {
    __ockl_dm_dealloc(reinterpret_cast<size_t>(memory));
}
#else
extern "C" __device__ void *malloc(size_t bytes) noexcept;
extern "C" __device__ void free(void *memory) noexcept;
#endif

GPUABI_DEVICE void *memcpy(void *target, const void *source, size_t bytes) noexcept {
    return __builtin_memcpy(target, source, bytes);
}

GPUABI_DEVICE void *memset(void *target, int value, size_t bytes) noexcept {
    return __builtin_memset(target, value, bytes);
}

// The C library's assert calls this.
[[noreturn]] GPUABI_DEVICE void __assert_fail(const char *text, const char *file, unsigned line,
                                              const char *function) noexcept {
    __gpuabi::failAssertion(text, file, line, function);
}

[[noreturn]] GPUABI_DEVICE void __trap() {
    __gpuabi::trap();
}

[[noreturn]] GPUABI_DEVICE void abort() noexcept {
    __gpuabi::trap();
}

// The table of an abstract class's virtual functions refers to these.
extern "C" __device__ inline void __cxa_pure_virtual() {
    __gpuabi::trap();
}

extern "C" __device__ inline void __cxa_deleted_virtual() {
    __gpuabi::trap();
}

GPUABI_DEVICE long long clock64() {
    return __gpuabi::cycles();
}

GPUABI_DEVICE long clock() noexcept {
    return __gpuabi::cycles();
}

GPUABI_DEVICE void __nanosleep(unsigned nanoseconds) {
    __gpuabi::sleep(nanoseconds);
}

// Clang's wrapper of <new> defines the operators for device code. hiprtc has no C++ library.
#if defined(GPUABI_CC) || !defined(GPUABI_TARGET_AMD)
#include <new>
#else
#define GPUABI_ALLOCATION(array)                                                                   \
    __device__ inline void *operator new array(size_t bytes) {                                     \
        return malloc(bytes);                                                                      \
    }                                                                                              \
    __device__ inline void *operator new array(size_t, void *place) noexcept {                     \
        return place;                                                                              \
    }                                                                                              \
    __device__ inline void operator delete array(void *memory) noexcept {                          \
        free(memory);                                                                              \
    }                                                                                              \
    __device__ inline void operator delete array(void *memory, size_t) noexcept {                  \
        free(memory);                                                                              \
    }
GPUABI_ALLOCATION()
GPUABI_ALLOCATION([])
#undef GPUABI_ALLOCATION
#endif
