#pragma once

#include "core/resource.hpp"

#include <mutex>

namespace gpuabi {

// Host memory of one back end, pinned for another in the context that first needed it. Freeing
// the memory and ending that context both undo it, and may do so at the same time.
class GuestPin {
public:
    void ensure(Context &context, void *address, std::size_t bytes, unsigned flags) {
        if (isPinnedBy(context)) {
            return;
        }
        const std::lock_guard lock(mutex_);
        if (!isLive()) {
            pin_ = {};
            pin_ = pin(context, address, bytes, flags);
            context_ = &context;
        }
    }

    // Blocks. Still pinned if this fails.
    void release() {
        const std::lock_guard lock(mutex_);
        if (isLive()) {
            pin_.reset();
        }
        forget();
    }

    // These block, and go on past a failure.
    void drop() {
        const std::lock_guard lock(mutex_);
        forget();
    }

    void dropIfPinnedBy(const Context &context) {
        if (isPinnedBy(context)) {
            const std::lock_guard lock(mutex_);
            if (isPinnedBy(context)) {
                forget();
            }
        }
    }

private:
    bool isPinnedBy(const Context &context) const { return context_ == &context; }

    bool isLive() const {
        const Context *context = context_;
        return context != nullptr && !context->isLost();
    }

    // The context goes last, so that its teardown waits for the vendor's call.
    void forget() {
        pin_ = {};
        context_ = nullptr;
    }

    std::mutex mutex_;
    std::atomic<const Context *> context_{nullptr};
    OwnedMemory pin_;
};

} // namespace gpuabi
