#include "memory/deallocator.hpp"

#include "base/scope_exit.hpp"
#include "sync/barrier.hpp"

namespace gpuabi {
namespace {

using Kind = Allocation::Kind;

Deallocator::FreeCall callFor(const Allocation::Shape &shape) {
    if (shape.imported) {
        return Deallocator::FreeCall::close;
    }
    if (shape.kind == Kind::registered) {
        return Deallocator::FreeCall::unregister;
    }
    return shape.kind == Kind::pinned ? Deallocator::FreeCall::freeHost
                                      : Deallocator::FreeCall::free;
}

const char *nameOf(Deallocator::FreeCall call) {
    constexpr std::array names{"gpuFree", "gpuFreeHost", "gpuHostUnregister",
                               "gpuIpcCloseMemHandle"};
    return names.at(static_cast<std::size_t>(call));
}

gpuError_t codeOf(Deallocator::FreeCall call) {
    return call == Deallocator::FreeCall::unregister ? gpuErrorHostMemoryNotRegistered
                                                     : gpuErrorInvalidValue;
}

void retireFinishedWork(const StreamTable &streams, const Captures &captures, Context &context) {
    const auto entered = context.enter();
    const auto relaxed = context.relaxCaptureMode();
    context.driver->streamOps->retireFinishedWork();
    if (context.driver->traits.queriesRetainMemory) {
        putWorkBeyondQueries(streams, captures, context);
    }
}

} // namespace

Deallocator::Deallocator(ContextTable &contexts, StreamTable &streams, const Captures &captures,
                         Allocations &allocations, PeerLists &peerLists)
    : contexts_(contexts), streams_(streams), captures_(captures), allocations_(allocations),
      peerLists_(peerLists) {
    contexts.onTeardown([this](Context &context) { releaseAllIn(context); });
}

void Deallocator::failNotLive(void *address, FreeCall call) {
    fail(codeOf(call), address,
         " is not a live allocation of gpuabi's: it was released, its context has "
         "ended, or it is another library's. Release memory once, where it was made.");
}

void Deallocator::failInside(void *address, void *base, FreeCall call) {
    fail(codeOf(call), address, " lies inside the allocation at ", base,
         ". Pass the allocation's first byte.");
}

Allocation &Deallocator::owning(void *address, FreeCall call) {
    Allocation *allocation = allocations_.find(address).allocation;
    if (allocation == nullptr || !contexts_.verify(*allocation->shape.context)) {
        failNotLive(address, call);
    }
    if (allocation->isStale()) {
        allocations_.drop(*allocation); // The address may be someone else's by now.
        failNotLive(address, call);
    }
    const FreeCall proper = callFor(allocation->shape);
    const bool canBeQueued = allocation->subAllocations ||
                             (proper == FreeCall::free && allocation->shape.kind == Kind::device);
    if (call == FreeCall::queued ? !canBeQueued : proper != call) {
        fail(codeOf(call), address, " is another kind of memory. Release it with ", nameOf(proper),
             ".");
    }
    return *allocation;
}

Allocation &Deallocator::take(void *address, FreeCall call) {
    Allocation &allocation = owning(address, call);
    if (allocation.shape.base != address) {
        failInside(address, allocation.shape.base, call);
    }
    if (!allocations_.take(allocation)) {
        failNotLive(address, call);
    }
    return allocation;
}

void Deallocator::release(Allocation &allocation) {
    ScopeExit undo([&] { attempt([&] { allocations_.putBack(allocation); }); });
    awaitUsers(allocation);
    for (CrossBackendPin &crossPin : allocation.crossPins) {
        crossPin.release();
    }
    allocation.memory.reset();
    undo.dismiss();
    allocations_.recycle(allocation);
}

void Deallocator::awaitUsers(const Allocation &allocation) {
    Context &owner = *allocation.shape.context;
    // Kernels reach host and managed memory without peer access. The vendor's free also waits for
    // all of our contexts that are one context to the vendor.
    const auto mayUse = [&](const Context &other) {
        return allocation.otherUsers.contains(*other.device) ||
               (other.driver == owner.driver &&
                (allocation.shape.kind != Kind::device || other.native.id == owner.native.id ||
                 peerLists_.containsForAny(owner, other)));
    };
    DeviceSet graphLaunchers;
    DeviceSet unlisted;
    unlisted.addAll(allocation.unlistedUsers);
    contexts_.forEachOpen([&](const Context &other) {
        if (mayUse(other) || allocation.unlistedUsers.contains(*other.device)) {
            graphLaunchers.addAll(other.graphLaunchers);
            unlisted.addAll(other.unlistedGraphLaunchers);
        }
    });
    contexts_.forEachOpen([&](Context &other) {
        unlessFatal([&] {
            if (unlisted.contains(*other.device)) {
                awaitAllStreams(streams_, captures_, other);
            } else if (mayUse(other) || graphLaunchers.contains(*other.device)) {
                awaitKnownStreams(streams_, captures_, other);
            } else {
                return;
            }
            if (allocation.shape.imported && &other != &owner) {
                retireFinishedWork(streams_, captures_, other);
            }
        });
    });
    // If the owner is being torn down, it may no longer be among the open contexts.
    if (allocation.shape.imported) {
        unlessFatal([&] { retireFinishedWork(streams_, captures_, owner); });
    }
}

void Deallocator::awaitEveryUser(const Allocation &allocation) {
    awaitUsers(allocation);
    awaitAllStreams(streams_, captures_, *allocation.shape.context);
}

void Deallocator::finish(Allocation &allocation) noexcept {
    attempt([&] {
        if (allocation.isStale()) {
            allocation.memory.abandon();
        } else if (!allocation.shape.context->isLost()) {
            awaitUsers(allocation);
        }
    });
    allocations_.recycle(allocation);
}

void Deallocator::releaseAllIn(Context &context) {
    const std::byte *after = nullptr;
    while (Allocation *allocation = allocations_.takeNextOwnedBy(context, after)) {
        after = allocation->shape.base;
        finish(*allocation);
    }
    contexts_.forEachOpen([&](Context &heir) {
        if (heir.driver == context.driver && heir.live) {
            passCrossPins(context, heir);
        }
    });
    allocations_.forEachCrossPin(*context.driver,
                                 [&](CrossBackendPin &pin) { pin.dropIfPinnedBy(context); });
}

void Deallocator::passCrossPins(const Context &ending, Context &heir) {
    allocations_.forEachCrossPin(*ending.driver, [&](CrossBackendPin &pin) {
        attempt([&] {
            if (!pin.isToPass(ending, heir) || heir.isLost()) {
                return;
            }
            if (!CrossBackendPin::outlives(ending)) {
                awaitKnownStreams(streams_, captures_, heir);
            }
            pin.pass(ending, heir);
        });
    });
}

} // namespace gpuabi
