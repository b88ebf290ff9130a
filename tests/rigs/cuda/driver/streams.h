// Finds streams, and orders their work.
#pragma once

#include "objects.h"

#include <functional>

namespace rig::cuda {

constexpr int leastStreamPriority = 0;
constexpr int greatestStreamPriority = -5;

StreamPtr makeStream(const ContextPtr &context, bool isBlocking);
// Forgets the streams that have neither an owner nor work, which ends their workers.
void reapStreams(Context &context);

bool isDefaultStream(CUstream handle);
// A created stream knows its context. Only the default ones need a current context.
StreamPtr namedStream(CUstream handle);

// Returns what the stream's next operation has to wait for, which includes other streams' work if
// the legacy stream is involved.
Marks workAhead(const Stream &stream);
// Returns what synchronizing the stream waits for.
Marks unfinishedWork(const Stream &stream);
Marks allWorkOf(const Context &context);

// Queues a task, or captures it, and returns the point just past it. Blocks if the queue is full.
// Work that can be captured has to give the type of its node.
WorkQueue::Mark submit(Stream &stream, std::function<void()> task,
                       int nodeType = CU_GRAPH_NODE_TYPE_EMPTY);

} // namespace rig::cuda
