#pragma once

#include "order/disposal.hpp"
#include "order/milestone.hpp"

#include <list>

namespace gpuabi {

// Plain device memory that was freed by a call that may not wait, as the vendor's free would.
class LateFrees {
public:
    LateFrees(ContextTable &contexts, Allocations &allocations, Disposal &disposal);

    // The queue is null if no work uses the memory.
    void add(void *address, const Queue *queue);

    // Device memory of just this size that is no longer in use, or null.
    void *reuse(const Context &context, std::size_t bytes);

    // These say whether there was any. The first blocks; the second, for a context with no work,
    // frees only what is no longer in use.
    bool finish(const Context &context);
    bool finishPassed(const Context &context);

private:
    struct Entry {
        Allocation *allocation;
        std::optional<Milestone> milestone;

        bool isPassed() const { return !milestone || milestone->isPassed(); }
    };

    std::list<Entry> extractOf(const Context &context, bool onlyPassed);
    void dropAllOf(const Context &context);

    Allocations &allocations_;
    Disposal &disposal_;
    std::mutex mutex_;
    std::list<Entry> entries_;
};

} // namespace gpuabi
