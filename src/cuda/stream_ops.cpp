// Streams, events, copies and fills, as calls of NVIDIA's driver.
#include "backend/callback.hpp"
#include "cuda/pitched.hpp"

namespace gpuabi::cuda {
namespace {

class StreamOps final : public backend::StreamOps {
public:
    explicit StreamOps(const Api &api) : api_(api) {}

    backend::PriorityRange priorityRange() const override {
        backend::PriorityRange range{};
        api_.cuCtxGetStreamPriorityRange(&range.least, &range.greatest);
        return range;
    }

    Stream createStream(unsigned flags, int priority) override {
        Stream stream = nullptr;
        api_.cuStreamCreateWithPriority(&stream, flags, priority);
        return stream;
    }

    void destroyStream(Stream stream) override { api_.cuStreamDestroy_v2(stream); }

    backend::StreamFacts identify(Stream stream) const override {
        backend::StreamFacts facts{};
        api_.cuStreamGetCtx(stream, &facts.context);
        return facts;
    }

    unsigned flags(Stream stream) const override {
        unsigned flags = 0;
        api_.cuStreamGetFlags(stream, &flags);
        return flags;
    }

    int priority(Stream stream) const override {
        int priority = 0;
        api_.cuStreamGetPriority(stream, &priority);
        return priority;
    }

    gpuStreamAttrValue attribute(Stream stream, gpuStreamAttrID id) const override {
        StreamAttribute theirs{};
        api_.cuStreamGetAttribute(stream, id, &theirs);
        if (id == gpuStreamAttributeAccessPolicyWindow) {
            return {theirs.window, {}, 0};
        }
        return {{}, static_cast<gpuSynchronizationPolicy>(theirs.number), 0};
    }

    void setAttribute(Stream stream, gpuStreamAttrID id, const gpuStreamAttrValue &value) override {
        StreamAttribute theirs{};
        if (id == gpuStreamAttributeAccessPolicyWindow) {
            theirs.window = value.accessPolicyWindow;
        } else {
            theirs.number = id == gpuStreamAttributePriority ? value.priority : value.syncPolicy;
        }
        api_.cuStreamSetAttribute(stream, id, &theirs);
    }

    bool isIdle(Stream stream) const override {
        return api_.cuStreamQuery.unless(errorNotReady, stream);
    }

    bool isCapturing(Stream stream) const override {
        int status = captureStatusNone;
        return api_.cuStreamIsCapturing &&
               (!api_.cuStreamIsCapturing.unless(errorStreamCaptureImplicit, stream, &status) ||
                status != captureStatusNone);
    }

    void synchronize(Stream stream) override { api_.cuStreamSynchronize(stream); }

    [[gnu::hot]] void copyBytes(Stream stream, void *target, const void *source, std::size_t bytes,
                                gpuMemcpyKind kind) override {
        switch (kind) {
        case gpuMemcpyHostToDevice:
            return api_.cuMemcpyHtoDAsync_v2(addressOf(target), source, bytes, stream);
        case gpuMemcpyDeviceToHost:
            return api_.cuMemcpyDtoHAsync_v2(target, addressOf(source), bytes, stream);
        case gpuMemcpyDeviceToDevice:
            return api_.cuMemcpyDtoDAsync_v2(addressOf(target), addressOf(source), bytes, stream);
        default:
            return api_.cuMemcpyAsync(addressOf(target), addressOf(source), bytes, stream);
        }
    }

    void copy(Stream stream, const StridedCopy &copy, std::optional<Side>) override {
        if (copy.rows() == 1) [[likely]] {
            // This is as fast as cuMemcpyPeerAsync, and unlike that it can be captured.
            api_.cuMemcpyAsync(addressOf(copy.address[targetSide]),
                               addressOf(copy.address[sourceSide]), copy.width, stream);
        } else if (copy.depth() == 1) {
            const Copy2D plane = planeOf(copy);
            api_.cuMemcpy2DAsync_v2(&plane, stream);
        } else {
            const Copy3D box = boxOf(copy);
            api_.cuMemcpy3DAsync_v2(&box, stream);
        }
    }

    void fill(Stream stream, const StridedCopy &fill, FillValue value) override {
        const Address target = addressOf(fill.address[targetSide]);
        const auto submit = [&](const auto &fillRow, const auto &fillPlane) {
            const std::size_t count = fill.width / value.bytes;
            fill.rows() == 1 ? fillRow(target, value.bits, count, stream)
                             : fillPlane(target, fill.pitch(targetSide), value.bits, count,
                                         fill.height(), stream);
        };
        switch (value.bytes) {
        case 1:
            return submit(api_.cuMemsetD8Async, api_.cuMemsetD2D8Async);
        case 2:
            return submit(api_.cuMemsetD16Async, api_.cuMemsetD2D16Async);
        default:
            return submit(api_.cuMemsetD32Async, api_.cuMemsetD2D32Async);
        }
    }

    void call(Stream stream, gpuHostFn_t function, void *data) override {
        api_.cuLaunchHostFunc(stream, function, data);
    }

    void notify(Stream stream, Callback callback) override {
        backend::addCallback(api_.cuStreamAddCallback, api_, stream, std::move(callback));
    }

    Event createEvent(unsigned flags) override {
        Event event = nullptr;
        api_.cuEventCreate(&event, flags);
        return event;
    }

    void destroyEvent(Event event) override { api_.cuEventDestroy_v2(event); }
    bool mayKnow(Event) const override { return true; }
    void record(Stream stream, Event event) override { api_.cuEventRecord(event, stream); }

    void recordInGraph(Stream stream, Event event) override {
        api_.cuEventRecordWithFlags(event, stream, gpuEventRecordExternal);
    }

    void wait(Stream stream, Event event, unsigned flags) override {
        api_.cuStreamWaitEvent(stream, event, flags);
    }

    bool isComplete(Event event) const override {
        return api_.cuEventQuery.unless(errorNotReady, event);
    }
    void synchronize(Event event) override { api_.cuEventSynchronize(event); }

    bool elapsed(float &milliseconds, Event start, Event end) const override {
        return api_.cuEventElapsedTime.unless(errorNotReady, &milliseconds, start, end);
    }

private:
    const Api &api_;
};

class StreamMemOps final : public backend::StreamMemOps {
public:
    explicit StreamMemOps(const Api &api) : api_(api) {}

    void write(Stream stream, std::uint64_t *word, std::uint64_t value) override {
        api_.cuStreamWriteValue64_v2(stream, addressOf(word), value, 0);
    }

    void awaitAtLeast(Stream stream, std::uint64_t *word, std::uint64_t value) override {
        api_.cuStreamWaitValue64_v2(stream, addressOf(word), value, waitValueAtLeast);
    }

private:
    const Api &api_;
};

} // namespace

std::unique_ptr<backend::StreamOps> makeStreamOps(const Api &api) {
    return std::make_unique<StreamOps>(api);
}

std::unique_ptr<backend::StreamMemOps> makeStreamMemOps(const Api &api) {
    return std::make_unique<StreamMemOps>(api);
}

} // namespace gpuabi::cuda
