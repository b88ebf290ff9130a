// A vendor's graph, which was captured or lowered, and a vendor's instance of one. Each keeps alive
// what its work needs, such as staging buffers and pool blocks.
#pragma once

#include "graph/node_work.hpp"
#include "sync/cross_context_sync.hpp"

namespace gpuabi {

class LaunchSequence;

// What the parts of this folder use of the library.
struct GraphServices {
    ContextTable &contexts;
    StreamTable &streams;
    Captures &captures;
    CrossContextSync &crossSync;
};

class Recording {
public:
    struct Node {
        void *native;
        gpuGraphNodeType type;
    };

    Recording(Context &context, Captures::Ended ended);
    // A clone shares the capture's memory, so its launches take turns with the original's.
    Recording(const Recording &original);
    Recording &operator=(const Recording &) = delete;

    Context &context() const { return context_; }
    Capture &capture() const { return *capture_; }

    // Leaves out the empty nodes, which only a back end adds.
    const std::vector<Node> &nodes() const;
    // The result has the vendor's handle of the kernel.
    gpuKernelNodeParams kernelAt(std::size_t position) const;
    void setKernel(std::size_t position, const NodeWork &kernel);

private:
    friend class Executable;

    void admit(const NodeWork &kernel) const;

    Context &context_;
    std::shared_ptr<Capture> capture_;
    // If the graph has memory of its own, all instances share that, and so must share one sequence.
    std::shared_ptr<LaunchSequence> sequence_;
    Resource<void *> native_;
    mutable Mutex<LockRank::graphLaunches> listing_;
    mutable std::optional<std::vector<Node>> nodes_;
};

class Executable {
public:
    Executable(const GraphServices &services, std::shared_ptr<const Recording> recording,
               unsigned long long flags);
    Executable(const Executable &) = delete;
    Executable &operator=(const Executable &) = delete;
    ~Executable();

    // Returns whether it has waited for the launch to end.
    bool launch(const Stream &stream);
    void upload(const Stream &stream) const;

    // The position is that in the recording's nodes.
    void setKernel(std::size_t position, const NodeWork &kernel);
    // Changes a node of a lowered graph without waiting, if the vendor can. The caller keeps alive
    // what the new work needs.
    bool tryToSetNode(void *node, const backend::NodeSpec &spec, const Context &executor);

    // Compares the kinds of node. The vendor may still find a reason to refuse an update.
    gpuGraphExecUpdateResult compareWith(const Recording &recording) const;
    // Takes the work of a recording of the same shape.
    gpuGraphExecUpdateResult update(const std::shared_ptr<const Recording> &recording);
    // Does so without waiting, if the vendor can. Its nodes are still those of the first recording.
    bool tryToUpdateInPlace(const std::shared_ptr<const Recording> &recording);
    // Takes the work of any recording in the same context, once the launches so far have ended.
    void replace(std::shared_ptr<const Recording> recording);

private:
    bool mayUpdateInPlace(const Recording &recording) const;
    gpuGraphExecUpdateResult updateInPlace(const std::shared_ptr<const Recording> &recording);

    const GraphServices &services_;
    const unsigned long long flags_;
    std::shared_ptr<const Recording> original_; // The vendor's instance was made from it.
    std::shared_ptr<const Recording> latest_;
    std::shared_ptr<LaunchSequence> sequence_;
    Resource<void *> native_;
    std::atomic<bool> launched_{false};
};

} // namespace gpuabi
