// The interface through which a back end captures streams, and builds, changes and launches graphs.
#pragma once

#include "backend/modules.hpp"
#include "backend/strided_copy.hpp"
#include "base/error.hpp"

#include <memory>
#include <variant>

namespace gpuabi::backend {

struct CaptureFacts {
    gpuStreamCaptureStatus status;
    std::uint64_t id; // All streams of an active capture share it, and it is never used again.
};

// A copy of a launch's arguments, as the address of each.
using KeptArguments = std::shared_ptr<void *>;
KeptArguments keepArguments(std::span<const Parameter> parameters, const Launch &launch);

struct EmptyNode {};

struct KernelNode {
    void *kernel;
    Launch launch;
};

// These two are pitched, and within the back end's Traits::largestPitch and Traits::graphNodes.
// Neither has pageable memory.
struct CopyNode {
    StridedCopy pitched;
};
struct FillNode {
    StridedCopy pitched;
    FillValue value;
};

using NodeSpec = std::variant<EmptyNode, KernelNode, CopyNode, FillNode, gpuHostNodeParams>;

// The methods act on the context that was entered. None waits for queued work.
class Graphs {
public:
    virtual ~Graphs() = default;

    // Fails for the legacy stream while a stream that it would wait for is capturing.
    virtual CaptureFacts captureOf(gpuStream_t stream) const = 0;
    // The stream must not be the legacy stream, and must not be capturing.
    virtual void beginCapture(gpuStream_t stream, gpuStreamCaptureMode mode) = 0;
    // It must be called for the stream, and on the thread, that began the capture.
    virtual void *endCapture(gpuStream_t stream) = 0;
    virtual void destroyGraph(void *graph) = 0;

    // These three are called only as Traits::graphNodes allows. `context` is the one that was
    // entered, in which the node is to run. The last gives false if the vendor cannot make this
    // change to an instance, or would have to wait for its launches.
    virtual void *createGraph() { return nullptr; }
    virtual void *addNode(void * /*graph*/, std::span<void *const> /*dependencies*/,
                          const NodeSpec &, void * /*context*/) {
        return nullptr;
    }
    virtual bool setNodeIn(void * /*instance*/, void * /*node*/, const NodeSpec &,
                           void * /*context*/) {
        return false;
    }

    virtual void *cloneGraph(void *graph) = 0;
    // Two graphs that were captured alike have their nodes in the same order.
    virtual std::vector<void *> nodesOf(void *graph) const = 0;
    virtual gpuGraphNodeType typeOf(void *node) const = 0;
    // The result has the vendor's handle of the kernel.
    virtual gpuKernelNodeParams kernelOf(void *node) const = 0;
    virtual void setKernel(void *node, void *kernel, const Launch &launch) = 0;

    // These two take what gpuAddKernelSource's function gives for a __global__ function. The second
    // is called only if the first has succeeded.
    virtual KeptArguments keepArgumentsOf(void * /*compiled*/, const Launch &) {
        fail(gpuErrorInvalidDeviceFunction,
             "this device runs no __global__ function of a vendor's.");
    }
    virtual void launchCompiled(gpuStream_t, void * /*compiled*/, const Launch &) {}

    // The caller keeps the graph alive for as long as the instance lives, but may change it.
    virtual void *instantiate(void *graph, unsigned long long flags) = 0;
    virtual void launch(gpuStream_t stream, void *instance) = 0;
    virtual void upload(gpuStream_t, void * /*instance*/) {}
    // The node is one of the graph that the instance was made from. Without
    // Traits::tendsGraphLaunches, the instance's launches must have ended.
    virtual void setKernelIn(void *instance, void *node, void *kernel, const Launch &launch) = 0;
    // This is called only with that trait.
    virtual gpuGraphExecUpdateResult update(void * /*instance*/, void * /*graph*/) {
        return gpuGraphExecUpdateErrorNotSupported;
    }
    virtual void destroyInstance(void *instance) = 0;
};

} // namespace gpuabi::backend
