#pragma once

#include "base/scope_exit.hpp"
#include "order/captures.hpp"
#include "order/disposal.hpp"
#include "pool/arena.hpp"
#include "pool/shelf.hpp"

namespace gpuabi {

// One context's device or pinned memory, kept for reuse. It lies in plain allocations, since the
// vendors' own pools ignore peer access and cannot be shared between processes.
//
// A free block is either clean, so that anyone may have it, or on the shelf of the stream that
// freed it. Frees are numbered by epochs, and a mark in a stream tells when it has passed an epoch.
class Pool {
public:
    struct Services {
        Allocations &allocations;
        const Streams &streams;
        Captures &captures;
        Disposal &disposal;
    };

    // Who frees or wants memory.
    struct User {
        const Queue *queue = nullptr; // Null for the caller, with no stream and no waiting.
        std::shared_ptr<Capture> capture = {};
    };

    Pool(Context &context, Allocation::Kind kind, const Services &services)
        : context_(context), kind_(kind), services_(services) {}

    void *allocate(std::size_t bytes, const User &user);
    void free(Chunk &chunk, void *address, const User &user);
    // Fails as `free` would.
    void checkLive(Chunk &chunk, void *address);

    // Around a wait for one of the context's streams, or with null for all: frees up to the epoch
    // that the first gives have been passed.
    std::uint64_t closeEpoch();
    void notePassed(const Queue *queue, std::uint64_t epoch);

    // Waits for queued frees, and gives chunks back until it holds no more than this.
    void trim(std::size_t keepBytes);
    // For a context with no work, where giving back waits for nothing.
    enum class Shed { excess, everything };
    void shed(Shed what);

    // Counts the chunks that any pool has given back.
    static inline std::atomic<std::uint64_t> givenBack{0};

    backend::MemoryUsage usage() const;

    // For the teardown of another context, whose work has ended.
    void forgetStreamsOf(const Context &context);

private:
    using Lock = std::unique_lock<std::mutex>;

    // What to do about a stream that is busy. A mark in the null stream orders all blocking
    // streams, so only the last makes one there.
    enum class Look { glance, mark, markEvery };

    // The free of a block that a graph allocates. Another launch would take the free back.
    struct Deferred {
        std::uint64_t launchesThen;
        Shelf::Key key;
        std::list<Shelf::Mark> mark;

        bool stands(const Block &block) const { return *block.origin->launches == launchesThen; }
    };

    // A copy of a shelf's marks, to wait for with no lock.
    struct Pending {
        Shelf::Key key;
        std::vector<Shelf::Mark> marks;

        template <class Visit>
        void forEachMilestone(Visit visit) const {
            for (const Shelf::Mark &mark : marks) {
                if (mark.milestone) {
                    visit(*mark.milestone);
                }
            }
        }
    };

    Shelf::Key keyOf(const User &user) const {
        const StreamRef &stream = user.queue->stream();
        return {stream.context, user.queue->identity(), user.capture ? user.capture->serial() : 0,
                stream.ours && stream.context == &context_ && !user.capture};
    }

    Shelf *findShelf(const Shelf::Key &key) {
        if (recent_ != nullptr && recent_->key == key) [[likely]] {
            return recent_;
        }
        const auto found = shelves_.find(key);
        return found == shelves_.end() ? nullptr : recent_ = &found->second;
    }

    Shelf &shelfFor(const Shelf::Key &key);
    Shelf *shelfToDrawFrom(const User &user);
    Block &liveBlockAt(Chunk &chunk, void *address) const;
    void freeWithCare(Chunk &chunk, void *address, const User &user);
    void shelve(Block &block, const Shelf::Key &key, std::list<Shelf::Mark> &mark);
    void settleDeferred();

    Block &findRoom(Lock &lock, std::size_t span, const User &user);
    Block *search(std::size_t span, const User &user);
    void lookAtStreams(Lock &lock, Look look, const Shelf *except);
    void sweep();
    std::vector<Pending> pendingFrees(Lock &lock, const Shelf::Key *except);
    void awaitShelves(Lock &lock);
    void inheritShelves(Lock &lock, const User &user);

    Block &grow(Lock &lock, std::size_t span);
    std::shared_ptr<Chunk> makeChunk(std::size_t bytes);
    void dispose(const Chunk &chunk, bool mayWait) const;
    void giveBack(Lock &lock, std::size_t keepBytes, bool mayWait);

    Context &context_;
    const Allocation::Kind kind_;
    const Services services_;

    std::mutex trimming_; // Whoever waits here wants the very memory that is being given back.
    mutable std::mutex mutex_;
    Arena arena_;
    Shelf *recent_ = nullptr;
    std::uint64_t epoch_ = 1;
    std::size_t shelvesToSweepAt_ = 0;
    std::map<Block *, Deferred> deferred_;
    std::map<Shelf::Key, Shelf> shelves_;
    FreeList clean_;
};

} // namespace gpuabi
