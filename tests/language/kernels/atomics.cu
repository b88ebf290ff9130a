#include "expect.h"

struct Counters {
    int sum, difference, least, most, swapped, inBlock, inSystem;
    unsigned ands, ors, xors, up, down, greatest, finished;
    unsigned long long wide, wideMost, tickets;
    long long wideLeast;
    float single, last;
    double twice, twiceInSystem;
    unsigned short narrow[2];
};

// Three blocks of 128 threads change the counters, and the last block to finish checks them.
CASE(atomics) {
    Counters &all = *reinterpret_cast<Counters *>(tally.scratch);
    const int i = blockIdx.x * 128 + t;
    __shared__ int inShared;
    __shared__ double twiceInShared;
    inShared = 0;
    twiceInShared = 0;
    __syncthreads();
    atomicAdd_block(&inShared, 2);
    atomicAdd(&twiceInShared, 0.25);
    atomicAdd(&all.sum, i);
    atomicSub(&all.difference, 2);
    atomicMin(&all.least, 100 - i);
    atomicMax(&all.most, 100 - i);
    atomicMax(&all.greatest, 100U - i);
    atomicOr(&all.ors, 1U << i % 31);
    atomicAnd(&all.ands, ~0U);
    atomicXor(&all.xors, i + 1U);
    EXPECT(atomicInc(&all.up, 99) <= 99);
    EXPECT(atomicDec(&all.down, 99) <= 99);
    atomicAdd(&all.wide, 1ULL << 31);
    atomicMax(&all.wideMost, (1ULL << 63) + i);
    atomicMin(&all.wideLeast, -(1LL << 40) * i);
    atomicAdd(&all.single, 0.5F);
    atomicAdd(&all.twice, 1 + 0x1p-30);
    atomicAdd_system(&all.inSystem, 3);
    atomicAdd_system(&all.twiceInSystem, 0.5);
    // Each value that is put in is taken out once, or is the one that stays.
    atomicAdd(&all.inBlock, atomicExch(&all.swapped, i + 1));
    atomicExch(&all.last, 2.5F);
    for (unsigned long long seen = 0, old = 1; seen != old;) {
        old = seen;
        seen = atomicCAS(&all.tickets, old, old + 5);
    }
    atomicCAS(&all.narrow[1], static_cast<unsigned short>(0), static_cast<unsigned short>(7));
    __threadfence();
    __syncthreads();
    EXPECT(inShared == 256 && twiceInShared == 32);
    if (i == 0) {
        atomicAdd(&tally.checksOwed, 1);
    }
    if (t != 0 || atomicAdd(&all.finished, 1U) != 2) {
        return;
    }
    atomicSub(&tally.checksOwed, 1);
    __threadfence_system();
    const volatile Counters &done = all;
    EXPECT(done.sum == 383 * 192 && done.difference == -768);
    EXPECT(done.least == -283 && done.most == 100 && done.greatest == ~0U);
    EXPECT(done.ors == 0x7FFFFFFF && done.ands == 0 && done.xors == 384);
    EXPECT(done.up == 84 && done.down == 16);
    EXPECT(done.wide == 192ULL << 32 && done.wideMost == (1ULL << 63) + 383);
    EXPECT(done.wideLeast == -(383LL << 40));
    EXPECT(done.single == 192 && done.twice == 384 * (1 + 0x1p-30));
    EXPECT(done.inSystem == 1152 && done.twiceInSystem == 192);
    EXPECT(done.inBlock + done.swapped == 385 * 192 && done.last == 2.5F);
    EXPECT(done.tickets == 5 * 384 && done.narrow[0] == 0 && done.narrow[1] == 7);
    EXPECT(atomicAnd(&all.ors, 0xF0U) == 0x7FFFFFFF && done.ors == 0xF0);
}
