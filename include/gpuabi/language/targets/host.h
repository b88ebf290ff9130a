// The primitives of host devices, whose scheduler defines the functions that are declared here. The
// host pass of gpuabi-cc uses this header too, since it only has to parse device code.
#pragma once

#include "../traits.h"

#define GPUABI_LANES 32
#define GPUABI_MATH_SYMBOL(name, ocmlName, suffix, bits) #name #suffix

extern "C" {
__device__ unsigned __gpuabi_index(int what, int axis);
__device__ unsigned __gpuabi_lane();
__device__ unsigned __gpuabi_sync_block(int predicate);
__device__ void __gpuabi_sync_grid();
__device__ int __gpuabi_is_cooperative();
__device__ unsigned __gpuabi_ballot(unsigned mask, int predicate);
__device__ unsigned __gpuabi_shuffle(unsigned mask, unsigned value, unsigned fromLane);
__device__ unsigned __gpuabi_active_mask();
__device__ long long __gpuabi_clock();
__device__ void __gpuabi_sleep(unsigned nanoseconds);
__device__ void __gpuabi_trap() __attribute__((noreturn));
__device__ void __assertfail(const char *, const char *, unsigned, const char *, __gpuabi::Size)
    __attribute__((noreturn));
}

namespace __gpuabi {

GPUABI_DEVICE unsigned index(Index what, int axis) {
    return __gpuabi_index(static_cast<int>(what), axis);
}

GPUABI_DEVICE unsigned lane() {
    return __gpuabi_lane();
}

GPUABI_DEVICE void syncBlock() {
    __gpuabi_sync_block(0);
}

GPUABI_DEVICE int syncBlockAndCount(bool predicate) {
    return __gpuabi_sync_block(predicate);
}

GPUABI_DEVICE bool isCooperative() {
    return __gpuabi_is_cooperative();
}

GPUABI_DEVICE void syncGrid() {
    __gpuabi_sync_grid();
}

GPUABI_DEVICE void syncWarp(unsigned mask) {
    __gpuabi_ballot(mask, 0);
}

GPUABI_DEVICE unsigned activeLanes() {
    return __gpuabi_active_mask();
}

GPUABI_DEVICE unsigned ballot(unsigned mask, bool predicate) {
    return __gpuabi_ballot(mask, predicate);
}

GPUABI_DEVICE unsigned shuffle(Shuffle kind, unsigned mask, unsigned value, unsigned operand,
                               unsigned width) {
    return __gpuabi_shuffle(mask, value, sourceLane(kind, lane(), operand % 32, width));
}

// A block's threads all run on one CPU, so a fence among them has only the compiler to restrain.
GPUABI_DEVICE void fence(Scope scope) {
    scope == Scope::block ? __atomic_signal_fence(__ATOMIC_SEQ_CST)
                          : __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

GPUABI_DEVICE long long cycles() {
    return __gpuabi_clock();
}

GPUABI_DEVICE void sleep(unsigned nanoseconds) {
    __gpuabi_sleep(nanoseconds);
}

[[noreturn]] GPUABI_DEVICE void trap() {
    __gpuabi_trap();
}

[[noreturn]] GPUABI_DEVICE void failAssertion(const char *text, const char *file, unsigned line,
                                              const char *function) {
    __assertfail(text, file, line, function, 1);
}

} // namespace __gpuabi
