// The calls that read and change the nodes of a graph, and of its instances.
#include "api/node_kinds.hpp"
#include "api/vendor_runtimes.hpp"

using namespace gpuabi;

namespace {

gpuKernelNodeParams capturedKernelOf(const Graph::Node &node, std::size_t position) {
    const Recording &recording = node.graph.recording();
    gpuKernelNodeParams launch = recording.kernelAt(position);
    launch.func = recording.capture().kernelFor(launch.func);
    if (launch.func == nullptr) {
        const Context &context = recording.context();
        const auto entered = context.enter();
        launch.func = askKernelSources(context.driver->kind, &KernelSource::kernelOfNode,
                                       recording.nodes()[position].native);
    }
    if (launch.func == nullptr) {
        fail(gpuErrorInvalidDeviceFunction, "the node's kernel is not one of the program's: it is "
                                            "a copy kernel, or another library's. Pass over it.");
    }
    return launch;
}

template <class Kind>
gpuError_t getParameters(const char *name, gpuGraphNode_t handle,
                         typename Kind::Parameters *parameters) {
    return callToGet(name, parameters, [&](Runtime &runtime) {
        const Graph::Node &node = nodeOfType(runtime, handle, Kind::nodeType);
        if constexpr (std::is_same_v<Kind, KernelWork>) {
            if (node.position) {
                return capturedKernelOf(node, *node.position);
            }
        }
        return static_cast<const Kind &>(*node.work).parameters();
    });
}

// A node keeps its context. That of a captured node is not known, so it gets the current one. Look
// the node up again afterwards, since this may find that a context has ended.
template <class Kind>
SharedWork newWorkFor(Runtime &runtime, gpuGraphNode_t handle,
                      const typename Kind::Parameters *parameters) {
    const SharedWork &present = nodeOfType(runtime, handle, Kind::nodeType).work;
    Context &context = present ? *present->context : runtime.current.implicit();
    return std::make_shared<Kind>(runtime, context, required(parameters, "parameters"));
}

template <class Kind>
gpuError_t setParameters(const char *name, gpuGraphNode_t handle,
                         const typename Kind::Parameters *parameters) {
    return call(name, [&](Runtime &runtime, auto observers) {
        SharedWork work = newWorkFor<Kind>(runtime, handle, parameters);
        Graph::Node &node = nodeOfType(runtime, handle, Kind::nodeType);
        if (node.position) {
            observers.tell(&Observer::captureChanged, node.graph.handle);
        }
        node.graph.change(node, std::move(work));
    });
}

template <class Kind>
gpuError_t setParametersIn(const char *name, gpuGraphExec_t exec, gpuGraphNode_t handle,
                           const typename Kind::Parameters *parameters) {
    return call(name, [&](Runtime &runtime, auto observers) {
        SharedWork work = newWorkFor<Kind>(runtime, handle, parameters);
        Instance &instance = runtime.graphs.resolve(exec);
        instance.change(nodeOfType(runtime, handle, Kind::nodeType), std::move(work));
        describeInstance(runtime, exec);
        observers.tell(&Observer::mayHaveWaited);
    });
}

void checkUpdate(gpuGraphExecUpdateResult result) {
    if (result == gpuGraphExecUpdateSuccess) {
        return;
    }
    const char *cause = "the vendor cannot make this change to a captured node";
    if (result == gpuGraphExecUpdateErrorTopologyChanged) {
        cause = "the graph has other nodes or dependencies than the instance";
    } else if (result == gpuGraphExecUpdateErrorNodeTypeChanged) {
        cause = "a node of the graph is of another kind than the instance's";
    }
    fail(gpuErrorGraphExecUpdateFailure, cause, ". Make a new instance.");
}

} // namespace

gpuError_t gpuGraphKernelNodeGetParams(gpuGraphNode_t node, gpuKernelNodeParams *parameters) {
    return getParameters<KernelWork>(__func__, node, parameters);
}

gpuError_t gpuGraphKernelNodeSetParams(gpuGraphNode_t node, const gpuKernelNodeParams *parameters) {
    return setParameters<KernelWork>(__func__, node, parameters);
}

gpuError_t gpuGraphExecKernelNodeSetParams(gpuGraphExec_t exec, gpuGraphNode_t node,
                                           const gpuKernelNodeParams *parameters) {
    return setParametersIn<KernelWork>(__func__, exec, node, parameters);
}

gpuError_t gpuGraphMemcpyNodeGetParams(gpuGraphNode_t node, gpuMemcpy3DParms *parameters) {
    return getParameters<CopyWork>(__func__, node, parameters);
}

gpuError_t gpuGraphMemcpyNodeSetParams(gpuGraphNode_t node, const gpuMemcpy3DParms *parameters) {
    return setParameters<CopyWork>(__func__, node, parameters);
}

gpuError_t gpuGraphExecMemcpyNodeSetParams(gpuGraphExec_t exec, gpuGraphNode_t node,
                                           const gpuMemcpy3DParms *parameters) {
    return setParametersIn<CopyWork>(__func__, exec, node, parameters);
}

gpuError_t gpuGraphMemsetNodeGetParams(gpuGraphNode_t node, gpuMemsetParams *parameters) {
    return getParameters<FillWork>(__func__, node, parameters);
}

gpuError_t gpuGraphMemsetNodeSetParams(gpuGraphNode_t node, const gpuMemsetParams *parameters) {
    return setParameters<FillWork>(__func__, node, parameters);
}

gpuError_t gpuGraphExecMemsetNodeSetParams(gpuGraphExec_t exec, gpuGraphNode_t node,
                                           const gpuMemsetParams *parameters) {
    return setParametersIn<FillWork>(__func__, exec, node, parameters);
}

gpuError_t gpuGraphHostNodeGetParams(gpuGraphNode_t node, gpuHostNodeParams *parameters) {
    return getParameters<HostWork>(__func__, node, parameters);
}

gpuError_t gpuGraphHostNodeSetParams(gpuGraphNode_t node, const gpuHostNodeParams *parameters) {
    return setParameters<HostWork>(__func__, node, parameters);
}

gpuError_t gpuGraphExecHostNodeSetParams(gpuGraphExec_t exec, gpuGraphNode_t node,
                                         const gpuHostNodeParams *parameters) {
    return setParametersIn<HostWork>(__func__, exec, node, parameters);
}

gpuError_t gpuGraphMemcpyNodeSetParams1D(gpuGraphNode_t node, void *dst, const void *src,
                                         size_t bytes, gpuMemcpyKind kind) {
    const gpuMemcpy3DParms row = CopyWork::ofRow(dst, src, bytes, kind);
    return setParameters<CopyWork>(__func__, node, &row);
}

gpuError_t gpuGraphExecMemcpyNodeSetParams1D(gpuGraphExec_t exec, gpuGraphNode_t node, void *dst,
                                             const void *src, size_t bytes, gpuMemcpyKind kind) {
    const gpuMemcpy3DParms row = CopyWork::ofRow(dst, src, bytes, kind);
    return setParametersIn<CopyWork>(__func__, exec, node, &row);
}

gpuError_t gpuGraphExecChildGraphNodeSetParams(gpuGraphExec_t exec, gpuGraphNode_t node,
                                               gpuGraph_t child) {
    return call(__func__, [&](Runtime &runtime, auto observers) {
        const Graph &newer = runtime.graphs.resolve(child);
        Instance &instance = runtime.graphs.resolve(exec);
        checkUpdate(
            instance.updateChild(nodeOfType(runtime, node, gpuGraphNodeTypeGraph), newer).result);
        describeInstance(runtime, exec);
        observers.tell(&Observer::mayHaveWaited);
    });
}

gpuError_t gpuGraphExecUpdate(gpuGraphExec_t exec, gpuGraph_t graph,
                              gpuGraphExecUpdateResultInfo *info) {
    storeIfWanted(info, {gpuGraphExecUpdateError, nullptr, nullptr});
    return call(__func__, [&](Runtime &runtime, auto observers) {
        Graph &newer = runtime.graphs.resolve(graph);
        const gpuGraphExecUpdateResultInfo outcome = runtime.graphs.update(exec, newer);
        storeIfWanted(info, outcome);
        checkUpdate(outcome.result);
        describeInstance(runtime, exec);
        if (newer.isOnlyCaptured()) {
            observers.tell(&Observer::graphInstantiated, graph, exec);
        }
        observers.tell(&Observer::mayHaveWaited);
    });
}
