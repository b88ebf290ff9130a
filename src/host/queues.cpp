#include "host/context.hpp"
#include "host/handles.hpp"
#include "host/parts.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

namespace gpuabi::host {
namespace {

using backend::Box;
using Clock = std::chrono::steady_clock;

struct NamedStream {
    std::shared_ptr<Stream> stream;
    int ordinal;
};

// One recording of an event. A wait keeps the one it saw, however often the event is reused.
struct Mark {
    Position position;
    std::shared_ptr<Clock::time_point> time;
};

class Event {
public:
    explicit Event(bool timed) : timed_(timed) {}

    bool isTimed() const { return timed_; }

    Mark mark() const {
        const std::lock_guard lock(mutex_);
        return mark_;
    }

    void setMark(Mark mark) {
        const std::lock_guard lock(mutex_);
        mark_ = std::move(mark);
    }

private:
    const bool timed_;
    mutable std::mutex mutex_;
    Mark mark_;
};

class Queues final : public backend::Queues {
public:
    Position submit(gpuStream_t stream, Stream::Task task) {
        return Context::entered->submit(*find(stream), std::move(task));
    }

    backend::PriorityRange priorityRange() const override { return {0, 0}; }

    gpuStream_t createStream(unsigned flags, int) override {
        Context &context = *Context::entered;
        auto stream = context.createStream((flags & gpuStreamNonBlocking) == 0);
        return streams_.add(
            std::make_shared<NamedStream>(NamedStream{std::move(stream), context.ordinal()}));
    }

    void destroyStream(gpuStream_t stream) override { streams_.remove(stream); }

    backend::StreamFacts identify(gpuStream_t stream) const override {
        return {streams_.at(stream, gpuErrorInvalidResourceHandle)->ordinal, nullptr};
    }

    bool isIdle(gpuStream_t stream) const override {
        return std::ranges::all_of(Context::entered->pending(*find(stream)), &Position::isReached);
    }

    bool isCapturing(gpuStream_t) const override { return false; }
    void synchronize(gpuStream_t stream) override {
        awaitAll(Context::entered->pending(*find(stream)));
    }

    void copyBytes(gpuStream_t stream, void *target, const void *source, std::size_t bytes,
                   gpuMemcpyKind) override {
        submit(stream, [=] { std::memmove(target, source, bytes); });
    }

    void copy(gpuStream_t stream, const Box &box) override {
        if (!box.source.pageable || box.volume() > bufferedUploadBytes) {
            submit(stream, [box] { copyWithCpu(box); });
            return;
        }
        auto buffer = std::make_shared<std::vector<std::byte>>(box.volume());
        const Box::Side packed = box.packedAt(buffer->data());
        backend::copyWithCpu({packed, box.source, box.extent});
        submit(stream, [buffer, rest = Box{box.target, packed, box.extent}] { copyWithCpu(rest); });
    }

    void fill(gpuStream_t stream, const Box &box, std::uint8_t value) override {
        submit(stream, [box, value] { fillWithCpu(box, value); });
    }

    void call(gpuStream_t stream, gpuHostFn_t function, void *data) override {
        submit(stream, [function, data] { function(data); });
    }

    void notify(gpuStream_t stream, Callback callback) override {
        submit(stream, [callback = std::move(callback)] { callback(gpuSuccess); });
    }

    gpuEvent_t createEvent(unsigned flags) override {
        return events_.add(std::make_shared<Event>((flags & gpuEventDisableTiming) == 0));
    }

    void destroyEvent(gpuEvent_t event) override { events_.remove(event); }
    bool mayKnow(gpuEvent_t event) const override { return events_.find(event) != nullptr; }

    void record(gpuStream_t stream, gpuEvent_t event) override {
        auto time = std::make_shared<Clock::time_point>();
        find(event)->setMark({submit(stream, [time] { *time = Clock::now(); }), time});
    }

    void wait(gpuStream_t stream, gpuEvent_t event, unsigned) override {
        submit(stream, [position = find(event)->mark().position] { position.await(); });
    }

    bool isComplete(gpuEvent_t event) const override {
        return find(event)->mark().position.isReached();
    }
    void synchronize(gpuEvent_t event) override { awaitAll({find(event)->mark().position}); }

    bool elapsed(float &milliseconds, gpuEvent_t start, gpuEvent_t end) const override {
        const Mark from = timedMark(start);
        const Mark to = timedMark(end);
        if (!from.position.isReached() || !to.position.isReached()) {
            return false;
        }
        milliseconds = std::chrono::duration<float, std::milli>(*to.time - *from.time).count();
        return true;
    }

private:
    std::shared_ptr<Stream> find(gpuStream_t stream) const {
        if (stream == nullptr) {
            return Context::entered->legacyStream();
        }
        if (stream == gpuStreamPerThread) {
            return Context::entered->perThreadStream();
        }
        return streams_.at(stream, gpuErrorInvalidResourceHandle)->stream;
    }

    std::shared_ptr<Event> find(gpuEvent_t event) const {
        return events_.at(event, gpuErrorInvalidResourceHandle);
    }

    Mark timedMark(gpuEvent_t handle) const {
        const std::shared_ptr<Event> event = find(handle);
        Mark mark = event->mark();
        if (!event->isTimed() || !mark.time) {
            fail(gpuErrorInvalidResourceHandle, "an event has no time. Create both without "
                                                "gpuEventDisableTiming, and record them first.");
        }
        return mark;
    }

    Handles<gpuStream_t, NamedStream> streams_;
    Handles<gpuEvent_t, Event> events_;
};

class Flags final : public backend::Flags {
public:
    explicit Flags(Queues &queues) : queues_(queues) {}

    void write(gpuStream_t stream, std::uint64_t *word, std::uint64_t value) override {
        queues_.submit(stream,
                       [word, value] { std::atomic_ref<std::uint64_t>(*word).store(value); });
    }

    void awaitAtLeast(gpuStream_t stream, std::uint64_t *word, std::uint64_t value) override {
        // A GPU writes the word and wakes nobody. The pause grows, so a long wait costs little.
        queues_.submit(stream, [word, value] {
            constexpr std::chrono::microseconds longestPause{500};
            const Clock::time_point start = Clock::now();
            while (std::atomic_ref(*word) < value) {
                std::this_thread::sleep_for(
                    std::min<Clock::duration>((Clock::now() - start) / 8, longestPause));
            }
        });
    }

private:
    Queues &queues_;
};

} // namespace

void addQueuesAndFlags(backend::Driver &driver) {
    auto queues = std::make_unique<Queues>();
    driver.flags = std::make_unique<Flags>(*queues);
    driver.queues = std::move(queues);
}

} // namespace gpuabi::host
