#pragma once

#include "core/locator.hpp"
#include "order/crossings.hpp"
#include "transfer/router.hpp"
#include "transfer/staging.hpp"

namespace gpuabi {

// Every copy and fill comes here. The planner checks its ranges, then picks the CPU, one vendor
// call in a context that owns a side, or the staging pipeline.
class Planner {
public:
    Planner(const DeviceList &devices, ContextTable &contexts, const Locator &locator,
            Crossings &crossings, Router &router)
        : locator_(locator), crossings_(crossings), router_(router), staging_(devices, contexts) {}

    // The box is not empty, and the locations are those of its first bytes. Pageable memory is
    // done with on return.
    void copy(backend::Box box, const Location &target, const Location &source, const Queue &user);
    void fill(backend::Box box, const Location &target, std::uint8_t value, const Queue &user);

    // The same for bytes in a row. Most such copies need no plan, and take the short way: the
    // vendor's call leaves the CPU's caches cold, so every line of code here shows in its time.
    void copy(std::size_t bytes, const Location &target, const Location &source,
              const Queue &user) {
        if (!isAtHand(target, bytes, user) || !isAtHand(source, bytes, user) ||
            (!target.isOnDevice() && !source.isOnDevice())) [[unlikely]] {
            return copyLine(bytes, target, source, user);
        }
        noteUse(target, user);
        noteUse(source, user);
        user.copyBytes(target.address, source.address, bytes, kindOf(target, source));
    }

private:
    // Whether the stream's own context can copy these bytes as they are.
    static bool isAtHand(const Location &location, std::size_t bytes, const Queue &user) {
        return bytes <= location.room() && (location.context == &user.context() ||
                                            (location.type == gpuMemoryTypeHost &&
                                             location.context->driver == user.context().driver));
    }

    static gpuMemcpyKind kindOf(const Location &target, const Location &source) {
        if (target.type == gpuMemoryTypeManaged || source.type == gpuMemoryTypeManaged) {
            return gpuMemcpyDefault;
        }
        if (target.type == source.type) {
            return gpuMemcpyDeviceToDevice;
        }
        return target.isOnDevice() ? gpuMemcpyHostToDevice : gpuMemcpyDeviceToHost;
    }

    // Tells a later free which other contexts to wait for.
    static void noteUse(const Location &location, const Queue &user) {
        if (location.context != &user.context() && location.allocation != nullptr) {
            Allocation &allocation = *location.allocation;
            (user.stream().ours ? allocation.visitors : allocation.hiddenVisitors)
                .add(*user.context().device);
        }
    }

    void copyLine(std::size_t bytes, const Location &target, const Location &source,
                  const Queue &user);
    void copyChecked(const backend::Box &box, const Location &target, const Location &source,
                     const Queue &user);
    void copyInParts(const backend::Box &box, std::size_t room, const Queue &user);
    void copyBetweenDevices(const backend::Box &box, const Location &target, const Location &source,
                            const Queue &user);
    void copyOverBus(const backend::Box &box, Context &device, const Location &host, bool upload,
                     const Queue &user);

    const Locator &locator_;
    Crossings &crossings_;
    Router &router_;
    Staging staging_;
};

} // namespace gpuabi
