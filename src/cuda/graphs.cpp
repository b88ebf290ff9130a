#include "cuda/pitched.hpp"

namespace gpuabi::cuda {
namespace {

KernelNodeParameters nodeParametersOf(Function kernel, const backend::Launch &launch) {
    const auto &[grid, block, sharedBytes, arguments, packed, urgent, cooperative] = launch;
    return {kernel,   grid[0],     grid[1],   grid[2], block[0], block[1],
            block[2], sharedBytes, arguments, nullptr, nullptr,  nullptr};
}

FillNodeParameters nodeParametersOf(const backend::FillNode &fill) {
    const auto &[plane, value] = fill;
    return {addressOf(plane.address[targetSide]),
            plane.pitch(targetSide),
            value.bits,
            value.bytes,
            plane.width / value.bytes,
            plane.height()};
}

// The driver's calls to add a node and to change one in an instance end with the same arguments.
// This passes `use` both calls, and those arguments.
void withCallsFor(const Api &api, const backend::NodeSpec &spec, Context context, const auto &use) {
    if (const auto *kernel = std::get_if<backend::KernelNode>(&spec)) {
        const KernelNodeParameters parameters = nodeParametersOf(kernel->kernel, kernel->launch);
        use(api.cuGraphAddKernelNode_v2, api.cuGraphExecKernelNodeSetParams_v2, &parameters);
    } else if (const auto *copy = std::get_if<backend::CopyNode>(&spec)) {
        const Copy3D box = boxOf(copy->pitched);
        use(api.cuGraphAddMemcpyNode, api.cuGraphExecMemcpyNodeSetParams, &box, context);
    } else if (const auto *fill = std::get_if<backend::FillNode>(&spec)) {
        const FillNodeParameters parameters = nodeParametersOf(*fill);
        use(api.cuGraphAddMemsetNode, api.cuGraphExecMemsetNodeSetParams, &parameters, context);
    } else if (const auto *call = std::get_if<gpuHostNodeParams>(&spec)) {
        const HostNodeParameters parameters{call->fn, call->userData};
        use(api.cuGraphAddHostNode, api.cuGraphExecHostNodeSetParams, &parameters);
    }
}

// The driver's node types and results of an update have the same numbers as ours.
class Graphs final : public backend::Graphs {
public:
    explicit Graphs(const Api &api) : api_(api) {}

    backend::CaptureFacts captureOf(Stream stream) const override {
        int status = captureStatusNone;
        std::uint64_t id = 0;
        api_.cuStreamGetCaptureInfo_v2(stream, &status, &id, nullptr, nullptr, nullptr);
        return {static_cast<gpuStreamCaptureStatus>(status), id};
    }

    void beginCapture(Stream stream, gpuStreamCaptureMode mode) override {
        api_.cuStreamBeginCapture_v2(stream, mode);
    }

    void *endCapture(Stream stream) override {
        Graph graph = nullptr;
        api_.cuStreamEndCapture(stream, &graph);
        return graph;
    }

    void destroyGraph(void *graph) override { api_.cuGraphDestroy(graph); }

    void *createGraph() override {
        Graph graph = nullptr;
        api_.cuGraphCreate(&graph, 0);
        return graph;
    }

    void *addNode(void *graph, std::span<void *const> dependencies, const backend::NodeSpec &spec,
                  void *context) override {
        Node node = nullptr;
        if (std::holds_alternative<backend::EmptyNode>(spec)) {
            api_.cuGraphAddEmptyNode(&node, graph, dependencies.data(), dependencies.size());
        }
        withCallsFor(api_, spec, context, [&](const auto &add, const auto &, auto... details) {
            add(&node, graph, dependencies.data(), dependencies.size(), details...);
        });
        return node;
    }

    // The driver refuses a copy or a fill with gaps, and memory of another kind or context.
    bool setNodeIn(void *instance, void *node, const backend::NodeSpec &spec,
                   void *context) override {
        bool isSet = false;
        withCallsFor(api_, spec, context, [&](const auto &, const auto &set, auto... details) {
            isSet = set.unless(errorInvalidValue, instance, node, details...);
        });
        return isSet;
    }

    void *cloneGraph(void *graph) override {
        Graph clone = nullptr;
        api_.cuGraphClone(&clone, graph);
        return clone;
    }

    std::vector<void *> nodesOf(void *graph) const override {
        std::size_t count = 0;
        api_.cuGraphGetNodes(graph, nullptr, &count);
        std::vector<Node> nodes(count);
        if (count > 0) {
            api_.cuGraphGetNodes(graph, nodes.data(), &count);
        }
        return nodes;
    }

    gpuGraphNodeType typeOf(void *node) const override {
        int type = 0;
        api_.cuGraphNodeGetType(node, &type);
        return static_cast<gpuGraphNodeType>(type);
    }

    gpuKernelNodeParams kernelOf(void *node) const override {
        KernelNodeParameters it{};
        api_.cuGraphKernelNodeGetParams_v2(node, &it);
        return {it.func,
                {it.gridDimX, it.gridDimY, it.gridDimZ},
                {it.blockDimX, it.blockDimY, it.blockDimZ},
                it.sharedMemBytes,
                it.kernelParams,
                it.extra};
    }

    void setKernel(void *node, void *kernel, const backend::Launch &launch) override {
        const KernelNodeParameters parameters = nodeParametersOf(kernel, launch);
        api_.cuGraphKernelNodeSetParams_v2(node, &parameters);
    }

    backend::KeptArguments keepArgumentsOf(void *compiled, const backend::Launch &launch) override {
        return backend::keepArguments(reportedParametersOf(api_, compiled), launch);
    }

    void launchCompiled(Stream stream, void *compiled, const backend::Launch &launch) override {
        const auto &[grid, block, sharedBytes, arguments, packed, urgent, cooperative] = launch;
        api_.cuLaunchKernel(compiled, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                            sharedBytes, stream, arguments, nullptr);
    }

    void *instantiate(void *graph, unsigned long long flags) override {
        GraphExec instance = nullptr;
        api_.cuGraphInstantiateWithFlags(&instance, graph, flags);
        return instance;
    }

    void launch(Stream stream, void *instance) override { api_.cuGraphLaunch(instance, stream); }
    void upload(Stream stream, void *instance) override { api_.cuGraphUpload(instance, stream); }

    void setKernelIn(void *instance, void *node, void *kernel,
                     const backend::Launch &launch) override {
        const KernelNodeParameters parameters = nodeParametersOf(kernel, launch);
        api_.cuGraphExecKernelNodeSetParams_v2(instance, node, &parameters);
    }

    gpuGraphExecUpdateResult update(void *instance, void *graph) override {
        UpdateResult outcome{gpuGraphExecUpdateErrorNotSupported, nullptr, nullptr};
        if (api_.cuGraphExecUpdate_v2) {
            api_.cuGraphExecUpdate_v2.unless(errorGraphExecUpdateFailure, instance, graph,
                                             &outcome);
        }
        return static_cast<gpuGraphExecUpdateResult>(outcome.result);
    }

    void destroyInstance(void *instance) override { api_.cuGraphExecDestroy(instance); }

private:
    const Api &api_;
};

} // namespace

std::unique_ptr<backend::Graphs> makeGraphs(const Api &api) {
    return std::make_unique<Graphs>(api);
}

} // namespace gpuabi::cuda
