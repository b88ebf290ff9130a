#pragma once

#include "pool/late_frees.hpp"
#include "pool/pool.hpp"

namespace gpuabi {

// The pools of all contexts.
class Pools {
public:
    Pools(ContextTable &contexts, const Pool::Services &services);

    // Sizes are not 0.
    void *allocate(const Queue &queue, Allocation::Kind kind, std::size_t bytes);
    void *allocateNow(Context &context, std::size_t bytes);

    // These take plain device memory too.
    void free(void *address, const Queue &queue);
    void freeNow(void *address);
    // As gpuFree does, after all work that may use it. False if it is no pool's.
    bool freeAfterUsers(void *address, Disposal::Call call);

    LateFrees &lateFrees() { return lateFrees_; }

    // Runs a wait for one of the context's streams, or with null for all of them.
    template <class Wait>
    void learnFrom(const Context &context, const Queue *queue, Wait wait) {
        Pair *pair = bySlot_.find(context.slot);
        if (pair == nullptr) {
            return wait();
        }
        const std::uint64_t deviceEpoch = pair->device.closeEpoch();
        const std::uint64_t pinnedEpoch = pair->pinned.closeEpoch();
        wait();
        pair->device.notePassed(queue, deviceEpoch);
        pair->pinned.notePassed(queue, pinnedEpoch);
    }

    // For a context that has just been waited for.
    void shedExcess(const Context &context);

    void trim(const Device &device, std::size_t keepBytes);
    backend::MemoryUsage usage(const Device &device);

    // Runs a plain allocation, and again after emptying the pools if it finds no room.
    template <class Allocate>
    auto withRoom(const Device &device, Allocation::Kind kind, Allocate allocate) {
        const std::uint64_t givenBack = Pool::givenBack;
        try {
            return allocate();
        } catch (const Error &error) {
            // Another thread may have been emptying them meanwhile.
            if (error.code() != gpuErrorMemoryAllocation ||
                (!makeRoom(device, kind) && Pool::givenBack == givenBack)) {
                throw;
            }
        }
        return allocate();
    }

private:
    struct Pair {
        Pair(Context &context, const Pool::Services &services)
            : context(context), device(context, Allocation::Kind::device, services),
              pinned(context, Allocation::Kind::pinned, services) {}

        Context &context;
        Holds holds; // For a use that the program has not kept apart from the context's end.
        Pool device;
        Pool pinned;
    };

    Pair &pairOf(Context &context) {
        Pair *pair = bySlot_.find(context.slot);
        return pair ? *pair : makePair(context);
    }

    Pair &makePair(Context &context);
    void freeFor(const Pool::User &user, void *address);
    bool shedIfIdle(Context &context, Pool &pool);
    // Says whether it freed plain memory.
    bool makeRoom(const Device &device, Allocation::Kind kind);
    template <class Visit>
    void forEachContext(Visit visit);
    void dropAllOf(const Context &context);

    ContextTable &contexts_;
    const Pool::Services services_;
    LateFrees lateFrees_;

    std::mutex mutex_;
    std::map<const Context *, Pair> pairs_;
    WordMap<Pair> bySlot_;
};

} // namespace gpuabi
