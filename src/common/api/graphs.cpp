#include "api/node_kinds.hpp"
#include "base/scope_exit.hpp"

using namespace gpuabi;

void gpuabi::spoilCaptureIn(Runtime &runtime, gpuStream_t stream, const char *call,
                            const std::exception &failure) noexcept {
    attempt([&] {
        // A context that is not open has no capture, and a failure must not open it.
        if (!StreamTable::isImplicit(stream) || runtime.contexts.peek(runtime.current.handle())) {
            std::string cause;
            attempt([&] { cause = concat(call, " failed: ", failure.what()); });
            runtime.captures.spoil(Stream(runtime.streams.resolve(stream)), cause);
        }
    });
}

gpuError_t gpuStreamBeginCapture(gpuStream_t stream, gpuStreamCaptureMode mode) {
    return call(__func__, [&](Runtime &runtime, auto observers) {
        checkEnumerator(mode, gpuStreamCaptureModeGlobal, gpuStreamCaptureModeRelaxed,
                        "gpuStreamCaptureMode");
        const Stream liveStream(runtime.streams.resolve(stream));
        const auto made = runtime.streams.ownerOf(stream);
        runtime.captures.begin(liveStream, mode,
                               !made || (made->flags & gpuStreamNonBlocking) == 0);
        observers.tell(&Observer::captureBegan, liveStream);
    });
}

gpuError_t gpuStreamEndCapture(gpuStream_t stream, gpuGraph_t *graph) {
    return callToMake(__func__, graph, [&](Runtime &runtime, auto observers) {
        const Stream liveStream(runtime.streams.resolve(stream));
        gpuGraph_t made = nullptr;
        const ScopeExit tell([&] { observers.tell(&Observer::captureEnded, liveStream, made); });
        made = runtime.graphs.endCapture(liveStream);
        return made;
    });
}

gpuError_t gpuStreamIsCapturing(gpuStream_t stream, gpuStreamCaptureStatus *status) {
    return callToGet(__func__, status, [&](Runtime &runtime) {
        return runtime.captures.statusOf(Stream(runtime.streams.resolve(stream)));
    });
}

gpuError_t gpuGraphInstantiate(gpuGraphExec_t *exec, gpuGraph_t graph, unsigned long long flags) {
    return callToMake(__func__, exec, [&](Runtime &runtime, auto observers) {
        checkFlags(flags, gpuGraphInstantiateFlagAutoFreeOnLaunch |
                              gpuGraphInstantiateFlagUseNodePriority);
        // The auto-free flag is dropped, since it concerns the vendor's own pools, which our graphs
        // do not use.
        gpuGraphExec_t made =
            runtime.graphs.instantiate(graph, flags & gpuGraphInstantiateFlagUseNodePriority,
                                       [&]() -> Context & { return runtime.current.implicit(); });
        attempt([&] {
            if (!runtime.observers.isEmpty() && runtime.graphs.resolve(graph).isOnlyCaptured()) {
                observers.tell(&Observer::graphInstantiated, graph, made);
            } else {
                describeInstance(runtime, made);
            }
        });
        return made;
    });
}

gpuError_t gpuGraphLaunch(gpuGraphExec_t exec, gpuStream_t stream) {
    return callInStream(__func__, stream, [&](Runtime &runtime, auto observers) {
        const Stream liveStream(runtime.streams.resolve(stream));
        bool hasWaited = false;
        observers.around([&] { return Work::launchOf(liveStream, exec); },
                         [&] { hasWaited = runtime.graphs.launch(exec, liveStream); });
        if (hasWaited) {
            observers.tell(&Observer::mayHaveWaited);
            FailedWaits::report(liveStream.context());
        }
    });
}

gpuError_t gpuGraphUpload(gpuGraphExec_t exec, gpuStream_t stream) {
    return callInStream(__func__, stream, [&](Runtime &runtime) {
        const Stream liveStream(runtime.streams.resolve(stream));
        Instance &instance = runtime.graphs.resolve(exec);
        liveStream.refuseCapture("the upload of a graph");
        instance.upload(liveStream);
    });
}

gpuError_t gpuGraphExecDestroy(gpuGraphExec_t exec) {
    return callToRelease(__func__, [&](Runtime &runtime, auto observers) {
        observers.tell(&Observer::destroyingInstance, exec);
        runtime.graphs.destroy(exec);
        observers.tell(&Observer::mayHaveWaited);
    });
}

gpuError_t gpuGraphDestroy(gpuGraph_t graph) {
    return callToRelease(__func__, [&](Runtime &runtime, auto observers) {
        observers.tell(&Observer::destroyingGraph, graph);
        runtime.graphs.destroy(graph);
    });
}
