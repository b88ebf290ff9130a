// The primitives of NVIDIA's GPUs that are written in PTX, and so serve both Clang and NVRTC.
#pragma once

#include "../traits.h"

#define GPUABI_PTX 1
#define GPUABI_LANES 32

namespace __gpuabi {

GPUABI_DEVICE unsigned lane() {
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

// Under a cooperative launch, the driver passes the address of a workspace in two registers. Its
// second word is for the grid's barrier.
GPUABI_DEVICE unsigned *gridWorkspace() {
    unsigned high, low;
    asm("mov.u32 %0, %%envreg1;" : "=r"(high));
    asm("mov.u32 %0, %%envreg2;" : "=r"(low));
    return reinterpret_cast<unsigned *>(static_cast<unsigned long long>(high) << 32 | low);
}

GPUABI_DEVICE bool isCooperative() {
    return gridWorkspace() != nullptr;
}

// One thread of each block calls this. The blocks' shares add up to 2^31, so the top bit flips when
// the last one arrives, and the rest of the word is again what it was.
GPUABI_DEVICE void meetOtherBlocks(bool isFirst, unsigned blocks) {
    if (!isCooperative()) {
        asm volatile("trap;");
    }
    unsigned *const barrier = gridWorkspace() + 1;
    unsigned before;
    asm volatile("membar.gl; atom.add.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(barrier), "r"(isFirst ? 0x80000000U - (blocks - 1) : 1U)
                 : "memory");
    while (((before ^ *static_cast<volatile unsigned *>(barrier)) >> 31) == 0) {
    }
    asm volatile("membar.gl;" ::: "memory");
}

} // namespace __gpuabi
