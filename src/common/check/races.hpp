// Reports work in different streams that touches the same bytes with no order between them, and a
// free that is not ordered after the memory's use. It follows the order that the program sets up,
// so a report does not depend on timing.
#pragma once

#include "base/mutex.hpp"
#include "check/accesses.hpp"
#include "check/heap.hpp"

#include <unordered_map>

namespace gpuabi::check {

// Where a call puts its work: into a stream, or into the graph that the stream is capturing.
struct Destination {
    using CaptureId = std::pair<const backend::Driver *, std::uint64_t>;

    StreamId stream;
    std::optional<CaptureId> capture;
};

// Wherever the program may have set up an order that we cannot see, we assume that it has. So a
// race may be missed, but correct code is not reported.
class Races {
public:
    // An allocation that a graph uses, with one of the captured calls that use it.
    struct Named {
        std::uintptr_t base;
        const Site *site;
        bool isGivenToKernel;
    };

    // A queued host function. Once it starts, the work in `past` is known to have ended.
    struct HostCall {
        Stamp stamp;
        Clock past;
    };

    Races(Reports &reports, const Heap &heap) : reports_(reports), heap_(heap) {}

    // Ends the reports after a failure, since we may have missed some order. Returns true the first
    // time.
    bool stop() noexcept { return !isStopped_.exchange(true); }

    void add(const Destination &where, const Site &site, std::span<const Touch> touches);
    // Notes a stream-ordered allocation.
    void allocate(const Destination &where, const Site &site, const Touch &whole);
    // These note a stream-ordered free, a free that waits for nothing, and a free that has waited
    // for the memory's users.
    void freeIn(const Destination &where, const Site &site, const Touch &whole);
    void freeAtOnce(const Site &site, const Touch &whole);
    void freeAfterUsers(const Memory &memory);

    // `isShared` says that others may record the event or wait for it.
    void record(const Destination &where, gpuEvent_t event, bool isShared);
    void wait(const Destination &where, gpuEvent_t event);
    // Orders the waiter's later work after what is now in the other stream. Neither stream may be
    // capturing.
    void follow(const StreamId &waiter, const StreamId &awaited);

    // These note that the host has seen the work of a stream, an event, a context or everything
    // end.
    void noteOver(const StreamId &stream);
    void noteOver(gpuEvent_t event);
    void noteOver(const Context &context);
    void noteAllOver();

    // If addHostCall() returns a call, the caller must pass on the function's start and its return.
    std::optional<HostCall> addHostCall(const Destination &where);
    void noteStart(const HostCall &call);
    void noteReturn(Stamp call);

    void beginCapture(const Destination &origin);
    void endCapture(const StreamId &origin, gpuGraph_t graph);
    void instantiate(gpuGraph_t graph, gpuGraphExec_t instance);
    // This is for an instance whose work has not been captured.
    void define(gpuGraphExec_t instance, const Context *context, const Site &site,
                std::span<const Touch> touches);
    std::vector<Named> memoryOf(gpuGraphExec_t instance) const;
    // Returns a stamp if the graph may hold host functions. The caller must then pass it to
    // noteReturn() when the launch has ended.
    std::optional<Stamp> launch(const StreamId &stream, const Site &site, gpuGraphExec_t instance);

    void noteNew(const StreamId &stream);
    void forgetCaptureIn(gpuStream_t origin);
    void forgetEvent(gpuEvent_t event);
    // From now on the event may stand for anything that has been queued.
    void stopFollowing(gpuEvent_t event);
    void forgetGraph(const void *graphOrInstance);
    void forget(const Context &context);

private:
    // The order and the accesses of a body of work. There is one for the work that really runs, and
    // one for each capture.
    struct World {
        Timelines timelines;
        Accesses accesses{timelines};
    };

    struct Graph {
        const Context *context;
        std::map<Memory, std::vector<Touch>> touches = {};
        bool waitsForOthers = false;
        bool callsHost = false;
        Clock lastLaunch = {};
    };

    struct Capturing {
        StreamId origin;
        std::shared_ptr<Graph> graph;
        World world = {};
        bool hasHiddenOrder = false;
    };

    struct Record {
        const Context *context;
        std::optional<Destination::CaptureId> capture;
        Clock past;
    };

    // A conflict that is a race unless a host function turns out to have waited for one of the two
    // steps.
    struct Suspicion {
        Report report;
        Stamp earlier;
        Stamp later;
    };

    Capturing *captureOf(const Destination &where);
    // Returns null where we know nothing of the order.
    World *worldOf(const Destination &where);
    Step advance(World &world, const StreamId &stream, const Site &site, const Clock &earlier = {});
    void take(World &world, const Step &step, std::span<const Touch> touches);
    void judge(const Accesses::Conflict &conflict, const Step &step, bool hasStream);
    void settleSuspicions();
    void giveGraph(gpuGraphExec_t instance, std::shared_ptr<Graph> graph);

    Reports &reports_;
    const Heap &heap_;
    std::atomic<bool> isStopped_{false};

    mutable Mutex<LockRank::checkerState> mutex_;
    World real_;
    std::map<Destination::CaptureId, Capturing> captures_;
    // The keys are graphs and their instances.
    std::map<const void *, std::shared_ptr<Graph>> graphs_;
    // It has the events whose last record we saw.
    std::unordered_map<const void *, Record> records_;
    std::set<const void *> unfollowed_;
    std::map<std::uint64_t, Stamp> hostCalls_; // These have not returned yet. The key is the time.
    std::vector<Suspicion> suspicions_;
};

} // namespace gpuabi::check
