#include "host/capture.hpp"

#include "base/error.hpp"
#include "base/scope_exit.hpp"

#include <algorithm>

namespace gpuabi::host {

gpuStreamCaptureStatus Capture::status() const {
    const std::lock_guard lock(mutex_);
    return status_;
}

void Capture::add(const Stream &stream, Node node) {
    const std::lock_guard lock(mutex_);
    refuseIfSpoilt();
    std::size_t &own = streams_[&stream][&stream];
    graph_.push_back(std::move(node));
    ++own;
}

Capture::Progress Capture::progressOf(const Stream &stream) {
    const std::lock_guard lock(mutex_);
    refuseIfSpoilt();
    return streams_[&stream];
}

void Capture::follow(const Stream &stream, const Progress &progress) {
    const std::lock_guard lock(mutex_);
    refuseIfSpoilt();
    for (const auto &[other, nodes] : progress) {
        std::size_t &followed = streams_[&stream][other];
        followed = std::max(followed, nodes);
    }
}

void Capture::spoil(gpuError_t code, const char *mistake) {
    const std::lock_guard lock(mutex_);
    status_ = gpuStreamCaptureStatusInvalidated;
    fail(code, mistake, ", which has spoilt the capture. End it, and begin again without that.");
}

void Capture::refuseIfSpoilt() const {
    if (status_ == gpuStreamCaptureStatusInvalidated) {
        fail(gpuErrorStreamCaptureInvalidated,
             "an earlier call has spoilt the capture. Check the result of each call in it.");
    }
}

Graph Capture::end() {
    const std::lock_guard lock(mutex_);
    const ScopeExit ended([this] {
        status_ = gpuStreamCaptureStatusNone;
        graph_.clear();
    });
    refuseIfSpoilt();
    Progress &followed = streams_[origin_];
    for (auto &[stream, progress] : streams_) {
        if (followed[stream] < progress[stream]) {
            fail(gpuErrorStreamCaptureUnjoined,
                 "a stream that joined the capture has work that this one did not wait for. Record "
                 "an event at its end, and wait for that.");
        }
    }
    return std::move(graph_);
}

} // namespace gpuabi::host
