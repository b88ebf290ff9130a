#include "api/boundary.hpp"

using namespace gpuabi;

namespace {

gpuError_t create(const char *name, gpuEvent_t *event, unsigned flags) {
    return callToMake(name, event, [&](Runtime &runtime) {
        checkFlags(flags, gpuEventBlockingSync | gpuEventDisableTiming | gpuEventInterprocess);
        if ((flags & (gpuEventInterprocess | gpuEventDisableTiming)) == gpuEventInterprocess) {
            fail(gpuErrorInvalidValue,
                 "an event for other processes keeps no time. Add gpuEventDisableTiming.");
        }
        Context &context = runtime.current.implicit();
        return (flags & gpuEventInterprocess) != 0
                   ? runtime.sharedEvents.create(context, flags)
                   : runtime.events.add(context, {makeEvent(context, flags)});
    });
}

// The context of a borrowed stream or event is partly a guess. So within one GPU, it is left to the
// vendor to refuse such a pair.
void checkTogether(const EventRef &event, const Context &other, bool otherIsCertain,
                   const char *otherName) {
    const Context &own = *event.context;
    if (&own != &other &&
        ((event.ours && otherIsCertain) || !own.device->isSameGpu(*other.device))) {
        fail(gpuErrorInvalidResourceHandle, "the event, on device ", own.device->id, ", and ",
             otherName, ", on device ", other.device->id,
             ", are in different contexts. Create both in one.");
    }
}

[[gnu::noinline]] void recordInGraph(Runtime &runtime, Stream stream, gpuEvent_t event,
                                     unsigned flags) {
    checkFlags(flags, gpuEventRecordExternal);
    if (stream.isNull() || !stream.isCapturing()) {
        fail(gpuErrorIllegalState,
             "gpuEventRecordExternal is for a stream that is capturing. Pass 0.");
    }
    if (runtime.sharedEvents.ipcEventOf(event)) {
        fail(gpuErrorNotSupported,
             "a graph cannot record an event for other processes. Record it after the launch.");
    }
    // HIP's graph refers to the event without owning it, so the capture keeps it alive.
    if (const std::shared_ptr<Capture> capture = runtime.captures.find(stream)) {
        capture->keep(runtime.events.ownerOf(event));
    }
    stream.recordInGraph(event);
}

[[gnu::flatten, gnu::hot]] gpuError_t record(const char *name, gpuEvent_t event, gpuStream_t stream,
                                             unsigned flags) {
    return callInStream(name, stream, [&](Runtime &runtime, auto observers) {
        // The stream is resolved first, since opening the current context can reveal that the event
        // is gone.
        const Stream liveStream(runtime.streams.resolve(stream));
        const EventRef recorded = runtime.events.resolve(event);
        checkTogether(recorded, liveStream.context(),
                      liveStream.ref().ours || stream == gpuStreamPerThread, "the stream");
        if (flags != gpuEventRecordDefault) [[unlikely]] {
            recordInGraph(runtime, liveStream, event, flags);
            return observers.tell(&Observer::graphWillRecord, event);
        }
        if (const auto ipcEvent = runtime.sharedEvents.ipcEventOf(event)) [[unlikely]] {
            ipcEvent->record(liveStream, [&runtime, liveStream, event] {
                runtime.captures.record(liveStream, event);
            });
        } else {
            runtime.pools.order().record(liveStream, event,
                                         [&] { runtime.captures.record(liveStream, event); });
        }
        observers.tell(&Observer::eventRecorded, liveStream, event);
    });
}

} // namespace

gpuError_t gpuEventCreate(gpuEvent_t *event) {
    return create(__func__, event, gpuEventDefault);
}

gpuError_t gpuEventCreateWithFlags(gpuEvent_t *event, unsigned flags) {
    return create(__func__, event, flags);
}

gpuError_t gpuEventDestroy(gpuEvent_t event) {
    return callToRelease(__func__, [&](Runtime &runtime, auto observers) {
        observers.tell(&Observer::destroyingEvent, event);
        runtime.events.destroy(event);
    });
}

gpuError_t gpuEventRecord(gpuEvent_t event, gpuStream_t stream) {
    return record(__func__, event, stream, gpuEventRecordDefault);
}

gpuError_t gpuEventRecordWithFlags(gpuEvent_t event, gpuStream_t stream, unsigned flags) {
    return record(__func__, event, stream, flags);
}

[[gnu::flatten]] gpuError_t gpuEventQuery(gpuEvent_t event) {
    return call(__func__, [&](Runtime &runtime, auto observers) {
        const auto ipcEvent = runtime.sharedEvents.ipcEventOf(event);
        Context &context = *runtime.events.resolve(event).context;
        const auto isOver = [&] {
            return runtime.pools.order().awaitEvent(event, [&] {
                return ipcEvent ? ipcEvent->isComplete() : isComplete(context, event);
            });
        };
        return readiness(
            observers.around([&] { return Awaited::of(context, event).inQuery(); }, isOver));
    });
}

gpuError_t gpuEventSynchronize(gpuEvent_t event) {
    return call(__func__, [&](Runtime &runtime, auto observers) {
        const auto ipcEvent = runtime.sharedEvents.ipcEventOf(event);
        Context &context = *runtime.events.resolve(event).context;
        const auto wait = [&] {
            runtime.pools.order().awaitEvent(event, [&] {
                ipcEvent ? ipcEvent->await() : synchronize(context, event);
                return true;
            });
        };
        observers.around([&] { return Awaited::of(context, event); }, wait);
        runtime.pools.shedIfIdle(context, nullptr);
    });
}

gpuError_t gpuEventElapsedTime(float *milliseconds, gpuEvent_t start, gpuEvent_t end) {
    return call(__func__, [&](Runtime &runtime, auto observers) {
        float &result = required(milliseconds);
        const EventRef from = runtime.events.resolve(start);
        const EventRef to = runtime.events.resolveVerified(end);
        checkTogether(from, *to.context, to.ours, "the other event");
        const auto entered = from.context->enter();
        float elapsed = 0;
        const bool ready = from.context->driver->streamOps->elapsed(elapsed, start, end);
        if (ready) {
            FailedWaits::report(*to.context);
            result = elapsed;
            observers.tell(&Observer::foundComplete, start);
            observers.tell(&Observer::foundComplete, end);
        }
        return readiness(ready);
    });
}
