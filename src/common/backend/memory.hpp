// The interface through which a back end allocates, pins, describes and frees memory.
#pragma once

#include <gpuabi.h>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace gpuabi::backend {

// Tells an allocation from a later one at the same address. 0 means that it is not known.
using AllocationId = std::uint64_t;

struct MemoryFacts {
    gpuMemoryType type;
    std::byte *base;
    std::size_t size;
    std::byte *hostBase; // It differs from `base` if that is a device's alias of pinned memory.
    int ordinal;
    void *context; // It is null if the memory belongs to the whole device.
    // Enabling peer access lets the peer reach this memory. That is false for the vendor's pools
    // and for virtual memory.
    bool followsGrant;
    // The vendor mistakes this for host memory, so its copies may touch it with the CPU or with any
    // GPU.
    bool isMistaken;
    AllocationId id;
};

struct MemoryUsage {
    std::size_t free;
    std::size_t total;
};

class Memory {
public:
    virtual ~Memory() = default;

    // These need no context and do not block.
    virtual std::optional<MemoryFacts> describe(const void *address) const = 0;
    virtual AllocationId identify(const void *address) const = 0;
    // Tells whether pinned memory was registered by the program, rather than allocated by the
    // vendor.
    virtual bool isRegistered(const void *address) const = 0;

    // These act on the context that was entered, and wait for no queued work. Pinned memory is
    // always mapped, and is pinned for all of the back end's contexts. Its flags are
    // gpuHostAlloc's.
    virtual MemoryUsage usage() const = 0;
    virtual void *allocate(std::size_t bytes) = 0;
    virtual void *allocateManaged(std::size_t bytes, unsigned flags) = 0;
    virtual void *allocatePinned(std::size_t bytes, unsigned flags) = 0;
    virtual void pin(void *address, std::size_t bytes, unsigned flags) = 0;
    virtual void *deviceAlias(void *pinned) const = 0;
    // The ordinal may be gpuCpuDeviceId.
    virtual void advise(const void *address, std::size_t bytes, gpuMemoryAdvise advice,
                        int ordinal) = 0;
    virtual void prefetch(gpuStream_t stream, const void *address, std::size_t bytes,
                          int ordinal) = 0;
    // Attaches a whole managed allocation, where the vendor acts on that.
    virtual void attach(gpuStream_t, void * /*managed*/, unsigned /*flags*/) {}

    // These wait for all of the context's work.
    virtual void free(void *address) = 0;
    virtual void freePinned(void *address) = 0;
    virtual void unpin(void *address) = 0;
};

} // namespace gpuabi::backend
