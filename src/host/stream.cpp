#include "host/stream.hpp"

#include "base/scope_exit.hpp"
#include "host/capture.hpp"
#include "host/workers.hpp"

namespace gpuabi::host {

bool Position::isReached() const {
    if (!stream) {
        return true;
    }
    const std::lock_guard lock(stream->mutex_);
    return stream->finished_ >= tasks;
}

void Position::await() const {
    if (stream) {
        std::unique_lock lock(stream->mutex_);
        stream->progressed_.wait(lock, [this] { return stream->finished_ >= tasks; });
    }
}

Position Stream::submit(Task task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    if (finished_ == submitted_) {
        ScopeExit withdraw([this] { tasks_.pop_back(); });
        runOnWorker([self = shared_from_this()] { self->drain(); });
        withdraw.dismiss();
    }
    return {shared_from_this(), ++submitted_};
}

Position Stream::end() {
    const std::lock_guard lock(mutex_);
    return {shared_from_this(), submitted_};
}

std::shared_ptr<Capture> Stream::capture() {
    const std::lock_guard lock(mutex_);
    return capture_ && capture_->status() != gpuStreamCaptureStatusNone ? capture_ : nullptr;
}

void Stream::setCapture(std::shared_ptr<Capture> capture) {
    const std::lock_guard lock(mutex_);
    capture_.swap(capture);
}

void Stream::drain() {
    std::unique_lock lock(mutex_);
    while (!tasks_.empty()) {
        Task task = std::move(tasks_.front());
        tasks_.pop_front();
        lock.unlock();
        task();
        task = nullptr;
        lock.lock();
        ++finished_;
        progressed_.notify_all();
    }
}

} // namespace gpuabi::host
