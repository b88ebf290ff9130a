// The primitives of AMD's GPUs. Where the language fixes a warp at 32 lanes, a wavefront of 64
// holds two warps. hiprtc's Clang may be as old as version 15.
#pragma once

#include "../traits.h"

#if defined(__AMDGCN_WAVEFRONT_SIZE)
#define GPUABI_WAVEFRONT __AMDGCN_WAVEFRONT_SIZE
#elif defined(__GFX8__) || defined(__GFX9__)
#define GPUABI_WAVEFRONT 64
#else
#define GPUABI_WAVEFRONT 32
#endif

#ifdef GPUABI_WARP_SIZE
#define GPUABI_LANES GPUABI_WARP_SIZE
#else
#define GPUABI_LANES GPUABI_WAVEFRONT
#endif

#define GPUABI_MATH_SYMBOL(name, ocmlName, suffix, bits) "__ocml_" #ocmlName "_f" #bits

// These are in ROCm's device libraries. A message to the host is a number that each call passes on.
extern "C" {
__device__ __attribute__((const)) __gpuabi::Size __ockl_get_local_id(unsigned);
__device__ __attribute__((const)) __gpuabi::Size __ockl_get_group_id(unsigned);
__device__ __attribute__((const)) __gpuabi::Size __ockl_get_local_size(unsigned);
__device__ __attribute__((const)) __gpuabi::Size __ockl_get_num_groups(unsigned);
__device__ int __ockl_wgred_add_i32(int);
__device__ int __ockl_grid_is_valid();
__device__ void __ockl_grid_sync();
__device__ unsigned long long __ockl_dm_alloc(unsigned long long);
__device__ void __ockl_dm_dealloc(unsigned long long);
__device__ __gpuabi::Size __ockl_fprintf_stderr_begin();
__device__ __gpuabi::Size __ockl_fprintf_append_string_n(__gpuabi::Size, const char *,
                                                         __gpuabi::Size, unsigned isLast);
__device__ __gpuabi::Size __ockl_fprintf_append_args(__gpuabi::Size, unsigned count, __gpuabi::Size,
                                                     __gpuabi::Size, __gpuabi::Size, __gpuabi::Size,
                                                     __gpuabi::Size, __gpuabi::Size, __gpuabi::Size,
                                                     unsigned isLast);
}

namespace __gpuabi {

GPUABI_DEVICE unsigned index(Index what, int axis) {
    return what == Index::thread      ? __ockl_get_local_id(axis)
           : what == Index::block     ? __ockl_get_group_id(axis)
           : what == Index::blockSize ? __ockl_get_local_size(axis)
                                      : __ockl_get_num_groups(axis);
}

GPUABI_DEVICE unsigned wavefrontLane() {
    const unsigned low = __builtin_amdgcn_mbcnt_lo(~0U, 0);
    return GPUABI_WAVEFRONT == 64 ? __builtin_amdgcn_mbcnt_hi(~0U, low) : low;
}

GPUABI_DEVICE unsigned lane() {
    return wavefrontLane() % GPUABI_LANES;
}

// Returns the place of this warp's first lane in the wavefront.
GPUABI_DEVICE unsigned warpStart() {
    return GPUABI_LANES == GPUABI_WAVEFRONT ? 0 : wavefrontLane() & 32;
}

GPUABI_DEVICE void syncBlock() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

GPUABI_DEVICE int syncBlockAndCount(bool predicate) {
    // The library's reduction has no barrier if the block is a single wavefront.
    syncBlock();
    return __ockl_wgred_add_i32(predicate);
}

GPUABI_DEVICE bool isCooperative() {
    return __ockl_grid_is_valid();
}

GPUABI_DEVICE void syncGrid() {
    if (!isCooperative()) {
        __builtin_trap();
    }
    __ockl_grid_sync();
}

// A wavefront's lanes run in step, so this only has to order their accesses.
GPUABI_DEVICE void syncWarp(unsigned long long) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

GPUABI_DEVICE unsigned long long ballot(unsigned long long mask, bool predicate) {
#if GPUABI_WAVEFRONT == 32 && __has_builtin(__builtin_amdgcn_ballot_w32)
    const unsigned long long votes = __builtin_amdgcn_ballot_w32(predicate);
#elif __has_builtin(__builtin_amdgcn_ballot_w64)
    const unsigned long long votes = __builtin_amdgcn_ballot_w64(predicate);
#else
    constexpr int notEqual = 33;
    const unsigned long long votes = __builtin_amdgcn_uicmp(predicate, 0, notEqual);
#endif
    return votes >> warpStart() & mask & ~0ULL >> (64 - GPUABI_LANES);
}

GPUABI_DEVICE unsigned long long activeLanes() {
    return ballot(~0ULL, true);
}

GPUABI_DEVICE unsigned shuffle(Shuffle kind, unsigned long long, unsigned value, unsigned operand,
                               unsigned width) {
    const unsigned source = sourceLane(kind, lane(), operand % GPUABI_LANES, width);
    return __builtin_amdgcn_ds_bpermute(4 * (warpStart() + source), value);
}

GPUABI_DEVICE void fence(Scope scope) {
    scope == Scope::block    ? __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup")
    : scope == Scope::device ? __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent")
                             : __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
}

GPUABI_DEVICE long long cycles() {
    return __builtin_readcyclecounter();
}

// Each step sleeps for 128 cycles. CUDA too sleeps for a millisecond at most.
GPUABI_DEVICE void sleep(unsigned nanoseconds) {
    for (unsigned slept = 0; slept < nanoseconds && slept < 1000000; slept += 64) {
        __builtin_amdgcn_s_sleep(2);
    }
}

[[noreturn]] GPUABI_DEVICE void trap() {
    __builtin_trap();
}

GPUABI_DEVICE Size appendText(Size message, const char *text, bool isLast) {
    Size length = 0;
    while (text[length++] != 0) {
    }
    return __ockl_fprintf_append_string_n(message, text, length, isLast);
}

[[noreturn]] static __device__ inline __attribute__((noinline, cold)) void
failAssertion(const char *text, const char *file, unsigned line, const char *function) {
    Size message = __ockl_fprintf_stderr_begin();
    message = appendText(message, "%s:%u: %s: Assertion `%s` failed.\n", false);
    message = appendText(message, file, false);
    message = __ockl_fprintf_append_args(message, 1, line, 0, 0, 0, 0, 0, 0, false);
    message = appendText(message, function, false);
    appendText(message, text, true);
    __builtin_trap();
}

} // namespace __gpuabi
