// Graphs that are built or changed by their nodes.
#include "twin_rows.hpp"

namespace gpuabi::cli::benchmarks {
namespace {

enum class NodeKind { kernel, copy, fill, empty };
enum class Origin { nodes, capture };
/// Whether the next launch is timed too. That shows any work that a call has left to the launch.
enum class Then { nothing, launchAndWait };

template <typename Calls>
class GraphWorkloads : public TwinWorkloads<Calls> {
    using Base = TwinWorkloads<Calls>;
    using Base::arguments_, Base::bench_, Base::blockBytes, Base::burst, Base::calls_,
        Base::expectWords, Base::launchCount, Base::pattern, Base::require, Base::stream_,
        Base::targets_;
    using KernelParams = Calls::KernelParams;
    using CopyParams = Calls::CopyParams;
    using Graph = Owned<std::remove_pointer_t<gpuGraph_t>>;
    using Exec = Owned<std::remove_pointer_t<gpuGraphExec_t>>;

    static constexpr int chainLength = 16;

public:
    using Base::Base;

    double addNodes(NodeKind kind) {
        const Graph graph = createGraph();
        const double seconds = addChain(graph.get(), kind, 0);
        require(nodesOf(graph).size() == chainLength, "the number of nodes");
        launchAndWait(instantiate(graph));
        const std::array<unsigned, 4> outcomes{chainLength, pattern, pattern, 0};
        expectWords(targets_[0], outcomes.at(static_cast<std::size_t>(kind)));
        return seconds;
    }

    /// The rows that launch such a graph show that it is built correctly.
    double createAndDestroy() {
        return secondsPerCall(launchCount, [&](int) { chain(Origin::nodes, 0); });
    }

    double instantiateChain(Then then) {
        const Graph graph = chain(Origin::nodes, 0);
        const Stopwatch stopwatch;
        const Exec exec = instantiate(graph);
        const double alone = stopwatch.seconds();
        launchAndWait(exec);
        const double withLaunch = stopwatch.seconds();
        expectWords(targets_[0], chainLength);
        return then == Then::nothing ? alone : withLaunch;
    }

    double launchChain() {
        const double seconds = timeLaunches(chain(Origin::nodes, 0));
        expectWords(targets_[0], (launchCount + 1) * chainLength);
        return seconds;
    }

    /// An upload, two kernels side by side, and a download.
    double launchDiamond() {
        constexpr std::size_t words = 2 * Workbench::blockWords;
        auto *input = static_cast<unsigned *>(bench_.pinned.get());
        unsigned *output = input + words;
        std::fill_n(input, words, pattern);
        std::fill_n(output, words, 0);
        const auto upload =
            Calls::describeCopy(targets_[0], input, 2 * blockBytes, gpuMemcpyHostToDevice);
        const auto download =
            Calls::describeCopy(output, targets_[0], 2 * blockBytes, gpuMemcpyDeviceToHost);
        const Graph graph = createGraph();
        std::array<gpuGraphNode_t, 4> nodes{};
        calls_.addMemcpyNode(nodes.data(), graph.get(), nullptr, 0, &upload);
        calls_.addKernelNode(&nodes[1], graph.get(), nodes.data(), 1, kernels_.data());
        calls_.addKernelNode(&nodes[2], graph.get(), nodes.data(), 1, &kernels_[1]);
        calls_.addMemcpyNode(&nodes[3], graph.get(), &nodes[1], 2, &download);
        const double seconds = timeLaunches(graph);
        require(output[0] == pattern + 1 && output[words / 2] == pattern + 1 &&
                    output[words - 1] == pattern,
                "the diamond's output");
        return seconds;
    }

    double getKernelParams() {
        const Graph graph = chain(Origin::nodes, 0);
        gpuGraphNode_t node = nodesOf(graph).front();
        KernelParams found{};
        const double seconds = burst([&](int) { calls_.kernelNodeGetParams(node, &found); });
        require(found.func == calls_.kernel &&
                    *static_cast<void **>(found.kernelParams[0]) == targets_[0],
                "a kernel node's parameters");
        return seconds;
    }

    double setKernelParams() {
        const Graph graph = chain(Origin::nodes, 0);
        gpuGraphNode_t node = nodesOf(graph).front();
        const double seconds =
            burst([&](int turn) { calls_.kernelNodeSetParams(node, &kernels_[turn % 2]); });
        launchAndWait(instantiate(graph));
        expectWords(targets_[0], chainLength - 1);
        expectWords(targets_[1], 1);
        return seconds;
    }

    double changeKernel(Then then) {
        const Graph graph = chain(Origin::nodes, 0);
        gpuGraphNode_t node = nodesOf(graph).front();
        const double seconds = timeChanges(graph, then, [&](gpuGraphExec_t exec, int target) {
            calls_.execKernelNodeSetParams(exec, node, &kernels_[target]);
        });
        expectWords(targets_[1], launchesOnSecondTarget(then));
        return seconds;
    }

    double changeCopy(Then then) {
        const Graph graph = createGraph();
        gpuGraphNode_t node = nullptr;
        calls_.addMemcpyNode(&node, graph.get(), nullptr, 0, copies_.data());
        const double seconds = timeChanges(graph, then, [&](gpuGraphExec_t exec, int target) {
            calls_.execMemcpyNodeSetParams(exec, node, &copies_[target]);
        });
        expectWords(targets_[1], pattern, Workbench::blockWords);
        return seconds;
    }

    double update(Origin origin, Then then) {
        const std::array graphs{chain(origin, 0), chain(origin, 1)};
        gpuGraphExecUpdateResultInfo info{};
        const double seconds = timeChanges(graphs[0], then, [&](gpuGraphExec_t exec, int target) {
            calls_.execUpdate(exec, graphs[target].get(), &info);
        });
        expectWords(targets_[1], launchesOnSecondTarget(then) * chainLength);
        return seconds;
    }

    double clone() {
        const Graph graph = chain(Origin::nodes, 0);
        gpuGraph_t made = nullptr;
        const double seconds =
            secondsPerCall(1, [&](int) { calls_.graphClone(&made, graph.get()); });
        launchAndWait(instantiate(own(made)));
        expectWords(targets_[0], chainLength);
        return seconds;
    }

    double getNodes() {
        const Graph graph = chain(Origin::nodes, 0);
        std::array<gpuGraphNode_t, chainLength> nodes{};
        std::size_t count = nodes.size();
        const double seconds =
            burst([&](int) { calls_.getNodes(graph.get(), nodes.data(), &count); });
        require(count == chainLength && nodes.back() != nullptr, "the list of nodes");
        return seconds;
    }

private:
    [[nodiscard]] Graph own(gpuGraph_t graph) const {
        return {graph, [this](gpuGraph_t owned) {
                    static_cast<void>(calls_.graphDestroy.unchecked(owned));
                }};
    }

    [[nodiscard]] Graph createGraph() const {
        gpuGraph_t graph = nullptr;
        calls_.graphCreate(&graph, 0);
        return own(graph);
    }

    [[nodiscard]] Exec instantiate(const Graph &graph) const {
        gpuGraphExec_t exec = nullptr;
        calls_.instantiate(&exec, graph.get(), 0);
        return {exec, [this](gpuGraphExec_t owned) {
                    static_cast<void>(calls_.execDestroy.unchecked(owned));
                }};
    }

    [[nodiscard]] std::vector<gpuGraphNode_t> nodesOf(const Graph &graph) const {
        std::size_t count = 0;
        calls_.getNodes(graph.get(), nullptr, &count);
        std::vector<gpuGraphNode_t> nodes(count);
        calls_.getNodes(graph.get(), nodes.data(), &count);
        return nodes;
    }

    /// Adds nodes that each follow the one before, and returns the mean time to add one.
    double addChain(gpuGraph_t graph, NodeKind kind, int target) {
        const gpuMemsetParams fill{targets_[target], 0, pattern, 4, Workbench::blockWords, 1};
        gpuGraphNode_t node = nullptr;
        return secondsPerCall(chainLength, [&](int index) {
            gpuGraphNode_t previous = node;
            const std::size_t count = index == 0 ? 0 : 1;
            const gpuGraphNode_t *after = index == 0 ? nullptr : &previous;
            switch (kind) {
            case NodeKind::kernel:
                return calls_.addKernelNode(&node, graph, after, count, &kernels_[target]);
            case NodeKind::copy:
                return calls_.addMemcpyNode(&node, graph, after, count, &copies_[target]);
            case NodeKind::fill:
                return calls_.addMemsetNode(&node, graph, after, count, &fill);
            case NodeKind::empty:
                return calls_.addEmptyNode(&node, graph, after, count);
            }
        });
    }

    /// A graph of kernels that count in one of the target blocks.
    Graph chain(Origin origin, int target) {
        if (origin == Origin::nodes) {
            Graph graph = createGraph();
            addChain(graph.get(), NodeKind::kernel, target);
            return graph;
        }
        calls_.beginCapture(stream_, gpuStreamCaptureModeThreadLocal);
        for (int index = 0; index < chainLength; ++index) {
            calls_.launchKernel(calls_.kernel, 1, 1, 1, 1, 1, 1, 0, stream_,
                                arguments_[target].data(), nullptr);
        }
        gpuGraph_t graph = nullptr;
        calls_.endCapture(stream_, &graph);
        return own(graph);
    }

    void launchAndWait(const Exec &exec) const {
        calls_.graphLaunch(exec.get(), stream_);
        calls_.streamSynchronize(stream_);
    }

    /// The first launch is not timed, because it also uploads the graph.
    [[nodiscard]] double timeLaunches(const Graph &graph) const {
        const Exec exec = instantiate(graph);
        launchAndWait(exec);
        return secondsPerCall(launchCount, [&](int) { launchAndWait(exec); });
    }

    /// Points an instance of `graph` at the two targets in turn. The count of changes is odd, so
    /// the last of them points it at the second target, as the first does.
    [[nodiscard]] double timeChanges(const Graph &graph, Then then, const auto &change) const {
        const Exec exec = instantiate(graph);
        launchAndWait(exec);
        const double seconds = secondsPerCall(launchCount + 1, [&](int turn) {
            change(exec.get(), 1 - turn % 2);
            if (then == Then::launchAndWait) {
                launchAndWait(exec);
            }
        });
        if (then == Then::nothing) {
            launchAndWait(exec);
        }
        return seconds;
    }

    static unsigned launchesOnSecondTarget(Then then) {
        return then == Then::nothing ? 1 : launchCount / 2 + 1;
    }

    KernelParams describeKernel(int target) {
        KernelParams launch{};
        launch.func = calls_.kernel;
        launch.kernelParams = arguments_[target].data();
        return launch;
    }

    [[nodiscard]] CopyParams describeCopy(int target) const {
        return Calls::describeCopy(targets_[target], bench_.block(2), blockBytes,
                                   gpuMemcpyDeviceToDevice);
    }

    std::array<KernelParams, 2> kernels_{describeKernel(0), describeKernel(1)};
    std::array<CopyParams, 2> copies_{describeCopy(0), describeCopy(1)};
};

} // namespace

void measureGraphs(Session &session) {
    TwinRows<GraphWorkloads> rows(session);
    const auto addNodeRow = [&](const char *work, NodeKind kind) {
        rows.add(work, [&](auto &side) { return side.addNodes(kind); });
    };
    addNodeRow("`gpuGraphAddKernelNode`", NodeKind::kernel);
    addNodeRow("`gpuGraphAddMemcpyNode`", NodeKind::copy);
    addNodeRow("`gpuGraphAddMemsetNode`", NodeKind::fill);
    addNodeRow("`gpuGraphAddEmptyNode`", NodeKind::empty);
    rows.add("Building and destroying a graph of 16 kernel nodes",
             [](auto &side) { return side.createAndDestroy(); });
    rows.add("`gpuGraphClone`, 16 kernel nodes", [](auto &side) { return side.clone(); });
    rows.add("`gpuGraphGetNodes`, 16 nodes", [](auto &side) { return side.getNodes(); });
    rows.add("`gpuGraphKernelNodeGetParams`", [](auto &side) { return side.getKernelParams(); });
    rows.add("`gpuGraphKernelNodeSetParams`", [](auto &side) { return side.setKernelParams(); });
    rows.add("Launching a chain of 16 kernel nodes, and waiting",
             [](auto &side) { return side.launchChain(); });
    rows.add("Launching a diamond of 2 copies and 2 kernels, and waiting",
             [](auto &side) { return side.launchDiamond(); });

    for (const Then then : {Then::nothing, Then::launchAndWait}) {
        const std::string ending = then == Then::nothing ? "" : ", with a launch and a wait";
        rows.add("`gpuGraphInstantiate`, 16 kernel nodes" + ending,
                 [&](auto &side) { return side.instantiateChain(then); });
        rows.add("`gpuGraphExecKernelNodeSetParams`" + ending,
                 [&](auto &side) { return side.changeKernel(then); });
        rows.add("`gpuGraphExecMemcpyNodeSetParams`" + ending,
                 [&](auto &side) { return side.changeCopy(then); });
        rows.add("`gpuGraphExecUpdate`, 16 captured kernels" + ending,
                 [&](auto &side) { return side.update(Origin::capture, then); });
        rows.add("`gpuGraphExecUpdate`, 16 kernel nodes" + ending,
                 [&](auto &side) { return side.update(Origin::nodes, then); });
    }
}

} // namespace gpuabi::cli::benchmarks
