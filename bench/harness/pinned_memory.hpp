// Measures pinned memory without asking the library that holds it.
#pragma once

#include "cuda_driver.hpp"

#include <cstddef>

namespace gpuabi::bench {

/// Asks the driver about every writable page of the process.
std::size_t pinnedBytes(const CudaDriver &driver);

/// Throws unless pinnedBytes sees both allocated and registered memory. Needs a current context.
void requirePinnedBytesToWork(const CudaDriver &driver);

} // namespace gpuabi::bench
