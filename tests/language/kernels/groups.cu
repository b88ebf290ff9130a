#include "expect.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

static __device__ int sumThrough(cg::thread_group group, int *words, int value) {
    words[group.thread_rank()] = value;
    group.sync();
    int sum = 0;
    for (unsigned rank = 0; rank < group.size(); ++rank) {
        sum += words[rank];
    }
    group.sync();
    return sum;
}

CASE(tiles) {
    __shared__ int words[128];
    const cg::thread_block block = cg::this_thread_block();
    EXPECT(block.thread_rank() == t + 0U && block.size() == 128);
    EXPECT(block.group_index().x == blockIdx.x && block.thread_index().y == t / 64U);
    EXPECT(sumThrough(block, words, t) == 127 * 64);

    const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
    EXPECT(warp.meta_group_rank() == t / 32U && warp.meta_group_size() == 4);
    EXPECT(cg::reduce(warp, 0.5 * t, cg::plus<double>()) == t / 32 * 512 + 248);
    EXPECT(cg::inclusive_scan(warp, 2) == 2 * (t % 32 + 1));

    const auto eight = cg::tiled_partition<8>(warp);
    const int rank = t % 8, first = t - rank;
    EXPECT(eight.thread_rank() == rank + 0U && eight.meta_group_rank() == t % 32 / 8U);
    EXPECT(eight.shfl(t, 5) == first + 5);
    EXPECT(eight.shfl_down(t, 2) == (rank < 6 ? t + 2 : t));
    EXPECT(eight.shfl_up(make_int3(1, 2, t), 1).z == (rank > 0 ? t - 1 : t));
    EXPECT(eight.ballot(rank > 5) == 0xC0);
    EXPECT(eight.match_any(rank / 4) == 0xFU << (rank & 4));
    EXPECT(eight.any(t == 42) == (first == 40));
    EXPECT(eight.all(t != 42) == (first != 40));
    EXPECT(cg::reduce(eight, t, cg::greater<int>()) == first + 7);
    EXPECT(cg::reduce(eight, t, [](int a, int b) { return min(a, b); }) == first);
    EXPECT(cg::exclusive_scan(eight, rank) == rank * (rank - 1) / 2);
    EXPECT(sumThrough(eight, words + first, 1) == 8);
    cg::sync(block);
    EXPECT(sumThrough(cg::tiled_partition(block, 4), words + (t & ~3), t) == 4 * (t & ~3) + 6);
}

CASE(wide_tiles) {
    __shared__ cg::block_tile_memory<256> memory;
    const auto half = cg::tiled_partition<128>(cg::this_thread_block(memory));
    EXPECT(half.thread_rank() == t % 128U && half.meta_group_rank() == t / 128U);
    // Only one of the tiles takes the last turn, so the block's barrier could not serve them.
    for (int turn = 0; turn <= t / 128; ++turn) {
        EXPECT(cg::reduce(half, t + turn, cg::plus<int>()) == (t / 128 * 128 + turn) * 128 + 8128);
        EXPECT(half.shfl(t, 77) == t / 128 * 128 + 77);
        EXPECT((half.any(t == 200) != 0) == (t >= 128));
        EXPECT(cg::exclusive_scan(half, 3) == 3 * (t % 128));
    }
}

// This assumes nothing about how many lanes are active together.
CASE(coalesced_groups) {
    __shared__ int tickets;
    tickets = 0;
    __syncthreads();
    if (t % 3 == 0) {
        const cg::coalesced_group active = cg::coalesced_threads();
        int first = 0;
        if (active.thread_rank() == 0) {
            first = atomicAdd(&tickets, static_cast<int>(active.size()));
        }
        atomicOr(&tally.scratch[0], 1ULL << (active.shfl(first, 0) + active.thread_rank()));
        EXPECT(cg::reduce(active, 1U, cg::plus<unsigned>()) == active.size());
    }
    __syncthreads();
    EXPECT(tickets == 43 && tally.scratch[0] == (1ULL << 43) - 1);

    const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    const cg::coalesced_group quarter = cg::labeled_partition(warp, t % 4);
    EXPECT(quarter.size() == 8 && quarter.thread_rank() == t % 32 / 4U);
    EXPECT(quarter.shfl_down(t, 1) == (t % 32 < 28 ? t + 4 : t));
    EXPECT(quarter.ballot(t % 32 >= 8) == 0xFC);
    EXPECT(cg::inclusive_scan(quarter, 1) == t % 32 / 4 + 1);
    EXPECT(cg::binary_partition(warp, t % 32 < 5).size() == (t % 32 < 5 ? 5U : 27U));
}

CASE(grid) {
    const cg::grid_group grid = cg::this_grid();
    EXPECT(grid.is_valid() && grid.size() == 128 && grid.thread_rank() == blockIdx.x * 64 + t);
    volatile double *const values = tally.values;
    for (int round = 1; round <= 3; ++round) {
        values[grid.thread_rank()] = round;
        grid.sync();
        EXPECT(values[127 - grid.thread_rank()] == round);
        cg::sync(grid);
    }
}
