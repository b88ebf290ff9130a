// The primitives of NVIDIA's GPUs, for Clang.
#pragma once

#include "ptx.h"

#define GPUABI_MATH_SYMBOL(name, ocmlName, suffix, bits) "__nv_" #name #suffix

extern "C" __device__ void __assertfail(const char *, const char *, unsigned, const char *,
                                        __gpuabi::Size) __attribute__((noreturn));

namespace __gpuabi {

#define GPUABI_REGISTER(name)                                                                      \
    (axis == 0   ? __nvvm_read_ptx_sreg_##name##_x()                                               \
     : axis == 1 ? __nvvm_read_ptx_sreg_##name##_y()                                               \
                 : __nvvm_read_ptx_sreg_##name##_z())
GPUABI_DEVICE unsigned index(Index what, int axis) {
    return what == Index::thread      ? GPUABI_REGISTER(tid)
           : what == Index::block     ? GPUABI_REGISTER(ctaid)
           : what == Index::blockSize ? GPUABI_REGISTER(ntid)
                                      : GPUABI_REGISTER(nctaid);
}
#undef GPUABI_REGISTER

GPUABI_DEVICE void syncBlock() {
    __syncthreads();
}

GPUABI_DEVICE int syncBlockAndCount(bool predicate) {
    return __nvvm_bar0_popc(predicate);
}

GPUABI_DEVICE void syncWarp(unsigned mask) {
    __nvvm_bar_warp_sync(mask);
}

GPUABI_DEVICE unsigned activeLanes() {
    return __nvvm_activemask();
}

GPUABI_DEVICE unsigned ballot(unsigned mask, bool predicate) {
    return __nvvm_vote_ballot_sync(mask, predicate);
}

GPUABI_DEVICE unsigned shuffle(Shuffle kind, unsigned mask, unsigned value, unsigned operand,
                               unsigned width) {
    const unsigned segment = (32 - width) << 8;
    switch (kind) {
    case Shuffle::up:
        return __nvvm_shfl_sync_up_i32(mask, value, operand, segment);
    case Shuffle::down:
        return __nvvm_shfl_sync_down_i32(mask, value, operand, segment | 31);
    case Shuffle::butterfly:
        return __nvvm_shfl_sync_bfly_i32(mask, value, operand, segment | 31);
    default:
        return __nvvm_shfl_sync_idx_i32(mask, value, operand, segment | 31);
    }
}

GPUABI_DEVICE void fence(Scope scope) {
    scope == Scope::block    ? __nvvm_membar_cta()
    : scope == Scope::device ? __nvvm_membar_gl()
                             : __nvvm_membar_sys();
}

GPUABI_DEVICE long long cycles() {
    return __nvvm_read_ptx_sreg_clock64();
}

GPUABI_DEVICE void sleep(unsigned nanoseconds) {
    // Both instructions came with sm_70. A sleep is allowed to take no time.
#if __has_builtin(__nvvm_match_any_sync_i32)
    asm volatile("nanosleep.u32 %0;" ::"r"(nanoseconds));
#endif
}

[[noreturn]] GPUABI_DEVICE void trap() {
    __builtin_trap();
}

[[noreturn]] GPUABI_DEVICE void failAssertion(const char *text, const char *file, unsigned line,
                                              const char *function) {
    __assertfail(text, file, line, function, 1);
}

} // namespace __gpuabi
