#include "graph/lowering.hpp"

#include "base/log.hpp"

namespace gpuabi {
namespace {

bool canHave(const Context &context, const VendorNode &node) {
    return node.executor == nullptr || node.executor == &context ||
           Captures::canJoin(*node.executor->device, *context.device);
}

} // namespace

std::optional<Lowered> lower(Context &context, std::span<const Step> steps) {
    Resource<void *> graph(
        context, [](backend::Driver &driver) { return driver.graphs->createGraph(); },
        [](backend::Driver &driver, void *made) { driver.graphs->destroyGraph(made); });
    auto needs = std::make_shared<Capture>(context);
    std::vector<Lowered::Node> nodes;
    nodes.reserve(steps.size());
    std::vector<void *> dependencies;
    const auto relaxed = context.relaxCaptureMode();
    for (const Step &step : steps) {
        const std::optional<VendorNode> node = step.work->asVendorNode();
        if (!node || !canHave(context, *node)) {
            log::write(log::fallback,
                       "a graph is launched node by node: the vendor's graph has no "
                       "node for the work of ",
                       static_cast<void *>(step.node));
            return std::nullopt;
        }
        step.work->enrolIn(*needs);
        for (Context *member : {node->executor, node->peer}) {
            if (member != nullptr && member != &context) {
                needs->noteMember(*member);
            }
        }
        dependencies.clear();
        for (const std::size_t earlier : step.follows) {
            dependencies.push_back(nodes[earlier].native);
        }
        const Context &executor = node->executor ? *node->executor : context;
        const auto entered = executor.enter();
        nodes.push_back({context.driver->graphs->addNode(graph.get(), dependencies, node->spec,
                                                         executor.native.handle),
                         node->executor, node->peer});
    }
    return Lowered{
        std::make_shared<Recording>(context, Captures::Ended{std::move(graph), std::move(needs)}),
        std::move(nodes)};
}

} // namespace gpuabi
