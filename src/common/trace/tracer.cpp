#include "trace/tracer.hpp"

#include "base/containers/per_thread.hpp"
#include "base/log.hpp"
#include "base/mutex.hpp"
#include "base/os/threads.hpp"
#include "base/ranks/launcher.hpp"
#include "trace/thread_ring.hpp"
#include "trace/timeline.hpp"
#include "trace/work_text.hpp"

#include <sys/prctl.h>

namespace gpuabi {
namespace {

// A quick call is only noted in its thread's ring. A call that takes longer than this is written
// before it returns, and so is one that fails, queues work or may wait in a free. The thread's
// earlier notes are written with it.
constexpr std::chrono::microseconds longestDeferred(20);

// What is known of a call that is under way.
struct Frame {
    // Says what has been done with the event for the call's beginning.
    enum class Beginning { none, deferred, written };

    const ApiCall *call = nullptr;
    TraceTime start = {};
    Beginning beginning = Beginning::none;
    std::string args;

    // These are set only while the call queues work.
    std::shared_ptr<Timeline> timeline;
    std::uint32_t stream = 0;
    bool isCaptured = false;
    Timeline::Slot slot;
};

struct Thread {
    // Calls nest only through gpuCallNative. Any deeper than this are left out.
    static constexpr std::size_t deepest = 4;

    struct End {
        void operator()(ThreadRing *ended) const { ended->end(); }
    };

    std::unique_ptr<ThreadRing, End> ring;
    std::size_t depth = 0;
    std::shared_ptr<Timeline> lastAwaited;
    std::array<Frame, deepest> frames;
};

// Returns null unless the call is being traced.
Frame *frameOf(Thread *thread, const ApiCall *call) {
    Frame *frame = thread && thread->depth > 0 ? &thread->frames[thread->depth - 1] : nullptr;
    return frame && frame->call == call ? frame : nullptr;
}

// The public header also makes native calls only to query the vendor's runtime. Those name the null
// stream, and are not timed, since an event of ours there would order the program's other streams.
bool isQuestion(const Work &work, std::string_view call) {
    return work.kind == Work::Kind::nativeCall && work.stream.isNull() &&
           !call.starts_with("gpuLaunch") && !call.starts_with("gpuMemcpy");
}

class Tracer final : public Observer {
public:
    Tracer(const std::string &pattern, std::optional<int> rank)
        : events_(createTraceFile(pattern, rank), rank) {}

    void entered(const ApiCall &call) noexcept override {
        if (!events_.isOpen()) {
            return;
        }
        attempt([&] {
            Thread &thread = thisThread();
            if (thread.depth < Thread::deepest) {
                Frame &frame = thread.frames[thread.depth++];
                frame.call = &call;
                frame.beginning = Frame::Beginning::none;
                frame.start = events_.now();
            }
        });
    }

    void left(const ApiCall &call) noexcept override {
        Thread *thread = PerThread<Thread>::find();
        Frame *frame = frameOf(thread, &call);
        if (frame == nullptr) {
            return;
        }
        const TraceTime end = events_.now();
        --thread->depth;
        const bool failed = call.result != gpuSuccess && call.result != gpuErrorNotReady;
        if (failed || frame->beginning == Frame::Beginning::written ||
            end - frame->start > longestDeferred) {
            return writeEnd(*thread->ring, *frame, end);
        }
        const bool isWhole = frame->beginning == Frame::Beginning::none;
        defer(*thread->ring, {isWhole ? ThreadRing::Note::Kind::call : ThreadRing::Note::Kind::end,
                              call.result, call.name, frame->start, end});
    }

    void exiting() noexcept override {
        attempt([&] {
            for (const auto &[context, timeline] : allTimelines()) {
                timeline->close();
            }
        });
        writer_.stop();
        events_.close();
    }

    Note queueing(const Work &work) noexcept override {
        Frame *frame = writeBeginning();
        if (frame == nullptr || isQuestion(work, frame->call->name)) {
            return nullptr;
        }
        const bool isKnown = attempt([&] {
            frame->timeline = timelineOf(work.stream.context());
            frame->isCaptured = work.stream.isCapturing();
            const std::shared_ptr<Timeline::Track> track = frame->timeline->trackOf(work.stream);
            frame->stream = track->row.id();
            if (!frame->isCaptured) {
                attempt([&] { frame->slot = frame->timeline->begin(work.stream, track); });
            }
        });
        return isKnown ? frame : nullptr;
    }

    void queued(const Work &work, Note note) noexcept override {
        if (note != nullptr) {
            attempt([&] { noteWork(*static_cast<Frame *>(note), work); });
        }
    }

    void refused(const Work &, Note note) noexcept override {
        if (auto *frame = static_cast<Frame *>(note)) {
            frame->slot.clear();
            frame->timeline = nullptr;
        }
    }

    Note awaiting(const Awaited &awaited) noexcept override {
        Thread *thread = PerThread<Thread>::find();
        if (thread == nullptr || thread->depth == 0) {
            return nullptr;
        }
        Timeline *timeline = timelineFor(*thread, awaited.stream.context());
        if (awaited.blocks) {
            Frame *frame = frameOf(thread, ApiCall::current());
            if (frame != nullptr && frame->beginning == Frame::Beginning::none) {
                frame->beginning = Frame::Beginning::deferred;
                defer(*thread->ring, {ThreadRing::Note::Kind::beginning,
                                      gpuSuccess,
                                      frame->call->name,
                                      frame->start,
                                      {}});
            }
            if (timeline != nullptr) {
                timeline->collectBeforeWait();
            }
        }
        return timeline;
    }

    void awaited(const Awaited &, Note note, bool over) noexcept override {
        if (over && note != nullptr) {
            static_cast<Timeline *>(note)->collectAfterWait();
        }
    }

    Note releasing(const FreeRequest &request) noexcept override {
        if (request.timing == FreeRequest::Timing::afterUsers) {
            writeBeginning();
        }
        return nullptr;
    }

    void rangeEnded(std::string_view name,
                    std::chrono::steady_clock::time_point beginning) noexcept override {
        if (events_.isOpen()) {
            attempt([&] { events_.range(thisThread().ring->row(), name, beginning); });
        }
    }

    void destroyingStream(gpuStream_t stream) noexcept override {
        if (StreamTable::isImplicit(stream)) {
            return;
        }
        const std::lock_guard lock(mutex_);
        for (const auto &[context, timeline] : timelines_) {
            timeline->forget(stream);
        }
    }

    void endTimelineOf(const Context &context) {
        std::unique_lock lock(mutex_);
        const auto ended = timelines_.extract(&context);
        lock.unlock();
        if (ended) {
            ended.mapped()->close();
            ended.mapped()->dropEvents();
        }
    }

private:
    using Timelines = std::map<const Context *, std::shared_ptr<Timeline>>;

    Thread &thisThread() {
        Thread &thread = PerThread<Thread>::get();
        if (!thread.ring) [[unlikely]] {
            introduce(thread);
        }
        return thread;
    }

    [[gnu::noinline]] void introduce(Thread &thread) {
        std::array<char, 17> name{};
        prctl(PR_GET_NAME, name.data());
        const Row row(threadId());
        events_.nameRow(row, name.data());
        thread.ring.reset(&writer_.addRing(row));
    }

    void defer(ThreadRing &ring, const ThreadRing::Note &note) {
        if (ring.add(note)) [[unlikely]] {
            writer_.wake();
            ring.makeRoom();
        }
    }

    // Writes the current call's beginning now. Returns null unless the call is being traced.
    Frame *writeBeginning() {
        Thread *thread = PerThread<Thread>::find();
        Frame *frame = frameOf(thread, ApiCall::current());
        if (frame != nullptr) {
            thread->ring->write();
            if (std::exchange(frame->beginning, Frame::Beginning::written) ==
                Frame::Beginning::none) {
                events_.beginCall(thread->ring->row(), frame->call->name, frame->start);
            }
        }
        return frame;
    }

    [[gnu::noinline]] void writeEnd(ThreadRing &ring, Frame &frame, TraceTime end) {
        ring.write();
        const Outcome outcome{frame.call->result, frame.args};
        if (frame.beginning == Frame::Beginning::none) {
            events_.call(ring.row(), frame.call->name, frame.start, end, outcome);
        } else {
            events_.endCall(ring.row(), end, outcome);
        }
        frame.args.clear();
    }

    void noteWork(Frame &frame, const Work &work) {
        const std::shared_ptr<Timeline> timeline = std::move(frame.timeline);
        Timeline::Slot slot = std::exchange(frame.slot, {});
        // The end event is recorded first, since describing a batch takes a while. It is left out
        // if a native call has begun a capture.
        if (!slot.empty() && ((work.kind == Work::Kind::nativeCall && work.stream.isCapturing()) ||
                              !attempt([&] { work.stream.record(slot.front().end.get()); }))) {
            slot.clear();
        }
        WorkText text = describe(work, *frame.call);
        if (text.args.empty()) {
            return;
        }
        text.args += concat(",\"id\":", ++lastWork_, ",\"stream\":", frame.stream,
                            frame.isCaptured ? ",\"captured\":1" : "");
        frame.args = text.args;
        if (!slot.empty()) {
            slot.front().name = std::move(text.name);
            slot.front().args = std::move(text.args);
            timeline->submit(std::move(slot));
        }
    }

    [[gnu::noinline]] std::shared_ptr<Timeline> timelineOf(Context &context) {
        const std::lock_guard lock(mutex_);
        auto known = timelines_.find(&context);
        if (known == timelines_.end()) {
            // The call itself may have found the context lost, and then nothing would end a
            // timeline that is made now.
            if (!context.live) {
                fail(gpuErrorContextIsDestroyed, "the context has ended");
            }
            auto made = std::make_shared<Timeline>(context, events_);
            known = timelines_.emplace(&context, std::move(made)).first;
        }
        return known->second;
    }

    // A wait is often cheap, so the thread remembers its last timeline to avoid the lock. Returns
    // null if memory is short or the context has ended.
    Timeline *timelineFor(Thread &thread, Context &context) {
        std::shared_ptr<Timeline> &last = thread.lastAwaited;
        const bool isFound =
            (last && last->isOpenFor(context)) || attempt([&] { last = timelineOf(context); });
        return isFound ? last.get() : nullptr;
    }

    Timelines allTimelines() {
        const std::lock_guard lock(mutex_);
        return timelines_;
    }

    TraceEvents events_;
    WriterThread writer_{events_};
    std::atomic<std::uint64_t> lastWork_{0};
    Mutex<LockRank::tracer> mutex_;
    Timelines timelines_;
};

} // namespace

std::unique_ptr<Observer> makeTracer(const std::string &pattern, ContextTable &contexts) {
    if (pattern.empty()) {
        return nullptr;
    }
    try {
        auto tracer = std::make_unique<Tracer>(pattern, launcherRank());
        contexts.onTeardown(std::bind_front(&Tracer::endTimelineOf, tracer.get()));
        return tracer;
    } catch (const std::runtime_error &error) {
        log::writeLine(concat("GPUABI_TRACE: ", error.what(), ". The program runs on untraced."));
        return nullptr;
    }
}

} // namespace gpuabi
