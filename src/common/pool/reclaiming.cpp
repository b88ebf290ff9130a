// Finding room when a pool has none at hand. The lock is dropped for each call that can block.

#include "pool/pool.hpp"

namespace gpuabi {

Block &Pool::findRoom(Lock &lock, std::size_t span, const User &user) {
    if (Block *room = search(span, user)) {
        return *room;
    }
    lookAtStreams(lock, user.queue ? Look::mark : Look::glance, shelfToDrawFrom(user));
    sweep();
    if (Block *room = search(span, user)) {
        return *room;
    }
    // Growing comes before waiting, which would tie streams that the program has kept apart.
    try {
        return grow(lock, span);
    } catch (const Error &error) {
        if (error.code() != gpuErrorMemoryAllocation) {
            throw;
        }
    }
    if (user.queue != nullptr) {
        inheritShelves(lock, user);
    }
    if (Block *room = search(span, user)) {
        return *room;
    }
    fail(gpuErrorMemoryAllocation, "there is no room for ", span, " more bytes of ",
         kind_ == Allocation::Kind::device ? "device" : "pinned", " memory. Device ",
         context_.device->id, "'s pool has ", arena_.held() - arena_.used(),
         " unused, in smaller pieces or behind queued work: gpuPoolTrim gives back what it can.");
}

Block *Pool::search(std::size_t span, const User &user) {
    Shelf *own = shelfToDrawFrom(user);
    if (own != nullptr) {
        arena_.spill(own->stash, own->blocks);
    }
    Block *room = own ? own->blocks.anyFit(span) : nullptr;
    room = room ? room : clean_.anyFit(span);
    return room || !own ? room : arena_.joinAcross(own->blocks, clean_, span);
}

void Pool::lookAtStreams(Lock &lock, Look look, const Shelf *except) {
    struct Visit {
        Shelf::Key key;
        std::shared_ptr<OwnedStream> stream;
        std::list<Shelf::Mark> mark;
    };
    std::vector<Visit> visits;
    const auto mayMark = [look](const Shelf::Key &key) {
        return look >= (key.stream == 0 ? Look::markEvery : Look::mark);
    };
    for (auto &[key, shelf] : shelves_) {
        if (&shelf != except && !shelf.isEmpty() && shelf.hasUnmarkedFrees()) {
            shelf.wanted = !mayMark(key);
            if (key.stream != 0 || mayMark(key) || !context_.driver->traits.nullQueryIsWork) {
                visits.push_back({key, shelf.stream.lock(), {}});
            }
        }
    }
    const std::uint64_t epoch = epoch_++;
    {
        const Unlocked unlocked(lock);
        for (auto &[key, held, mark] : visits) {
            const std::shared_ptr<OwnedStream> stream = std::move(held);
            if (!stream && key.stream != 0) {
                continue;
            }
            const Queue queue({&context_, stream ? stream->get() : nullptr, true});
            const auto noBeginning = services_.captures.putOffBeginnings();
            const auto spared = context_.spareCaptures();
            if (queue.isCapturing()) {
                continue;
            }
            if (queue.isIdle()) {
                mark.push_back({epoch, nullptr});
            } else if (mayMark(key)) {
                mark.push_back({epoch, std::make_shared<Milestone>(queue)});
            }
        }
    }
    for (Visit &visit : visits) {
        if (Shelf *shelf = findShelf(visit.key)) {
            shelf->marks.splice(shelf->marks.end(), visit.mark);
        }
    }
}

void Pool::sweep() {
    settleDeferred();
    recent_ = nullptr;
    for (auto next = shelves_.begin(); next != shelves_.end();) {
        Shelf &shelf = next->second;
        arena_.spill(shelf.stash, shelf.blocks);
        if (const std::uint64_t safe = shelf.poll(); safe > shelf.swept) {
            arena_.moveUpTo(safe, shelf.blocks, clean_, 0);
            shelf.swept = safe == Shelf::everyEpoch ? 0 : safe;
        }
        next = shelf.isEmpty() ? shelves_.erase(next) : std::next(next);
    }
    shelvesToSweepAt_ = 2 * (shelves_.size() + deferred_.size()) + 16;
}

std::vector<Pool::Pending> Pool::pendingFrees(Lock &lock, const Shelf::Key *except) {
    lookAtStreams(lock, Look::markEvery, except ? findShelf(*except) : nullptr);
    sweep();
    std::vector<Pending> pending;
    for (const auto &[key, shelf] : shelves_) {
        if (!shelf.marks.empty() && (except == nullptr || key != *except)) {
            pending.push_back({key, {shelf.marks.begin(), shelf.marks.end()}});
        }
    }
    return pending;
}

void Pool::awaitShelves(Lock &lock) {
    const std::vector<Pending> pending = pendingFrees(lock, nullptr);
    {
        const Unlocked unlocked(lock);
        for (const Pending &shelf : pending) {
            shelf.forEachMilestone([](const Milestone &milestone) { milestone.await(); });
        }
    }
    sweep();
}

// The user's stream waits for the others, after which their blocks are as good as its own.
void Pool::inheritShelves(Lock &lock, const User &user) {
    const Shelf::Key heir = keyOf(user);
    if (!heir.watched || kind_ != Allocation::Kind::device) {
        awaitShelves(lock);
        return;
    }
    const std::vector<Pending> pending = pendingFrees(lock, &heir);
    {
        const Unlocked unlocked(lock);
        for (const Pending &shelf : pending) {
            shelf.forEachMilestone([&](const Milestone &each) { each.holdUp(*user.queue); });
        }
    }
    Shelf &own = shelfFor(heir);
    for (const auto &[key, marks] : pending) {
        if (Shelf *shelf = findShelf(key)) {
            arena_.moveUpTo(marks.back().epoch, shelf->blocks, own.blocks, own.newest = epoch_);
        }
    }
}

} // namespace gpuabi
