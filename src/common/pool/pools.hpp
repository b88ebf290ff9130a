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

    // These take plain memory too.
    void free(void *address, const Queue &queue);
    void freeNow(void *address);
    // As gpuFree does, after all work that may use it. False if it is no pool's.
    bool freeAfterUsers(void *address, Disposal::Call call);

    LateFrees &lateFrees() { return lateFrees_; }

    void trim(const Device &device, std::size_t keepBytes);
    backend::MemoryUsage usage(const Device &device);

    // Runs a plain allocation, and again after emptying the pools if it finds no room.
    template <class Allocate>
    auto withRoom(const Device &device, Allocation::Kind kind, Allocate allocate) {
        try {
            return allocate();
        } catch (const Error &error) {
            if (error.code() != gpuErrorMemoryAllocation || !makeRoom(device, kind)) {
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
    void free(void *address, const Pool::User &user);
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
