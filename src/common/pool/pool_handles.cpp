#include "pool/pool_handles.hpp"

namespace gpuabi {

PoolHandles::PoolHandles(const DeviceList &devices, ContextTable &contexts, PeerLists &peerLists,
                         Pools &pools)
    : contexts_(contexts), peerLists_(peerLists), pools_(pools), chosen_(devices.count()) {
    for (int id = 0; id < devices.count(); ++id) {
        defaults_.push_back(add(devices.at(id), nullptr, {}));
        chosen_[id].handle = defaults_.back();
    }
    contexts.onTeardown([this](const Context &context) {
        handles_.removeIf([&](Named &pool) {
            const bool ends = pool.added != nullptr && &pool.added->context() == &context;
            if (ends) {
                stopChoosing(pool);
            }
            return ends;
        });
    });
}

gpuMemPool_t PoolHandles::add(Device &device, Pool *added, const PoolSettings &settings) {
    const auto named = std::make_shared<Named>(Named{device, added, settings});
    return named->handle = handles_.add(named);
}

// Another library's reset ends a pool too, and shows only when its context is checked.
PoolHandles::Named &PoolHandles::resolve(gpuMemPool_t handle) const {
    Named *pool = handles_.find(handle);
    if (pool == nullptr || (pool->added != nullptr && !contexts_.verify(pool->added->context()))) {
        fail(gpuErrorInvalidValue, static_cast<void *>(handle),
             " is not a live pool: it was destroyed, or its device was reset. Create it again.");
    }
    return *pool;
}

void PoolHandles::choose(const Device &device, Named &pool) {
    if (&pool.device != &device || (pool.added && pool.added->kind() != Allocation::Kind::device)) {
        fail(gpuErrorInvalidValue, "the pool does not have device ", device.id,
             "'s memory. Allocate from it with gpuMallocFromPoolAsync.");
    }
    const std::lock_guard lock(choosing_);
    chosen_[device.id].pool = pool.added;
    chosen_[device.id].handle = pool.handle;
}

void PoolHandles::stopChoosing(Named &pool) {
    Choice &choice = chosen_[pool.device.id];
    const std::lock_guard lock(choosing_);
    if (choice.pool == pool.added) {
        choice.pool = nullptr;
        choice.handle = defaultOf(pool.device);
    }
}

gpuMemPool_t PoolHandles::create(Device &device, Allocation::Kind kind, std::size_t mostUsed) {
    Pool &pool = pools_.add(contexts_.primary(device), kind);
    ScopeExit undo([&] { attempt([&] { pools_.retire(pool, false); }); });
    // A destroyed pool's access stays until the pool is handed out again.
    peerLists_.removeAllFor(&pool);
    const PoolSettings settings{.releaseThreshold = 0, .mostUsed = mostUsed};
    pool.configure(settings);
    gpuMemPool_t handle = add(device, &pool, settings);
    undo.dismiss();
    return handle;
}

void PoolHandles::destroy(Named &pool) {
    if (pool.added == nullptr) {
        fail(gpuErrorInvalidValue, "a default pool cannot be destroyed. Pass one that you made.");
    }
    stopChoosing(pool);
    if (const std::shared_ptr<Named> removed = handles_.remove(pool.handle)) {
        if (pool.added->figures().held == 0) {
            peerLists_.removeAllFor(pool.added);
        }
        pools_.retire(*pool.added, peerLists_.hasAnyFor(pool.added));
    }
}

Pool &PoolHandles::serving(const Named &pool, const Stream &stream) const {
    if (pool.added != nullptr) {
        return *pool.added;
    }
    Context &own = stream.context();
    return pools_.defaultPoolOf(
        own.device == &pool.device && contexts_.verify(own) ? own : contexts_.primary(pool.device));
}

void PoolHandles::forEachIn(const Named &pool, const std::function<void(Pool &)> &visit) const {
    pool.added ? visit(*pool.added) : pools_.forEachDefaultPool(pool.device, visit);
}

PoolSettings PoolHandles::settingsOf(const Named &pool) {
    if (pool.added == nullptr) {
        return pools_.defaultSettings(pool.device);
    }
    const std::lock_guard lock(changing_);
    return pool.settings;
}

void PoolHandles::change(Named &pool, const std::function<void(PoolSettings &)> &change) {
    if (pool.added == nullptr) {
        return pools_.changeDefault(pool.device, change);
    }
    const std::lock_guard lock(changing_);
    change(pool.settings);
    pool.added->configure(pool.settings);
}

} // namespace gpuabi
