// Builds, finds, updates and runs the work of graphs.
#pragma once

#include "objects.h"

#include <span>

namespace rig::cuda {

std::shared_ptr<Graph> namedGraph(CUgraph handle);
std::shared_ptr<GraphExec> namedExec(CUgraphExec handle);
// Gives null if the node is not one of these.
Node *findNode(std::vector<Node> &nodes, CUgraphNode handle);
// The node may be of a graph, or of a capture that has not ended.
Node &namedNode(CUgraphNode handle);

// Gives the node that a capture in the context would make of the one operation that is queued.
Node nodeOf(const ContextPtr &context, const std::function<void(Stream &)> &queue);
CUgraphNode addNode(CUgraph graph, std::span<const CUgraphNode> dependencies, Node node);
// The old node's own graph must still exist, and stays as it is.
void setNodeIn(CUgraphExec exec, CUgraphNode handle, Node node);

std::shared_ptr<GraphExec> instantiate(const Graph &graph);
// Changes nothing unless the result is a success.
CUgraphExecUpdateResultInfo update(GraphExec &exec, const Graph &graph);
// The graph is one operation of the stream, and follows the previous launch of `exec`.
void launchGraph(const std::shared_ptr<GraphExec> &exec, Stream &stream);

} // namespace rig::cuda
