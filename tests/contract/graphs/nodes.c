#include "nodes.h"

gpuGraphNode_t addEmpty(gpuGraph_t graph, gpuGraphNode_t after) {
    gpuGraphNode_t node = NULL;
    OK(gpuGraphAddEmptyNode(&node, graph, &after, after != NULL));
    return node;
}

gpuGraphNode_t addCopy(gpuGraph_t graph, gpuGraphNode_t after, Buffer target, Buffer source) {
    gpuGraphNode_t node = NULL;
    OK(gpuGraphAddMemcpyNode1D(&node, graph, &after, after != NULL, target.at, source.at,
                               source.bytes, gpuMemcpyDefault));
    return node;
}

gpuGraphNode_t addChild(gpuGraph_t graph, gpuGraphNode_t after, gpuGraph_t child) {
    gpuGraphNode_t node = NULL;
    OK(gpuGraphAddChildGraphNode(&node, graph, &after, after != NULL, child));
    return node;
}

gpuKernelNodeParams *incrementOf(gpuFunction_t increment, Buffer words) {
    struct {
        gpuKernelNodeParams launch;
        void *arguments[2];
        void *words;
        unsigned count;
    } *kept = scopedAlloc(sizeof *kept);
    kept->words = words.at;
    kept->count = (unsigned)(words.bytes / sizeof(unsigned));
    kept->arguments[0] = (void *)&kept->words;
    kept->arguments[1] = &kept->count;
    kept->launch = (gpuKernelNodeParams){
        .func = increment,
        .gridDim = {(kept->count + boundedThreads - 1) / boundedThreads, 1, 1},
        .blockDim = {boundedThreads, 1, 1},
        .kernelParams = kept->arguments};
    return &kept->launch;
}

gpuGraphNode_t addKernel(gpuGraph_t graph, gpuGraphNode_t after,
                         const gpuKernelNodeParams *launch) {
    gpuGraphNode_t node = NULL;
    OK(gpuGraphAddKernelNode(&node, graph, &after, after != NULL, launch));
    return node;
}

gpuMemsetParams fillOf(Buffer target, unsigned char value) {
    return (gpuMemsetParams){
        .dst = target.at, .value = value, .elementSize = 1, .width = target.bytes, .height = 1};
}

gpuGraphNode_t addFill(gpuGraph_t graph, gpuGraphNode_t after, gpuMemsetParams fill) {
    gpuGraphNode_t node = NULL;
    OK(gpuGraphAddMemsetNode(&node, graph, &after, after != NULL, &fill));
    return node;
}

static void addOne(void *counter) {
    ++*(int *)counter;
}

gpuHostNodeParams countingIn(int *counter) {
    return (gpuHostNodeParams){addOne, counter};
}

gpuGraphNode_t addCall(gpuGraph_t graph, gpuGraphNode_t after, gpuHostNodeParams call) {
    gpuGraphNode_t node = NULL;
    OK(gpuGraphAddHostNode(&node, graph, &after, after != NULL, &call));
    return node;
}

size_t nodeCount(gpuGraph_t graph) {
    size_t count = 0;
    OK(gpuGraphGetNodes(graph, NULL, &count));
    return count;
}

gpuGraphNode_t nodeAt(gpuGraph_t graph, size_t position) {
    size_t count = position + 1;
    gpuGraphNode_t *nodes = (gpuGraphNode_t *)scopedAlloc(count * sizeof(gpuGraphNode_t));
    OK(gpuGraphGetNodes(graph, nodes, &count));
    CHECK_EQ(count, position + 1);
    return nodes[position];
}

gpuGraphNodeType typeOf(gpuGraphNode_t node) {
    gpuGraphNodeType type = (gpuGraphNodeType)-1;
    OK(gpuGraphNodeGetType(node, &type));
    return type;
}
