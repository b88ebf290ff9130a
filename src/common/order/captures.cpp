#include "order/captures.hpp"

#include "base/scope_exit.hpp"

#include <algorithm>

namespace gpuabi {
namespace {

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
    if (origin.stream().native == nullptr ||
        origin.capture().status == gpuStreamCaptureStatusNone) {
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

std::shared_ptr<Capture> Captures::find(const Queue &user, std::uint64_t id) const {
    const std::lock_guard lock(mutex_);
    const auto record = std::ranges::find_if(records_, [&](const Record &each) {
        return each.context->driver == user.context().driver && each.id == id;
    });
    return record == records_.end() ? nullptr : record->capture;
}

std::shared_ptr<Capture> Captures::ofCapturing(const Queue &user, const char *work) const {
    if (any() && user.stream().native != nullptr) {
        const backend::CaptureFacts facts = user.capture();
        if (facts.status == gpuStreamCaptureStatusInvalidated) {
            fail(gpuErrorStreamCaptureInvalidated,
                 "an earlier call has spoilt the capture. Check the result of each call in it.");
        }
        if (std::shared_ptr<Capture> capture = find(user, facts.id)) {
            return capture;
        }
    }
    fail(gpuErrorStreamCaptureUnsupported, work,
         " cannot be captured in a graph, except after gpuStreamBeginCapture on a stream of its "
         "own. The capture is unharmed: do this outside it.");
}

void Captures::wait(const Queue &user, gpuEvent_t event, unsigned flags) {
    if (!any() || user.stream().native == nullptr) {
        user.wait(event, flags);
        return;
    }
    const std::lock_guard noLooking(beginning_);
    user.wait(event, flags);
    if (const backend::CaptureFacts facts = user.capture();
        facts.status == gpuStreamCaptureStatusActive) {
        if (const std::shared_ptr<Capture> capture = find(user, facts.id)) {
            capture->noteMember(user.context());
        }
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
    for (const Record &record : records_) {
        if (record.capture->involves(context)) {
            record.capture->abandon();
        }
    }
    records_.remove_if([&](const Record &record) { return record.context == &context; });
    count_ = records_.size();
}

} // namespace gpuabi
