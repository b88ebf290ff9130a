/* Reading and changing the nodes of a graph, and of its instances. */
#ifndef GPUABI_GRAPH_UPDATES_H
#define GPUABI_GRAPH_UPDATES_H

#include "graph_nodes.h"

/** The outcome of gpuGraphExecUpdate. Only NVIDIA's driver gives those from 4 on. */
typedef enum gpuGraphExecUpdateResult GPUABI_ENUM_BASE {
    gpuGraphExecUpdateSuccess = 0,                        /**< The instance has been updated. */
    gpuGraphExecUpdateError = 1,                          /**< The call's status gives the cause. */
    gpuGraphExecUpdateErrorTopologyChanged = 2,           /**< The nodes or dependencies differ. */
    gpuGraphExecUpdateErrorNodeTypeChanged = 3,           /**< A node is of another kind. */
    gpuGraphExecUpdateErrorFunctionChanged = 4,           /**< A node has another kernel. */
    gpuGraphExecUpdateErrorParametersChanged = 5,         /**< A node has changed too much. */
    gpuGraphExecUpdateErrorNotSupported = 6,              /**< A node cannot be updated. */
    gpuGraphExecUpdateErrorUnsupportedFunctionChange = 7, /**< A kernel differs too much. */
    gpuGraphExecUpdateErrorAttributesChanged = 8          /**< A launch has other attributes. */
} gpuGraphExecUpdateResult;

/** What gpuGraphExecUpdate reports. */
typedef struct gpuGraphExecUpdateResultInfo {
    gpuGraphExecUpdateResult result; /**< The outcome. */
    gpuGraphNode_t errorNode;     /**< The new graph's first node that differs, if it is known. */
    gpuGraphNode_t errorFromNode; /**< Always NULL. */
} gpuGraphExecUpdateResultInfo;

GPUABI_BEGIN_DECLS

/**
 * Get the launch of a kernel node.
 *
 * @param[in] node The node.
 * @param[out] parameters The launch. The node owns the arguments until it is changed, so do not
 *     write to them.
 * @retval gpuErrorInvalidValue `node` is not a kernel node of a live graph.
 * @retval gpuErrorInvalidDeviceFunction The node was captured, and its kernel is gpuabi's own or
 *     another library's.
 * @blocking Never waits.
 * @twin cudaGraphKernelNodeGetParams, hipGraphKernelNodeGetParams
 * @see gpuGraphKernelNodeSetParams, gpuGraphAddKernelNode
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphKernelNodeGetParams(gpuGraphNode_t node,
                                                  gpuKernelNodeParams *parameters);

/**
 * Change the launch of a kernel node.
 *
 * The graph's instances stay as they are.
 *
 * @param[in] node The node.
 * @param[in] parameters The new launch.
 * @retval gpuErrorInvalidValue `node` is not a kernel node of a live graph.
 * @retval gpuErrorInvalidDevice The node was captured on another back end than the current
 *     device's.
 * @errors gpuGraphAddKernelNode
 * @blocking As for gpuGraphAddKernelNode.
 * @twin cudaGraphKernelNodeSetParams, hipGraphKernelNodeSetParams
 * @see gpuGraphKernelNodeGetParams, gpuGraphExecKernelNodeSetParams
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphKernelNodeSetParams(gpuGraphNode_t node,
                                                  const gpuKernelNodeParams *parameters);

/**
 * Change the launch of a kernel node in an instance.
 *
 * The graph stays as it is, and so do the launches that are queued.
 *
 * @param[in] exec The instance.
 * @param[in] node A node of the graph that it was made from.
 * @param[in] parameters The new launch.
 * @retval gpuErrorInvalidValue `exec` is not live, or was not made from the node.
 * @errors gpuGraphKernelNodeSetParams
 * @blocking As for gpuGraphExecUpdate.
 * @twin cudaGraphExecKernelNodeSetParams, hipGraphExecKernelNodeSetParams
 * @see gpuGraphKernelNodeSetParams, gpuGraphExecUpdate
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphExecKernelNodeSetParams(gpuGraphExec_t exec, gpuGraphNode_t node,
                                                      const gpuKernelNodeParams *parameters);

/**
 * Get the copy of a memcpy node.
 *
 * @param[in] node The node.
 * @param[out] parameters The copy.
 * @retval gpuErrorInvalidValue `node` is not a memcpy node of a live graph.
 * @retval gpuErrorNotSupported The node was captured. Capture the work again, and use
 *     gpuGraphExecUpdate.
 * @blocking Never waits.
 * @twin cudaGraphMemcpyNodeGetParams, hipGraphMemcpyNodeGetParams
 * @see gpuGraphMemcpyNodeSetParams, gpuGraphAddMemcpyNode
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphMemcpyNodeGetParams(gpuGraphNode_t node,
                                                  gpuMemcpy3DParms *parameters);

/**
 * Change the copy of a memcpy node.
 *
 * The graph's instances stay as they are.
 *
 * @param[in] node The node.
 * @param[in] parameters The new copy.
 * @retval gpuErrorInvalidValue `node` is not a memcpy node of a live graph.
 * @retval gpuErrorNotSupported The node was captured. Capture the work again, and use
 *     gpuGraphExecUpdate.
 * @errors gpuGraphAddMemcpyNode
 * @blocking As for gpuGraphAddMemcpyNode.
 * @twin cudaGraphMemcpyNodeSetParams, hipGraphMemcpyNodeSetParams
 * @see gpuGraphMemcpyNodeGetParams, gpuGraphExecMemcpyNodeSetParams
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphMemcpyNodeSetParams(gpuGraphNode_t node,
                                                  const gpuMemcpy3DParms *parameters);

/**
 * Change the copy of a memcpy node in an instance.
 *
 * The graph stays as it is, and so do the launches that are queued.
 *
 * @param[in] exec The instance.
 * @param[in] node A node of the graph that it was made from.
 * @param[in] parameters The new copy.
 * @retval gpuErrorInvalidValue `exec` is not live, or was not made from the node.
 * @errors gpuGraphMemcpyNodeSetParams
 * @blocking As for gpuGraphExecUpdate.
 * @twin cudaGraphExecMemcpyNodeSetParams, hipGraphExecMemcpyNodeSetParams
 * @see gpuGraphMemcpyNodeSetParams, gpuGraphExecUpdate
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphExecMemcpyNodeSetParams(gpuGraphExec_t exec, gpuGraphNode_t node,
                                                      const gpuMemcpy3DParms *parameters);

/**
 * Change the copy of a memcpy node to one of contiguous bytes.
 *
 * The graph's instances stay as they are.
 *
 * @param[in] node The node.
 * @param[in] dst The destination.
 * @param[in] src The source.
 * @param[in] bytes The number of bytes.
 * @param[in] kind As for gpuMemcpy.
 * @retval gpuErrorInvalidValue `node` is not a memcpy node of a live graph.
 * @retval gpuErrorNotSupported The node was captured. Capture the work again, and use
 *     gpuGraphExecUpdate.
 * @errors gpuGraphAddMemcpyNode1D
 * @blocking As for gpuGraphAddMemcpyNode1D.
 * @twin cudaGraphMemcpyNodeSetParams1D, hipGraphMemcpyNodeSetParams1D
 * @see gpuGraphMemcpyNodeGetParams, gpuGraphExecMemcpyNodeSetParams1D
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphMemcpyNodeSetParams1D(gpuGraphNode_t node, void *dst, const void *src,
                                                    size_t bytes, gpuMemcpyKind kind);

/**
 * Change the copy of a memcpy node in an instance to one of contiguous bytes.
 *
 * The graph stays as it is, and so do the launches that are queued.
 *
 * @param[in] exec The instance.
 * @param[in] node A node of the graph that it was made from.
 * @param[in] dst The destination.
 * @param[in] src The source.
 * @param[in] bytes The number of bytes.
 * @param[in] kind As for gpuMemcpy.
 * @retval gpuErrorInvalidValue `exec` is not live, or was not made from the node.
 * @errors gpuGraphMemcpyNodeSetParams1D
 * @blocking As for gpuGraphExecUpdate.
 * @twin cudaGraphExecMemcpyNodeSetParams1D, hipGraphExecMemcpyNodeSetParams1D
 * @see gpuGraphMemcpyNodeSetParams1D, gpuGraphExecUpdate
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphExecMemcpyNodeSetParams1D(gpuGraphExec_t exec, gpuGraphNode_t node,
                                                        void *dst, const void *src, size_t bytes,
                                                        gpuMemcpyKind kind);

/**
 * Get the fill of a memset node.
 *
 * @param[in] node The node.
 * @param[out] parameters The fill.
 * @retval gpuErrorInvalidValue `node` is not a memset node of a live graph.
 * @retval gpuErrorNotSupported The node was captured. Capture the work again, and use
 *     gpuGraphExecUpdate.
 * @blocking Never waits.
 * @twin cudaGraphMemsetNodeGetParams, hipGraphMemsetNodeGetParams
 * @see gpuGraphMemsetNodeSetParams, gpuGraphAddMemsetNode
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphMemsetNodeGetParams(gpuGraphNode_t node, gpuMemsetParams *parameters);

/**
 * Change the fill of a memset node.
 *
 * The graph's instances stay as they are.
 *
 * @param[in] node The node.
 * @param[in] parameters The new fill.
 * @retval gpuErrorInvalidValue `node` is not a memset node of a live graph.
 * @retval gpuErrorNotSupported The node was captured. Capture the work again, and use
 *     gpuGraphExecUpdate.
 * @errors gpuGraphAddMemsetNode
 * @blocking As for gpuGraphAddMemsetNode.
 * @twin cudaGraphMemsetNodeSetParams, hipGraphMemsetNodeSetParams
 * @see gpuGraphMemsetNodeGetParams, gpuGraphExecMemsetNodeSetParams
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphMemsetNodeSetParams(gpuGraphNode_t node,
                                                  const gpuMemsetParams *parameters);

/**
 * Change the fill of a memset node in an instance.
 *
 * The graph stays as it is, and so do the launches that are queued.
 *
 * @param[in] exec The instance.
 * @param[in] node A node of the graph that it was made from.
 * @param[in] parameters The new fill.
 * @retval gpuErrorInvalidValue `exec` is not live, or was not made from the node.
 * @errors gpuGraphMemsetNodeSetParams
 * @blocking As for gpuGraphExecUpdate.
 * @twin cudaGraphExecMemsetNodeSetParams, hipGraphExecMemsetNodeSetParams
 * @see gpuGraphMemsetNodeSetParams, gpuGraphExecUpdate
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphExecMemsetNodeSetParams(gpuGraphExec_t exec, gpuGraphNode_t node,
                                                      const gpuMemsetParams *parameters);

/**
 * Get the call of a host node.
 *
 * @param[in] node The node.
 * @param[out] parameters The call.
 * @retval gpuErrorInvalidValue `node` is not a host node of a live graph.
 * @retval gpuErrorNotSupported The node was captured. Capture the work again, and use
 *     gpuGraphExecUpdate.
 * @blocking Never waits.
 * @twin cudaGraphHostNodeGetParams, hipGraphHostNodeGetParams
 * @see gpuGraphHostNodeSetParams, gpuGraphAddHostNode
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphHostNodeGetParams(gpuGraphNode_t node, gpuHostNodeParams *parameters);

/**
 * Change the call of a host node.
 *
 * The graph's instances stay as they are.
 *
 * @param[in] node The node.
 * @param[in] parameters The new call.
 * @retval gpuErrorInvalidValue `node` is not a host node of a live graph.
 * @retval gpuErrorNotSupported The node was captured. Capture the work again, and use
 *     gpuGraphExecUpdate.
 * @errors gpuGraphAddHostNode
 * @blocking As for gpuGraphAddHostNode.
 * @twin cudaGraphHostNodeSetParams, hipGraphHostNodeSetParams
 * @see gpuGraphHostNodeGetParams, gpuGraphExecHostNodeSetParams
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphHostNodeSetParams(gpuGraphNode_t node,
                                                const gpuHostNodeParams *parameters);

/**
 * Change the call of a host node in an instance.
 *
 * The graph stays as it is, and so do the launches that are queued.
 *
 * @param[in] exec The instance.
 * @param[in] node A node of the graph that it was made from.
 * @param[in] parameters The new call.
 * @retval gpuErrorInvalidValue `exec` is not live, or was not made from the node.
 * @errors gpuGraphHostNodeSetParams
 * @blocking As for gpuGraphExecUpdate.
 * @twin cudaGraphExecHostNodeSetParams, hipGraphExecHostNodeSetParams
 * @see gpuGraphHostNodeSetParams, gpuGraphExecUpdate
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphExecHostNodeSetParams(gpuGraphExec_t exec, gpuGraphNode_t node,
                                                    const gpuHostNodeParams *parameters);

/**
 * Get the graph that a node runs.
 *
 * @param[in] node The node.
 * @param[out] graph The node's own copy, which can be changed but not destroyed.
 * @retval gpuErrorInvalidValue `node` is not such a node of a live graph.
 * @blocking Never waits.
 * @twin cudaGraphChildGraphNodeGetGraph, cuGraphChildGraphNodeGetGraph,
 *     hipGraphChildGraphNodeGetGraph
 * @see gpuGraphAddChildGraphNode, gpuGraphExecChildGraphNodeSetParams
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphChildGraphNodeGetGraph(gpuGraphNode_t node, gpuGraph_t *graph);

/**
 * Change the work of a child graph in an instance.
 *
 * @param[in] exec The instance.
 * @param[in] node A child node of the graph that it was made from.
 * @param[in] child A graph of the same shape as the node's.
 * @retval gpuErrorInvalidValue `exec` or `child` is not live, or `node` is not such a node.
 * @retval gpuErrorGraphExecUpdateFailure The shapes differ.
 * @blocking As for gpuGraphExecUpdate.
 * @twin cudaGraphExecChildGraphNodeSetParams, cuGraphExecChildGraphNodeSetParams,
 *     hipGraphExecChildGraphNodeSetParams
 * @see gpuGraphExecUpdate, gpuGraphChildGraphNodeGetGraph
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphExecChildGraphNodeSetParams(gpuGraphExec_t exec, gpuGraphNode_t node,
                                                          gpuGraph_t child);

/**
 * Get the allocation of a node.
 *
 * @param[in] node The node.
 * @param[out] parameters The allocation. The node owns its list of devices.
 * @retval gpuErrorInvalidValue `node` is not an allocation node of a live graph.
 * @blocking Never waits.
 * @twin cudaGraphMemAllocNodeGetParams, hipGraphMemAllocNodeGetParams
 * @see gpuGraphAddMemAllocNode
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphMemAllocNodeGetParams(gpuGraphNode_t node,
                                                    gpuMemAllocNodeParams *parameters);

/**
 * Get the address that a node frees.
 *
 * @param[in] node The node.
 * @param[out] ptr The address of a pointer, which is set.
 * @retval gpuErrorInvalidValue `node` is not a free node of a live graph.
 * @blocking Never waits.
 * @twin cudaGraphMemFreeNodeGetParams, cuGraphMemFreeNodeGetParams, hipGraphMemFreeNodeGetParams
 * @see gpuGraphAddMemFreeNode
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphMemFreeNodeGetParams(gpuGraphNode_t node, void *ptr);

/**
 * Give an instance the work of a graph of the same shape.
 *
 * The graph must have been captured in the same way, or built from the same kinds of node in the
 * same order with the same dependencies. Launches that are queued stay as they are. The calls that
 * change an instance still take the nodes of the graph that it was made from.
 *
 * @param[in] exec The instance.
 * @param[in] graph The graph.
 * @param[out] info The outcome, also after a failure. May be NULL.
 * @retval gpuErrorInvalidValue `exec` or `graph` is not live.
 * @retval gpuErrorGraphExecUpdateFailure The instance cannot be updated, so make a new one.
 *     Captured copies of other sizes or memory can give a graph another shape.
 * @retval gpuErrorNotSupported The graph has allocation nodes, and another instance.
 * @blocking If either graph has memory of its own, this call or the next launch waits for the
 *     instance's launches. After a change that CUDA would refuse, such as that of a copy with gaps
 *     or to a new route, the next launch waits for the device and builds the vendor's graph again.
 * @backends On HIP it always waits for the instance's launches.
 * @twin cudaGraphExecUpdate, cuGraphExecUpdate
 * @see gpuGraphExecKernelNodeSetParams, gpuGraphInstantiate
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphExecUpdate(gpuGraphExec_t exec, gpuGraph_t graph,
                                         gpuGraphExecUpdateResultInfo *info);

GPUABI_END_DECLS

#endif
