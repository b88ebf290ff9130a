/* Graphs that are built node by node. */
#include "captured_copies.h"
#include "nodes.h"

#include <string.h>

BACKEND_TEST(each_kind_of_node_runs_in_every_launch) {
    const Buffer words = newBuffer(DeviceMemory, device, KiB);
    const Buffer result = newBuffer(PinnedMemory, device, KiB);
    int *calls = scopedAlloc(sizeof *calls);
    gpuStream_t stream = newStream(device);
    gpuKernelNodeParams *launch = incrementOf(newIncrement(device), words);
    gpuGraph_t child = newGraph();
    addKernel(child, NULL, launch);
    gpuGraph_t graph = newGraph();
    gpuGraphNode_t last = addKernel(graph, addFill(graph, NULL, fillOf(words, 7)), launch);
    last = addChild(graph, addEmpty(graph, last), child);
    addCall(graph, addCopy(graph, last, result, words), countingIn(calls));
    /* The nodes have their own copies of the arguments and of the child. */
    *(unsigned *)launch->kernelParams[1] = 0;
    addFill(child, NULL, fillOf(words, 9));

    const gpuGraphNodeType types[] = {gpuGraphNodeTypeMemset, gpuGraphNodeTypeKernel,
                                      gpuGraphNodeTypeEmpty,  gpuGraphNodeTypeGraph,
                                      gpuGraphNodeTypeMemcpy, gpuGraphNodeTypeHost};
    CHECK_EQ(nodeCount(graph), COUNT_OF(types));
    for (size_t i = 0; i < COUNT_OF(types); ++i) {
        CHECK_EQ(typeOf(nodeAt(graph, i)), types[i]);
    }
    gpuGraphExec_t instance = newInstance(graph);
    destroyGraphNow(graph);
    OK(gpuGraphUpload(instance, stream));
    CHECK_EQ(*calls, 0);
    for (int round = 1; round <= 2; ++round) {
        scribble(result);
        runGraph(instance, round == 1 ? stream : newStream(nextDevice(device)));
        modelFill(result, 0, 7, KiB);
        modelIncrement(result);
        modelIncrement(result);
        CHECK_BUFFER(result);
        CHECK_EQ(*calls, round);
    }
}

BACKEND_TEST(a_graph_with_no_nodes_can_be_launched) {
    gpuGraph_t graph = newGraph();
    gpuGraphNode_t nodes[] = {(gpuGraphNode_t)graph};
    size_t count = 1;
    OK(gpuGraphGetNodes(graph, nodes, &count));
    CHECK(count == 0 && nodes[0] == NULL);
    runGraph(newInstance(graph), newStream(device));
}

/* The nodes are added in the opposite order to that of their work. */
BACKEND_TEST(dependencies_order_many_branches) {
    enum { Branches = 20, Bytes = 256 };
    const Buffer source = newBuffer(DeviceMemory, device, (size_t)Branches * Bytes);
    const Buffer middle = newBuffer(DeviceMemory, device, source.bytes);
    const Buffer target = newBuffer(PinnedMemory, device, source.bytes);
    gpuGraph_t graph = newGraph();
    gpuGraphNode_t download = addCopy(graph, NULL, target, middle);
    gpuGraphNode_t parts[Branches];
    for (size_t i = 0; i < Branches; ++i) {
        OK(gpuGraphAddMemcpyNode1D(&parts[i], graph, NULL, 0, middle.at + i * Bytes,
                                   source.at + i * Bytes, Bytes, gpuMemcpyDeviceToDevice));
    }
    gpuGraphNode_t fill = addFill(graph, NULL, fillOf(source, 3));
    FOR_EACH (part, parts) {
        OK(gpuGraphAddDependencies(graph, (gpuGraphNode_t[]){fill, *part},
                                   (gpuGraphNode_t[]){*part, download}, 2));
    }
    runGraph(newInstance(graph), newStream(device));
    modelFill(target, 0, 3, target.bytes);
    CHECK_BUFFER(target);
}

static void checkCopyNodesBetween(int from, int to) {
    const Buffer hops[] = {
        newBuffer(PageableMemory, from, 3 * KiB), newBuffer(DeviceMemory, from, 3 * KiB),
        newBuffer(DeviceMemory, to, 3 * KiB),     newBuffer(PageableMemory, to, 3 * KiB),
        newBuffer(DeviceMemory, from, 3 * KiB),   newBuffer(PinnedMemory, to, 3 * KiB)};
    gpuGraph_t graph = newGraph();
    gpuGraphNode_t last = NULL;
    for (size_t i = 1; i < COUNT_OF(hops); ++i) {
        last = addCopy(graph, last, hops[i], hops[i - 1]);
    }
    gpuGraphExec_t instance = newInstance(graph);
    for (int round = 0; round < 2; ++round) {
        runGraph(instance, newStream(round == 0 ? from : to));
        CHECK_ARRIVAL(hops[COUNT_OF(hops) - 1], hops[0]);
    }
}

/* With no pageable memory, the vendor can have all of these in one graph. */
static void checkWorkOnBoth(int from, int to) {
    const Buffer first = newBuffer(DeviceMemory, from, KiB);
    const Buffer second = newBuffer(DeviceMemory, to, KiB);
    const Buffer result = newBuffer(PinnedMemory, from, KiB);
    gpuFunction_t increment = newIncrement(to);
    gpuGraph_t graph = newGraph();
    OK(gpuSetDevice(from));
    gpuGraphNode_t last = addCopy(graph, addFill(graph, NULL, fillOf(first, 5)), second, first);
    OK(gpuSetDevice(to));
    addCopy(graph, addKernel(graph, last, incrementOf(increment, second)), result, second);
    runGraph(newInstance(graph), newStream(to));
    modelFill(second, 0, 5, KiB);
    modelIncrement(second);
    CHECK_ARRIVAL(result, second);
}

TEST(one_graph_has_work_on_two_devices) {
    forEachKindOfPair(checkWorkOnBoth);
}

TEST(copy_nodes_take_every_route) {
    forEachKindOfPair(checkCopyNodesBetween);
}

BACKEND_TEST(nodes_copy_boxes_and_fill_rectangles) {
    enum { Pitch = 64, Rows = 4, Width = 24 };
    const Buffer source = newBuffer(DeviceMemory, device, (size_t)Pitch * Rows);
    const Buffer target = newBuffer(DeviceMemory, device, source.bytes);
    const gpuMemcpy3DParms box = {.srcPtr = {source.at, Pitch, Pitch, Rows},
                                  .dstPtr = {target.at, Pitch, Pitch, Rows},
                                  .dstPos = {8, 0, 0},
                                  .extent = {Width + 4, Rows, 1},
                                  .kind = gpuMemcpyDeviceToDevice};
    const unsigned value = 0x01020304;
    gpuGraph_t graph = newGraph();
    gpuGraphNode_t node = addFill(
        graph, NULL, (gpuMemsetParams){source.at, Pitch, value, 4, Width / sizeof value, Rows});
    OK(gpuGraphAddMemcpyNode(&node, graph, &node, 1, &box));
    runGraph(newInstance(graph), newStream(device));
    for (size_t row = 0; row < source.bytes; row += Pitch) {
        for (size_t at = row; at < row + Width; at += sizeof value) {
            memcpy(source.model + at, &value, sizeof value);
        }
        modelCopy(target, row + 8, source, row, Width + 4);
    }
    CHECK_BUFFER(source);
    CHECK_BUFFER(target);
}

BACKEND_TEST(launches_of_one_instance_follow_each_other) {
    const Buffer source = newBuffer(DeviceMemory, device, KiB);
    const Buffer target = newBuffer(PinnedMemory, device, KiB);
    gpuGraph_t graph = newGraph();
    addCopy(graph, NULL, target, source);
    gpuGraphExec_t instance = newInstance(graph);
    checkLaunchesFollow(instance, instance, target);
    CHECK_ARRIVAL(target, source);
}

BACKEND_TEST(captured_work_can_be_cloned_extended_and_made_a_child) {
    const Buffer source = newBuffer(DeviceMemory, device, KiB);
    const Buffer middle = newBuffer(DeviceMemory, device, KiB);
    const Buffer target = newBuffer(DeviceMemory, device, KiB);
    gpuStream_t stream = newStream(device);
    startCapture(stream);
    captureCopy(middle, source, stream);
    gpuGraph_t captured = capturedGraph(stream);
    gpuGraph_t clone = NULL;
    OK(gpuGraphClone(&clone, captured));
    ownGraph(clone);
    gpuGraphNode_t original = nodeAt(captured, 0);
    FAILS_SAYING(gpuErrorInvalidValue, "clone",
                 gpuGraphAddEmptyNode(&original, clone, &original, 1));
    destroyGraphNow(captured);

    addCopy(clone, nodeAt(clone, 0), target, middle);
    gpuGraph_t parent = newGraph();
    addChild(parent, addFill(parent, NULL, fillOf(source, 5)), clone);
    gpuGraphExec_t extended = newInstance(clone);
    OK(gpuGraphUpload(extended, stream));
    runGraph(extended, stream);
    CHECK_ARRIVAL(target, source);
    runGraph(newInstance(parent), stream);
    modelFill(target, 0, 5, KiB);
    CHECK_BUFFER(target);
}

BACKEND_TEST(an_instance_outlives_the_module_of_its_kernel) {
    const Buffer words = newBuffer(DeviceMemory, device, KiB);
    gpuModule_t module = newModule(device);
    gpuGraph_t graph = newGraph();
    addKernel(graph, NULL, incrementOf(functionOf(module, "boundedIncrement"), words));
    disown(module);
    OK(gpuModuleUnload(module));
    runGraph(newInstance(graph), newStream(device));
    modelIncrement(words);
    CHECK_BUFFER(words);
}

BACKEND_TEST(a_graph_ends_with_the_context_of_any_node) {
    const Buffer bytes = newBuffer(DeviceMemory, device, KiB);
    int *calls = scopedAlloc(sizeof *calls);
    gpuGraph_t graph = NULL;
    gpuGraphExec_t instance = NULL;
    gpuCtx_t context = NULL;
    gpuGraphNodeType type;
    OK(gpuGraphCreate(&graph, 0));
    gpuGraphNode_t first = addFill(graph, NULL, fillOf(bytes, 1));
    OK(gpuCtxCreate(&context, 0, device));
    addCall(graph, first, countingIn(calls));
    OK(gpuGraphInstantiate(&instance, graph, 0));
    runGraph(instance, NULL);
    CHECK_EQ(*calls, 1);
    OK(gpuCtxDestroy(context));
    FAILS(gpuErrorInvalidValue, gpuGraphLaunch(instance, NULL));
    FAILS(gpuErrorInvalidValue, gpuGraphNodeGetType(first, &type));
    FAILS(gpuErrorInvalidValue, gpuGraphDestroy(graph));
}

TEST(wrong_dependencies_are_refused_and_none_is_added) {
    gpuGraph_t graph = newGraph();
    gpuGraphNode_t first = addEmpty(graph, NULL);
    gpuGraphNode_t second = addEmpty(graph, first);
    gpuGraphNode_t foreign = addEmpty(newGraph(), NULL);
    gpuGraphNode_t twice[] = {first, first};
    gpuGraphNode_t backwards[] = {second, first};
    gpuGraphNode_t node = NULL;
    FAILS(gpuErrorInvalidValue, gpuGraphAddEmptyNode(&node, graph, &foreign, 1));
    FAILS(gpuErrorInvalidValue, gpuGraphAddEmptyNode(&node, graph, NULL, 1));
    FAILS_SAYING(gpuErrorInvalidValue, "twice", gpuGraphAddEmptyNode(&node, graph, twice, 2));
    FAILS_SAYING(gpuErrorInvalidValue, "already",
                 gpuGraphAddDependencies(graph, &first, &second, 1));
    FAILS_SAYING(gpuErrorInvalidValue, "itself",
                 gpuGraphAddDependencies(graph, backwards, twice, 2));
    CHECK_EQ(nodeCount(graph), 2);
    newInstance(graph);

    gpuGraphExec_t instance = NULL;
    OK(gpuGraphAddDependencies(graph, &second, &first, 1));
    FAILS_SAYING(gpuErrorInvalidValue, "cycle", gpuGraphInstantiate(&instance, graph, 0));
    FAILS(gpuErrorInvalidValue, gpuGraphCreate(&graph, 1));
}

BACKEND_TEST(wrong_work_is_refused_and_no_node_is_added) {
    const Buffer words = newBuffer(DeviceMemory, device, KiB);
    gpuGraph_t graph = newGraph();
    gpuGraphNode_t node = NULL;
    gpuKernelNodeParams *launch = incrementOf(newIncrement(device), words);
    launch->blockDim.x = 0;
    FAILS(gpuErrorInvalidValue, gpuGraphAddKernelNode(&node, graph, NULL, 0, launch));
    launch->func = words.model;
    FAILS(gpuErrorInvalidDeviceFunction, gpuGraphAddKernelNode(&node, graph, NULL, 0, launch));
    FAILS(gpuErrorInvalidValue, gpuGraphAddKernelNode(&node, graph, NULL, 0, NULL));
    gpuMemsetParams fill = fillOf(words, 0);
    fill.elementSize = 3;
    FAILS_SAYING(gpuErrorInvalidValue, "1, 2 or 4",
                 gpuGraphAddMemsetNode(&node, graph, NULL, 0, &fill));
    fill.elementSize = 2;
    FAILS(gpuErrorInvalidValue, gpuGraphAddMemsetNode(&node, graph, NULL, 0, &fill));
    FAILS(gpuErrorInvalidValue, gpuGraphAddMemcpyNode1D(&node, graph, NULL, 0, words.at + 1,
                                                        words.model, KiB, gpuMemcpyDefault));
    FAILS(gpuErrorInvalidValue,
          gpuGraphAddHostNode(&node, graph, NULL, 0, &(gpuHostNodeParams){0}));
    FAILS(gpuErrorInvalidValue, gpuGraphAddChildGraphNode(&node, graph, NULL, 0, NULL));
    CHECK_EQ(nodeCount(graph), 0);
}

typedef struct Job {
    gpuFunction_t increment;
    int device;
} Job;

static void buildAndRun(int index, void *argument) {
    const Job *job = argument;
    const int device = job->device;
    OK(gpuSetDevice(device));
    const Buffer words = newBuffer(DeviceMemory, device, KiB);
    gpuStream_t stream = newStream(device);
    for (int round = 0; round < 4; ++round) {
        gpuGraph_t graph = newGraph();
        gpuGraphNode_t fill = addFill(graph, NULL, fillOf(words, index + round));
        addKernel(graph, fill, incrementOf(job->increment, words));
        addEmpty(graph, fill);
        gpuGraphExec_t instance = newInstance(graph);
        runGraph(instance, stream);
        destroyInstanceNow(instance);
        modelFill(words, 0, index + round, KiB);
        modelIncrement(words);
        CHECK_BUFFER(words);
    }
}

static void waitForDevice(int device) {
    (void)device;
    OK(gpuDeviceSynchronize());
}

/* A program that only builds graphs has begun no capture, so none may be in its way. */
BACKEND_TEST(threads_make_instances_while_another_waits_for_the_device) {
    Job job = {newIncrement(device), device};
    startNeighbour(device, waitForDevice);
    onThreads(3, buildAndRun, &job);
}
