// A back end as common code sees it: a set of interfaces that translate into one vendor's calls,
// and traits that say how that vendor behaves.
#pragma once

#include "backend/compiler.hpp"
#include "backend/contexts.hpp"
#include "backend/devices.hpp"
#include "backend/graphs.hpp"
#include "backend/memory.hpp"
#include "backend/modules.hpp"
#include "backend/sharing.hpp"
#include "backend/stream_ops.hpp"
#include "backend/virtual_memory.hpp"

#include <memory>

namespace gpuabi::backend {

inline constexpr std::size_t kindCount = gpuBackendHost + 1;

enum class CaptureReach { oneStream, oneGpu, backEnd };
enum class GraphNodes { none, contiguous, pitched };

// How back ends differ, so that common code never asks for a vendor's name.
struct Traits {
    // The devices are the CPU, and reach any host memory.
    bool onHost = false;
    // Each context has streams and memory of its own. If not, it stands for its whole device.
    bool separateContexts = true;
    // Over a one-way link, a copy that reads may crash.
    bool readsNeedLinkBack = false;
    // It fills managed memory wrongly, or only after making the caller wait.
    bool avoidManagedFills = false;
    // A graph's fill of managed memory may take the value of a later fill.
    bool avoidCapturedManagedFills = false;
    // Using an event touches the stream that it was last recorded on, even if that stream has been
    // destroyed since, and ends a capture that it has begun since.
    bool eventsTouchTheirStream = false;
    // Asking whether the null stream is idle orders the blocking streams, as work in it would.
    bool nullQueryIsWork = false;
    // A wait for a device can miss a stream that another thread has just waited for, and it takes
    // an event to find out whether a stream is idle.
    bool forgetsQueuedWork = false;
    // A query of a stream keeps the memory of the stream's last work alive while it runs. To close
    // another process's memory meanwhile leaves a dangling record, on which a later call crashes.
    bool queriesRetainMemory = false;
    // Its own exit handler can crash while work is running.
    bool exitsOnlyWhenIdle = false;
    // One copy or fill can run over adjacent mappings of virtual memory.
    bool spansMappings = true;
    // A copy between virtual memory and memory of another device may run on either device.
    bool mappedCopiesStray = false;
    // A copy between managed and pinned memory runs on the GPU that pinned it, which breaks a
    // graph.
    bool managedCopiesStray = false;
    // Which streams can join a capture.
    CaptureReach captureReach = CaptureReach::backEnd;
    // Whether a graph can be built from nodes, and which copies and fills those take.
    GraphNodes graphNodes = GraphNodes::none;
    // A graph can hold work for the CPU.
    bool capturesHostWork = true;
    // It keeps an instance's launches in order, and the instance alive until they have ended.
    bool tendsGraphLaunches = true;
    // Loading a module waits for the context's running kernels.
    bool loadsWait = false;
    // An upload from pageable memory of up to this size has read its source when it returns.
    std::size_t bufferedUploadBytes = 0;
    // An upload of one row of up to this size from pinned memory may be read by the call itself,
    // although the null stream orders other streams' work before it.
    std::size_t earlyPinnedReadBytes = 0;
    // A download to pageable memory has ended when it returns.
    bool downloadsBlock = false;
    // The launch of a graph is done with the pageable memory of its copies when it returns.
    bool launchesAwaitPageable = false;
    // Its engines use pageable memory as they do pinned memory, with no work for the CPU.
    bool enginesReachPageable = false;
    // With a pitch that is no multiple of this, it may make a pitched copy row by row.
    std::size_t pitchAlignment = 1;
    // This bounds the pitches and extents of a pitched copy.
    std::size_t largestPitch = SIZE_MAX;
    // This bounds the threads in each dimension of a launch.
    std::size_t widestLaunch = SIZE_MAX;
};

// A loaded back end.
struct Driver {
    gpuBackend_t kind{};
    int version = 0;
    Traits traits;
    std::shared_ptr<const void> binding; // What the parts refer to: a vendor's entry points.
    std::unique_ptr<Devices> devices;
    std::unique_ptr<Contexts> contexts;
    std::unique_ptr<Memory> memory;
    std::unique_ptr<StreamOps> streamOps;
    std::unique_ptr<VirtualMemory> virtualMemory;
    std::unique_ptr<Graphs> graphs;
    std::unique_ptr<MemorySharing> memorySharing;
    std::unique_ptr<EventSharing> eventSharing; // Null where there is none that works.
    std::unique_ptr<StreamMemOps> memOps;       // Null where the library or a device lacks them.
    std::unique_ptr<Modules> modules;
    std::unique_ptr<Compiler> compiler;
};

} // namespace gpuabi::backend
