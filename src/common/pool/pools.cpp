#include "pool/pools.hpp"

#include "base/checked.hpp"

namespace gpuabi {
namespace {

using FreeCall = Deallocator::FreeCall;
using Kind = Allocation::Kind;

constexpr const char *poolCall = "a pool's allocation or free";

} // namespace

Pools::Pools(ContextTable &contexts, const Pool::Services &services)
    : contexts_(contexts), services_(services),
      order_(contexts, services.events, services.captures, services.crossSync) {
    contexts.onTeardown([this](Context &context) { dropAllOf(context); });
}

[[gnu::noinline]] Pools::ContextPools &Pools::makePools(Context &context) {
    const std::lock_guard lock(mutex_);
    const TeardownLatch::Hold hold = context.holdUntilTeardown();
    bySlot_.reserveOne();
    ContextPools &pools =
        byContext_.try_emplace(&context, context, contexts_, order_, services_).first->second;
    if (const auto set = defaultSettings_.find(context.device); set != defaultSettings_.end()) {
        pools.device.configure(set->second);
    }
    pools.holds.open();
    bySlot_.insert(context.slot, &pools);
    return pools;
}

void *Pools::allocateFor(const Pool::Requester &requester, Pool &pool, std::size_t bytes) {
    refuseAbsurdSize(bytes);
    return withRoom(*pool.context().device, pool.kind(),
                    [&] { return pool.allocate(bytes, requester); });
}

// Asking the stream about a capture also checks that its context is alive.
[[gnu::flatten, gnu::hot]] void *Pools::allocate(const Stream &stream, Kind kind,
                                                 std::size_t bytes) {
    const Pool::Requester requester{&stream, services_.captures.of(stream, poolCall)};
    ContextPools &pools = poolsOf(stream.context());
    return allocateFor(requester, kind == Kind::device ? pools.device : pools.pinned, bytes);
}

void *Pools::allocateFrom(Pool &pool, const Stream &stream, std::size_t bytes) {
    const Pool::Requester requester{&stream, services_.captures.of(stream, poolCall)};
    refuseAbsurdSize(bytes);
    try {
        return pool.allocate(bytes, requester);
    } catch (const Error &error) {
        if (error.code() != gpuErrorMemoryAllocation) {
            throw;
        }
    }
    // Emptying the device's pools does not help one that is at its own limit.
    pool.checkLimit(bytes);
    return allocateFor(requester, pool, bytes);
}

Pool &Pools::add(Context &context, Kind kind) {
    ContextPools &pools = poolsOf(context);
    const std::lock_guard lock(mutex_);
    for (AddedPool &added : pools.added) {
        const PoolFigures figures = added.pool.figures();
        if (added.isRetired && added.pool.kind() == kind &&
            (added.hasPeers ? figures.held : figures.used) == 0) {
            added.isRetired = false;
            added.pool.resetMostHeld();
            added.pool.resetMostUsed();
            return added.pool;
        }
    }
    pools.lastAdded = &pools.added.emplace_back(context, kind, *this, pools.lastAdded);
    return pools.added.back().pool;
}

void Pools::retire(Pool &pool, bool hasPeers) {
    pool.configure({.releaseThreshold = 0});
    pool.shedIfIdle(nullptr);
    ContextPools &pools = poolsOf(pool.context());
    const std::lock_guard lock(mutex_);
    AddedPool &retired =
        *std::ranges::find(pools.added, &pool, [](AddedPool &added) { return &added.pool; });
    retired.isRetired = true;
    retired.hasPeers = hasPeers;
}

void *Pools::reusePlain(const Context &context, std::size_t bytes) {
    ContextPools *pools = bySlot_.find(context.slot);
    return pools ? pools->plain.reuse(bytes) : nullptr;
}

void Pools::awaitHiddenFrees(const Stream &stream) const {
    if (order_.mayHideFrees(stream.ref().native) && !stream.isCapturing()) {
        Fence afterNullStream(stream);
        afterNullStream.await();
        afterNullStream.discard();
    }
}

// The frees of a stream that has ended count as passed, and a stream ends only when it is idle. So
// a blocking stream must stay busy for as long as the null stream is. That takes real work, because
// for NVIDIA's driver an event is not enough.
void Pools::prepareEndOf(gpuStream_t handle) {
    if (order_.mayHideFrees(handle) && services_.streams.owns(handle)) {
        unlessFatal([&] {
            const Stream stream(services_.streams.resolve(handle));
            if (const auto relaxed = stream.context().relaxCaptureMode(); !stream.isCapturing()) {
                stream.run([] {});
            }
        });
    }
    order_.forget(handle);
}

void Pools::awaitContext(const Context &context, const std::function<void()> &wait) {
    ContextPools *pools = bySlot_.find(context.slot);
    if (pools == nullptr) {
        return wait();
    }
    const std::uint64_t epoch = order_.closeEpoch();
    wait();
    pools->forEach([epoch](Pool &pool) { pool.notePassed(epoch); });
    pools->plain.finishPassed();
    // A free of pinned memory waits for other contexts too.
    pools->forEach(
        [](Pool &pool) { pool.kind() == Kind::device ? pool.shed() : pool.shedIfIdle(nullptr); });
}

void *Pools::allocateNow(Context &context, std::size_t bytes, std::shared_ptr<Capture> graph) {
    refuseAbsurdSize(bytes);
    return poolsOf(context).device.allocate(bytes, {nullptr, std::move(graph)});
}

[[gnu::flatten, gnu::hot]] void Pools::free(void *address, const Stream &stream) {
    freeFor({&stream, services_.captures.of(stream, poolCall)}, address);
}

void Pools::freeNow(void *address) {
    freeFor({}, address);
}

void Pools::freeFor(const Pool::Requester &requester, void *address) {
    const Allocation *allocation = services_.allocations.find(address).allocation;
    // If the memory is in the stream's own context, asking the stream about a capture has already
    // checked that the context is alive.
    if (allocation == nullptr || requester.stream == nullptr ||
        allocation->shape.context != &requester.stream->context()) [[unlikely]] {
        allocation = &services_.deallocator.owning(address, FreeCall::queued);
    }
    if (auto *chunk = static_cast<Chunk *>(allocation->subAllocations.get())) [[likely]] {
        chunk->pool.free(*chunk, address, requester);
    } else {
        freePlain(*allocation, address, requester.stream);
    }
}

[[gnu::noinline]] void Pools::freePlain(const Allocation &allocation, void *address,
                                        const Stream *stream) {
    poolsOf(*allocation.shape.context).plain.add(address, stream);
}

bool Pools::freeAfterUsers(void *address, FreeCall call) {
    const Allocation &allocation = services_.deallocator.owning(address, call);
    auto *chunk = static_cast<Chunk *>(allocation.subAllocations.get());
    if (chunk == nullptr) {
        return false;
    }
    chunk->pool.checkLive(*chunk, address);
    services_.deallocator.awaitEveryUser(allocation);
    chunk->pool.free(*chunk, address, {});
    return true;
}

// `visit` gets null for a context that has no pools.
template <class Visit>
void Pools::forEachContext(Visit visit) {
    contexts_.verifyAll();
    contexts_.forEachOpen([&](const Context &context) {
        std::unique_lock lock(mutex_);
        ContextPools *pools = bySlot_.find(context.slot);
        const TeardownLatch::Hold hold = pools ? pools->holds.take() : nullptr;
        lock.unlock();
        visit(context, pools);
    });
}

void Pools::trim(const Device &device, std::size_t keepBytes) {
    forEachContext([&](const Context &context, ContextPools *pools) {
        if (pools != nullptr && context.device == &device) {
            pools->plain.finish();
            pools->forEach([keepBytes](Pool &pool) { pool.trim(keepBytes); });
        }
    });
}

[[gnu::noinline]] void Pools::makeRoom(const Device &device, Kind kind) {
    forEachContext([&](const Context &context, ContextPools *pools) {
        const bool competes = context.device->isSameGpu(device);
        if (pools != nullptr && (competes || kind == Kind::pinned)) {
            unlessFatal([&] {
                pools->plain.finish();
                pools->forEach([competes](Pool &pool) {
                    pool.trim(competes || pool.kind() == Kind::pinned ? 0 : SIZE_MAX);
                });
            });
        }
    });
}

PoolFigures Pools::figures(const Device &device) {
    PoolFigures sum;
    forEachContext([&](const Context &context, ContextPools *pools) {
        if (pools != nullptr && context.device == &device) {
            pools->forEach([&](const Pool &pool) {
                sum += pool.kind() == Kind::device ? pool.figures() : PoolFigures();
            });
        }
    });
    return sum;
}

void Pools::forEachDefaultPool(const Device &device, const std::function<void(Pool &)> &visit) {
    forEachContext([&](const Context &context, ContextPools *pools) {
        if (pools != nullptr && context.device == &device) {
            visit(pools->device);
        }
    });
}

PoolSettings Pools::defaultSettings(const Device &device) {
    const std::lock_guard lock(mutex_);
    const auto set = defaultSettings_.find(&device);
    return set != defaultSettings_.end() ? set->second : PoolSettings();
}

void Pools::changeDefault(const Device &device, const std::function<void(PoolSettings &)> &change) {
    const std::lock_guard lock(mutex_);
    PoolSettings &settings = defaultSettings_[&device];
    change(settings);
    for (auto &[context, pools] : byContext_) {
        if (context->device == &device) {
            pools.device.configure(settings);
        }
    }
}

// The chunks are not freed here. They are allocations of the context, and are freed with the rest
// of those.
void Pools::dropAllOf(const Context &context) {
    std::unique_lock lock(mutex_);
    ContextPools *ending = bySlot_.find(context.slot);
    bySlot_.erase(context.slot);
    if (context.origin == Context::Origin::primary) {
        defaultSettings_.erase(context.device);
    }
    for (auto &[other, pools] : byContext_) {
        pools.forEach([&](Pool &pool) { pool.forgetStreamsOf(context); });
        pools.plain.forgetStreamsOf(context);
    }
    if (ending == nullptr) {
        return;
    }
    // The pools stay listed while they are unlocked, since the contexts of their streams may end
    // too.
    lock.unlock();
    ending->holds.close();
    ending->plain.finish();
    lock.lock();
    byContext_.erase(&context);
}

} // namespace gpuabi
