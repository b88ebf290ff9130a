#include "context/peer_lists.hpp"

#include "base/scope_exit.hpp"

#include <algorithm>

namespace gpuabi {

template <class Predicate>
std::list<PeerLists::Entry> PeerLists::extractIf(Predicate matches) {
    std::list<Entry> extracted;
    const std::lock_guard lock(mutex_);
    for (auto next = entries_.begin(); next != entries_.end();) {
        if (const auto entry = next++; matches(*entry)) {
            extracted.splice(extracted.end(), entries_, entry);
        }
    }
    return extracted;
}

PeerLists::PeerLists(ContextTable &contexts) {
    contexts.onTeardown([this](Context &context) {
        extractIf([&](const Entry &entry) {
            return entry.owner == &context || entry.accessor == &context;
        });
    });
}

bool PeerLists::containsForAny(const Context &owner, const Context &accessor) const {
    const std::lock_guard lock(mutex_);
    return std::ranges::any_of(entries_,
                               [&](const Entry &entry) { return entry.joins(accessor, owner); });
}

bool PeerLists::contains(const Context &owner, const Context &accessor, Purpose purpose) const {
    const std::lock_guard lock(mutex_);
    return std::ranges::any_of(entries_, [&](const Entry &entry) {
        return entry.joins(accessor, owner) && entry.purpose == purpose;
    });
}

void PeerLists::add(Context &owner, Context &accessor, Purpose purpose, PeerAccessRefs::Ref claim) {
    const std::lock_guard lock(mutex_);
    entries_.push_back({&owner,
                        &accessor,
                        purpose,
                        {owner.holdUntilTeardown(), accessor.holdUntilTeardown()},
                        std::move(claim)});
}

bool PeerLists::remove(const Context &owner, const Context &accessor, Purpose purpose) {
    std::list<Entry> removed = extractIf([&](const Entry &entry) {
        return entry.joins(accessor, owner) && entry.purpose == purpose;
    });
    if (removed.empty()) {
        return false;
    }
    ScopeExit putBack([&] {
        const std::lock_guard lock(mutex_);
        entries_.splice(entries_.end(), removed);
    });
    PeerAccessRefs::giveUp(removed.front().claim);
    putBack.dismiss();
    return true;
}

bool PeerLists::hasAnyFor(Purpose pool) const {
    const std::lock_guard lock(mutex_);
    return std::ranges::find(entries_, pool, &Entry::purpose) != entries_.end();
}

void PeerLists::removeAllFor(Purpose pool) {
    extractIf([pool](const Entry &entry) { return entry.purpose == pool; });
}

std::vector<Context *> PeerLists::of(const Context &owner) const {
    std::vector<Context *> accessors;
    const std::lock_guard lock(mutex_);
    for (const Entry &entry : entries_) {
        if (entry.owner == &owner && entry.purpose == enable) {
            accessors.push_back(entry.accessor);
        }
    }
    return accessors;
}

} // namespace gpuabi
