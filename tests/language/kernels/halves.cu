#include "expect.h"

#include <cuda_fp16.h>

CASE(halves) {
    // Every half that is a number comes back from a float, and has the right magnitude.
    for (unsigned bits = t; bits <= 0x7C00; bits += 64) {
        const float value = __half2float(__ushort_as_half(bits));
        EXPECT(__half_as_ushort(__float2half(-value)) == (bits | 0x8000));
        EXPECT(bits == 0x7C00 ? isinf(value)
               : bits < 0x400 ? value == ldexpf(bits, -24)
                              : value == ldexpf(1024 + bits % 1024, bits / 1024 - 25));
    }
    const half one = 1.0F + tally.zero, tiny = 0x1p-11F, three = 3;
    EXPECT(one + tiny == one && __half_as_ushort(three * tiny + one) == 0x3C02);
    EXPECT(__half_as_ushort(one / three) == 0x3555 && __half2int_rd(-one / three) == -1);
    EXPECT(__half_as_ushort(__double2half(1 + 0x1p-11 + 0x1p-40 + tally.zero)) == 0x3C01);
    // The product is not rounded before the sum.
    EXPECT(__hfma(one / three, three, -one) == __float2half(-0x1p-12F));
    EXPECT(__hadd_sat(one, three) == one && __hmax(one, -three) == one && __habs(-one) == one);
    const half nan = __ushort_as_half(0x7E00 + tally.zero);
    EXPECT(__hisnan(nan) && !__hne(nan, one) && __hneu(nan, one) && __hltu(nan, one) && nan != nan);
    EXPECT(__hisinf(__float2half(-7e4F + tally.zero)) == -1 && __hmin(nan, one) == one);
    EXPECT(hsqrt(three * three) == three && hexp2(three) == __int2half_rn(8));

    const half2 pair = __floats2half2_rn(t, -2);
    const float2 sum = __half22float2(__hfma2(pair, __float2half2_rn(2), __lowhigh2highlow(pair)));
    EXPECT(sum.x == 2 * t - 2 && sum.y == t - 4);
    EXPECT(__high2float(pair * pair - pair) == 6 && __low2float(__hgt2(pair, -pair)) == (t > 0));
    EXPECT(__low2float(__shfl_xor_sync(0xFFFFFFFF, pair, 1)) == (t ^ 1));

    half2 *const totals = reinterpret_cast<half2 *>(tally.scratch);
    atomicAdd(totals, __halves2half2(one, three));
    atomicAdd(t % 4 == 0 ? &totals[1].x : &totals[1].y, one);
    __syncthreads();
    EXPECT(totals[0] == __floats2half2_rn(64, 192) && totals[1] == __floats2half2_rn(16, 48));
}
