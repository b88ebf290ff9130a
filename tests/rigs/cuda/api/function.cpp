// The attributes of functions, and how many of their blocks a multiprocessor holds.
#include "driver/functions.h"

#include <algorithm>

using namespace rig;
using namespace rig::cuda;

namespace {

// Few enough that they never limit a launch.
constexpr int registersPerThread = 16;

std::size_t constantBytesOf(const Image &image) {
    std::size_t bytes = 0;
    for (const Image::Variable &variable : image.variables) {
        bytes += variable.isConstant ? variable.size : 0;
    }
    return bytes;
}

int attributeOf(const Function &function, int attribute) {
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        return static_cast<int>(function.entry.mostThreads);
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
        return static_cast<int>(function.entry.staticSharedBytes);
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES:
        return static_cast<int>(constantBytesOf(function.module->image));
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
    case CU_FUNC_ATTRIBUTE_CACHE_MODE_CA:
        return 0;
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
        return registersPerThread;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
        return static_cast<int>(function.module->image.architecture);
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
        return gpuArchitecture;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        return static_cast<int>(function.mostDynamicSharedBytes);
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        return function.carveout;
    default:
        throw Failure{CUDA_ERROR_INVALID_VALUE};
    }
}

} // namespace

CUresult cuFuncGetAttribute(int *value, int attribute, CUfunction handle) {
    return serve(__func__, [&] { output(value) = attributeOf(*namedFunction(handle), attribute); });
}

CUresult cuFuncGetParamInfo(CUfunction handle, size_t index, size_t *offset, size_t *size) {
    return serve(__func__, [&] {
        const std::shared_ptr<Function> function = namedFunction(handle);
        const std::vector<Parameter> &parameters = function->entry.kernel.parameters;
        require(index < parameters.size());
        output(offset) = parameters[index].offset;
        output(size) = parameters[index].size;
    });
}

CUresult cuFuncSetAttribute(CUfunction handle, int attribute, int value) {
    return serve(__func__, [&] {
        const std::shared_ptr<Function> function = namedFunction(handle);
        if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
            require(value >= 0 && function->entry.staticSharedBytes + value <= optedInSharedBytes);
            function->mostDynamicSharedBytes = value;
        } else {
            require(attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
            require(value >= -1 && value <= 100);
            function->carveout = value;
        }
    });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction handle, int threads,
                                                     size_t dynamicSharedBytes) {
    return serve(__func__, [&] {
        const std::shared_ptr<Function> function = namedFunction(handle);
        require(threads > 0);
        output(blocks) = residentBlocks(*function, threads, dynamicSharedBytes);
    });
}

// Finds the largest block of those that keep the most threads resident.
CUresult cuOccupancyMaxPotentialBlockSize(int *gridBlocks, int *blockThreads, CUfunction handle,
                                          CUoccupancyB2DSize sharedBytesFor,
                                          size_t dynamicSharedBytes, int threadLimit) {
    return serve(__func__, [&] {
        const std::shared_ptr<Function> function = namedFunction(handle);
        require(gridBlocks != nullptr && blockThreads != nullptr && threadLimit >= 0);
        const int bound = static_cast<int>(function->entry.mostThreads);
        int bestBlocks = 0;
        int bestThreads = 0;
        for (int threads = threadLimit == 0 ? bound : std::min(threadLimit, bound); threads > 0;
             threads = (threads - 1) / warpThreads * warpThreads) {
            const int blocks = residentBlocks(
                *function, threads, sharedBytesFor ? sharedBytesFor(threads) : dynamicSharedBytes);
            if (blocks * threads > bestBlocks * bestThreads) {
                bestBlocks = blocks;
                bestThreads = threads;
            }
        }
        *gridBlocks = bestBlocks * multiprocessors;
        *blockThreads = bestThreads;
    });
}
