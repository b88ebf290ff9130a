// Graphs, which only a capture can make.
#include "driver/call.h"
#include "driver/contexts.h"
#include "driver/graphs.h"
#include "driver/streams.h"

using namespace rig::cuda;

namespace {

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

} // namespace

CUresult cuGraphDestroy(CUgraph handle) {
    return serve(__func__, [&] {
        namedGraph(handle);
        driver().graphs.remove(handle);
    });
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

// Launches that are queued still run.
CUresult cuGraphExecDestroy(CUgraphExec handle) {
    return serve(__func__, [&] {
        namedExec(handle)->created.reset();
        driver().graphExecs.remove(handle);
    });
}
