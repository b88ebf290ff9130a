#include "graph.h"

#include "gate.h"
#include "machine.h"
#include "scope.h"

/* A capture that a failed check has left open would spoil every later case. */
static void abandonCapture(void *stream) {
    gpuGraph_t graph = NULL;
    if (gpuStreamEndCapture(stream, &graph) == gpuSuccess) {
        OK(gpuGraphDestroy(graph));
    }
    (void)gpuGetLastError();
}

void startCaptureInMode(gpuStream_t stream, gpuStreamCaptureMode mode) {
    OK(gpuStreamBeginCapture(stream, mode));
    deferEarly(abandonCapture, stream);
}

void startCapture(gpuStream_t stream) {
    startCaptureInMode(stream, gpuStreamCaptureModeGlobal);
}

gpuStreamCaptureStatus captureStatusOf(gpuStream_t stream) {
    gpuStreamCaptureStatus status = (gpuStreamCaptureStatus)-1;
    OK(gpuStreamIsCapturing(stream, &status));
    return status;
}

bool canJoin(int origin, int side) {
    if (backendOf(origin) != backendOf(side) || runsOnHip(origin, 5)) {
        return false;
    }
    return backendOf(origin) != gpuBackendHip || nativeOrdinal(origin) == nativeOrdinal(side);
}

void skipUnlessStreamsJoin(int origin, int side) {
    SKIP_IF(!canJoin(origin, side), "this HIP does not let the second stream join a capture");
}

bool canCaptureCopy(int origin, int from, int to) {
    const bool isAlone = (origin == from || origin == to) && routeOf(from, to) != gpuRouteStaged;
    return isAlone || (canJoin(origin, from) && canJoin(origin, to));
}

void waitFor(gpuStream_t waiter, gpuStream_t awaited, gpuEvent_t event) {
    OK(gpuEventRecord(event, awaited));
    OK(gpuStreamWaitEvent(waiter, event, 0));
}

static void destroyGraph(void *graph) {
    OK(gpuGraphDestroy(graph));
}

static void destroyInstance(void *instance) {
    OK(gpuGraphExecDestroy(instance));
}

void checkCaptureIsSpoilt(gpuStream_t stream) {
    gpuGraph_t graph = NULL;
    CHECK_EQ(captureStatusOf(stream), gpuStreamCaptureStatusInvalidated);
    FAILS_SAYING(gpuErrorStreamCaptureInvalidated, "would lack",
                 gpuStreamEndCapture(stream, &graph));
    CHECK(graph == NULL);
    CHECK_EQ(captureStatusOf(stream), gpuStreamCaptureStatusNone);
}

gpuGraph_t ownGraph(gpuGraph_t graph) {
    defer(destroyGraph, graph);
    return graph;
}

gpuGraph_t newGraph(void) {
    gpuGraph_t graph = NULL;
    OK(gpuGraphCreate(&graph, 0));
    return ownGraph(graph);
}

gpuGraph_t capturedGraph(gpuStream_t stream) {
    gpuGraph_t graph = NULL;
    OK(gpuStreamEndCapture(stream, &graph));
    return ownGraph(graph);
}

gpuGraphExec_t newInstance(gpuGraph_t graph) {
    gpuGraphExec_t instance = NULL;
    OK(gpuGraphInstantiate(&instance, graph, 0));
    defer(destroyInstance, instance);
    return instance;
}

gpuGraphExec_t finishCapture(gpuStream_t stream) {
    gpuGraph_t graph = capturedGraph(stream);
    gpuGraphExec_t instance = newInstance(graph);
    destroyGraphNow(graph);
    return instance;
}

void runGraph(gpuGraphExec_t instance, gpuStream_t stream) {
    OK(gpuGraphLaunch(instance, stream));
    OK(gpuStreamSynchronize(stream));
}

void checkLaunchesFollow(gpuGraphExec_t first, gpuGraphExec_t second, Buffer pinnedTarget) {
    gpuStream_t held = newStream(pinnedTarget.device);
    gpuStream_t idle = newStream(pinnedTarget.device);
    Gate *gate = holdStream(held);
    OK(gpuGraphLaunch(first, held));
    OK(gpuGraphLaunch(second, idle));
    awaitIdleThreads();
    CHECK_EQ(gpuStreamQuery(idle), gpuErrorNotReady);
    CHECK_BUFFER(pinnedTarget);
    openGate(gate);
    OK(gpuStreamSynchronize(idle));
}

void destroyGraphNow(gpuGraph_t graph) {
    disown(graph);
    destroyGraph(graph);
}

void destroyInstanceNow(gpuGraphExec_t instance) {
    disown(instance);
    destroyInstance(instance);
}
