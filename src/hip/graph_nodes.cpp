#include "hip/graph_nodes.hpp"

namespace gpuabi::hip {
namespace {

template <class Add, class... Parameters>
void append(const Api &api, Stream stream, const Add &add, Parameters... parameters) {
    int status = captureStatusNone;
    unsigned long long id = 0;
    Graph graph = nullptr;
    const Node *last = nullptr;
    std::size_t lastCount = 0;
    api.hipStreamGetCaptureInfo_v2(stream, &status, &id, &graph, &last, &lastCount);
    Node node = nullptr;
    add(&node, graph, lastCount > 0 ? last : nullptr, lastCount, parameters...);
    api.hipStreamUpdateCaptureDependencies(stream, &node, 1, setCaptureDependencies);
}

} // namespace

void captureHostFunction(const Api &api, Stream stream, gpuHostFn_t function, void *data) {
    const HostNode parameters{function, data};
    append(api, stream, api.hipGraphAddHostNode, &parameters);
}

void captureNothing(const Api &api, Stream stream) {
    append(api, stream, api.hipGraphAddEmptyNode);
}

} // namespace gpuabi::hip
