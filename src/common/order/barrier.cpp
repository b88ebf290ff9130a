#include "order/barrier.hpp"

#include <algorithm>

namespace gpuabi {
namespace {

void awaitUnlessCapturing(const Queue &queue) {
    if (!queue.isCapturing()) {
        queue.synchronize();
    }
}

} // namespace

// Only the event shows the null stream's work, and only the wait for the stream spins or sleeps as
// the program has chosen.
void awaitTurn(const Queue &user) {
    OwnedEvent marker = makeEvent(user.context(), gpuEventDisableTiming);
    const auto spared = user.context().spareCaptures();
    user.record(marker.get());
    user.synchronize();
    synchronize(user.context(), marker.get());
    marker.reset();
}

void awaitKnownStreams(const Streams &streams, Context &context) {
    const auto entered = context.enter();
    const auto spared = context.spareCaptures();
    for (const Streams::Entry &stream : streams.ownedIn(context)) {
        awaitUnlessCapturing(Queue(stream.ref));
    }
    awaitUnlessCapturing(Queue(Streams::legacyOf(context)));
}

// A vendor's free waits for every stream and spares captures, so a byte is allocated to be freed.
void awaitAllStreams(const Streams &streams, Context &context) {
    awaitKnownStreams(streams, context);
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

bool areKnownStreamsIdle(const Streams &streams, Context &context) {
    const auto spared = context.spareCaptures();
    const auto isIdle = [](const StreamRef &stream) {
        return !Queue(stream).isCapturing() && Queue(stream).isIdle();
    };
    return std::ranges::all_of(streams.ownedIn(context), isIdle, &Streams::Entry::ref) &&
           isIdle(Streams::legacyOf(context));
}

void awaitOtherNullStreams(const Queue &user, std::initializer_list<Context *> contexts) {
    for (Context *context : contexts) {
        if (context != nullptr && context != &user.context()) {
            Queue(Streams::legacyOf(*context)).synchronize();
        }
    }
}

} // namespace gpuabi
