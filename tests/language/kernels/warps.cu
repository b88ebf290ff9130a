#include "expect.h"

constexpr unsigned wholeWarp = 0xFFFFFFFF;

template <class T>
static __device__ void checkShuffles(Tally &tally, int t, T scale, int width) {
    const int place = t % width;
    const T mine = t * scale;
    EXPECT(__shfl_sync(wholeWarp, mine, 37, width) == (t - place + 37 % width) * scale);
    EXPECT(__shfl_up_sync(wholeWarp, mine, 3, width) == (place < 3 ? t : t - 3) * scale);
    EXPECT(__shfl_down_sync(wholeWarp, mine, 3, width) == (place + 3 < width ? t + 3 : t) * scale);
    EXPECT(__shfl_xor_sync(wholeWarp, mine, 5, width) == (t ^ 5) * scale);
    // A lane can read from an earlier segment, but not from a later one.
    EXPECT(__shfl_xor_sync(wholeWarp, mine, 8, width) == (width > 8 ? t ^ 8 : t & ~8) * scale);
}

CASE(shuffles) {
    checkShuffles(tally, t, 3, 32);
    checkShuffles(tally, t, 0.5F, 8 + tally.zero);
    checkShuffles(tally, t, 0x100000001LL, 16);
    checkShuffles(tally, t, 1 + 0x1p-40, 32);
    int sum = t;
    for (int step = 16; step > 0; step /= 2) {
        sum += __shfl_down_sync(wholeWarp, sum, step);
    }
    EXPECT(__shfl_sync(wholeWarp, sum, 0) == t / 32 * 1024 + 496);
}

// The last warp has only 16 threads.
CASE(votes) {
    const int lane = t % 32, warp = t / 32;
    const unsigned present = warp < 3 ? wholeWarp : 0xFFFF;
    EXPECT(__ballot_sync(present, lane % 4 == warp) == (0x11111111U << warp & present));
    EXPECT(__any_sync(present, t == 40) == (warp == 1));
    EXPECT(__all_sync(present, t != 70) == (warp != 2));
    EXPECT(__uni_sync(present, t < 48) == (warp != 1));
    EXPECT(__match_any_sync(present, t / 8) == 0xFFU << (lane & 24));
    EXPECT(__match_any_sync(present, 0x1p40 * (t % 2)) == (0x55555555U << t % 2 & present));
    int areSame = -1;
    EXPECT(__match_all_sync(present, t / 48, &areSame) == (warp == 1 ? 0 : present));
    EXPECT(areSame == (warp != 1));
#if !defined(BUILT_BY_NVCC) || __CUDA_ARCH__ >= 800
    EXPECT(__reduce_add_sync(present, lane) == (warp < 3 ? 496 : 120));
    EXPECT(__reduce_min_sync(present, 5 - lane) == (warp < 3 ? -26 : -10));
    EXPECT(__reduce_max_sync(present, 5U - lane) == ~0U);
    EXPECT(__reduce_or_sync(present, 1U << lane) == present);
    EXPECT(__reduce_and_sync(present, ~(1U << lane)) == ~present);
    EXPECT(__reduce_xor_sync(present, 3U << lane) == (warp < 3 ? 1U : 0x10001U));
#endif
}

CASE(divergence) {
    __shared__ int words[128];
    const int lane = t % 32;
    const unsigned thirds = __ballot_sync(wholeWarp, lane % 3 == 0);
    if (lane % 3 == 0) {
        EXPECT(__shfl_sync(thirds, t, 9) == t - lane + 9);
        EXPECT(__activemask() == 0x49249249U);
    } else {
        EXPECT(__ballot_sync(~thirds, lane < 4) == 6);
    }
    words[t] = t;
    __syncwarp();
    EXPECT(words[t ^ 31] == (t ^ 31));
    if (lane < 8) {
        __syncwarp(0xFF);
        EXPECT(__shfl_xor_sync(0xFF, t, 7) == (t ^ 7));
    }
}
