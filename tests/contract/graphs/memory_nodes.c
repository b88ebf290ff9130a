/* Nodes that allocate and free. */
#include "nodes.h"

#include <stdint.h>

static gpuMemAllocNodeParams allocationOn(int device) {
    return (gpuMemAllocNodeParams){.poolProps = {.allocType = gpuMemAllocationTypePinned,
                                                 .location = {gpuMemLocationTypeDevice, device}},
                                   .bytesize = KiB};
}

/* The block's buffer has no model. */
static gpuGraphNode_t addAllocation(gpuGraph_t graph, gpuGraphNode_t after, Buffer *block) {
    gpuMemAllocNodeParams allocation = allocationOn(currentDevice());
    gpuGraphNode_t node = NULL;
    OK(gpuGraphAddMemAllocNode(&node, graph, &after, after != NULL, &allocation));
    *block = (Buffer){.at = allocation.dptr, .bytes = allocation.bytesize};
    return node;
}

static gpuGraphNode_t addFree(gpuGraph_t graph, gpuGraphNode_t after, Buffer block) {
    gpuGraphNode_t node = NULL;
    OK(gpuGraphAddMemFreeNode(&node, graph, &after, after != NULL, block.at));
    return node;
}

static uint64_t graphMemory(int device, gpuGraphMemAttributeType attribute) {
    uint64_t bytes = UINT64_MAX;
    OK(gpuDeviceGetGraphMemAttribute(device, attribute, &bytes));
    return bytes;
}

BACKEND_TEST(memory_that_a_graph_frees_serves_its_later_nodes_and_ends_with_it) {
    const Buffer source = newBuffer(DeviceMemory, device, KiB);
    const Buffer target = newBuffer(DeviceMemory, device, KiB);
    gpuStream_t stream = newStream(device);
    gpuGraph_t graph = newGraph();
    Buffer block;
    Buffer beside;
    Buffer later;
    gpuGraphNode_t allocation = addAllocation(graph, NULL, &block);
    gpuGraphNode_t copy = addCopy(graph, addCopy(graph, allocation, block, source), target, block);
    gpuGraphNode_t release = addFree(graph, copy, block);
    addFree(graph, addAllocation(graph, copy, &beside), beside);
    gpuGraphNode_t again = addAllocation(graph, release, &later);
    addFree(graph, addFill(graph, again, fillOf(later, 0)), later);
    CHECK(beside.at != block.at && later.at == block.at);

    gpuMemAllocNodeParams described = {0};
    void *freed = NULL;
    OK(gpuGraphMemAllocNodeGetParams(allocation, &described));
    OK(gpuGraphMemFreeNodeGetParams(release, (void *)&freed));
    CHECK(described.dptr == block.at && described.bytesize == KiB && freed == block.at);

    gpuGraphExec_t instance = newInstance(graph);
    destroyGraphNow(graph);
    for (int round = 0; round < 2; ++round) {
        runGraph(instance, stream);
        CHECK_ARRIVAL(target, source);
    }
    OK(gpuDeviceGraphMemTrim(device));
    CHECK_EQ(graphMemory(device, gpuGraphMemAttrUsedMemCurrent), 2 * KiB);
    CHECK(graphMemory(device, gpuGraphMemAttrReservedMemCurrent) >= 2 * KiB);
    destroyInstanceNow(instance);
    OK(gpuDeviceGraphMemTrim(device));
    CHECK_EQ(graphMemory(device, gpuGraphMemAttrReservedMemCurrent), 0);
}

BACKEND_TEST(memory_that_a_graph_leaves_is_freed_by_a_call_or_by_another_graph) {
    const Buffer source = newBuffer(DeviceMemory, device, KiB);
    const Buffer target = newBuffer(DeviceMemory, device, KiB);
    gpuStream_t stream = newStream(device);
    gpuGraph_t maker = newGraph();
    gpuGraph_t user = newGraph();
    Buffer block;
    gpuGraphNode_t allocation = addAllocation(maker, NULL, &block);
    addCopy(maker, allocation, block, source);
    addFree(user, addCopy(user, NULL, target, block), block);
    gpuGraphExec_t making = newInstance(maker);
    gpuGraphExec_t using = newInstance(user);
    for (int round = 0; round < 2; ++round) {
        OK(gpuGraphLaunch(making, stream));
        runGraph(using, stream);
        CHECK_ARRIVAL(target, source);
    }
    runGraph(making, stream);
    destroyInstanceNow(making);
    destroyGraphNow(maker);
    OK(gpuMemcpyDtoD(target.at, block.at, KiB));
    CHECK_ARRIVAL(target, source);
    OK(gpuFree(block.at));
    CHECK_EQ(poolUsed(device), 0);
}

TEST(wrong_allocations_and_frees_are_refused) {
    gpuGraph_t graph = newGraph();
    gpuGraphNode_t node = NULL;
    gpuMemAllocNodeParams empty = allocationOn(0);
    empty.bytesize = 0;
    FAILS(gpuErrorInvalidValue, gpuGraphAddMemAllocNode(&node, graph, NULL, 0, &empty));
    FAILS_SAYING(gpuErrorInvalidValue, "first byte",
                 gpuGraphAddMemFreeNode(&node, graph, NULL, 0, &empty));
    Buffer block;
    gpuGraphNode_t allocation = addAllocation(graph, NULL, &block);
    FAILS_SAYING(gpuErrorInvalidValue, "would not follow",
                 gpuGraphAddMemFreeNode(&node, graph, NULL, 0, block.at));
    addFree(graph, allocation, block);
    FAILS_SAYING(gpuErrorInvalidValue, "already",
                 gpuGraphAddMemFreeNode(&node, graph, &allocation, 1, block.at));

    gpuGraph_t clone = NULL;
    gpuGraphExec_t second = NULL;
    gpuGraphExec_t instance = newInstance(graph);
    gpuGraph_t twin = newGraph();
    allocation = addAllocation(twin, NULL, &block);
    addFree(twin, allocation, block);
    OK(gpuGraphExecUpdate(instance, twin, NULL));
    FAILS(gpuErrorNotSupported, gpuGraphInstantiate(&second, twin, 0));
    FAILS(gpuErrorNotSupported, gpuGraphInstantiate(&second, graph, 0));
    FAILS(gpuErrorNotSupported, gpuGraphClone(&clone, graph));
    FAILS(gpuErrorNotSupported, gpuGraphAddChildGraphNode(&node, newGraph(), NULL, 0, graph));
}
