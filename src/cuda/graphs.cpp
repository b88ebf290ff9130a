#include "cuda/api.hpp"

namespace gpuabi::cuda {
namespace {

KernelNodeParameters nodeParametersOf(Function kernel, const backend::Launch &launch) {
    const auto &[grid, block, sharedBytes, arguments, packed, urgent, cooperative] = launch;
    return {kernel,   grid[0],     grid[1],   grid[2], block[0], block[1],
            block[2], sharedBytes, arguments, nullptr, nullptr,  nullptr};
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

    void *cloneGraph(void *graph) override {
        Graph clone = nullptr;
        api_.cuGraphClone(&clone, graph);
        return clone;
    }

    void *lastNodeOf(Stream stream) const override {
        int status = captureStatusNone;
        const Node *last = nullptr;
        std::size_t count = 0;
        api_.cuStreamGetCaptureInfo_v2(stream, &status, nullptr, nullptr, &last, &count);
        return count == 1 && api_.cuGraphExecKernelNodeSetParams_v2 ? *last : nullptr;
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
