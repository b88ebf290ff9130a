// Owns the pools of all contexts, and is what the API calls to allocate and free in stream order.
// The program's waits pass through here too, since they show which frees have finished.
#pragma once

#include "base/mutex.hpp"
#include "pool/deferred_frees.hpp"
#include "pool/pool.hpp"

namespace gpuabi {

class Pools {
public:
    Pools(ContextTable &contexts, const Pool::Services &services);

    // `bytes` must not be 0. The first takes the default pool of the stream's context.
    void *allocate(const Stream &stream, Allocation::Kind kind, std::size_t bytes);
    void *allocateFrom(Pool &pool, const Stream &stream, std::size_t bytes);
    // With a graph, the block stays reserved for as long as that object lives.
    void *allocateNow(Context &context, std::size_t bytes, std::shared_ptr<Capture> graph = {});

    // These take plain device memory too.
    void free(void *address, const Stream &stream);
    void freeNow(void *address);
    // Frees a pool's block as gpuFree does, after waiting for all work that may use it. Returns
    // false if the memory is not from a pool.
    bool freeAfterUsers(void *address, Deallocator::FreeCall call);

    // Returns plain memory of exactly this size that was freed in a stream, or null.
    void *reusePlain(const Context &context, std::size_t bytes);

    Pool &defaultPoolOf(Context &context) { return poolsOf(context).device; }
    // Visits the default pools of device memory that the device's contexts have so far.
    void forEachDefaultPool(const Device &device, const std::function<void(Pool &)> &visit);
    // These two read and change the settings of those pools, and of the ones still to come.
    PoolSettings defaultSettings(const Device &device);
    void changeDefault(const Device &device, const std::function<void(PoolSettings &)> &change);

    // Adds a pool for the program. It lasts as long as the context, since another thread may still
    // be inside the free of its last block. So once it is retired and empty, it is handed out
    // again.
    Pool &add(Context &context, Allocation::Kind kind);
    // A pool that peers have access to counts as empty only when it holds nothing, since their
    // kernels may still be using the blocks that have been freed.
    void retire(Pool &pool, bool hasPeers);

    // The API must pass the program's event records and waits through this.
    StreamOrder &order() { return order_; }

    // Call this before a stream is destroyed. The handle need not be valid.
    void prepareEndOf(gpuStream_t handle);

    // These run `wait`, which waits for a stream or for a whole context, and then give back what
    // memory they can.
    template <class Wait>
    void awaitStream(const Stream &stream, Wait wait) {
        awaitHiddenFrees(stream);
        order_.awaitStream(stream, wait);
        shedIfIdle(stream.context(), &stream);
    }
    void awaitContext(const Context &context, const std::function<void()> &wait);

    // Call this after any other wait for work of the context.
    void shedIfIdle(const Context &context, const Stream *awaited) {
        if (ContextPools *pools = bySlot_.find(context.slot)) {
            pools->forEach([awaited](Pool &pool) { pool.shedIfIdle(awaited); });
        }
    }

    void trim(const Device &device, std::size_t keepBytes);
    // Adds up all the device's pools of device memory.
    PoolFigures figures(const Device &device);

    // Runs `allocate`. If the memory is full, it empties the pools and tries again.
    template <class Allocate>
    auto withRoom(const Device &device, Allocation::Kind kind, Allocate allocate) {
        // One more try may not be enough: other threads may be emptying the pools too, or may take
        // the room that this one has made.
        constexpr int mostTries = 16;
        for (int tries = 1;; ++tries) {
            const std::uint64_t givenBack = Pool::givenBack;
            try {
                return allocate();
            } catch (const Error &error) {
                if (error.code() != gpuErrorMemoryAllocation || tries == mostTries) {
                    throw;
                }
                makeRoom(device, kind);
                if (Pool::givenBack == givenBack) {
                    throw;
                }
            }
        }
    }

private:
    struct AddedPool {
        AddedPool(Context &context, Allocation::Kind kind, Pools &pools, AddedPool *earlier)
            : pool(context, kind, pools.contexts_, pools.order_, pools.services_),
              earlier(earlier) {}

        Pool pool;
        AddedPool *const earlier;
        bool isRetired = false;
        bool hasPeers = false;
    };

    // All the memory that one context keeps for reuse.
    struct ContextPools {
        ContextPools(Context &context, ContextTable &contexts, StreamOrder &order,
                     const Pool::Services &services)
            : device(context, Allocation::Kind::device, contexts, order, services),
              pinned(context, Allocation::Kind::pinned, contexts, order, services),
              plain(services.allocations, services.deallocator, device.idleCheck(),
                    Pool::givenBack) {}

        template <class Visit>
        void forEach(const Visit &visit) {
            visit(device);
            visit(pinned);
            for (AddedPool *each = lastAdded; each != nullptr; each = each->earlier) {
                visit(each->pool);
            }
        }

        // These protect a use that the program cannot know to keep apart from the context's end.
        TeardownLatch holds;
        Pool device;
        Pool pinned;
        DeferredFrees plain;
        // The pools also form a chain, which can be walked without the lock.
        std::list<AddedPool> added;
        std::atomic<AddedPool *> lastAdded{nullptr};
    };

    ContextPools &poolsOf(Context &context) {
        ContextPools *pools = bySlot_.find(context.slot);
        return pools ? *pools : makePools(context);
    }

    // A free in a blocking stream also comes after the null stream's work. A wait for the blocking
    // stream does not wait for that work unless the stream has some of its own, so this waits for a
    // fence in it.
    void awaitHiddenFrees(const Stream &stream) const;
    ContextPools &makePools(Context &context);
    void *allocateFor(const Pool::Requester &requester, Pool &pool, std::size_t bytes);
    void freeFor(const Pool::Requester &requester, void *address);
    void freePlain(const Allocation &allocation, void *address, const Stream *stream);
    void makeRoom(const Device &device, Allocation::Kind kind);
    template <class Visit>
    void forEachContext(Visit visit);
    void dropAllOf(const Context &context);

    ContextTable &contexts_;
    const Pool::Services services_;
    StreamOrder order_;

    Mutex<LockRank::poolTable> mutex_;
    std::map<const Context *, ContextPools> byContext_;
    WordMap<ContextPools> bySlot_;
    std::map<const Device *, PoolSettings> defaultSettings_;
};

} // namespace gpuabi
