// What a back end does with streams and events: it queues work, orders it, and waits for it.
#pragma once

#include "backend/strided_copy.hpp"

#include <gpuabi.h>

#include <cstdint>
#include <functional>
#include <optional>

namespace gpuabi::backend {

struct PriorityRange {
    int least;
    int greatest; // The lower number.
};

struct StreamFacts {
    int ordinal;
    void *context; // Null where streams belong to the whole device.
};

// Streams and events of the context that was entered. A stream may also be null, which is the
// legacy stream, or gpuStreamPerThread. Unless it says so, a method blocks only on a full queue.
class StreamOps {
public:
    // Told whether the stream's earlier work succeeded.
    using Callback = std::function<void(gpuError_t)>;

    virtual ~StreamOps() = default;

    virtual PriorityRange priorityRange() const = 0;
    virtual gpuStream_t createStream(unsigned flags, int priority) = 0;
    // May block while the stream is busy.
    virtual void destroyStream(gpuStream_t stream) = 0;
    // Needs no context.
    virtual StreamFacts identify(gpuStream_t stream) const = 0;
    virtual unsigned flags(gpuStream_t stream) const = 0;
    virtual int priority(gpuStream_t stream) const = 0;
    // The attributes are hints, which a back end need not have. The priority is not asked for here.
    virtual gpuStreamAttrValue attribute(gpuStream_t, gpuStreamAttrID id) const {
        gpuStreamAttrValue value{};
        if (id == gpuStreamAttributeSynchronizationPolicy) {
            value.syncPolicy = gpuSyncPolicyAuto;
        }
        return value;
    }
    virtual void setAttribute(gpuStream_t, gpuStreamAttrID, const gpuStreamAttrValue &) {}
    virtual bool isIdle(gpuStream_t stream) const = 0;
    // True for the legacy stream while a stream that it would wait for is capturing.
    virtual bool isCapturing(gpuStream_t stream) const = 0;
    // Blocks.
    virtual void synchronize(gpuStream_t stream) = 0;
    // Before each use of the calling thread's own stream, for a vendor that ends those badly.
    virtual void notePerThreadStream(int /*ordinal*/) {}
    // Before memory of another process is closed, for a vendor whose finished work can still refer
    // to it. Then it waits for the context's streams, except those that are capturing.
    virtual void retireFinishedWork() {}
    // At exit, for a vendor with a thread that still deals with work after that has ended. It needs
    // no current context.
    virtual void awaitCompletionThread() {}

    // Neither side is pageable. The kind is true or gpuMemcpyDefault, and may save a look-up.
    virtual void copyBytes(gpuStream_t stream, void *target, const void *source, std::size_t bytes,
                           gpuMemcpyKind kind) = 0;
    // The copy is pitched, and within Traits::largestPitch. It may block if a side is pageable.
    virtual void copy(gpuStream_t stream, const StridedCopy &copy,
                      std::optional<Side> pageableSide) = 0;
    // The fill is pitched and has one layer, in device or managed memory.
    virtual void fill(gpuStream_t stream, const StridedCopy &fill, FillValue value) = 0;
    // Not called after a device fault.
    virtual void call(gpuStream_t stream, gpuHostFn_t function, void *data) = 0;
    // Called exactly once. Cannot be captured.
    virtual void notify(gpuStream_t stream, Callback callback) = 0;

    virtual gpuEvent_t createEvent(unsigned flags) = 0;
    virtual void destroyEvent(gpuEvent_t event) = 0;
    // Whether the value could be an event of this back end; most vendors cannot be asked.
    virtual bool mayKnow(gpuEvent_t event) const = 0;
    virtual void record(gpuStream_t stream, gpuEvent_t event) = 0;
    // The stream is capturing, and each launch of its graph is to record the event.
    virtual void recordInGraph(gpuStream_t stream, gpuEvent_t event) = 0;
    // The event may belong to any context of the back end.
    virtual void wait(gpuStream_t stream, gpuEvent_t event, unsigned flags) = 0;
    virtual bool isComplete(gpuEvent_t event) const = 0;
    // Blocks.
    virtual void synchronize(gpuEvent_t event) = 0;
    // False while either event is pending.
    virtual bool elapsed(float &milliseconds, gpuEvent_t start, gpuEvent_t end) const = 0;
};

// Words in pinned memory, by their device alias. They order streams that share no kind of event.
class StreamMemOps {
public:
    virtual ~StreamMemOps() = default;

    virtual void write(gpuStream_t stream, std::uint64_t *word, std::uint64_t value) = 0;
    virtual void awaitAtLeast(gpuStream_t stream, std::uint64_t *word, std::uint64_t value) = 0;
};

} // namespace gpuabi::backend
