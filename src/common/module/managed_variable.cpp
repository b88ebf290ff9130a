#include "module/managed_variable.hpp"

#include "base/checked.hpp"

#include <cstring>

namespace gpuabi {
namespace {

Device &ownerFor(Device &user, const DeviceList &devices) {
    for (int id = 0; user.driver.traits.onHost && id < devices.count(); ++id) {
        if (!devices.at(id).driver.traits.onHost) {
            return devices.at(id);
        }
    }
    return user;
}

} // namespace

ManagedVariable::~ManagedVariable() {
    if (storage_.context != nullptr && !storage_.context->isLost()) {
        std::memcpy(initialValue_.data(), pointer_.load(), initialValue_.size());
    }
    pointer_ = initialValue_.data();
}

// Allocating can block, so it is done without the lock. If two threads allocate at once, one frees
// its memory again.
std::span<std::byte> ManagedVariable::memory(Services services, Device &device) {
    const std::size_t bytes = initialValue_.size();
    if (void *address = pointer_.load()) {
        return {static_cast<std::byte *>(address), bytes};
    }
    Context &context = services.contexts.primary(ownerFor(device, services.devices));
    Storage made{&context, nullptr,
                 allocateManaged(context, checkedAdd(bytes, alignment_ - 1), gpuMemAttachGlobal)};
    auto *aligned = reinterpret_cast<std::byte *>(roundedUp(wordOf(made.memory.get()), alignment_));
    std::memcpy(aligned, initialValue_.data(), bytes);
    made.listing = services.variables.add({{aligned, bytes}, &context, gpuMemoryTypeManaged});
    const std::lock_guard lock(mutex_);
    if (storage_.context == nullptr) {
        made.hold = context.holdUntilTeardown();
        std::swap(storage_, made);
        pointer_ = aligned;
    }
    return {static_cast<std::byte *>(pointer_.load()), bytes};
}

std::span<std::byte> ManagedVariable::memoryForKernels(Services services, Device &device) {
    const std::span<std::byte> found = memory(services, device);
    const std::lock_guard lock(mutex_);
    if (storage_.context != nullptr && storage_.context->driver != &device.driver &&
        !device.driver.traits.onHost) {
        fail(gpuErrorNotSupported, "a __managed__ variable was first used on device ",
             storage_.context->device->id, ", whose memory the kernels of device ", device.id,
             " cannot reach. Use it first with device ", device.id, " current.");
    }
    return found;
}

bool ManagedVariable::forget(const Context &context) {
    Storage ended; // It is freed after the lock has been released.
    const std::lock_guard lock(mutex_);
    if (storage_.context != &context) {
        return false;
    }
    pointer_ = nullptr;
    std::swap(storage_, ended);
    return true;
}

} // namespace gpuabi
