// Holds the simulated driver's state, for the process and for each thread.
#pragma once

#include "handle_table.h"
#include "objects.h"

#include <map>

namespace rig::cuda {

struct PrimaryContext {
    CUcontext handle = HandleTable<CUcontext, Context>::freshHandle();
    unsigned flags = 0;
    int retains = 0;
};

struct CreatedMemory {
    PhysicalPtr physical;
    CUmemAllocationProp properties;
};

struct Driver {
    std::mutex mutex;
    // Gives the GPU of each device ordinal. It is empty until cuInit has succeeded.
    std::vector<int> visibleGpus;
    std::array<PrimaryContext, maxGpus> primaries;
    unsigned long long lastContextId = 0;
    std::uint64_t lastCaptureId = 0;

    HandleTable<CUcontext, Context> contexts; // the open ones
    HandleTable<CUstream, Stream> streams;
    HandleTable<CUevent, Event> events;
    HandleTable<CUmodule, Module> modules;
    HandleTable<CUfunction, Function> functions;
    HandleTable<CUgraph, Graph> graphs;
    HandleTable<CUgraphExec, GraphExec> graphExecs;
    HandleTable<CUmemGenericAllocationHandle, const CreatedMemory> physicalMemory;
    std::vector<CapturePtr> captures; // those that have not ended

    int gpuOf(CUdevice device) const;
    CUdevice deviceOf(int gpu) const;
    bool isPrimary(CUcontext handle) const;
};

struct ThreadState {
    std::vector<CUcontext> contextStack;
    std::map<ContextPtr, StreamPtr> ownStreams;
    int captureMode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    bool isInHostFunction = false;

    CUcontext currentHandle() const { return contextStack.empty() ? nullptr : contextStack.back(); }
};

// Both stay usable in exit handlers.
Driver &driver();
ThreadState &thisThread();

} // namespace rig::cuda
