#include "order/barrier.hpp"

namespace gpuabi {
namespace {

void awaitUnlessCapturing(const Queue &queue) {
    if (!queue.isCapturing()) {
        queue.synchronize();
    }
}

} // namespace

void awaitKnownStreams(const Streams &streams, Context &context) {
    const auto entered = context.enter();
    const auto spared = context.spareCaptures();
    for (const Streams::Entry &stream : streams.ownedIn(context)) {
        awaitUnlessCapturing(Queue(stream.ref));
    }
    awaitUnlessCapturing(Queue(Streams::legacyOf(context)));
}

void awaitOtherNullStreams(const Queue &user, std::initializer_list<Context *> contexts) {
    for (Context *context : contexts) {
        if (context != nullptr && context != &user.context()) {
            Queue(Streams::legacyOf(*context)).synchronize();
        }
    }
}

} // namespace gpuabi
