// A HIP file, whose warps have the hardware's width. It uses no mask of 32 bits.
#include "hip_warps.h"

#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>

CASE(hip_warps) {
    checkHipWarps(tally, t);
    const unsigned long long active = __activemask();
    EXPECT(__popcll(active) == warpSize);
    EXPECT(__shfl_down_sync(active, t, 24) == (t % warpSize + 24 < warpSize ? t + 24 : t));
    EXPECT(__reduce_add_sync(active, 1) == warpSize);

#ifdef GPUABI_LANGUAGE_HIP
    EXPECT(float2(t, 2) * float2(0.5F) == make_float2(0.5F * t, 1));
#endif

    namespace cg = cooperative_groups;
    const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    EXPECT(cg::reduce(tile, t % 64, cg::plus<int>()) == 2016);
    EXPECT(cg::tiled_partition<16>(tile).ballot(t % 16 == 15) == 0x8000);
}
