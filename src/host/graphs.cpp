#include "base/mutex.hpp"
#include "host/parts.hpp"

#include <algorithm>

namespace gpuabi::host {
namespace {

struct Instance {
    explicit Instance(const Graph &graph) : graph(graph) {}

    const Graph &graph;
    Mutex<LockRank::hostGraph> launching;
    Position lastLaunch;
};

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

    void *instantiate(void *graph, unsigned long long) override {
        return new Instance(*static_cast<Graph *>(graph));
    }

    void launch(gpuStream_t stream, void *handle) override {
        Instance &instance = *static_cast<Instance *>(handle);
        Records records;
        std::vector<Stream::Task> tasks(instance.graph.size());
        std::ranges::transform(instance.graph, tasks.begin(),
                               [&](const Node &node) { return node(records); });
        const std::lock_guard lock(instance.launching);
        instance.lastLaunch = Context::entered->submit(
            *objects_.find(stream), [previous = instance.lastLaunch, tasks = std::move(tasks)] {
                previous.await();
                for (const Stream::Task &task : tasks) {
                    task();
                }
            });
        for (const auto &record : records) {
            record(instance.lastLaunch);
        }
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
