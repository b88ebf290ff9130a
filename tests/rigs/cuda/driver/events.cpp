#include "events.h"

#include "contexts.h"
#include "failure.h"
#include "state.h"
#include "streams.h"

#include <future>

namespace rig::cuda {

EventPtr namedEvent(CUevent handle) {
    EventPtr event = driver().events.find(handle);
    misuseUnless(event != nullptr, CUDA_ERROR_INVALID_HANDLE,
                 "the event is destroyed or was never made");
    requireSound(event->context->gpu);
    return event;
}

void record(Event &event, Stream &stream) {
    if (event.shared) {
        const SharedEvent::Record next = event.shared->newRecord();
        submit(stream, [next] { next.complete(); });
        next.publish();
    } else {
        const auto time = std::make_shared<Event::Time>();
        event.mark = submit(stream, [time] { *time = Event::Time::clock::now(); });
        event.time = time;
    }
}

std::function<void()> recordForGraph(Event &event) {
    event.captured.reset();
    if (event.shared) {
        const SharedEvent::Record next = event.shared->newRecord();
        next.publish();
        return [next] { next.complete(); };
    }
    // The node has no mark until the graph runs, so a queue of the record's own provides one.
    const auto arrival = std::make_shared<std::promise<void>>();
    event.time = std::make_shared<Event::Time>();
    event.mark = WorkQueue().submit([time = event.time, arrived = arrival->get_future().share()] {
        arrived.wait();
        *time = Event::Time::clock::now();
    });
    return [arrival, mark = event.mark] {
        arrival->set_value();
        mark.wait();
    };
}

LastRecord::LastRecord(const Event &event) : mark_(event.mark) {
    if (event.shared) {
        shared_ = event.shared->lastRecord();
    }
}

} // namespace rig::cuda
