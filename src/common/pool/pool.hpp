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

    // Blocks. Says whether it gave anything back.
    bool trim(std::size_t keepBytes);
    backend::MemoryUsage usage() const;

    // For the teardown of another context, whose work has ended.
    void forgetStreamsOf(const Context &context);

private:
    using Lock = std::unique_lock<std::mutex>;

    // What to do about a stream that is busy.
    enum class Look { glance, mark };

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

    Shelf::Key keyOf(const User &user, const Capture *graph) const;
    Shelf *findShelf(const Shelf::Key &key);
    Shelf &shelfFor(const Shelf::Key &key);
    Shelf *shelfToDrawFrom(const User &user);
    Block &liveBlockAt(Chunk &chunk, void *address) const;
    void freeWithCare(Chunk &chunk, void *address, const User &user);

    Block &findRoom(Lock &lock, std::size_t span, const User &user);
    Block *search(std::size_t span, const User &user);
    void lookAtStreams(Lock &lock, Look look, const Shelf *except);
    void sweep();
    std::vector<Pending> pendingFrees(Lock &lock, const Shelf *except);
    void awaitShelves(Lock &lock);
    void inheritShelves(Lock &lock, const User &user);

    Block &grow(Lock &lock, std::size_t span);
    std::shared_ptr<Chunk> makeChunk(std::size_t bytes);
    void dispose(const Chunk &chunk) const;
    bool giveBackOneChunk(Lock &lock);

    Context &context_;
    const Allocation::Kind kind_;
    const Services services_;

    mutable std::mutex mutex_;
    Arena arena_;
    Shelf *recent_ = nullptr;
    std::uint64_t epoch_ = 1;
    std::size_t peak_ = 0; // The most in use at a time of growth, since the last trim.
    std::map<Shelf::Key, Shelf> shelves_;
    FreeList clean_;
};

} // namespace gpuabi
