// Finds the kernels of loaded modules, and limits what they may have of a multiprocessor.
#pragma once

#include "call.h"
#include "contexts.h"

#include <algorithm>

namespace rig::cuda {

// The limit is for one block, and counts static and dynamic memory together.
constexpr std::size_t usualSharedBytes = 48 << 10;
constexpr std::size_t optedInSharedBytes = 227 << 10;

constexpr int multiprocessors = 132;
constexpr int warpThreads = 32;
constexpr std::size_t blocksPerMultiprocessor = 32;
constexpr std::size_t threadsPerMultiprocessor = 2048;
constexpr std::size_t sharedBytesPerMultiprocessor = 228 << 10;
constexpr std::size_t systemSharedBytesPerBlock = 1024;
constexpr std::size_t sharedGranule = 128;

inline std::shared_ptr<Function> namedFunction(CUfunction handle) {
    std::shared_ptr<Function> function = driver().functions.find(handle);
    misuseUnless(function != nullptr, CUDA_ERROR_INVALID_HANDLE,
                 "the function's module is unloaded or was never loaded");
    requireSound(function->context->gpu);
    return function;
}

// Returns how many of these blocks one multiprocessor holds.
inline int residentBlocks(const Function &function, int threads, std::size_t dynamicSharedBytes) {
    if (threads > static_cast<int>(mostThreadsInBlock) ||
        dynamicSharedBytes > function.mostDynamicSharedBytes) {
        return 0;
    }
    const std::size_t sharedBytes =
        function.entry.staticSharedBytes + dynamicSharedBytes + systemSharedBytesPerBlock;
    return static_cast<int>(
        std::min({blocksPerMultiprocessor, threadsPerMultiprocessor / roundUp(threads, warpThreads),
                  sharedBytesPerMultiprocessor / roundUp(sharedBytes, sharedGranule)}));
}

} // namespace rig::cuda
