#include "core/allocations.hpp"

#include "base/scope_exit.hpp"

namespace gpuabi {
namespace {

// A registered range can share a granule with its neighbours.
bool isIndexed(const Allocation::Shape &shape) {
    return shape.kind != Allocation::Kind::registered &&
           PageTable<Allocation>::canHold(wordOf(shape.base), shape.size);
}

} // namespace

bool Allocation::isStale() const {
    return shape.id != 0 && shape.context->driver->memory->identify(shape.base) != shape.id;
}

Allocation *Allocations::findUnindexed(const void *address) const {
    const std::shared_lock lock(mutex_);
    const auto found = firstWithin(static_cast<std::byte *>(const_cast<void *>(address)), 1);
    return found == ranges_.end() ? nullptr : found->second;
}

Allocations::Ranges::const_iterator Allocations::firstWithin(std::byte *base,
                                                             std::size_t size) const {
    const auto after = ranges_.upper_bound(base);
    if (after != ranges_.begin()) {
        const auto before = std::prev(after);
        if (wordOf(base) - wordOf(before->first) < before->second->shape.size) {
            return before;
        }
    }
    return after != ranges_.end() && wordOf(after->first) - wordOf(base) < size ? after
                                                                                : ranges_.end();
}

std::optional<Allocation::Kind> Allocations::kindWithin(std::byte *base, std::size_t size) const {
    const std::shared_lock lock(mutex_);
    const auto found = firstWithin(base, size);
    return found == ranges_.end() ? std::nullopt : std::optional(found->second->shape.kind);
}

void Allocations::add(const Allocation::Shape &shape, OwnedMemory memory) {
    std::unique_lock lock(mutex_);
    for (auto stale = firstWithin(shape.base, shape.size); stale != ranges_.end();
         stale = firstWithin(shape.base, shape.size)) {
        Allocation &allocation = *stale->second;
        lock.unlock();
        drop(allocation);
        lock.lock();
    }
    Allocation &allocation = store_.take();
    ScopeExit undo([&] { store_.giveBack(allocation); });
    allocation.shape = shape;
    allocation.visitors.clear();
    allocation.hiddenVisitors.clear();
    link(allocation);
    allocation.memory = std::move(memory);
    undo.dismiss();
}

void Allocations::link(Allocation &allocation) {
    const Allocation::Shape &shape = allocation.shape;
    const auto range = ranges_.emplace(shape.base, &allocation).first;
    if (!isIndexed(shape)) {
        ++unindexed_;
        return;
    }
    // The first pass makes the nodes and may fail; the second cannot.
    ScopeExit undo([&] { ranges_.erase(range); });
    pages_.assign(wordOf(shape.base), shape.size, &freed_);
    pages_.assign(wordOf(shape.base), shape.size, &allocation);
    undo.dismiss();
}

void Allocations::unlink(Allocation &allocation) {
    const Allocation::Shape &shape = allocation.shape;
    ranges_.erase(shape.base);
    if (isIndexed(shape)) {
        pages_.assign(wordOf(shape.base), shape.size, &freed_);
    } else {
        --unindexed_;
    }
}

bool Allocations::take(Allocation &allocation) {
    const std::scoped_lock lock(pinning_, mutex_);
    const auto found = ranges_.find(allocation.shape.base);
    const bool linked = found != ranges_.end() && found->second == &allocation;
    if (linked) {
        unlink(allocation);
    }
    return linked;
}

void Allocations::putBack(Allocation &allocation) {
    const std::lock_guard lock(mutex_);
    link(allocation);
}

void Allocations::recycle(Allocation &allocation) {
    for (Allocation::GuestPin &guest : allocation.guestPins) {
        guest.pin = {};
        guest.context = nullptr;
    }
    allocation.memory = {};
    const std::lock_guard lock(mutex_);
    store_.giveBack(allocation);
}

void Allocations::drop(Allocation &allocation) {
    if (take(allocation)) {
        allocation.memory.abandon();
        recycle(allocation);
    }
}

bool Allocations::pinFor(Allocation &allocation, Context &context) {
    Allocation::GuestPin &guest = allocation.guestPins[context.driver->kind];
    const auto isPinned = [&guest] {
        const Context *host = guest.context;
        return host != nullptr && !host->isLost();
    };
    if (isPinned()) {
        return true;
    }
    const std::lock_guard lock(pinning_);
    // One vendor may refuse memory that the other has mapped. The copy then takes it as pageable.
    return isPinned() || attempt([&] {
               const Allocation::Shape &shape = allocation.shape;
               guest.pin = pin(context, shape.base, shape.size, shape.pinFlags);
               guest.context = &context;
           });
}

void Allocations::unpinAllIn(const Context &context) {
    std::vector<OwnedMemory> pins; // Released after the locks are dropped.
    const std::scoped_lock lock(pinning_, mutex_);
    for (const auto &[base, allocation] : ranges_) {
        if (auto &guest = allocation->guestPins[context.driver->kind]; guest.context == &context) {
            guest.context = nullptr;
            pins.push_back(std::move(guest.pin));
        }
    }
}

std::vector<Allocation *> Allocations::ownedBy(const Context &context) const {
    std::vector<Allocation *> owned;
    const std::shared_lock lock(mutex_);
    for (const auto &[base, allocation] : ranges_) {
        if (allocation->shape.context == &context) {
            owned.push_back(allocation);
        }
    }
    return owned;
}

} // namespace gpuabi
