#pragma once

#include <gpuabi.h>

#include <cstdint>

namespace gpuabi::backend {

struct CaptureFacts {
    gpuStreamCaptureStatus status;
    std::uint64_t id; // Shared by all streams of an active capture, and never used again.
};

// Captures and graphs of the context that was entered. No method waits for queued work.
class Graphs {
public:
    virtual ~Graphs() = default;

    // Fails for the legacy stream while a stream that it would wait for is capturing.
    virtual CaptureFacts captureOf(gpuStream_t stream) const = 0;
    // The stream is not the legacy stream, and is not capturing.
    virtual void beginCapture(gpuStream_t stream, gpuStreamCaptureMode mode) = 0;
    // For the stream and thread that began it.
    virtual void *endCapture(gpuStream_t stream) = 0;
    virtual void destroyGraph(void *graph) = 0;

    // The graph outlives the instance.
    virtual void *instantiate(void *graph, unsigned long long flags) = 0;
    virtual void launch(gpuStream_t stream, void *instance) = 0;
    virtual void destroyInstance(void *instance) = 0;
};

} // namespace gpuabi::backend
