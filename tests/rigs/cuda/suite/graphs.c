/* Graphs that were captured, or built from nodes. */
#include "kernel.h"

#include <string.h>

static void count(void *counter) {
    ++*(int *)counter;
}

static void launchAndWait(CUgraphExec exec, CUstream stream) {
    OK(cuGraphLaunch(exec, stream));
    OK(cuStreamSynchronize(stream));
}

static void eachLaunchRepeatsTheWorkOnFreshData(void **state) {
    (void)state;
    static int calls;
    beginGraph();
    OK(cuMemcpyHtoDAsync_v2(the.buffer, the.pinned, bufferBytes, the.stream));
    OK(cuLaunchHostFunc(the.stream, count, &calls));
    const CUgraphExec exec = endGraph();
    const CUstream streams[] = {the.stream, the.otherStream, NULL};
    for (int i = 1; i <= (int)COUNT_OF(streams); ++i) {
        memset(the.pinned, i, bufferBytes);
        launchAndWait(exec, streams[i - 1]);
        assert_true(holdsOnly(the.buffer, (unsigned char)i));
        assert_int_equal(calls, i);
    }
    OK(cuGraphExecDestroy(exec));
}

static void pageableMemoryIsReadAtTheLaunch(void **state) {
    (void)state;
    static unsigned char source;
    beginGraph();
    OK(cuMemcpyHtoDAsync_v2(the.buffer, &source, 1, the.stream));
    const CUgraphExec exec = endGraph();
    source = 5;
    OK(cuGraphLaunch(exec, the.stream));
    source = 6;
    OK(cuStreamSynchronize(the.stream));
    assert_int_equal(download(the.buffer)[0], 5);
    OK(cuGraphExecDestroy(exec));
}

static void expectBranchInto(Peer peer) {
    CUevent joined = NULL;
    OK(cuCtxPushCurrent_v2(peer.context));
    OK(cuEventCreate(&joined, CU_EVENT_DISABLE_TIMING));
    OK(cuCtxSetCurrent(NULL));

    beginGraph();
    delay(the.stream);
    OK(cuMemsetD8Async(the.buffer, 7, bufferBytes, the.stream));
    OK(cuEventRecord(the.event, the.stream));
    OK(cuCtxPushCurrent_v2(peer.context));
    OK(cuStreamWaitEvent(peer.stream, the.event, 0));
    OK(cuMemcpyAsync(peer.buffer, the.buffer, bufferBytes, peer.stream));
    OK(cuEventRecord(joined, peer.stream));
    OK(cuCtxSetCurrent(NULL));
    OK(cuStreamWaitEvent(the.stream, joined, 0));
    const CUgraphExec exec = endGraph();

    launchAndWait(exec, the.otherStream);
    assert_true(holdsOnly(peer.buffer, 7));
    OK(cuGraphExecDestroy(exec));
}

static void aBranchMayBeInAnotherContext(void **state) {
    (void)state;
    expectBranchInto(openPeer(0));
}

static void aBranchMayBeOnAnotherGpu(void **state) {
    (void)state;
    expectBranchInto(openPeer(1));
}

static void launchesFollowOneAnotherAndOutliveTheGraph(void **state) {
    (void)state;
    beginGraph();
    OK(cuMemsetD8Async(the.buffer, 1, bufferBytes, the.stream));
    const CUgraphExec exec = endGraph();
    delay(the.stream);
    OK(cuGraphLaunch(exec, the.stream));
    OK(cuGraphLaunch(exec, the.otherStream));
    OK(cuGraphExecDestroy(exec));
    OK(cuStreamSynchronize(the.otherStream));
    assert_true(delayHasEnded());
    assert_true(holdsOnly(the.buffer, 1));
}

static void aKernelKeepsTheArgumentsOfItsCapture(void **state) {
    (void)state;
    enum { words = 64 };
    const CUfunction kernel = scaledAddOf(loadModule());
    const Shape shape = {{1, 1, 1}, {words, 1, 1}};
    beginGraph();
    OK(launch(kernel, shape, the.stream, the.buffer, the.otherBuffer, words));
    const CUgraphExec exec = endGraph();
    fillAndWait(the.otherBuffer, 3, the.stream);
    launchAndWait(exec, the.stream);
    assert_true(holdsOneSum(the.buffer, 3, words));
    OK(cuGraphExecDestroy(exec));
}

static CUgraph endCapture(void) {
    CUgraph graph = NULL;
    OK(cuStreamEndCapture(the.stream, &graph));
    return graph;
}

static CUgraphExec instanceOf(CUgraph graph) {
    CUgraphExec exec = NULL;
    OK(cuGraphInstantiateWithFlags(&exec, graph, 0));
    return exec;
}

static CUgraphNode lastNode(void) {
    int status = 0;
    const CUgraphNode *nodes = NULL;
    size_t nodeCount = 0;
    OK(cuStreamGetCaptureInfo_v2(the.stream, &status, NULL, NULL, &nodes, &nodeCount));
    assert_int_equal(nodeCount, 1);
    return nodes[0];
}

static int typeOf(CUgraphNode node) {
    int type = -1;
    OK(cuGraphNodeGetType(node, &type));
    return type;
}

static void eachOperationMakesANodeOfItsType(void **state) {
    (void)state;
    static int calls;
    beginGraph();
    OK(cuMemcpyAsync(the.buffer, the.otherBuffer, 4, the.stream));
    assert_int_equal(typeOf(lastNode()), CU_GRAPH_NODE_TYPE_MEMCPY);
    OK(cuMemsetD32Async(the.buffer, 1, 1, the.stream));
    assert_int_equal(typeOf(lastNode()), CU_GRAPH_NODE_TYPE_MEMSET);
    OK(cuLaunchHostFunc(the.stream, count, &calls));
    assert_int_equal(typeOf(lastNode()), CU_GRAPH_NODE_TYPE_HOST);
    OK(cuStreamWaitEvent(the.stream, the.event, CU_EVENT_WAIT_EXTERNAL));
    assert_int_equal(typeOf(lastNode()), CU_GRAPH_NODE_TYPE_WAIT_EVENT);
    OK(cuEventRecordWithFlags(the.event, the.stream, CU_EVENT_RECORD_EXTERNAL));
    assert_int_equal(typeOf(lastNode()), CU_GRAPH_NODE_TYPE_EVENT_RECORD);
    const CUgraph graph = endCapture();

    size_t nodeCount = 0;
    OK(cuGraphGetNodes(graph, NULL, &nodeCount));
    assert_int_equal(nodeCount, 5);
    CUgraphNode nodes[6];
    nodeCount = COUNT_OF(nodes);
    OK(cuGraphGetNodes(graph, nodes, &nodeCount));
    assert_int_equal(nodeCount, 5);
    assert_null(nodes[5]);
    OK(cuGraphDestroy(graph));
}

static void aLaunchRecordsAnExternalEvent(void **state) {
    (void)state;
    GIVES(CUDA_ERROR_ILLEGAL_STATE,
          cuEventRecordWithFlags(the.event, the.stream, CU_EVENT_RECORD_EXTERNAL));
    beginGraph();
    OK(cuMemsetD16Async(the.buffer, 0x0404, bufferBytes / 2, the.stream));
    OK(cuEventRecordWithFlags(the.event, the.stream, CU_EVENT_RECORD_EXTERNAL));
    const CUgraphExec exec = endGraph();
    OK(cuEventQuery(the.event));
    OK(cuGraphUpload(exec, the.stream));
    delay(the.stream);
    OK(cuGraphLaunch(exec, the.stream));
    OK(cuEventSynchronize(the.event));
    assert_true(delayHasEnded());
    assert_true(holdsOnly(the.buffer, 4));
    OK(cuGraphExecDestroy(exec));
}

enum { summedWords = 64 };

/* Its one node adds to the fixture's buffer. */
static CUgraph captureSum(CUgraphNode *node) {
    const CUfunction kernel = scaledAddOf(loadModule());
    const Shape shape = {{1, 1, 1}, {summedWords, 1, 1}};
    beginGraph();
    OK(launch(kernel, shape, the.stream, the.buffer, the.otherBuffer, summedWords));
    *node = lastNode();
    return endCapture();
}

static CUDA_KERNEL_NODE_PARAMS parametersOf(CUgraphNode node) {
    CUDA_KERNEL_NODE_PARAMS parameters = {0};
    OK(cuGraphKernelNodeGetParams_v2(node, &parameters));
    return parameters;
}

static void aCloneHasKernelNodesOfItsOwn(void **state) {
    (void)state;
    CUgraphNode original = NULL;
    const CUgraph graph = captureSum(&original);
    CUgraph clone = NULL;
    CUgraphNode node = NULL;
    size_t nodeCount = 1;
    OK(cuGraphClone(&clone, graph));
    OK(cuGraphGetNodes(clone, &node, &nodeCount));
    assert_int_equal(typeOf(node), CU_GRAPH_NODE_TYPE_KERNEL);
    CUDA_KERNEL_NODE_PARAMS parameters = parametersOf(original);
    assert_memory_equal(parameters.kernelParams[1], &the.buffer, sizeof the.buffer);
    parameters.blockDimX = summedWords / 2;
    OK(cuGraphKernelNodeSetParams_v2(node, &parameters));
    assert_int_equal(parametersOf(original).blockDimX, summedWords);

    const CUgraphExec exec = instanceOf(clone);
    GIVES(CUDA_ERROR_INVALID_VALUE, cuGraphExecKernelNodeSetParams_v2(exec, original, &parameters));
    launchAndWait(exec, the.stream);
    assert_true(holdsOneSum(the.buffer, 0, summedWords / 2));
    OK(cuGraphExecDestroy(exec));
    OK(cuGraphDestroy(clone));
    OK(cuGraphDestroy(graph));
}

static void aChangeToAnInstanceLeavesItsGraphAlone(void **state) {
    (void)state;
    CUgraphNode node = NULL;
    const CUgraph graph = captureSum(&node);
    const CUgraphExec exec = instanceOf(graph);
    CUDA_KERNEL_NODE_PARAMS parameters = parametersOf(node);
    parameters.blockDimX = summedWords / 2;
    OK(cuGraphExecKernelNodeSetParams_v2(exec, node, &parameters));
    assert_int_equal(parametersOf(node).blockDimX, summedWords);
    launchAndWait(exec, the.stream);
    assert_true(holdsOneSum(the.buffer, 0, summedWords / 2));
    OK(cuGraphExecDestroy(exec));
    OK(cuGraphDestroy(graph));
}

/* Ends the capture, and tries to update the instance with it. */
static void expectUpdate(CUgraphExec exec, int result) {
    const CUgraph graph = endCapture();
    CUgraphExecUpdateResultInfo outcome = {-1, NULL, NULL};
    GIVES(result == CU_GRAPH_EXEC_UPDATE_SUCCESS ? CUDA_SUCCESS
                                                 : CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE,
          cuGraphExecUpdate_v2(exec, graph, &outcome));
    assert_int_equal(outcome.result, result);
    OK(cuGraphDestroy(graph));
}

static void anUpdateNeedsAGraphOfTheSameForm(void **state) {
    (void)state;
    beginGraph();
    OK(cuMemsetD8Async(the.buffer, 1, bufferBytes, the.stream));
    const CUgraphExec exec = endGraph();
    beginGraph();
    OK(cuMemsetD8Async(the.buffer, 2, bufferBytes, the.stream));
    expectUpdate(exec, CU_GRAPH_EXEC_UPDATE_SUCCESS);
    beginGraph();
    OK(cuMemsetD8Async(the.buffer, 3, bufferBytes, the.stream));
    OK(cuMemsetD8Async(the.buffer, 4, bufferBytes, the.stream));
    expectUpdate(exec, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
    beginGraph();
    OK(cuMemcpyAsync(the.buffer, the.otherBuffer, bufferBytes, the.stream));
    expectUpdate(exec, CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED);
    launchAndWait(exec, the.stream);
    assert_true(holdsOnly(the.buffer, 2));
    OK(cuGraphExecDestroy(exec));
}

static CUDA_MEMCPY3D rowCopy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
    return (CUDA_MEMCPY3D){
        .src = {.memoryType = CU_MEMORYTYPE_UNIFIED, .device = from, .pitch = bytes, .height = 1},
        .dst = {.memoryType = CU_MEMORYTYPE_UNIFIED, .device = to, .pitch = bytes, .height = 1},
        .widthInBytes = bytes,
        .height = 1,
        .depth = 1};
}

static void addedNodesRunInOrderAndChangeInAnInstance(void **state) {
    (void)state;
    static int calls[2];
    CUcontext context = NULL;
    CUgraph graph = NULL;
    CUgraphNode nodes[4];
    CUDA_MEMSET_NODE_PARAMS fill = {the.otherBuffer, bufferBytes, 3, 1, bufferBytes, 1};
    CUDA_MEMCPY3D copy = rowCopy(the.buffer, the.otherBuffer, bufferBytes);
    CUDA_HOST_NODE_PARAMS call = {count, &calls[0]};
    OK(cuCtxGetCurrent(&context));
    OK(cuGraphCreate(&graph, 0));
    OK(cuGraphAddMemsetNode(&nodes[0], graph, NULL, 0, &fill, context));
    OK(cuGraphAddEmptyNode(&nodes[1], graph, &nodes[0], 1));
    OK(cuGraphAddMemcpyNode(&nodes[2], graph, &nodes[1], 1, &copy, context));
    OK(cuGraphAddHostNode(&nodes[3], graph, &nodes[2], 1, &call));
    const CUgraphExec exec = instanceOf(graph);
    launchAndWait(exec, the.stream);
    assert_true(holdsOnly(the.buffer, 3));

    fill.dst = the.buffer;
    fill.value = 4;
    copy = rowCopy(the.otherBuffer, the.buffer, bufferBytes);
    call.userData = &calls[1];
    OK(cuGraphExecMemsetNodeSetParams(exec, nodes[0], &fill, context));
    OK(cuGraphExecMemcpyNodeSetParams(exec, nodes[2], &copy, context));
    OK(cuGraphExecHostNodeSetParams(exec, nodes[3], &call));
    copy = rowCopy(the.otherBuffer, the.buffer, 16);
    copy.widthInBytes = 8;
    copy.height = copy.src.height = copy.dst.height = 2;
    GIVES(CUDA_ERROR_INVALID_VALUE, cuGraphExecMemcpyNodeSetParams(exec, nodes[2], &copy, context));
    launchAndWait(exec, the.stream);
    assert_true(holdsOnly(the.otherBuffer, 4));
    assert_true(calls[0] == 1 && calls[1] == 1);
    OK(cuGraphExecDestroy(exec));
    OK(cuGraphDestroy(graph));
}

static const struct CMUnitTest cases[] = {
    CASE(eachLaunchRepeatsTheWorkOnFreshData),
    CASE(pageableMemoryIsReadAtTheLaunch),
    CASE(aBranchMayBeInAnotherContext),
    CASE(aBranchMayBeOnAnotherGpu),
    CASE(launchesFollowOneAnotherAndOutliveTheGraph),
    CASE(aKernelKeepsTheArgumentsOfItsCapture),
    CASE(eachOperationMakesANodeOfItsType),
    CASE(aLaunchRecordsAnExternalEvent),
    CASE(aCloneHasKernelNodesOfItsOwn),
    CASE(aChangeToAnInstanceLeavesItsGraphAlone),
    CASE(anUpdateNeedsAGraphOfTheSameForm),
    CASE(addedNodesRunInOrderAndChangeInAnInstance),
};

const Cases graphCases = {cases, COUNT_OF(cases)};
