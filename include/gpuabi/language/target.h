// Chooses the primitives of the target, on which the rest of the language is written.
#pragma once

#include "traits.h"

namespace __gpuabi {

enum class Index { thread, block, blockSize, gridSize };
enum class Scope { block, device, system };
enum class Shuffle { index, up, down, butterfly };

// A target that can shuffle only by index uses this for the other kinds.
GPUABI_DEVICE unsigned sourceLane(Shuffle kind, unsigned lane, unsigned operand, unsigned width) {
    const unsigned first = lane & ~(width - 1);
    switch (kind) {
    case Shuffle::up:
        return operand <= lane - first ? lane - operand : lane;
    case Shuffle::down:
        return operand < first + width - lane ? lane + operand : lane;
    case Shuffle::butterfly:
        return (lane ^ operand) < first + width ? lane ^ operand : lane;
    default:
        return first + (operand & (width - 1));
    }
}

} // namespace __gpuabi

#if defined(__CUDACC_RTC__)
#include "targets/ptx.h"
#elif defined(GPUABI_TARGET_NVIDIA)
#include "targets/nvidia.h"
#elif defined(GPUABI_TARGET_AMD)
#include "targets/amd.h"
#else
#include "targets/host.h"
#endif

namespace __gpuabi {

// A set of a warp's lanes. HIP's has 64 bits on any hardware.
#if defined(GPUABI_LANGUAGE_HIP) || GPUABI_LANES == 64
typedef unsigned long long Mask;
#else
typedef unsigned Mask;
#endif

} // namespace __gpuabi
