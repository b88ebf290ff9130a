#include "graph/graphs.hpp"

namespace gpuabi {
namespace {

[[noreturn]] void failUnknown(void *handle, const char *kind) {
    fail(gpuErrorInvalidValue, handle, " is not a live ", kind,
         ": it was destroyed, or a context that it used has ended. Make it again.");
}

constexpr const char *anInstance = "instance of a graph";

auto &findIn(const auto &table, auto handle, const char *kind) {
    auto *object = table.find(handle);
    if (object == nullptr) {
        failUnknown(handle, kind);
    }
    return *object;
}

void refuseOtherInstance(const Graph &graph, const Instance *own) {
    if (const auto sole = graph.soleInstance.lock(); sole && sole.get() != own) {
        fail(gpuErrorNotSupported, "a graph with allocation or free nodes has one instance at a "
                                   "time. Destroy the other first.");
    }
}

// The teardown of a member may have searched the table just before the object is added. It would
// then wait for ever for the holds that the object has.
template <class Handle, class Object>
Handle addUnlessEnded(HandleTable<Handle, Object> &table, const std::shared_ptr<Object> &object) {
    const Handle handle = table.add(object);
    if (object->members().hasEnded()) {
        table.remove(handle);
        fail(gpuErrorStreamCaptureInvalidated,
             "a context that took part in the graph has ended. Make the graph again.");
    }
    return handle;
}

} // namespace

Graphs::Graphs(const GraphServices &services) : services_(services) {
    services.contexts.onTeardown([this](Context &context) {
        const auto involves = [&](const auto &object) {
            return object.members().contains(context);
        };
        instances_.removeIf(involves);
        tables_.graphs.removeIf(involves);
    });
}

gpuGraph_t Graphs::create() {
    return tables_.graphs.add(std::make_shared<Graph>(tables_));
}

gpuGraph_t Graphs::endCapture(const Stream &origin) {
    Captures::Ended ended = services_.captures.end(origin);
    const auto graph = std::make_shared<Graph>(tables_);
    graph->hold(std::make_shared<Recording>(origin.context(), std::move(ended)));
    return graph->handle = addUnlessEnded(tables_.graphs, graph);
}

gpuGraph_t Graphs::clone(gpuGraph_t original) {
    const auto graph = std::make_shared<Graph>(tables_);
    graph->copy(resolve(original));
    return addUnlessEnded(tables_.graphs, graph);
}

gpuGraph_t Graphs::handleOfChild(Graph::Node &node) {
    if (node.childHandle == nullptr) {
        node.childHandle = tables_.graphs.add(node.child);
    }
    return node.childHandle;
}

void Graphs::destroy(gpuGraph_t handle) {
    if (const std::shared_ptr<Graph> graph = tables_.graphs.share(handle);
        graph && graph->isChild()) {
        fail(gpuErrorInvalidValue,
             "the graph belongs to a node. Destroy the node's graph instead.");
    }
    if (!tables_.graphs.remove(handle)) {
        failUnknown(handle, "graph");
    }
}

Graph &Graphs::resolve(gpuGraph_t handle) const {
    findIn(tables_.graphs, handle, "graph").members().verify(services_.contexts);
    return findIn(tables_.graphs, handle, "graph");
}

Graph::Node &Graphs::resolve(gpuGraphNode_t handle) const {
    return findIn(tables_.nodes, handle, "node of a graph");
}

// Entering the instance's context checks that one.
Instance &Graphs::resolve(gpuGraphExec_t handle) const {
    const Instance &instance = findIn(instances_, handle, anInstance);
    if (instance.members().areSeveral() || !instance.launchesDirectly()) {
        instance.members().verify(services_.contexts);
    }
    return findIn(instances_, handle, anInstance);
}

gpuGraphExec_t Graphs::instantiate(gpuGraph_t handle, unsigned long long flags,
                                   const std::function<Context &()> &current) {
    services_.contexts.verifyAll();
    const std::shared_ptr<Graph> graph = tables_.graphs.share(handle);
    if (!graph) {
        failUnknown(handle, "graph");
    }
    refuseOtherInstance(*graph, nullptr);
    const auto instance = std::make_shared<Instance>(services_, *graph, flags, current);
    if (graph->hasMemoryNodes()) {
        graph->soleInstance = instance;
    }
    return addUnlessEnded(instances_, instance);
}

gpuGraphExecUpdateResultInfo Graphs::update(gpuGraphExec_t handle, Graph &graph) {
    Instance &instance = resolve(handle);
    refuseOtherInstance(graph, &instance);
    const gpuGraphExecUpdateResultInfo outcome = instance.update(graph);
    if (outcome.result == gpuGraphExecUpdateSuccess && graph.hasMemoryNodes()) {
        graph.soleInstance = instances_.share(handle);
    }
    return outcome;
}

bool Graphs::launch(gpuGraphExec_t handle, const Stream &stream) {
    Instance &instance = resolve(handle);
    stream.refuseCapture("the launch of a graph");
    // Another thread may destroy the instance as soon as it sees the first step run.
    const std::shared_ptr<Instance> kept =
        instance.launchesDirectly() ? nullptr : instances_.share(handle);
    return instance.launch(stream);
}

void Graphs::destroy(gpuGraphExec_t instance) {
    if (!instances_.remove(instance)) {
        failUnknown(instance, anInstance);
    }
}

} // namespace gpuabi
