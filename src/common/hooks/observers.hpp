// How the trace, the checker and GPUABI_SYNC learn what the program does. The body of each call is
// compiled twice: with Unobserved, whose hooks compile to nothing, and with Observers.
#pragma once

#include "address/allocations.hpp"
#include "hooks/work.hpp"
#include "stream/failed_waits.hpp"

#include <type_traits>

namespace gpuabi {

// A call of the program's that is under way on this thread.
class ApiCall {
public:
    ApiCall(const char *name, const void *returnAddress)
        : name(name), returnAddress_(returnAddress) {}

    // Gives the innermost call. It is null outside a call, and whenever nothing observes.
    static const ApiCall *current();

    // Gives the address in the program that the call returns to, or null if that cannot be found.
    // It may be asked only during the call.
    const void *caller() const;

    const char *name; // With gpuCallNative it is the program's own text, which may not last.
    gpuError_t result = gpuErrorUnknown;

private:
    friend class ObserverList;

    const void *returnAddress_;
    const ApiCall *outer_ = nullptr;
};

// What the caller's thread waits for, or asks about.
struct Awaited {
    enum class Kind { stream, event, context };

    static Awaited of(const Stream &stream) { return {Kind::stream, stream}; }
    static Awaited of(Context &context) {
        return {Kind::context, Stream(StreamTable::legacyOf(context))};
    }
    static Awaited of(Context &context, gpuEvent_t event) {
        return {Kind::event, Stream(StreamTable::legacyOf(context)), event};
    }

    Awaited inQuery() const { return {kind, stream, event, false}; }

    Kind kind;
    Stream stream; // For the other kinds, only its context counts.
    gpuEvent_t event = nullptr;
    bool blocks = true;
};

// Memory that the program has got from us, or registered. It is not empty.
struct Acquired {
    void *address;
    std::size_t bytes;
    Allocation::Kind kind;
    Context *context;
    std::optional<Stream> stream = {}; // Of a call that is ordered in one.
    std::size_t pooledGuardBytes = 0;  // Plain memory has them in its shape.
};

// A free of a pointer that is not null, but may be wrong in any other way.
struct FreeRequest {
    // gpuFree waits for the memory's users, gpuFreeAsync is ordered in a stream, and with the last
    // the program vouches that the memory is idle.
    enum class Timing { afterUsers, inStream, atOnce };

    void *address;
    Timing timing;
    std::optional<Stream> stream = {};
};

// An observer is told what the program does, on the thread that does it and with no lock held. It
// is not told what the library does for itself. An exception from a method that may throw fails the
// program's call.
class Observer {
public:
    // Whatever an observer wants handed from the first of a pair of methods to the second.
    using Note = void *;
    using ForEachWork = std::function<void(const std::function<void(const Work &)> &)>;

    virtual ~Observer() = default;

    virtual void entered(const ApiCall &) noexcept {}
    virtual void left(const ApiCall &) noexcept {}
    // The vendors still work. No call is admitted any more, but other threads may be inside one.
    virtual void exiting() noexcept {}

    // The first is followed by one of the others. Refused work may have been queued in part.
    virtual Note queueing(const Work &) noexcept { return nullptr; }
    virtual void queued(const Work &, Note) {}
    virtual void refused(const Work &, Note) noexcept {}

    // These surround a synchronize, a query, or the end of a blocking copy or fill. If the wait is
    // `over`, all the work that was queued before `awaiting` has ended.
    virtual Note awaiting(const Awaited &) noexcept { return nullptr; }
    virtual void awaited(const Awaited &, Note, bool /*over*/) noexcept {}

    virtual void acquired(const Acquired &) noexcept {}
    virtual Note releasing(const FreeRequest &) noexcept { return nullptr; }
    virtual void released(const FreeRequest &, Note, bool /*succeeded*/) noexcept {}

    // These follow a success.
    virtual void eventRecorded(const Stream &, gpuEvent_t) noexcept {}
    // From now on a graph's launch may record the event.
    virtual void graphWillRecord(gpuEvent_t) noexcept {}
    virtual void streamWaits(const Stream &, gpuEvent_t) noexcept {}
    virtual void streamCreated(const Stream &, unsigned /*flags*/) noexcept {}
    virtual void captureBegan(const Stream &) noexcept {}
    // This is for a graph that a capture gave, and that has no other nodes.
    virtual void graphInstantiated(gpuGraph_t, gpuGraphExec_t) noexcept {}
    // This tells the work of any other new instance, and of one that has changed. A captured part
    // appears as the launch of a graph.
    virtual void instanceDefined(gpuGraphExec_t, const Context *, const ForEachWork &) noexcept {}
    // A captured node is about to change. The graph may be null.
    virtual void captureChanged(gpuGraph_t) noexcept {}
    // The graph is null if the call failed.
    virtual void captureEnded(const Stream &, gpuGraph_t) noexcept {}

    // These come first, since another thread may be given the same value at once. The handle has
    // not been checked. A context's end is announced by ContextTable.
    virtual void destroyingStream(gpuStream_t) noexcept {}
    virtual void destroyingEvent(gpuEvent_t) noexcept {}
    virtual void destroyingGraph(gpuGraph_t) noexcept {}
    virtual void destroyingInstance(gpuGraphExec_t) noexcept {}

    // The program names this address for a copy, in a call that may refuse it before there is any
    // Work.
    virtual void naming(const void *) noexcept {}
    // These addresses are now those of another process's memory, or of a range for virtual memory.
    virtual void imported(const void *) noexcept {}
    virtual void reserved(const void *, std::size_t /*bytes*/) noexcept {}
    // The event was found complete by a call that is not a query of it.
    virtual void foundComplete(gpuEvent_t) noexcept {}
    // A call has succeeded that waits for work, and does not say for which.
    virtual void mayHaveWaited() noexcept {}

    // One of the program's own ranges has ended. This comes outside any call.
    virtual void rangeEnded(std::string_view /*name*/,
                            std::chrono::steady_clock::time_point /*beginning*/) noexcept {}

    // These follow `exiting`, for calls that then have nothing left to do.
    virtual void freedAtExit(const void *) noexcept {}
    virtual void contextEndedAtExit() noexcept {}

    // These give how many guard bytes the observer wants after each allocation, and how many such
    // bytes it has in a device's pools.
    virtual std::uint32_t guardBytes() const noexcept { return 0; }
    virtual std::size_t pooledGuardBytes(const Device &) const noexcept { return 0; }
};

// Owns the observers. The first is innermost: it is told last before a step, and first after it.
class ObserverList {
public:
    static constexpr std::size_t capacity = 4;
    using Notes = std::array<Observer::Note, capacity>;

    // This is called only during start-up. It ignores null.
    void add(std::unique_ptr<Observer> observer);
    bool isEmpty() const { return count_ == 0; }

    void enter(ApiCall &call) const noexcept;
    void leave(const ApiCall &call) const noexcept;

    Notes before(const Work &work) const noexcept;
    Notes before(const Awaited &awaited) const noexcept;
    Notes before(const FreeRequest &release) const noexcept;
    void after(const Work &work, const Notes &notes, bool succeeded) const;
    void after(const Awaited &awaited, const Notes &notes, bool succeeded) const noexcept;
    void after(const FreeRequest &release, const Notes &notes, bool succeeded) const noexcept;

    std::span<const std::unique_ptr<Observer>> all() const { return {observers_.data(), count_}; }

private:
    template <class Subject>
    Notes collect(Observer::Note (Observer::*method)(const Subject &) noexcept,
                  const Subject &subject) const noexcept;

    std::array<std::unique_ptr<Observer>, capacity> observers_;
    std::size_t count_ = 0;
};

// The hooks of a call that nothing observes. The compiler leaves nothing of them.
class Unobserved {
public:
    template <class Method, class... Arguments>
    void tell(Method, const Arguments &...) const {}

    template <class Describe, class Step>
    bool around(const Describe &describe, const Step &step) const {
        if constexpr (std::is_void_v<decltype(step())>) {
            step();
        } else if (!step()) {
            return false;
        }
        if constexpr (std::is_same_v<decltype(describe()), Awaited>) {
            FailedWaits::report(describe().stream.context());
        }
        return true;
    }

    void synchronize(const Stream &stream) const {
        stream.synchronize();
        FailedWaits::report(stream.context());
    }

    template <class Allocate>
    void *withGuard(const Allocate &allocate) const {
        return allocate(0);
    }
    std::size_t pooledGuardBytes(const Device &) const { return 0; }
};

// The hooks of an observed call. They pass arguments by value, since a variable whose address
// escaped here would be kept in memory in the unobserved call too.
class Observers {
public:
    explicit Observers(const ObserverList &list) : list_(list) {}

    template <class Method, class... Arguments>
    void tell(Method method, Arguments... arguments) const {
        for (const auto &observer : list_.all()) {
            (*observer.*method)(arguments...);
        }
    }

    // Runs a step between a pair of methods. `describe` gives its Work, Awaited or FreeRequest. The
    // step fails by throwing, or for a query by returning false.
    template <class Describe, class Step>
    bool around(const Describe &describe, const Step &step) const {
        const auto subject = describe();
        const ObserverList::Notes notes = list_.before(subject);
        bool succeeded = false;
        try {
            succeeded = Unobserved().around(describe, step);
        } catch (...) {
            list_.after(subject, notes, false);
            throw;
        }
        list_.after(subject, notes, succeeded);
        return succeeded;
    }

    void synchronize(const Stream &stream) const {
        around([&] { return Awaited::of(stream); }, [&] { stream.synchronize(); });
    }

    // Runs an allocation with the size of a guard, and with 0 if there is no room for that.
    template <class Allocate>
    void *withGuard(const Allocate &allocate) const {
        if (const std::uint32_t bytes = guardBytes(); bytes > 0) {
            try {
                return allocate(bytes);
            } catch (const Error &error) {
                if (error.code() != gpuErrorMemoryAllocation) {
                    throw;
                }
            }
        }
        return allocate(0);
    }
    std::size_t pooledGuardBytes(const Device &device) const;

private:
    std::uint32_t guardBytes() const;

    const ObserverList &list_;
};

} // namespace gpuabi
