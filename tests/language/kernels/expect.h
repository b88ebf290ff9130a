// How a case is written. Its body runs in every thread of the launch.
#pragma once

#include "cases.h"

#define CASE(name)                                                                                 \
    static __device__ void check_##name(Tally &tally, int t);                                      \
    extern "C" __global__ void case_##name(Tally *tally) {                                         \
        atomicAdd(&tally->threads, 1U);                                                            \
        tally->wasRun = 1;                                                                         \
        check_##name(*tally, threadIdx.y *blockDim.x + threadIdx.x);                               \
    }                                                                                              \
    static __device__ void check_##name(Tally &tally, int t)

#define EXPECT(...) ((__VA_ARGS__) ? void() : void(tally.failedLine = __LINE__))
#define EXPECT_NEAR(value, wanted, tolerance)                                                      \
    EXPECT(fabs((value) - (wanted)) <= (tolerance) * fabs(wanted))
