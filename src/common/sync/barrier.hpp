// Waits for many streams at once, as a free must, without spoiling a capture in any of them.
#pragma once

#include "capture/captures.hpp"

#include <algorithm>
#include <span>

namespace gpuabi {

// Waits as work in the stream would: in a blocking stream, for the null stream too.
void awaitTurn(const Stream &stream);

// Waits for the context's legacy stream and the streams that we made in it.
//
// The vendors' own frees wait too, but hold up every other thread meanwhile, and synchronizing
// the context would end other threads' graph captures.
void awaitKnownStreams(const StreamTable &streams, const Captures &captures, Context &context);

// This also waits for every other stream of the context, and may hold up other threads meanwhile.
void awaitAllStreams(const StreamTable &streams, const Captures &captures, Context &context);

// Waits as the vendor's own call for a whole context does, which fails while the program captures.
void awaitContext(const StreamTable &streams, const Captures &captures, Context &context);

// Afterwards no query of ours, on any thread, can refer to the work that those streams have had so
// far. It does not wait for that work.
void putWorkBeyondQueries(const StreamTable &streams, const Captures &captures, Context &context);

// Says whether the streams that awaitKnownStreams waits for have no work and are not capturing.
bool areKnownStreamsIdle(const StreamTable &streams, Context &context);

// Visits the null stream of each of these contexts once, except that of the stream's own context.
// Null pointers are passed over.
template <class Visit>
void forEachOtherNullStream(std::span<Context *const> contexts, const Stream &stream, Visit visit) {
    for (auto each = contexts.begin(); each != contexts.end(); ++each) {
        if (*each != nullptr && *each != &stream.context() &&
            std::find(contexts.begin(), each, *each) == each) {
            visit(Stream(StreamTable::legacyOf(**each)));
        }
    }
}

} // namespace gpuabi
