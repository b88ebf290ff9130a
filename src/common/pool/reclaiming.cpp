// The part of Pool that finds room when no free block is at hand. It releases the lock for each
// call that can block.

#include "base/polling.hpp"
#include "pool/pool.hpp"

namespace gpuabi {
namespace {

// Nobody can reuse a pinned block before its free has been passed, so a busy stream needs marks
// that are close together.
constexpr std::size_t pinnedBytesBetweenMarks = std::size_t{8} << 20;

constexpr std::chrono::milliseconds longestWaitForMark{1};

} // namespace

[[gnu::noinline]] Block &Pool::allocateWithCare(Lock &lock, std::size_t bytes,
                                                const Requester &requester) {
    const std::size_t span = Arena::spanFor(bytes);
    growth_.noteRequest(span);
    promised_ += span;
    const ScopeExit settle([&] { promised_ -= span; });
    Block &room = findRoom(lock, span, requester);
    return growth_.keepsWhole(room, span) ? arena_.pad(room, bytes) : arena_.carve(room, bytes);
}

// The block may be on no list, so the caller must use it before it releases the lock.
Block &Pool::findRoom(Lock &lock, std::size_t span, const Requester &requester) {
    if (Block *room = anyFit(supplyFor(requester), span)) {
        return *room;
    }
    if (settings_.asksStreams) {
        lookAtStreams(lock, requester.stream ? Look::mark : Look::glance, ownFreeList(requester));
    }
    sweep();
    if (Block *room = search(supplyFor(requester), span)) {
        return *room;
    }
    Inherited inherited = inheritImplied(lock, requester);
    if (Block *room = inherited.empty() ? nullptr : search(supplyFor(requester, inherited), span)) {
        return *room;
    }
    // The pool grows before it makes the stream wait, since a wait would tie together streams that
    // the program has kept apart.
    try {
        return growWithinLimit(lock, span, requester, inherited);
    } catch (const Error &error) {
        if (error.code() != gpuErrorMemoryAllocation) {
            throw;
        }
    }
    if (settings_.addsWaits) {
        inherited = inheritAll(lock, requester);
    }
    if (Block *room = anyRun(supplyFor(requester, inherited), span, true)) {
        return *room;
    }
    fail(gpuErrorMemoryAllocation, "there is no room for ", span, " more bytes of ",
         kind_ == Allocation::Kind::device ? "device" : "pinned", " memory. Device ",
         context_.device->id, "'s pool has ", arena_.held() - arena_.used(),
         " unused, in smaller pieces or behind queued work: gpuPoolTrim gives back what it can.");
}

Supply Pool::supplyFor(const Requester &requester, const Inherited &inherited) {
    Supply supply;
    StreamFreeList *own = ownFreeList(requester);
    if (own != nullptr) {
        arena_.spill(own->sizeCache, own->blocks);
        if (!own->blocks.joinsEpochs) {
            arena_.joinEpochs(own->blocks);
        }
        supply.add(own->blocks, Supply::everyEpoch);
    }
    supply.add(clean_, Supply::everyEpoch);
    // A graph may be launched in any stream, so captured work cannot rely on coming after any free.
    const std::vector<FreeClock::Frees> followed =
        settings_.followsEvents && servesInOrder(requester) && !requester.capture &&
                freeLists_.size() > (own ? 1 : 0)
            ? order_.followedBy(*requester.stream)
            : std::vector<FreeClock::Frees>();
    for (auto &[key, freeList] : freeLists_) {
        if (&freeList == own || key.capture != 0) {
            continue;
        }
        freeList.blocks.joinsEpochs = false;
        const auto known =
            std::ranges::lower_bound(followed, freeList.track.get(), {}, &FreeClock::Frees::stream);
        std::uint64_t epoch =
            known != followed.end() && known->stream == freeList.track.get() ? known->epoch : 0;
        if (const auto found = inherited.find(key); found != inherited.end()) {
            epoch = std::max(epoch, found->second);
        }
        if (epoch > freeList.swept) {
            arena_.spill(freeList.sizeCache, freeList.blocks);
            supply.add(freeList.blocks, epoch);
        }
    }
    return supply;
}

Block *Pool::anyFit(const Supply &supply, std::size_t span) const {
    return supply.anyFit(
        span, [&](const Block &block) { return growth_.suits(block, block.span, span); });
}

Block *Pool::anyRun(const Supply &supply, std::size_t span, bool inAnyChunk) {
    Block *first = supply.findRun([&](const Block &block, std::size_t bytes) {
        return bytes >= span && (inAnyChunk || growth_.suits(block, bytes, span));
    });
    return first ? &arena_.join(*first, span) : nullptr;
}

Block *Pool::search(const Supply &supply, std::size_t span) {
    Block *room = anyFit(supply, span);
    return room ? room : anyRun(supply, span, false);
}

// Returns a list of one mark, which has no fence if the stream is idle. The list is empty if the
// stream is capturing, or is busy and may not be marked.
std::list<StreamFreeList::Mark> Pool::lookAt(const Stream &stream, bool isBlocking, bool mayMark,
                                             std::uint64_t epoch) const {
    const auto noBeginning = services_.captures.putOffBeginnings();
    const auto relaxed = context_.relaxCaptureMode();
    if (stream.isCapturing()) {
        return {};
    }
    if (!stream.isIdle()) {
        return mayMark ? std::list<StreamFreeList::Mark>{{epoch, std::make_shared<Fence>(stream)}}
                       : std::list<StreamFreeList::Mark>();
    }
    // The stream looks idle. But a free in a blocking stream also comes after the null stream's
    // work, which only work in the stream would show. If everything really is idle, a fence is
    // passed in microseconds.
    const backend::Traits &traits = context_.driver->traits;
    const Stream null(StreamTable::legacyOf(context_));
    if (!traits.forgetsQueuedWork &&
        (!isBlocking || (!traits.nullQueryIsWork && !null.isCapturing() && null.isIdle()))) {
        return {{epoch, nullptr}};
    }
    const auto fence = std::make_shared<Fence>(stream);
    if (!pollFor(longestWaitForMark, [&] { return fence->isPassed(); })) {
        return {{epoch, fence}};
    }
    fence->discard();
    return {{epoch, nullptr}};
}

void Pool::keepMark(StreamFreeList &freeList, std::list<StreamFreeList::Mark> &mark) const {
    if (kind_ == Allocation::Kind::pinned) {
        const bool isIdle = !mark.empty() && !mark.front().fence;
        freeList.bytesBetweenMarks = isIdle ? SIZE_MAX : pinnedBytesBetweenMarks;
        freeList.bytesUntilMark = std::min(freeList.bytesUntilMark, freeList.bytesBetweenMarks);
    }
    freeList.marks.splice(freeList.marks.end(), mark);
}

void Pool::lookAtStreams(Lock &lock, Look look, const StreamFreeList *except) {
    struct Visit {
        StreamFreeList::Key key;
        std::shared_ptr<MadeStream> made;
        std::list<StreamFreeList::Mark> mark;
    };
    std::vector<Visit> visits;
    const auto mayMark = [look](const StreamFreeList::Key &key) {
        return look >= (key.stream == 0 ? Look::markEvery : Look::mark);
    };
    for (auto &[key, freeList] : freeLists_) {
        if (&freeList != except && !freeList.isEmpty() && freeList.hasUnmarkedFrees()) {
            // If this caller may not mark the stream, the stream's next free does so.
            freeList.bytesUntilMark = mayMark(key) ? freeList.bytesBetweenMarks : 0;
            if (key.stream != 0 || mayMark(key) || !context_.driver->traits.nullQueryIsWork) {
                visits.push_back({key, freeList.stream.lock(), {}});
            }
        }
    }
    const std::uint64_t epoch = order_.closeEpoch();
    {
        const Unlocked unlocked(lock);
        for (auto &[key, held, mark] : visits) {
            const std::shared_ptr<MadeStream> made = std::move(held);
            if (!made && key.stream != 0) {
                continue;
            }
            const Stream stream({&context_, made ? made->get() : nullptr, true});
            mark = lookAt(stream, isBlocking(made.get()), mayMark(key), epoch);
        }
    }
    for (Visit &visit : visits) {
        if (StreamFreeList *freeList = findFreeList(visit.key)) {
            keepMark(*freeList, visit.mark);
        }
    }
}

void Pool::sweep() {
    settleDeferred();
    recent_ = nullptr;
    for (auto next = freeLists_.begin(); next != freeLists_.end();) {
        StreamFreeList &freeList = next->second;
        arena_.spill(freeList.sizeCache, freeList.blocks);
        if (const std::uint64_t safe = freeList.poll(); safe > freeList.swept) {
            arena_.moveUpTo(safe, freeList.blocks, clean_);
            freeList.swept = safe == Supply::everyEpoch ? 0 : safe;
        }
        // The program's own waits have covered all of the frees, so regular marks are not needed.
        if (freeList.track && freeList.track->passed >= freeList.newest) {
            freeList.bytesBetweenMarks = SIZE_MAX;
        }
        next = freeList.isEmpty() && !freeList.marksRegularly() ? freeLists_.erase(next)
                                                                : std::next(next);
    }
    listsToSweepAt_ = 2 * (freeLists_.size() + deferred_.size()) + 16;
}

template <class Accept>
Pool::Inherited Pool::putAfter(Lock &lock, Accept accepts,
                               const std::function<void(const Fence &)> &follow) {
    // A copy of a free list's marks, so that they can be waited for without the lock.
    struct Pending {
        // This holds the stream's context, which another thread may end meanwhile.
        TeardownLatch::Hold hold;
        std::vector<StreamFreeList::Mark> marks;
    };
    std::vector<Pending> pending;
    Inherited inherited;
    for (const auto &[key, freeList] : freeLists_) {
        if (!freeList.marks.empty() && accepts(freeList)) {
            // In a watched stream the latest mark covers all earlier frees.
            const auto latest =
                std::ranges::max_element(freeList.marks, {}, &StreamFreeList::Mark::epoch);
            pending.push_back({key.context->holds.take(),
                               {key.watched ? latest : freeList.marks.begin(), std::next(latest)}});
            inherited.emplace(key, latest->epoch);
        }
    }
    if (!pending.empty()) {
        const Unlocked unlocked(lock);
        for (const Pending &freeList : std::exchange(pending, {})) {
            for (const StreamFreeList::Mark &mark : freeList.marks) {
                if (mark.fence) {
                    follow(*mark.fence);
                }
            }
        }
    }
    return inherited;
}

void Pool::awaitQueuedFrees(Lock &lock) {
    lookAtStreams(lock, Look::markEvery, nullptr);
    sweep();
    const Inherited awaited = putAfter(
        lock, [](const StreamFreeList &) { return true; },
        [](const Fence &fence) { fence.await(); });
    for (const auto &[key, epoch] : awaited) {
        if (StreamFreeList *freeList = findFreeList(key)) {
            freeList->passed = std::max(freeList->passed, epoch);
        }
    }
    sweep();
}

// The null stream and the blocking streams come after each other's marks anyway, so they can take
// each other's blocks at no cost. But a wait for a stream that has no work may not show that order,
// so the stream is given some.
Pool::Inherited Pool::inheritImplied(Lock &lock, const Requester &requester) {
    if (!servesInOrder(requester) || !keyOf(requester).watched) {
        return {};
    }
    const Stream &stream = *requester.stream;
    const auto isImplied = [&](const StreamFreeList &freeList) {
        if (stream.isNull()) {
            return freeList.key.watched && freeList.track->isBlocking;
        }
        return freeList.key.watched && freeList.key.stream == 0 &&
               isBlocking(services_.streams.ownerOf(stream.ref().native).get());
    };
    return putAfter(lock, isImplied, [&](const Fence &fence) {
        fence.canHoldUp(stream) ? fence.holdUp(stream) : stream.run([] {});
    });
}

// Makes the requester's stream wait for the frees of all others, after which it may use their
// blocks as its own.
Pool::Inherited Pool::inheritAll(Lock &lock, const Requester &requester) {
    if (requester.stream == nullptr) {
        return {};
    }
    const StreamFreeList::Key heir = keyOf(requester);
    if (!heir.watched || !servesInOrder(requester)) {
        awaitQueuedFrees(lock);
        return {};
    }
    lookAtStreams(lock, Look::markEvery, findFreeList(heir));
    sweep();
    return putAfter(
        lock, [&](const StreamFreeList &freeList) { return freeList.key != heir; },
        [&](const Fence &fence) { fence.holdUp(*requester.stream); });
}

} // namespace gpuabi
