#pragma once

#include "core/current_context.hpp"
#include "core/object_table.hpp"
#include "core/ticket.hpp"

namespace gpuabi {

using EventRef = ObjectRef<gpuEvent_t>;

// What every owner in the table is.
struct MadeEvent : OwnedEvent {
    MadeEvent(OwnedEvent event, bool shareable)
        : OwnedEvent(std::move(event)), shareable(shareable) {}

    bool shareable;
    Ticket ticket;
};

class Events {
public:
    Events(ContextTable &contexts, CurrentContext &current);

    EventRef resolve(gpuEvent_t event) const {
        const EventRef *known = table_.find(event);
        if (known == nullptr) {
            failUnknown(event);
        }
        return *known;
    }

    // For a use from another context, where entering the event's own does not check it.
    EventRef resolveVerified(gpuEvent_t event) const;

    bool owns(const void *handle) const { return table_.owns(handle); }

    // Null unless we made it.
    std::shared_ptr<MadeEvent> ownerOf(gpuEvent_t event) const {
        return std::static_pointer_cast<MadeEvent>(table_.ownerOf(event));
    }

    gpuEvent_t create(Context &context, unsigned flags);
    // For an event of another process.
    gpuEvent_t open(Context &context, const backend::SharedName &name);
    // Verify all contexts first: a lost one's values may have been given out again.
    void borrow(gpuEvent_t event, Device &device);
    void destroy(gpuEvent_t event);

private:
    gpuEvent_t add(Context &context, OwnedEvent event, bool shareable);
    [[noreturn]] static void failUnknown(gpuEvent_t event);

    ContextTable &contexts_;
    CurrentContext &current_;
    ObjectTable<gpuEvent_t> table_;
};

} // namespace gpuabi
