#include "memory/allocator.hpp"

#include "base/checked.hpp"
#include "base/pages.hpp"
#include "base/scope_exit.hpp"
#include "order/barrier.hpp"

namespace gpuabi {
namespace {

using Kind = Allocation::Kind;
using Release = Allocator::Release;

Release releaseOf(Kind kind) {
    if (kind == Kind::registered) {
        return Release::unregister;
    }
    return kind == Kind::pinned ? Release::freeHost : Release::free;
}

const char *nameOf(Release call) {
    constexpr std::array names{"gpuFree", "gpuFreeHost", "gpuHostUnregister"};
    return names[static_cast<std::size_t>(call)];
}

// The vendors round sizes up without checking for overflow.
void refuseAbsurd(std::size_t bytes) {
    constexpr std::size_t addressSpace = std::size_t{1} << 48;
    if (bytes >= addressSpace) {
        fail(gpuErrorMemoryAllocation, bytes,
             " bytes are more than any device has. Check the size for a negative value.");
    }
}

} // namespace

Allocator::Allocator(ContextTable &contexts, Streams &streams, Allocations &allocations,
                     PeerLists &peerLists)
    : contexts_(contexts), streams_(streams), allocations_(allocations), peerLists_(peerLists) {
    contexts.onTeardown([this](Context &context) { releaseAllIn(context); });
}

void *Allocator::allocate(Context &context, std::size_t bytes) {
    refuseAbsurd(bytes);
    return record(context, allocateDevice(context, bytes), bytes, Kind::device);
}

void *Allocator::allocateManaged(Context &context, std::size_t bytes, unsigned flags) {
    refuseAbsurd(bytes);
    return record(context, gpuabi::allocateManaged(context, bytes, flags), bytes, Kind::managed);
}

void *Allocator::allocatePinned(Context &context, std::size_t bytes, unsigned flags) {
    refuseAbsurd(bytes);
    const bool writeCombined = (flags & gpuHostAllocWriteCombined) != 0;
    return record(context, gpuabi::allocatePinned(context, bytes, writeCombined), bytes,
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
    record(context, pin(context, base, bytes, flags), bytes, Kind::registered, flags);
}

// HIP registers another library's pinned memory again, and then unpins it for both.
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

void *Allocator::record(Context &context, OwnedMemory memory, std::size_t bytes, Kind kind,
                        unsigned pinFlags) {
    auto *base = static_cast<std::byte *>(memory.get());
    const backend::AllocationId id = context.driver->memory->identify(base);
    allocations_.add({base, bytes, &context, kind, pinFlags, id}, std::move(memory));
    return base;
}

void Allocator::release(void *address, Release call) {
    Allocation &allocation = takeForRelease(address, call);
    ScopeExit undo([&] { attempt([&] { allocations_.putBack(allocation); }); });
    awaitUsers(allocation);
    for (GuestPin &guest : allocation.guestPins) {
        guest.release();
    }
    allocation.memory.reset();
    undo.dismiss();
    allocations_.recycle(allocation);
}

Allocation &Allocator::takeForRelease(void *address, Release call) {
    const gpuError_t code =
        call == Release::unregister ? gpuErrorHostMemoryNotRegistered : gpuErrorInvalidValue;
    Allocation *allocation = allocations_.find(address).allocation;
    if (allocation && contexts_.verify(*allocation->shape.context)) {
        const Allocation::Shape &shape = allocation->shape;
        if (allocation->isStale()) {
            allocations_.drop(*allocation); // The address may be someone else's by now.
        } else if (shape.base != address) {
            fail(code, address, " lies inside the allocation at ", static_cast<void *>(shape.base),
                 ". Pass the allocation's first byte.");
        } else if (releaseOf(shape.kind) != call) {
            fail(code, address, " is another kind of memory. Release it with ",
                 nameOf(releaseOf(shape.kind)), ".");
        } else if (allocations_.take(*allocation)) {
            return *allocation;
        }
    }
    fail(code, address,
         " is not a live allocation of gpuabi's: it was released, its context has "
         "ended, or it is another library's. Release memory once, where it was made.");
}

void Allocator::awaitUsers(const Allocation &allocation) {
    Context &owner = *allocation.shape.context;
    contexts_.forEachOpen([&](Context &other) {
        // Kernels reach host and managed memory with no enable, and the vendor's free waits for
        // all contexts that it takes for one.
        const bool reaches =
            other.driver == owner.driver &&
            (allocation.shape.kind != Kind::device || other.native.id == owner.native.id ||
             peerLists_.contains(owner, other));
        try {
            if (allocation.hiddenVisitors.contains(*other.device)) {
                other.synchronize();
            } else if (reaches || allocation.visitors.contains(*other.device)) {
                awaitKnownStreams(streams_, other);
            }
        } catch (const Error &error) {
            // A context that has faulted or ended will not touch the memory again.
            if (!isFatal(error.code())) {
                throw;
            }
        }
    });
}

void Allocator::releaseAllIn(Context &context) {
    const std::byte *after = nullptr;
    while (Allocation *allocation = allocations_.nextOwnedBy(context, after)) {
        after = allocation->shape.base;
        if (!allocations_.take(*allocation)) {
            continue;
        }
        attempt([&] {
            if (allocation->isStale()) {
                allocation->memory.abandon();
            } else if (!context.isLost()) {
                awaitUsers(*allocation);
            }
        });
        allocations_.recycle(*allocation);
    }
    allocations_.unpinAllIn(context);
}

} // namespace gpuabi
