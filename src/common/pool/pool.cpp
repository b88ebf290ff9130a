// Handing blocks out and taking them back.

#include "pool/pool.hpp"

namespace gpuabi {

Shelf::Key Pool::keyOf(const User &user, const Capture *graph) const {
    const std::uint64_t capture = graph ? graph->serial() : 0;
    if (user.queue == nullptr) {
        return {.capture = capture};
    }
    const StreamRef &stream = user.queue->stream();
    return {stream.context, user.queue->identity(), capture,
            stream.ours && stream.context == &context_ && graph == nullptr};
}

Shelf *Pool::findShelf(const Shelf::Key &key) {
    if (recent_ != nullptr && recent_->key == key) [[likely]] {
        return recent_;
    }
    const auto found = shelves_.find(key);
    return found == shelves_.end() ? nullptr : recent_ = &found->second;
}

Shelf &Pool::shelfFor(const Shelf::Key &key) {
    Shelf *shelf = findShelf(key);
    if (shelf == nullptr) [[unlikely]] {
        shelf = recent_ = &shelves_.try_emplace(key, key).first->second;
    }
    // Also when a new stream has the value of an old one, whose frees have all been passed.
    if (key.watched && !shelf->hasLiveStream()) [[unlikely]] {
        shelf->stream = services_.streams.ownerOf(reinterpret_cast<gpuStream_t>(key.stream));
    }
    return *shelf;
}

// Pinned memory is the CPU's to use at once, so even its own stream must have passed the free.
Shelf *Pool::shelfToDrawFrom(const User &user) {
    return user.queue != nullptr && kind_ == Allocation::Kind::device
               ? findShelf(keyOf(user, user.capture.get()))
               : nullptr;
}

[[gnu::hot]] void *Pool::allocate(std::size_t bytes, const User &user) {
    const std::size_t span = Arena::spanFor(bytes);
    Lock lock(mutex_);
    const Shelf *shelf = shelfToDrawFrom(user);
    Block *room = shelf ? shelf->blocks.quickFit(span) : nullptr;
    room = room ? room : clean_.quickFit(span);
    Block &block = arena_.carve(room ? *room : findRoom(lock, span, user), bytes);
    if (user.capture) [[unlikely]] {
        block.graph = user.capture;
        user.capture->noteMemory();
    }
    return block.base;
}

Block &Pool::liveBlockAt(Chunk &chunk, void *address) const {
    Part *part = chunk.startingAt(address);
    if (part != nullptr && part->size > 0) [[likely]] {
        return static_cast<Block &>(*part);
    }
    if (part = chunk.around(address); part != nullptr) {
        Disposal::failInside(address, part->base, Disposal::Call::queued);
    }
    Disposal::failNotLive(address, Disposal::Call::queued);
}

void Pool::checkLive(Chunk &chunk, void *address) {
    const Lock lock(mutex_);
    liveBlockAt(chunk, address);
}

[[gnu::hot]] void Pool::free(Chunk &chunk, void *address, const User &user) {
    if (const Shelf::Key key = keyOf(user, user.capture.get()); key.watched) [[likely]] {
        const Lock lock(mutex_);
        Block &block = liveBlockAt(chunk, address);
        if (block.graph.expired() && !block.ticket) [[likely]] {
            Shelf &shelf = shelfFor(key);
            arena_.release(block, shelf.blocks, shelf.newest = epoch_);
            return;
        }
    }
    freeWithCare(chunk, address, user);
}

// For all but an ordinary block in a stream that we watch.
void Pool::freeWithCare(Chunk &chunk, void *address, const User &user) {
    Lock lock(mutex_);
    const std::shared_ptr<Capture> graph = liveBlockAt(chunk, address).graph.lock();
    lock.unlock();
    if (user.capture && user.capture != graph) {
        fail(gpuErrorStreamCaptureUnsupported, address,
             " was not allocated in this capture. The capture is unharmed: free it outside.");
    }
    const Shelf::Key key = keyOf(user, graph.get());
    std::list<Shelf::Mark> mark;
    if (user.queue != nullptr && !user.capture && !key.watched) {
        mark.push_back({0, std::make_shared<Milestone>(*user.queue)});
    }

    const Lock again(mutex_);
    Block &block = liveBlockAt(chunk, address);
    FreeList *list = &clean_;
    if (user.queue != nullptr || graph) {
        Shelf &shelf = shelfFor(key);
        shelf.poll(); // Or marks would pile up.
        shelf.graph = graph;
        shelf.newest = epoch_;
        if (!mark.empty()) {
            mark.front().epoch = epoch_;
            shelf.marks.splice(shelf.marks.end(), mark);
        }
        list = &shelf.blocks;
    }
    block.ticket.reset();
    block.graph.reset();
    arena_.release(block, *list, epoch_++);
}

backend::MemoryUsage Pool::usage() const {
    const Lock lock(mutex_);
    return {arena_.held() - arena_.used(), arena_.held()};
}

void Pool::forgetStreamsOf(const Context &context) {
    const Lock lock(mutex_);
    for (auto &[key, shelf] : shelves_) {
        if (key.context == &context) {
            shelf.marks.clear();
        }
    }
}

} // namespace gpuabi
