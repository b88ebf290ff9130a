#pragma once

#include "core/current_context.hpp"
#include "core/object_table.hpp"

namespace gpuabi {

using EventRef = ObjectRef<gpuEvent_t>;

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

    gpuEvent_t create(Context &context, unsigned flags);
    // Verify all contexts first: a lost one's values may have been given out again.
    void borrow(gpuEvent_t event, Device &device);
    void destroy(gpuEvent_t event);

private:
    [[noreturn]] static void failUnknown(gpuEvent_t event);

    ContextTable &contexts_;
    CurrentContext &current_;
    ObjectTable<gpuEvent_t> table_;
};

} // namespace gpuabi
