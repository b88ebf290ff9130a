// What a node of a graph does. The kinds of work are defined by the API, which has the features
// that carry them out.
#pragma once

#include "capture/capture.hpp"
#include "hooks/work.hpp"

namespace gpuabi {

// A launch as the vendor takes it.
struct NativeLaunch {
    void *kernel;
    backend::Launch launch;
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

    // The stream may be of any context, and may be capturing.
    virtual void queue(const Stream &) const {}
    // An allocation or a free is told of each launch, however that is made.
    bool isAboutMemory() const {
        return type == gpuGraphNodeTypeMemAlloc || type == gpuGraphNodeTypeMemFree;
    }
    virtual void noteLaunch(const Stream &) const {}
    // Tells the observers what queue() would do.
    virtual void describe(const Stream &, const std::function<void(const Work &)> &) const {}

    // These two are for a kernel. The second makes a capture keep what the launch needs.
    virtual const NativeLaunch *nativeLaunch() const { return nullptr; }
    virtual void enrolIn(Capture &) const {}

    const gpuGraphNodeType type;
    Context *const context; // It is null if the work needs none.
};

using SharedWork = std::shared_ptr<const NodeWork>;

} // namespace gpuabi
