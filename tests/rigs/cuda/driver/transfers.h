// Decides which copies and fills the driver accepts, which way the data goes, and when the caller
// waits.
#pragma once

#include "claim.h"

namespace rig::cuda {

// Returns the point at which the caller may touch its host memory again.
WorkQueue::Mark submitCopy(Stream &stream, Side dst, Side src, Extent extent);
void submitFill(Stream &stream, Region dst, Extent extent, std::span<const std::byte> element);

} // namespace rig::cuda
