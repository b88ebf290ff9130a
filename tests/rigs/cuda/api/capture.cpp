// Beginning and ending a capture. Its graph can only be destroyed.
#include "driver/call.h"
#include "driver/captures.h"
#include "driver/streams.h"

#include <utility>

using namespace rig::cuda;

namespace {

void checkMode(int mode) {
    require(mode >= CU_STREAM_CAPTURE_MODE_GLOBAL && mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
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
        endCapture(*namedStream(handle));
        *graph = driver().graphs.add(std::make_shared<Graph>());
    });
}

CUresult cuStreamIsCapturing(CUstream handle, int *status) {
    return serve(__func__, [&] {
        const StreamPtr stream = namedStream(handle);
        require(!isImplicitlyCapturing(*stream), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
        output(status) =
            stream->captured ? stream->captured->capture->status : CU_STREAM_CAPTURE_STATUS_NONE;
    });
}

CUresult cuThreadExchangeStreamCaptureMode(int *mode) {
    return serve(__func__, [&] {
        checkMode(output(mode));
        std::swap(*mode, thisThread().captureMode);
    });
}

CUresult cuGraphDestroy(CUgraph graph) {
    return serve(__func__, [&] {
        misuseUnless(driver().graphs.remove(graph), CUDA_ERROR_INVALID_VALUE,
                     "the graph is destroyed or was never made");
    });
}
