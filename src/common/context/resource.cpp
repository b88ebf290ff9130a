#include "context/resource.hpp"

#include <algorithm>

namespace gpuabi {
namespace {

using backend::Driver;

void destroyEvent(Driver &driver, gpuEvent_t event) {
    driver.streamOps->destroyEvent(event);
}

void freeDeviceMemory(Driver &driver, void *address) {
    driver.memory->free(address);
}

} // namespace

int offeredPriority(const Context &context, int priority) {
    if (priority == 0) {
        return 0;
    }
    const auto entered = context.enter();
    const backend::PriorityRange range = context.driver->streamOps->priorityRange();
    return std::max(range.greatest, std::min(priority, range.least));
}

OwnedStream makeStream(const Context &context, unsigned flags, int priority) {
    const auto make = [&](Driver &driver) {
        return driver.streamOps->createStream(flags, priority);
    };
    return {context, make,
            [](Driver &driver, gpuStream_t stream) { driver.streamOps->destroyStream(stream); }};
}

OwnedEvent makeEvent(const Context &context, unsigned flags) {
    return {context, [&](Driver &driver) { return driver.streamOps->createEvent(flags); },
            destroyEvent};
}

OwnedEvent openEvent(const Context &context, const backend::SharedName &name) {
    return {context, [&](Driver &driver) { return driver.eventSharing->open(name); }, destroyEvent};
}

OwnedMemory allocateDevice(const Context &context, std::size_t bytes) {
    return {context, [&](Driver &driver) { return driver.memory->allocate(bytes); },
            freeDeviceMemory};
}

OwnedMemory allocateManaged(const Context &context, std::size_t bytes, unsigned flags) {
    return {context, [&](Driver &driver) { return driver.memory->allocateManaged(bytes, flags); },
            freeDeviceMemory};
}

OwnedMemory allocatePinned(const Context &context, std::size_t bytes, unsigned flags) {
    return {context, [&](Driver &driver) { return driver.memory->allocatePinned(bytes, flags); },
            [](Driver &driver, void *address) { driver.memory->freePinned(address); }};
}

OwnedMemory pin(const Context &context, void *address, std::size_t bytes, unsigned flags) {
    const auto make = [&](Driver &driver) {
        driver.memory->pin(address, bytes, flags);
        return address;
    };
    OwnedMemory pinned(context, make,
                       [](Driver &driver, void *base) { driver.memory->unpin(base); });
    // The range must be unpinned even after a reset, or the vendor would take whatever is mapped
    // there next for pinned memory.
    pinned.outliveResets();
    return pinned;
}

void *deviceAlias(const Context &context, void *pinned) {
    const auto entered = context.enter();
    return context.driver->memory->deviceAlias(pinned);
}

} // namespace gpuabi
