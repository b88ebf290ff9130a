// Streams, events, copies and fills of host devices, as tasks for their worker threads.
#include "base/polling.hpp"
#include "host/parts.hpp"

#include <algorithm>

namespace gpuabi::host {
namespace {

// The same copy with one side replaced by a buffer that has no gaps.
StridedCopy withPackedSide(StridedCopy copy, Side side, std::byte *buffer) {
    copy.address[side] = buffer;
    std::size_t stride = copy.width;
    for (StridedCopy::Dimension &dimension : copy.dimensions()) {
        dimension.stride[side] = static_cast<std::ptrdiff_t>(stride);
        stride *= dimension.extent;
    }
    return copy;
}

Stream::Task awaiting(const Mark &mark) {
    return [position = mark.position] { position.await(); };
}

Stream::Task timing(const Mark &mark) {
    return [time = mark.time] { *time = Clock::now(); };
}

class StreamOps final : public backend::StreamOps {
public:
    explicit StreamOps(Objects &objects) : objects_(objects) {}

    backend::PriorityRange priorityRange() const override { return {0, 0}; }

    gpuStream_t createStream(unsigned flags, int) override {
        Context &context = *Context::entered;
        return objects_.streams.add(std::make_shared<Objects::NamedStream>(Objects::NamedStream{
            context.createStream((flags & gpuStreamNonBlocking) == 0), context.ordinal()}));
    }

    void destroyStream(gpuStream_t stream) override { objects_.streams.remove(stream); }

    backend::StreamFacts identify(gpuStream_t stream) const override {
        return {objects_.streams.at(stream, gpuErrorInvalidResourceHandle)->ordinal, nullptr};
    }

    unsigned flags(gpuStream_t stream) const override {
        return objects_.find(stream)->isBlocking() ? gpuStreamDefault : gpuStreamNonBlocking;
    }

    int priority(gpuStream_t) const override { return 0; }

    bool isIdle(gpuStream_t stream) const override {
        return reported(std::ranges::all_of(pending(stream), &Position::isReached));
    }

    bool isCapturing(gpuStream_t handle) const override {
        const std::shared_ptr<Stream> stream = objects_.find(handle);
        return stream->capture() || Context::entered->captureInTheWayOf(*stream);
    }

    void synchronize(gpuStream_t stream) override {
        refuseOnWorker();
        std::ranges::for_each(pending(stream), &Position::await);
        Context::entered->fault()->report();
    }

    void copyBytes(gpuStream_t stream, void *target, const void *source, std::size_t bytes,
                   gpuMemcpyKind) override {
        objects_.submit(
            stream, gpuGraphNodeTypeMemcpy,
            [row = contiguousCopy(target, source, bytes)] { copyWithCpu(StridedCopy(row)); });
    }

    // As on a GPU, the call reads a small pageable source, while a graph reads it at each launch.
    void copy(gpuStream_t stream, const StridedCopy &copy,
              std::optional<Side> pageableSide) override {
        if (pageableSide != sourceSide || copy.volume() > bufferedUploadBytes ||
            isCapturing(stream)) {
            objects_.submit(stream, gpuGraphNodeTypeMemcpy, [copy] { copyWithCpu(copy); });
            return;
        }
        auto buffer = std::make_shared<std::vector<std::byte>>(copy.volume());
        copyWithCpu(withPackedSide(copy, targetSide, buffer->data()));
        objects_.submit(stream, gpuGraphNodeTypeMemcpy,
                        [buffer, rest = withPackedSide(copy, sourceSide, buffer->data())] {
                            copyWithCpu(rest);
                        });
    }

    void fill(gpuStream_t stream, const StridedCopy &fill, FillValue value) override {
        objects_.submit(stream, gpuGraphNodeTypeMemset,
                        [fill, value] { fillWithCpu(fill, value); });
    }

    void call(gpuStream_t stream, gpuHostFn_t function, void *data) override {
        objects_.submit(stream, gpuGraphNodeTypeHost, [function, data] { function(data); });
    }

    void notify(gpuStream_t stream, Callback callback) override {
        objects_.submit(stream, gpuGraphNodeTypeHost,
                        [callback = std::move(callback), fault = Context::entered->fault()] {
                            callback(fault->code());
                        });
    }

    gpuEvent_t createEvent(unsigned flags) override {
        return objects_.events.add(std::make_shared<Event>((flags & gpuEventDisableTiming) == 0));
    }

    void destroyEvent(gpuEvent_t event) override { objects_.events.remove(event); }
    bool mayKnow(gpuEvent_t event) const override { return objects_.events.find(event) != nullptr; }

    void record(gpuStream_t streamHandle, gpuEvent_t eventHandle) override {
        const std::shared_ptr<Stream> stream = objects_.find(streamHandle);
        const std::shared_ptr<Event> event = objects_.find(eventHandle);
        Mark mark;
        mark.capture = stream->capture();
        if (mark.capture) {
            mark.progress = mark.capture->progressOf(*stream);
        } else {
            mark.time = std::make_shared<Clock::time_point>();
            mark.position = Context::entered->submit(*stream, timing(mark));
        }
        event->setMark(std::move(mark));
    }

    void recordInGraph(gpuStream_t streamHandle, gpuEvent_t eventHandle) override {
        const std::shared_ptr<Stream> stream = objects_.find(streamHandle);
        const auto makeTask = [event = objects_.find(eventHandle)](const Node &, Records &records) {
            Mark mark;
            mark.time = std::make_shared<Clock::time_point>();
            records.emplace_back([event, mark](const Position &end) mutable {
                mark.position = end;
                event->setMark(std::move(mark));
            });
            return timing(mark);
        };
        stream->capture()->add(*stream, {gpuGraphNodeTypeEventRecord, makeTask});
    }

    void wait(gpuStream_t streamHandle, gpuEvent_t eventHandle, unsigned flags) override {
        const std::shared_ptr<Stream> stream = objects_.find(streamHandle);
        const std::shared_ptr<Event> event = objects_.find(eventHandle);
        const std::shared_ptr<Capture> capture = stream->capture();
        const Mark mark = event->mark();
        if (capture && flags == gpuEventWaitExternal) {
            capture->add(*stream, {gpuGraphNodeTypeWaitEvent, [event](const Node &, Records &) {
                                       return awaiting(event->mark());
                                   }});
        } else if (mark.liveCapture()) {
            join(*stream, mark);
        } else if (!capture) {
            Context::entered->submit(*stream, awaiting(mark));
        } else if (mark.position.stream) {
            capture->spoil(gpuErrorStreamCaptureIsolation,
                           "a capturing stream waited for an event from outside its capture");
        }
    }

    bool isComplete(gpuEvent_t event) const override {
        return reported(realMarkOf(event).position.isReached());
    }

    void synchronize(gpuEvent_t event) override {
        refuseOnWorker();
        realMarkOf(event).position.await();
        Context::entered->fault()->report();
    }

    bool elapsed(float &milliseconds, gpuEvent_t start, gpuEvent_t end) const override {
        const Mark from = timedMarkOf(start);
        const Mark to = timedMarkOf(end);
        if (!from.position.isReached() || !to.position.isReached()) {
            return false;
        }
        milliseconds = std::chrono::duration<float, std::milli>(*to.time - *from.time).count();
        return true;
    }

private:
    // Only for work that has ended, since callers take a fault to mean that it has.
    static bool reported(bool hasEnded) {
        if (hasEnded) {
            Context::entered->fault()->report();
        }
        return hasEnded;
    }

    std::vector<Position> pending(gpuStream_t handle) const {
        const std::shared_ptr<Stream> stream = objects_.find(handle);
        if (const std::shared_ptr<Capture> capture = stream->capture()) {
            capture->spoil(gpuErrorStreamCaptureUnsupported,
                           "a capturing stream was queried or waited for");
        }
        return Context::entered->pending(*stream);
    }

    static void join(Stream &stream, const Mark &mark) {
        if (&stream == Context::entered->legacyStream().get()) {
            mark.capture->spoil(gpuErrorStreamCaptureImplicit,
                                "the null stream waited for an event of a capture");
        }
        if (const std::shared_ptr<Capture> own = stream.capture(); own && own != mark.capture) {
            own->spoil(gpuErrorStreamCaptureMerge, "a stream waited for another capture's event");
        }
        mark.capture->follow(stream, mark.progress);
        stream.setCapture(mark.capture);
    }

    Mark realMarkOf(gpuEvent_t event) const {
        Mark mark = objects_.find(event)->mark();
        if (Capture *capture = mark.liveCapture()) {
            capture->spoil(gpuErrorCapturedEvent,
                           "an event of a capture was queried or waited for");
        }
        return mark;
    }

    Mark timedMarkOf(gpuEvent_t event) const {
        Mark mark = realMarkOf(event);
        if (!objects_.find(event)->isTimed() || !mark.time) {
            fail(gpuErrorInvalidResourceHandle, "an event has no time. Create both without "
                                                "gpuEventDisableTiming, and record them first.");
        }
        return mark;
    }

    Objects &objects_;
};

class StreamMemOps final : public backend::StreamMemOps {
public:
    explicit StreamMemOps(Objects &objects) : objects_(objects) {}

    void write(gpuStream_t stream, std::uint64_t *word, std::uint64_t value) override {
        // As on a GPU, so that whoever waits does not take failed work for done.
        objects_.submit(stream, gpuGraphNodeTypeHost,
                        [word, value, fault = Context::entered->fault()] {
                            if (fault->code() == gpuSuccess) {
                                std::atomic_ref<std::uint64_t>(*word).store(value);
                            }
                        });
    }

    void awaitAtLeast(gpuStream_t stream, std::uint64_t *word, std::uint64_t value) override {
        objects_.submit(stream, gpuGraphNodeTypeHost,
                        [=] { pollUntil([=] { return std::atomic_ref(*word) >= value; }); });
    }

private:
    Objects &objects_;
};

} // namespace

std::unique_ptr<backend::StreamOps> makeStreamOps(Objects &objects) {
    return std::make_unique<StreamOps>(objects);
}

std::unique_ptr<backend::StreamMemOps> makeStreamMemOps(Objects &objects) {
    return std::make_unique<StreamMemOps>(objects);
}

} // namespace gpuabi::host
