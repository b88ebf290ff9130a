#include "captures.h"

#include "failure.h"
#include "state.h"

#include <algorithm>

namespace rig::cuda {
namespace {

[[noreturn]] void invalidate(Capture &capture, CUresult code) {
    capture.status = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
    throw Failure{code};
}

template <typename Predicate>
void forbidIf(CUresult code, Predicate isHarmed) {
    bool harmedAny = false;
    for (const CapturePtr &capture : driver().captures) {
        if (isHarmed(*capture)) {
            capture->status = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
            harmedAny = true;
        }
    }
    require(!harmedAny, code);
}

void requireActive(const Capture &capture) {
    require(capture.status == CU_STREAM_CAPTURE_STATUS_ACTIVE,
            CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

void requireUnfinished(const Capture &capture) {
    require(capture.status != CU_STREAM_CAPTURE_STATUS_NONE);
}

bool reachesInto(const Capture &capture, const Context &context) {
    return std::ranges::any_of(capture.members, [&](const StreamPtr &member) {
        return member->context.get() == &context;
    });
}

bool blocksLegacyStream(const Capture &capture, const Stream &stream) {
    return stream.isLegacy() && std::ranges::any_of(capture.members, [&](const StreamPtr &member) {
               return member->isBlocking && member->context == stream.context;
           });
}

CapturePoint &join(const CapturePtr &capture, const StreamPtr &stream) {
    capture->members.push_back(stream);
    return stream->captured.emplace(CapturePoint{capture, {}});
}

void dissolve(const CapturePtr &capture) {
    for (const StreamPtr &member : capture->members) {
        member->captured.reset();
    }
    capture->members.clear();
    capture->nodes.clear();
    capture->status = CU_STREAM_CAPTURE_STATUS_NONE;
    std::erase(driver().captures, capture);
}

// Each launch gives such a node its task.
Node &captureEventNode(Stream &stream, int type) {
    if (!stream.captured) {
        throw Failure{CUDA_ERROR_ILLEGAL_STATE};
    }
    return captureOperation(stream, *stream.captured, type, [] {});
}

} // namespace

void beginCapture(const StreamPtr &stream, int mode) {
    require(!stream->isLegacy(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    require(!stream->captured, CUDA_ERROR_ILLEGAL_STATE);
    join(driver().captures.emplace_back(
             std::make_shared<Capture>(stream.get(), mode, ++driver().lastCaptureId)),
         stream);
}

std::vector<Node> endCapture(Stream &stream) {
    if (!stream.captured) {
        throw Failure{CUDA_ERROR_ILLEGAL_STATE};
    }
    const CapturePtr capture = stream.captured->capture;
    const Nodes tips = stream.captured->tips;
    if (capture->origin != &stream) {
        invalidate(*capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    }
    const int status = capture->status;
    std::vector<Node> nodes = std::move(capture->nodes);
    dissolve(capture);
    require(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED ||
                capture->thread == std::this_thread::get_id(),
            CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    require(status == CU_STREAM_CAPTURE_STATUS_ACTIVE, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    require(std::ranges::includes(tips, capture->leaves), CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
    return nodes;
}

void abandonCaptureOf(const Stream &stream) {
    if (stream.captured && stream.captured->capture->origin == &stream) {
        // This takes a pointer of its own, since dissolving the capture drops the stream's.
        dissolve(CapturePtr(stream.captured->capture));
    }
}

Node &captureOperation(const Stream &stream, CapturePoint &point, int type,
                       std::function<void()> task) {
    Capture &capture = *point.capture;
    requireActive(capture);
    std::erase_if(capture.leaves, [&](int node) { return point.tips.contains(node); });
    const auto member = std::ranges::find(capture.members, &stream, &StreamPtr::get);
    const auto streamIndex = static_cast<std::size_t>(member - capture.members.begin());
    const auto number = static_cast<int>(capture.nodes.size());
    capture.nodes.push_back({type, stream.context, streamIndex, point.tips, std::move(task)});
    point.tips = {number};
    capture.leaves.insert(number);
    return capture.nodes.back();
}

void captureExternalRecord(Stream &stream, const std::shared_ptr<Event> &event) {
    captureEventNode(stream, CU_GRAPH_NODE_TYPE_EVENT_RECORD).recorded = event;
}

void captureExternalWait(Stream &stream, const std::shared_ptr<const Event> &event) {
    captureEventNode(stream, CU_GRAPH_NODE_TYPE_WAIT_EVENT).awaited = event;
}

void captureWait(const StreamPtr &stream, const Event &event) {
    std::optional<CapturePoint> &waiter = stream->captured;
    if (!event.captured) {
        // A graph cannot depend on work outside it.
        if (waiter && event.wasRecorded()) {
            invalidate(*waiter->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
        }
        return;
    }
    const CapturePtr &capture = event.captured->capture;
    const Nodes &tips = event.captured->tips;
    requireUnfinished(*capture);
    requireActive(*capture);
    if (stream->isLegacy()) {
        invalidate(*capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    }
    CapturePoint &point = waiter ? *waiter : join(capture, stream);
    if (point.capture != capture) {
        invalidate(*point.capture, CUDA_ERROR_STREAM_CAPTURE_MERGE);
    }
    point.tips.insert(tips.begin(), tips.end());
}

bool isImplicitlyCapturing(const Stream &stream) {
    return std::ranges::any_of(driver().captures, [&](const CapturePtr &capture) {
        return blocksLegacyStream(*capture, stream);
    });
}

void forbidUnsafeCall() {
    const int threadMode = thisThread().captureMode;
    if (threadMode == CU_STREAM_CAPTURE_MODE_RELAXED) {
        return;
    }
    forbidIf(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, [&](const Capture &capture) {
        if (capture.thread == std::this_thread::get_id()) {
            return capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED;
        }
        return capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
               threadMode == CU_STREAM_CAPTURE_MODE_GLOBAL;
    });
}

void forbidCapturesIn(const Context &context) {
    forbidIf(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
             [&](const Capture &capture) { return reachesInto(capture, context); });
}

void forbidCapturing(const Stream &stream) {
    if (stream.captured) {
        invalidate(*stream.captured->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    forbidImplicitCapture(stream);
}

void forbidImplicitCapture(const Stream &stream) {
    forbidIf(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
             [&](const Capture &capture) { return blocksLegacyStream(capture, stream); });
}

void forbidCaptured(const Event &event) {
    if (event.captured) {
        requireUnfinished(*event.captured->capture);
        invalidate(*event.captured->capture, CUDA_ERROR_CAPTURED_EVENT);
    }
}

} // namespace rig::cuda
