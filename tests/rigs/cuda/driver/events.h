// Finds and records events, and says what a wait for one has to wait for.
#pragma once

#include "objects.h"

namespace rig::cuda {

using EventPtr = std::shared_ptr<Event>;

EventPtr namedEvent(CUevent handle);

// The stream must not be capturing.
void record(Event &event, Stream &stream);
// Makes a record that a graph is to complete, and gives the task that does so.
std::function<void()> recordForGraph(Event &event);

// Holds the record that is an event's last at this moment, whichever process made it.
class LastRecord {
public:
    explicit LastRecord(const Event &event);

    bool isComplete() const { return shared_ ? shared_->isComplete() : mark_.isReached(); }
    void wait() const { shared_ ? shared_->wait() : mark_.wait(); }

private:
    WorkQueue::Mark mark_;
    std::optional<SharedEvent::Record> shared_;
};

} // namespace rig::cuda
