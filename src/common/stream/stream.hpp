// A stream of any context, as common code uses it from any thread. Each method makes the stream's
// context current and calls the back end. All work reaches a back end through here.
#pragma once

#include "handles/event_table.hpp"
#include "handles/stream_table.hpp"

#include <functional>

namespace gpuabi {

class Stream {
public:
    explicit Stream(const StreamRef &ref) : ref_(ref) {}
    Stream(Context &context, const OwnedStream &stream) : ref_{&context, stream.get(), true} {}

    Context &context() const { return *ref_.context; }
    const StreamRef &ref() const { return ref_; }
    bool isNull() const { return ref_.native == nullptr; }

    bool operator==(const Stream &other) const {
        return ref_.context == other.ref_.context && ref_.native == other.ref_.native;
    }

    // Tells the stream from the others of its context. The handle alone does not, since
    // gpuStreamPerThread stands for a different stream in each thread.
    std::uintptr_t identity() const {
        return ref_.native == gpuStreamPerThread ? threadIdentity() : wordOf(ref_.native);
    }

    // The stream's context must reach both sides. Only the second takes pageable memory.
    void copyBytes(void *target, const void *source, std::size_t bytes, gpuMemcpyKind kind) const {
        const auto entered = context().enter();
        vendor().copyBytes(ref_.native, target, source, bytes, kind);
    }
    void copy(const StridedCopy &pitched, std::optional<Side> pageableSide = {}) const;

    void launch(void *kernel, const backend::Launch &launch) const {
        const auto entered = context().enter();
        context().driver->modules->launch(ref_.native, kernel, launch);
    }

    void record(gpuEvent_t event) const {
        const auto entered = context().enter();
        vendor().record(ref_.native, event);
    }

    bool isIdle() const {
        const auto entered = context().enter();
        return vendor().isIdle(ref_.native);
    }

    unsigned flags() const {
        const auto entered = context().enter();
        return vendor().flags(ref_.native);
    }

    int priority() const {
        const auto entered = context().enter();
        return vendor().priority(ref_.native);
    }

    gpuStreamAttrValue attribute(gpuStreamAttrID id) const;
    void setAttribute(gpuStreamAttrID id, const gpuStreamAttrValue &value) const;

    void recordInGraph(gpuEvent_t event) const;
    void attach(void *managed, unsigned flags) const;
    void fill(const StridedCopy &pitched, FillValue value) const;
    // The event must be of the same back end. CrossContextSync takes any other.
    void wait(gpuEvent_t event, unsigned flags = 0) const;
    void call(gpuHostFn_t function, void *data) const;
    void notify(backend::StreamOps::Callback callback) const;
    // Runs on the CPU in the stream's order, unless earlier work has failed.
    void run(std::function<void()> work) const;
    void writeValue(std::uint64_t *word, std::uint64_t value) const;
    void waitValue(std::uint64_t *word, std::uint64_t value) const;
    void prefetch(const void *address, std::size_t bytes, int ordinal) const;
    void launchGraph(void *instance) const;

    bool isCapturing() const {
        const auto entered = context().enter();
        return vendor().isCapturing(ref_.native);
    }
    backend::CaptureFacts capture() const;
    // Fails for work that a graph cannot hold, which some vendors would run at once.
    void refuseCapture(const char *work) const;

    // Both block. The second is for a wait of our own, which must not spoil another thread's
    // capture.
    void synchronize() const;
    void synchronizeBesideCaptures() const;

    // A blocking copy from pinned memory starts with this. Where the vendor would read the source
    // too early it waits for the stream, as the vendor's own blocking copy does.
    void awaitWritersOfPinnedSource() const;

private:
    static std::uintptr_t threadIdentity();
    backend::StreamOps &vendor() const { return *context().driver->streamOps; }
    StreamRef ref_;
};

bool isComplete(const Context &context, gpuEvent_t event);
// This blocks until the event is complete.
void synchronize(const Context &context, gpuEvent_t event);

} // namespace gpuabi
