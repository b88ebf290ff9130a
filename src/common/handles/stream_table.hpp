// Keeps the streams that the program may pass to the library, and resolves a gpuStream_t to its
// context. It also keeps a destroyed stream until its work has ended, since a free must still be
// able to wait for that work.
#pragma once

#include "base/mutex.hpp"
#include "context/current_context.hpp"
#include "handles/object_table.hpp"

#include <list>

namespace gpuabi {

using StreamRef = ObjectRef<gpuStream_t>;

struct MadeStream : OwnedStream {
    unsigned flags;
    int priority;
};

class StreamTable {
public:
    using Entry = ObjectTable<gpuStream_t, MadeStream>::Entry;

    StreamTable(ContextTable &contexts, CurrentContext &current);

    static bool isImplicit(gpuStream_t stream) {
        return wordOf(stream) <= wordOf(gpuStreamPerThread);
    }
    static StreamRef legacyOf(Context &context) { return {&context, nullptr, true}; }

    StreamRef resolve(gpuStream_t stream) const {
        if (const StreamRef *known = table_.find(stream)) [[likely]] {
            return *known;
        }
        return resolveImplicit(stream);
    }

    bool owns(const void *handle) const { return table_.owns(handle); }

    // Returns null unless we made the stream. The owner lives at least until the stream's work has
    // ended.
    std::shared_ptr<MadeStream> ownerOf(gpuStream_t stream) const { return table_.ownerOf(stream); }

    // Call this for a stream that is about to get work which the caller will not wait for.
    void noteQueuedWork(gpuStream_t stream) {
        if (wordOf(stream) <= wordOf(gpuStreamLegacy)) {
            note(nullStreamHasWork);
        }
    }

    // Says whether the null stream may order other streams' work before this one's. It can only
    // once the program has used both a null stream and a blocking stream.
    bool isOrderedImplicitly(const StreamRef &stream) const {
        return uses_.load(std::memory_order_relaxed) == (nullStreamHasWork | hasBlockingStreams) &&
               mayBeBlocking(stream);
    }

    gpuStream_t create(Context &context, unsigned flags, int priority);
    // The caller must verify all contexts first, since the vendor may have given the handles of a
    // lost context to new streams.
    void borrow(gpuStream_t stream, Device &device);
    // Returns at once. A busy stream is kept until its work ends, so that frees can wait for it. So
    // is a stream that has joined a capture that will end later, which `isBranch` tells.
    void destroy(gpuStream_t stream, bool isBranch);
    // Destroys the kept streams whose work has ended. It stops when it has met `mostBusy` busy
    // ones, and the next call goes on from there.
    void destroyDrained(std::size_t mostBusy = SIZE_MAX);

    // Returns the streams that we made in the context and that may have work.
    std::vector<Entry> ownedIn(const Context &context) const;
    // Returns the context's other streams that the program has used with us, or nothing if one of
    // them cannot safely be queried. That is so for another thread's per-thread stream, and for a
    // borrowed stream other than `named`, which the program has just passed.
    std::optional<std::vector<StreamRef>> unownedIn(Context &context, gpuStream_t named) const;

private:
    enum Use : unsigned { nullStreamHasWork = 1, hasBlockingStreams = 2 };

    void note(Use use) const {
        if ((uses_.load(std::memory_order_relaxed) & use) == 0) [[unlikely]] {
            uses_ |= use;
        }
    }

    [[gnu::noinline]] bool mayBeBlocking(StreamRef stream) const;
    StreamRef resolveImplicit(gpuStream_t stream) const;
    gpuStream_t reuse(Context &context, unsigned flags, int priority);
    void removeAllIn(const Context &context);

    ContextTable &contexts_;
    CurrentContext &current_;
    ObjectTable<gpuStream_t, MadeStream> table_;
    mutable std::atomic<unsigned> uses_{0};
    // This is taken before the table's lock, so that a busy stream is always found either in the
    // table or in `draining_`.
    mutable Mutex<LockRank::retiredStreams> retiredMutex_;
    std::list<Entry> draining_;
    // With Traits::eventsTouchTheirStream a stream cannot safely be destroyed, so an idle one is
    // kept here for the next create().
    std::list<Entry> spares_;
};

} // namespace gpuabi
