#include "api/boundary.hpp"

using namespace gpuabi;

namespace {

gpuError_t create(const char *name, gpuStream_t *stream, unsigned flags, int priority) {
    return callToMake(name, stream, [&](Runtime &runtime) {
        checkFlags(flags, gpuStreamNonBlocking);
        return runtime.streams.create(runtime.current.implicit(), flags, priority);
    });
}

} // namespace

gpuError_t gpuStreamCreate(gpuStream_t *stream) {
    return create(__func__, stream, gpuStreamDefault, 0);
}

gpuError_t gpuStreamCreateWithFlags(gpuStream_t *stream, unsigned flags) {
    return create(__func__, stream, flags, 0);
}

gpuError_t gpuStreamCreateWithPriority(gpuStream_t *stream, unsigned flags, int priority) {
    return create(__func__, stream, flags, priority);
}

gpuError_t gpuStreamDestroy(gpuStream_t stream) {
    return callToRelease(__func__, [&](Runtime &runtime) {
        bool isBranch = false;
        if (runtime.captures.any() && runtime.streams.owns(stream)) {
            const Queue queue(runtime.streams.resolve(stream));
            runtime.captures.cancel(queue);
            attempt([&] { isBranch = runtime.captures.find(queue) != nullptr; });
        }
        runtime.streams.destroy(stream, isBranch);
    });
}

gpuError_t gpuStreamSynchronize(gpuStream_t stream) {
    return call(__func__, [&](Runtime &runtime) {
        const Queue queue(runtime.streams.resolve(stream));
        runtime.pools.learnFrom(queue.context(), &queue, [&] { queue.synchronize(); });
    });
}

gpuError_t gpuStreamQuery(gpuStream_t stream) {
    return call(__func__, [&](Runtime &runtime) {
        return readiness(Queue(runtime.streams.resolve(stream)).isIdle());
    });
}

gpuError_t gpuStreamWaitEvent(gpuStream_t stream, gpuEvent_t event, unsigned flags) {
    return call(__func__, [&](Runtime &runtime) {
        checkFlags(flags, gpuEventWaitExternal);
        const EventRef awaited = runtime.events.resolveVerified(event);
        const Queue queue(runtime.streams.resolve(stream));
        if (flags == gpuEventWaitExternal && !queue.isCapturing()) {
            fail(gpuErrorIllegalState,
                 "gpuEventWaitExternal is for a stream that is capturing. Pass 0.");
        }
        if (Signal *signal = runtime.sharedEvents.signalOf(event)) [[unlikely]] {
            signal->holdUp(queue);
        } else {
            runtime.crossings.wait(queue, awaited, flags);
        }
    });
}

gpuError_t gpuLaunchHostFunc(gpuStream_t stream, gpuHostFn_t function, void *userData) {
    return call(__func__, [&](Runtime &runtime) {
        checkNotNull(reinterpret_cast<void *>(function), "the function");
        Queue(runtime.streams.resolve(stream)).call(function, userData);
    });
}

gpuError_t gpuStreamAddCallback(gpuStream_t stream, gpuStreamCallback_t callback, void *userData,
                                unsigned flags) {
    return call(__func__, [&](Runtime &runtime) {
        checkNotNull(reinterpret_cast<void *>(callback), "the callback");
        checkFlags(flags, 0);
        const Queue queue(runtime.streams.resolve(stream));
        queue.refuseCapture("a callback");
        queue.notify([=](gpuError_t status) { callback(stream, status, userData); });
    });
}
