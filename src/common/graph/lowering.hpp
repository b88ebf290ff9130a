// Makes a vendor's graph of an instance's steps, by capturing them in streams of our own. So a node
// takes the same routes, and has the same workarounds, as the call that it stands for.
#pragma once

#include "graph/graph.hpp"

namespace gpuabi {

struct Lowered {
    std::shared_ptr<const Recording> recording;
    // For each step it has the vendor's node, if that is a kernel which is quick to change.
    std::vector<void *> kernelNodes;
};

// Fails with gpuErrorStreamCaptureUnsupported if the vendor cannot capture one of the steps.
Lowered lower(const GraphServices &services, Context &context, std::span<const Step> steps);

} // namespace gpuabi
