/* Makes captures, graphs and their instances, which belong to the test's scope. */
#pragma once

#include "buffer.h"

/* The first uses the global mode, so that any unsafe call of the library's would spoil the
 * capture. */
void startCapture(gpuStream_t stream);
void startCaptureInMode(gpuStream_t stream, gpuStreamCaptureMode mode);
gpuStreamCaptureStatus captureStatusOf(gpuStream_t stream);

/* Says whether a stream of the second device can join a capture on the first. */
bool canJoin(int origin, int side);
void skipUnlessStreamsJoin(int origin, int side);

/* A copy that the capturing stream cannot make alone needs streams on both sides to join it. */
bool canCaptureCopy(int origin, int from, int to);

/* Makes one stream wait for another through the event. This is how a stream joins a capture, and
 * how its work is joined back. */
void waitFor(gpuStream_t waiter, gpuStream_t awaited, gpuEvent_t event);

/* Call this after a call has failed in the stream's capture. It checks that the capture ends with
 * no graph. */
void checkCaptureIsSpoilt(gpuStream_t stream);

gpuGraph_t ownGraph(gpuGraph_t graph);
gpuGraph_t newGraph(void);
gpuGraph_t capturedGraph(gpuStream_t stream);
gpuGraphExec_t newInstance(gpuGraph_t graph);

/* Ends the capture, and gives an instance whose graph has been destroyed. */
gpuGraphExec_t finishCapture(gpuStream_t stream);

/* Launches the instance and waits for it. */
void runGraph(gpuGraphExec_t instance, gpuStream_t stream);

/* Checks that the second launch waits for the first, which is held. Both write the target. */
void checkLaunchesFollow(gpuGraphExec_t first, gpuGraphExec_t second, Buffer pinnedTarget);

/* These destroy an object before its scope ends. */
void destroyGraphNow(gpuGraph_t graph);
void destroyInstanceNow(gpuGraphExec_t instance);
