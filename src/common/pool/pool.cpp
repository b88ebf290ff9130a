// The part of Pool that allocates and frees blocks.

#include "pool/pool.hpp"

namespace gpuabi {

// `stream` is null for a free that was made earlier, whose stream may be gone.
StreamFreeList &Pool::freeListFor(const StreamFreeList::Key &key, const Stream *stream) {
    StreamFreeList *freeList = findFreeList(key);
    if (freeList == nullptr) [[unlikely]] {
        freeList = recent_ = &freeLists_.try_emplace(key, key).first->second;
    }
    if (!freeList->track && stream != nullptr && key.capture == 0) {
        freeList->track = order_.watch(*stream);
    }
    // This also happens when a new stream has the handle of an old one. All of the old stream's
    // frees have then been passed.
    if (key.watched && !freeList->hasLiveStream()) [[unlikely]] {
        const auto made = services_.streams.ownerOf(reinterpret_cast<gpuStream_t>(key.stream));
        freeList->stream = made;
        freeList->track->isBlocking = isBlocking(made.get());
    }
    return *freeList;
}

// The capture's stream may be of another context, and its graph must end with this one too.
[[gnu::noinline]] std::unique_ptr<Block::Origin>
Pool::originIn(const std::shared_ptr<Capture> &capture) {
    capture->noteMember(context_);
    capture->noteMemory();
    return std::make_unique<Block::Origin>(Block::Origin{capture, capture->launches()});
}

// The blocks of graphs that have ended count as used until they are settled.
[[gnu::noinline]] void Pool::enforceLimit(std::size_t span) {
    settleDeferred();
    if (wouldPassLimit(span)) {
        fail(gpuErrorMemoryAllocation, "the pool has ", arena_.used(), " bytes in use, and ", span,
             " more would pass its maxSize of ", settings_.mostUsed, ". Free some first.");
    }
}

void Pool::checkLimit(std::size_t bytes) {
    const Lock lock(mutex_);
    enforceLimit(Arena::spanFor(bytes));
}

[[gnu::hot]] void *Pool::allocate(std::size_t bytes, const Requester &requester) {
    const std::size_t span = Arena::spanFor(bytes);
    std::unique_ptr<Block::Origin> origin =
        requester.capture ? originIn(requester.capture) : nullptr;
    Lock lock(mutex_);
    if (wouldPassLimit(span)) [[unlikely]] {
        enforceLimit(span);
    }
    Block *room = nullptr;
    if (!growth_.fitsClosely()) [[likely]] {
        if (StreamFreeList *freeList = ownFreeList(requester)) {
            room = freeList->sizeCache.take(span);
            room = room ? room : freeList->blocks.quickFit(span);
        }
        room = room ? room : clean_.quickFit(span);
    }
    Block &block = room ? arena_.carve(*room, bytes) : allocateWithCare(lock, bytes, requester);
    block.isFromOtherThanNull = requester.stream != nullptr && !requester.stream->isNull();
    block.origin = std::move(origin);
    return block.base;
}

[[gnu::noinline]] bool Pool::isFreedAlready(Block &block) const {
    const auto found = deferred_.find(&block);
    return found != deferred_.end() && found->second.stands(block);
}

[[gnu::noinline]] void Pool::failNotLive(Chunk &chunk, void *address) {
    if (const SubAllocation *piece = chunk.around(address); piece && piece->base != address) {
        Deallocator::failInside(address, piece->base, Deallocator::FreeCall::queued);
    }
    Deallocator::failNotLive(address, Deallocator::FreeCall::queued);
}

Block &Pool::liveBlockAt(Chunk &chunk, void *address) const {
    auto *block = static_cast<Block *>(chunk.startingAt(address));
    if (block == nullptr || block->size == 0 || (!deferred_.empty() && isFreedAlready(*block)))
        [[unlikely]] {
        failNotLive(chunk, address);
    }
    return *block;
}

void Pool::checkLive(Chunk &chunk, void *address) {
    const Lock lock(mutex_);
    liveBlockAt(chunk, address);
}

[[gnu::hot]] void Pool::free(Chunk &chunk, void *address, const Requester &requester) {
    if (requester.stream != nullptr) [[likely]] {
        const StreamFreeList::Key key = keyOf(requester);
        const Lock lock(mutex_);
        Block &block = liveBlockAt(chunk, address);
        StreamFreeList *freeList = findFreeList(key);
        if (freeList != nullptr && freeList->hasLiveStream() && !freeList->wantsMarkAfter(block) &&
            !block.exportId && !block.origin) [[likely]] {
            freeList->bytesUntilMark -= block.span;
            arena_.release(block, freeList->blocks, freeList->noteFree(order_.epoch()),
                           &freeList->sizeCache);
            return;
        }
    }
    freeWithCare(chunk, address, requester);
}

// This is the slow path, for everything but an ordinary block that is freed in a watched stream.
[[gnu::noinline]] void Pool::freeWithCare(Chunk &chunk, void *address, const Requester &requester) {
    Lock lock(mutex_);
    const bool inItsGraph = liveBlockAt(chunk, address).isOf(requester.capture);
    if (requester.capture && !inItsGraph) {
        fail(gpuErrorStreamCaptureUnsupported, address,
             " was not allocated in this capture. Free it outside the capture.");
    }
    StreamFreeList::Key key = requester.stream ? keyOf(requester) : StreamFreeList::Key{};
    key.watched = key.watched && inItsGraph;
    std::list<StreamFreeList::Mark> mark;
    if (requester.stream && !requester.capture && !key.watched) {
        const Unlocked unlocked(lock);
        mark.push_back({0, std::make_shared<Fence>(*requester.stream)});
    }
    // The free lists of streams, threads and graphs that have ended would otherwise pile up.
    if (freeLists_.size() + deferred_.size() >= listsToSweepAt_) {
        sweep();
    }

    Block &block = liveBlockAt(chunk, address);
    if (!inItsGraph) {
        deferred_.insert_or_assign(&block, Deferred{*block.origin->launches, key, std::move(mark)});
        block.exportId.reset();
        return;
    }
    StreamFreeList *watched = key.watched ? &freeListFor(key, requester.stream) : nullptr;
    const bool wantsMark = watched != nullptr && watched->wantsMarkAfter(block);
    StreamFreeList *freeList = putOnFreeList(block, key, requester.stream, mark);
    deferred_.erase(&block);
    if (requester.capture) {
        freeList->graph = requester.capture;
    }
    if (wantsMark) {
        watched->bytesUntilMark = watched->bytesBetweenMarks;
        // A failure does no harm: the block is free in any case, and the stream can be queried
        // later.
        attempt([&] { markAfterFree(lock, *requester.stream, key); });
    }
}

void Pool::markAfterFree(Lock &lock, const Stream &stream, const StreamFreeList::Key &key) {
    const std::uint64_t epoch = order_.closeEpoch();
    std::list<StreamFreeList::Mark> mark;
    {
        const Unlocked unlocked(lock);
        const auto noBeginning = services_.captures.putOffBeginnings();
        const auto relaxed = context_.relaxCaptureMode();
        if (!stream.isCapturing()) {
            mark.push_back({epoch, std::make_shared<Fence>(stream)});
        }
    }
    if (StreamFreeList *freeList = findFreeList(key)) {
        freeList->marks.splice(freeList->marks.end(), mark);
    }
}

// Returns the block's free list, or null if it was freed in no stream and so is clean.
StreamFreeList *Pool::putOnFreeList(Block &block, const StreamFreeList::Key &key,
                                    const Stream *stream, std::list<StreamFreeList::Mark> &mark) {
    StreamFreeList *freeList = key.context ? &freeListFor(key, stream) : nullptr;
    std::uint64_t epoch = 0;
    if (freeList != nullptr) {
        freeList->poll(); // Without this, marks would pile up.
        epoch = freeList->noteFree(order_.closeEpoch());
        if (!mark.empty()) {
            mark.front().epoch = epoch;
        }
        freeList->marks.splice(freeList->marks.end(), mark);
    }
    block.exportId.reset();
    block.origin.reset();
    arena_.release(block, freeList ? freeList->blocks : clean_, epoch);
    return freeList;
}

void Pool::settleDeferred() {
    for (auto next = deferred_.begin(); next != deferred_.end();) {
        auto &[block, deferred] = *next;
        if (!block->origin->graph.expired()) {
            ++next;
            continue;
        }
        if (deferred.stands(*block)) {
            putOnFreeList(*block, deferred.key, nullptr, deferred.mark);
        }
        next = deferred_.erase(next);
    }
}

void Pool::notePassed(std::uint64_t epoch) {
    const Lock lock(mutex_);
    passAll(epoch);
}

void Pool::passAll(std::uint64_t epoch) {
    for (auto &[key, freeList] : freeLists_) {
        if (key.watched) {
            freeList.passed = std::max(freeList.passed, epoch);
        }
    }
}

void Pool::configure(const PoolSettings &settings) {
    const Lock lock(mutex_);
    settings_ = settings;
    shedding_ = {};
    hasExcess_ = arena_.held() > keptBytes(arena_.peak());
}

PoolFigures Pool::figures() const {
    const Lock lock(mutex_);
    std::size_t used = arena_.used();
    for (const auto &[block, deferred] : deferred_) {
        used -= deferred.stands(*block) ? Arena::usedBy(*block) : 0;
    }
    return {arena_.held(),     arena_.mostHeld(),        used,
            arena_.mostUsed(), keptBytes(arena_.peak()), arena_.used() - used};
}

void Pool::resetMostHeld() {
    const Lock lock(mutex_);
    arena_.resetMostHeld();
}

void Pool::resetMostUsed() {
    const Lock lock(mutex_);
    arena_.resetMostUsed();
}

void Pool::forgetStreamsOf(const Context &context) {
    const Lock lock(mutex_);
    for (auto &[key, freeList] : freeLists_) {
        if (key.context == &context) {
            freeList.marks.clear();
        }
    }
    for (auto &[block, deferred] : deferred_) {
        if (deferred.key.context == &context) {
            deferred.mark.clear();
        }
    }
}

} // namespace gpuabi
