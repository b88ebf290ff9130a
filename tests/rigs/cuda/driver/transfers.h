// Copies and fills: what the driver accepts, which way the data goes, and when the caller waits.
#pragma once

#include "engine.h"
#include "objects.h"

namespace rig::cuda {

// One side of a copy, as the caller describes it.
struct Side {
    int memoryType; // CU_MEMORYTYPE_*
    Region region;
};

// Returns the point at which the caller may touch its host memory again.
WorkQueue::Mark submitCopy(Stream &stream, Side dst, Side src, Extent extent);
void submitFill(Stream &stream, Region dst, Extent extent, unsigned char value);

// The allocation that holds a range which the stream's own GPU is to touch.
AllocationPtr reachableAllocation(const Stream &stream, Address address, std::size_t bytes);
// For a worker, about memory that was there when its work was queued. If not, that is a violation.
bool isStillThere(const AllocationPtr &allocation);

} // namespace rig::cuda
