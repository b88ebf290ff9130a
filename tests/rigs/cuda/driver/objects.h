// Defines the objects that the driver's handles stand for. The driver's lock guards all of them.
// Workers never take that lock, so they use only the constant members.
#pragma once

#include "device_memory/sharing.h"
#include "driver_api.h"
#include "handle_table.h"
#include "images/image.h"
#include "ipc/shared_event.h"
#include "machine.h"
#include "work/work_queue.h"

#include <array>
#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

namespace rig::cuda {

struct Capture;
struct Context;
struct Stream;
using CapturePtr = std::shared_ptr<Capture>;
using ContextPtr = std::shared_ptr<Context>;
using StreamPtr = std::shared_ptr<Stream>;
using Marks = std::vector<WorkQueue::Mark>;

// Takes one of a GPU's slots for peers, as a peer enable does.
class EnabledLink {
public:
    explicit EnabledLink(Link link) : enables_(machine().topology[link].enables) { ++enables_; }
    ~EnabledLink() { --enables_; }
    EnabledLink(const EnabledLink &) = delete;
    EnabledLink &operator=(const EnabledLink &) = delete;

private:
    std::atomic<int> &enables_;
};

// Another process's memory.
struct Import {
    const SharedMemoryName name;
    const Address base;

    int opens = 1;
    std::optional<EnabledLink> enabled{}; // if it lies on another GPU
};

// A primary context that is opened again is a new Context with the old handle.
struct Context {
    const CUcontext handle;
    const unsigned long long id;
    const int gpu;
    unsigned flags;

    // By CU_LIMIT_*.
    std::array<std::size_t, 7> limits{1024, 1 << 20, 8 << 20, 2, 2048, 64, 0};
    int cacheConfig = CU_FUNC_CACHE_PREFER_NONE;
    std::optional<Counted<rigContexts>> open{std::in_place};

    StreamPtr legacyStream{};
    // This lists every stream that has an owner or unfinished work.
    std::vector<StreamPtr> streams{};
    // These contexts may touch this one's memory.
    std::set<const Context *> guests{};
    std::list<Import> imports{};
    // A free or a module is waiting for this work. Other threads' work and allocations wait with
    // it.
    Marks stall{};
    // A context runs one host function at a time, so one that blocks holds up the rest.
    std::mutex hostFunctionTurn{};
};

// Captured operations, by their number in the capture.
using Nodes = std::set<int>;

// A point in a capture: the operations that whatever comes next depends on.
struct CapturePoint {
    CapturePtr capture;
    Nodes tips;
    // The caller of cuStreamGetCaptureInfo gets a pointer into this.
    std::vector<CUgraphNode> reportedTips{};
};

struct Stream {
    const ContextPtr context;
    // Says whether the stream takes turns with the legacy stream.
    const bool isBlocking;

    // These three are only reported, since each stream has a worker of its own and no cache.
    int priority = 0;
    int syncPolicy = CU_SYNC_POLICY_AUTO;
    CUaccessPolicyWindow window{};

    WorkQueue queue{};
    std::optional<CapturePoint> captured{};
    std::optional<Counted<rigStreams>> created{};

    bool isLegacy() const { return this == context->legacyStream.get(); }
};

struct Event {
    using Time = std::chrono::steady_clock::time_point;

    const ContextPtr context;
    const bool isTimed;
    // An event that other processes may open has this in place of the mark and the time.
    const std::unique_ptr<SharedEvent> shared{};

    // The mark and the time are those of the last record. There is no time before the first, and
    // it is valid once the mark is reached.
    WorkQueue::Mark mark{};
    std::shared_ptr<Time> time{};
    std::optional<CapturePoint> captured{};
    Counted<rigEvents> counted{};

    bool wasRecorded() const { return shared ? shared->wasRecorded() : time != nullptr; }
};

struct Module {
    const ContextPtr context;
    const Image image;

    // Both tables go by name. The functions are those that have been asked for.
    std::map<std::string, AllocationPtr> variables{};
    std::map<std::string, CUfunction> functions{};
    // A graph may outlive the module. Workers read this.
    std::atomic<bool> isUnloaded = false;
};

struct Function {
    const ContextPtr context;
    const std::shared_ptr<const Module> module;
    const Image::Entry entry;

    std::size_t mostDynamicSharedBytes;
    int carveout = -1; // a percentage, or the driver's choice
};

// A launch that has been checked, with its own copy of the arguments.
struct KernelCall {
    const CUfunction handle;
    const std::shared_ptr<Function> function;
    const Grid grid;
    const unsigned sharedBytes;
    const bool isCooperative;

    std::vector<std::byte> arguments;
    // These point at the arguments, for a caller that asks for a node's parameters.
    std::vector<void *> values{};
};

// An operation of a graph.
struct Node {
    int type; // CU_GRAPH_NODE_TYPE_*
    ContextPtr context;
    // The index of the queue that runs it. In a capture, that is the stream that took it.
    std::size_t streamIndex;
    Nodes dependencies;
    std::function<void()> task;
    // The handles of a graph's nodes ascend. An executable graph has those of its source.
    CUgraphNode handle = HandleTable<CUgraphNode, Node>::freshHandle();
    std::shared_ptr<KernelCall> kernel{};
    // This is an event outside the graph, which each launch records here.
    std::weak_ptr<Event> recorded{};
    // This is an event outside the graph. Each launch waits here for the record that was its last
    // by then.
    std::weak_ptr<const Event> awaited{};
    // It is a copy or a fill of several rows, which some drivers cannot change in an instance.
    bool hasGaps = false;
    // A launch returns only when such a node has run.
    bool usesPageableMemory = false;
    // A small pageable upload has this. It gives a task that has the source's present bytes.
    std::function<std::function<void()>()> readSource{};
};

struct Capture {
    const Stream *const origin; // one of the members
    const int mode;
    const std::uint64_t id;
    const std::thread::id thread = std::this_thread::get_id();

    int status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    std::vector<StreamPtr> members{};
    std::vector<Node> nodes{};
    // No operation depends on these yet.
    Nodes leaves{};
};

struct Graph {
    std::vector<Node> nodes;

    Counted<rigGraphs> counted{};
};

struct GraphExec {
    // Each launch takes a copy, so an update leaves queued launches alone.
    std::vector<Node> nodes;
    // There is one queue for each captured stream. Workers use them, one launch at a time.
    std::vector<WorkQueue> queues;

    WorkQueue::Mark lastLaunch{};
    std::optional<Counted<rigGraphs>> created{std::in_place};
};

} // namespace rig::cuda
