#pragma once

#include "core/allocations.hpp"
#include "core/context_table.hpp"

namespace gpuabi {

// Makes the program's plain allocations and registrations.
class Allocator {
public:
    Allocator(ContextTable &contexts, Allocations &allocations)
        : contexts_(contexts), allocations_(allocations) {}

    // Sizes are neither 0 nor absurd.
    void *allocate(Context &context, std::size_t bytes);
    void *allocateManaged(Context &context, std::size_t bytes, unsigned flags);
    void *allocatePinned(Context &context, std::size_t bytes, unsigned flags);
    void registerRange(Context &context, void *address, std::size_t bytes, unsigned flags);

private:
    std::optional<gpuMemoryType> typeWithin(const Context &context, std::byte *base,
                                            std::size_t bytes) const;
    void *record(Context &context, OwnedMemory memory, std::size_t bytes, Allocation::Kind kind,
                 unsigned pinFlags = 0);

    ContextTable &contexts_;
    Allocations &allocations_;
};

} // namespace gpuabi
