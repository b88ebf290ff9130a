#pragma once

#include "core/streams.hpp"

namespace gpuabi {

// Waits for the context's legacy stream and the streams that we made in it.
//
// The vendors' own frees wait too, but hold up every other thread meanwhile, and synchronizing
// the context would end other threads' graph captures.
void awaitKnownStreams(const Streams &streams, Context &context);

} // namespace gpuabi
