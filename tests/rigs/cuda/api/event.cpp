// Events, and the waits that they put between streams.
#include "driver/call.h"
#include "driver/captures.h"
#include "driver/contexts.h"
#include "driver/events.h"
#include "driver/streams.h"

using namespace rig;
using namespace rig::cuda;

namespace {

// The event of a call that asks whether it has happened.
EventPtr observedEvent(CUevent handle) {
    EventPtr event = namedEvent(handle);
    forbidCaptured(*event);
    forbidUnsafeCall();
    return event;
}

CUresult recordEvent(const char *name, CUevent handle, CUstream streamHandle, unsigned flags) {
    return serve(name, [&] {
        const EventPtr event = namedEvent(handle);
        const StreamPtr stream = namedStream(streamHandle);
        misuseUnless(event->context == stream->context, CUDA_ERROR_INVALID_HANDLE,
                     "the event and the stream are of different contexts");
        require(flags <= CU_EVENT_RECORD_EXTERNAL);
        if (flags == CU_EVENT_RECORD_EXTERNAL) {
            captureExternalRecord(*stream, event);
            return;
        }
        if (!stream->captured) {
            record(*event, *stream);
        }
        event->captured = stream->captured;
    });
}

} // namespace

CUresult cuEventCreate(CUevent *handle, unsigned flags) {
    constexpr unsigned allFlags =
        CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS;
    return serve(__func__, [&] {
        const ContextPtr context = currentContext();
        const bool isTimed = (flags & CU_EVENT_DISABLE_TIMING) == 0;
        require(handle != nullptr && (flags & ~allFlags) == 0);
        const bool isShared = (flags & CU_EVENT_INTERPROCESS) != 0;
        require(!isTimed || !isShared);
        *handle = driver().events.add(std::make_shared<Event>(
            context, isTimed, isShared ? std::make_unique<SharedEvent>() : nullptr));
    });
}

CUresult cuEventDestroy_v2(CUevent handle) {
    return serve(__func__, [&] {
        namedEvent(handle);
        driver().events.remove(handle);
    });
}

CUresult cuEventRecord(CUevent handle, CUstream streamHandle) {
    return recordEvent(__func__, handle, streamHandle, CU_EVENT_RECORD_DEFAULT);
}

CUresult cuEventRecordWithFlags(CUevent handle, CUstream streamHandle, unsigned flags) {
    return recordEvent(__func__, handle, streamHandle, flags);
}

CUresult cuStreamWaitEvent(CUstream streamHandle, CUevent handle, unsigned flags) {
    return serve(__func__, [&] {
        const StreamPtr stream = namedStream(streamHandle);
        const EventPtr event = namedEvent(handle);
        require(flags <= CU_EVENT_WAIT_EXTERNAL);
        if (flags == CU_EVENT_WAIT_EXTERNAL) {
            captureExternalWait(*stream, event);
        } else if (stream->captured || event->captured) {
            captureWait(stream, *event);
        } else {
            submit(*stream, [last = LastRecord(*event)] { last.wait(); });
        }
    });
}

CUresult cuEventQuery(CUevent handle) {
    return serve(__func__, [&] {
        require(LastRecord(*observedEvent(handle)).isComplete(), CUDA_ERROR_NOT_READY);
    });
}

CUresult cuEventSynchronize(CUevent handle) {
    return serve(__func__, [&] {
        const EventPtr event = observedEvent(handle);
        waitUnlocked([last = LastRecord(*event)] { last.wait(); });
        requireSound(event->context->gpu);
    });
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent startHandle, CUevent endHandle) {
    return serve(__func__, [&] {
        const EventPtr start = namedEvent(startHandle);
        const EventPtr end = namedEvent(endHandle);
        forbidCaptured(*start);
        forbidCaptured(*end);
        require(start->isTimed && end->isTimed && start->time && end->time &&
                    start->context == end->context,
                CUDA_ERROR_INVALID_HANDLE);
        require(start->mark.isReached() && end->mark.isReached(), CUDA_ERROR_NOT_READY);
        output(milliseconds) =
            std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
    });
}
