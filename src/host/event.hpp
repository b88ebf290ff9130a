#pragma once

#include "host/capture.hpp"
#include "host/shared_event.hpp"

#include <chrono>

namespace gpuabi::host {

using Clock = std::chrono::steady_clock;

// One recording of an event. A wait keeps the one it saw, however often the event is reused.
struct Mark {
    Position position;
    std::shared_ptr<Clock::time_point> time;

    // In place of those, for an event that processes share.
    std::shared_ptr<SharedEvent> shared;
    std::uint64_t ticket = 0;

    // In place of those, for a record in a capture.
    std::shared_ptr<Capture> capture;
    Capture::Progress progress;

    bool isReached() const { return shared ? shared->hasPassed(ticket) : position.isReached(); }
    void await() const { shared ? shared->await(ticket) : position.await(); }

    // Null unless the record is in a capture that is still going on.
    Capture *liveCapture() const {
        return capture && capture->status() != gpuStreamCaptureStatusNone ? capture.get() : nullptr;
    }
};

class Event {
public:
    Event(bool timed, std::shared_ptr<SharedEvent> shared)
        : timed_(timed), shared_(std::move(shared)) {}

    bool isTimed() const { return timed_; }
    const std::shared_ptr<SharedEvent> &shared() const { return shared_; }

    Mark mark() const {
        const std::lock_guard lock(mutex_);
        Mark mark = mark_;
        if (shared_) {
            mark.shared = shared_;
            mark.ticket = shared_->latest();
        }
        return mark;
    }

    void setMark(Mark mark) {
        const std::lock_guard lock(mutex_);
        mark_ = std::move(mark);
    }

private:
    const bool timed_;
    const std::shared_ptr<SharedEvent> shared_;
    mutable std::mutex mutex_;
    Mark mark_;
};

} // namespace gpuabi::host
