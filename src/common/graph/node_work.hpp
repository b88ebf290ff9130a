// What a node of a graph does. The kinds of work are defined by the API, which has the features
// that carry them out.
#pragma once

#include "capture/capture.hpp"
#include "hooks/work.hpp"

namespace gpuabi {

// Work as one node of a vendor's graph.
struct VendorNode {
    backend::NodeSpec spec;
    Context *executor = nullptr; // It is null for an empty node.
    Context *peer = nullptr;     // It has the other side of a copy between two contexts.
};

// It never changes, so graphs, their clones and their instances share it. This class itself is the
// work of an empty node.
class NodeWork {
public:
    explicit NodeWork(gpuGraphNodeType type = gpuGraphNodeTypeEmpty, Context *context = nullptr)
        : type(type), context(context) {}
    NodeWork(const NodeWork &) = delete;
    NodeWork &operator=(const NodeWork &) = delete;
    virtual ~NodeWork() = default;

    // Fails if the memory that the work uses has been freed since the node was added.
    virtual void check() const {}
    // The stream may be of any context, and is not capturing.
    virtual void queue(const Stream &) const {}
    // Gives nothing for work that takes more than one node, or that the caller has to wait for.
    virtual std::optional<VendorNode> asVendorNode() const { return VendorNode{}; }
    // Makes a vendor's graph keep what its node needs.
    virtual void enrolIn(Capture &) const {}

    // An allocation or a free is told of each launch, however that is made.
    bool isAboutMemory() const {
        return type == gpuGraphNodeTypeMemAlloc || type == gpuGraphNodeTypeMemFree;
    }
    virtual void noteLaunch(const Stream &) const {}
    // Tells the observers what queue() would do.
    virtual void describe(const Stream &, const std::function<void(const Work &)> &) const {}

    // This is null for anything but a kernel.
    virtual const backend::KernelNode *nativeLaunch() const { return nullptr; }

    const gpuGraphNodeType type;
    Context *const context; // It is null if the work needs none.
};

using SharedWork = std::shared_ptr<const NodeWork>;

inline const SharedWork &noWork() {
    static const auto *const work = new SharedWork(std::make_shared<NodeWork>());
    return *work;
}

} // namespace gpuabi
