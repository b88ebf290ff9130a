// The interface through which a back end reserves addresses and maps physical memory at them, as
// cuMemCreate and cuMemMap do.
#pragma once

#include <gpuabi.h>

#include <cstddef>
#include <cstdint>
#include <span>

namespace gpuabi::backend {

// A handle for physical memory, which has no address until it is mapped.
using Physical = std::uint64_t;

// No method needs a context, and devices are named by the vendor's ordinal. Sizes and addresses are
// multiples of the granularity, and a range that is mapped is exactly one mapping.
class VirtualMemory {
public:
    virtual ~VirtualMemory() = default;

    // Fails with the reason if the device has no virtual memory.
    virtual std::size_t granularity(const gpuMemAllocationProp &properties,
                                    gpuMemAllocationGranularity_flags option) const = 0;

    virtual void *reserve(std::size_t bytes, std::size_t alignment, void *hint) = 0;
    virtual void unreserve(void *base, std::size_t bytes) = 0;
    virtual Physical create(std::size_t bytes, const gpuMemAllocationProp &properties) = 0;
    // Gives the hints that the vendor has followed.
    virtual gpuMemAllocationFlags flagsOf(Physical) const { return {}; }
    // The memory must no longer be mapped.
    virtual void destroy(Physical memory) = 0;

    // These two may wait for the null stream.
    virtual void map(void *base, std::size_t bytes, Physical memory) = 0;
    virtual void unmap(void *base, std::size_t bytes) = 0;
    // `access` names every device that has, or has had, any access.
    virtual void setAccess(void *base, std::size_t bytes,
                           std::span<const gpuMemAccessDesc> access) = 0;
};

} // namespace gpuabi::backend
