/* Reading and changing nodes, in graphs and in their instances. */
#include "nodes.h"

static void checkKernelChanges(gpuGraph_t graph, gpuFunction_t increment, Buffer first) {
    const Buffer second = newBuffer(DeviceMemory, first.device, 2 * KiB);
    const Buffer third = newBuffer(DeviceMemory, first.device, KiB);
    gpuStream_t stream = newStream(first.device);
    gpuGraphNode_t node = nodeAt(graph, 0);
    gpuKernelNodeParams launch = {0};
    CHECK_EQ(typeOf(node), gpuGraphNodeTypeKernel);
    OK(gpuGraphKernelNodeGetParams(node, &launch));
    CHECK(launch.func == increment && *(void **)launch.kernelParams[0] == first.at);
    CHECK_EQ(launch.blockDim.x, boundedThreads);
    /* A program may hand back the arguments that the node owns. */
    OK(gpuGraphKernelNodeSetParams(node, &launch));

    gpuGraphExec_t instance = newInstance(graph);
    OK(gpuGraphKernelNodeSetParams(node, incrementOf(increment, second)));
    OK(gpuGraphLaunch(instance, stream));
    OK(gpuGraphExecKernelNodeSetParams(instance, node, incrementOf(increment, third)));
    OK(gpuGraphLaunch(instance, stream));
    runGraph(newInstance(graph), stream);
    const Buffer all[] = {first, second, third};
    FOR_EACH (words, all) {
        modelIncrement(*words);
        CHECK_BUFFER(*words);
    }
}

BACKEND_TEST(a_kernel_node_changes_apart_from_its_instances) {
    const Buffer words = newBuffer(DeviceMemory, device, KiB);
    gpuFunction_t increment = newIncrement(device);
    gpuGraph_t graph = newGraph();
    addKernel(graph, NULL, incrementOf(increment, words));
    checkKernelChanges(graph, increment, words);
}

BACKEND_TEST(a_node_stays_on_its_device_when_it_is_changed_from_another) {
    const Buffer words = newBuffer(DeviceMemory, device, KiB);
    const gpuKernelNodeParams *launch = incrementOf(newIncrement(device), words);
    gpuGraph_t graph = newGraph();
    gpuGraphNode_t node = addKernel(graph, NULL, launch);
    gpuGraphExec_t instance = newInstance(graph);
    OK(gpuSetDevice(nextDevice(device)));
    OK(gpuGraphExecKernelNodeSetParams(instance, node, launch));
    runGraph(instance, NULL);
    modelIncrement(words);
    CHECK_BUFFER(words);
}

static gpuGraph_t capturedIncrements(gpuFunction_t increment, Buffer words, int count) {
    gpuStream_t stream = newStream(words.device);
    startCapture(stream);
    for (int i = 0; i < count; ++i) {
        OK(launchIncrement(increment, words, stream));
    }
    return capturedGraph(stream);
}

BACKEND_TEST(a_captured_kernel_changes_apart_from_its_instances) {
    const Buffer words = newBuffer(DeviceMemory, device, KiB);
    gpuFunction_t increment = newIncrement(device);
    checkKernelChanges(capturedIncrements(increment, words, 1), increment, words);
}

BACKEND_TEST(a_copy_node_changes_apart_from_its_instances) {
    const Buffer source = newBuffer(DeviceMemory, device, KiB);
    const Buffer targets[] = {
        newBuffer(DeviceMemory, device, KiB), newBuffer(PinnedMemory, device, KiB),
        newBuffer(DeviceMemory, nextDevice(device), KiB), newBuffer(PageableMemory, device, KiB)};
    gpuStream_t stream = newStream(device);
    gpuGraph_t graph = newGraph();
    gpuGraphNode_t node = addCopy(graph, NULL, targets[0], source);
    gpuGraphExec_t instance = newInstance(graph);
    gpuMemcpy3DParms box = {0};
    OK(gpuGraphMemcpyNodeSetParams1D(node, targets[1].at, source.at, KiB, gpuMemcpyDefault));
    OK(gpuGraphMemcpyNodeGetParams(node, &box));
    CHECK(box.dstPtr.ptr == targets[1].at && box.extent.width == KiB);
    OK(gpuGraphLaunch(instance, stream));
    OK(gpuGraphExecMemcpyNodeSetParams(instance, node, &box));
    OK(gpuGraphLaunch(instance, stream));
    OK(gpuGraphExecMemcpyNodeSetParams1D(instance, node, targets[2].at, source.at, KiB,
                                         gpuMemcpyDefault));
    OK(gpuGraphLaunch(instance, stream));
    box.dstPtr.ptr = targets[3].at;
    OK(gpuGraphMemcpyNodeSetParams(node, &box));
    runGraph(newInstance(graph), stream);
    FOR_EACH (target, targets) {
        modelCopyAll(*target, source);
        CHECK_BUFFER(*target);
    }
}

/* The vendors can change some shapes of copy and fill in an instance, and not others. */
BACKEND_TEST(a_node_of_an_instance_changes_between_rows_and_rectangles) {
    enum { Pitch = 64, Rows = 4 };
    const Buffer source = newBuffer(DeviceMemory, device, (size_t)Pitch * Rows);
    const Buffer target = newBuffer(DeviceMemory, device, source.bytes);
    gpuStream_t stream = newStream(device);
    gpuGraph_t graph = newGraph();
    gpuGraphNode_t filling = addFill(graph, NULL, fillOf(source, 1));
    gpuGraphNode_t copying = addCopy(graph, filling, target, source);
    gpuGraphExec_t instance = newInstance(graph);
    const size_t widths[] = {Pitch, 8, 24, Pitch};
    unsigned char value = 1;
    FOR_EACH (width, widths) {
        const gpuMemsetParams fill = {source.at, Pitch, ++value, 1, *width, Rows};
        const gpuMemcpy3DParms box = {.srcPtr = {source.at, Pitch, Pitch, Rows},
                                      .dstPtr = {target.at, Pitch, Pitch, Rows},
                                      .extent = {*width, Rows, 1},
                                      .kind = gpuMemcpyDefault};
        OK(gpuGraphExecMemsetNodeSetParams(instance, filling, &fill));
        OK(gpuGraphExecMemcpyNodeSetParams(instance, copying, &box));
        runGraph(instance, stream);
        for (size_t row = 0; row < Rows; ++row) {
            modelFill(target, row * Pitch, value, *width);
        }
        CHECK_BUFFER(target);
    }
}

BACKEND_TEST(fills_and_host_calls_change_apart_from_their_instances) {
    const Buffer target = newBuffer(DeviceMemory, device, KiB);
    int *calls = scopedAlloc(2 * sizeof *calls);
    gpuStream_t stream = newStream(device);
    gpuGraph_t graph = newGraph();
    gpuGraphNode_t filling = addFill(graph, NULL, fillOf(target, 1));
    gpuGraphNode_t calling = addCall(graph, filling, countingIn(&calls[0]));
    gpuGraphExec_t instance = newInstance(graph);
    gpuMemsetParams fill = fillOf(target, 2);
    gpuHostNodeParams call = countingIn(&calls[1]);
    OK(gpuGraphMemsetNodeSetParams(filling, &fill));
    OK(gpuGraphHostNodeSetParams(calling, &call));
    runGraph(instance, stream);
    modelFill(target, 0, 1, KiB);
    CHECK_BUFFER(target);

    fill = (gpuMemsetParams){0};
    call = (gpuHostNodeParams){0};
    OK(gpuGraphMemsetNodeGetParams(filling, &fill));
    OK(gpuGraphHostNodeGetParams(calling, &call));
    OK(gpuGraphExecMemsetNodeSetParams(instance, filling, &fill));
    OK(gpuGraphExecHostNodeSetParams(instance, calling, &call));
    runGraph(instance, stream);
    modelFill(target, 0, 2, KiB);
    CHECK_BUFFER(target);
    CHECK(calls[0] == 1 && calls[1] == 1);

    FAILS_SAYING(gpuErrorInvalidValue, "another kind", gpuGraphHostNodeGetParams(filling, &call));
    FAILS_SAYING(gpuErrorInvalidValue, "not made from",
                 gpuGraphExecHostNodeSetParams(instance, addCall(graph, NULL, call), &call));
}

static gpuGraph_t graphThatFills(Buffer target, unsigned char value) {
    gpuGraph_t graph = newGraph();
    addFill(graph, addEmpty(graph, NULL), fillOf(target, value));
    return graph;
}

static void checkFills(gpuGraphExec_t instance, Buffer target, unsigned char value) {
    runGraph(instance, newStream(target.device));
    modelFill(target, 0, value, target.bytes);
    CHECK_BUFFER(target);
}

BACKEND_TEST(a_child_changes_in_its_graph_or_in_an_instance) {
    const Buffer target = newBuffer(DeviceMemory, device, KiB);
    const gpuMemsetParams fill = fillOf(target, 2);
    gpuGraph_t graph = newGraph();
    gpuGraphNode_t node = addChild(graph, addEmpty(graph, NULL), graphThatFills(target, 1));
    gpuGraph_t child = NULL;
    OK(gpuGraphChildGraphNodeGetGraph(node, &child));
    FAILS(gpuErrorInvalidValue, gpuGraphDestroy(child));
    OK(gpuGraphMemsetNodeSetParams(nodeAt(child, 1), &fill));
    gpuGraphExec_t instance = newInstance(graph);
    checkFills(instance, target, 2);
    OK(gpuGraphExecChildGraphNodeSetParams(instance, node, graphThatFills(target, 3)));
    FAILS(gpuErrorGraphExecUpdateFailure,
          gpuGraphExecChildGraphNodeSetParams(instance, node, newGraph()));
    checkFills(instance, target, 3);
}

static gpuGraphExecUpdateResultInfo refusalOf(gpuGraphExec_t instance, gpuGraph_t graph) {
    gpuGraphExecUpdateResultInfo info = {0};
    FAILS(gpuErrorGraphExecUpdateFailure, gpuGraphExecUpdate(instance, graph, &info));
    return info;
}

BACKEND_TEST(an_instance_takes_the_work_of_nodes_in_the_same_shape) {
    const Buffer target = newBuffer(DeviceMemory, device, KiB);
    gpuGraphExec_t instance = newInstance(graphThatFills(target, 1));
    gpuGraph_t newer = graphThatFills(target, 2);
    OK(gpuGraphExecUpdate(instance, newer, NULL));
    destroyGraphNow(newer);
    checkFills(instance, target, 2);

    gpuGraph_t other = newGraph();
    gpuGraphNode_t first = addEmpty(other, NULL);
    CHECK_EQ(refusalOf(instance, other).result, gpuGraphExecUpdateErrorTopologyChanged);
    gpuGraphNode_t second = addEmpty(other, NULL);
    CHECK(refusalOf(instance, other).errorNode == second);
    OK(gpuGraphAddDependencies(other, &first, &second, 1));
    CHECK_EQ(refusalOf(instance, other).result, gpuGraphExecUpdateErrorNodeTypeChanged);
    scribble(target);
    checkFills(instance, target, 2);
}

BACKEND_TEST(an_instance_takes_the_work_of_a_capture_in_the_same_shape) {
    const Buffer first = newBuffer(DeviceMemory, device, KiB);
    const Buffer second = newBuffer(DeviceMemory, device, 2 * KiB);
    gpuFunction_t increment = newIncrement(device);
    gpuStream_t stream = newStream(device);
    gpuGraphExec_t instance = newInstance(capturedIncrements(increment, first, 1));
    OK(gpuGraphLaunch(instance, stream));
    gpuGraph_t newer = capturedIncrements(increment, second, 1);
    gpuGraphExecUpdateResult result = gpuGraphExecUpdateError;
    OK(gpuGraphExecUpdateWithResult(instance, newer, NULL, &result));
    CHECK_EQ(result, gpuGraphExecUpdateSuccess);
    destroyGraphNow(newer);
    CHECK_EQ(refusalOf(instance, capturedIncrements(increment, first, 2)).result,
             gpuGraphExecUpdateErrorTopologyChanged);
    runGraph(instance, stream);
    modelIncrement(first);
    modelIncrement(second);
    CHECK_BUFFER(first);
    CHECK_BUFFER(second);
}

static gpuGraph_t capturedThroughPool(Buffer target, Buffer source, gpuStream_t stream) {
    void *block = NULL;
    startCapture(stream);
    OK(gpuMallocAsync(&block, KiB, stream));
    OK(gpuMemcpyDtoDAsync(block, source.at, KiB, stream));
    OK(gpuMemcpyDtoDAsync(target.at, block, KiB, stream));
    OK(gpuFreeAsync(block, stream));
    return capturedGraph(stream);
}

static gpuGraph_t twoCapturedChildren(gpuFunction_t increment, Buffer words, int secondLength) {
    gpuGraph_t graph = newGraph();
    gpuGraphNode_t first = addChild(graph, NULL, capturedIncrements(increment, words, 1));
    addChild(graph, first, capturedIncrements(increment, words, secondLength));
    return graph;
}

BACKEND_TEST(a_refused_update_changes_no_part_of_the_instance) {
    const Buffer first = newBuffer(DeviceMemory, device, KiB);
    const Buffer second = newBuffer(DeviceMemory, device, KiB);
    gpuFunction_t increment = newIncrement(device);
    gpuGraphExec_t instance = newInstance(twoCapturedChildren(increment, first, 1));
    CHECK_EQ(refusalOf(instance, twoCapturedChildren(increment, second, 2)).result,
             gpuGraphExecUpdateErrorTopologyChanged);
    runGraph(instance, newStream(device));
    modelIncrement(first);
    modelIncrement(first);
    CHECK_BUFFER(first);
    CHECK_BUFFER(second);
}

BACKEND_TEST(a_graph_whose_memory_was_freed_makes_and_changes_no_instance) {
    const Buffer kept = newBuffer(DeviceMemory, device, KiB);
    Buffer freed = kept;
    OK(gpuMalloc((void **)&freed.at, KiB));
    gpuGraph_t good = newGraph();
    addFill(good, addFill(good, NULL, fillOf(kept, 1)), fillOf(freed, 1));
    gpuGraph_t bad = newGraph();
    addFill(bad, addFill(bad, NULL, fillOf(kept, 2)), fillOf(freed, 2));
    gpuGraphExec_t instance = newInstance(good);
    const gpuMemsetParams lastByte = {kept.at + KiB - 1, 0, 1, 1, 1, 1};
    OK(gpuGraphExecMemsetNodeSetParams(instance, nodeAt(good, 1), &lastByte));
    OK(gpuFree(freed.at));
    gpuGraphExec_t other = NULL;
    FAILS_SAYING(gpuErrorInvalidValue, "freed", gpuGraphInstantiate(&other, bad, 0));
    FAILS_SAYING(gpuErrorInvalidValue, "freed", gpuGraphExecUpdate(instance, bad, NULL));
    runGraph(instance, newStream(device));
    modelFill(kept, 0, 1, KiB);
    CHECK_BUFFER(kept);
}

BACKEND_TEST(an_update_lets_go_of_the_memory_of_the_old_capture) {
    const Buffer source = newBuffer(DeviceMemory, device, KiB);
    const Buffer first = newBuffer(DeviceMemory, device, KiB);
    const Buffer second = newBuffer(DeviceMemory, device, KiB);
    gpuStream_t stream = newStream(device);
    gpuGraph_t older = capturedThroughPool(first, source, stream);
    const size_t used = poolUsed(device);
    gpuGraphExec_t instance = newInstance(older);
    gpuMemcpy3DParms box;
    FAILS(gpuErrorNotSupported, gpuGraphMemcpyNodeGetParams(nodeAt(older, 0), &box));
    destroyGraphNow(older);
    OK(gpuGraphLaunch(instance, stream));
    OK(gpuGraphExecUpdate(instance, capturedThroughPool(second, source, stream), NULL));
    runGraph(instance, stream);
    CHECK_EQ(poolUsed(device), used);
    modelCopyAll(first, source);
    CHECK_BUFFER(first);
    CHECK_ARRIVAL(second, source);
}
