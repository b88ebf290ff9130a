// The bookkeeping of a pool: it cuts large allocations, called chunks, into blocks, and joins free
// blocks again. It knows nothing of streams, and never calls a vendor.
#pragma once

#include "address/allocations.hpp"
#include "pool/size_class_cache.hpp"

#include <deque>
#include <functional>
#include <list>

namespace gpuabi {

class Pool;

// One of the vendor's allocations, which a pool cuts up.
struct Chunk : SubAllocationIndex {
    Chunk(Pool &pool, std::byte *base, std::size_t size)
        : SubAllocationIndex(base, size), pool(pool), base(base), size(size) {}

    Pool &pool;
    std::byte *const base;
    const std::size_t size;
    enum class Purpose { anyBlocks, smallBlocks, oneBlock } purpose = Purpose::anyBlocks;
};

// The free blocks that one request may use: those of some free lists, each up to an epoch.
class Supply {
public:
    static constexpr std::uint64_t everyEpoch = UINT64_MAX;

    struct Source {
        FreeList *list;
        std::uint64_t epoch;
    };

    void add(FreeList &list, std::uint64_t epoch) { sources_.push_back({&list, epoch}); }

    // Returns a block that is large enough and that `accepts` takes, and nearly the smallest such
    // one.
    template <class Accept>
    Block *anyFit(std::size_t span, Accept accepts) const {
        Block *best = nullptr;
        for (const Source &source : sources_) {
            Block *block = source.list->anyFit(span, [&](const Block &each) {
                return each.epoch <= source.epoch && accepts(each);
            });
            best = block && (best == nullptr || block->span < best->span) ? block : best;
        }
        return best;
    }

    // A run is a series of adjacent free blocks. This passes the first block and the total bytes of
    // each run to `accepts`, and returns the first block of the run that it takes.
    Block *findRun(const std::function<bool(const Block &, std::size_t)> &accepts) const;

private:
    std::vector<Source> sources_;
};

// Free neighbours are joined only if they are on the same list. The owner must let only one thread
// call at a time. Only add(), carve() and join() allocate host memory.
class Arena {
public:
    std::size_t held() const { return held_; }
    std::size_t used() const { return used_; }
    std::size_t padding() const { return padding_; }
    // Returns the most bytes that have been in use since resetPeak().
    std::size_t peak() const { return std::max(earlierPeak_, recentPeak_); }
    void resetPeak() {
        startRecentPeak();
        earlierPeak_ = 0;
    }

    // These two are for the program, which resets them when it likes.
    std::size_t mostHeld() const { return mostHeld_; }
    std::size_t mostUsed() const { return std::max(earlierMostUsed_, recentPeak_); }
    void resetMostHeld() { mostHeld_ = held_; }
    void resetMostUsed() {
        startRecentPeak();
        earlierMostUsed_ = 0;
    }

    // The chunk becomes one free block.
    Block &add(const std::shared_ptr<Chunk> &chunk, FreeList &list);
    // Removes a chunk. It must be one block, which is on no list.
    void remove(Block &whole);

    static std::size_t spanFor(std::size_t bytes) {
        return (bytes + SubAllocationIndex::granule - 1) & ~(SubAllocationIndex::granule - 1);
    }

    // Allocates the start of a free block. A block that is on no list must be just the right size.
    Block &carve(Block &block, std::size_t bytes) {
        const std::size_t span = spanFor(bytes);
        if (block.span != span) {
            split(block, span);
        }
        return use(block, bytes);
    }

    // Allocates all of a free block. What lies past `bytes` is padding, and does not count as used.
    Block &pad(Block &block, std::size_t bytes) {
        const std::size_t padding = block.span - spanFor(bytes);
        block.paddingGranules = static_cast<std::uint32_t>(padding / SubAllocationIndex::granule);
        padding_ += padding;
        return use(block, bytes);
    }

    static std::size_t usedBy(const Block &block) {
        return block.span - block.paddingGranules * SubAllocationIndex::granule;
    }

    // In an arena with many live blocks, the block goes to `sizeCache` if that is given and has
    // room.
    void release(Block &block, FreeList &list, std::uint64_t epoch,
                 SizeClassCache *sizeCache = nullptr) {
        block.size = 0;
        block.epoch = epoch;
        used_ -= usedBy(block);
        if (block.paddingGranules != 0) [[unlikely]] {
            padding_ -= std::exchange(block.paddingGranules, 0) * SubAllocationIndex::granule;
        }
        --liveBlocks_;
        if (liveBlocks_ < manyBlocks || sizeCache == nullptr || !sizeCache->put(block)) {
            place(block, list);
        }
    }

    void spill(SizeClassCache &sizeCache, FreeList &list) {
        sizeCache.drain([&](Block &block) { place(block, list); });
    }

    // Moves the blocks that were freed up to this epoch, and clears their epochs.
    void moveUpTo(std::uint64_t epoch, FreeList &from, FreeList &to);
    // Joins neighbours on the list whatever their epochs, now and from now on.
    void joinEpochs(FreeList &list);

    // Makes one block of exactly this span from the start of a run of free ones. It is on no list.
    Block &join(Block &first, std::size_t span);

private:
    // With fewer live blocks than this, their records stay in the CPU's cache. A SizeClassCache
    // would then gain nothing, and would only keep large gaps from being joined.
    static constexpr std::size_t manyBlocks = 8192;

    Block &use(Block &block, std::size_t bytes) {
        if (block.list != nullptr) {
            block.list->remove(block);
        }
        block.size = bytes;
        block.serial = ++lastSerial_;
        used_ += spanFor(bytes);
        ++liveBlocks_;
        recentPeak_ = std::max(recentPeak_, used_);
        return block;
    }

    // Both peaks build on the recent one, so that an allocation has only one to keep.
    void startRecentPeak() {
        earlierPeak_ = peak();
        earlierMostUsed_ = mostUsed();
        recentPeak_ = used_;
    }

    Block &addRecord();
    Block &newBlock();
    void retire(Block &block);
    void split(Block &block, std::size_t span);
    void absorbNext(Block &block);
    Block &place(Block &block, FreeList &list);

    std::list<std::shared_ptr<Chunk>> chunks_;
    std::deque<Block> records_; // They are never freed, since a reader may have a stale one.
    Block *spare_ = nullptr;
    std::size_t held_ = 0;
    std::size_t used_ = 0;
    std::size_t padding_ = 0;
    std::size_t recentPeak_ = 0;
    std::size_t earlierPeak_ = 0;
    std::size_t earlierMostUsed_ = 0;
    std::size_t mostHeld_ = 0;
    std::uint64_t lastSerial_ = 0;
    std::size_t liveBlocks_ = 0;
};

} // namespace gpuabi
