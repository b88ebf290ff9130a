#include "api/boundary.hpp"

using namespace gpuabi;

gpuError_t gpuStreamBeginCapture(gpuStream_t stream, gpuStreamCaptureMode mode) {
    return call(__func__, [&](Runtime &runtime) {
        checkEnumerator(mode, gpuStreamCaptureModeGlobal, gpuStreamCaptureModeRelaxed,
                        "gpuStreamCaptureMode");
        runtime.captures.begin(Queue(runtime.streams.resolve(stream)), mode);
    });
}

gpuError_t gpuStreamEndCapture(gpuStream_t stream, gpuGraph_t *graph) {
    return callToMake(__func__, graph, [&](Runtime &runtime) {
        return runtime.graphs.endCapture(Queue(runtime.streams.resolve(stream)));
    });
}

gpuError_t gpuStreamIsCapturing(gpuStream_t stream, gpuStreamCaptureStatus *status) {
    return callToGet(__func__, status, [&](Runtime &runtime) {
        return Queue(runtime.streams.resolve(stream)).capture().status;
    });
}

gpuError_t gpuGraphInstantiate(gpuGraphExec_t *exec, gpuGraph_t graph, unsigned long long flags) {
    return callToMake(__func__, exec, [&](Runtime &runtime) {
        checkFlags(flags, gpuGraphInstantiateFlagAutoFreeOnLaunch |
                              gpuGraphInstantiateFlagUseNodePriority);
        // The first is about the vendor's own pools, which our graphs do not use.
        return runtime.graphs.instantiate(graph, flags & gpuGraphInstantiateFlagUseNodePriority);
    });
}

gpuError_t gpuGraphLaunch(gpuGraphExec_t exec, gpuStream_t stream) {
    return call(__func__, [&](Runtime &runtime) {
        const Queue queue(runtime.streams.resolve(stream));
        runtime.graphs.launch(exec, queue);
        runtime.observers.noteQueued(queue);
    });
}

gpuError_t gpuGraphExecDestroy(gpuGraphExec_t exec) {
    return callToRelease(__func__, [&](Runtime &runtime) { runtime.graphs.destroy(exec); });
}

gpuError_t gpuGraphDestroy(gpuGraph_t graph) {
    return callToRelease(__func__, [&](Runtime &runtime) { runtime.graphs.destroy(graph); });
}
