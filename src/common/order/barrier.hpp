#pragma once

#include "order/queue.hpp"

#include <initializer_list>

namespace gpuabi {

// Waits as work in the stream would: in a blocking stream, for the null stream too.
void awaitTurn(const Queue &user);

// Waits for the context's legacy stream and the streams that we made in it.
//
// The vendors' own frees wait too, but hold up every other thread meanwhile, and synchronizing
// the context would end other threads' graph captures.
void awaitKnownStreams(const Streams &streams, Context &context);

// The same, and for every other stream of the context too. Other threads may be held up meanwhile.
void awaitAllStreams(const Streams &streams, Context &context);

// Whether the streams that awaitKnownStreams waits for have no work, and are not capturing.
bool areKnownStreamsIdle(const Streams &streams, Context &context);

// Waits for the null streams of these contexts, except the user's own. Some may be null.
void awaitOtherNullStreams(const Queue &user, std::initializer_list<Context *> contexts);

} // namespace gpuabi
