#include "stream/helper_streams.hpp"

namespace gpuabi {

HelperStreams::~HelperStreams() {
    for (const auto &[ends, semaphore] : semaphores_) {
        if (ends.first->isLost()) {
            semaphore->abandon();
        }
    }
    await();
    awaitHelpers();
}

std::optional<Fence> HelperStreams::endOfUses() {
    if (!lastStream_) {
        return std::nullopt;
    }
    const Stream helper = helperIn(lastStream_->context());
    const auto relaxed = helper.context().relaxCaptureMode();
    helper.wait(lastDone());
    return Fence(helper);
}

void HelperStreams::await() const noexcept {
    if (lastStream_) {
        attempt([this] {
            const auto relaxed = lastStream_->context().relaxCaptureMode();
            synchronize(lastStream_->context(), lastDone());
        });
    }
}

Stream HelperStreams::streamIn(Context &context, const Stream &stream) {
    return &context == &stream.context() ? stream : helperIn(context);
}

HelperStreams::Endpoint &HelperStreams::endpointIn(Context &context) {
    auto found = endpoints_.find(&context);
    if (found == endpoints_.end()) {
        found = endpoints_.emplace(&context, Endpoint{context.holdUntilTeardown()}).first;
    }
    return found->second;
}

Stream HelperStreams::helperIn(Context &context, int priority) {
    OwnedStream &helper = endpointIn(context).helper;
    if (!helper) {
        helper = makeStream(context, gpuStreamNonBlocking, offeredPriority(context, priority));
    }
    return {context, helper};
}

StreamSemaphore &HelperStreams::semaphore(Context &from, Context &to) {
    auto found = semaphores_.find({&from, &to});
    if (found == semaphores_.end()) {
        endpointIn(from);
        endpointIn(to);
        found =
            semaphores_.emplace(std::pair(&from, &to), StreamSemaphore::between(from, to)).first;
    }
    return *found->second;
}

gpuEvent_t HelperStreams::event(Context &context, std::size_t index) {
    std::vector<OwnedEvent> &events = endpointIn(context).events;
    while (events.size() <= index) {
        events.push_back(makeEvent(context, gpuEventDisableTiming));
    }
    return events[index].get();
}

std::byte *HelperStreams::stagingBuffer(std::size_t bytes, Context &first, Context &second) {
    auto &[pages, pins] = buffer_ ? *buffer_ : buffer_.emplace(bytes);
    for (Context *context : {&first, &second}) {
        if (OwnedMemory &pinned = pins[context->driver->kind]; !pinned) {
            endpointIn(*context);
            pinned = pin(*context, pages.data(), bytes);
        }
    }
    return pages.data();
}

std::byte *HelperStreams::ringBuffer(std::size_t bytes, Context &context, std::size_t index) {
    std::vector<OwnedMemory> &ring = endpointIn(context).ring;
    ring.reserve(index + 1); // Or a failure to grow would free a buffer, and wait for the device.
    while (ring.size() <= index) {
        ring.push_back(allocatePinned(context, bytes));
    }
    return static_cast<std::byte *>(ring[index].get());
}

std::byte *HelperStreams::scratch(std::size_t bytes, Context &context) {
    OwnedMemory &memory = endpointIn(context).scratch;
    if (!memory) {
        memory = allocateDevice(context, bytes);
    }
    return static_cast<std::byte *>(memory.get());
}

bool HelperStreams::wasLastUsedBy(const Stream &stream) const {
    return lastStream_ == stream && lastIdentity_ == stream.identity();
}

bool HelperStreams::isIdle() const {
    if (!lastStream_) {
        return true;
    }
    const auto relaxed = lastStream_->context().relaxCaptureMode();
    return isComplete(lastStream_->context(), lastDone());
}

bool HelperStreams::involves(const Context &context) const {
    return endpoints_.contains(&context);
}

void HelperStreams::begin(const Stream &stream) {
    if (OwnedEvent &done = endpointIn(stream.context()).done; !done) {
        done = makeEvent(stream.context(), gpuEventDisableTiming);
    }
    // The same stream waits too, since its handle may stand for another stream by now.
    if (lastStream_) {
        stream.wait(lastDone());
    }
}

void HelperStreams::end(const Stream &stream) {
    Context &context = stream.context();
    gpuEvent_t done = endpointIn(context).done.get();
    if (context.driver->traits.eventsTouchTheirStream) {
        // The program may destroy its stream, or capture it, before the next use.
        const Stream tail = helperIn(context);
        semaphore(context, context).pass(stream, tail);
        tail.record(done);
    } else {
        stream.record(done);
    }
    lastStream_ = stream;
    lastIdentity_ = stream.identity();
}

// After a failure, no event marks the end of what was queued, so it is waited for here.
void HelperStreams::settle(const Stream &stream) noexcept {
    awaitHelpers();
    attempt([&] { stream.synchronizeBesideCaptures(); });
}

void HelperStreams::awaitHelpers() noexcept {
    for (const auto &entry : endpoints_) {
        if (entry.second.helper) {
            attempt([&] { Stream(*entry.first, entry.second.helper).synchronizeBesideCaptures(); });
        }
    }
}

gpuEvent_t HelperStreams::lastDone() const {
    return lastStream_ ? endpoints_.at(&lastStream_->context()).done.get() : nullptr;
}

} // namespace gpuabi
