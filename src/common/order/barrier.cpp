#include "order/barrier.hpp"

#include "order/queue.hpp"

#include <thread>

namespace gpuabi {
namespace {

template <class Await>
void forEachKnownStream(const Streams &streams, Context &context, const Await &await) {
    const auto entered = context.enter();
    const auto spared = context.spareCaptures();
    const auto awaitUnlessCapturing = [&await](const Queue &queue) {
        if (!queue.isCapturing()) {
            await(queue);
        }
    };
    for (const Streams::Entry &stream : streams.ownedIn(context)) {
        awaitUnlessCapturing(Queue(stream.ref));
    }
    awaitUnlessCapturing(Queue(Streams::legacyOf(context)));
}

} // namespace

void awaitKnownStreams(const Streams &streams, Context &context) {
    forEachKnownStream(streams, context, [](const Queue &queue) { queue.synchronize(); });
}

void awaitKnownStreamsUntil(const Streams &streams, Context &context,
                            std::chrono::steady_clock::time_point deadline) {
    forEachKnownStream(streams, context, [deadline](const Queue &queue) {
        while (!queue.isIdle() && std::chrono::steady_clock::now() < deadline) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    });
}

} // namespace gpuabi
