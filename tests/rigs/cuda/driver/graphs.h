// Finds, updates and runs the work that a capture recorded.
#pragma once

#include "objects.h"

namespace rig::cuda {

std::shared_ptr<GraphExec> namedExec(CUgraphExec handle);
// Gives null if the node is not one of these.
Node *findNode(std::vector<Node> &nodes, CUgraphNode handle);
// The node may be of a graph, or of a capture that has not ended.
Node &namedNode(CUgraphNode handle);

std::shared_ptr<GraphExec> instantiate(const Graph &graph);
// Changes nothing unless the result is a success.
CUgraphExecUpdateResultInfo update(GraphExec &exec, const Graph &graph);
// The graph is one operation of the stream, and follows the previous launch of `exec`.
void launchGraph(const std::shared_ptr<GraphExec> &exec, Stream &stream);

} // namespace rig::cuda
