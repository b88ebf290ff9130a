// Builds a vendor's graph with one node for each of an instance's steps. It captures nothing, since
// a capture that the program has not asked for would make other threads' waits for the device fail.
#pragma once

#include "graph/graph.hpp"

namespace gpuabi {

struct Lowered {
    struct Node {
        void *native;
        Context *executor;
        Context *peer;
    };

    std::shared_ptr<const Recording> recording;
    std::vector<Node> nodes; // They are in the order of the steps.
};

// Gives nothing if a graph in this context cannot have one of the steps as a node.
std::optional<Lowered> lower(Context &context, std::span<const Step> steps);

} // namespace gpuabi
