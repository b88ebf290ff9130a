// The calls that describe an address.
#include "api/boundary.hpp"

#include <cstring>

using namespace gpuabi;

namespace {

PointerInfo resolveAny(const Runtime &runtime, const void *ptr) {
    return ptr ? runtime.resolver.resolveExactly(ptr) : PointerInfo{nullptr};
}

gpuPointerAttributes attributesOf(const PointerInfo &info) {
    if (info.isPageable()) {
        return {gpuMemoryTypeUnregistered, gpuInvalidDeviceId, nullptr, info.address};
    }
    return {info.type, info.context->device->id,
            info.isOnDevice() ? info.address : deviceAlias(*info.context, info.address),
            info.type == gpuMemoryTypeDevice ? nullptr : info.address};
}

// The base is given relative to the caller's pointer, which may be a device's alias and not the
// host's address.
void *baseOf(const PointerInfo &info, const void *ptr) {
    return reinterpret_cast<void *>(wordOf(ptr) - (info.address - info.base));
}

// The top bit keeps the vendors' numbers apart from ours.
std::uint64_t bufferIdOf(const PointerInfo &info) {
    const auto [ours, poolBlock, vendors] = info.identity();
    return ours != 0 ? (ours << 36 | poolBlock) & INT64_MAX : vendors | std::uint64_t{1} << 63;
}

// The value of a gpuPointer_attribute, and its size.
struct PointerFact {
    std::uint64_t bits;
    std::size_t bytes = sizeof bits;

    static PointerFact of(int value) { return {static_cast<std::uint64_t>(value), sizeof value}; }
    static PointerFact of(const void *value) { return {wordOf(value)}; }
    void storeAt(void *output) const { std::memcpy(output, &bits, bytes); }
};

PointerFact factOf(const PointerInfo &info, const void *ptr, gpuPointer_attribute attribute) {
    const bool isKnown = !info.isPageable();
    switch (attribute) {
    case gpuPointerAttributeContext:
        return PointerFact::of(isKnown ? info.context->handle.load() : nullptr);
    case gpuPointerAttributeMemoryType:
        return PointerFact::of(info.isOnDevice() ? gpuMemoryTypeDevice : info.type);
    case gpuPointerAttributeDevicePointer:
        return PointerFact::of(attributesOf(info).devicePointer);
    case gpuPointerAttributeHostPointer:
        return PointerFact::of(info.type == gpuMemoryTypeDevice ? nullptr : info.address);
    case gpuPointerAttributeBufferId:
        return {isKnown ? bufferIdOf(info) : 0};
    case gpuPointerAttributeIsManaged:
        return PointerFact::of(info.type == gpuMemoryTypeManaged ? 1 : 0);
    case gpuPointerAttributeDeviceOrdinal:
        return PointerFact::of(isKnown ? info.context->device->id : gpuInvalidDeviceId);
    case gpuPointerAttributeRangeStartAddr:
        return PointerFact::of(isKnown ? baseOf(info, ptr) : nullptr);
    case gpuPointerAttributeRangeSize:
        return {isKnown ? info.size : 0};
    }
    fail(gpuErrorInvalidValue, static_cast<int>(attribute),
         " is not a gpuPointer_attribute. Use one of its enumerators.");
}

} // namespace

gpuError_t gpuPointerGetAttributes(gpuPointerAttributes *attributes, const void *ptr) {
    return callToGet(__func__, attributes,
                     [&](Runtime &runtime) { return attributesOf(resolveAny(runtime, ptr)); });
}

gpuError_t gpuPointerGetAttributesEx(gpuPointerAttributesEx *attributes, const void *ptr) {
    return callToGet(__func__, attributes, [&](Runtime &runtime) -> gpuPointerAttributesEx {
        const auto [type, device, onDevice, onHost] = attributesOf(resolveAny(runtime, ptr));
        return {type, device, onDevice, onHost, type == gpuMemoryTypeManaged ? 1 : 0};
    });
}

gpuError_t gpuPointerGetAttribute(void *value, gpuPointer_attribute attribute, const void *ptr) {
    return call(__func__, [&](Runtime &runtime) {
        checkNotNull(value, "the output pointer");
        const PointerInfo info = resolveAny(runtime, ptr);
        if (info.isPageable()) {
            fail(gpuErrorInvalidValue, ptr,
                 " is in no live allocation. gpuDrvPointerGetAttributes takes any address.");
        }
        if (attribute == gpuPointerAttributeHostPointer && info.type == gpuMemoryTypeDevice) {
            fail(gpuErrorInvalidValue, ptr, " is device memory, which the CPU cannot reach.");
        }
        factOf(info, ptr, attribute).storeAt(value);
    });
}

gpuError_t gpuDrvPointerGetAttributes(unsigned count, const gpuPointer_attribute *attributes,
                                      void **values, const void *ptr) {
    return call(__func__, [&](Runtime &runtime) {
        const PointerInfo info = resolveAny(runtime, ptr);
        // The first pass finds any mistake before a value has been stored.
        for (const bool stores : {false, true}) {
            for (unsigned index = 0; index < count; ++index) {
                checkNotNull(attributes, "the list of attributes");
                checkNotNull(values ? values[index] : nullptr, "the address of a value");
                const PointerFact fact = factOf(info, ptr, attributes[index]);
                if (stores) {
                    fact.storeAt(values[index]);
                }
            }
        }
    });
}

gpuError_t gpuMemGetAddressRange(void **base, size_t *bytes, const void *ptr) {
    storeIfWanted(base, nullptr);
    return call(__func__, [&](Runtime &runtime) {
        const PointerInfo info = resolveAny(runtime, ptr);
        if (info.isPageable()) {
            fail(gpuErrorNotFound, ptr,
                 " is in no live allocation. Pass device, managed or pinned memory.");
        }
        storeIfWanted(base, baseOf(info, ptr));
        storeIfWanted(bytes, info.size);
    });
}

gpuError_t gpuHostGetDevicePointer(void **devicePtr, void *hostPtr, unsigned flags) {
    return callToMake(__func__, devicePtr, [&](Runtime &runtime) {
        checkNotNull(hostPtr, "the host pointer");
        checkFlags(flags, 0);
        Context &context = runtime.current.implicit();
        const PointerInfo info = runtime.resolver.resolveExactly(hostPtr);
        if (info.type != gpuMemoryTypeHost || !PointerResolver::ensurePinnedFor(info, context)) {
            fail(gpuErrorInvalidValue, hostPtr, " is not pinned for device ", context.device->id,
                 ". Get it from gpuMallocHost, or use gpuHostRegister.");
        }
        return deviceAlias(context, info.address);
    });
}
