// Graphs as a whole. The calls for each kind of node are with those for the same work in a stream.
#include "driver/call.h"
#include "driver/captures.h"
#include "driver/contexts.h"
#include "driver/graphs.h"
#include "driver/streams.h"

#include <algorithm>

using namespace rig::cuda;

CUresult cuGraphCreate(CUgraph *handle, unsigned flags) {
    return serve(__func__, [&] {
        require(handle != nullptr && flags == 0);
        *handle = driver().graphs.add(std::make_shared<Graph>());
    });
}

CUresult cuGraphAddEmptyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                             size_t count) {
    return serve(__func__, [&] {
        output(node) = addNode(graph, {dependencies, count},
                               {CU_GRAPH_NODE_TYPE_EMPTY, currentContext(), 0, {}, [] {}});
    });
}

CUresult cuGraphDestroy(CUgraph handle) {
    return serve(__func__, [&] {
        namedGraph(handle);
        driver().graphs.remove(handle);
    });
}

CUresult cuGraphClone(CUgraph *clone, CUgraph handle) {
    return serve(__func__, [&] {
        require(clone != nullptr);
        std::vector<Node> nodes = namedGraph(handle)->nodes;
        for (Node &node : nodes) {
            node.handle = HandleTable<CUgraphNode, Node>::freshHandle();
        }
        *clone = driver().graphs.add(std::make_shared<Graph>(std::move(nodes)));
    });
}

CUresult cuGraphGetNodes(CUgraph handle, CUgraphNode *found, size_t *count) {
    return serve(__func__, [&] {
        const std::vector<Node> &nodes = namedGraph(handle)->nodes;
        if (found == nullptr) {
            output(count) = nodes.size();
            return;
        }
        require(output(count) > 0);
        for (std::size_t index = 0; index < *count; ++index) {
            found[index] = index < nodes.size() ? nodes[index].handle : nullptr;
        }
        *count = std::min(*count, nodes.size());
    });
}

CUresult cuGraphNodeGetType(CUgraphNode handle, int *type) {
    return serve(__func__, [&] { output(type) = namedNode(handle).type; });
}

// The flags concern allocations in the graph and priorities, and no capture here has either.
CUresult cuGraphInstantiateWithFlags(CUgraphExec *handle, CUgraph graph, unsigned long long flags) {
    return serve(__func__, [&] {
        currentContext();
        require(handle != nullptr);
        misuseUnless((flags & ~unsigned{CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH |
                                        CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY}) == 0,
                     CUDA_ERROR_INVALID_VALUE, "these flags are not simulated");
        *handle = driver().graphExecs.add(instantiate(*namedGraph(graph)));
    });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream streamHandle) {
    return serve(__func__, [&] {
        const StreamPtr stream = namedStream(streamHandle);
        launchGraph(namedExec(handle), *stream);
    });
}

// There is nothing to upload, but the call takes its turn among the launches.
CUresult cuGraphUpload(CUgraphExec handle, CUstream streamHandle) {
    return serve(__func__, [&] {
        const StreamPtr stream = namedStream(streamHandle);
        const std::shared_ptr<GraphExec> exec = namedExec(handle);
        forbidCapturing(*stream);
        exec->lastLaunch = submit(*stream, [previous = exec->lastLaunch] { previous.wait(); });
    });
}

CUresult cuGraphExecUpdate_v2(CUgraphExec handle, CUgraph graph,
                              CUgraphExecUpdateResultInfo *outcome) {
    return serve(__func__, [&] {
        output(outcome) = {CU_GRAPH_EXEC_UPDATE_ERROR, nullptr, nullptr};
        *outcome = update(*namedExec(handle), *namedGraph(graph));
        require(outcome->result == CU_GRAPH_EXEC_UPDATE_SUCCESS,
                CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    });
}

// Launches that are queued still run.
CUresult cuGraphExecDestroy(CUgraphExec handle) {
    return serve(__func__, [&] {
        namedExec(handle)->created.reset();
        driver().graphExecs.remove(handle);
    });
}
