// The groups of benchmarks. A new one is a function, a line here and an entry in the table.
#pragma once

#include "harness/session.hpp"

#include <array>

namespace gpuabi::bench {

void measureStagedCopy(Session &session);
void measureDirectCopy(Session &session);
void measureCalls(Session &session);
void measureQueueing(Session &session);
void measureQueueingOnThreads(Session &session);
void measureQueueingAmongAllocations(Session &session);
void measureStagingMemory(Session &session);
void measureLaunches(Session &session);
void measurePoolSpeed(Session &session);
void measurePoolMemory(Session &session);

inline constexpr std::array groups{
    Group{"staged", "A large peer copy through the host.", "staged", measureStagedCopy},
    Group{"direct", "A large peer copy over a link.", "auto", measureDirectCopy},
    Group{"calls", "The cost of the cheapest calls.", "auto", measureCalls},
    Group{"queueing", "The cost of queueing a small copy.", "auto", measureQueueing},
    Group{"threads", "The same on 8 threads at once.", "auto", measureQueueingOnThreads},
    Group{"allocations", "The same among many allocations.", "auto",
          measureQueueingAmongAllocations},
    Group{"pinned", "Pinned memory held for staging.", "staged", measureStagingMemory},
    Group{"launches", "The cost of queueing a kernel.", "auto", measureLaunches},
    Group{"pool", "The cost of allocating and freeing in a pool.", "auto", measurePoolSpeed},
    Group{"footprint", "The memory that a pool holds.", "auto", measurePoolMemory},
};

} // namespace gpuabi::bench
