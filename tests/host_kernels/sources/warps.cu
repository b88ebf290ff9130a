// Each kernel runs in one block, of 2 or 3 whole warps.
#include "expect.cu"

constexpr unsigned all = ~0U;

__device__ unsigned lane() {
    return threadRank() % 32;
}

KERNEL masksMeetApart() {
    const unsigned half = lane() < 16 ? 0xFFFFU : 0xFFFF0000U;
    unsigned value = lane();
    // The lower half is at the whole warp's shuffle while the upper one is still at its own.
    for (int round = 0; round < (lane() < 16 ? 1 : 3); ++round) {
        value = __shfl_xor_sync(half, value, 1) + 100;
    }
    EXPECT(__shfl_xor_sync(all, value, 16) == (lane() ^ 17) + (lane() < 16 ? 300 : 100));
}

KERNEL lanesMeetAtDifferentPlacesAndAfterOthersHaveEnded() {
    if (lane() >= 20) {
        return;
    }
    if (lane() % 2 == 0) {
        EXPECT(__ballot_sync(all, lane() < 4) == 0xAAAAF);
    } else {
        EXPECT(__ballot_sync(all, true) == 0xAAAAF);
    }
}

KERNEL lanesComeTogetherAfterABranch() {
    for (unsigned round = 0; round < 2; ++round) {
        if (lane() % 2 == round) {
            EXPECT(__activemask() == 0x55555555U << round);
        }
    }
    EXPECT(__activemask() == all);
}

KERNEL lanesThatContinueWaitForTheRoundsEnd() {
    unsigned round = 0;
    while (++round < 5) {
        if ((lane() + round) % 2 != 0) {
            continue;
        }
        EXPECT(__activemask() == 0x55555555U << round % 2);
    }
}

KERNEL lanesWaitForOneThatPollsOrSleeps() {
    constexpr unsigned steps = 5000;
    unsigned count = 0;
    for (unsigned round = 0; round < 2; ++round) {
        EXPECT(__shfl(count, 0) == round * steps);
        while (lane() == 0 && atomicAdd(&count, 1) % steps != steps - 1) {
        }
    }
    if (lane() == 0) {
        __nanosleep(1);
    }
    EXPECT(__shfl(count, 0) == 2 * steps);
}

KERNEL volatileReductionsAndScansKeepInStep() {
    __shared__ int cells[96];
    volatile int *own = &cells[threadRank()];
    *own = 1;
    for (unsigned distance = 1; distance < 32; distance *= 2) {
        if (lane() >= distance) {
            *own += *(own - distance);
        }
    }
    EXPECT(*own == int(lane() + 1));
    // More lanes take part in each round, and those must not run ahead.
    for (unsigned distance = 16; distance > 0; distance /= 2) {
        if (lane() % (2 * distance) == distance) {
            *own = *(own - distance);
        }
    }
    EXPECT(*own == 1);
}

KERNEL threadsSpinOnLaterOnes() {
    __shared__ volatile unsigned turn;
    turn = 0;
    __syncthreads();
    if (threadRank() % 16 == 0) {
        const unsigned place = (blockSize() - 1 - threadRank()) / 16;
        while (turn != place) {
        }
        turn = place + 1;
    }
    __syncthreads();
    EXPECT(turn == blockSize() / 16);
}

__device__ __noinline__ bool tryToLock(int *lock) {
    return atomicCAS(lock, 0, 1) == 0;
}

KERNEL aLockIsHeldAcrossAWait() {
    __shared__ int lock;
    __shared__ volatile unsigned count;
    lock = count = 0;
    __syncthreads();
    if (threadRank() < 2 || threadRank() == 32) {
        while (!tryToLock(&lock)) {
        }
        count = count + 1;
        atomicExch(&lock, 0);
    }
    __syncthreads();
    EXPECT(count == 3);
}

__device__ unsigned fromLaneAbove(unsigned value) {
    return __shfl_down_sync(all, value, 1);
}

__device__ unsigned (*operation)(unsigned) = fromLaneAbove;

KERNEL aShuffleIsCalledThroughAPointer() {
    EXPECT(operation(lane()) == min(lane() + 1, 31U));
}
