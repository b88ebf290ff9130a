// Simulates stream capture, and decides which calls a capture survives. Each `forbid` function
// fails the call, and invalidates the captures concerned, if there are any.
#pragma once

#include "objects.h"

namespace rig::cuda {

void beginCapture(const StreamPtr &stream, int mode);
// Fails if the capture yields no graph.
std::vector<Node> endCapture(Stream &stream);
// Ends, with no graph, the capture that this stream began, if it began one.
void abandonCaptureOf(const Stream &stream);

// Adds a task to the stream's capture. The task runs once in each launch of the graph.
Node &captureOperation(const Stream &stream, CapturePoint &point, int type,
                       std::function<void()> task);
void captureExternalRecord(Stream &stream, const std::shared_ptr<Event> &event);
void captureExternalWait(Stream &stream, const std::shared_ptr<const Event> &event);
// A stream waits for an event, and at least one of them is part of a capture.
void captureWait(const StreamPtr &stream, const Event &event);

// Says whether this is the legacy stream, and a stream that it takes turns with is capturing.
bool isImplicitlyCapturing(const Stream &stream);

// This covers allocations, frees and waits, which the modes of the thread and of each capture may
// allow.
void forbidUnsafeCall();
// These cover what no capture mode allows.
void forbidCapturesIn(const Context &context);
void forbidCapturing(const Stream &stream);
void forbidImplicitCapture(const Stream &stream);
void forbidCaptured(const Event &event);

} // namespace rig::cuda
