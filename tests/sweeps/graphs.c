/* Capturing a graph, and launching it. */
#include "sweep.h"

enum { Bytes = 3000 };

SWEEP(a_graph_with_pool_memory_and_a_peer_copy, &vendorCalls, &heapAllocations, &mappings) {
    /* HIP cannot capture a staged copy. */
    set("GPUABI_PEER", firstBackendIs(gpuBackendHip) ? "auto" : "staged");
    const Buffer source = newBuffer(DeviceMemory, 1, Bytes);
    const Buffer target = newBuffer(DeviceMemory, 2, Bytes);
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
    /* The end is no step, since a capture that fails to end is lost. */
    OK(gpuStreamEndCapture(stream, &graph));
    STEP(gpuGraphInstantiate(&instance, graph, 0));
    STEP_THAT(EndsContext, gpuGraphDestroy(graph));
    STEP(gpuGraphLaunch(instance, stream));
    STEP(gpuGraphLaunch(instance, remote));
    OK(gpuStreamSynchronize(remote));
    CHECK_ARRIVAL(target, source);
    STEP_THAT(EndsContext, gpuGraphExecDestroy(instance));
    CHECK_EQ(poolUsed(1), 0);
}
