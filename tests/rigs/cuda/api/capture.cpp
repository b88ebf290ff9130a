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
        misuseUnless(graph == nullptr, CUDA_ERROR_NOT_SUPPORTED,
                     "the graph of a capture that has not ended is not simulated");
        const CapturePtr capture = captureOf(handle);
        output(status) = statusOf(capture);
        std::optional<CapturePoint> &point = namedStream(handle)->captured;
        if (point && *status == CU_STREAM_CAPTURE_STATUS_ACTIVE) {
            std::vector<CUgraphNode> &tips = point->reportedTips;
            tips.clear();
            for (const int tip : point->tips) {
                tips.push_back(capture->nodes.at(tip).handle);
            }
            setIfWanted(id, capture->id);
            setIfWanted<const CUgraphNode *>(dependencies, tips.data());
            setIfWanted(dependencyCount, tips.size());
        }
    });
}

CUresult cuThreadExchangeStreamCaptureMode(int *mode) {
    return serve(__func__, [&] {
        checkMode(output(mode));
        std::swap(*mode, thisThread().captureMode);
    });
}
