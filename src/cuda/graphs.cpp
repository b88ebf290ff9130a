#include "cuda/api.hpp"

namespace gpuabi::cuda {
namespace {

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

    void *instantiate(void *graph, unsigned long long flags) override {
        GraphExec instance = nullptr;
        api_.cuGraphInstantiateWithFlags(&instance, graph, flags);
        return instance;
    }

    void launch(Stream stream, void *instance) override { api_.cuGraphLaunch(instance, stream); }
    void destroyInstance(void *instance) override { api_.cuGraphExecDestroy(instance); }

private:
    const Api &api_;
};

} // namespace

std::unique_ptr<backend::Graphs> makeGraphs(const Api &api) {
    return std::make_unique<Graphs>(api);
}

} // namespace gpuabi::cuda
