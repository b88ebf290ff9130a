/* Capturing a graph, and launching it. */
#include "sweep.h"

enum { Bytes = 3000 };

SWEEP(a_graph_with_pool_memory_and_a_staged_copy, &vendorCalls, &heapAllocations, &mappings) {
    set("GPUABI_PEER", "staged");
    /* HIP cannot capture a staged copy. */
    const int targetDevice = firstBackendIs(gpuBackendHip) ? 1 : 2;
    const Buffer source = newBuffer(DeviceMemory, 1, Bytes);
    const Buffer target = newBuffer(DeviceMemory, targetDevice, Bytes);
    gpuStream_t stream = newStream(1);
    gpuStream_t remote = newStream(2);
    OK(gpuSetDevice(0));
    void *block = NULL;
    gpuGraph_t graph = NULL;
    gpuGraphExec_t instance = NULL;
    STEP(gpuStreamBeginCapture(stream, gpuStreamCaptureModeGlobal));
    STEP(gpuMallocAsync(&block, Bytes, stream));
    STEP(gpuMemcpyDtoDAsync(block, source.at, Bytes, stream));
    OK(gpuMemcpyDtoDAsync(target.at, block, Bytes, stream));
    STEP(gpuFreeAsync(block, stream));
    if (restartIfSpoilt(stream)) {
        OK(gpuMemcpyDtoDAsync(target.at, source.at, Bytes, stream));
    }
    /* The end is no step, since a capture that fails to end is lost. */
    OK(gpuStreamEndCapture(stream, &graph));
    STEP(gpuGraphInstantiate(&instance, graph, 0));
    STEP_THAT(Irreversible, gpuGraphDestroy(graph));
    STEP(gpuGraphLaunch(instance, stream));
    STEP(gpuGraphLaunch(instance, remote));
    OK(gpuStreamSynchronize(remote));
    CHECK_ARRIVAL(target, source);
    STEP_THAT(Irreversible, gpuGraphExecDestroy(instance));
    CHECK_EQ(poolUsed(1), 0);
}

SWEEP(a_graph_of_nodes_that_changes, &vendorCalls, &heapAllocations) {
    const Buffer source = newBuffer(DeviceMemory, 1, Bytes);
    const Buffer target = newBuffer(DeviceMemory, 1, Bytes);
    gpuStream_t stream = newStream(1);
    OK(gpuSetDevice(1));
    gpuGraph_t child = NULL;
    gpuGraph_t graph = NULL;
    gpuGraphNode_t first = NULL;
    gpuGraphNode_t node = NULL;
    gpuGraphExec_t instance = NULL;
    gpuMemAllocNodeParams block = {.poolProps = {.allocType = gpuMemAllocationTypePinned,
                                                 .location = {gpuMemLocationTypeDevice, 1}},
                                   .bytesize = Bytes};
    STEP(gpuGraphCreate(&child, 0));
    STEP(gpuGraphAddEmptyNode(&node, child, NULL, 0));
    STEP(gpuGraphClone(&graph, child));
    STEP(gpuGraphAddChildGraphNode(&node, graph, NULL, 0, child));
    STEP(gpuGraphAddMemAllocNode(&first, graph, NULL, 0, &block));
    STEP(gpuGraphAddDependencies(graph, &node, &first, 1));
    STEP(gpuGraphAddMemcpyNode1D(&node, graph, &first, 1, block.dptr, source.at, Bytes,
                                 gpuMemcpyDefault));
    STEP(gpuGraphAddMemFreeNode(&first, graph, &node, 1, block.dptr));
    STEP(gpuGraphInstantiate(&instance, graph, 0));
    STEP(gpuGraphExecMemcpyNodeSetParams1D(instance, node, target.at, source.at, Bytes,
                                           gpuMemcpyDefault));
    /* Where the copy could not be changed in place, this destroys the vendor's old instance. */
    STEP_THAT(Irreversible, gpuGraphUpload(instance, stream));
    OK(gpuGraphLaunch(instance, stream));
    OK(gpuStreamSynchronize(stream));
    CHECK_ARRIVAL(target, source);
    STEP_THAT(Irreversible, gpuGraphDestroy(child));
    STEP_THAT(Irreversible, gpuGraphDestroy(graph));
    STEP_THAT(Irreversible, gpuGraphExecDestroy(instance));
    OK(gpuPoolTrim(1, 0));
    CHECK_EQ(poolHeld(1), 0);
}
