// Graphs that are built or changed by their nodes, pool handles, wide fills and small queries.
#include "fixtures/counting_kernel.hpp"
#include "fixtures/twin_calls.hpp"
#include "groups.hpp"

#include <cstdint>
#include <limits>

namespace gpuabi::cli::benchmarks {
namespace {

/// What the workloads of both sides run on.
struct Workbench {
    static constexpr std::size_t blockBytes = 4096;
    static constexpr std::size_t blockWords = blockBytes / sizeof(unsigned);
    /// Every word of the source block has this value.
    static constexpr unsigned pattern = 0x07070707;

    explicit Workbench(const Session &session)
        : largeBytes(session.scale.largestCopyBytes / 4),
          pinned(session.driver.allocatePinned(4 * blockBytes)) {
        int devices = 0;
        check(gpuGetDeviceCount(&devices));
        const int peer = devices > 1 ? 1 : 0;
        onPeer = allocateOn(peer, blockBytes);
        box = {onPeer.get(), block(2), {64, 8, 8}, peer, session.driver.currentContext()};
        check(gpuSetDevice(0));
        check(gpuMemsetAsync(block(2), 7, blockBytes, stream.get()));
    }

    /// Blocks 0 and 1 are targets, and block 2 is the source.
    [[nodiscard]] void *block(int index) const {
        return static_cast<char *>(blocks.get()) + static_cast<std::size_t>(index) * blockBytes;
    }

    std::size_t largeBytes;
    Stream stream = createStreamOn(0);
    Event event = createEvent();
    DeviceBuffer blocks = allocateOn(0, 3 * blockBytes);
    DeviceBuffer large = allocateOn(0, largeBytes);
    Owned<void> pinned;
    DeviceBuffer onPeer;
    PeerBox box{};
};

enum class NodeKind { kernel, copy, fill, empty };
enum class Origin { nodes, capture };
/// Whether the next launch is timed too. That shows any work that a call has left to the launch.
enum class Then { nothing, launchAndWait };

/// Each public function takes one sample: it prepares its work, returns the seconds of the part
/// that counts, and throws if the outcome is wrong. The target blocks are zero at the start.
template <typename Calls, typename KernelParams, typename CopyParams>
class Workloads {
    using Graph = Owned<std::remove_pointer_t<gpuGraph_t>>;
    using Exec = Owned<std::remove_pointer_t<gpuGraphExec_t>>;

    static constexpr int chainLength = 16;
    // A stream's queue holds about 1,000 entries, so no call of a burst waits for room.
    static constexpr int burstLength = 128;
    static constexpr int launchCount = 8;
    static constexpr std::size_t blockBytes = Workbench::blockBytes;
    static constexpr unsigned pattern = Workbench::pattern;

public:
    Workloads(const Calls &calls, const Workbench &bench) : calls_(calls), bench_(bench) {}
    Workloads(const Workloads &) = delete;
    Workloads &operator=(const Workloads &) = delete;

    void clearTargets() {
        check(gpuMemsetAsync(targets_[0], 0, 2 * blockBytes, stream_));
        check(gpuStreamSynchronize(stream_));
    }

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

    double allocateAndFree() {
        constexpr std::size_t bytes = std::size_t{1} << 20;
        gpuMemPool_t pool = keepingPool();
        void *block = nullptr;
        calls_.mallocFromPoolAsync(&block, bytes, pool, stream_);
        const double seconds = burst([&](int) {
            calls_.freeAsync(block, stream_);
            calls_.mallocFromPoolAsync(&block, bytes, pool, stream_);
        });
        calls_.memcpyUnifiedAsync(block, bench_.block(2), blockBytes, stream_);
        calls_.memcpyUnifiedAsync(targets_[0], block, blockBytes, stream_);
        calls_.freeAsync(block, stream_);
        expectWords(targets_[0], pattern, Workbench::blockWords);
        return seconds;
    }

    double getPoolAttribute() {
        gpuMemPool_t pool = keepingPool();
        return query(keepEverything, [&](std::uint64_t *bytes) {
            calls_.poolGetAttribute(pool, gpuMemPoolAttrReleaseThreshold, bytes);
        });
    }

    double setPoolAttribute() {
        gpuMemPool_t pool = keepingPool();
        std::uint64_t bytes = keepEverything / 2;
        const double seconds = burst(
            [&](int) { calls_.poolSetAttribute(pool, gpuMemPoolAttrReleaseThreshold, &bytes); });
        bytes = 0;
        calls_.poolGetAttribute(pool, gpuMemPoolAttrReleaseThreshold, &bytes);
        require(bytes == keepEverything / 2, "the pool's threshold");
        return seconds;
    }

    double getPool() {
        return query(keepingPool(), [&](gpuMemPool_t *pool) { calls_.deviceGetMemPool(pool, 0); });
    }

    template <typename Value>
    double queueSmallFill() {
        const double seconds = burst([&](int) { fill<Value>(targets_[0], blockBytes); });
        expectWords(targets_[0], filledWord<Value>, Workbench::blockWords);
        expectWords(targets_[1], 0);
        return seconds;
    }

    /// Only the two ends are read back, since reading it all would take far longer than the fill.
    template <typename Value>
    double largeFill() {
        auto *first = static_cast<char *>(bench_.large.get());
        const std::array ends{first, first + bench_.largeBytes - blockBytes};
        for (char *end : ends) {
            check(gpuMemsetAsync(end, 0, blockBytes, stream_));
        }
        calls_.streamSynchronize(stream_);
        const double seconds = secondsPerCall(1, [&](int) {
            fill<Value>(first, bench_.largeBytes);
            calls_.streamSynchronize(stream_);
        });
        for (char *end : ends) {
            expectWords(end, filledWord<Value>, Workbench::blockWords);
        }
        return seconds;
    }

    double copyToPeer() {
        const PeerBox &box = bench_.box;
        calls_.memcpyUnifiedAsync(box.target, targets_[0], blockBytes, stream_);
        calls_.streamSynchronize(stream_);
        const auto copy = calls_.describeCopy(box);
        const double seconds = secondsPerCall(launchCount, [&](int) {
            calls_.memcpy3DPeerAsync(&copy, stream_);
            calls_.streamSynchronize(stream_);
        });
        expectWords(box.target, pattern, Workbench::blockWords);
        return seconds;
    }

    double queueUnifiedCopy() {
        void *source = bench_.block(2);
        const double seconds = burst(
            [&](int) { calls_.memcpyUnifiedAsync(targets_[0], source, blockBytes, stream_); });
        expectWords(targets_[0], pattern, Workbench::blockWords);
        return seconds;
    }

    double getPointerAttribute() {
        return query(gpuMemoryTypeDevice, [&](gpuMemoryType *type) {
            calls_.pointerGetAttribute(type, gpuPointerAttributeMemoryType, targets_[1]);
        });
    }

    double getStreamFlags() {
        return query(unsigned{gpuStreamNonBlocking},
                     [&](unsigned *flags) { calls_.streamGetFlags(stream_, flags); });
    }

    double getStreamPriority() {
        return query(0, [&](int *priority) { calls_.streamGetPriority(stream_, priority); }, 1);
    }

    double getStreamAttribute() {
        return query(0, [&](int *priority) { *priority = calls_.priorityAttribute(stream_); }, 1);
    }

    double recordEvent() {
        gpuEvent_t event = bench_.event.get();
        const double seconds =
            burst([&](int) { calls_.eventRecordWithFlags(event, stream_, gpuEventRecordDefault); });
        calls_.streamSynchronize(stream_);
        check(gpuEventQuery(event));
        return seconds;
    }

    double queueCooperativeLaunch() {
        const double seconds = burst([&](int) {
            calls_.launchCooperativeKernel(calls_.kernel, 1, 1, 1, 1, 1, 1, 0, stream_,
                                           arguments_[0].data());
        });
        expectWords(targets_[0], burstLength);
        return seconds;
    }

private:
    static constexpr std::uint64_t keepEverything = std::numeric_limits<std::uint64_t>::max();
    /// The bytes of a value differ, so that neither side can use a fill of bytes.
    template <typename Value>
    static constexpr unsigned filledWord = sizeof(Value) == 2 ? 0x03040304 : 0x01020304;

    static void require(bool isRight, const char *what) {
        if (!isRight) {
            throw std::runtime_error(std::string("wrong data from ") + Calls::name + ": " + what);
        }
    }

    void expectWords(const void *address, unsigned value, std::size_t count = 1) const {
        std::vector<unsigned> words(count);
        calls_.streamSynchronize(stream_);
        check(gpuMemcpyDtoH(words.data(), address, count * sizeof(unsigned)));
        require(words == std::vector(count, value), "the device's memory");
    }

    static double burst(const auto &call) { return secondsPerCall(burstLength, call); }

    /// Times a call that writes its answer over `answer`.
    template <typename Answer>
    static double query(Answer expected, const auto &call, Answer answer = {}) {
        const double seconds = burst([&](int) { call(&answer); });
        require(answer == expected, "the answer to a query");
        return seconds;
    }

    template <typename Value>
    void fill(void *target, std::size_t bytes) const {
        constexpr auto value = static_cast<Value>(filledWord<Value>);
        if constexpr (sizeof value == 2) {
            calls_.memsetD16Async(target, value, bytes / sizeof value, stream_);
        } else {
            calls_.memsetD32Async(target, value, bytes / sizeof value, stream_);
        }
    }

    /// The device's pool at its fastest setting, in which it never gives memory back by itself.
    [[nodiscard]] gpuMemPool_t keepingPool() const {
        gpuMemPool_t pool = nullptr;
        calls_.deviceGetMemPool(&pool, 0);
        std::uint64_t bytes = keepEverything;
        calls_.poolSetAttribute(pool, gpuMemPoolAttrReleaseThreshold, &bytes);
        return pool;
    }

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

    const Calls calls_;
    const Workbench &bench_;
    gpuStream_t stream_ = bench_.stream.get();
    unsigned one_ = 1;
    std::array<void *, 2> targets_{bench_.block(0), bench_.block(1)};
    std::array<std::array<void *, 2>, 2> arguments_{{{static_cast<void *>(targets_.data()), &one_},
                                                     {static_cast<void *>(&targets_[1]), &one_}}};
    std::array<KernelParams, 2> kernels_{describeKernel(0), describeKernel(1)};
    std::array<CopyParams, 2> copies_{describeCopy(0), describeCopy(1)};
};

/// Runs a workload on both sides, and adds its row to the table.
class TwinRows {
public:
    explicit TwinRows(Session &session) : session_(session) {}

    void add(const std::string &work, const auto &workload) {
        const auto runOn = [&](auto &side) -> TimedRun {
            return [&] {
                side.clearTargets();
                return workload(side);
            };
        };
        try {
            compare(work, runOn(ours_), runOn(drivers_));
        } catch (const std::runtime_error &error) {
            throw std::runtime_error(work + ": " + error.what());
        }
    }

private:
    void compare(const std::string &work, const TimedRun &ourRun, const TimedRun &driversRun) {
        // There are many rows and their samples are short, so each gets a part of the usual time.
        const Sampling sampling{session_.scale.secondsPerComparison / 4,
                                session_.scale.fewestSamples};
        try {
            driversRun();
        } catch (const MissingCall &missing) {
            const double ours = medianTimes({ourRun}, sampling).front();
            session_.table.add({.work = work,
                                .ours = formatDuration(ours),
                                .driver = "-",
                                .result = missing.what(),
                                .target = "-",
                                .timings = {{"gpuabi", ours}, {"driver", 0, missing.what()}}});
            return;
        }
        const std::vector<double> seconds = medianTimes({ourRun, driversRun, driversRun}, sampling);
        const double ours = seconds[0];
        const double theirs = seconds[1];
        const auto against = [&](double time) {
            return formatRatio(time / theirs) + ", " + signedNanoseconds(time - theirs);
        };
        session_.table.add({.work = work,
                            .ours = formatDuration(ours),
                            .driver = formatDuration(theirs),
                            .result = against(ours),
                            .noise = against(seconds[2]),
                            .target = "at most 1.1x the driver, or 50 ns over",
                            .met = ours <= 1.1 * theirs || ours - theirs <= 50e-9,
                            .timings = {{"gpuabi", ours}, {"driver", theirs}}});
    }

    Session &session_;
    const Workbench bench_{session_};
    const CountingKernel kernel_{session_.driver};
    Workloads<OurCalls, OurCalls::KernelParams, OurCalls::CopyParams> ours_{{kernel_.ours}, bench_};
    Workloads<DriversCalls, DriversCalls::KernelParams, DriversCalls::CopyParams> drivers_{
        {session_.driver, kernel_.drivers}, bench_};
};

void addGraphRows(TwinRows &rows) {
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

template <typename Value>
void addFillRows(TwinRows &rows, const std::string &call) {
    rows.add(call + ", queueing 4 KiB",
             [](auto &side) { return side.template queueSmallFill<Value>(); });
    rows.add(call + ", 256 MiB and a wait",
             [](auto &side) { return side.template largeFill<Value>(); });
}

} // namespace

void measureRuntime(Session &session) {
    TwinRows rows(session);
    addGraphRows(rows);
    rows.add("`gpuMallocFromPoolAsync` and `gpuFreeAsync`, 1 MiB",
             [](auto &side) { return side.allocateAndFree(); });
    rows.add("`gpuMemPoolGetAttribute`", [](auto &side) { return side.getPoolAttribute(); });
    rows.add("`gpuMemPoolSetAttribute`", [](auto &side) { return side.setPoolAttribute(); });
    rows.add("`gpuDeviceGetMemPool`", [](auto &side) { return side.getPool(); });
    addFillRows<std::uint16_t>(rows, "`gpuMemsetD16Async`");
    addFillRows<std::uint32_t>(rows, "`gpuMemsetD32Async`");
    rows.add("`gpuMemcpy3DPeerAsync`, 4 KiB and a wait",
             [](auto &side) { return side.copyToPeer(); });
    rows.add("`gpuMemcpyUnifiedAsync`, queueing 4 KiB",
             [](auto &side) { return side.queueUnifiedCopy(); });
    rows.add("`gpuPointerGetAttribute`", [](auto &side) { return side.getPointerAttribute(); });
    rows.add("`gpuStreamGetFlags`", [](auto &side) { return side.getStreamFlags(); });
    rows.add("`gpuStreamGetPriority`", [](auto &side) { return side.getStreamPriority(); });
    rows.add("`gpuStreamGetAttribute`", [](auto &side) { return side.getStreamAttribute(); });
    rows.add("`gpuEventRecordWithFlags`", [](auto &side) { return side.recordEvent(); });
    rows.add("`gpuModuleLaunchCooperativeKernel`, queueing",
             [](auto &side) { return side.queueCooperativeLaunch(); });
}

} // namespace gpuabi::cli::benchmarks
