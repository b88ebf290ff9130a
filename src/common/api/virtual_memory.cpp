#include "api/boundary.hpp"
#include "base/checked.hpp"

using namespace gpuabi;

namespace {

std::span<std::byte> rangeOf(void *ptr, size_t bytes) {
    checkNotNull(ptr, "the address");
    checkNotEmpty(bytes);
    checkedAdd(wordOf(ptr), bytes);
    return {static_cast<std::byte *>(ptr), bytes};
}

} // namespace

gpuError_t gpuMemGetAllocationGranularity(size_t *granularity,
                                          const gpuMemAllocationProp *properties,
                                          gpuMemAllocationGranularity_flags option) {
    return callToGet(__func__, granularity, [&](Runtime &runtime) {
        checkEnumerator(option, gpuMemAllocationGranularityMinimum,
                        gpuMemAllocationGranularityRecommended,
                        "gpuMemAllocationGranularity_flags");
        return runtime.virtualMemory.granularity(required(properties, "properties"), option);
    });
}

gpuError_t gpuMemAddressReserve(void **ptr, size_t bytes, size_t alignment, void *hint,
                                unsigned long long flags) {
    return callToMake(__func__, ptr, [&](Runtime &runtime, auto observers) {
        checkFlags(flags, 0);
        checkNotEmpty(bytes);
        void *range =
            runtime.virtualMemory.reserve(runtime.current.device(), bytes, alignment, hint);
        observers.tell(&Observer::reserved, range, bytes);
        return range;
    });
}

gpuError_t gpuMemAddressFree(void *ptr, size_t bytes) {
    return callToRelease(
        __func__, [&](Runtime &runtime) { runtime.virtualMemory.unreserve(rangeOf(ptr, bytes)); });
}

gpuError_t gpuMemCreate(gpuMemGenericAllocationHandle_t *handle, size_t bytes,
                        const gpuMemAllocationProp *properties, unsigned long long flags) {
    return callToMake(__func__, handle, [&](Runtime &runtime) {
        checkFlags(flags, 0);
        checkNotEmpty(bytes);
        const Device &device = runtime.virtualMemory.deviceOf(required(properties, "properties"));
        return runtime.pools.withRoom(device, Allocation::Kind::device, [&] {
            return runtime.virtualMemory.create(bytes, *properties);
        });
    });
}

gpuError_t gpuMemRelease(gpuMemGenericAllocationHandle_t handle) {
    return callToRelease(__func__,
                         [&](Runtime &runtime) { runtime.virtualMemory.release(handle); });
}

gpuError_t gpuMemMap(void *ptr, size_t bytes, size_t offset, gpuMemGenericAllocationHandle_t handle,
                     unsigned long long flags) {
    return call(__func__, [&](Runtime &runtime) {
        checkFlags(flags, 0);
        if (offset != 0) {
            fail(gpuErrorInvalidValue, "the offset is ", offset, ". Pass 0, and map all of it.");
        }
        runtime.virtualMemory.map(rangeOf(ptr, bytes), handle);
    });
}

gpuError_t gpuMemUnmap(void *ptr, size_t bytes) {
    return callToRelease(
        __func__, [&](Runtime &runtime) { runtime.virtualMemory.unmap(rangeOf(ptr, bytes)); });
}

gpuError_t gpuMemSetAccess(void *ptr, size_t bytes, const gpuMemAccessDesc *descriptions,
                           size_t count) {
    return call(__func__, [&](Runtime &runtime) {
        checkNotNull(descriptions, "descriptions");
        if (count == 0) {
            fail(gpuErrorInvalidValue, "count is 0. Describe at least one device.");
        }
        runtime.virtualMemory.setAccess(rangeOf(ptr, bytes), {descriptions, count});
    });
}

gpuError_t gpuMemRetainAllocationHandle(gpuMemGenericAllocationHandle_t *handle, void *ptr) {
    return callToMake(__func__, handle,
                      [&](Runtime &runtime) { return runtime.virtualMemory.retain(ptr); });
}

gpuError_t gpuMemGetAllocationPropertiesFromHandle(gpuMemAllocationProp *properties,
                                                   gpuMemGenericAllocationHandle_t handle) {
    return callToGet(__func__, properties,
                     [&](Runtime &runtime) { return runtime.virtualMemory.propertiesOf(handle); });
}
