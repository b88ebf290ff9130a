// The stream-ordered allocator behind gpuMallocAsync, for one context's device memory or pinned
// memory. It cuts up plain allocations, since the vendors' own pools ignore peer access and cannot
// be shared between processes. Its methods are in pool.cpp, reclaiming.cpp and chunks.cpp.
#pragma once

#include "base/mutex.hpp"
#include "base/scope_exit.hpp"
#include "capture/captures.hpp"
#include "memory/deallocator.hpp"
#include "pool/growth.hpp"
#include "pool/idle_check.hpp"
#include "pool/pool_settings.hpp"
#include "pool/stream_free_list.hpp"

namespace gpuabi {

// A free block is either clean, which means that no work uses it and any stream may have it, or it
// is on the free list of the stream that freed it.
//
// Each free is stamped with an epoch, a number that only grows. A mark is a fence in a stream,
// which tells when that stream has passed its frees up to an epoch. Their blocks then become clean.
// If the program has ordered another stream after a free, that stream need not wait for this.
class Pool {
public:
    struct Services {
        Allocations &allocations;
        const StreamTable &streams;
        const EventTable &events;
        Captures &captures;
        CrossContextSync &crossSync;
        Deallocator &deallocator;
    };

    // Says on whose behalf memory is allocated or freed.
    struct Requester {
        // It is null for a call that names no stream and must not wait.
        const Stream *stream = nullptr;
        std::shared_ptr<Capture> capture = {};
    };

    Pool(Context &context, Allocation::Kind kind, ContextTable &contexts, StreamOrder &order,
         const Services &services)
        : context_(context), kind_(kind), services_(services), order_(order),
          idleCheck_(contexts, services.streams, services.captures, context, kind),
          growth_(kind == Allocation::Kind::pinned) {}

    Context &context() const { return context_; }
    Allocation::Kind kind() const { return kind_; }

    void configure(const PoolSettings &settings);
    PoolFigures figures() const;
    void resetMostHeld();
    void resetMostUsed();

    void *allocate(std::size_t bytes, const Requester &requester);
    // Fails if allocate() would fail because of PoolSettings::mostUsed.
    void checkLimit(std::size_t bytes);
    void free(Chunk &chunk, void *address, const Requester &requester);
    // Fails if free() would fail because the address is not a live block's.
    void checkLive(Chunk &chunk, void *address);

    // Call this after a wait for all of the context's streams. The epoch must have been closed
    // before the wait.
    void notePassed(std::uint64_t epoch);

    // A pool gives back whole chunks, so it seldom ends at just the size that it is to keep.
    enum class Keep { atMost, atLeast };

    // Waits for queued frees, and then gives unused chunks back.
    void trim(std::size_t keepBytes, Keep keep = Keep::atMost);
    // Gives back what the pool holds beyond keptBytes(). The context must have no work, so that the
    // vendor's free waits for nothing.
    void shed();
    // Does the same after any wait, if all streams turn out to be idle. A program that needs the
    // excess in every step would pay for it each time. So unless it has set a release threshold,
    // each success puts the next try off for much longer.
    void shedIfIdle(const Stream *awaited) {
        if (hasExcess_) [[unlikely]] {
            // A failure here must not fail the program's wait, which has succeeded.
            attempt([&] { tryToShed(awaited); });
        }
    }

    IdleCheck &idleCheck() { return idleCheck_; }

    // Counts the vendor's allocations that any pool has given back.
    static inline std::atomic<std::uint64_t> givenBack{0};

    // This is called in the teardown of another context, whose work has ended.
    void forgetStreamsOf(const Context &context);

private:
    using Lock = std::unique_lock<Mutex<LockRank::pool>>;

    // Says whether to put a mark in a stream that is busy. `glance` never does. A mark in the null
    // stream orders all blocking streams, so only `markEvery` puts one there.
    enum class Look { glance, mark, markEvery };

    // A free, outside its capture, of a block that a graph allocates. It takes effect only when the
    // graph has ended, since another launch would allocate the block again.
    struct Deferred {
        std::uint64_t launchesThen;
        StreamFreeList::Key key;
        std::list<StreamFreeList::Mark> mark;

        bool stands(const Block &block) const { return *block.origin->launches == launchesThen; }
    };

    // Gives, for some free lists, the epoch up to which the requester has been made to wait for
    // their frees.
    using Inherited = std::map<StreamFreeList::Key, std::uint64_t>;

    StreamFreeList::Key keyOf(const Requester &requester) const {
        const StreamRef &ref = requester.stream->ref();
        return {ref.context, requester.stream->identity(),
                requester.capture ? requester.capture->serial() : 0,
                ref.ours && ref.context == &context_ && !requester.capture};
    }

    StreamFreeList *findFreeList(const StreamFreeList::Key &key) {
        if (recent_ != nullptr && recent_->key == key) [[likely]] {
            return recent_;
        }
        return searchFreeLists(key);
    }
    [[gnu::noinline]] StreamFreeList *searchFreeLists(const StreamFreeList::Key &key) {
        const auto found = freeLists_.find(key);
        return found == freeLists_.end() ? nullptr : recent_ = &found->second;
    }

    static bool isBlocking(const MadeStream *stream) {
        return stream != nullptr && (stream->flags & gpuStreamNonBlocking) == 0;
    }

    // Tells whether stream order is enough to reuse a block. It is not for pinned memory, which the
    // CPU may use at once, so the stream must really have passed its free.
    bool servesInOrder(const Requester &requester) const {
        return requester.stream != nullptr && kind_ == Allocation::Kind::device;
    }
    StreamFreeList *ownFreeList(const Requester &requester) {
        return servesInOrder(requester) ? findFreeList(keyOf(requester)) : nullptr;
    }

    StreamFreeList &freeListFor(const StreamFreeList::Key &key, const Stream *stream);
    std::unique_ptr<Block::Origin> originIn(const std::shared_ptr<Capture> &capture);
    bool wouldPassLimit(std::size_t span) const {
        return arena_.used() + promised_ + span > settings_.mostUsed;
    }
    void enforceLimit(std::size_t span);
    bool isFreedAlready(Block &block) const;
    [[noreturn]] static void failNotLive(Chunk &chunk, void *address);
    Block &liveBlockAt(Chunk &chunk, void *address) const;
    void freeWithCare(Chunk &chunk, void *address, const Requester &requester);
    StreamFreeList *putOnFreeList(Block &block, const StreamFreeList::Key &key,
                                  const Stream *stream, std::list<StreamFreeList::Mark> &mark);
    void markAfterFree(Lock &lock, const Stream &stream, const StreamFreeList::Key &key);
    void settleDeferred();

    Block &allocateWithCare(Lock &lock, std::size_t bytes, const Requester &requester);
    Block &findRoom(Lock &lock, std::size_t span, const Requester &requester);
    Supply supplyFor(const Requester &requester, const Inherited &inherited = {});
    Block *anyFit(const Supply &supply, std::size_t span) const;
    Block *anyRun(const Supply &supply, std::size_t span, bool inAnyChunk);
    Block *search(const Supply &supply, std::size_t span);

    std::list<StreamFreeList::Mark> lookAt(const Stream &stream, bool isBlocking, bool mayMark,
                                           std::uint64_t epoch) const;
    void keepMark(StreamFreeList &freeList, std::list<StreamFreeList::Mark> &mark) const;
    void lookAtStreams(Lock &lock, Look look, const StreamFreeList *except);
    void sweep();
    void passAll(std::uint64_t epoch);
    template <class Accept>
    Inherited putAfter(Lock &lock, Accept accepts,
                       const std::function<void(const Fence &)> &follow);
    void awaitQueuedFrees(Lock &lock);
    Inherited inheritImplied(Lock &lock, const Requester &requester);
    Inherited inheritAll(Lock &lock, const Requester &requester);

    Block &growWithinLimit(Lock &lock, std::size_t span, const Requester &requester,
                           const Inherited &inherited);
    bool sweepIfIdle(Lock &lock, const std::function<bool()> &isIdle);
    std::size_t peakWith(std::size_t span) const {
        return std::max(arena_.peak(), arena_.used() + span);
    }
    std::size_t keptBytes(std::size_t peak) const {
        return settings_.releaseThreshold.value_or(Growth::boundFor(peak));
    }
    std::size_t chunkBytesFor(std::size_t span) const;
    Block &grow(Lock &lock, std::size_t span);
    std::shared_ptr<Chunk> makeChunk(std::size_t bytes);
    void dispose(const Chunk &chunk, bool mayWait) const;
    void tryToShed(const Stream *awaited);
    void giveBack(Lock &lock, std::size_t keepBytes, Keep keep, bool mayWait);

    Context &context_;
    const Allocation::Kind kind_;
    const Services services_;
    StreamOrder &order_;
    IdleCheck idleCheck_;
    std::atomic<bool> hasExcess_{false};

    // This is held while chunks go back to the vendor, since a thread that finds no room wants that
    // very memory. It is taken before `mutex_`, and only a trim waits for it.
    Mutex<LockRank::poolRelease> trimming_;
    mutable Mutex<LockRank::pool> mutex_;
    PoolSettings settings_;
    Arena arena_;
    Growth growth_;
    StreamFreeList *recent_ = nullptr;
    std::size_t promised_ = 0;  // Other threads are looking for room for this many bytes.
    std::size_t growingBy_ = 0; // Other threads are asking the vendor for this many bytes.
    struct {
        // This counts the program's waits since the pool has had an excess.
        std::uint64_t waits = 0;
        std::uint64_t nextTry = 0; // The next try comes at this count of waits.
        std::uint64_t pause = 0;
        // So many unused bytes could not be given back last time, since live blocks share their
        // chunks.
        std::size_t stuckBytes = 0;
    } shedding_;
    std::size_t listsToSweepAt_ = 0;
    std::map<Block *, Deferred> deferred_;
    std::map<StreamFreeList::Key, StreamFreeList> freeLists_;
    FreeList clean_;
};

} // namespace gpuabi
