// Shows each API call, and the program's own ranges, as named ranges in the vendors' profilers,
// through NVTX and ROCTx.
#pragma once

#include "hooks/observers.hpp"

namespace gpuabi {

// These do nothing unless a profiler is attached. They need no start-up.
void pushProfilerRange(const char *name) noexcept;
void popProfilerRange() noexcept;

// Returns null unless a profiler is attached, so that other programs pay nothing.
std::unique_ptr<Observer> makeProfilerRanges();

} // namespace gpuabi
