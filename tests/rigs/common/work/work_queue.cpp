#include "work_queue.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

namespace rig {

struct WorkQueue::State : std::enable_shared_from_this<State> {
    std::mutex mutex;
    std::condition_variable wanted;
    std::condition_variable progressed;
    std::deque<std::function<void()>> tasks;
    std::uint64_t submitted = 0;
    std::uint64_t finished = 0;
    bool closed = false;
    bool hasThread = false;
    std::optional<std::chrono::milliseconds> linger;

    // The caller holds the mutex.
    void provideThread() {
        if (!hasThread) {
            std::thread([self = shared_from_this()] { self->serve(); }).detach();
            hasThread = true;
        }
    }

    void serve() {
        std::unique_lock lock(mutex);
        const auto isWanted = [this] { return closed || !tasks.empty(); };
        for (;;) {
            if (linger) {
                wanted.wait_for(lock, *linger, isWanted);
            } else {
                wanted.wait(lock, isWanted);
            }
            if (tasks.empty()) {
                hasThread = false;
                return;
            }
            std::function<void()> task = std::move(tasks.front());
            tasks.pop_front();
            lock.unlock();
            task();
            task = nullptr; // what it captured may take locks as it goes
            lock.lock();
            ++finished;
            progressed.notify_all();
        }
    }
};

WorkQueue::Mark::Mark(std::shared_ptr<State> state, std::uint64_t tasks)
    : state_(std::move(state)), tasks_(tasks) {}

bool WorkQueue::Mark::isReached() const {
    if (tasks_ == 0) {
        return true;
    }
    const std::lock_guard lock(state_->mutex);
    return state_->finished >= tasks_;
}

void WorkQueue::Mark::wait() const {
    if (tasks_ != 0) {
        std::unique_lock lock(state_->mutex);
        state_->progressed.wait(lock, [this] { return state_->finished >= tasks_; });
    }
}

WorkQueue::Mark WorkQueue::Mark::earlier(std::uint64_t tasks) const {
    return {state_, tasks_ - std::min(tasks, tasks_)};
}

WorkQueue::WorkQueue() : state_(std::make_shared<State>()) {
    const std::lock_guard lock(state_->mutex);
    state_->provideThread();
}

WorkQueue::WorkQueue(std::chrono::milliseconds linger) : state_(std::make_shared<State>()) {
    state_->linger = linger;
}

WorkQueue::~WorkQueue() {
    const std::lock_guard lock(state_->mutex);
    state_->closed = true;
    state_->wanted.notify_one();
}

WorkQueue::Mark WorkQueue::submit(std::function<void()> task) {
    const std::lock_guard lock(state_->mutex);
    state_->provideThread();
    state_->tasks.push_back(std::move(task));
    state_->wanted.notify_one();
    return {state_, ++state_->submitted};
}

WorkQueue::Mark WorkQueue::end() const {
    const std::lock_guard lock(state_->mutex);
    return {state_, state_->submitted};
}

} // namespace rig
