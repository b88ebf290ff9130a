#pragma once

#include "core/allocations.hpp"
#include "pool/free_list.hpp"

#include <deque>
#include <list>

namespace gpuabi {

class Pool;

// One of the vendor's allocations, which a pool cuts up.
struct Chunk : Parts {
    Chunk(Pool &pool, std::byte *base, std::size_t size)
        : Parts(base, size), pool(pool), base(base), size(size) {}

    Pool &pool;
    std::byte *const base;
    const std::size_t size;
};

// Cuts chunks into blocks, and joins free neighbours that are on the same list. It knows nothing of
// streams, and the owner serialises calls. Only `add` and `carve` allocate.
class Arena {
public:
    std::size_t held() const { return held_; }
    std::size_t used() const { return used_; }
    // The most that has been in use since the last reset.
    std::size_t peak() const { return peak_; }
    void resetPeak() { peak_ = used_; }

    // The chunk becomes one free block.
    Block &add(const std::shared_ptr<Chunk> &chunk, FreeList &list);
    // For a chunk that is one block, which is on no list.
    void remove(Block &whole);

    static std::size_t spanFor(std::size_t bytes) {
        return (bytes + Parts::granule - 1) & ~(Parts::granule - 1);
    }

    // Puts the start of a free block to use.
    Block &carve(Block &block, std::size_t bytes) {
        const std::size_t span = spanFor(bytes);
        if (block.span == span) {
            block.list->remove(block);
        } else {
            split(block, span);
        }
        block.size = bytes;
        block.serial = ++lastSerial_;
        used_ += span;
        peak_ = std::max(peak_, used_);
        return block;
    }

    void release(Block &block, FreeList &list, std::uint64_t epoch) {
        block.size = 0;
        block.epoch = epoch;
        used_ -= block.span;
        place(block, list);
    }

    // Moves the blocks that were freed up to this epoch.
    void moveUpTo(std::uint64_t epoch, FreeList &from, FreeList &to, std::uint64_t newEpoch);

    // Makes a large enough block in `own` out of neighbours that are on the two lists. Null if
    // there are none.
    Block *joinAcross(FreeList &own, FreeList &other, std::size_t span);

private:
    Block &newBlock();
    void retire(Block &block);
    void split(Block &block, std::size_t span);
    void absorbNext(Block &block);
    Block &place(Block &block, FreeList &list);

    std::list<std::shared_ptr<Chunk>> chunks_;
    std::deque<Block> records_; // Never freed, since a reader may have a stale one.
    Block *spare_ = nullptr;
    std::size_t held_ = 0;
    std::size_t used_ = 0;
    std::size_t peak_ = 0;
    std::uint64_t lastSerial_ = 0;
};

} // namespace gpuabi
