/* Graphs that are built node by node. */
#ifndef GPUABI_GRAPH_NODES_H
#define GPUABI_GRAPH_NODES_H

#include "copies.h"
#include "fills.h"
#include "graphs.h"
#include "pool_handles.h"
#include "streams.h"

/** One step of a graph. It is not a vendor's handle. */
typedef struct gpuGraphNode_st *gpuGraphNode_t;

/** What a node does. A captured graph may also have kinds that only its vendor has names for. */
typedef enum gpuGraphNodeType GPUABI_ENUM_BASE {
    gpuGraphNodeTypeKernel = 0,      /**< It launches a kernel. */
    gpuGraphNodeTypeMemcpy = 1,      /**< It copies. */
    gpuGraphNodeTypeMemset = 2,      /**< It fills. */
    gpuGraphNodeTypeHost = 3,        /**< It calls a host function. */
    gpuGraphNodeTypeGraph = 4,       /**< It runs another graph. */
    gpuGraphNodeTypeEmpty = 5,       /**< It only orders other nodes. */
    gpuGraphNodeTypeWaitEvent = 6,   /**< It waits for an event outside the graph. */
    gpuGraphNodeTypeEventRecord = 7, /**< It records such an event. */
    gpuGraphNodeTypeMemAlloc = 10,   /**< It allocates. */
    gpuGraphNodeTypeMemFree = 11     /**< It frees. */
} gpuGraphNodeType;

#ifdef __cplusplus
extern "C++" {
/* As with `dim3`, a size that is left out is 1. The two types convert to each other. */
struct gpuDim3 {
    unsigned int x;
    unsigned int y;
    unsigned int z;

    gpuDim3(unsigned int inX = 1, unsigned int inY = 1, unsigned int inZ = 1)
        : x(inX), y(inY), z(inZ) {}
    template <class Sizes, class = decltype(Sizes::z)>
    gpuDim3(const Sizes &sizes) : x(sizes.x), y(sizes.y), z(sizes.z) {}
    template <class Sizes, class = decltype(Sizes::z)>
    operator Sizes() const {
        return {x, y, z};
    }
};
} // extern "C++"
#else
/** The size of a grid or a block. In C++ it converts to and from `dim3`. */
typedef struct gpuDim3 {
    unsigned int x; /**< The size in x. */
    unsigned int y; /**< The size in y. */
    unsigned int z; /**< The size in z. */
} gpuDim3;
#endif

/** A launch of a kernel, as a node has it. */
typedef struct gpuKernelNodeParams {
    void *func;                  /**< A gpuFunction_t, or a `__global__` function. */
    gpuDim3 gridDim;             /**< The blocks of the grid. */
    gpuDim3 blockDim;            /**< The threads of a block. */
    unsigned int sharedMemBytes; /**< Dynamic shared memory for each block. */
    void **kernelParams;         /**< The address of each argument. */
    void **extra; /**< NULL, or for a gpuFunction_t what gpuModuleLaunchKernel takes. */
} gpuKernelNodeParams;

/** A call of a host function, as a node has it. */
typedef struct gpuHostNodeParams {
    gpuHostFn_t fn; /**< The function. */
    void *userData; /**< Its argument. */
} gpuHostNodeParams;

/** An allocation, as a node has it. Zero it first. */
typedef struct gpuMemAllocNodeParams {
    gpuMemPoolProps poolProps;           /**< The kind of memory, and its device. */
    const gpuMemAccessDesc *accessDescs; /**< The devices that get access, or NULL. */
    size_t accessDescCount;              /**< Their number. */
    size_t bytesize;                     /**< The size. */
    void *dptr;                          /**< The address, which gpuGraphAddMemAllocNode sets. */
} gpuMemAllocNodeParams;

/** A figure of the memory that allocation nodes use. */
typedef enum gpuGraphMemAttributeType GPUABI_ENUM_BASE {
    gpuGraphMemAttrUsedMemCurrent = 0,     /**< The bytes in use. */
    gpuGraphMemAttrUsedMemHigh = 1,        /**< The most that have been in use. */
    gpuGraphMemAttrReservedMemCurrent = 2, /**< The bytes that are held. */
    gpuGraphMemAttrReservedMemHigh = 3     /**< The most that have been held. */
} gpuGraphMemAttributeType;

GPUABI_BEGIN_DECLS

/**
 * Create a graph with no nodes.
 *
 * A node belongs to the context that is current when it is added, or if it allocates or frees, to
 * that of its memory. The graph ends with any such context. Its nodes may be on any devices and
 * back ends, and its copies take every route.
 *
 * gpuGraphInstantiate makes one graph of the vendor's, with a node for each of these. If it cannot,
 * each launch queues the nodes one after another in a single stream, at the cost of as many calls.
 * That is so on host devices, with HIP 5 and with a driver for CUDA 11. It is also so for a graph
 * that has any of the following, and for an instance from the time that a change gives it one.
 * `GPUABI_LOG=fallback` tells of them.
 *
 * - A captured part beside other nodes, or a free of memory from outside the graph.
 * - A copy that is staged, has pageable memory or overlapping sides, or stays within host memory.
 * - A fill of host memory, a row of 2 GiB or more, or work that spans two registrations.
 * - Nodes of two back ends.
 * - With HIP: nodes of two GPUs, a copy or a fill with gaps or over two mappings, a copy of memory
 *   that HIP would take for another GPU's, and before HIP 7 a fill of managed memory.
 *
 * As in CUDA, no other thread may use a graph or an instance while one thread changes it.
 *
 * @param[out] graph The graph. End it with gpuGraphDestroy.
 * @param[in] flags Must be 0.
 * @retval gpuErrorInvalidValue `flags` is not 0.
 * @blocking Never waits.
 * @twin cudaGraphCreate, cuGraphCreate, hipGraphCreate
 * @see gpuGraphAddKernelNode, gpuGraphAddMemcpyNode, gpuGraphAddDependencies, gpuGraphInstantiate
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphCreate(gpuGraph_t *graph, unsigned int flags);

/**
 * Copy a graph, with new nodes.
 *
 * @param[out] clone The copy. End it with gpuGraphDestroy.
 * @param[in] graph The graph.
 * @retval gpuErrorInvalidValue `graph` is not live.
 * @retval gpuErrorNotSupported It has allocation or free nodes.
 * @blocking Never waits.
 * @twin cudaGraphClone, cuGraphClone, hipGraphClone
 * @see gpuGraphCreate, gpuGraphGetNodes
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphClone(gpuGraph_t *clone, gpuGraph_t graph);

/**
 * List the nodes of a graph.
 *
 * Captured nodes come first, and then the others in the order in which they were added. The
 * captured nodes are those that the vendor was given. So a copy may appear as a kernel or as
 * several nodes, and a pool call as none.
 *
 * @param[in] graph The graph.
 * @param[out] nodes The nodes. Entries past the last node become NULL. May be NULL, to ask for
 *     their number.
 * @param[in,out] count The room in `nodes`, and then how many were stored or, with no list, how
 *     many there are.
 * @retval gpuErrorInvalidValue `graph` is not live.
 * @blocking Never waits.
 * @twin cudaGraphGetNodes, cuGraphGetNodes, hipGraphGetNodes
 * @see gpuGraphNodeGetType
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphGetNodes(gpuGraph_t graph, gpuGraphNode_t *nodes, size_t *count);

/**
 * Ask what a node does.
 *
 * @param[in] node The node.
 * @param[out] type Its kind.
 * @retval gpuErrorInvalidValue `node` is not a node of a live graph.
 * @blocking Never waits.
 * @twin cudaGraphNodeGetType, cuGraphNodeGetType, hipGraphNodeGetType
 * @see gpuGraphGetNodes, gpuGraphKernelNodeGetParams
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphNodeGetType(gpuGraphNode_t node, gpuGraphNodeType *type);

/**
 * Make nodes follow others.
 *
 * The captured nodes of a graph count as one: to follow any of them is to follow them all.
 *
 * @param[in] graph The graph.
 * @param[in] from The earlier node of each pair.
 * @param[in] to The later one.
 * @param[in] count The number of pairs.
 * @retval gpuErrorInvalidValue `graph` is not live, a node is not one of its nodes, or a pair is
 *     one node twice or exists already. No pair is added.
 * @retval gpuErrorNotSupported Both nodes of a pair were captured.
 * @blocking Never waits.
 * @twin cudaGraphAddDependencies, cuGraphAddDependencies, hipGraphAddDependencies
 * @see gpuGraphCreate, gpuGraphAddEmptyNode
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphAddDependencies(gpuGraph_t graph, const gpuGraphNode_t *from,
                                              const gpuGraphNode_t *to, size_t count);

/**
 * Add a node that only orders others.
 *
 * @param[out] node The new node, which ends with its graph.
 * @param[in] graph The graph.
 * @param[in] dependencies The nodes that it follows.
 * @param[in] count Their number, which may be 0.
 * @retval gpuErrorInvalidValue `graph` is not live, or a dependency is not one of its nodes or is
 *     given twice.
 * @blocking Never waits.
 * @twin cudaGraphAddEmptyNode, cuGraphAddEmptyNode, hipGraphAddEmptyNode
 * @see gpuGraphCreate, gpuGraphAddDependencies
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphAddEmptyNode(gpuGraphNode_t *node, gpuGraph_t graph,
                                           const gpuGraphNode_t *dependencies, size_t count);

/**
 * Add a node that launches a kernel on the current device.
 *
 * @param[out] node The new node, which ends with its graph.
 * @param[in] graph The graph.
 * @param[in] dependencies The nodes that it follows.
 * @param[in] count Their number, which may be 0.
 * @param[in] parameters The launch. Its arguments are copied.
 * @retval gpuErrorInvalidValue `parameters` is NULL, or gpuModuleLaunchKernel would refuse the
 *     launch.
 * @retval gpuErrorInvalidDeviceFunction `func` is neither a live gpuFunction_t nor a `__global__`
 *     function for this device.
 * @errors gpuGraphAddEmptyNode
 * @blocking May wait for running kernels, if this is the kernel's first use on the device.
 * @backends A `__global__` function needs a driver for CUDA 12.4 or later, or HIP. A file that nvcc
 *     or hipcc compiled with `gpuabi.h` must be linked with it. Its launch is checked only by
 *     gpuGraphInstantiate.
 * @twin cudaGraphAddKernelNode, hipGraphAddKernelNode
 * @see gpuGraphKernelNodeSetParams, gpuGraphExecKernelNodeSetParams
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphAddKernelNode(gpuGraphNode_t *node, gpuGraph_t graph,
                                            const gpuGraphNode_t *dependencies, size_t count,
                                            const gpuKernelNodeParams *parameters);

/**
 * Add a node that copies a box.
 *
 * The copy may be between any kinds of memory on any devices. Pageable memory is read or written
 * anew at each launch.
 *
 * @param[out] node The new node, which ends with its graph.
 * @param[in] graph The graph.
 * @param[in] dependencies The nodes that it follows.
 * @param[in] count Their number, which may be 0.
 * @param[in] parameters The copy.
 * @retval gpuErrorInvalidValue gpuMemcpy3D would refuse the copy. Its other errors can occur too.
 * @errors gpuGraphAddEmptyNode
 * @blocking Waits only if a context has to be opened.
 * @twin cudaGraphAddMemcpyNode, hipGraphAddMemcpyNode
 * @see gpuGraphAddMemcpyNode1D, gpuGraphMemcpyNodeSetParams
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphAddMemcpyNode(gpuGraphNode_t *node, gpuGraph_t graph,
                                            const gpuGraphNode_t *dependencies, size_t count,
                                            const gpuMemcpy3DParms *parameters);

/**
 * Add a node that copies contiguous bytes.
 *
 * @param[out] node The new node, which ends with its graph.
 * @param[in] graph The graph.
 * @param[in] dependencies The nodes that it follows.
 * @param[in] count Their number, which may be 0.
 * @param[in] dst The destination.
 * @param[in] src The source.
 * @param[in] bytes The number of bytes.
 * @param[in] kind As for gpuMemcpy.
 * @retval gpuErrorInvalidValue gpuMemcpy would refuse the copy.
 * @errors gpuGraphAddEmptyNode
 * @blocking Waits only if a context has to be opened.
 * @twin cudaGraphAddMemcpyNode1D, hipGraphAddMemcpyNode1D
 * @see gpuGraphAddMemcpyNode, gpuGraphMemcpyNodeSetParams1D
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphAddMemcpyNode1D(gpuGraphNode_t *node, gpuGraph_t graph,
                                              const gpuGraphNode_t *dependencies, size_t count,
                                              void *dst, const void *src, size_t bytes,
                                              gpuMemcpyKind kind);

/**
 * Add a node that fills a rectangle.
 *
 * @param[out] node The new node, which ends with its graph.
 * @param[in] graph The graph.
 * @param[in] dependencies The nodes that it follows.
 * @param[in] count Their number, which may be 0.
 * @param[in] parameters The fill.
 * @retval gpuErrorInvalidValue The value's size is not 1, 2 or 4, a row is not aligned to it, or
 *     gpuMemset would refuse the memory.
 * @retval gpuErrorInvalidPitchValue There are several rows, and they are wider than their pitch.
 * @errors gpuGraphAddEmptyNode
 * @blocking Waits only if a context has to be opened.
 * @twin cudaGraphAddMemsetNode, hipGraphAddMemsetNode
 * @see gpuGraphMemsetNodeSetParams
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphAddMemsetNode(gpuGraphNode_t *node, gpuGraph_t graph,
                                            const gpuGraphNode_t *dependencies, size_t count,
                                            const gpuMemsetParams *parameters);

/**
 * Add a node that calls a host function.
 *
 * The rules of gpuLaunchHostFunc hold for the function.
 *
 * @param[out] node The new node, which ends with its graph.
 * @param[in] graph The graph.
 * @param[in] dependencies The nodes that it follows.
 * @param[in] count Their number, which may be 0.
 * @param[in] parameters The call.
 * @retval gpuErrorInvalidValue `parameters` or its function is NULL.
 * @errors gpuGraphAddEmptyNode
 * @blocking Waits only if a context has to be opened.
 * @twin cudaGraphAddHostNode, hipGraphAddHostNode
 * @see gpuGraphHostNodeSetParams
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphAddHostNode(gpuGraphNode_t *node, gpuGraph_t graph,
                                          const gpuGraphNode_t *dependencies, size_t count,
                                          const gpuHostNodeParams *parameters);

/**
 * Add a node that runs a copy of another graph.
 *
 * @param[out] node The new node, which ends with its graph.
 * @param[in] graph The graph.
 * @param[in] dependencies The nodes that it follows.
 * @param[in] count Their number, which may be 0.
 * @param[in] child The other graph. Later changes to it do not reach the node.
 * @retval gpuErrorInvalidValue `child` is not live.
 * @retval gpuErrorNotSupported It has allocation or free nodes.
 * @errors gpuGraphAddEmptyNode
 * @blocking Never waits.
 * @twin cudaGraphAddChildGraphNode, cuGraphAddChildGraphNode, hipGraphAddChildGraphNode
 * @see gpuGraphChildGraphNodeGetGraph
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphAddChildGraphNode(gpuGraphNode_t *node, gpuGraph_t graph,
                                                const gpuGraphNode_t *dependencies, size_t count,
                                                gpuGraph_t child);

/**
 * Add a node that allocates device memory.
 *
 * The address is chosen at once, from the device's default pool. It stays reserved until the graph
 * and its instance have been destroyed. A node that follows a free node can get that node's memory.
 *
 * If the graph does not free the memory, it stays in use after a launch until gpuFree, gpuFreeAsync
 * or another graph frees it. The next launch allocates it again. A graph with such nodes can have
 * one instance at a time, and cannot be cloned or be a child.
 *
 * @param[out] node The new node, which ends with its graph.
 * @param[in] graph The graph.
 * @param[in] dependencies The nodes that it follows.
 * @param[in] count Their number, which may be 0.
 * @param[in,out] parameters The allocation. The call sets its address.
 * @retval gpuErrorInvalidValue `parameters` is NULL, its size is 0, or it does not describe a
 *     device's memory.
 * @retval gpuErrorMemoryAllocation The device has no room.
 * @retval gpuErrorNotSupported The graph is a child.
 * @errors gpuGraphAddEmptyNode
 * @blocking Waits only if the device is full, or to prove a link.
 * @twin cudaGraphAddMemAllocNode, hipGraphAddMemAllocNode
 * @see gpuGraphAddMemFreeNode, gpuGraphMemAllocNodeGetParams
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphAddMemAllocNode(gpuGraphNode_t *node, gpuGraph_t graph,
                                              const gpuGraphNode_t *dependencies, size_t count,
                                              gpuMemAllocNodeParams *parameters);

/**
 * Add a node that frees device memory.
 *
 * Memory that the graph did not allocate is freed as by gpuFreeAsync, in each launch.
 *
 * @param[out] node The new node, which ends with its graph.
 * @param[in] graph The graph.
 * @param[in] dependencies The nodes that it follows.
 * @param[in] count Their number, which may be 0.
 * @param[in] ptr The first byte of an allocation.
 * @retval gpuErrorInvalidValue `ptr` is not that, the graph frees it already, or the node would not
 *     follow the one that allocates it.
 * @retval gpuErrorNotSupported The graph is a child.
 * @errors gpuGraphAddEmptyNode
 * @blocking Waits only if a context has to be opened.
 * @twin cudaGraphAddMemFreeNode, cuGraphAddMemFreeNode, hipGraphAddMemFreeNode
 * @see gpuGraphAddMemAllocNode, gpuGraphMemFreeNodeGetParams
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphAddMemFreeNode(gpuGraphNode_t *node, gpuGraph_t graph,
                                             const gpuGraphNode_t *dependencies, size_t count,
                                             void *ptr);

/**
 * Read a figure of the pool that allocation nodes use.
 *
 * That is the device's default pool, so the figures include what gpuMallocAsync has allocated.
 *
 * @param[in] device The device.
 * @param[in] attribute The figure.
 * @param[out] value The address of a `uint64_t`.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @retval gpuErrorInvalidValue `attribute` is unknown.
 * @blocking Never waits.
 * @twin cudaDeviceGetGraphMemAttribute, cuDeviceGetGraphMemAttribute, hipDeviceGetGraphMemAttribute
 * @see gpuMemPoolGetAttribute, gpuDeviceGraphMemTrim
 * @since 1.1
 */
GPUABI_API gpuError_t gpuDeviceGetGraphMemAttribute(int device, gpuGraphMemAttributeType attribute,
                                                    void *value);

/**
 * Give the unused memory of the pool that allocation nodes use back to the vendor.
 *
 * @param[in] device The device.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @blocking As for gpuPoolTrim.
 * @twin cudaDeviceGraphMemTrim, cuDeviceGraphMemTrim, hipDeviceGraphMemTrim
 * @see gpuMemPoolTrimTo, gpuDeviceGetGraphMemAttribute
 * @since 1.1
 */
GPUABI_API gpuError_t gpuDeviceGraphMemTrim(int device);

GPUABI_END_DECLS

#endif
