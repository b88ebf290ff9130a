// Owns the vendor's objects, such as streams, events and memory, and destroys each in the context
// that it was made in.
#pragma once

#include "context/context.hpp"

#include <utility>

namespace gpuabi {

// A resource keeps its own copy of the context's identity, so it may outlive the context. The
// vendor has then freed the object, and is not asked to free it again.
template <class Handle>
class Resource {
public:
    using Destroy = void (*)(backend::Driver &, Handle);

    Resource() = default;

    // `make` runs in the context and returns the handle.
    template <class Make>
    Resource(const Context &context, Make make, Destroy destroy)
        : driver_(context.driver), context_(context.native), destroy_(destroy) {
        const auto entered = context.enter();
        const auto relaxed = context.relaxCaptureMode();
        handle_ = make(*driver_);
    }

    Resource(Resource &&other) noexcept { swap(other); }

    Resource &operator=(Resource &&other) noexcept {
        Resource(std::move(other)).swap(*this);
        return *this;
    }

    ~Resource() {
        attempt([this] { reset(); });
    }

    explicit operator bool() const { return handle_ != nullptr; }
    Handle get() const { return handle_; }

    // Destroys the object now. If that fails, the resource still owns it.
    void reset() {
        if (handle_ != nullptr) {
            const backend::ScopedContext entered(*driver_->contexts, context_);
            const backend::RelaxedCaptureScope relaxed(*driver_->contexts);
            destroy_(*driver_, handle_);
            handle_ = nullptr;
        }
    }

    // Call this for an object that a vendor may keep through another library's reset.
    void outliveResets() { context_ = context_.inAnyGeneration(); }

    // Call this for an object that someone else has destroyed.
    void abandon() { handle_ = nullptr; }

private:
    void swap(Resource &other) noexcept {
        std::swap(driver_, other.driver_);
        std::swap(context_, other.context_);
        std::swap(destroy_, other.destroy_);
        std::swap(handle_, other.handle_);
    }

    backend::Driver *driver_ = nullptr;
    backend::NativeContext context_;
    Destroy destroy_ = nullptr;
    Handle handle_ = nullptr;
};

using OwnedStream = Resource<gpuStream_t>;
using OwnedEvent = Resource<gpuEvent_t>;
using OwnedMemory = Resource<void *>;

// Returns the nearest stream priority that the device has.
int offeredPriority(const Context &context, int priority);

OwnedStream makeStream(const Context &context, unsigned flags, int priority);
OwnedEvent makeEvent(const Context &context, unsigned flags);
OwnedEvent openEvent(const Context &context, const backend::SharedName &name);

// Releasing any of these waits for the context's work.
OwnedMemory allocateDevice(const Context &context, std::size_t bytes);
OwnedMemory allocateManaged(const Context &context, std::size_t bytes, unsigned flags);
OwnedMemory allocatePinned(const Context &context, std::size_t bytes, unsigned flags = 0);
OwnedMemory pin(const Context &context, void *address, std::size_t bytes, unsigned flags = 0);

// Returns the address at which the context's kernels see pinned memory.
void *deviceAlias(const Context &context, void *pinned);

} // namespace gpuabi
