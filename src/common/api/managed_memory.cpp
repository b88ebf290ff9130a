// The hints for managed memory.
#include "api/boundary.hpp"
#include "context/properties.hpp"

using namespace gpuabi;

namespace {

PointerInfo resolveManaged(Runtime &runtime, const void *ptr, size_t bytes) {
    const PointerInfo info = runtime.resolver.resolveExactly(ptr);
    if (info.type != gpuMemoryTypeManaged || bytes > info.room()) {
        fail(gpuErrorInvalidValue, "the ", bytes, " bytes at ", ptr,
             " are not within one managed allocation. Pass memory from gpuMallocManaged.");
    }
    return info;
}

// Returns the device that a hint is about. For a hint about the CPU, that is the memory's own
// device.
const Device &deviceOfHint(Runtime &runtime, const PointerInfo &memory, gpuMemLocation location) {
    checkEnumerator(location.type, gpuMemLocationTypeDevice, gpuMemLocationTypeHostNumaCurrent,
                    "gpuMemLocationType");
    const Device &device = location.type == gpuMemLocationTypeDevice
                               ? runtime.devices.at(location.id)
                               : *memory.context->device;
    if (&device.driver != memory.context->driver) {
        fail(gpuErrorInvalidDevice, "device ", device.id,
             " has another back end than the memory. Copy the data there instead.");
    }
    return device;
}

// A vendor refuses hints for a device that cannot page on demand.
bool takesHints(const Device &device) {
    return attributeOf(device, gpuDevAttrConcurrentManagedAccess) != 0;
}

gpuMemLocation locationOf(int device) {
    return {device == gpuCpuDeviceId ? gpuMemLocationTypeHost : gpuMemLocationTypeDevice, device};
}

int ordinalAt(gpuMemLocation location, const Device &device) {
    return location.type == gpuMemLocationTypeDevice ? device.ordinal : gpuCpuDeviceId;
}

gpuError_t prefetch(const char *name, const void *ptr, size_t bytes, gpuMemLocation location,
                    unsigned flags, gpuStream_t stream) {
    return callInStream(name, stream, [&](Runtime &runtime, auto observers) {
        checkFlags(flags, 0);
        const Stream liveStream(runtime.streams.resolve(stream));
        const Device &target = deviceOfHint(runtime, resolveManaged(runtime, ptr, bytes), location);
        if (bytes > 0 && liveStream.context().driver == &target.driver && takesHints(target)) {
            observers.around([&] { return Work(liveStream, Work::Kind::prefetch); },
                             [&] { liveStream.prefetch(ptr, bytes, ordinalAt(location, target)); });
        }
    });
}

gpuError_t advise(const char *name, const void *ptr, size_t bytes, gpuMemoryAdvise advice,
                  gpuMemLocation location) {
    return call(name, [&](Runtime &runtime) {
        if (advice != gpuMemAdviseSetCoarseGrain && advice != gpuMemAdviseUnsetCoarseGrain) {
            checkEnumerator(advice, gpuMemAdviseSetReadMostly, gpuMemAdviseUnsetAccessedBy,
                            "gpuMemoryAdvise");
        }
        const PointerInfo memory = resolveManaged(runtime, ptr, bytes);
        if (advice != gpuMemAdviseSetPreferredLocation && advice != gpuMemAdviseSetAccessedBy &&
            advice != gpuMemAdviseUnsetAccessedBy) {
            // This advice concerns no particular device.
            location = locationOf(memory.context->device->id);
        }
        const Device &target = deviceOfHint(runtime, memory, location);
        if (bytes > 0 && takesHints(target)) {
            const auto entered = memory.context->enter();
            target.driver.memory->advise(ptr, bytes, advice, ordinalAt(location, target));
        }
    });
}

} // namespace

gpuError_t gpuMemPrefetchAsync(const void *ptr, size_t bytes, int device, gpuStream_t stream) {
    return prefetch(__func__, ptr, bytes, locationOf(device), 0, stream);
}

gpuError_t gpuMemPrefetchAsync_v2(const void *ptr, size_t bytes, gpuMemLocation location,
                                  unsigned flags, gpuStream_t stream) {
    return prefetch(__func__, ptr, bytes, location, flags, stream);
}

gpuError_t gpuMemAdvise(const void *ptr, size_t bytes, gpuMemoryAdvise advice, int device) {
    return advise(__func__, ptr, bytes, advice, locationOf(device));
}

gpuError_t gpuMemAdvise_v2(const void *ptr, size_t bytes, gpuMemoryAdvise advice,
                           gpuMemLocation location) {
    return advise(__func__, ptr, bytes, advice, location);
}

gpuError_t gpuStreamAttachMemAsync(gpuStream_t stream, void *ptr, size_t bytes, unsigned flags) {
    return callInStream(__func__, stream, [&](Runtime &runtime, auto observers) {
        const Stream liveStream(runtime.streams.resolve(stream));
        const PointerInfo memory = resolveManaged(runtime, ptr, bytes);
        if (memory.address != memory.base || (bytes != 0 && bytes != memory.size)) {
            fail(gpuErrorInvalidValue, "only a whole allocation can be attached. Pass its first "
                                       "byte, and 0 for the size.");
        }
        if (flags != gpuMemAttachGlobal && flags != gpuMemAttachHost &&
            (flags != gpuMemAttachSingle || liveStream.isNull())) {
            fail(gpuErrorInvalidValue, "flags is ", flags,
                 ". Pass gpuMemAttachGlobal, gpuMemAttachHost or, for a stream other than the null "
                 "stream, gpuMemAttachSingle.");
        }
        liveStream.refuseCapture("an attachment of managed memory");
        if (liveStream.context().driver == memory.context->driver) {
            observers.around([&] { return Work(liveStream, Work::Kind::prefetch); },
                             [&] { liveStream.attach(ptr, flags); });
        }
    });
}
