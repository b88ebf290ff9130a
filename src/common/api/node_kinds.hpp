// The work of kernel, copy, fill and host nodes. Each constructor checks its parameters as the
// matching call would.
#pragma once

#include "api/boundary.hpp"

namespace gpuabi {

using VisitWork = std::function<void(const Work &)>;

template <gpuGraphNodeType ownType, class OwnParameters>
class WorkWith : public NodeWork {
public:
    using Parameters = OwnParameters;
    static constexpr gpuGraphNodeType nodeType = ownType;

    const Parameters &parameters() const { return parameters_; }

protected:
    WorkWith(Runtime &runtime, Context &context, const Parameters &parameters)
        : NodeWork(ownType, &context), runtime_(runtime), parameters_(parameters) {}

    Runtime &runtime_;
    Parameters parameters_;
};

class KernelWork final : public WorkWith<gpuGraphNodeTypeKernel, gpuKernelNodeParams> {
public:
    KernelWork(Runtime &runtime, Context &own, const Parameters &given);

    void queue(const Stream &stream) const override;
    std::optional<VendorNode> asVendorNode() const override;
    void describe(const Stream &stream, const VisitWork &visit) const override;
    const backend::KernelNode *nativeLaunch() const override { return &native_; }
    void enrolIn(Capture &capture) const override;

private:
    void takeFromModule(Function &function);
    void takeCompiled();

    backend::KernelNode native_;
    backend::KeptArguments arguments_;
    std::shared_ptr<const Code> code_; // It is null for a __global__ function.
    // These two are kept only for the observers.
    std::string name_;
    std::vector<backend::Parameter> kernelParameters_;
};

class CopyWork final : public WorkWith<gpuGraphNodeTypeMemcpy, gpuMemcpy3DParms> {
public:
    CopyWork(Runtime &runtime, Context &own, const Parameters &given);

    static Parameters ofRow(void *dst, const void *src, size_t bytes, gpuMemcpyKind kind);

    void check() const override;
    void queue(const Stream &stream) const override;
    std::optional<VendorNode> asVendorNode() const override;
    void describe(const Stream &stream, const VisitWork &visit) const override;
};

class FillWork final : public WorkWith<gpuGraphNodeTypeMemset, gpuMemsetParams> {
public:
    FillWork(Runtime &runtime, Context &own, const Parameters &given);

    void check() const override;
    void queue(const Stream &stream) const override;
    std::optional<VendorNode> asVendorNode() const override;
    void describe(const Stream &stream, const VisitWork &visit) const override;

private:
    StridedCopy plane() const;
};

class HostWork final : public WorkWith<gpuGraphNodeTypeHost, gpuHostNodeParams> {
public:
    HostWork(Runtime &runtime, Context &own, const Parameters &given);

    void queue(const Stream &stream) const override;
    std::optional<VendorNode> asVendorNode() const override;
    void describe(const Stream &stream, const VisitWork &visit) const override;
};

// Gives a node that is of this kind.
Graph::Node &nodeOfType(const Runtime &runtime, gpuGraphNode_t handle, gpuGraphNodeType type);

// Tells the observers what each launch of the instance now does.
void describeInstance(const Runtime &runtime, gpuGraphExec_t handle);

// Runs the body of a call that adds a node. `add` gets the graph and the checked dependencies.
template <class Add>
gpuError_t callToAddNode(const char *name, gpuGraphNode_t *node, gpuGraph_t handle,
                         const gpuGraphNode_t *dependencies, size_t count, const Add &add) {
    // Programs often give the new node the variable of the one that it follows.
    gpuGraphNode_t added = nullptr;
    const gpuError_t status = call(name, [&](Runtime &runtime) {
        required(node);
        if (count > 0) {
            checkNotNull(static_cast<const void *>(dependencies), "the list of dependencies");
        }
        Graph &graph = runtime.graphs.resolve(handle);
        added = add(runtime, graph, graph.indicesOf({dependencies, count})).handle;
    });
    storeIfWanted(node, added);
    return status;
}

} // namespace gpuabi
