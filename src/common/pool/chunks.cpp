// The part of Pool that gets memory from the vendor and gives it back.

#include "pool/pool.hpp"

#include <algorithm>

namespace gpuabi {

// If growing would pass the pool's limit, unused chunks are given back first. Chunks that are too
// small would otherwise pile up when a program keeps asking for a larger temporary.
Block &Pool::growWithinLimit(Lock &lock, std::size_t span, const Requester &requester,
                             const Inherited &inherited) {
    std::size_t usable = 0;
    std::size_t inWholeChunks = 0;
    supplyFor(requester, inherited).findRun([&](const Block &first, std::size_t bytes) {
        usable += bytes;
        inWholeChunks += bytes == first.chunk->size ? bytes : 0;
        return false;
    });
    growth_.noteDemand(arena_.held() - arena_.padding() - usable + span);
    if (growth_.wouldExceed(span, peakWith(span), arena_.held() - inWholeChunks)) {
        growth_.noteGaps(span);
    }
    const std::size_t threshold = settings_.releaseThreshold.value_or(0);
    if (arena_.held() + span <= threshold ||
        !growth_.wouldExceed(span, peakWith(span), arena_.held())) {
        return grow(lock, span);
    }
    const auto awaitIdle = [&] { return idleCheck_.awaitIdle(requester.stream, inWholeChunks); };
    if (inWholeChunks > 0 && requester.stream && !requester.capture &&
        sweepIfIdle(lock, awaitIdle)) {
        if (Block *room = search(supplyFor(requester), span)) {
            return *room;
        }
        if (const std::unique_lock alone(trimming_, std::try_to_lock); alone) {
            giveBack(lock, 0, Keep::atMost, false);
            return grow(lock, span);
        }
    }
    Block *room = anyRun(supplyFor(requester, inherited), span, true);
    return room ? *room : grow(lock, span);
}

// If the streams turn out to be idle, all blocks that were freed in them become clean.
bool Pool::sweepIfIdle(Lock &lock, const std::function<bool()> &isIdle) {
    const std::uint64_t epoch = order_.closeEpoch();
    if (const Unlocked unlocked(lock); !isIdle()) {
        return false;
    }
    if (context_.driver->traits.forgetsQueuedWork) {
        awaitQueuedFrees(lock);
    } else {
        passAll(epoch);
        sweep();
    }
    return true;
}

// A chunk that would reach past the release threshold ends near it, since the pool will keep it.
std::size_t Pool::chunkBytesFor(std::size_t span) const {
    const std::size_t held = arena_.held();
    const std::size_t usual = growth_.chunkBytes(span, peakWith(span), held + growingBy_);
    if (held + usual > settings_.mostUsed) {
        return Growth::leastChunkBytes(span);
    }
    const std::size_t threshold = settings_.releaseThreshold.value_or(0);
    return held < threshold && held + usual > threshold
               ? Growth::leastChunkBytes(std::max(span, threshold - held))
               : usual;
}

Block &Pool::grow(Lock &lock, std::size_t span) {
    const std::size_t least = Growth::leastChunkBytes(span);
    const std::size_t wanted = chunkBytesFor(span);
    const Chunk::Purpose purpose = growth_.purposeFor(span);
    std::shared_ptr<Chunk> chunk;
    {
        growingBy_ += wanted;
        const ScopeExit done([&] { growingBy_ -= wanted; });
        const Unlocked unlocked(lock);
        try {
            chunk = makeChunk(wanted);
        } catch (const Error &error) {
            if (error.code() != gpuErrorMemoryAllocation || wanted == least) {
                throw;
            }
            chunk = makeChunk(least);
        }
    }
    ScopeExit undo([&] {
        const Unlocked unlocked(lock);
        attempt([&] { dispose(*chunk, false); });
    });
    Block &block = arena_.add(chunk, clean_);
    undo.dismiss();
    chunk->purpose = purpose;
    growth_.noteChunkFor(span);
    hasExcess_ = arena_.held() > keptBytes(peakWith(span));
    shedding_.stuckBytes = 0;
    return block;
}

std::shared_ptr<Chunk> Pool::makeChunk(std::size_t bytes) {
    OwnedMemory memory = kind_ == Allocation::Kind::pinned ? allocatePinned(context_, bytes)
                                                           : allocateDevice(context_, bytes);
    auto *base = static_cast<std::byte *>(memory.get());
    auto chunk = std::make_shared<Chunk>(*this, base, bytes);
    const backend::AllocationId id = context_.driver->memory->identify(base);
    services_.allocations.add({base, bytes, &context_, kind_, 0, id}, std::move(memory), chunk);
    return chunk;
}

void Pool::dispose(const Chunk &chunk, bool mayWait) const {
    Allocations &allocations = services_.allocations;
    Allocation *allocation = allocations.find(chunk.base).allocation;
    if (allocation == nullptr || allocation->subAllocations.get() != &chunk) {
        return;
    }
    if (allocation->isStale()) {
        allocations.drop(*allocation);
    } else if (allocations.take(*allocation)) {
        // No work uses the chunk. release() waits for the streams first only so that the vendor's
        // free does not hold up other threads while it waits.
        mayWait ? services_.deallocator.release(*allocation) : allocations.recycle(*allocation);
    }
}

void Pool::trim(std::size_t keepBytes, Keep keep) {
    const std::lock_guard alone(trimming_);
    Lock lock(mutex_);
    idleCheck_.waitAgain();
    if (arena_.held() > keepBytes) {
        awaitQueuedFrees(lock);
        arena_.resetPeak();
        growth_.restart();
        shedding_ = {};
        std::erase_if(freeLists_, [](const auto &entry) { return entry.second.isEmpty(); });
        recent_ = nullptr;
        giveBack(lock, keepBytes, keep, true);
    }
}

void Pool::shed() {
    Lock lock(mutex_);
    const std::size_t bound = keptBytes(arena_.peak());
    if (arena_.held() <= bound) {
        return;
    }
    if (const std::unique_lock alone(trimming_, std::try_to_lock); alone) {
        sweep();
        giveBack(lock, bound, settings_.releaseThreshold ? Keep::atLeast : Keep::atMost, false);
        shedding_.stuckBytes = arena_.held() - arena_.used();
    }
}

void Pool::tryToShed(const Stream *awaited) {
    Lock lock(mutex_);
    hasExcess_ = arena_.held() > keptBytes(arena_.peak());
    if (!hasExcess_ || arena_.held() - arena_.used() == shedding_.stuckBytes ||
        shedding_.waits++ < shedding_.nextTry) {
        return;
    }
    // In a program that is never idle, the tries become rarer and rarer.
    shedding_.nextTry = shedding_.waits + shedding_.waits / 8;
    if (sweepIfIdle(lock, [&] { return idleCheck_.isIdle(awaited); })) {
        if (settings_.releaseThreshold) {
            shedding_ = {};
        } else {
            shedding_.pause = 16 * (shedding_.pause + 1);
            shedding_.nextTry = shedding_.waits + shedding_.pause;
        }
        lock.unlock();
        shed();
    }
}

// The smallest chunk goes first, since the largest can serve the most sizes.
void Pool::giveBack(Lock &lock, std::size_t keepBytes, Keep keep, bool mayWait) {
    const auto mayGo = [&](const Block &block) {
        return block.isWholeChunk() &&
               (keep == Keep::atMost || arena_.held() - block.chunk->size >= keepBytes);
    };
    while (arena_.held() > keepBytes) {
        Block *whole = clean_.anyFit(Growth::leastChunkBytes(1), mayGo);
        if (whole == nullptr) {
            break;
        }
        clean_.remove(*whole);
        ScopeExit undo([&] { clean_.insert(*whole); });
        {
            const Unlocked unlocked(lock);
            dispose(*whole->chunk, mayWait);
        }
        undo.dismiss();
        arena_.remove(*whole);
        ++givenBack;
    }
}

} // namespace gpuabi
