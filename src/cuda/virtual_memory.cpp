#include "base/error.hpp"
#include "cuda/api.hpp"

namespace gpuabi::cuda {
namespace {

class VirtualMemory final : public backend::VirtualMemory {
public:
    explicit VirtualMemory(const Api &api) : api_(api) {}

    std::size_t granularity(const gpuMemAllocationProp &properties,
                            gpuMemAllocationGranularity_flags option) const override {
        int supported = 0;
        api_.cuDeviceGetAttribute.unless(errorInvalidValue, &supported, deviceHasVirtualMemory,
                                         properties.location.id);
        if (supported == 0) {
            fail(gpuErrorNotSupported,
                 "the driver offers no virtual memory on this GPU. Use gpuMalloc.");
        }
        std::size_t bytes = 0;
        api_.cuMemGetAllocationGranularity(&bytes, &properties, option);
        return bytes;
    }

    void *reserve(std::size_t bytes, std::size_t alignment, void *hint) override {
        Address base = 0;
        api_.cuMemAddressReserve(&base, bytes, alignment, addressOf(hint), 0);
        return pointerTo(base);
    }

    void unreserve(void *base, std::size_t bytes) override {
        api_.cuMemAddressFree(addressOf(base), bytes);
    }

    backend::Physical create(std::size_t bytes, const gpuMemAllocationProp &properties) override {
        Physical memory = 0;
        api_.cuMemCreate(&memory, bytes, &properties, 0);
        return memory;
    }

    gpuMemAllocationFlags flagsOf(backend::Physical memory) const override {
        gpuMemAllocationProp properties{};
        api_.cuMemGetAllocationPropertiesFromHandle(&properties, memory);
        return properties.allocFlags;
    }

    void destroy(backend::Physical memory) override { api_.cuMemRelease(memory); }

    void map(void *base, std::size_t bytes, backend::Physical memory) override {
        api_.cuMemMap(addressOf(base), bytes, 0, memory, 0);
    }

    void unmap(void *base, std::size_t bytes) override { api_.cuMemUnmap(addressOf(base), bytes); }

    void setAccess(void *base, std::size_t bytes,
                   std::span<const gpuMemAccessDesc> access) override {
        api_.cuMemSetAccess(addressOf(base), bytes, access.data(), access.size());
    }

private:
    const Api &api_;
};

} // namespace

std::unique_ptr<backend::VirtualMemory> makeVirtualMemory(const Api &api) {
    return std::make_unique<VirtualMemory>(api);
}

} // namespace gpuabi::cuda
