#include "base/error.hpp"
#include "base/scope_exit.hpp"
#include "hip/capture_events.hpp"
#include "hip/device_waits.hpp"
#include "hip/graph_nodes.hpp"
#include "hip/kernel_argument_lock.hpp"

#include <algorithm>
#include <map>

namespace gpuabi::hip {
namespace {

KernelNodeParameters nodeParametersOf(Function kernel, const backend::Launch &launch) {
    const auto &[grid, block, sharedBytes, arguments, packed, urgent, cooperative] = launch;
    return {{block[0], block[1], block[2]}, nullptr,   kernel,
            {grid[0], grid[1], grid[2]},    arguments, sharedBytes};
}

class Graphs final : public backend::Graphs {
public:
    Graphs(const Api &api, std::shared_ptr<CaptureEvents> events,
           std::shared_ptr<DeviceWaits> waits, std::shared_ptr<KernelArgumentLock> argumentLock)
        : api_(api), events_(std::move(events)), waits_(std::move(waits)),
          argumentLock_(std::move(argumentLock)) {}

    backend::CaptureFacts captureOf(Stream stream) const override {
        int status = captureStatusNone;
        unsigned long long id = 0;
        api_.hipStreamIsCapturing(stream, &status);
        // Version 5 refuses this for the null stream.
        if (status == gpuStreamCaptureStatusActive) {
            api_.hipStreamGetCaptureInfo(stream, &status, &id);
        }
        return {static_cast<gpuStreamCaptureStatus>(status), id};
    }

    // The mode is always relaxed. In the stricter modes only the same thread could end the capture,
    // even in order to destroy the stream.
    void beginCapture(Stream stream, gpuStreamCaptureMode) override {
        waits_->noteBeginning();
        ScopeExit uncount([this] { waits_->noteEnd(); });
        events_->noteOrigin(stream);
        api_.hipStreamBeginCapture(stream, gpuStreamCaptureModeRelaxed);
        // The capture starts with an empty node, since an event that is recorded before the first
        // node would keep the nodes of an earlier capture.
        if (api_.major() > 5) {
            ScopeExit undo([&] { discardCapture(api_, stream); });
            captureNothing(api_, stream);
            undo.dismiss();
        }
        uncount.dismiss();
    }

    void *endCapture(Stream stream) override {
        const ScopeExit uncount([this] { waits_->noteEnd(); });
        // Once HIP has found a capture unjoined, it can never end it. So we join loose branches
        // ourselves and then report the error. If the joining fails, the capture must still end.
        ScopeExit abandon([&] { discardCapture(api_, stream); });
        const bool wasUnjoined = api_.major() > 5 && joinLooseBranches(api_, stream);
        abandon.dismiss();
        Graph graph = endCaptureAsItIs(api_, stream);
        if (wasUnjoined) {
            destroyGraph(graph);
            fail(gpuErrorStreamCaptureUnjoined,
                 "a stream that joined the capture has work that this one did not wait for. Record "
                 "an event at its end, and wait for that.");
        }
        return graph;
    }

    void destroyGraph(void *graph) override { api_.hipGraphDestroy(graph); }

    void *createGraph() override {
        Graph graph = nullptr;
        api_.hipGraphCreate(&graph, 0);
        return graph;
    }

    void *addNode(void *graph, std::span<void *const> dependencies, const backend::NodeSpec &spec,
                  void *) override {
        Node node = nullptr;
        const auto add = [&](const auto &call, auto... details) {
            call(&node, graph, dependencies.data(), dependencies.size(), details...);
        };
        if (const auto *kernel = std::get_if<backend::KernelNode>(&spec)) {
            const KernelNodeParameters parameters =
                nodeParametersOf(kernel->kernel, kernel->launch);
            const Turn turn(*argumentLock_, Turn::Of::graph, {&kernel->kernel, 1});
            add(api_.hipGraphAddKernelNode, &parameters);
        } else if (const auto *copy = std::get_if<backend::CopyNode>(&spec)) {
            const auto [target, source] = copy->pitched.address;
            add(api_.hipGraphAddMemcpyNode1D, target, source, copy->pitched.width,
                gpuMemcpyDefault);
        } else if (const auto *fill = std::get_if<backend::FillNode>(&spec)) {
            const auto &[row, value] = *fill;
            const FillNodeParameters parameters{
                row.address[targetSide], value.bytes, 1, row.width, value.bits,
                row.width / value.bytes};
            add(api_.hipGraphAddMemsetNode, &parameters);
        } else if (const auto *call = std::get_if<gpuHostNodeParams>(&spec)) {
            const HostNodeParameters parameters{call->fn, call->userData};
            add(api_.hipGraphAddHostNode, &parameters);
        } else {
            add(api_.hipGraphAddEmptyNode);
        }
        return node;
    }

    void *cloneGraph(void *graph) override {
        const Kernels kernels = argumentLock_->isNeeded() ? kernelsOf(api_, graph) : Kernels();
        const Turn turn(*argumentLock_, Turn::Of::graph, kernels);
        Graph clone = nullptr;
        api_.hipGraphClone(&clone, graph);
        return clone;
    }

    std::vector<void *> nodesOf(void *graph) const override { return hip::nodesOf(api_, graph); }
    gpuGraphNodeType typeOf(void *node) const override { return hip::typeOf(api_, node); }

    gpuKernelNodeParams kernelOf(void *node) const override {
        KernelNodeParameters it{};
        api_.hipGraphKernelNodeGetParams(node, &it);
        return {it.func, it.gridDim, it.blockDim, it.sharedMemBytes, it.kernelParams, it.extra};
    }

    void setKernel(void *node, void *kernel, const backend::Launch &launch) override {
        const KernelNodeParameters parameters = nodeParametersOf(kernel, launch);
        const Turn turn(*argumentLock_, Turn::Of::graph, {&kernel, 1});
        api_.hipGraphKernelNodeSetParams(node, &parameters);
    }

    // HIP does not tell the sizes of a kernel's arguments, but copies them into a node of a graph.
    backend::KeptArguments keepArgumentsOf(void *compiled, const backend::Launch &launch) override {
        const std::shared_ptr<void> graph(createGraph(), [&api = api_](Graph ended) {
            attempt([&] { api.hipGraphDestroy(ended); });
        });
        Node node = addNode(graph.get(), {}, backend::KernelNode{compiled, launch}, nullptr);
        return {graph, kernelOf(node).kernelParams};
    }

    void launchCompiled(Stream stream, void *compiled, const backend::Launch &launch) override {
        const KernelNodeParameters it = nodeParametersOf(compiled, launch);
        const Turn turn(*argumentLock_, Turn::Of::kernelLaunch, {&compiled, 1});
        api_.hipLaunchKernel(compiled, it.gridDim, it.blockDim, it.kernelParams, it.sharedMemBytes,
                             api_.realStreamFor(stream));
    }

    // The flags are only hints, which HIP ignores.
    void *instantiate(void *graph, unsigned long long) override {
        const Kernels kernels = argumentLock_->isNeeded() ? kernelsOf(api_, graph) : Kernels();
        const Turn turn(*argumentLock_, Turn::Of::graph, kernels);
        GraphExec instance = nullptr;
        api_.hipGraphInstantiate(&instance, graph, nullptr, nullptr, 0);
        if (argumentLock_->isNeeded()) {
            ScopeExit undo([&] { attempt([&] { api_.hipGraphExecDestroy(instance); }); });
            const std::lock_guard lock(mutex_);
            kernels_.insert_or_assign(instance, kernels);
            undo.dismiss();
        }
        return instance;
    }

    void launch(Stream stream, void *instance) override {
        const Kernels kernels = argumentLock_->isNeeded() ? kernelsIn(instance) : Kernels();
        const Turn turn(*argumentLock_, Turn::Of::graph, kernels);
        api_.hipGraphLaunch(instance, stream);
    }

    void setKernelIn(void *instance, void *node, void *kernel,
                     const backend::Launch &launch) override {
        if (argumentLock_->isNeeded()) {
            const std::lock_guard lock(mutex_);
            Kernels &kernels = kernels_.at(instance);
            if (!std::ranges::binary_search(kernels, kernel)) {
                kernels.insert(std::ranges::lower_bound(kernels, kernel), kernel);
            }
        }
        const KernelNodeParameters parameters = nodeParametersOf(kernel, launch);
        const Turn turn(*argumentLock_, Turn::Of::graph, {&kernel, 1});
        api_.hipGraphExecKernelNodeSetParams(instance, node, &parameters);
    }

    // The entry goes first, since another thread's new instance may get the same address.
    void destroyInstance(void *instance) override {
        if (argumentLock_->isNeeded()) {
            const std::lock_guard lock(mutex_);
            kernels_.erase(instance);
        }
        api_.hipGraphExecDestroy(instance);
    }

private:
    using Turn = KernelArgumentLock::Turn;
    using Kernels = std::vector<Function>;

    Kernels kernelsIn(GraphExec instance) {
        const std::lock_guard lock(mutex_);
        return kernels_.at(instance);
    }

    const Api &api_;
    std::shared_ptr<CaptureEvents> events_;
    std::shared_ptr<DeviceWaits> waits_;
    std::shared_ptr<KernelArgumentLock> argumentLock_;
    Mutex<LockRank::innermost> mutex_;
    std::map<GraphExec, Kernels> kernels_;
};

} // namespace

std::unique_ptr<backend::Graphs> makeGraphs(const Api &api, std::shared_ptr<CaptureEvents> events,
                                            std::shared_ptr<DeviceWaits> waits,
                                            std::shared_ptr<KernelArgumentLock> argumentLock) {
    return std::make_unique<Graphs>(api, std::move(events), std::move(waits),
                                    std::move(argumentLock));
}

} // namespace gpuabi::hip
