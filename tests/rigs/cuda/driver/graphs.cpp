#include "graphs.h"

#include "call.h"
#include "captures.h"
#include "contexts.h"
#include "events.h"
#include "streams.h"

#include <algorithm>

namespace rig::cuda {
namespace {

using WorkQueues = std::vector<WorkQueue>;

// Branches run side by side, so that a dependency which the program left out can show.
void run(const std::vector<Node> &nodes, WorkQueues &queues) {
    Marks done;
    for (const Node &node : nodes) {
        Marks ahead;
        for (const int dependency : node.dependencies) {
            ahead.push_back(done.at(dependency));
        }
        done.push_back(queues.at(node.streamIndex).submit([&node, ahead = std::move(ahead)] {
            std::ranges::for_each(ahead, &WorkQueue::Mark::wait);
            node.task();
        }));
    }
    std::ranges::for_each(done, &WorkQueue::Mark::wait);
}

// NVIDIA does not say when a graph reads pageable memory. This takes the worst case, which is what
// a stream does: a small upload is read by the call, unless a copy before it has made the call
// wait.
std::vector<Node> asLaunchedNow(std::vector<Node> nodes) {
    bool hasWaited = false;
    for (Node &node : nodes) {
        if (node.readSource && !hasWaited) {
            node.task = node.readSource();
        } else {
            hasWaited = hasWaited || node.usesPageableMemory;
        }
        if (const auto event = node.awaited.lock()) {
            node.task = [last = LastRecord(*event)] { last.wait(); };
        }
        if (const auto event = node.recorded.lock()) {
            node.task = recordForGraph(*event);
        }
    }
    return nodes;
}

void requireRunnable(const std::vector<Node> &nodes) {
    for (const Node &node : nodes) {
        misuseUnless(node.context->open.has_value(), CUDA_ERROR_CONTEXT_IS_DESTROYED,
                     "the graph has work in a context that is destroyed");
        requireSound(node.context->gpu);
    }
}

// Of the limits on copies and fills, only the one on their context is simulated.
int obstacleToUpdate(const Node &old, const Node &next) {
    if (old.dependencies != next.dependencies) {
        return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    }
    if (old.type != next.type) {
        return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
    }
    if (old.context != next.context) {
        return old.kernel ? CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE
                          : CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
    }
    if (old.kernel && old.kernel->isCooperative != next.kernel->isCooperative) {
        return CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
    }
    return CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

} // namespace

std::shared_ptr<Graph> namedGraph(CUgraph handle) {
    std::shared_ptr<Graph> graph = driver().graphs.find(handle);
    misuseUnless(graph != nullptr, CUDA_ERROR_INVALID_VALUE,
                 "the graph is destroyed or was never made");
    return graph;
}

std::shared_ptr<GraphExec> namedExec(CUgraphExec handle) {
    std::shared_ptr<GraphExec> exec = driver().graphExecs.find(handle);
    misuseUnless(exec != nullptr, CUDA_ERROR_INVALID_VALUE,
                 "the executable graph is destroyed or was never made");
    return exec;
}

Node *findNode(std::vector<Node> &nodes, CUgraphNode handle) {
    const auto node = std::ranges::lower_bound(nodes, handle, {}, &Node::handle);
    return node != nodes.end() && node->handle == handle ? &*node : nullptr;
}

Node &namedNode(CUgraphNode handle) {
    for (const auto &entry : driver().graphs) {
        if (Node *node = findNode(entry.second->nodes, handle)) {
            return *node;
        }
    }
    for (const CapturePtr &capture : driver().captures) {
        if (Node *node = findNode(capture->nodes, handle)) {
            return *node;
        }
    }
    throw Failure{CUDA_ERROR_INVALID_VALUE, "the node's graph is destroyed or was never made"};
}

Node nodeOf(const ContextPtr &context, const std::function<void(Stream &)> &queue) {
    Stream stream{context, false};
    const auto capture = std::make_shared<Capture>(&stream, CU_STREAM_CAPTURE_MODE_RELAXED, 0);
    stream.captured = {capture, {}};
    queue(stream);
    require(capture->nodes.size() == 1);
    return std::move(capture->nodes.front());
}

CUgraphNode addNode(CUgraph graph, std::span<const CUgraphNode> dependencies, Node node) {
    // Neighbours go to different queues, so that a dependency which was left out can show.
    constexpr std::size_t queueCount = 4;
    std::vector<Node> &nodes = namedGraph(graph)->nodes;
    for (CUgraphNode handle : dependencies) {
        const Node *earlier = findNode(nodes, handle);
        require(earlier != nullptr &&
                node.dependencies.insert(static_cast<int>(earlier - nodes.data())).second);
    }
    node.streamIndex = nodes.size() % queueCount;
    return nodes.emplace_back(std::move(node)).handle;
}

void setNodeIn(CUgraphExec exec, CUgraphNode handle, Node node) {
    Node *old = findNode(namedExec(exec)->nodes, namedNode(handle).handle);
    require(old != nullptr && old->type == node.type && old->context == node.context &&
            !old->hasGaps && !node.hasGaps);
    node.handle = old->handle;
    node.streamIndex = old->streamIndex;
    node.dependencies = old->dependencies;
    *old = std::move(node);
}

std::shared_ptr<GraphExec> instantiate(const Graph &graph) {
    requireRunnable(graph.nodes);
    std::size_t streamCount = 0;
    for (const Node &node : graph.nodes) {
        streamCount = std::max(streamCount, node.streamIndex + 1);
    }
    return std::make_shared<GraphExec>(graph.nodes, WorkQueues(streamCount));
}

// Nodes are paired in the order of their capture.
CUgraphExecUpdateResultInfo update(GraphExec &exec, const Graph &graph) {
    if (exec.nodes.size() != graph.nodes.size()) {
        return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, nullptr, nullptr};
    }
    std::vector<Node> nodes = graph.nodes;
    for (std::size_t index = 0; index < nodes.size(); ++index) {
        const Node &old = exec.nodes[index];
        Node &next = nodes[index];
        if (const int obstacle = obstacleToUpdate(old, next);
            obstacle != CU_GRAPH_EXEC_UPDATE_SUCCESS) {
            return {obstacle, next.handle, nullptr};
        }
        next.handle = old.handle;
        next.streamIndex = old.streamIndex;
    }
    exec.nodes = std::move(nodes);
    return {CU_GRAPH_EXEC_UPDATE_SUCCESS, nullptr, nullptr};
}

void launchGraph(const std::shared_ptr<GraphExec> &exec, Stream &stream) {
    waitFor(stream.context->stall);
    forbidCapturing(stream);
    requireRunnable(exec->nodes);
    exec->lastLaunch =
        submit(stream, [exec, nodes = asLaunchedNow(exec->nodes), previous = exec->lastLaunch] {
            previous.wait();
            run(nodes, exec->queues);
        });
    if (std::ranges::any_of(exec->nodes, &Node::usesPageableMemory)) {
        waitFor({exec->lastLaunch});
    }
}

} // namespace rig::cuda
