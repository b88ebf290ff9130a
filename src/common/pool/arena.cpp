#include "pool/arena.hpp"

#include "base/scope_exit.hpp"

#include <algorithm>

namespace gpuabi {

Block &Arena::newBlock() {
    return spare_ ? *std::exchange(spare_, spare_->next) : records_.emplace_back();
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
    return block;
}

void Arena::remove(Block &whole) {
    held_ -= whole.span;
    chunks_.remove_if([&](const auto &chunk) { return chunk.get() == whole.chunk; });
    retire(whole);
}

// The block leaves its list, and its rest takes its place there.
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
    Block *joined = &block;
    if (block.after != nullptr && block.after->list == &list) {
        list.remove(*block.after);
        absorbNext(block);
    }
    if (block.before != nullptr && block.before->list == &list) {
        joined = block.before;
        list.remove(*joined);
        absorbNext(*joined);
    }
    list.insert(*joined);
    return *joined;
}

void Arena::moveUpTo(std::uint64_t epoch, FreeList &from, FreeList &to, std::uint64_t newEpoch) {
    for (Block *next = from.first(); next != nullptr;) {
        Block &block = *std::exchange(next, from.following(*next));
        if (block.epoch <= epoch) {
            from.remove(block);
            block.epoch = newEpoch;
            place(block, to);
        }
    }
}

Block *Arena::joinAcross(FreeList &own, FreeList &other, std::size_t span) {
    const auto isFree = [&](const Block *block) {
        return block != nullptr && (block->list == &own || block->list == &other);
    };
    // In a run of free blocks the lists take turns. Each run is measured from its first of `other`.
    for (Block *block = other.first(); block != nullptr; block = other.following(*block)) {
        Block *start = isFree(block->before) ? block->before : block;
        if (isFree(start->before)) {
            continue;
        }
        std::size_t length = 0;
        for (const Block *each = start; isFree(each) && length < span; each = each->after) {
            length += each->span;
        }
        if (length >= span) {
            for (;; block = start->after) {
                other.remove(*block);
                start = &place(*block, own);
                if (start->span >= span) {
                    return start;
                }
            }
        }
    }
    return nullptr;
}

} // namespace gpuabi
