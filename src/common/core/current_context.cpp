#include "core/current_context.hpp"

#include "base/per_thread.hpp"
#include "base/scope_exit.hpp"

#include <array>

namespace gpuabi {
namespace {

struct Selection {
    gpuCtx_t chosen = nullptr;  // Set through us.
    gpuCtx_t adopted = nullptr; // Set at a vendor since then.
    const backend::Driver *adoptedFrom = nullptr;
};

struct Frame {
    Selection selection;
    std::array<backend::NativeContext, backend::kindCount> vendorContexts;
};

Frame snapshot(const Selection &selection, const std::vector<backend::Driver *> &drivers) {
    Frame frame{selection, {}};
    for (const backend::Driver *driver : drivers) {
        frame.vendorContexts[driver->kind] = driver->contexts->current();
    }
    return frame;
}

} // namespace

struct CurrentContext::Thread {
    Selection selection;
    std::array<backend::ContextId, backend::kindCount> seen{};
    std::vector<Frame> stack;
};

CurrentContext::CurrentContext(DeviceList &devices, ContextTable &contexts)
    : drivers_(devices.drivers()), contexts_(contexts),
      default_(ContextTable::primaryHandle(devices.at(0))) {}

inline gpuCtx_t CurrentContext::look(Thread &thread) {
    for (const backend::Driver *driver : drivers_) {
        if (driver->contexts->currentId() != thread.seen[driver->kind]) [[unlikely]] {
            adoptChanges(thread);
            break;
        }
    }
    const Selection &selection = thread.selection;
    if (selection.adopted) {
        return selection.adopted;
    }
    return selection.chosen ? selection.chosen : default_;
}

void CurrentContext::adoptChanges(Thread &thread) {
    Selection &selection = thread.selection;
    bool adopted = false;
    for (backend::Driver *driver : drivers_) {
        const backend::NativeContext now = driver->contexts->current();
        backend::ContextId &seen = thread.seen[driver->kind];
        const bool changed =
            now.id != (seen == backend::noContext ? driver->contexts->initialId() : seen);
        const bool gone = now.id == backend::noContext || now.id == backend::destroyedContext;
        if (changed && !gone && !adopted) {
            // Several of our contexts can be one to the vendor; the chosen one is the best guess.
            const Context *chosen = contexts_.peek(selection.chosen);
            const bool back = chosen && chosen->driver == driver && chosen->native.id == now.id;
            selection.adopted = back ? nullptr : contexts_.adopt(*driver, now.handle);
            selection.adoptedFrom = driver;
            adopted = true;
        } else if (changed && gone && selection.adoptedFrom == driver) {
            // As in the CUDA runtime, a reset leaves the thread on its device.
            if (now.id == backend::noContext || !contexts_.deviceOfPrimary(selection.adopted)) {
                selection.adopted = nullptr;
            }
        }
        seen = now.id;
    }
}

void CurrentContext::takeAsSeen(Thread &thread) const {
    for (const backend::Driver *driver : drivers_) {
        thread.seen[driver->kind] = driver->contexts->currentId();
    }
}

Device &CurrentContext::deviceOf(Thread &thread, gpuCtx_t &handle) {
    Device *device = contexts_.deviceOf(handle);
    if (device == nullptr && thread.selection.adopted) {
        // The handle was forgotten, but the vendor's context may still be current.
        thread.selection.adopted = nullptr;
        thread.seen[thread.selection.adoptedFrom->kind] = backend::noContext;
        handle = look(thread);
        device = contexts_.deviceOf(handle);
    }
    if (device == nullptr) {
        fail(gpuErrorContextIsDestroyed, "this thread's context has been destroyed. Set another "
                                         "with gpuSetDevice or gpuCtxSetCurrent.");
    }
    return *device;
}

gpuCtx_t CurrentContext::handle() {
    Thread &thread = PerThread<Thread>::get();
    gpuCtx_t handle = look(thread);
    if (thread.selection.adopted) {
        deviceOf(thread, handle);
    }
    return handle;
}

Device &CurrentContext::device() {
    Thread &thread = PerThread<Thread>::get();
    gpuCtx_t handle = look(thread);
    Device *device = contexts_.deviceOfPrimary(handle);
    return device ? *device : deviceOf(thread, handle);
}

Context &CurrentContext::implicit() {
    Thread &thread = PerThread<Thread>::get();
    gpuCtx_t handle = look(thread);
    // An id that the vendor has just reported also shows that the context is alive.
    if (Context *context = contexts_.peek(handle);
        context && context->native.id == thread.seen[context->driver->kind] &&
        (context->origin != Context::Origin::primary || context->device->primary.lasting))
        [[likely]] {
        return *context;
    }
    Device &device = deviceOf(thread, handle);
    Context &context =
        contexts_.deviceOfPrimary(handle) ? contexts_.primary(device) : contexts_.open(handle);
    context.driver->contexts->makeCurrent(context.native);
    takeAsSeen(thread);
    return context;
}

void CurrentContext::set(Context &context) {
    Thread &thread = PerThread<Thread>::get();
    context.driver->contexts->makeCurrent(context.native);
    thread.selection = {context.handle};
    takeAsSeen(thread);
}

void CurrentContext::push(Context &context) {
    Thread &thread = PerThread<Thread>::get();
    look(thread);
    thread.stack.push_back(snapshot(thread.selection, drivers_));
    ScopeExit undo([&] { thread.stack.pop_back(); });
    set(context);
    undo.dismiss();
}

bool CurrentContext::pop() {
    Thread &thread = PerThread<Thread>::get();
    const Device *device = contexts_.deviceOf(look(thread));
    Frame below;
    if (!thread.stack.empty()) {
        below = thread.stack.back();
    } else if (thread.selection.chosen || thread.selection.adopted) {
        below = snapshot({}, drivers_);
        if (device) {
            below.vendorContexts[device->driver.kind] = {};
        }
    } else {
        return false;
    }
    for (const backend::Driver *driver : drivers_) {
        backend::Contexts &vendor = *driver->contexts;
        const backend::NativeContext &saved = below.vendorContexts[driver->kind];
        if (vendor.currentId() != saved.id) {
            vendor.makeCurrent(saved.handle && vendor.isAlive(saved) ? saved
                                                                     : backend::NativeContext{});
        }
    }
    if (!thread.stack.empty()) {
        thread.stack.pop_back();
    }
    thread.selection = below.selection;
    takeAsSeen(thread);
    return true;
}

gpuCtx_t CurrentContext::create(Device &device, unsigned flags) {
    Context &context = contexts_.create(device, flags);
    ScopeExit undo([&] { attempt([&] { contexts_.destroy(context); }); });
    push(context);
    undo.dismiss();
    return context.handle;
}

void CurrentContext::destroy(gpuCtx_t handle) {
    Thread &thread = PerThread<Thread>::get();
    const bool wasCurrent = look(thread) == handle;
    if (contexts_.forget(handle)) {
        if (thread.selection.chosen == handle && !contexts_.deviceOf(handle)) {
            thread.selection.chosen = nullptr;
            thread.seen = {}; // What is still current at the vendor is adopted afresh.
        }
        return;
    }
    if (contexts_.deviceOfPrimary(handle)) {
        fail(gpuErrorInvalidContext, "a primary context cannot be destroyed. Use "
                                     "gpuDevicePrimaryCtxRelease or gpuDeviceReset.");
    }
    Context &context = contexts_.open(handle);
    if (wasCurrent) {
        pop();
    }
    contexts_.destroy(context);
    takeAsSeen(thread);
}

void CurrentContext::resetDevice() {
    contexts_.resetPrimary(device());
    takeAsSeen(PerThread<Thread>::get());
}

} // namespace gpuabi
