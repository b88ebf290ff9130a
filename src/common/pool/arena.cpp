#include "pool/arena.hpp"

#include "base/scope_exit.hpp"

#include <algorithm>
#include <unordered_map>

namespace gpuabi {

Block *Supply::findRun(const std::function<bool(const Block &, std::size_t)> &accepts) const {
    std::unordered_map<const FreeList *, std::uint64_t> epochs;
    for (const auto &[list, epoch] : sources_) {
        epochs[list] = std::max(epochs[list], epoch);
    }
    const auto mayHave = [&](const Block *block) {
        const auto found = block && block->list ? epochs.find(block->list) : epochs.end();
        return found != epochs.end() && block->epoch <= found->second;
    };
    for (const auto &[list, epoch] : sources_) {
        for (Block *first = list->first(); first != nullptr; first = list->following(*first)) {
            if (first->epoch > epoch || mayHave(first->before)) {
                continue;
            }
            std::size_t bytes = first->span;
            for (const Block *each = first->after; mayHave(each); each = each->after) {
                bytes += each->span;
            }
            if (accepts(*first, bytes)) {
                return first;
            }
        }
    }
    return nullptr;
}

[[gnu::noinline]] Block &Arena::addRecord() {
    return records_.emplace_back();
}

Block &Arena::newBlock() {
    return spare_ ? *std::exchange(spare_, spare_->next) : addRecord();
}

void Arena::retire(Block &block) {
    block.next = std::exchange(spare_, &block);
}

Block &Arena::add(const std::shared_ptr<Chunk> &chunk, FreeList &list) {
    Block &block = newBlock();
    ScopeExit undo([&] { retire(block); });
    chunks_.push_back(chunk);
    undo.dismiss();
    block = {};
    block.base = chunk->base;
    block.span = chunk->size;
    block.chunk = chunk.get();
    chunk->add(block);
    list.insert(block);
    held_ += block.span;
    mostHeld_ = std::max(mostHeld_, held_);
    return block;
}

void Arena::remove(Block &whole) {
    held_ -= whole.span;
    chunks_.remove_if([&](const auto &chunk) { return chunk.get() == whole.chunk; });
    retire(whole);
}

// The block leaves its list, and the remainder goes on that list instead.
void Arena::split(Block &block, std::size_t span) {
    Block &rest = newBlock();
    FreeList &list = *block.list;
    list.remove(block);
    rest.base = block.base + span;
    rest.span = block.span - span;
    rest.chunk = block.chunk;
    rest.epoch = block.epoch;
    rest.before = &block;
    rest.after = std::exchange(block.after, &rest);
    if (rest.after != nullptr) {
        rest.after->before = &rest;
    }
    block.span = span;
    block.chunk->add(rest);
    list.insert(rest);
}

void Arena::absorbNext(Block &block) {
    Block &next = *block.after;
    block.span += next.span;
    block.epoch = std::max(block.epoch, next.epoch);
    block.after = next.after;
    if (block.after != nullptr) {
        block.after->before = &block;
    }
    block.chunk->remove(next);
    retire(next);
}

Block &Arena::place(Block &block, FreeList &list) {
    const auto joins = [&](const Block *other) {
        return other != nullptr && other->list == &list &&
               (list.joinsEpochs || other->epoch == block.epoch);
    };
    Block *joined = &block;
    if (joins(block.after)) {
        list.remove(*block.after);
        absorbNext(block);
    }
    if (joins(block.before)) {
        joined = block.before;
        list.remove(*joined);
        absorbNext(*joined);
    }
    list.insert(*joined);
    return *joined;
}

void Arena::moveUpTo(std::uint64_t epoch, FreeList &from, FreeList &to) {
    for (Block *next = from.first(); next != nullptr;) {
        Block &block = *std::exchange(next, from.following(*next));
        if (block.epoch <= epoch) {
            from.remove(block);
            block.epoch = 0;
            place(block, to);
        }
    }
}

void Arena::joinEpochs(FreeList &list) {
    FreeList apart;
    while (Block *block = list.first()) {
        list.remove(*block);
        apart.insert(*block);
    }
    list.joinsEpochs = true;
    while (Block *block = apart.first()) {
        apart.remove(*block);
        place(*block, list);
    }
}

Block &Arena::join(Block &first, std::size_t span) {
    Block *last = &first;
    std::size_t missing = span;
    for (; last->span < missing; last = last->after) {
        missing -= last->span;
    }
    if (last->span > missing) {
        split(*last, missing);
    }
    const auto unlist = [](Block &block) {
        if (block.list != nullptr) {
            block.list->remove(block);
        }
    };
    unlist(first);
    while (first.span < span) {
        unlist(*first.after);
        absorbNext(first);
    }
    return first;
}

} // namespace gpuabi
