#include "api/boundary.hpp"

using namespace gpuabi;

namespace {

gpuError_t create(const char *name, gpuStream_t *stream, unsigned flags, int priority) {
    return callToMake(name, stream, [&](Runtime &runtime, auto observers) {
        checkFlags(flags, gpuStreamNonBlocking);
        Context &context = runtime.current.implicit();
        gpuStream_t made = runtime.streams.create(context, flags, priority);
        observers.tell(&Observer::streamCreated, Stream({&context, made, true}), flags);
        return made;
    });
}

[[gnu::noinline]] void prepareExternalWait(Runtime &runtime, const Stream &liveStream,
                                           gpuEvent_t event) {
    if (!liveStream.isCapturing()) {
        fail(gpuErrorIllegalState,
             "gpuEventWaitExternal is for a stream that is capturing. Pass 0.");
    }
    // HIP's graph refers to the event without owning it, so the capture keeps it alive.
    if (const std::shared_ptr<Capture> capture = runtime.captures.find(liveStream)) {
        capture->keep(runtime.events.ownerOf(event));
    }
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
    return callToRelease(__func__, [&](Runtime &runtime, auto observers) {
        observers.tell(&Observer::destroyingStream, stream);
        bool isBranch = false;
        if (runtime.captures.any() && runtime.streams.owns(stream)) {
            const Stream liveStream(runtime.streams.resolve(stream));
            runtime.captures.cancel(liveStream);
            attempt([&] { isBranch = runtime.captures.find(liveStream) != nullptr; });
        }
        runtime.pools.prepareEndOf(stream);
        runtime.streams.destroy(stream, isBranch);
    });
}

[[gnu::flatten]] gpuError_t gpuStreamSynchronize(gpuStream_t stream) {
    return call(__func__, [&](Runtime &runtime, auto observers) {
        const Stream liveStream(runtime.streams.resolve(stream));
        runtime.pools.awaitStream(liveStream, [&] { observers.synchronize(liveStream); });
    });
}

[[gnu::flatten]] gpuError_t gpuStreamQuery(gpuStream_t stream) {
    return call(__func__, [&](Runtime &runtime, auto observers) {
        const Stream liveStream(runtime.streams.resolve(stream));
        return readiness(observers.around([&] { return Awaited::of(liveStream).inQuery(); },
                                          [&] { return liveStream.isIdle(); }));
    });
}

[[gnu::flatten]] gpuError_t gpuStreamWaitEvent(gpuStream_t stream, gpuEvent_t event,
                                               unsigned flags) {
    return callInStream(__func__, stream, [&](Runtime &runtime, auto observers) {
        checkFlags(flags, gpuEventWaitExternal);
        const EventRef awaited = runtime.events.resolveVerified(event);
        const Stream liveStream(runtime.streams.resolve(stream));
        if (flags == gpuEventWaitExternal) [[unlikely]] {
            prepareExternalWait(runtime, liveStream, event);
        }
        FailedWaits::report(*awaited.context);
        if (const auto ipcEvent = runtime.sharedEvents.ipcEventOf(event);
            !ipcEvent || !ipcEvent->holdUp(liveStream)) [[likely]] {
            runtime.pools.order().holdUp(
                liveStream, event, [&] { runtime.crossSync.wait(liveStream, awaited, flags); });
        }
        observers.tell(&Observer::streamWaits, liveStream, event);
    });
}

gpuError_t gpuLaunchHostFunc(gpuStream_t stream, gpuHostFn_t function, void *userData) {
    return callInStream(__func__, stream, [&](Runtime &runtime, auto observers) {
        checkNotNull(reinterpret_cast<void *>(function), "the function");
        const Stream liveStream(runtime.streams.resolve(stream));
        if (const auto capture =
                runtime.captures.any() ? runtime.captures.find(liveStream) : nullptr) {
            capture->noteProgramsFunction();
        }
        observers.around([&] { return Work(liveStream, Work::Kind::hostCall); },
                         [&] { FailedWaits::callUnlessAny(liveStream, function, userData); });
    });
}

gpuError_t gpuStreamAddCallback(gpuStream_t stream, gpuStreamCallback_t callback, void *userData,
                                unsigned flags) {
    return callInStream(__func__, stream, [&](Runtime &runtime, auto observers) {
        checkNotNull(reinterpret_cast<void *>(callback), "the callback");
        checkFlags(flags, 0);
        const Stream liveStream(runtime.streams.resolve(stream));
        liveStream.refuseCapture("a callback");
        const auto notify = [=](gpuError_t status) {
            callback(stream,
                     status == gpuSuccess ? FailedWaits::codeFor(liveStream.context()) : status,
                     userData);
        };
        observers.around([&] { return Work(liveStream, Work::Kind::hostCall); },
                         [&] { liveStream.notify(notify); });
    });
}

gpuError_t gpuStreamGetFlags(gpuStream_t stream, unsigned *flags) {
    return callToGet(__func__, flags, [&](Runtime &runtime) {
        return Stream(runtime.streams.resolve(stream)).flags();
    });
}

gpuError_t gpuStreamGetPriority(gpuStream_t stream, int *priority) {
    return callToGet(__func__, priority, [&](Runtime &runtime) {
        return Stream(runtime.streams.resolve(stream)).priority();
    });
}
