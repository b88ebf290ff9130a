#include "order/captures.hpp"

#include "base/scope_exit.hpp"

#include <algorithm>

namespace gpuabi {
namespace {

// The null stream is never part of a capture, and the vendors refuse the question during some.
backend::CaptureFacts factsOf(const Queue &queue) {
    return queue.stream().native ? queue.capture() : backend::CaptureFacts{};
}

Resource<void *> endAtVendor(const Queue &origin) {
    const auto entered = origin.context().enter();
    backend::Graphs &vendor = *origin.context().driver->graphs;
    // Outside the Resource, since the vendor checks the thread's own capture mode.
    void *graph = vendor.endCapture(origin.stream().native);
    ScopeExit undo([&] { attempt([&] { vendor.destroyGraph(graph); }); });
    Resource<void *> owned(
        origin.context(), [graph](backend::Driver &) { return graph; },
        [](backend::Driver &driver, void *ended) { driver.graphs->destroyGraph(ended); });
    undo.dismiss();
    return owned;
}

} // namespace

Captures::Captures(ContextTable &contexts) {
    contexts.onTeardown([this](Context &context) { abandonAllIn(context); });
}

void Captures::begin(const Queue &origin, gpuStreamCaptureMode mode) {
    if (origin.stream().native == nullptr) {
        fail(gpuErrorStreamCaptureUnsupported,
             "the null stream cannot be captured. Create a stream, or use gpuStreamPerThread.");
    }
    if (origin.capture().status != gpuStreamCaptureStatusNone) {
        fail(gpuErrorIllegalState, "the stream is capturing already. End that capture first.");
    }
    extract(origin, true); // Another library may have ended an earlier one.
    Context &context = origin.context();
    const auto thread =
        mode == gpuStreamCaptureModeRelaxed ? std::thread::id() : std::this_thread::get_id();
    std::list<Record> begun{
        {&context, origin.identity(), 0, thread, std::make_shared<Capture>(context)}};

    const std::lock_guard noLooking(beginning_);
    const auto entered = context.enter();
    context.driver->graphs->beginCapture(origin.stream().native, mode);
    ScopeExit undo([&] { attempt([&] { endAtVendor(origin); }); });
    begun.front().id = origin.capture().id;
    undo.dismiss();
    const std::lock_guard lock(mutex_);
    records_.splice(records_.end(), begun);
    count_ = records_.size();
}

Captures::Ended Captures::end(const Queue &origin) {
    if (factsOf(origin).status == gpuStreamCaptureStatusNone) {
        extract(origin, true);
        fail(gpuErrorIllegalState,
             "the stream is not capturing. Call gpuStreamBeginCapture first.");
    }
    const std::list<Record> ended = extract(origin, false);
    if (ended.empty()) {
        fail(gpuErrorStreamCaptureUnmatched, "another stream or another library began this "
                                             "capture. End it where it began.");
    }
    Ended result{endAtVendor(origin), ended.front().capture};
    if (result.capture->isAbandoned()) {
        fail(gpuErrorStreamCaptureInvalidated,
             "a context that took part in the capture has ended. Capture the work again.");
    }
    return result;
}

void Captures::cancel(const Queue &origin) noexcept {
    attempt([&] {
        if (const std::list<Record> ended = extract(origin, true); !ended.empty()) {
            endAtVendor(origin);
        }
    });
}

std::list<Captures::Record> Captures::extract(const Queue &origin, bool fromAnyThread) {
    std::list<Record> extracted;
    const std::lock_guard lock(mutex_);
    const auto record = std::ranges::find_if(records_, [&](const Record &each) {
        return each.context == &origin.context() && each.origin == origin.identity();
    });
    if (record != records_.end()) {
        if (!fromAnyThread && record->thread != std::thread::id() &&
            record->thread != std::this_thread::get_id()) {
            fail(gpuErrorStreamCaptureWrongThread,
                 "another thread began the capture. End it there, or use "
                 "gpuStreamCaptureModeRelaxed.");
        }
        extracted.splice(extracted.end(), records_, record);
        count_ = records_.size();
    }
    return extracted;
}

Captures::Record *Captures::recordOf(const Queue &user, const backend::CaptureFacts &facts) const {
    const auto record = std::ranges::find_if(records_, [&](const Record &each) {
        return facts.status == gpuStreamCaptureStatusActive &&
               each.context->driver == user.context().driver && each.id == facts.id;
    });
    return record == records_.end() ? nullptr : &*record;
}

std::shared_ptr<Capture> Captures::find(const Queue &user) const {
    const backend::CaptureFacts facts = factsOf(user);
    const std::lock_guard lock(mutex_);
    const Record *record = recordOf(user, facts);
    return record ? record->capture : nullptr;
}

std::shared_ptr<Capture> Captures::ofCapturing(const Queue &user, const char *work) const {
    if (any()) {
        if (std::shared_ptr<Capture> capture = find(user)) {
            return capture;
        }
        if (factsOf(user).status == gpuStreamCaptureStatusInvalidated) {
            fail(gpuErrorStreamCaptureInvalidated,
                 "an earlier call has spoilt the capture. Check the result of each call in it.");
        }
    }
    fail(gpuErrorStreamCaptureUnsupported, work,
         " cannot be captured in a graph, except after gpuStreamBeginCapture on a stream of its "
         "own. The capture is unharmed: do this outside it.");
}

bool Captures::canJoin(const Device &device, const Device &capturing) {
    using Reach = backend::CaptureReach;
    const Reach needed = device.isSameGpu(capturing) ? Reach::oneGpu : Reach::backEnd;
    return &device.driver == &capturing.driver && device.driver.traits.captureReach >= needed;
}

std::shared_ptr<Capture> Captures::toJoin(const Queue &user,
                                          std::initializer_list<const Context *> contexts,
                                          const char *work) const {
    const auto mayJoin = [&user](const Context *context) {
        return context == &user.context() || canJoin(*context->device, *user.context().device);
    };
    if (std::ranges::all_of(contexts, mayJoin)) {
        return of(user, work);
    }
    user.refuseCapture(work);
    return nullptr;
}

void Captures::noteRecord(const Queue &user, gpuEvent_t event) {
    const backend::CaptureFacts facts = factsOf(user);
    const std::lock_guard lock(mutex_);
    for (Record &record : records_) {
        record.events.erase(event);
    }
    if (Record *record = recordOf(user, facts)) {
        record->events.emplace(event, user.identity());
    }
}

bool Captures::checkJoin(const Queue &user, gpuEvent_t event) const {
    const std::lock_guard lock(mutex_);
    for (const Record &record : records_) {
        const auto recorded = record.events.find(event);
        if (recorded == record.events.end()) {
            continue;
        }
        const bool isRecorder =
            &user.context() == record.context && recorded->second == user.identity();
        if (!isRecorder && !canJoin(*user.context().device, *record.context->device)) {
            fail(gpuErrorStreamCaptureUnsupported,
                 "the vendor's library cannot have this stream join a capture on device ",
                 record.context->device->id,
                 ". The capture is unharmed: queue the work in the stream that began it.");
        }
        return true;
    }
    return false;
}

void Captures::wait(const Queue &user, gpuEvent_t event, unsigned flags) {
    if (!any()) {
        user.wait(event, flags);
        return;
    }
    // Only then, since a wait that is not captured can block.
    std::unique_lock noLooking(beginning_, std::defer_lock);
    if (checkJoin(user, event)) {
        noLooking.lock();
    }
    const bool wasOutside = factsOf(user).status == gpuStreamCaptureStatusNone;
    user.wait(event, flags);
    const backend::CaptureFacts facts = factsOf(user);
    const std::lock_guard lock(mutex_);
    if (Record *record = wasOutside ? recordOf(user, facts) : nullptr) {
        record->capture->noteMember(user.context());
    }
}

void Captures::run(const Queue &user, const char *what, std::function<void()> work) const {
    if (const std::shared_ptr<Capture> capture = of(user, what)) {
        capture->run(user, std::move(work));
    } else {
        user.run(std::move(work));
    }
}

// A capture whose own stream lives on keeps its record, so that the program can still end it.
void Captures::abandonAllIn(const Context &context) {
    const std::lock_guard lock(mutex_);
    for (Record &record : records_) {
        if (record.capture->involves(context)) {
            record.capture->abandon();
        }
    }
    records_.remove_if([&](const Record &record) { return record.context == &context; });
    count_ = records_.size();
}

} // namespace gpuabi
