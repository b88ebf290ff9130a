#pragma once

#include "core/allocations.hpp"
#include "core/peer_lists.hpp"
#include "core/streams.hpp"

namespace gpuabi {

// The program's plain allocations and registrations, and the waits that make releasing them safe.
class Allocator {
public:
    // Which call releases it.
    enum class Release { free, freeHost, unregister };

    Allocator(ContextTable &contexts, Streams &streams, Allocations &allocations,
              PeerLists &peerLists);

    // Sizes are not 0.
    void *allocate(Context &context, std::size_t bytes);
    void *allocateManaged(Context &context, std::size_t bytes, unsigned flags);
    void *allocatePinned(Context &context, std::size_t bytes, unsigned flags);
    void registerRange(Context &context, void *address, std::size_t bytes, unsigned flags);

    // Waits for work that may use the memory.
    void release(void *address, Release call);

private:
    std::optional<gpuMemoryType> typeWithin(const Context &context, std::byte *base,
                                            std::size_t bytes) const;
    void *record(Context &context, OwnedMemory memory, std::size_t bytes, Allocation::Kind kind,
                 unsigned pinFlags = 0);
    Allocation &takeForRelease(void *address, Release call);
    void awaitUsers(const Allocation &allocation);
    void releaseAllIn(Context &context);

    ContextTable &contexts_;
    Streams &streams_;
    Allocations &allocations_;
    PeerLists &peerLists_;
};

} // namespace gpuabi
