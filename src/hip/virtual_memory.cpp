#include "base/checked.hpp"
#include "base/scope_exit.hpp"
#include "base/word_map.hpp"
#include "hip/api.hpp"

#include <map>
#include <mutex>

namespace gpuabi::hip {
namespace {

// HIP gives the bytes of the further wishes other meanings, or none.
gpuMemAllocationProp withoutWishes(gpuMemAllocationProp properties) {
    properties.allocFlags = {};
    return properties;
}

class VirtualMemory final : public backend::VirtualMemory {
public:
    explicit VirtualMemory(const Api &api) : api_(api) {}

    std::size_t granularity(const gpuMemAllocationProp &properties,
                            gpuMemAllocationGranularity_flags option) const override {
        // Version 5 has the calls, but with other structs, and some succeed and do nothing.
        int supported = 0;
        if (api_.major() > 5) {
            api_.hipDeviceGetAttribute(&supported, deviceHasVirtualMemory, properties.location.id);
        }
        if (supported == 0) {
            fail(gpuErrorNotSupported, "HIP ", api_.major(),
                 " offers no virtual memory on this GPU. Use gpuMalloc, or a newer ROCm.");
        }
        std::size_t bytes = 0;
        const gpuMemAllocationProp plain = withoutWishes(properties);
        api_.hipMemGetAllocationGranularity(&bytes, &plain, option);
        return bytes;
    }

    // HIP ignores the alignment, so a larger range is taken when the first one is not aligned.
    void *reserve(std::size_t bytes, std::size_t alignment, void *hint) override {
        void *base = nullptr;
        api_.hipMemAddressReserve(&base, bytes, alignment, hint, 0);
        if (wordOf(base) % alignment == 0) {
            return base;
        }
        api_.hipMemAddressFree(base, bytes);
        api_.hipMemAddressReserve(&base, bytes + alignment, 0, nullptr, 0);
        ScopeExit undo([&] { api_.hipMemAddressFree.attempt(base, bytes + alignment); });
        void *aligned = reinterpret_cast<void *>(roundedUp(wordOf(base), alignment));
        const std::lock_guard lock(mutex_);
        padded_[aligned] = {static_cast<std::byte *>(base), bytes + alignment};
        undo.dismiss();
        return aligned;
    }

    void unreserve(void *base, std::size_t bytes) override {
        const std::lock_guard lock(mutex_);
        if (const auto whole = padded_.find(base); whole != padded_.end()) {
            api_.hipMemAddressFree(whole->second.data(), whole->second.size());
            padded_.erase(whole);
        } else {
            api_.hipMemAddressFree(base, bytes);
        }
    }

    backend::Physical create(std::size_t bytes, const gpuMemAllocationProp &properties) override {
        refuseIfNoRoom(properties.location.id, bytes);
        Physical memory = nullptr;
        const gpuMemAllocationProp plain = withoutWishes(properties);
        api_.hipMemCreate(&memory, bytes, &plain, 0);
        return reinterpret_cast<backend::Physical>(memory);
    }

    void destroy(backend::Physical memory) override {
        api_.hipMemRelease(reinterpret_cast<Physical>(memory));
    }

    void map(void *base, std::size_t bytes, backend::Physical memory) override {
        api_.hipMemMap(base, bytes, 0, reinterpret_cast<Physical>(memory), 0);
    }

    void unmap(void *base, std::size_t bytes) override { api_.hipMemUnmap(base, bytes); }

    void setAccess(void *base, std::size_t bytes,
                   std::span<const gpuMemAccessDesc> access) override {
        api_.hipMemSetAccess(base, bytes, access.data(), access.size());
    }

private:
    // HIP would report success, and give a handle with no memory behind it.
    void refuseIfNoRoom(int ordinal, std::size_t bytes) const {
        const int previous = api_.currentOrdinal();
        api_.hipSetDevice(ordinal);
        const ScopeExit restore([&] { api_.hipSetDevice.raw(previous); });
        std::size_t free = 0;
        std::size_t total = 0;
        api_.hipMemGetInfo(&free, &total);
        if (bytes > free) {
            fail(gpuErrorMemoryAllocation, "the GPU has ", free, " bytes free, not ", bytes, ". ",
                 errorAdvice(gpuErrorMemoryAllocation));
        }
    }

    const Api &api_;
    std::mutex mutex_;
    std::map<void *, std::span<std::byte>> padded_;
};

} // namespace

std::unique_ptr<backend::VirtualMemory> makeVirtualMemory(const Api &api) {
    return std::make_unique<VirtualMemory>(api);
}

} // namespace gpuabi::hip
