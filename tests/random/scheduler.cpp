#include "scheduler.hpp"

#include <ranges>

namespace programs {

Scheduler::Scheduler(Program &program, Dice &dice, int deviceCount)
    : program_(program), dice_(dice), threads_(program.threadCount),
      currentDevices_(program.threadCount), streams_(program.streams.size()),
      events_(program.eventDevices.size()), lastPeerCalls_(deviceCount) {}

void Scheduler::add(ThreadId thread, const Allocate &allocate) {
    buffers_[allocate.buffer].allocation =
        append(thread, program_.buffers[allocate.buffer].device, allocate);
}

// Only for the calls: the free itself must wait for the work that they have queued.
void Scheduler::add(ThreadId thread, const Free &free) {
    const BufferState buffer = std::move(buffers_.extract(free.buffer).mapped());
    for (const auto &past : std::views::reverse(buffer.uses)) {
        awaitCall(thread, past.call);
    }
    awaitCall(thread, buffer.allocation);
    append(thread, {}, free);
}

// Device memory may still be in use earlier in the stream, so its allocation counts as a write.
void Scheduler::add(ThreadId thread, const AllocateInStream &allocate) {
    const Buffer &buffer = program_.buffers[allocate.buffer];
    BufferState &state = buffers_[allocate.buffer];
    state.allocation = enqueue(thread, allocate.stream, allocate);
    if (buffer.kind == Buffer::Kind::device) {
        const Use whole{Region::row(allocate.buffer, 0, buffer.bytes), true};
        const Moment reached{actorOf(allocate.stream), streams_[allocate.stream].end};
        state.uses.push_back({whole, state.allocation, reached});
    }
}

void Scheduler::add(ThreadId thread, const FreeInStream &free) {
    const BufferState buffer = std::move(buffers_.extract(free.buffer).mapped());
    for (const auto &past : std::views::reverse(buffer.uses)) {
        awaitCall(thread, past.call);
        awaitOnStream(thread, free.stream, past.finish);
    }
    awaitCall(thread, buffer.allocation);
    enqueue(thread, free.stream, free);
}

void Scheduler::add(ThreadId thread, Store store) {
    const Region row = Region::row(store.buffer, store.offset, store.bytes.size());
    addOnHost(thread, {{row, true}}, {}, std::move(store));
}

void Scheduler::add(ThreadId thread, Compare compare) {
    const Region row = Region::row(compare.buffer, compare.offset, compare.expected.size());
    addOnHost(thread, {{row, false}}, {}, std::move(compare));
}

void Scheduler::add(ThreadId thread, const Copy &copy) {
    addTransfer(thread, copy.stream, copy.form, {{copy.target, true}, {copy.source, false}}, copy);
}

void Scheduler::add(ThreadId thread, const PeerCopy &peerCopy) {
    const Copy &copy = peerCopy.copy;
    const Uses uses{{copy.target, true}, {copy.source, false}};
    if (copy.form == Form::queued) {
        addTransfer(thread, copy.stream, copy.form, uses, peerCopy);
        return;
    }
    Clock implied;
    for (const Use &use : uses) {
        const StreamState &null =
            streams_[nullStreamOf(program_.buffers[use.region.buffer].device)];
        if (null.lastCall.precedes(threads_[thread])) {
            implied.join(null.end);
        }
    }
    addOnHost(thread, uses, implied, peerCopy);
}

void Scheduler::add(ThreadId thread, const Fill &fill) {
    addTransfer(thread, fill.stream, fill.form, {{fill.target, true}}, fill);
}

void Scheduler::add(ThreadId thread, const Pause &pause) {
    enqueue(thread, pause.stream, pause);
}

// The new stream carries on from the old one, so that the two can count as one actor.
void Scheduler::add(ThreadId thread, const RenewStream &renew) {
    const EventId event = addRecord(thread, renew.stream);
    StreamState &stream = streams_[renew.stream];
    stream.lastCall = append(thread, program_.streams[renew.stream].device, renew);
    stream.lastTransfer = {};
    addWait(thread, renew.stream, event);
}

void Scheduler::add(ThreadId thread, const RenewEvent &renew) {
    awaitCall(thread, events_[renew.event].lastCall);
    events_[renew.event] = {append(thread, program_.eventDevices[renew.event], renew), {}};
}

EventId Scheduler::addRecord(ThreadId thread, StreamId stream) {
    EventId event = 0;
    do {
        event = dice_.below(events_.size());
    } while (program_.eventDevices[event] != program_.streams[stream].device);
    awaitCall(thread, events_[event].lastCall);
    const Moment call = enqueue(thread, stream, Record{event, stream});
    events_[event] = {call, streams_[stream].end};
    return event;
}

void Scheduler::addPeerCall(ThreadId thread, int device, int owner, Action action) {
    awaitCall(thread, lastPeerCalls_[owner]);
    lastPeerCalls_[owner] = append(thread, device, std::move(action));
}

StreamId Scheduler::nullStreamOf(int device) const {
    const auto found = std::ranges::find_if(program_.streams, [device](const Stream &stream) {
        return stream.kind == Stream::Kind::null && stream.device == device;
    });
    return found - program_.streams.begin();
}

// For an action that has finished when its call returns. It waits for `implied` by itself.
void Scheduler::addOnHost(ThreadId thread, const Uses &uses, const Clock &implied, Action action) {
    for (const Use &use : uses) {
        for (const Moment &conflict : conflictsOf(thread, use)) {
            if (!conflict.precedes(implied)) {
                awaitOnHost(thread, conflict);
            }
        }
    }
    threads_[thread].join(implied);
    const Moment call = append(thread, {}, std::move(action));
    for (const Use &use : uses) {
        buffers_[use.region.buffer].uses.push_back({use, call, call});
    }
}

void Scheduler::addTransfer(ThreadId thread, StreamId stream, Form form, const Uses &uses,
                            Action action) {
    StreamState &state = streams_[stream];
    awaitCall(thread, state.lastCall);
    const Clock implied = impliedByNullStream(thread, stream);
    for (const Use &use : uses) {
        for (const Moment &conflict : conflictsOf(thread, use)) {
            if (isPageable(use)) {
                awaitOnHost(thread, conflict);
            } else if (!conflict.precedes(implied)) {
                awaitOnStream(thread, stream, conflict);
            }
        }
    }
    state.end.join(implied);
    Moment call = enqueue(thread, stream, std::move(action));
    state.lastTransfer = state.end;
    if (form == Form::waiting) {
        threads_[thread].join(state.end);
        call.clock = threads_[thread];
    }
    for (const Use &use : uses) {
        const bool endsWithCall = form == Form::waiting || isPageable(use);
        buffers_[use.region.buffer].uses.push_back(
            {use, call, endsWithCall ? call : Moment{actorOf(stream), state.end}});
    }
}

// A device's null stream and its blocking streams wait for each other's earlier work.
Clock Scheduler::impliedByNullStream(ThreadId thread, StreamId stream) const {
    const Stream &mine = program_.streams[stream];
    Clock implied;
    for (StreamId id = 0; id < streams_.size(); ++id) {
        const Stream &other = program_.streams[id];
        const auto [first, second] = std::minmax(mine.kind, other.kind);
        if (mine.device == other.device && first == Stream::Kind::null &&
            second == Stream::Kind::blocking && streams_[id].lastCall.precedes(threads_[thread])) {
            implied.join(streams_[id].lastTransfer);
        }
    }
    return implied;
}

bool Scheduler::isPageable(const Use &use) const {
    return program_.buffers[use.region.buffer].kind == Buffer::Kind::pageable;
}

// Newest first, since a wait for that one often covers the others.
std::vector<Moment> Scheduler::conflictsOf(ThreadId thread, const Use &use) {
    const BufferState &buffer = buffers_.at(use.region.buffer);
    awaitCall(thread, buffer.allocation);
    std::vector<Moment> conflicts;
    for (const auto &past : std::views::reverse(buffer.uses)) {
        if ((use.writes || past.use.writes) && use.region.overlaps(past.use.region)) {
            conflicts.push_back(past.finish);
        }
    }
    return conflicts;
}

void Scheduler::awaitOnHost(ThreadId thread, const Moment &moment) {
    if (isThread(moment.actor) || moment.precedes(threads_[thread])) {
        awaitCall(thread, moment);
        return;
    }
    const StreamId id = streamOf(moment.actor);
    const Stream &stream = program_.streams[id];
    const Patience patience = dice_.oneIn(4) ? Patience::polls : Patience::blocks;
    if (stream.kind == Stream::Kind::perThread ? stream.thread != thread : dice_.oneIn(2)) {
        const EventId event = eventAfter(moment);
        awaitCall(thread, events_[event].lastCall);
        threads_[thread].join(events_[event].record);
        events_[event].lastCall = append(thread, {}, AwaitEvent{event, patience});
        return;
    }
    awaitCall(thread, streams_[id].lastCall);
    if (dice_.oneIn(8)) {
        awaitDevice(thread, stream.device);
        return;
    }
    threads_[thread].join(streams_[id].end);
    streams_[id].lastCall = append(thread, deviceToName(id), AwaitStream{id, patience});
}

void Scheduler::awaitOnStream(ThreadId thread, StreamId stream, const Moment &moment) {
    if (moment.precedes(streams_[stream].end) || moment.precedes(threads_[thread])) {
        return;
    }
    if (isThread(moment.actor) || dice_.oneIn(12)) {
        awaitOnHost(thread, moment);
    } else {
        addWait(thread, stream, eventAfter(moment));
    }
}

void Scheduler::awaitDevice(ThreadId thread, int device) {
    const Clock before = threads_[thread];
    for (StreamId id = 0; id < streams_.size(); ++id) {
        if (program_.streams[id].device == device && streams_[id].lastCall.precedes(before)) {
            threads_[thread].join(streams_[id].end);
        }
    }
    append(thread, device, AwaitDevice{});
}

void Scheduler::awaitCall(ThreadId thread, const Moment &call) {
    if (!call.precedes(threads_[thread])) {
        threads_[thread].join(call.clock);
        append(thread, {}, AwaitThread{call.actor, call.clock[call.actor]});
    }
}

// The stream's earliest record since the moment, which orders the least. Failing that, a new one.
EventId Scheduler::eventAfter(const Moment &moment) {
    std::optional<EventId> best;
    for (EventId id = 0; id < events_.size(); ++id) {
        const Clock &record = events_[id].record;
        if (moment.precedes(record) &&
            (!best || record[moment.actor] < events_[*best].record[moment.actor])) {
            best = id;
        }
    }
    const StreamId stream = streamOf(moment.actor);
    return best ? *best : addRecord(streams_[stream].lastCall.actor, stream);
}

void Scheduler::addWait(ThreadId thread, StreamId stream, EventId event) {
    awaitCall(thread, events_[event].lastCall);
    events_[event].lastCall = enqueue(thread, stream, Wait{stream, event});
    streams_[stream].end.join(events_[event].record);
}

// Returns the moment of the call. That of the work is the stream's new end.
Moment Scheduler::enqueue(ThreadId thread, StreamId stream, Action action) {
    StreamState &state = streams_[stream];
    awaitCall(thread, state.lastCall);
    state.end.join(threads_[thread]);
    state.end.advance(actorOf(stream));
    state.lastCall = append(thread, deviceToName(stream), std::move(action));
    return state.lastCall;
}

// Where the current device should not matter, it changes now and then.
Moment Scheduler::append(ThreadId thread, std::optional<int> device, Action action) {
    int &current = currentDevices_[thread];
    if (device || dice_.oneIn(4)) {
        current = device ? *device : static_cast<int>(dice_.below(lastPeerCalls_.size()));
    }
    program_.steps.push_back({thread, current, std::move(action)});
    threads_[thread].advance(thread);
    return {thread, threads_[thread]};
}

// The device that must be current for the stream's handle to mean this stream.
std::optional<int> Scheduler::deviceToName(StreamId stream) const {
    const Stream &named = program_.streams[stream];
    return named.isCreated() ? std::nullopt : std::optional(named.device);
}

} // namespace programs
