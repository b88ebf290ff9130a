// Follows the stream captures that the program has begun through us. Only in those can work have
// memory of its own, since only for their graphs do we learn when they are destroyed.
#pragma once

#include "base/mutex.hpp"
#include "capture/capture.hpp"

#include <thread>

namespace gpuabi {

class Captures {
public:
    struct Ended {
        Resource<void *> graph;
        std::shared_ptr<Capture> capture;
    };

    explicit Captures(ContextTable &contexts);

    // `isBlocking` is whether the stream may take turns with the null stream.
    void begin(const Stream &origin, gpuStreamCaptureMode mode, bool isBlocking);
    Ended end(const Stream &origin);
    // Ends and discards any capture of a stream that is about to be destroyed.
    void cancel(const Stream &origin) noexcept;

    // This follows a call that has failed to put its work in the stream. If the stream is
    // capturing, the end of the capture will fail too, whoever began it.
    void spoil(const Stream &stream, std::string_view cause) const;

    // A copy is about to be ordered with this null stream. If that would have to wait for a capture
    // of ours, this fails and spoils the capture, as CUDA does.
    void checkNullStream(const Stream &null) const {
        if (any() && null.isCapturing()) [[unlikely]] {
            failInTheWayOf(null);
        }
    }

    gpuStreamCaptureStatus statusOf(const Stream &stream) const;

    bool any() const { return count_ > 0; }

    // Gives null unless the stream is capturing. It refuses the work, which `work` names, if
    // another library began the capture.
    std::shared_ptr<Capture> of(const Stream &stream, const char *work) const {
        return stream.isCapturing() ? ofCapturing(stream, work) : nullptr;
    }

    // Gives null unless the stream is part of a capture of ours.
    std::shared_ptr<Capture> find(const Stream &stream) const;

    // Says whether a stream of one device can join a capture on another.
    static bool canJoin(const Device &device, const Device &capturing);

    // This is `of` for work that streams of these contexts will do. It refuses the work if they
    // cannot join the capture.
    std::shared_ptr<Capture> toJoin(const Stream &stream, std::initializer_list<Context *> contexts,
                                    const char *work) const;

    void record(const Stream &stream, gpuEvent_t event) {
        stream.record(event);
        if (any()) [[unlikely]] {
            noteRecord(stream, event);
        }
    }

    // Says whether the event was recorded in a capture of ours. If the stream could not join that
    // capture, this fails and spoils it.
    bool checkJoin(const Stream &stream, gpuEvent_t event) const;

    // The event must be of the same back end. The wait may draw the stream into a capture.
    void wait(const Stream &stream, gpuEvent_t event, unsigned flags);

    // Runs on the CPU in the stream's order, or in each launch of its graph.
    void run(const Stream &stream, const char *what, std::function<void()> work) const;

    // No capture begins while this lock is held. Whoever queries a stream that is not the caller's
    // needs it, since the query would spoil a capture that began meanwhile.
    std::shared_lock<SharedMutex<LockRank::captureBeginning>> putOffBeginnings() const {
        return std::shared_lock(beginning_);
    }

    // Waits for the threads that now hold that lock.
    void awaitQueries() const { const std::lock_guard lock(beginning_); }

    // A capturing stream cannot be waited for, but may still be running what was queued before the
    // capture. This waits for all such work in the context.
    void awaitEarlierWork(const Context &context) const;

private:
    struct Record {
        Context *context;
        StreamRef stream;
        std::uintptr_t origin; // The identity of that stream.
        std::uint64_t id;
        std::thread::id thread; // Of the one that must end it, if any.
        bool isBlocking;
        std::shared_ptr<Capture> capture;
        std::map<gpuEvent_t, std::uintptr_t> events = {}; // With the stream that recorded each.
    };

    // Gives null unless the stream is part of an active capture. The caller holds the lock.
    Record *recordOf(const Stream &stream, const backend::CaptureFacts &facts) const;
    void noteRecord(const Stream &stream, gpuEvent_t event);
    std::shared_ptr<Capture> ofCapturing(const Stream &stream, const char *work) const;
    std::list<Record> extract(const Stream &origin, bool fromAnyThread);
    [[noreturn]] void failInTheWayOf(const Stream &null) const;
    void noteEarlierWork(const Stream &stream);
    std::shared_ptr<Capture> nextInvolving(const Context &context, std::uint64_t afterSerial) const;
    void abandonAllIn(const Context &context);

    mutable SharedMutex<LockRank::captureBeginning> beginning_;
    mutable Mutex<LockRank::captureTable> mutex_;
    mutable std::list<Record> records_;
    std::list<std::shared_ptr<const Fence>> earlierWork_;
    std::atomic<std::size_t> count_{0};
};

} // namespace gpuabi
