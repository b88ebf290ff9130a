// Appends steps to a program, and ahead of each the waits that it needs.
//
// It tracks all the order that the library's documentation promises, and adds a wait only between
// two steps that conflict and are not ordered yet. So a wait that the library omits is a race.
#pragma once

#include "clock.hpp"
#include "dice.hpp"
#include "program.hpp"

#include <map>
#include <optional>

namespace programs {

class Scheduler {
public:
    // The program has its threads, streams and events already.
    Scheduler(Program &program, Dice &dice, int deviceCount);

    void add(ThreadId thread, const Allocate &allocate);
    void add(ThreadId thread, const Free &free);
    void add(ThreadId thread, const AllocateInStream &allocate);
    void add(ThreadId thread, const FreeInStream &free);
    void add(ThreadId thread, Store store);
    void add(ThreadId thread, Compare compare);
    void add(ThreadId thread, const Copy &copy);
    void add(ThreadId thread, const PeerCopy &peerCopy);
    void add(ThreadId thread, const Fill &fill);
    void add(ThreadId thread, const Pause &pause);
    void add(ThreadId thread, const RenewStream &renew);
    void add(ThreadId thread, const RenewEvent &renew);
    // Records one of the device's events.
    EventId addRecord(ThreadId thread, StreamId stream);
    // An action that reads or changes the owner's peer list.
    void addPeerCall(ThreadId thread, int device, int owner, Action action);

    [[nodiscard]] StreamId nullStreamOf(int device) const;

private:
    struct Use {
        Region region;
        bool writes;
    };
    using Uses = std::vector<Use>;

    struct PastUse {
        Use use;
        Moment call;   // when the call returned
        Moment finish; // when the memory was done with
    };
    struct BufferState {
        Moment allocation;
        std::vector<PastUse> uses;
    };
    // Threads take turns at a stream or an event, so that the order of their calls is known.
    struct StreamState {
        Moment lastCall;
        Clock end;
        Clock lastTransfer;
    };
    struct EventState {
        Moment lastCall;
        Clock record;
    };

    void addOnHost(ThreadId thread, const Uses &uses, const Clock &implied, Action action);
    void addTransfer(ThreadId thread, StreamId stream, Form form, const Uses &uses, Action action);
    [[nodiscard]] Clock impliedByNullStream(ThreadId thread, StreamId stream) const;
    [[nodiscard]] bool isPageable(const Use &use) const;
    std::vector<Moment> conflictsOf(ThreadId thread, const Use &use);

    void awaitOnHost(ThreadId thread, const Moment &moment);
    void awaitOnStream(ThreadId thread, StreamId stream, const Moment &moment);
    void awaitDevice(ThreadId thread, int device);
    void awaitCall(ThreadId thread, const Moment &call);
    EventId eventAfter(const Moment &moment);
    void addWait(ThreadId thread, StreamId stream, EventId event);

    Moment enqueue(ThreadId thread, StreamId stream, Action action);
    Moment append(ThreadId thread, std::optional<int> device, Action action);

    [[nodiscard]] bool isThread(Actor actor) const { return actor < threads_.size(); }
    [[nodiscard]] Actor actorOf(StreamId stream) const { return threads_.size() + stream; }
    [[nodiscard]] StreamId streamOf(Actor actor) const { return actor - threads_.size(); }
    [[nodiscard]] std::optional<int> deviceToName(StreamId stream) const;

    Program &program_;
    Dice &dice_;
    std::vector<Clock> threads_;
    std::vector<int> currentDevices_;
    std::vector<StreamState> streams_;
    std::vector<EventState> events_;
    std::map<BufferId, BufferState> buffers_;
    std::vector<Moment> lastPeerCalls_; // by owner
};

} // namespace programs
