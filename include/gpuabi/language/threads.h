// The built-in variables, a block's barriers, and the memory fences.
#pragma once

#include "target.h"
#include "vector_types.h"

namespace __gpuabi {

// Reading a member calls a function, so the variables need no storage.
template <Index what>
struct Indices {
    __declspec(property(get = readX)) unsigned x;
    __declspec(property(get = readY)) unsigned y;
    __declspec(property(get = readZ)) unsigned z;

    GPUABI_DEVICE unsigned readX() { return index(what, 0); }
    GPUABI_DEVICE unsigned readY() { return index(what, 1); }
    GPUABI_DEVICE unsigned readZ() { return index(what, 2); }
    GPUABI_METHOD operator uint3() const { return {readX(), readY(), readZ()}; }
    GPUABI_METHOD operator dim3() const { return {readX(), readY(), readZ()}; }
};

} // namespace __gpuabi

__attribute__((nodebug)) constexpr __gpuabi::Indices<__gpuabi::Index::thread> threadIdx{};
__attribute__((nodebug)) constexpr __gpuabi::Indices<__gpuabi::Index::block> blockIdx{};
__attribute__((nodebug)) constexpr __gpuabi::Indices<__gpuabi::Index::blockSize> blockDim{};
__attribute__((nodebug)) constexpr __gpuabi::Indices<__gpuabi::Index::gridSize> gridDim{};
// gpuabi-cc repeats a HIP file's host pass with this macro, to see if host code uses the size.
#if defined(GPUABI_TRIAL_WARP_SIZE) && !defined(GPUABI_WARP_SIZE)
constexpr int warpSize = GPUABI_TRIAL_WARP_SIZE;
#else
constexpr int warpSize = GPUABI_LANES;
#endif

// In some passes the plain name is a built-in function of Clang's, which cannot be defined.
#define __syncthreads __gpuabi_syncthreads
GPUABI_DEVICE void __syncthreads() {
    __gpuabi::syncBlock();
}

GPUABI_DEVICE int __syncthreads_count(int predicate) {
    return __gpuabi::syncBlockAndCount(predicate);
}

GPUABI_DEVICE int __syncthreads_and(int predicate) {
    return __syncthreads_count(!predicate) == 0;
}

GPUABI_DEVICE int __syncthreads_or(int predicate) {
    return __syncthreads_count(predicate) != 0;
}

GPUABI_DEVICE void __threadfence_block() {
    __gpuabi::fence(__gpuabi::Scope::block);
}

GPUABI_DEVICE void __threadfence() {
    __gpuabi::fence(__gpuabi::Scope::device);
}

GPUABI_DEVICE void __threadfence_system() {
    __gpuabi::fence(__gpuabi::Scope::system);
}
