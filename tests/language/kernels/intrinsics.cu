#include "expect.h"

#include <cuda_fp16.h>

CASE(integer_intrinsics) {
    const int z = tally.zero;
    EXPECT(__popc(0xF0F1U + z) == 9 && __popcll(~0ULL + z) == 64);
    EXPECT(__clz(z) == 32 && __clz(0x100 + z) == 23 && __clzll(z) == 64 && __clzll(1 + z) == 63);
    EXPECT(__ffs(z) == 0 && __ffs(0x18 + z) == 4 && __ffsll((1LL << 40) + z) == 41);
    EXPECT(__brev(3 + z) == 0xC0000000 && __brevll(3 + z) == 3ULL << 62);
    EXPECT(__fns(0xAAAAAAAA + z, 3, 2) == 5 && __fns(0xAAAAAAAA + z, 4, -2) == 1);
    EXPECT(__fns(0xAAAAAAAA + z, 2, 0) == ~0U && __fns(2 + z, 0, 2) == ~0U);
    EXPECT(__byte_perm(0x33221100 + z, 0x77665544, 0x7F14) == 0x77771144);
    EXPECT(__funnelshift_l(0x80000000 + z, 1, 33) == 3 &&
           __funnelshift_r(2 + z, 1, 1) == 0x80000001);
    EXPECT(__funnelshift_lc(5 + z, 6, 40) == 5 && __funnelshift_rc(5 + z, 6, 40) == 6);
    EXPECT(__mul24(0x1FFFFFF + z, 5) == -5 && __umul24(0x1000002 + z, 5) == 10);
    EXPECT(__mulhi(-2 + z, 1 << 30) == -1 && __umulhi(~0U + z, 16) == 15);
    EXPECT(__mul64hi(-2 + z, 1LL << 62) == -1 && __umul64hi(~0ULL + z, 16) == 15);
    EXPECT(__hadd(0x7FFFFFFF + z, 0x7FFFFFFE) == 0x7FFFFFFE && __rhadd(-3 + z, 0) == -1);
    EXPECT(__uhadd(~0U + z, 2) == 0x80000000 && __urhadd(~0U + z, 2) == 0x80000001);
    EXPECT(__sad(-3 + z, 4, 10) == 17 && __usad(3 + z, ~0U, 1) == ~0U - 2);
    EXPECT(__float_as_int(1.0F + z) == 0x3F800000 && __uint_as_float(0xC0000000 + z) == -2);
    EXPECT(__double2hiint(2.0 + z) == 0x40000000 &&
           __hiloint2double(0x3FF00000, 1 + z) == 1 + 0x1p-52);
    EXPECT(__saturatef(1.5F + z) == 1 && __saturatef(-1.0F + z) == 0 &&
           __saturatef(0.5F + z) == 0.5F);
    EXPECT(__double2ll_rd(-0.5 + z) == -1 && __double2uint_ru(-7.0 + z) == 0);
    EXPECT(__float2ull_rn(1e30F + z) == ~0ULL && __double2int_rn(2.5 + z) == 2);
    // A cast saturates too.
    EXPECT(min(static_cast<int>(1e10F + z), 64) == 64);
}

CASE(loads_and_stores) {
    const double *const doubles = tally.doubles[t];
    EXPECT(__double_as_longlong(__ldg(doubles)) == __double_as_longlong(*doubles));
    const char *const bytes = reinterpret_cast<const char *>(tally.integers);
    EXPECT(__ldg(bytes + t) == bytes[t]);
    const auto *const quads =
        reinterpret_cast<const int4 *>(reinterpret_cast<size_t>(bytes + 15) & ~size_t{15});
    const int4 quad = __ldg(quads + t);
    EXPECT(quad.x == quads[t].x && quad.w == quads[t].w);
    __stcg(&tally.scratch[t], t + 1ULL);
    __syncthreads();
    EXPECT(__ldcg(&tally.scratch[63 - t]) == 64ULL - t && __ldcs(&tally.scratch[0]) == 1);
}

CASE(rounding) {
    const int row = blockIdx.x * 64 + t;
    const float a = tally.floats[row][0], b = tally.floats[row][1], c = tally.floats[row][2];
    const double x = tally.doubles[row][0], y = tally.doubles[row][1], z = tally.doubles[row][2];
    const long long n = tally.integers[row];
    double *result = tally.rounded[row];
#define EVALUATE(name, arguments, same)                                                            \
    *result++ = name##_rn arguments;                                                               \
    *result++ = name##_rz arguments;                                                               \
    *result++ = name##_ru arguments;                                                               \
    *result++ = name##_rd arguments;
    ROUNDED_OPERATIONS(EVALUATE)
#undef EVALUATE
}
