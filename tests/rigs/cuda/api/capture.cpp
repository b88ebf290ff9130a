// Beginning and ending a capture, and asking about one.
#include "driver/call.h"
#include "driver/captures.h"
#include "driver/streams.h"

#include <utility>

using namespace rig::cuda;

namespace {

void checkMode(int mode) {
    require(mode >= CU_STREAM_CAPTURE_MODE_GLOBAL && mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
}

// Null if the stream is not capturing.
CapturePtr captureOf(CUstream handle) {
    const StreamPtr stream = namedStream(handle);
    require(!isImplicitlyCapturing(*stream), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    const std::optional<CapturePoint> &point = stream->captured;
    return point ? point->capture : nullptr;
}

int statusOf(const CapturePtr &capture) {
    return capture ? capture->status : CU_STREAM_CAPTURE_STATUS_NONE;
}

} // namespace

CUresult cuStreamBeginCapture_v2(CUstream handle, int mode) {
    return serve(__func__, [&] {
        checkMode(mode);
        beginCapture(namedStream(handle), mode);
    });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph) {
    return serve(__func__, [&] {
        output(graph) = nullptr;
        *graph = driver().graphs.add(std::make_shared<Graph>(endCapture(*namedStream(handle))));
    });
}

CUresult cuStreamIsCapturing(CUstream handle, int *status) {
    return serve(__func__, [&] { output(status) = statusOf(captureOf(handle)); });
}

CUresult cuStreamGetCaptureInfo_v2(CUstream handle, int *status, uint64_t *id, CUgraph *graph,
                                   const CUgraphNode **dependencies, size_t *dependencyCount) {
    return serve(__func__, [&] {
        misuseUnless(graph == nullptr && dependencies == nullptr && dependencyCount == nullptr,
                     CUDA_ERROR_NOT_SUPPORTED, "only the status and the id are simulated");
        const CapturePtr capture = captureOf(handle);
        output(status) = statusOf(capture);
        if (*status == CU_STREAM_CAPTURE_STATUS_ACTIVE) {
            setIfWanted(id, capture->id);
        }
    });
}

CUresult cuThreadExchangeStreamCaptureMode(int *mode) {
    return serve(__func__, [&] {
        checkMode(output(mode));
        std::swap(*mode, thisThread().captureMode);
    });
}
