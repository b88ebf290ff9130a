#include "stream/stream.hpp"

namespace gpuabi {
namespace {

// Halves a copy until the vendor takes its pitches. That makes few calls, since rows that are
// gigabytes apart are few.
template <class Submit>
void submitWithin(const StridedCopy &pitched, std::size_t limit, const Submit &submit) {
    if (pitched.hasPitchesWithin(limit)) {
        submit(pitched);
        return;
    }
    const std::size_t index = pitched.slowest();
    for (const StridedCopy &half : pitched.cutAt(index, pitched.extentOf(index) / 2)) {
        submitWithin(half, limit, submit);
    }
}

} // namespace

// Unlike a thread's id this number is never used again, and it cannot be a stream's handle.
std::uintptr_t Stream::threadIdentity() {
    static std::atomic<std::uintptr_t> last{std::uintptr_t{0xC4} << 56};
    static thread_local const std::uintptr_t identity = ++last;
    return identity;
}

void Stream::copy(const StridedCopy &pitched, std::optional<Side> pageableSide) const {
    const auto entered = context().enter();
    submitWithin(pitched, context().driver->traits.largestPitch, [&](const StridedCopy &piece) {
        vendor().copy(ref_.native, piece, pageableSide);
    });
}

void Stream::fill(const StridedCopy &pitched, FillValue value) const {
    const auto entered = context().enter();
    submitWithin(pitched, context().driver->traits.largestPitch,
                 [&](const StridedCopy &piece) { vendor().fill(ref_.native, piece, value); });
}

gpuStreamAttrValue Stream::attribute(gpuStreamAttrID id) const {
    if (id == gpuStreamAttributePriority) {
        return {{}, {}, priority()};
    }
    const auto entered = context().enter();
    return vendor().attribute(ref_.native, id);
}

void Stream::setAttribute(gpuStreamAttrID id, const gpuStreamAttrValue &value) const {
    const auto entered = context().enter();
    vendor().setAttribute(ref_.native, id, value);
}

void Stream::recordInGraph(gpuEvent_t event) const {
    const auto entered = context().enter();
    vendor().recordInGraph(ref_.native, event);
}

void Stream::attach(void *managed, unsigned flags) const {
    const auto entered = context().enter();
    context().driver->memory->attach(ref_.native, managed, flags);
}

void Stream::wait(gpuEvent_t event, unsigned flags) const {
    const auto entered = context().enter();
    vendor().wait(ref_.native, event, flags);
}

void Stream::call(gpuHostFn_t function, void *data) const {
    const auto entered = context().enter();
    vendor().call(ref_.native, function, data);
}

void Stream::notify(backend::StreamOps::Callback callback) const {
    const auto entered = context().enter();
    vendor().notify(ref_.native, std::move(callback));
}

void Stream::run(std::function<void()> work) const {
    notify([work = std::move(work)](gpuError_t status) {
        if (status == gpuSuccess) {
            work();
        }
    });
}

void Stream::writeValue(std::uint64_t *word, std::uint64_t value) const {
    const auto entered = context().enter();
    context().driver->memOps->write(ref_.native, word, value);
}

void Stream::waitValue(std::uint64_t *word, std::uint64_t value) const {
    const auto entered = context().enter();
    context().driver->memOps->awaitAtLeast(ref_.native, word, value);
}

void Stream::prefetch(const void *address, std::size_t bytes, int ordinal) const {
    const auto entered = context().enter();
    context().driver->memory->prefetch(ref_.native, address, bytes, ordinal);
}

void Stream::launchGraph(void *instance) const {
    const auto entered = context().enter();
    context().driver->graphs->launch(ref_.native, instance);
}

backend::CaptureFacts Stream::capture() const {
    const auto entered = context().enter();
    return context().driver->graphs->captureOf(ref_.native);
}

void Stream::refuseCapture(const char *work) const {
    if (isCapturing()) {
        fail(gpuErrorStreamCaptureUnsupported, work,
             " cannot be captured in a graph. Do this outside the capture.");
    }
}

void Stream::synchronize() const {
    const auto entered = context().enter();
    vendor().synchronize(ref_.native);
}

void Stream::synchronizeBesideCaptures() const {
    const auto relaxed = context().relaxCaptureMode();
    synchronize();
}

void Stream::awaitWritersOfPinnedSource() const {
    if (context().driver->traits.earlyPinnedReadBytes > 0) {
        synchronizeBesideCaptures();
    }
}

bool isComplete(const Context &context, gpuEvent_t event) {
    const auto entered = context.enter();
    return context.driver->streamOps->isComplete(event);
}

void synchronize(const Context &context, gpuEvent_t event) {
    const auto entered = context.enter();
    context.driver->streamOps->synchronize(event);
}

} // namespace gpuabi
