#include "hip/graph_nodes.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <set>

namespace gpuabi::hip {
namespace {

std::vector<Node> leavesOf(const Api &api, Graph graph) {
    std::vector<Node> nodes = nodesOf(api, graph);
    std::erase_if(nodes, [&](Node node) {
        std::size_t dependents = 0;
        api.hipGraphNodeGetDependentNodes(node, nullptr, &dependents);
        return dependents > 0;
    });
    return nodes;
}

// `add` is one of HIP's hipGraphAdd...Node calls, and `details` are its arguments after the
// dependencies.
void appendNode(const Api &api, Stream stream, const auto &add, auto... details) {
    const Frontier frontier = frontierOf(api, stream);
    if (frontier.status != gpuStreamCaptureStatusActive) {
        fail(gpuErrorStreamCaptureInvalidated, errorAdvice(gpuErrorStreamCaptureInvalidated));
    }
    Node node = nullptr;
    add(&node, frontier.graph, frontier.last.data(), frontier.last.size(), details...);
    api.hipStreamUpdateCaptureDependencies(stream, &node, 1, setCaptureDependencies);
}

// Returns false if the stream follows all of the nodes already.
bool addDependencies(const Api &api, Stream stream, const Frontier &frontier,
                     std::vector<Node> nodes) {
    std::erase_if(nodes, [&](Node node) { return std::ranges::count(frontier.last, node) > 0; });
    if (!nodes.empty()) {
        api.hipStreamUpdateCaptureDependencies(stream, nodes.data(), nodes.size(),
                                               addCaptureDependencies);
    }
    return !nodes.empty();
}

} // namespace

std::vector<Node> nodesOf(const Api &api, Graph graph) {
    std::size_t count = 0;
    api.hipGraphGetNodes(graph, nullptr, &count);
    std::vector<Node> nodes(count);
    if (count > 0) {
        api.hipGraphGetNodes(graph, nodes.data(), &count);
    }
    return nodes;
}

// HIP's numbers are ours, but for its further kinds of copy. Before 5.3 they started from 1.
gpuGraphNodeType typeOf(const Api &api, Node node) {
    int type = 0;
    api.hipGraphNodeGetType(node, &type);
    if (api.version() < release(5, 3)) {
        type -= kernelNodeInVersion5;
        return type > gpuGraphNodeTypeEventRecord ? gpuGraphNodeTypeMemcpy
                                                  : static_cast<gpuGraphNodeType>(type);
    }
    return type == copyFromSymbolNode || type == copyToSymbolNode
               ? gpuGraphNodeTypeMemcpy
               : static_cast<gpuGraphNodeType>(type);
}

Frontier frontierOf(const Api &api, Stream stream) {
    Frontier frontier;
    const Node *last = nullptr;
    std::size_t lastCount = 0;
    api.hipStreamGetCaptureInfo_v2(stream, &frontier.status, &frontier.id, &frontier.graph, &last,
                                   &lastCount);
    frontier.last.assign(last, last + lastCount);
    return frontier;
}

std::vector<Function> kernelsOf(const Api &api, Graph graph) {
    std::set<Function> kernels;
    for (Node node : nodesOf(api, graph)) {
        if (typeOf(api, node) == gpuGraphNodeTypeKernel) {
            KernelNodeParameters parameters{};
            api.hipGraphKernelNodeGetParams(node, &parameters);
            kernels.insert(parameters.func);
        }
    }
    return {kernels.begin(), kernels.end()};
}

void captureNothing(const Api &api, Stream stream) {
    appendNode(api, stream, api.hipGraphAddEmptyNode);
}

void captureExternalWait(const Api &api, Stream stream, Event event) {
    appendNode(api, stream, api.hipGraphAddEventWaitNode, event);
}

void captureExternalRecord(const Api &api, Stream stream, Event event) {
    appendNode(api, stream, api.hipGraphAddEventRecordNode, event);
}

bool followInCapture(const Api &api, Stream stream, const Frontier &awaited) {
    const Frontier frontier = frontierOf(api, stream);
    if (frontier.status != gpuStreamCaptureStatusActive || frontier.id != awaited.id) {
        return false;
    }
    addDependencies(api, stream, frontier, awaited.last);
    return true;
}

bool joinLooseBranches(const Api &api, Stream stream) {
    const Frontier frontier = frontierOf(api, stream);
    return frontier.status == gpuStreamCaptureStatusActive &&
           addDependencies(api, stream, frontier, leavesOf(api, frontier.graph));
}

Graph endCaptureAsItIs(const Api &api, Stream stream) {
    Graph graph = nullptr;
    const Result result = api.hipStreamEndCapture.resultOf(stream, &graph);
    // After an invalidated capture, HIP counts the stream as capturing until a later capture has
    // ended. So we make an empty one.
    if (result == gpuErrorStreamCaptureInvalidated) {
        api.hipStreamBeginCapture(stream, gpuStreamCaptureModeRelaxed);
        api.hipStreamEndCapture(stream, &graph);
        api.hipGraphDestroy(graph);
    }
    api.hipStreamEndCapture.check(result);
    return graph;
}

void discardCapture(const Api &api, Stream stream) noexcept {
    attempt([&] { api.hipGraphDestroy(endCaptureAsItIs(api, stream)); });
}

} // namespace gpuabi::hip
