#pragma once

#include "order/capture.hpp"

#include <shared_mutex>
#include <thread>

namespace gpuabi {

// The captures that the program has begun through us. Only in those can work have memory of its
// own, since only of their graphs do we learn the end.
class Captures {
public:
    struct Ended {
        Resource<void *> graph;
        std::shared_ptr<Capture> capture;
    };

    explicit Captures(ContextTable &contexts);

    void begin(const Queue &origin, gpuStreamCaptureMode mode);
    Ended end(const Queue &origin);
    // For a stream that is about to be destroyed.
    void cancel(const Queue &origin) noexcept;

    bool any() const { return count_ > 0; }

    // Null unless the stream is capturing. Refuses the work if another library began the capture.
    std::shared_ptr<Capture> of(const Queue &user, const char *work) const {
        return user.isCapturing() ? ofCapturing(user, work) : nullptr;
    }

    // Null unless the stream is part of one of ours.
    std::shared_ptr<Capture> find(const Queue &user) const;

    // Whether a stream of the device can join a capture on the other.
    static bool canJoin(const Device &device, const Device &capturing);

    // As `of`, for work that streams of these contexts do. Refuses it if they cannot join.
    std::shared_ptr<Capture> toJoin(const Queue &user,
                                    std::initializer_list<const Context *> contexts,
                                    const char *work) const;

    void record(const Queue &user, gpuEvent_t event) {
        user.record(event);
        if (any()) [[unlikely]] {
            noteRecord(user, event);
        }
    }

    // Whether the event is of a capture of ours. Fails if the stream could not join that.
    bool checkJoin(const Queue &user, gpuEvent_t event) const;

    // For an event of the same back end, which may draw the stream into a capture.
    void wait(const Queue &user, gpuEvent_t event, unsigned flags);

    // Runs on the CPU in the stream's order, or in each launch of its graph.
    void run(const Queue &user, const char *what, std::function<void()> work) const;

    // For a look at streams that are not the caller's, which would spoil a capture that began in
    // the middle of it.
    std::shared_lock<std::shared_mutex> putOffBeginnings() { return std::shared_lock(beginning_); }

private:
    struct Record {
        Context *context;
        std::uintptr_t origin;
        std::uint64_t id;
        std::thread::id thread; // Of the one that must end it, if any.
        std::shared_ptr<Capture> capture;
        std::map<gpuEvent_t, std::uintptr_t> events = {}; // With the stream that recorded each.
    };

    // Null unless the stream is part of an active one. The caller has the lock.
    Record *recordOf(const Queue &user, const backend::CaptureFacts &facts) const;
    void noteRecord(const Queue &user, gpuEvent_t event);
    std::shared_ptr<Capture> ofCapturing(const Queue &user, const char *work) const;
    std::list<Record> extract(const Queue &origin, bool fromAnyThread);
    void abandonAllIn(const Context &context);

    std::shared_mutex beginning_;
    mutable std::mutex mutex_;
    mutable std::list<Record> records_;
    std::atomic<std::size_t> count_{0};
};

} // namespace gpuabi
