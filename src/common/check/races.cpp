#include "check/races.hpp"

namespace gpuabi::check {
namespace {

using Use = Touch::Use;

constexpr std::size_t mostSuspicions = 64;

bool isBorrowed(const StreamId &stream) {
    return stream.kind == StreamId::Kind::borrowed;
}

void name(Report &report, const Touch &touch, const Step &step, bool hasStream) {
    constexpr std::array actions{"reads it", "writes it", "passes it to a kernel", "allocates it",
                                 "frees it"};
    report.name(*step.site, concat(actions.at(static_cast<std::size_t>(touch.use)),
                                   hasStream ? " in " + step.stream.name() : " at once"));
    if (touch.captured != nullptr) {
        report.name(*touch.captured, "put that into the graph");
    }
}

} // namespace

Races::Capturing *Races::captureOf(const Destination &where) {
    const auto found = where.capture ? captures_.find(*where.capture) : captures_.end();
    return found == captures_.end() ? nullptr : &found->second;
}

Races::World *Races::worldOf(const Destination &where) {
    if (Capturing *capturing = captureOf(where)) {
        capturing->hasHiddenOrder = capturing->hasHiddenOrder || isBorrowed(where.stream);
        return capturing->hasHiddenOrder ? nullptr : &capturing->world;
    }
    if (!where.capture && isBorrowed(where.stream)) {
        // A borrowed stream may be ordered after the null stream, and its owner may wait for it
        // unseen. So whatever it could follow counts as ended.
        real_.timelines.noteOver(real_.timelines.endOf(where.stream));
    }
    return where.capture || isBorrowed(where.stream) ? nullptr : &real_;
}

Step Races::advance(World &world, const StreamId &stream, const Site &site, const Clock &earlier) {
    const Stamp stamp = world.timelines.advance(stream);
    world.timelines.putAfter(stamp, earlier);
    const Clock &past = world.timelines.pastOf(stamp);
    const bool isHeld = &world == &real_ && std::ranges::any_of(hostCalls_, [&](const auto &call) {
        return past.covers(call.second);
    });
    return {&site, stream, stamp, isHeld};
}

// Checks a step's touches and records them. One report is enough for a step.
void Races::take(World &world, const Step &step, std::span<const Touch> touches) {
    if (const auto conflict = world.accesses.conflictOf(touches, step.stamp)) {
        judge(*conflict, step, true);
    }
    for (const Touch &touch : touches) {
        if (touch.use == Use::frees) {
            world.accesses.forget(touch.memory);
        } else {
            world.accesses.add(touch, step);
        }
    }
}

void Races::judge(const Accesses::Conflict &conflict, const Step &step, bool hasStream) {
    if (isStopped_) {
        return;
    }
    const Accesses::Access &earlier = *conflict.earlier;
    const Touch &touch = *conflict.later;
    const bool frees = touch.use == Use::frees;
    Report report(frees ? "use after free" : "race",
                  frees ? concat("the memory at ", pointerTo(conflict.byte),
                                 " is freed, and work that uses it is not ordered before that")
                        : concat("two streams touch the byte at ", pointerTo(conflict.byte),
                                 " with no order between them"));
    name(report, earlier.touch, earlier.step, true);
    name(report, touch, step, hasStream);
    if (const BlockPtr block = heap_.liveAround(conflict.byte);
        block && !frees && earlier.touch.use != Use::allocates) {
        block->nameIn(report);
    }
    report.advise(hasStream ? "Record an event after the first, and have the second's stream wait."
                            : "Wait for the work first, or use gpuFreeAsync.");

    if (!hasStream || (!earlier.step.isHeld && !step.isHeld)) {
        reports_.add(report);
        return;
    }
    const auto isRepeat = [&](const Suspicion &each) { return each.report.key() == report.key(); };
    if (suspicions_.size() < mostSuspicions && std::ranges::none_of(suspicions_, isRepeat)) {
        suspicions_.push_back({std::move(report), earlier.step.stamp, step.stamp});
        settleSuspicions();
    }
}

// A host function may wait for another thread, and so for any work that the host has seen end. A
// suspicion is dropped if either step has been seen to end, and is reported once all earlier host
// functions have returned.
void Races::settleSuspicions() {
    const std::uint64_t oldestCall = hostCalls_.empty() ? UINT64_MAX : hostCalls_.begin()->first;
    std::erase_if(suspicions_, [&](const Suspicion &each) {
        if (real_.timelines.isOver(each.earlier) || real_.timelines.isOver(each.later)) {
            return true;
        }
        if (oldestCall > each.later.time) {
            reports_.add(each.report);
        }
        return oldestCall > each.later.time;
    });
}

void Races::add(const Destination &where, const Site &site, std::span<const Touch> touches) {
    const std::lock_guard lock(mutex_);
    if (World *world = worldOf(where)) {
        take(*world, advance(*world, where.stream, site), touches);
    }
    if (Capturing *capturing = captureOf(where)) {
        for (const Touch &touch : touches) {
            capturing->graph->touches[touch.memory].emplace_back(touch).captured = &site;
        }
    }
}

// If the stream is idle, the memory has no earlier use that other streams would have to wait for.
void Races::allocate(const Destination &where, const Site &site, const Touch &whole) {
    const std::lock_guard lock(mutex_);
    if (World *world = worldOf(where); world != nullptr && !world->timelines.isIdle(where.stream)) {
        world->accesses.add(whole, advance(*world, where.stream, site));
    }
}

void Races::freeIn(const Destination &where, const Site &site, const Touch &whole) {
    const std::lock_guard lock(mutex_);
    if (World *world = worldOf(where)) {
        take(*world, advance(*world, where.stream, site), {&whole, 1});
    }
    if (Capturing *capturing = captureOf(where)) {
        capturing->graph->touches.erase(whole.memory);
    }
}

void Races::freeAtOnce(const Site &site, const Touch &whole) {
    const std::lock_guard lock(mutex_);
    if (const auto conflict = real_.accesses.conflictOf({&whole, 1}, std::nullopt)) {
        judge(*conflict, {&site, {}, {}, false}, false);
    }
    real_.accesses.forget(whole.memory);
}

// The free has waited for each context that used the memory.
void Races::freeAfterUsers(const Memory &memory) {
    const std::lock_guard lock(mutex_);
    for (const Step &use : real_.accesses.forget(memory)) {
        real_.timelines.noteOver(real_.timelines.endOfAll(
            [&](const StreamId &stream) { return stream.context == use.stream.context; }));
    }
}

void Races::record(const Destination &where, gpuEvent_t event, bool isShared) {
    const std::lock_guard lock(mutex_);
    World *world = worldOf(where);
    if (world == nullptr) {
        records_.erase(event);
        return;
    }
    const Clock &past = world->timelines.pastOf(world->timelines.advance(where.stream));
    if (isShared) {
        world->timelines.noteOver(past);
        records_.erase(event);
        return;
    }
    if (unfollowed_.contains(event)) {
        return;
    }
    Record &record = records_[event];
    record.context = where.stream.context;
    record.capture = where.capture;
    record.past = past;
}

// An event whose record we did not see may stand for anything that has been queued.
void Races::wait(const Destination &where, gpuEvent_t event) {
    const std::lock_guard lock(mutex_);
    const auto record = records_.find(event);
    const bool isKnown = record != records_.end() && record->second.capture == where.capture;
    if (Capturing *capturing = captureOf(where); capturing != nullptr && !isKnown) {
        capturing->graph->waitsForOthers = capturing->hasHiddenOrder = true;
    }
    if (World *world = worldOf(where)) {
        Timelines &timelines = world->timelines;
        const Stamp step = timelines.advance(where.stream);
        isKnown ? timelines.putAfter(step, record->second.past)
                : timelines.putAfter(step, timelines.endOfAll());
    } else if (!where.capture) {
        real_.timelines.noteOver(isKnown ? record->second.past : real_.timelines.endOfAll());
    }
}

void Races::follow(const StreamId &waiter, const StreamId &awaited) {
    const std::lock_guard lock(mutex_);
    Timelines &timelines = real_.timelines;
    const Clock earlier = timelines.pastOf(timelines.advance(awaited));
    timelines.putAfter(timelines.advance(waiter), earlier);
}

void Races::noteOver(const StreamId &stream) {
    const std::lock_guard lock(mutex_);
    Timelines &timelines = real_.timelines;
    timelines.noteOver(isBorrowed(stream) ? timelines.endOfAll() : timelines.endOf(stream));
}

void Races::noteOver(gpuEvent_t event) {
    const std::lock_guard lock(mutex_);
    const auto record = records_.find(event);
    if (record != records_.end() && !record->second.capture) {
        real_.timelines.noteOver(record->second.past);
    } else {
        real_.timelines.noteOver(real_.timelines.endOfAll());
    }
}

void Races::noteOver(const Context &context) {
    const std::lock_guard lock(mutex_);
    real_.timelines.noteOver(real_.timelines.endOfAll(
        [&](const StreamId &stream) { return stream.context == &context; }));
}

void Races::noteAllOver() {
    const std::lock_guard lock(mutex_);
    real_.timelines.noteOver(real_.timelines.endOfAll());
}

std::optional<Races::HostCall> Races::addHostCall(const Destination &where) {
    const std::lock_guard lock(mutex_);
    if (Capturing *capturing = captureOf(where)) {
        capturing->graph->callsHost = capturing->hasHiddenOrder = true;
    }
    if (worldOf(where) != &real_) {
        return std::nullopt;
    }
    Clock past = real_.timelines.endOf(where.stream);
    const Stamp stamp = real_.timelines.advance(where.stream);
    hostCalls_.emplace(stamp.time, stamp);
    return HostCall{stamp, std::move(past)};
}

void Races::noteStart(const HostCall &call) {
    const std::lock_guard lock(mutex_);
    real_.timelines.noteOver(call.past);
}

void Races::noteReturn(Stamp call) {
    const std::lock_guard lock(mutex_);
    hostCalls_.erase(call.time);
    settleSuspicions();
}

void Races::beginCapture(const Destination &origin) {
    const std::lock_guard lock(mutex_);
    if (origin.capture) {
        Capturing &capturing = captures_[*origin.capture];
        capturing.origin = origin.stream;
        capturing.graph = std::make_shared<Graph>(Graph{origin.stream.context});
    }
}

void Races::endCapture(const StreamId &origin, gpuGraph_t graph) {
    const std::lock_guard lock(mutex_);
    const auto ended = std::ranges::find_if(captures_, [&](const auto &entry) {
        const StreamId &each = entry.second.origin;
        return each.context == origin.context && each.identity == origin.identity;
    });
    if (ended == captures_.end()) {
        return;
    }
    const auto capturing = captures_.extract(ended);
    if (graph != nullptr) {
        graphs_[graph] = capturing.mapped().graph;
    }
}

void Races::instantiate(gpuGraph_t graph, gpuGraphExec_t instance) {
    const std::lock_guard lock(mutex_);
    if (const auto known = graphs_.find(graph); known != graphs_.end()) {
        giveGraph(instance, known->second);
    }
}

void Races::define(gpuGraphExec_t instance, const Context *context, const Site &site,
                   std::span<const Touch> touches) {
    const auto graph = std::make_shared<Graph>(Graph{context});
    for (const Touch &touch : touches) {
        graph->touches[touch.memory].emplace_back(touch).captured = &site;
    }
    const std::lock_guard lock(mutex_);
    giveGraph(instance, graph);
}

// A changed instance's launches still follow its earlier ones.
void Races::giveGraph(gpuGraphExec_t instance, std::shared_ptr<Graph> graph) {
    std::shared_ptr<Graph> &entry = graphs_[instance];
    if (entry) {
        graph->lastLaunch = real_.timelines.endOfAll();
    }
    entry = std::move(graph);
}

std::vector<Races::Named> Races::memoryOf(gpuGraphExec_t instance) const {
    const std::lock_guard lock(mutex_);
    std::vector<Named> named;
    if (const auto known = graphs_.find(instance); known != graphs_.end()) {
        for (const auto &[memory, touches] : known->second->touches) {
            const bool isGiven =
                std::ranges::find(touches, Use::isGiven, &Touch::use) != touches.end();
            named.push_back({memory.base, touches.front().captured, isGiven});
        }
    }
    return named;
}

// A graph's launch counts as one step. Launches of one graph follow each other, whatever their
// streams.
std::optional<Stamp> Races::launch(const StreamId &stream, const Site &site,
                                   gpuGraphExec_t instance) {
    const std::lock_guard lock(mutex_);
    Timelines &timelines = real_.timelines;
    const auto known = graphs_.find(instance);
    Graph *graph = known == graphs_.end() ? nullptr : known->second.get();
    if (worldOf({stream, {}}) == nullptr) {
        timelines.noteOver(graph != nullptr ? graph->lastLaunch : timelines.endOfAll());
        return std::nullopt;
    }
    const Clock earlier =
        graph == nullptr || graph->waitsForOthers ? timelines.endOfAll() : graph->lastLaunch;
    const Step step = advance(real_, stream, site, earlier);
    if (graph == nullptr || graph->callsHost) {
        // We cannot tell which of the graph's work comes before its host functions, so all of it
        // counts as ended.
        timelines.noteOver(timelines.pastOf(step.stamp));
        const Stamp end = timelines.advance(stream);
        hostCalls_.emplace(end.time, end);
        return end;
    }
    for (const auto &[memory, touches] : graph->touches) {
        take(real_, step, touches);
    }
    graph->lastLaunch = timelines.pastOf(step.stamp);
    return std::nullopt;
}

void Races::noteNew(const StreamId &stream) {
    const std::lock_guard lock(mutex_);
    real_.timelines.disown(stream);
}

void Races::forgetCaptureIn(gpuStream_t origin) {
    const std::lock_guard lock(mutex_);
    std::erase_if(captures_,
                  [&](const auto &entry) { return entry.second.origin.handle == origin; });
}

void Races::forgetEvent(gpuEvent_t event) {
    const std::lock_guard lock(mutex_);
    records_.erase(event);
    unfollowed_.erase(event);
}

void Races::stopFollowing(gpuEvent_t event) {
    const std::lock_guard lock(mutex_);
    records_.erase(event);
    unfollowed_.insert(event);
}

void Races::forgetGraph(const void *graphOrInstance) {
    const std::lock_guard lock(mutex_);
    graphs_.erase(graphOrInstance);
}

void Races::forget(const Context &context) {
    noteOver(context);
    const std::lock_guard lock(mutex_);
    std::erase_if(records_, [&](const auto &entry) { return entry.second.context == &context; });
    std::erase_if(graphs_, [&](const auto &entry) { return entry.second->context == &context; });
    std::erase_if(captures_,
                  [&](const auto &entry) { return entry.second.origin.context == &context; });
}

} // namespace gpuabi::check
