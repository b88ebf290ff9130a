#include "pool/pools.hpp"

#include "base/checked.hpp"
#include "order/barrier.hpp"

namespace gpuabi {
namespace {

using Call = Disposal::Call;
using Kind = Allocation::Kind;

constexpr const char *poolCall = "a pool's allocation or free";

} // namespace

Pools::Pools(ContextTable &contexts, const Pool::Services &services)
    : contexts_(contexts), services_(services),
      lateFrees_(contexts, services.allocations, services.disposal) {
    contexts.onTeardown([this](Context &context) { dropAllOf(context); });
}

Pools::Pair &Pools::makePair(Context &context) {
    const std::lock_guard lock(mutex_);
    const Holds::Hold hold = context.holdUntilTeardown();
    bySlot_.reserveOne();
    Pair &pair = pairs_.try_emplace(&context, context, services_).first->second;
    pair.holds.open();
    bySlot_.insert(context.slot, &pair);
    return pair;
}

// Asking the stream about a capture also checks that its context is alive.
[[gnu::hot]] void *Pools::allocate(const Queue &queue, Kind kind, std::size_t bytes) {
    refuseAbsurdSize(bytes);
    const Pool::User user{&queue, services_.captures.of(queue, poolCall)};
    Pair &pair = pairOf(queue.context());
    Pool &pool = kind == Kind::device ? pair.device : pair.pinned;
    try {
        return pool.allocate(bytes, user);
    } catch (const Error &error) {
        if (error.code() != gpuErrorMemoryAllocation || !shedIfIdle(queue.context(), pool)) {
            throw;
        }
    }
    return pool.allocate(bytes, user);
}

// The vendor's free waits for running kernels, so it is the last resort, and only when we see none.
bool Pools::shedIfIdle(Context &context, Pool &pool) {
    if (const auto noBeginning = services_.captures.putOffBeginnings();
        !areKnownStreamsIdle(services_.streams, context)) {
        return false;
    }
    const std::uint64_t givenBack = Pool::givenBack;
    pool.shed(Pool::Shed::everything);
    return lateFrees_.finishPassed(context) || Pool::givenBack != givenBack;
}

void Pools::shedExcess(const Context &context) {
    lateFrees_.finishPassed(context);
    if (Pair *pair = bySlot_.find(context.slot)) {
        pair->device.shed(Pool::Shed::excess);
    }
}

void *Pools::allocateNow(Context &context, std::size_t bytes) {
    refuseAbsurdSize(bytes);
    return pairOf(context).device.allocate(bytes, {});
}

[[gnu::hot]] void Pools::free(void *address, const Queue &queue) {
    freeFor({&queue, services_.captures.of(queue, poolCall)}, address);
}

void Pools::freeNow(void *address) {
    freeFor({}, address);
}

void Pools::freeFor(const Pool::User &user, void *address) {
    const Allocation *allocation = services_.allocations.find(address).allocation;
    // Asking the stream about a capture has checked its own context.
    if (allocation == nullptr || user.queue == nullptr ||
        allocation->shape.context != &user.queue->context()) [[unlikely]] {
        allocation = &services_.disposal.owning(address, Call::queued);
    }
    if (auto *chunk = static_cast<Chunk *>(allocation->parts.get())) [[likely]] {
        chunk->pool.free(*chunk, address, user);
    } else {
        lateFrees_.add(address, user.queue);
    }
}

bool Pools::freeAfterUsers(void *address, Call call) {
    const Allocation &allocation = services_.disposal.owning(address, call);
    auto *chunk = static_cast<Chunk *>(allocation.parts.get());
    if (chunk == nullptr) {
        return false;
    }
    chunk->pool.checkLive(*chunk, address);
    services_.disposal.awaitEveryUser(allocation);
    chunk->pool.free(*chunk, address, {});
    return true;
}

// The pair is null for a context that has no pools.
template <class Visit>
void Pools::forEachContext(Visit visit) {
    contexts_.verifyAll();
    contexts_.forEachOpen([&](const Context &context) {
        std::unique_lock lock(mutex_);
        Pair *pair = bySlot_.find(context.slot);
        const Holds::Hold hold = pair ? pair->holds.take() : nullptr;
        lock.unlock();
        visit(context, pair);
    });
}

void Pools::trim(const Device &device, std::size_t keepBytes) {
    forEachContext([&](const Context &context, Pair *pair) {
        if (context.device == &device) {
            lateFrees_.finish(context);
            if (pair != nullptr) {
                pair->device.trim(keepBytes);
                pair->pinned.trim(keepBytes);
            }
        }
    });
}

bool Pools::makeRoom(const Device &device, Kind kind) {
    bool gaveBack = false;
    forEachContext([&](const Context &context, Pair *pair) {
        const bool competes = context.device->isSameGpu(device);
        if (competes || kind == Kind::pinned) {
            unlessFatal([&] {
                gaveBack |= lateFrees_.finish(context);
                if (pair != nullptr) {
                    pair->device.trim(competes ? 0 : SIZE_MAX);
                    pair->pinned.trim(0);
                }
            });
        }
    });
    return gaveBack;
}

backend::MemoryUsage Pools::usage(const Device &device) {
    backend::MemoryUsage sum{};
    forEachContext([&](const Context &context, const Pair *pair) {
        if (pair != nullptr && context.device == &device) {
            const backend::MemoryUsage usage = pair->device.usage();
            sum = {sum.free + usage.free, sum.total + usage.total};
        }
    });
    return sum;
}

// Its chunks are allocations of the context, and are freed with the rest of those.
void Pools::dropAllOf(const Context &context) {
    std::unique_lock lock(mutex_);
    bySlot_.erase(context.slot);
    const auto dropped = pairs_.extract(&context);
    for (auto &[other, pair] : pairs_) {
        pair.device.forgetStreamsOf(context);
        pair.pinned.forgetStreamsOf(context);
    }
    lock.unlock();
    if (dropped) {
        dropped.mapped().holds.close();
    }
}

} // namespace gpuabi
