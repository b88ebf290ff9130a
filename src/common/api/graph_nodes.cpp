// The calls that build a graph node by node, and list its nodes.
#include "api/node_kinds.hpp"

using namespace gpuabi;

namespace {

using Follows = std::vector<std::size_t>;

template <class Kind>
gpuError_t addNode(const char *name, gpuGraphNode_t *node, gpuGraph_t graph,
                   const gpuGraphNode_t *dependencies, size_t count,
                   const typename Kind::Parameters *parameters) {
    return callToAddNode(name, node, graph, dependencies, count,
                         [&](Runtime &runtime, Graph &into, Follows follows) -> Graph::Node & {
                             return into.add(
                                 std::make_shared<Kind>(runtime, runtime.current.implicit(),
                                                        required(parameters, "parameters")),
                                 std::move(follows));
                         });
}

} // namespace

gpuError_t gpuGraphCreate(gpuGraph_t *graph, unsigned flags) {
    return callToMake(__func__, graph, [&](Runtime &runtime) {
        checkFlags(flags, 0);
        return runtime.graphs.create();
    });
}

gpuError_t gpuGraphClone(gpuGraph_t *clone, gpuGraph_t graph) {
    return callToMake(__func__, clone,
                      [&](Runtime &runtime) { return runtime.graphs.clone(graph); });
}

gpuError_t gpuGraphGetNodes(gpuGraph_t graph, gpuGraphNode_t *nodes, size_t *count) {
    return call(__func__, [&](Runtime &runtime) {
        const size_t room = required(count, "count");
        const size_t all = runtime.graphs.resolve(graph).listNodes({nodes, nodes ? room : 0});
        *count = nodes ? std::min(room, all) : all;
    });
}

gpuError_t gpuGraphNodeGetType(gpuGraphNode_t node, gpuGraphNodeType *type) {
    return callToGet(__func__, type,
                     [&](Runtime &runtime) { return runtime.graphs.resolve(node).type; });
}

gpuError_t gpuGraphAddDependencies(gpuGraph_t graph, const gpuGraphNode_t *from,
                                   const gpuGraphNode_t *to, size_t count) {
    return call(__func__, [&](Runtime &runtime) {
        if (count > 0) {
            checkNotNull(static_cast<const void *>(from), "from");
            checkNotNull(static_cast<const void *>(to), "to");
        }
        runtime.graphs.resolve(graph).addDependencies({from, count}, {to, count});
    });
}

gpuError_t gpuGraphAddEmptyNode(gpuGraphNode_t *node, gpuGraph_t graph,
                                const gpuGraphNode_t *dependencies, size_t count) {
    return callToAddNode(__func__, node, graph, dependencies, count,
                         [](Runtime &, Graph &into, Follows follows) -> Graph::Node & {
                             return into.add(noWork(), std::move(follows));
                         });
}

gpuError_t gpuGraphAddKernelNode(gpuGraphNode_t *node, gpuGraph_t graph,
                                 const gpuGraphNode_t *dependencies, size_t count,
                                 const gpuKernelNodeParams *parameters) {
    return addNode<KernelWork>(__func__, node, graph, dependencies, count, parameters);
}

gpuError_t gpuGraphAddMemcpyNode(gpuGraphNode_t *node, gpuGraph_t graph,
                                 const gpuGraphNode_t *dependencies, size_t count,
                                 const gpuMemcpy3DParms *parameters) {
    return addNode<CopyWork>(__func__, node, graph, dependencies, count, parameters);
}

gpuError_t gpuGraphAddMemsetNode(gpuGraphNode_t *node, gpuGraph_t graph,
                                 const gpuGraphNode_t *dependencies, size_t count,
                                 const gpuMemsetParams *parameters) {
    return addNode<FillWork>(__func__, node, graph, dependencies, count, parameters);
}

gpuError_t gpuGraphAddHostNode(gpuGraphNode_t *node, gpuGraph_t graph,
                               const gpuGraphNode_t *dependencies, size_t count,
                               const gpuHostNodeParams *parameters) {
    return addNode<HostWork>(__func__, node, graph, dependencies, count, parameters);
}

gpuError_t gpuGraphAddMemcpyNode1D(gpuGraphNode_t *node, gpuGraph_t graph,
                                   const gpuGraphNode_t *dependencies, size_t count, void *dst,
                                   const void *src, size_t bytes, gpuMemcpyKind kind) {
    const gpuMemcpy3DParms row = CopyWork::ofRow(dst, src, bytes, kind);
    return addNode<CopyWork>(__func__, node, graph, dependencies, count, &row);
}

gpuError_t gpuGraphAddChildGraphNode(gpuGraphNode_t *node, gpuGraph_t graph,
                                     const gpuGraphNode_t *dependencies, size_t count,
                                     gpuGraph_t child) {
    return callToAddNode(__func__, node, graph, dependencies, count,
                         [&](Runtime &runtime, Graph &into, Follows follows) -> Graph::Node & {
                             return into.addChild(runtime.graphs.resolve(child),
                                                  std::move(follows));
                         });
}

gpuError_t gpuGraphChildGraphNodeGetGraph(gpuGraphNode_t node, gpuGraph_t *graph) {
    return callToMake(__func__, graph, [&](Runtime &runtime) {
        return runtime.graphs.handleOfChild(nodeOfType(runtime, node, gpuGraphNodeTypeGraph));
    });
}
