#include "cuda_copies.hpp"

namespace gpuabi::bench {
namespace {

static_assert(sizeof(CudaCopy2D) == 128 && sizeof(CudaCopy3D) == 200 &&
              sizeof(CudaBatchedCopy3D) == 112);

/// CUmemcpyAttributes.
struct Attributes {
    int sourceAccess = cudaAccessInStreamOrder;
    std::array<int, 4> locationHints{};
    unsigned flags = 0;
};

template <typename... Arguments>
std::function<void()> bound(const DynamicLibrary &driver, const char *name,
                            Arguments... arguments) {
    return std::bind_front(VendorCall<Arguments...>(driver, name), arguments...);
}

/// CUDA 12.8's calls take a place for the index of a copy that fails. CUDA 13's, "_v2", do not.
std::size_t *failedIndex() {
    static std::size_t index;
    return &index;
}

} // namespace

std::function<void()> driversBatch(const DynamicLibrary &driver, const Batch &batch,
                                   gpuStream_t stream) {
    static constexpr Attributes attributes;
    static constexpr std::size_t firstCopy = 0;
    const auto call = [&](const char *name, auto... last) {
        return bound(driver, name, batch.targets.data(), batch.sources.data(), batch.bytes.data(),
                     batch.bytes.size(), &attributes, &firstCopy, std::size_t{1}, last...);
    };
    if (const char *name = "cuMemcpyBatchAsync_v2"; driver.has(name)) {
        return call(name, stream);
    }
    if (const char *name = "cuMemcpyBatchAsync"; driver.has(name)) {
        return call(name, failedIndex(), stream);
    }
    return nullptr;
}

std::function<void()> driversBatch(const DynamicLibrary &driver,
                                   const std::vector<CudaBatchedCopy3D> &copies,
                                   gpuStream_t stream) {
    constexpr unsigned long long flags = 0;
    if (const char *name = "cuMemcpy3DBatchAsync_v2"; driver.has(name)) {
        return bound(driver, name, copies.size(), copies.data(), flags, stream);
    }
    if (const char *name = "cuMemcpy3DBatchAsync"; driver.has(name)) {
        return bound(driver, name, copies.size(), copies.data(), failedIndex(), flags, stream);
    }
    return nullptr;
}

} // namespace gpuabi::bench
