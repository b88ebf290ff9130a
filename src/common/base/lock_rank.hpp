// Lists the order in which the library's mutexes must be taken.
#pragma once

namespace gpuabi {

// A thread may lock a mutex only if its rank comes later in this list than that of every mutex
// which the thread holds. So two of one rank are never held together, and no two threads can wait
// for each other.
enum class LockRank {
    // These are held across calls that may open or end any context.
    startUp,
    graphInstance,
    copyPlan,

    // These belong to the library's own threads and to the observers.
    watchdogChecks,
    traceWriter,
    threadTrace,
    tracer,
    timelineCollection,
    timeline,
    guardCreation,
    checkerState,

    // These belong to features that queue work or use pools while they hold a lock.
    graphNodes,
    graphLaunches,
    captureHelpers,
    sharedMemory,
    linkProbes,
    poolSettings,
    poolRelease,
    poolTable,
    pool,

    // These are held while a context is opened, or is given something on its first use.
    contextAdoption,
    primaryContext,
    peerLinks,
    copyBuffers,
    copyKernelLoad,
    registry,
    loadedCode,

    // These guard the tables of captures, streams, peers and contexts.
    captureBeginning,
    captureTable,
    retiredStreams,
    peerLists,
    accessToMemory,
    contextTable,

    // These guard the files that other processes read.
    recorderWatch,
    exports,

    // These belong to the back ends. Common code may hold any of the above when it calls one.
    compiler,
    hipDeviceWait,
    hipNextFree,
    hipPinning,
    hipAddresses,
    hipEvents,
    hipObjects,
    hostGraph,
    hostContext,
    hostStream,
    hostHeap,

    // Nothing is locked while one of these is held. It is the right rank for most new mutexes.
    innermost,
};

} // namespace gpuabi
