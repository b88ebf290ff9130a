#include "base/mutex.hpp"
#include "host/module/grid.hpp"
#include "host/parts.hpp"

#include <algorithm>

namespace gpuabi::host {
namespace {

struct Instance {
    explicit Instance(const Graph &graph) : graph(graph), firstOfOriginal(graph.data()) {}

    Graph graph;
    const Node *const firstOfOriginal;
    Mutex<LockRank::hostGraph> launching;
    Position lastLaunch;
};

void setGrid(Node &node, void *kernel, backend::Launch launch) {
    launch.cooperative = node.grid->launch().cooperative;
    node.grid = std::make_shared<const Grid>(*static_cast<const Kernel *>(kernel), launch);
}

class Graphs final : public backend::Graphs {
public:
    explicit Graphs(Objects &objects) : objects_(objects) {}

    backend::CaptureFacts captureOf(gpuStream_t handle) const override {
        const std::shared_ptr<Stream> stream = objects_.find(handle);
        if (Context::entered->captureInTheWayOf(*stream)) {
            fail(gpuErrorStreamCaptureImplicit, "the null stream would wait for a stream that is "
                                                "capturing. Capture a non-blocking stream.");
        }
        const std::shared_ptr<Capture> capture = stream->capture();
        return {capture ? capture->status() : gpuStreamCaptureStatusNone,
                capture ? capture->id() : 0};
    }

    // No call of a host device is unsafe during a capture, so the mode means nothing here.
    void beginCapture(gpuStream_t handle, gpuStreamCaptureMode) override {
        const std::shared_ptr<Stream> stream = objects_.find(handle);
        stream->setCapture(std::make_shared<Capture>(*stream));
    }

    void *endCapture(gpuStream_t stream) override {
        return new Graph(objects_.find(stream)->capture()->end());
    }

    void destroyGraph(void *graph) override { delete static_cast<Graph *>(graph); }

    void *cloneGraph(void *graph) override { return new Graph(*static_cast<Graph *>(graph)); }

    std::vector<void *> nodesOf(void *graph) const override {
        std::vector<void *> nodes;
        for (Node &node : *static_cast<Graph *>(graph)) {
            nodes.push_back(&node);
        }
        return nodes;
    }

    gpuGraphNodeType typeOf(void *node) const override { return static_cast<Node *>(node)->type; }

    gpuKernelNodeParams kernelOf(void *node) const override {
        const Grid &grid = *static_cast<Node *>(node)->grid;
        const backend::Launch &it = grid.launch();
        return {const_cast<Kernel *>(&grid.kernel()),
                {it.grid[0], it.grid[1], it.grid[2]},
                {it.block[0], it.block[1], it.block[2]},
                it.sharedBytes,
                it.arguments,
                nullptr};
    }

    void setKernel(void *node, void *kernel, const backend::Launch &launch) override {
        setGrid(*static_cast<Node *>(node), kernel, launch);
    }

    void *instantiate(void *graph, unsigned long long) override {
        return new Instance(*static_cast<Graph *>(graph));
    }

    void launch(gpuStream_t stream, void *handle) override {
        Instance &instance = *static_cast<Instance *>(handle);
        const std::shared_ptr<Stream> target = objects_.find(stream);
        Records records;
        std::vector<Stream::Task> tasks;
        const std::lock_guard lock(instance.launching);
        const auto submitPart = [&] {
            instance.lastLaunch = Context::entered->submit(
                *target, [previous = instance.lastLaunch, part = std::exchange(tasks, {})] {
                    previous.await();
                    for (const Stream::Task &task : part) {
                        task();
                    }
                });
            for (const auto &record : std::exchange(records, {})) {
                record(instance.lastLaunch);
            }
        };
        for (const Node &node : instance.graph) {
            tasks.push_back(node.makeTask(node, records));
            if (!records.empty()) {
                submitPart();
            }
        }
        submitPart();
    }

    void setKernelIn(void *handle, void *node, void *kernel,
                     const backend::Launch &launch) override {
        Instance &instance = *static_cast<Instance *>(handle);
        setGrid(instance.graph[static_cast<Node *>(node) - instance.firstOfOriginal], kernel,
                launch);
    }

    gpuGraphExecUpdateResult update(void *instance, void *graph) override {
        Graph &before = static_cast<Instance *>(instance)->graph;
        Graph after = *static_cast<Graph *>(graph);
        if (before.size() != after.size()) {
            return gpuGraphExecUpdateErrorTopologyChanged;
        }
        if (!std::ranges::equal(before, after, {}, &Node::type, &Node::type)) {
            return gpuGraphExecUpdateErrorNodeTypeChanged;
        }
        before = std::move(after);
        return gpuGraphExecUpdateSuccess;
    }

    void destroyInstance(void *instance) override { delete static_cast<Instance *>(instance); }

private:
    Objects &objects_;
};

} // namespace

std::unique_ptr<backend::Graphs> makeGraphs(Objects &objects) {
    return std::make_unique<Graphs>(objects);
}

} // namespace gpuabi::host
