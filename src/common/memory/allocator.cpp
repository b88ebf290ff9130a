#include "memory/allocator.hpp"

#include "base/checked.hpp"
#include "base/os/pages.hpp"

namespace gpuabi {

using Kind = Allocation::Kind;

void *Allocator::allocate(Context &context, Size size) {
    return record(context, allocateDevice(context, size.total()), size, Kind::device);
}

void *Allocator::allocateManaged(Context &context, Size size, unsigned flags) {
    return record(context, gpuabi::allocateManaged(context, size.total(), flags), size,
                  Kind::managed);
}

void *Allocator::allocatePinned(Context &context, Size size, unsigned flags) {
    return record(context, gpuabi::allocatePinned(context, size.total(), flags), size,
                  Kind::pinned);
}

void Allocator::registerRange(Context &context, void *address, std::size_t bytes, unsigned flags) {
    auto *base = static_cast<std::byte *>(address);
    checkedAdd(wordOf(base), bytes);
    contexts_.verifyAll();
    if (const auto type = typeWithin(context, base, bytes)) {
        const bool onDevice = *type != gpuMemoryTypeHost;
        fail(onDevice ? gpuErrorInvalidValue : gpuErrorHostMemoryAlreadyRegistered, "the ", bytes,
             " bytes at ", address, onDevice ? " overlap device memory" : " overlap pinned memory",
             ". Register pageable memory, and each byte once.");
    }
    if ((flags & gpuHostRegisterIoMemory) == 0 &&
        (!isReadable(base) || !isReadable(base + bytes - 1))) {
        fail(gpuErrorInvalidValue, "the ", bytes, " bytes at ", address,
             " are not all mapped. Check the pointer and the size.");
    }
    record(context, pin(context, base, bytes, flags), {bytes}, Kind::registered, flags);
}

// The vendor is asked too, because HIP would register another library's pinned memory again, and
// later unpin it for both.
std::optional<gpuMemoryType> Allocator::typeWithin(const Context &context, std::byte *base,
                                                   std::size_t bytes) const {
    if (const auto ours = allocations_.typeWithin(base, bytes)) {
        return ours;
    }
    for (const std::byte *end : {base, base + bytes - 1}) {
        if (const auto facts = context.driver->memory->describe(end)) {
            return facts->type;
        }
    }
    return std::nullopt;
}

void *Allocator::record(Context &context, OwnedMemory memory, Size size, Kind kind,
                        unsigned pinFlags) {
    auto *base = static_cast<std::byte *>(memory.get());
    const backend::AllocationId id = context.driver->memory->identify(base);
    allocations_.add({base, size.bytes, &context, kind, pinFlags, id, false, size.guardBytes},
                     std::move(memory));
    return base;
}

} // namespace gpuabi
