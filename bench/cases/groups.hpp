// Lists the groups of benchmarks that gpuabi-bench can run. To add one, write its function in this
// folder, declare it here, and give it an entry in the table below.
#pragma once

#include "fixtures/session.hpp"

#include <array>

namespace gpuabi::cli::benchmarks {

void measureStagedCopy(Session &session);
void measureDirectCopy(Session &session);
void measureCalls(Session &session);
void measureQueueing(Session &session);
void measureQueueingOnThreads(Session &session);
void measureQueueingAmongAllocations(Session &session);
void measureStagingMemory(Session &session);
void measureLaunches(Session &session);
void measureGraphs(Session &session);
void measureRuntime(Session &session);
void measureTracing(Session &session);
void measurePoolSpeed(Session &session);
void measurePoolMemory(Session &session);
void measurePageableCopies(Session &session);
void measureBatches(Session &session);
void measureBatchScaling(Session &session);
void measureHalo(Session &session);
void measureFace(Session &session);
void measureShapes(Session &session);
void measureTransposes(Session &session);
void measureSizes(Session &session);
void measureSizesOnOneCore(Session &session);
void measureCopiesUnderLoad(Session &session);
void measureFirstLaunch(Session &session);
void measureStencil(Session &session);
void measureHostKernel(const Scale &scale, ResultTable &table);

/// measureFirstLaunch starts the program again with this flag, which has it call reportFirstLaunch.
inline constexpr const char *firstLaunchFlag = "--report-first-launch";
void reportFirstLaunch();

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
    Group{"graphs", "Building, changing and launching graphs.", "auto", measureGraphs,
          View::wholeGpus},
    Group{"runtime", "Pool handles, wide fills and queries.", "auto", measureRuntime,
          View::wholeGpus},
    Group{"trace", "What tracing adds to a call.", "auto", measureTracing},
    Group{"pool", "The cost of allocating and freeing in a pool.", "auto", measurePoolSpeed},
    Group{"footprint", "The memory that a pool holds.", "auto", measurePoolMemory},
    Group{"pageable", "Large copies of pageable memory.", "auto", measurePageableCopies,
          View::wholeGpus},
    Group{"batch", "A batch of small copies.", "auto", measureBatches, View::wholeGpus},
    Group{"scaling", "Long batches, and one of mixed sizes.", "auto", measureBatchScaling,
          View::wholeGpus},
    Group{"halo", "A plan of 26 halo boxes.", "auto", measureHalo, View::wholeGpus},
    Group{"face", "The x face of a field.", "auto", measureFace, View::wholeGpus},
    Group{"shapes", "2D copies of many shapes.", "auto", measureShapes, View::wholeGpus},
    Group{"transpose", "Transposing a matrix.", "auto", measureTransposes, View::wholeGpus},
    Group{"sizes", "Copies of every size, in every direction.", "auto", measureSizes,
          View::wholeGpus},
    Group{"one-core", "The same, bound to one core.", "auto", measureSizesOnOneCore,
          View::wholeGpusFromOneCore},
    Group{"busy", "The face and the halo while a kernel fills the GPU.", "auto",
          measureCopiesUnderLoad, View::wholeGpus},
    Group{"start", "From source to a first launch, with a warm and a cold cache.", "auto",
          measureFirstLaunch, View::wholeGpus},
    Group{"stencil", "A kernel from source, against nvcc's.", "auto", measureStencil,
          View::wholeGpus},
    Group{.name = "host",
          .summary = "The same on a host device, against a loop. Needs no GPU.",
          .runWithoutGpu = measureHostKernel},
};

} // namespace gpuabi::cli::benchmarks
