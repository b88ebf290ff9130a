/* Adds nodes to graphs. Each follows `after`, unless that is NULL. */
#pragma once

#include "support.h"

gpuGraphNode_t addEmpty(gpuGraph_t graph, gpuGraphNode_t after);
gpuGraphNode_t addCopy(gpuGraph_t graph, gpuGraphNode_t after, Buffer target, Buffer source);
gpuGraphNode_t addChild(gpuGraph_t graph, gpuGraphNode_t after, gpuGraph_t child);

/* Describes a launch of newIncrement()'s kernel. Its arguments last until the scope ends. */
gpuKernelNodeParams *incrementOf(gpuFunction_t increment, Buffer words);
gpuGraphNode_t addKernel(gpuGraph_t graph, gpuGraphNode_t after, const gpuKernelNodeParams *launch);

/* Describes a fill of the whole buffer. */
gpuMemsetParams fillOf(Buffer target, unsigned char value);
gpuGraphNode_t addFill(gpuGraph_t graph, gpuGraphNode_t after, gpuMemsetParams fill);

/* Describes a call that adds 1 to the counter. */
gpuHostNodeParams countingIn(int *counter);
gpuGraphNode_t addCall(gpuGraph_t graph, gpuGraphNode_t after, gpuHostNodeParams call);

size_t nodeCount(gpuGraph_t graph);
gpuGraphNode_t nodeAt(gpuGraph_t graph, size_t position);
gpuGraphNodeType typeOf(gpuGraphNode_t node);
