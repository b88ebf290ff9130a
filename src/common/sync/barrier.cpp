#include "sync/barrier.hpp"

namespace gpuabi {
namespace {

// Visits the streams that we made in the context, and then its null stream.
template <class Visit>
void forEachKnownStream(const StreamTable &streams, Context &context, const Visit &visit) {
    for (const StreamTable::Entry &entry : streams.ownedIn(context)) {
        visit(Stream(entry.ref));
    }
    visit(Stream(StreamTable::legacyOf(context)));
}

// Returns false if the stream is capturing, since a wait or a query would then spoil the capture.
bool awaitUnlessCapturing(const Captures &captures, const Stream &stream) {
    // The wait may be long and must not hold up a capture, so only its target is fixed under the
    // lock.
    auto noBeginning = captures.putOffBeginnings();
    if (stream.isCapturing()) {
        return false;
    }
    if (stream.context().driver->traits.forgetsQueuedWork || !stream.isIdle()) {
        Fence end(stream);
        noBeginning.unlock();
        end.await();
        end.discard();
    }
    return true;
}

} // namespace

// Only the event shows the null stream's work, and only the wait for the stream spins or sleeps as
// the program has chosen.
void awaitTurn(const Stream &stream) {
    OwnedEvent marker = makeEvent(stream.context(), gpuEventDisableTiming);
    const auto relaxed = stream.context().relaxCaptureMode();
    stream.record(marker.get());
    stream.synchronize();
    synchronize(stream.context(), marker.get());
    marker.reset();
}

void awaitKnownStreams(const StreamTable &streams, const Captures &captures, Context &context) {
    const auto entered = context.enter();
    const auto relaxed = context.relaxCaptureMode();
    bool awaitedAll = true;
    forEachKnownStream(streams, context, [&](const Stream &stream) {
        awaitedAll = awaitUnlessCapturing(captures, stream) && awaitedAll;
    });
    if (!awaitedAll) {
        captures.awaitEarlierWork(context);
    }
}

// A vendor's free waits for every stream and spares captures, so a byte is allocated to be freed.
void awaitAllStreams(const StreamTable &streams, const Captures &captures, Context &context) {
    awaitKnownStreams(streams, captures, context);
    OwnedMemory decoy;
    try {
        decoy = allocateDevice(context, 1);
    } catch (const Error &error) {
        if (error.code() != gpuErrorMemoryAllocation) {
            throw;
        }
        context.synchronize();
    }
    decoy.reset();
}

void awaitContext(const StreamTable &streams, const Captures &captures, Context &context) {
    if (context.driver->traits.forgetsQueuedWork) {
        awaitKnownStreams(streams, captures, context);
    }
    context.synchronize();
}

// Later queries find an event at the end of each stream, and earlier ones are waited for.
void putWorkBeyondQueries(const StreamTable &streams, const Captures &captures, Context &context) {
    forEachKnownStream(streams, context, [&](const Stream &stream) {
        const auto noBeginning = captures.putOffBeginnings();
        if (!stream.isCapturing()) {
            // Each has its own, since using an event again may touch its earlier stream.
            OwnedEvent marker = makeEvent(context, gpuEventDisableTiming);
            stream.record(marker.get());
            marker.reset();
        }
    });
    captures.awaitQueries();
}

bool areKnownStreamsIdle(const StreamTable &streams, Context &context) {
    const auto relaxed = context.relaxCaptureMode();
    bool areIdle = true;
    forEachKnownStream(streams, context, [&](const Stream &stream) {
        areIdle = areIdle && !stream.isCapturing() && stream.isIdle();
    });
    return areIdle;
}

} // namespace gpuabi
