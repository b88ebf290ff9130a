// Records, for each context, which other contexts the program has given peer access to its memory.
// Access that the library enables for its own copies is not listed here.
#pragma once

#include "base/mutex.hpp"
#include "context/context_table.hpp"
#include "context/peer_access_refs.hpp"

#include <array>
#include <list>

namespace gpuabi {

class PeerLists {
public:
    explicit PeerLists(ContextTable &contexts);

    // Access is given for the sake of one pool, which this identifies, or by an enable.
    using Purpose = const void *;
    static constexpr Purpose enable = nullptr;

    bool containsForAny(const Context &owner, const Context &accessor) const;
    bool contains(const Context &owner, const Context &accessor, Purpose purpose = enable) const;
    void add(Context &owner, Context &accessor, Purpose purpose, PeerAccessRefs::Ref claim);
    // Returns false if the accessor was not on the owner's list.
    bool remove(const Context &owner, const Context &accessor, Purpose purpose = enable);
    bool hasAnyFor(Purpose pool) const;
    void removeAllFor(Purpose pool);

    // Returns the accessors in the order in which they were enabled.
    std::vector<Context *> of(const Context &owner) const;

private:
    struct Entry {
        Context *owner;
        Context *accessor;
        Purpose purpose;
        std::array<TeardownLatch::Hold, 2> holds;
        PeerAccessRefs::Ref claim;

        bool joins(const Context &from, const Context &to) const {
            return accessor == &from && owner == &to;
        }
    };

    // The entries are returned so that their references end after the lock has been released.
    template <class Predicate>
    std::list<Entry> extractIf(Predicate matches);

    mutable Mutex<LockRank::peerLists> mutex_;
    std::list<Entry> entries_;
};

} // namespace gpuabi
