// Keeps the pools as the program sees them, through gpuMemPool_t. A device's default handle stands
// for the default pools of all its contexts, and any other for one pool in its primary context.
#pragma once

#include "handles/handle_table.hpp"
#include "pool/pools.hpp"

namespace gpuabi {

class PoolHandles {
public:
    struct Named {
        Device &device;
        Pool *const added = nullptr; // It is null for a default pool.
        PoolSettings settings = {};  // Pools keeps those of a default pool.
        gpuMemPool_t handle = nullptr;
    };

    PoolHandles(const DeviceList &devices, ContextTable &contexts, PeerLists &peerLists,
                Pools &pools);

    Named &resolve(gpuMemPool_t handle) const;
    gpuMemPool_t defaultOf(const Device &device) const { return defaults_[device.id]; }

    // Gives null if the device's current pool is its default one.
    Pool *chosenFor(const Device &device) const {
        Pool *pool = chosen_[device.id].pool;
        return pool != nullptr && contexts_.verify(pool->context()) ? pool : nullptr;
    }
    gpuMemPool_t currentOf(const Device &device) const { return chosen_[device.id].handle; }
    void choose(const Device &device, Named &pool);

    gpuMemPool_t create(Device &device, Allocation::Kind kind, std::size_t mostUsed);
    void destroy(Named &pool);

    // Gives the pool that serves an allocation in this stream.
    Pool &serving(const Named &pool, const Stream &stream) const;
    // Gives what identifies the pool in PeerLists.
    static PeerLists::Purpose purposeOf(const Named &pool) {
        return pool.added ? static_cast<const void *>(pool.added) : &pool;
    }
    void forEachIn(const Named &pool, const std::function<void(Pool &)> &visit) const;

    PoolSettings settingsOf(const Named &pool);
    void change(Named &pool, const std::function<void(PoolSettings &)> &change);

private:
    // Threads that never name the pool read this while another destroys it. That frees the Named,
    // but not the Pool.
    struct Choice {
        std::atomic<Pool *> pool{nullptr};
        std::atomic<gpuMemPool_t> handle{nullptr};
    };

    gpuMemPool_t add(Device &device, Pool *added, const PoolSettings &settings);
    void stopChoosing(Named &pool);

    ContextTable &contexts_;
    PeerLists &peerLists_;
    Pools &pools_;
    HandleTable<gpuMemPool_t, Named> handles_;
    std::vector<gpuMemPool_t> defaults_;
    std::vector<Choice> chosen_;
    Mutex<LockRank::innermost> choosing_; // Only the writers of a choice take it.
    Mutex<LockRank::poolSettings> changing_;
};

} // namespace gpuabi
