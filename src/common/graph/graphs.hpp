// Keeps the program's graphs, their nodes and their instances, and ends them with their contexts.
#pragma once

#include "graph/instance.hpp"

namespace gpuabi {

class Graphs {
public:
    explicit Graphs(const GraphServices &services);

    gpuGraph_t create();
    gpuGraph_t endCapture(const Stream &origin);
    gpuGraph_t clone(gpuGraph_t original);
    gpuGraph_t handleOfChild(Graph::Node &node);
    void destroy(gpuGraph_t graph);

    // These may find that another library has ended a context, and the object with it.
    Graph &resolve(gpuGraph_t handle) const;
    Graph::Node &resolve(gpuGraphNode_t handle) const;
    Instance &resolve(gpuGraphExec_t handle) const;

    gpuGraphExec_t instantiate(gpuGraph_t graph, unsigned long long flags,
                               const std::function<Context &()> &current);
    gpuGraphExecUpdateResultInfo update(gpuGraphExec_t instance, Graph &graph);
    // Returns whether it may have waited for work.
    bool launch(gpuGraphExec_t instance, const Stream &stream);
    void destroy(gpuGraphExec_t instance);

private:
    const GraphServices services_;
    Graph::Tables tables_;
    HandleTable<gpuGraphExec_t, Instance> instances_;
};

} // namespace gpuabi
