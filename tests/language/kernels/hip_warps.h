// Checks HIP's spellings of the warp functions, for a warp of any width.
#pragma once

#include "expect.h"

static __device__ void checkHipWarps(Tally &tally, int t) {
    const int lane = t % warpSize, first = t - lane;
    const unsigned long long all = ~0ULL >> (64 - warpSize);
    tally.warpSize = warpSize;
    EXPECT(__lane_id() == lane + 0U && __lanemask_lt() == (1ULL << lane) - 1);
    EXPECT(__shfl(t, warpSize - 1) == first + warpSize - 1);
    EXPECT(__shfl(0.5 * t, 3, 16) == 0.5 * ((t & ~15) + 3));
    EXPECT(__shfl_up(t, 20) == (lane < 20 ? t : t - 20));
    EXPECT(__shfl_xor(1.0F * t, warpSize / 2) == (t ^ warpSize / 2));
    EXPECT(__ballot(t % 2) == (0xAAAAAAAAAAAAAAAA & all));
    EXPECT(__any(t == 40) == (40 - first + 0U < warpSize));
    EXPECT(__all(t != 40) == (40 - first + 0U >= warpSize));
    EXPECT(__match_any(t / 8) == 0xFFULL << (lane & ~7));
    if (lane % 4 == 1) {
        EXPECT(__ballot(1) == (0x2222222222222222 & all));
        EXPECT(__shfl(t, 5) == first + 5);
    }
    long long sum = lane;
    for (int step = warpSize / 2; step > 0; step /= 2) {
        sum += __shfl_down(sum, step);
    }
    EXPECT(__shfl(sum, 0) == warpSize * (warpSize - 1) / 2);
}
