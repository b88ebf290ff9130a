// The driver's descriptions of copies, and its batched copies, which an older driver lacks.
#pragma once

#include "dynamic_library.hpp"

#include <gpuabi.h>

#include <array>
#include <cstddef>
#include <functional>
#include <vector>

namespace gpuabi::bench {

enum class CudaMemoryType : int { host = 1, device = 2 };

/// CUDA_MEMCPY2D.
struct CudaCopy2D {
    struct End {
        std::array<std::size_t, 2> origin{};
        CudaMemoryType type{};
        const void *host = nullptr;
        const void *device = nullptr;
        void *array = nullptr;
        std::size_t pitch = 0;
    };
    End source;
    End target;
    std::size_t width;
    std::size_t height;
};

/// CUDA_MEMCPY3D.
struct CudaCopy3D {
    struct End {
        std::array<std::size_t, 4> originAndLevel{};
        CudaMemoryType type{};
        const void *host = nullptr;
        const void *device = nullptr;
        void *array = nullptr;
        void *reserved = nullptr;
        std::size_t pitch = 0;
        std::size_t rowsPerSlice = 0;
    };
    End source;
    End target;
    gpuExtent extent;
};

inline constexpr int cudaAccessInStreamOrder = 1;

/// CUDA_MEMCPY3D_BATCH_OP, between pointers.
struct CudaBatchedCopy3D {
    struct End {
        int operandType = 1;
        const void *address = nullptr;
        std::size_t pitch = 0;
        std::size_t rowsPerSlice = 0;
        std::array<int, 2> locationHint{};
    };
    End source;
    End target;
    gpuExtent extent;
    int sourceAccess = cudaAccessInStreamOrder;
    unsigned flags = 0;
};

/// The arguments of a batch of contiguous copies.
struct Batch {
    void add(void *target, const void *source, std::size_t size) {
        targets.push_back(target);
        sources.push_back(source);
        bytes.push_back(size);
    }

    std::vector<void *> targets;
    std::vector<const void *> sources;
    std::vector<std::size_t> bytes;
};

inline constexpr const char *noBatchedCopies = "the driver has no batched copies";

/// Each gives a function that queues the batch, or none before CUDA 12.8.
std::function<void()> driversBatch(const DynamicLibrary &driver, const Batch &batch,
                                   gpuStream_t stream);
std::function<void()> driversBatch(const DynamicLibrary &driver,
                                   const std::vector<CudaBatchedCopy3D> &copies,
                                   gpuStream_t stream);

} // namespace gpuabi::bench
