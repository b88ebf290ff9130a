#include "pool/late_frees.hpp"

#include <algorithm>

namespace gpuabi {

LateFrees::LateFrees(ContextTable &contexts, Allocations &allocations, Disposal &disposal)
    : allocations_(allocations), disposal_(disposal) {
    contexts.onTeardown([this](Context &context) { dropAllOf(context); });
}

void LateFrees::add(void *address, const Queue *queue) {
    std::list<Entry> added(1);
    if (queue != nullptr) {
        queue->refuseCapture("freeing memory that is not from a pool");
        added.front().milestone.emplace(*queue);
    }
    added.front().allocation = &disposal_.take(address, Disposal::Call::queued);
    allocations_.withhold(*added.front().allocation);
    const std::lock_guard lock(mutex_);
    entries_.splice(entries_.end(), added);
}

void *LateFrees::reuse(const Context &context, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto entry = std::ranges::find_if(entries_, [&](const Entry &each) {
        const Allocation::Shape &shape = each.allocation->shape;
        return shape.context == &context && shape.size == bytes && each.isPassed();
    });
    if (entry == entries_.end()) {
        return nullptr;
    }
    Allocation &allocation = *entry->allocation;
    allocations_.putBack(allocation);
    entries_.erase(entry);
    return allocation.shape.base;
}

std::list<LateFrees::Entry> LateFrees::extractOf(const Context &context, bool onlyPassed) {
    std::list<Entry> extracted;
    const std::lock_guard lock(mutex_);
    for (auto next = entries_.begin(); next != entries_.end();) {
        const auto entry = next++;
        bool wanted = entry->allocation->shape.context == &context;
        if (wanted && onlyPassed) {
            wanted = false;
            attempt([&] { wanted = entry->isPassed(); });
        }
        if (wanted) {
            extracted.splice(extracted.end(), entries_, entry);
        }
    }
    return extracted;
}

// The program has let go of them, so a failure has nobody to tell and must not stop the rest.
bool LateFrees::finish(const Context &context) {
    const std::list<Entry> entries = extractOf(context, false);
    for (const auto &[allocation, milestone] : entries) {
        if (milestone) {
            attempt([&] { milestone->await(); });
        }
        disposal_.finish(*allocation);
    }
    return !entries.empty();
}

bool LateFrees::finishPassed(const Context &context) {
    const std::list<Entry> entries = extractOf(context, true);
    for (const Entry &entry : entries) {
        allocations_.recycle(*entry.allocation);
    }
    return !entries.empty();
}

void LateFrees::dropAllOf(const Context &context) {
    finish(context);
    const std::lock_guard lock(mutex_);
    for (Entry &entry : entries_) {
        if (entry.milestone && &entry.milestone->context() == &context) {
            entry.milestone.reset();
        }
    }
}

} // namespace gpuabi
