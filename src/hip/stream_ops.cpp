// Streams, events, copies and fills, as calls of AMD's runtime.
#include "backend/callback.hpp"
#include "base/error.hpp"
#include "base/polling.hpp"
#include "base/scope_exit.hpp"
#include "hip/capture_events.hpp"
#include "hip/hsa.hpp"
#include "hip/made_streams.hpp"
#include "hip/reset_sentinels.hpp"

namespace gpuabi::hip {
namespace {

gpuPitchedPtr pitchedOf(const StridedCopy &copy, Side side) {
    // With a width, version 6 applies a bounds check that is wrong for interior pointers.
    return make_gpuPitchedPtr(copy.address[side], copy.pitch(side), 0, copy.rowsPerLayer(side));
}

class StreamOps final : public backend::StreamOps {
public:
    StreamOps(const Api &api, std::shared_ptr<const Hsa> hsa,
              std::shared_ptr<ResetSentinels> sentinels, std::shared_ptr<CaptureEvents> events)
        : api_(api), hsa_(std::move(hsa)), sentinels_(std::move(sentinels)),
          events_(std::move(events)), made_(api, *sentinels_) {}

    backend::PriorityRange priorityRange() const override {
        backend::PriorityRange range{};
        api_.hipDeviceGetStreamPriorityRange(&range.least, &range.greatest);
        return range;
    }

    Stream createStream(unsigned flags, int priority) override {
        return made_.create(flags, priority);
    }

    void destroyStream(Stream stream) override { made_.destroy(stream); }

    backend::StreamFacts identify(Stream stream) const override {
        return {api_.hipGetStreamDeviceId.raw(stream), nullptr};
    }

    // Some versions refuse these two questions for the default streams.
    unsigned flags(Stream stream) const override {
        unsigned flags = gpuStreamDefault;
        if (!isDefault(stream)) {
            api_.hipStreamGetFlags(stream, &flags);
        }
        return flags;
    }

    int priority(Stream stream) const override {
        int priority = 0;
        if (!isDefault(stream)) {
            api_.hipStreamGetPriority(stream, &priority);
        }
        return priority;
    }

    // When HIP 5's wait for a stream ends, it forgets the stream's last command, even one that
    // another thread has queued since. Its frees make such waits too. A query or a wait then finds
    // the stream idle, so these two go by a new event.
    bool isIdle(Stream stream) const override {
        const bool seemsIdle = api_.hipStreamQuery.unless(errorNotReady, stream);
        if (api_.major() > 5 || !seemsIdle || !ThreadEnd::hasSeenSeveralThreads() ||
            isCapturing(stream)) [[likely]] {
            return seemsIdle;
        }
        // An idle stream reaches the event within microseconds, unless the machine is overloaded.
        return atEndOf(stream, [this](Event end) {
            return pollFor(std::chrono::milliseconds(100),
                           [&] { return api_.hipEventQuery.unless(errorNotReady, end); });
        });
    }

    void synchronize(Stream stream) override {
        if (api_.major() > 5 || isCapturing(stream)) [[likely]] {
            api_.hipStreamSynchronize(stream);
        } else {
            atEndOf(stream, [this](Event end) { api_.hipEventSynchronize(end); });
        }
    }

    bool isCapturing(Stream stream) const override { return api_.isCapturing(stream); }

    void notePerThreadStream(int ordinal) override { ThreadEnd::watchStream(api_, ordinal); }

    // HIP's exit handler destroys the devices, which that thread may be using.
    void awaitCompletionThread() override {
        if (hsa_) {
            hsa_->awaitSignalHandlers();
        }
    }

    // In version 6 the close itself waits for that.
    void retireFinishedWork() override {
        if (api_.major() == 5) {
            made_.retireFinishedWork();
        }
    }

    void copyBytes(Stream stream, void *target, const void *source, std::size_t bytes,
                   gpuMemcpyKind) override {
        // HIP looks both pointers up whatever the kind.
        api_.hipMemcpyAsync(target, source, bytes, gpuMemcpyDefault, stream);
    }

    void copy(Stream stream, const StridedCopy &copy, std::optional<Side>) override {
        if (copy.rows() == 1) [[likely]] {
            // This serves between devices too, since hipMemcpyPeerAsync runs at once in a capture.
            api_.hipMemcpyAsync(copy.address[targetSide], copy.address[sourceSide], copy.width,
                                gpuMemcpyDefault, stream);
            return;
        }
        Copy3D box{};
        box.srcPtr = pitchedOf(copy, sourceSide);
        box.dstPtr = pitchedOf(copy, targetSide);
        box.extent = make_gpuExtent(copy.width, copy.height(), copy.depth());
        box.kind = gpuMemcpyDefault;
        api_.hipMemcpy3DAsync(&box, stream);
    }

    void fill(Stream stream, const StridedCopy &fill, FillValue value) override {
        std::byte *const target = fill.address[targetSide];
        if (value.bytes > 1) {
            // HIP has no such fill with gaps.
            forEachIndex(fill.address, fill.dimensions(), [&](const auto &row) {
                fillWide(stream, row[targetSide], fill.width, value);
            });
        } else if (fill.rows() > 1) {
            if (api_.major() == 5 && isCapturing(stream)) {
                fail(gpuErrorStreamCaptureUnsupported,
                     "HIP 5 cannot capture a fill with gaps. Do this outside the capture.");
            }
            api_.hipMemset2DAsync(target, fill.pitch(targetSide), static_cast<int>(value.bits),
                                  fill.width, fill.height(), stream);
        } else if (api_.major() == 5 && fill.width < wordBytes) {
            fillByCopy(stream, target, fill.width, value.bits);
        } else {
            api_.hipMemsetAsync(target, static_cast<int>(value.bits), fill.width, stream);
        }
    }

    void call(Stream stream, gpuHostFn_t function, void *data) override {
        if (api_.hipLaunchHostFunc) {
            api_.hipLaunchHostFunc(stream, function, data);
            return;
        }
        if (isCapturing(stream)) {
            // Its host nodes keep their place in the first launch only.
            fail(gpuErrorStreamCaptureUnsupported,
                 "HIP 5 cannot capture work for the CPU: a host function, or a copy or fill within "
                 "host memory. Do this outside the capture.");
        }
        notify(stream, [function, data](gpuError_t status) {
            if (status == gpuSuccess) {
                function(data);
            }
        });
    }

    void notify(Stream stream, Callback callback) override {
        backend::addCallback(api_.hipStreamAddCallback, api_, stream, std::move(callback));
    }

    Event createEvent(unsigned flags) override { return events_->create(flags); }
    void destroyEvent(Event event) override { events_->destroy(event); }
    bool mayKnow(Event) const override { return true; }
    void record(Stream stream, Event event) override { events_->record(stream, event); }

    // HIP's own call for this came only in 6.4.
    void recordInGraph(Stream stream, Event event) override {
        if (api_.major() == 5) {
            fail(gpuErrorNotSupported,
                 "HIP 5 cannot have a graph record an event. Record it after the launch.");
        }
        captureExternalRecord(api_, stream, event);
    }

    void wait(Stream stream, Event event, unsigned flags) override {
        if (flags == 0) {
            events_->wait(stream, event);
        } else if (api_.major() > 5) {
            // Given the flag, HIP 6.3 refuses the wait, and later ones corrupt the heap.
            captureExternalWait(api_, stream, event);
        } else {
            fail(gpuErrorNotSupported,
                 "HIP 5 cannot have a graph wait for an outside event. Wait for it before the "
                 "launch.");
        }
    }

    bool isComplete(Event event) const override { return events_->isComplete(event); }
    void synchronize(Event event) override { events_->synchronize(event); }

    bool elapsed(float &milliseconds, Event start, Event end) const override {
        return api_.hipEventElapsedTime.unless(errorNotReady, &milliseconds, start, end);
    }

private:
    static constexpr std::size_t wordBytes = 8;
    static_assert(wordBytes << 8 <= ResetSentinels::bytes);

    static bool isDefault(Stream stream) {
        return stream == nullptr || stream == gpuStreamPerThread;
    }

    template <class Use>
    std::invoke_result_t<Use, Event> atEndOf(Stream stream, const Use &use) const {
        Event end = nullptr;
        api_.hipEventCreateWithFlags(&end, gpuEventDisableTiming);
        const ScopeExit destroy([&] { api_.hipEventDestroy.resultOf(end); });
        api_.hipEventRecord(end, stream);
        return use(end);
    }

    void fillWide(Stream stream, std::byte *target, std::size_t bytes, FillValue value) {
        if (api_.major() > 5) {
            value.bytes == 2
                ? api_.hipMemsetD16Async(target, value.bits, bytes / 2, stream)
                : api_.hipMemsetD32Async(target, static_cast<int>(value.bits), bytes / 4, stream);
            return;
        }
        // HIP 5's own calls share the fault below, and run at once in a capture. So the first value
        // is written by the byte, and then doubled.
        for (unsigned index = 0; index < value.bytes; ++index) {
            fillByCopy(stream, target + index, 1, value.bits >> 8 * index);
        }
        for (std::size_t done = value.bytes; done < bytes; done *= 2) {
            copyBytes(stream, target + done, target, std::min(done, bytes - done),
                      gpuMemcpyDefault);
        }
    }

    // HIP 5.2 turns a fill that ends before the next word boundary into one of 2^64 bytes. Each
    // value has a scratch word of its own, so streams that share one agree on what it holds.
    void fillByCopy(Stream stream, std::byte *target, std::size_t bytes, std::uint8_t value) {
        std::byte *word = sentinels_->scratchOf(api_.currentOrdinal()) + value * wordBytes;
        api_.hipMemsetAsync(word, value, wordBytes, stream);
        api_.hipMemcpyAsync(target, word, bytes, gpuMemcpyDefault, stream);
    }

    const Api &api_;
    std::shared_ptr<const Hsa> hsa_;
    std::shared_ptr<ResetSentinels> sentinels_;
    std::shared_ptr<CaptureEvents> events_;
    MadeStreams made_;
};

class StreamMemOps final : public backend::StreamMemOps {
public:
    explicit StreamMemOps(const Api &api) : api_(api) {}

    void write(Stream stream, std::uint64_t *word, std::uint64_t value) override {
        api_.hipStreamWriteValue64(api_.realStreamFor(stream), word, value, 0);
    }

    void awaitAtLeast(Stream stream, std::uint64_t *word, std::uint64_t value) override {
        constexpr std::uint64_t everyBit = ~std::uint64_t{0};
        api_.hipStreamWaitValue64(api_.realStreamFor(stream), word, value, waitValueAtLeast,
                                  everyBit);
    }

private:
    const Api &api_;
};

} // namespace

std::unique_ptr<backend::StreamOps> makeStreamOps(const Api &api, std::shared_ptr<const Hsa> hsa,
                                                  std::shared_ptr<ResetSentinels> sentinels,
                                                  std::shared_ptr<CaptureEvents> events) {
    return std::make_unique<StreamOps>(api, std::move(hsa), std::move(sentinels),
                                       std::move(events));
}

std::unique_ptr<backend::StreamMemOps> makeStreamMemOps(const Api &api) {
    const bool present = api.hipStreamWriteValue64 && api.hipStreamWaitValue64;
    return present ? std::make_unique<StreamMemOps>(api) : nullptr;
}

} // namespace gpuabi::hip
