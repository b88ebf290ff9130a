#pragma once

#include "core/allocations.hpp"
#include "pool/stash.hpp"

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

    // Puts the start of a free block to use, or all of one that was taken from a stash.
    Block &carve(Block &block, std::size_t bytes) {
        const std::size_t span = spanFor(bytes);
        if (block.span != span) {
            split(block, span);
        } else if (block.list != nullptr) {
            block.list->remove(block);
        }
        block.size = bytes;
        block.serial = ++lastSerial_;
        used_ += span;
        ++liveBlocks_;
        peak_ = std::max(peak_, used_);
        return block;
    }

    // In a crowded arena the block goes to the stash, if there is one and it has room.
    void release(Block &block, FreeList &list, std::uint64_t epoch, Stash *stash = nullptr) {
        block.size = 0;
        block.epoch = epoch;
        used_ -= block.span;
        --liveBlocks_;
        if (liveBlocks_ < crowd || stash == nullptr || !stash->put(block)) {
            place(block, list);
        }
    }

    void spill(Stash &stash, FreeList &list) {
        stash.drain([&](Block &block) { place(block, list); });
    }

    // Moves the blocks that were freed up to this epoch.
    void moveUpTo(std::uint64_t epoch, FreeList &from, FreeList &to, std::uint64_t newEpoch);

    // Makes a large enough block in `own` out of neighbours that are on the two lists. Null if
    // there are none.
    Block *joinAcross(FreeList &own, FreeList &other, std::size_t span);

private:
    // The records of fewer blocks stay in the cache, and there a stash would only keep large gaps
    // from being joined.
    static constexpr std::size_t crowd = 8192;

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
    std::size_t liveBlocks_ = 0;
};

} // namespace gpuabi
