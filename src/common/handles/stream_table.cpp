#include "handles/stream_table.hpp"

#include "base/containers/per_thread.hpp"

#include <algorithm>

namespace gpuabi {
namespace {

[[noreturn]] void failUnknown(gpuStream_t stream) {
    fail(gpuErrorInvalidResourceHandle, static_cast<void *>(stream),
         " is not a live stream. Another library's stream needs gpuStreamFromNative first.");
}

// Each create and destroy stops after querying this many busy streams. Querying them all would take
// quadratic time, and any number above one keeps the idle ones from piling up.
constexpr std::size_t busyStreamsToAsk = 4;

enum class Activity { idle, busy, capturing, unknown };

// A capturing stream is not queried, since that would invalidate the capture.
Activity activityOf(const StreamRef &stream) {
    Activity activity = Activity::unknown;
    attempt([&] {
        const auto entered = stream.context->enter();
        const auto relaxed = stream.context->relaxCaptureMode();
        const backend::StreamOps &vendor = *stream.context->driver->streamOps;
        if (vendor.isCapturing(stream.native)) {
            activity = Activity::capturing;
        } else {
            activity = vendor.isIdle(stream.native) ? Activity::idle : Activity::busy;
        }
    });
    return activity;
}

bool keepsSpares(const Context &context) {
    return context.driver->traits.eventsTouchTheirStream;
}

// Counts the threads that use their per-thread stream. A thread has one of these from its first
// such use until it ends.
struct OwnStreamUse {
    OwnStreamUse() { ++count; }
    OwnStreamUse(const OwnStreamUse &) = delete;
    OwnStreamUse &operator=(const OwnStreamUse &) = delete;
    ~OwnStreamUse() { --count; }

    static inline std::atomic<int> count{0};
};

StreamRef perThreadStreamOf(Context &context) {
    PerThread<OwnStreamUse>::get();
    context.driver->streamOps->notePerThreadStream(context.device->ordinal);
    return {&context, gpuStreamPerThread, false};
}

} // namespace

StreamTable::StreamTable(ContextTable &contexts, CurrentContext &current)
    : contexts_(contexts), current_(current) {
    contexts.onTeardown([this](Context &context) { removeAllIn(context); });
}

StreamRef StreamTable::resolveImplicit(gpuStream_t stream) const {
    if (!isImplicit(stream)) {
        failUnknown(stream);
    }
    Context &context = current_.implicit();
    if (stream != gpuStreamPerThread) {
        return legacyOf(context);
    }
    note(hasBlockingStreams);
    return perThreadStreamOf(context);
}

// A stream of ours that is not in the table is a helper stream, and those never block.
bool StreamTable::mayBeBlocking(StreamRef stream) const {
    if (isImplicit(stream.native) || !stream.ours) {
        return true;
    }
    const std::shared_ptr<MadeStream> made = ownerOf(stream.native);
    return made && (made->flags & gpuStreamNonBlocking) == 0;
}

gpuStream_t StreamTable::create(Context &context, unsigned flags, int priority) {
    destroyDrained(busyStreamsToAsk);
    if ((flags & gpuStreamNonBlocking) == 0) {
        note(hasBlockingStreams);
    }
    priority = offeredPriority(context, priority);
    if (gpuStream_t spare = reuse(context, flags, priority)) {
        return spare;
    }
    return table_.add(context, MadeStream{makeStream(context, flags, priority), flags, priority});
}

gpuStream_t StreamTable::reuse(Context &context, unsigned flags, int priority) {
    const std::lock_guard lock(retiredMutex_);
    const auto spare = std::ranges::find_if(spares_, [&](const Entry &entry) {
        const MadeStream &made = *entry.owner;
        return entry.ref.context == &context && made.flags == flags && made.priority == priority;
    });
    if (spare == spares_.end()) {
        return nullptr;
    }
    gpuStream_t stream = spare->ref.native;
    table_.add(context, spare->owner);
    spares_.erase(spare);
    return stream;
}

void StreamTable::borrow(gpuStream_t stream, Device &device) {
    const StreamRef *known = table_.find(stream);
    Context *context = known && known->ours ? known->context : nullptr;
    if (context == nullptr) {
        backend::Driver &driver = device.driver;
        const backend::StreamFacts facts = driver.streamOps->identify(stream);
        if (facts.context != nullptr) {
            context = &contexts_.open(contexts_.adopt(driver, facts.context));
        } else if (facts.ordinal == device.ordinal) {
            context = &contexts_.primary(device);
        }
    }
    if (context == nullptr || !context->device->isSameGpu(device)) {
        fail(gpuErrorInvalidDevice, "the stream is not on device ", device.id,
             ". Name the device that it was made on.");
    }
    note(hasBlockingStreams);
    table_.borrow(*context, stream);
}

void StreamTable::destroy(gpuStream_t stream, bool isBranch) {
    if (isImplicit(stream)) {
        fail(
            gpuErrorInvalidResourceHandle,
            "the null, legacy and per-thread streams cannot be destroyed. Pass one that you made.");
    }
    if (const StreamRef *known = table_.find(stream)) {
        contexts_.verify(*known->context);
    }
    // The node is allocated first, so that nothing can fail once the handle is gone.
    std::list<Entry> removed(1);
    destroyDrained(busyStreamsToAsk);
    std::unique_lock lock(retiredMutex_);
    std::optional<Entry> entry = table_.remove(stream);
    if (!entry) {
        failUnknown(stream);
    }
    const Activity activity = entry->owner ? activityOf(entry->ref) : Activity::unknown;
    if (activity == Activity::unknown || (activity == Activity::capturing && !isBranch) ||
        (activity == Activity::idle && !keepsSpares(*entry->ref.context))) {
        lock.unlock();
        table_.destroy(std::move(*entry));
        return;
    }
    removed.front() = std::move(*entry);
    draining_.splice(draining_.end(), removed);
}

void StreamTable::destroyDrained(std::size_t mostBusy) {
    for (std::size_t busy = 0;;) {
        TeardownLatch::Hold hold;
        std::list<Entry> drained; // It is destroyed after the lock has been released.
        const std::lock_guard lock(retiredMutex_);
        if (busy >= std::min(mostBusy, draining_.size())) {
            return;
        }
        const StreamRef &stream = draining_.front().ref;
        std::list<Entry> *fate = &draining_;
        if (const Activity activity = activityOf(stream);
            activity == Activity::idle || activity == Activity::unknown) {
            hold = stream.context->holds.take();
            fate = keepsSpares(*stream.context) ? &spares_ : &drained;
        } else {
            ++busy;
        }
        fate->splice(fate->end(), draining_, draining_.begin());
    }
}

std::vector<StreamTable::Entry> StreamTable::ownedIn(const Context &context) const {
    const std::lock_guard lock(retiredMutex_);
    std::vector<Entry> owned = table_.ownedIn(context);
    for (const Entry &entry : draining_) {
        if (entry.ref.context == &context) {
            owned.push_back(entry);
        }
    }
    return owned;
}

std::optional<std::vector<StreamRef>> StreamTable::unownedIn(Context &context,
                                                             gpuStream_t named) const {
    const bool usesOwn = PerThread<OwnStreamUse>::find() != nullptr;
    if (OwnStreamUse::count > (usesOwn ? 1 : 0)) {
        return std::nullopt;
    }
    std::vector<StreamRef> unowned;
    for (gpuStream_t borrowed : table_.borrowedIn(context)) {
        if (borrowed != named) {
            return std::nullopt;
        }
        unowned.push_back({&context, borrowed, false});
    }
    if (usesOwn) {
        unowned.push_back(perThreadStreamOf(context));
    }
    return unowned;
}

void StreamTable::removeAllIn(const Context &context) {
    destroyDrained(); // The context's work has ended, so its streams are among them.
    table_.removeAllIn(context);
    const std::lock_guard lock(retiredMutex_);
    for (std::list<Entry> *retired : {&draining_, &spares_}) {
        retired->remove_if([&](const Entry &entry) { return entry.ref.context == &context; });
    }
}

} // namespace gpuabi
