// Cooperative groups: the grid, a block, tiles of a block, and the lanes of a warp that are active
// together.
#pragma once

#include "warps.h"

namespace cooperative_groups {

template <unsigned tileThreads, class Parent = void>
class thread_block_tile;
class coalesced_group;

// Any group within a block. Each other such group converts to this one.
class thread_group {
public:
    GPUABI_METHOD thread_group(__gpuabi::Mask lanes, unsigned rank, unsigned size)
        : lanes_(lanes), rank_(rank), size_(size) {}

    GPUABI_METHOD unsigned thread_rank() const { return rank_; }
    GPUABI_METHOD unsigned num_threads() const { return size_; }
    GPUABI_METHOD unsigned size() const { return size_; }
    GPUABI_METHOD void sync() const { lanes_ == 0 ? __syncthreads() : __syncwarp(lanes_); }

    // This is empty for a whole block.
    GPUABI_METHOD __gpuabi::Mask lanes() const { return lanes_; }

private:
    __gpuabi::Mask lanes_;
    unsigned rank_;
    unsigned size_;
};

class thread_block : public thread_group {
public:
    GPUABI_METHOD thread_block() : thread_group(0, thread_rank(), size()) {}

    GPUABI_DEVICE unsigned thread_rank() {
        return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    }
    GPUABI_DEVICE unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
    GPUABI_DEVICE unsigned size() { return num_threads(); }
    GPUABI_DEVICE void sync() { __syncthreads(); }
    GPUABI_DEVICE dim3 group_index() { return blockIdx; }
    GPUABI_DEVICE dim3 thread_index() { return threadIdx; }
    GPUABI_DEVICE dim3 dim_threads() { return blockDim; }
    GPUABI_DEVICE dim3 group_dim() { return blockDim; }
};

class grid_group {
public:
    typedef unsigned long long Count;

    GPUABI_DEVICE bool is_valid() { return __gpuabi::isCooperative(); }
    GPUABI_DEVICE Count block_rank() {
        return (Count(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    GPUABI_DEVICE Count num_blocks() { return Count(gridDim.x) * gridDim.y * gridDim.z; }
    GPUABI_DEVICE Count thread_rank() {
        return block_rank() * thread_block::size() + thread_block::thread_rank();
    }
    GPUABI_DEVICE Count num_threads() { return num_blocks() * thread_block::size(); }
    GPUABI_DEVICE Count size() { return num_threads(); }
    GPUABI_DEVICE dim3 block_index() { return blockIdx; }
    GPUABI_DEVICE dim3 dim_blocks() { return gridDim; }
    GPUABI_DEVICE dim3 group_dim() { return gridDim; }

    GPUABI_DEVICE void sync() {
#ifdef GPUABI_PTX
        __syncthreads();
        if (thread_block::thread_rank() == 0) {
            __gpuabi::meetOtherBlocks(block_rank() == 0, num_blocks());
        }
        __syncthreads();
#else
        __gpuabi::syncGrid();
#endif
    }
};

} // namespace cooperative_groups

namespace __gpuabi {

GPUABI_DEVICE Mask lanesBelow() {
    return (Mask(1) << lane()) - 1;
}

// Returns the `count` lanes in a row that include this one.
GPUABI_DEVICE Mask rowOfLanes(unsigned count) {
    return allLanes >> (GPUABI_LANES - count) << (lane() & ~(count - 1));
}

// Where a group lies among those into which its parent was partitioned.
class Partition {
public:
    GPUABI_METHOD Partition(unsigned rank = 0, unsigned count = 1) : rank_(rank), count_(count) {}
    GPUABI_METHOD Partition(unsigned parentRank, unsigned parentSize, unsigned size)
        : Partition(parentRank / size, (parentSize + size - 1) / size) {}

    GPUABI_METHOD unsigned meta_group_rank() const { return rank_; }
    GPUABI_METHOD unsigned meta_group_size() const { return count_; }

private:
    unsigned rank_;
    unsigned count_;
};

// The votes of a group within a warp. In a result, each bit stands for a rank in the group.
template <class Group>
class Votes : public cooperative_groups::thread_group, public Partition {
public:
    GPUABI_METHOD Votes(const thread_group &group, Partition partition)
        : thread_group(group), Partition(partition) {}

    GPUABI_METHOD void sync() const { __syncwarp(lanes()); }
    GPUABI_METHOD int any(int vote) const { return __gpuabi::ballot(lanes(), vote) != 0; }
    GPUABI_METHOD int all(int vote) const { return !any(!vote); }
    GPUABI_METHOD Mask ballot(int vote) const { return ranks(__gpuabi::ballot(lanes(), vote)); }

    template <class Value>
    GPUABI_METHOD Mask match_any(Value value) const {
        return ranks(matching(lanes(), +value));
    }

    template <class Value>
    GPUABI_METHOD Mask match_all(Value value, int &areSame) const {
        return ranks(__match_all_sync(lanes(), value, &areSame));
    }

private:
    GPUABI_METHOD Mask ranks(Mask voters) const {
        return static_cast<const Group *>(this)->ranksOf(voters);
    }
};

template <unsigned tileThreads>
class WarpTile : public Votes<WarpTile<tileThreads>> {
public:
    GPUABI_METHOD explicit WarpTile(Partition partition)
        : Votes<WarpTile>({rowOfLanes(tileThreads), thread_rank(), tileThreads}, partition) {}

    GPUABI_DEVICE unsigned thread_rank() { return lane() % tileThreads; }
    GPUABI_DEVICE constexpr unsigned num_threads() { return tileThreads; }
    GPUABI_DEVICE constexpr unsigned size() { return tileThreads; }
    GPUABI_DEVICE Mask ranksOf(Mask voters) { return voters >> (lane() - thread_rank()); }

#define GPUABI_TILE_SHUFFLE(Value, name, kind, Operand)                                            \
    template <class Value>                                                                         \
    GPUABI_METHOD Value name(Value value, Operand operand) const {                                 \
        return shuffled(Shuffle::kind, this->lanes(), value, operand, tileThreads);                \
    }
    GPUABI_TILE_SHUFFLE(Value, shfl, index, int)
    GPUABI_TILE_SHUFFLE(Value, shfl_up, up, unsigned)
    GPUABI_TILE_SHUFFLE(Value, shfl_down, down, unsigned)
    GPUABI_TILE_SHUFFLE(Value, shfl_xor, butterfly, unsigned)
#undef GPUABI_TILE_SHUFFLE
};

// A tile of several warps. No GPU has a barrier for it, so its warps meet in shared memory.
template <unsigned tileThreads>
class WideTile : public Partition {
public:
    static constexpr unsigned warpCount = tileThreads / GPUABI_LANES;

    struct Room {
        unsigned arrivals;
        unsigned char values[warpCount][32];
    };

    // All threads of the block construct their tiles together.
    GPUABI_METHOD explicit WideTile(Partition partition) : Partition(partition) {
        __syncthreads();
        if (thread_rank() == 0) {
            room().arrivals = 0;
        }
        __syncthreads();
    }

    GPUABI_DEVICE unsigned thread_rank() {
        return cooperative_groups::thread_block::thread_rank() % tileThreads;
    }
    GPUABI_DEVICE constexpr unsigned num_threads() { return tileThreads; }
    GPUABI_DEVICE constexpr unsigned size() { return tileThreads; }

    // The count only grows, and each barrier ends at the next multiple of the number of warps.
    GPUABI_DEVICE void sync() {
        __syncwarp(allLanes);
        if (lane() == 0) {
            __threadfence_block();
            const unsigned round = atomicAdd(&room().arrivals, 1U) / warpCount;
            while (*static_cast<volatile unsigned *>(&room().arrivals) / warpCount == round) {
            }
            __threadfence_block();
        }
        __syncwarp(allLanes);
    }

    // One lane of each warp gives a value. This combines those of the warps in [first, end).
    template <class Value, class Combine>
    GPUABI_DEVICE Value gather(Value value, unsigned giver, unsigned first, unsigned end,
                               Combine combine) {
        static_assert(sizeof(Value) <= 32, "a tile of several warps can exchange at most 32 bytes");
        if (lane() == giver) {
            copyBytes(room().values[thread_rank() / GPUABI_LANES], &value, sizeof value);
        }
        sync();
        for (unsigned warp = first; warp < end; ++warp) {
            Value next = value;
            copyBytes(&next, room().values[warp], sizeof next);
            value = warp == first ? next : combine(value, next);
        }
        sync();
        return value;
    }

    template <class Value>
    GPUABI_DEVICE Value shfl(Value value, unsigned rank) {
        const unsigned warp = rank % tileThreads / GPUABI_LANES;
        return gather(value, rank % GPUABI_LANES, warp, warp + 1,
                      [](Value first, Value) { return first; });
    }

    GPUABI_DEVICE int any(int vote) {
        return gather(ballot(allLanes, vote) != 0, 0, 0, warpCount,
                      [](bool a, bool b) { return a || b; });
    }

    GPUABI_DEVICE int all(int vote) { return !any(!vote); }

private:
    GPUABI_DEVICE Room &room() {
        __shared__ Room rooms[1024 / tileThreads];
        return rooms[cooperative_groups::thread_block::thread_rank() / tileThreads];
    }
};

template <unsigned tileThreads>
using Tile = typename Choice<(tileThreads > GPUABI_LANES), WideTile<tileThreads>,
                             WarpTile<tileThreads>>::Type;

} // namespace __gpuabi

namespace cooperative_groups {

template <unsigned tileThreads>
class thread_block_tile<tileThreads, void> : public __gpuabi::Tile<tileThreads> {
    static_assert(tileThreads > 0 && tileThreads <= 1024 && (tileThreads & (tileThreads - 1)) == 0,
                  "the size of a tile must be a power of two");

public:
    GPUABI_METHOD explicit thread_block_tile(__gpuabi::Partition partition)
        : __gpuabi::Tile<tileThreads>(partition) {}
};

template <unsigned tileThreads, class Parent>
class thread_block_tile : public thread_block_tile<tileThreads> {
public:
    GPUABI_METHOD explicit thread_block_tile(__gpuabi::Partition partition)
        : thread_block_tile<tileThreads>(partition) {}
};

class coalesced_group : public __gpuabi::Votes<coalesced_group> {
public:
    GPUABI_METHOD explicit coalesced_group(__gpuabi::Mask members, Partition partition = {})
        : Votes({members, __gpuabi::countOf(members & __gpuabi::lanesBelow()),
                 __gpuabi::countOf(members)},
                partition) {}

    template <unsigned tileThreads>
    GPUABI_METHOD coalesced_group(const __gpuabi::WarpTile<tileThreads> &tile)
        : coalesced_group(tile.lanes(), tile) {}

    template <class Value>
    GPUABI_METHOD Value shfl(Value value, unsigned rank) const {
        __gpuabi::Mask left = lanes();
        for (rank %= size(); rank > 0; --rank) {
            left &= left - 1;
        }
        return __gpuabi::shuffled(__gpuabi::Shuffle::index, lanes(), value,
                                  __gpuabi::firstOf(left));
    }

    template <class Value>
    GPUABI_METHOD Value shfl_up(Value value, unsigned delta) const {
        return shfl(value, delta <= thread_rank() ? thread_rank() - delta : thread_rank());
    }

    template <class Value>
    GPUABI_METHOD Value shfl_down(Value value, unsigned delta) const {
        return shfl(value, delta < size() - thread_rank() ? thread_rank() + delta : thread_rank());
    }

    GPUABI_METHOD __gpuabi::Mask ranksOf(__gpuabi::Mask voters) const {
        __gpuabi::Mask ranks = 0;
        __gpuabi::Mask rank = 1;
        for (__gpuabi::Mask left = lanes(); left != 0; left &= left - 1, rank <<= 1) {
            ranks |= (voters & left & (0 - left)) != 0 ? rank : 0;
        }
        return ranks;
    }
};

// Tiles have their own shared memory here, so this holds nothing.
template <unsigned mostThreads = 1024>
struct block_tile_memory {};

GPUABI_DEVICE thread_block this_thread_block() {
    return {};
}

template <unsigned mostThreads>
GPUABI_DEVICE thread_block this_thread_block(block_tile_memory<mostThreads> &) {
    return {};
}

GPUABI_DEVICE grid_group this_grid() {
    return {};
}

GPUABI_DEVICE coalesced_group coalesced_threads() {
    return coalesced_group(__gpuabi::activeLanes());
}

template <unsigned tileThreads, class Parent>
GPUABI_DEVICE thread_block_tile<tileThreads, Parent> tiled_partition(const Parent &parent) {
    static_assert(tileThreads <= GPUABI_LANES || __gpuabi::IsAmong<Parent, thread_block>::value,
                  "a tile of several warps must be partitioned from the block");
    return thread_block_tile<tileThreads, Parent>(
        {parent.thread_rank(), parent.size(), tileThreads});
}

GPUABI_DEVICE thread_block_tile<1> this_thread() {
    return tiled_partition<1>(this_thread_block());
}

template <class Label>
GPUABI_DEVICE coalesced_group labeled_partition(const coalesced_group &parent, Label label) {
    const __gpuabi::Mask members = __gpuabi::matching(parent.lanes(), +label);
    const unsigned leader = __gpuabi::firstOf(members);
    const __gpuabi::Mask leaders = __gpuabi::ballot(parent.lanes(), __gpuabi::lane() == leader);
    const unsigned rank = __gpuabi::countOf(leaders & ((__gpuabi::Mask(1) << leader) - 1));
    return coalesced_group(members, {rank, __gpuabi::countOf(leaders)});
}

GPUABI_DEVICE coalesced_group binary_partition(const coalesced_group &parent, bool side) {
    const __gpuabi::Mask ayes = __gpuabi::ballot(parent.lanes(), side);
    return coalesced_group(side ? ayes : parent.lanes() & ~ayes, {side, 2});
}

GPUABI_DEVICE coalesced_group tiled_partition(const thread_group &parent, unsigned tileThreads) {
    if (tileThreads == 0 || tileThreads > GPUABI_LANES || (tileThreads & (tileThreads - 1)) != 0) {
        __trap();
    }
    const __gpuabi::Mask members =
        parent.lanes() == 0
            ? __gpuabi::rowOfLanes(tileThreads)
            : __gpuabi::matching(parent.lanes(), parent.thread_rank() / tileThreads);
    return coalesced_group(members, {parent.thread_rank(), parent.size(), tileThreads});
}

template <class Group>
GPUABI_DEVICE void sync(const Group &group) {
    group.sync();
}

template <class Group>
GPUABI_DEVICE void synchronize(const Group &group) {
    group.sync();
}

template <class Group>
GPUABI_DEVICE auto thread_rank(const Group &group) -> decltype(group.thread_rank()) {
    return group.thread_rank();
}

template <class Group>
GPUABI_DEVICE auto group_size(const Group &group) -> decltype(group.size()) {
    return group.size();
}

} // namespace cooperative_groups
