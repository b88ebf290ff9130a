// Runs tasks one after another on a thread of their own, as a stream or an engine does.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>

namespace rig {

class WorkQueue {
    struct State;

public:
    // A point in a queue's work. It may outlive the queue. A default one has been reached.
    class Mark {
    public:
        Mark() = default;

        bool isReached() const;
        void wait() const;
        // Returns the point that lies this many tasks further back.
        Mark earlier(std::uint64_t tasks) const;

    private:
        friend WorkQueue;
        Mark(std::shared_ptr<State> state, std::uint64_t tasks);

        std::shared_ptr<State> state_;
        std::uint64_t tasks_ = 0;
    };

    WorkQueue();
    // This queue has a thread only while it has work, and for `linger` after that.
    explicit WorkQueue(std::chrono::milliseconds linger);
    // Does not wait: the thread finishes what is queued, and then ends.
    ~WorkQueue();
    WorkQueue(const WorkQueue &) = delete;
    WorkQueue &operator=(const WorkQueue &) = delete;

    // Never waits. Returns the point just past the task.
    Mark submit(std::function<void()> task);
    // Returns the point just past all that has been submitted.
    Mark end() const;

private:
    std::shared_ptr<State> state_;
};

} // namespace rig
