#pragma once

#include "core/streams.hpp"

#include <chrono>

namespace gpuabi {

// Waits for the context's legacy stream and the streams that we made in it.
//
// The vendors' own frees wait too, but hold up every other thread meanwhile, and synchronizing
// the context would end other threads' graph captures.
void awaitKnownStreams(const Streams &streams, Context &context);

// The same, but gives up at the deadline.
void awaitKnownStreamsUntil(const Streams &streams, Context &context,
                            std::chrono::steady_clock::time_point deadline);

} // namespace gpuabi
