#include "cuda/api.hpp"

#include <array>

namespace gpuabi::cuda {
namespace {

class Memory final : public backend::Memory {
public:
    explicit Memory(const Api &api) : api_(api) {}

    std::optional<backend::MemoryFacts> describe(const void *address) const override {
        backend::MemoryFacts facts{};
        int type = 0;
        int managed = 0;
        std::byte *host = nullptr;
        std::array attributes{pointerMemoryType, pointerIsManaged,   pointerRangeStart,
                              pointerRangeSize,  pointerHostPointer, pointerDeviceOrdinal,
                              pointerContext,    pointerBufferId};
        std::array<void *, attributes.size()> values{&type,          &managed, &facts.base,
                                                     &facts.size,    &host,    &facts.ordinal,
                                                     &facts.context, &facts.id};
        api_.cuPointerGetAttributes(attributes.size(), attributes.data(), values.data(),
                                    addressOf(address));
        if (type == 0) {
            return std::nullopt;
        }
        const gpuMemoryType plainType =
            type == memoryTypeHost ? gpuMemoryTypeHost : gpuMemoryTypeDevice;
        facts.type = managed != 0 ? gpuMemoryTypeManaged : plainType;
        facts.hostBase =
            host ? host - (static_cast<const std::byte *>(address) - facts.base) : nullptr;
        facts.followsGrant = facts.context != nullptr;
        return facts;
    }

    [[gnu::hot]] backend::AllocationId identify(const void *address) const override {
        backend::AllocationId id = 0;
        if (api_.cuPointerGetAttribute) {
            api_.cuPointerGetAttribute.unless(errorInvalidValue, &id, pointerBufferId,
                                              addressOf(address));
        }
        return id;
    }

    // The driver cannot be asked this, but its own allocations lie in mappings of whole 2 MiB
    // pages. So registered memory that consists of such pages is mistaken for an allocation.
    bool isRegistered(const void *address) const override {
        constexpr std::size_t largePage = std::size_t{2} << 20;
        Address base = 0;
        std::size_t size = 0;
        const auto ask = [&](void *value, int attribute) {
            return api_.cuPointerGetAttribute &&
                   api_.cuPointerGetAttribute.unless(errorInvalidValue, value, attribute,
                                                     addressOf(address));
        };
        return ask(&base, pointerMappingBase) && ask(&size, pointerMappingSize) &&
               (base % largePage != 0 || size % largePage != 0);
    }

    backend::MemoryUsage usage() const override {
        backend::MemoryUsage usage{};
        api_.cuMemGetInfo_v2(&usage.free, &usage.total);
        return usage;
    }

    void *allocate(std::size_t bytes) override {
        Address address = 0;
        api_.cuMemAlloc_v2(&address, bytes);
        return pointerTo(address);
    }

    void *allocateManaged(std::size_t bytes, unsigned flags) override {
        Address address = 0;
        api_.cuMemAllocManaged(&address, bytes, flags);
        return pointerTo(address);
    }

    void *allocatePinned(std::size_t bytes, unsigned flags) override {
        void *address = nullptr;
        api_.cuMemHostAlloc(&address, bytes,
                            hostPortable | hostDeviceMap | (flags & hostWriteCombined));
        return address;
    }

    void pin(void *address, std::size_t bytes, unsigned flags) override {
        api_.cuMemHostRegister_v2(address, bytes, flags | hostPortable | hostDeviceMap);
    }

    void *deviceAlias(void *pinned) const override {
        Address alias = 0;
        api_.cuMemHostGetDevicePointer_v2(&alias, pinned, 0);
        return pointerTo(alias);
    }

    void advise(const void *address, std::size_t bytes, gpuMemoryAdvise advice,
                int ordinal) override {
        if (advice != gpuMemAdviseSetCoarseGrain && advice != gpuMemAdviseUnsetCoarseGrain) {
            api_.cuMemAdvise(addressOf(address), bytes, advice, ordinal);
        }
    }

    void attach(Stream stream, void *managed, unsigned flags) override {
        api_.cuStreamAttachMemAsync(stream, addressOf(managed), 0, flags);
    }

    void prefetch(gpuStream_t stream, const void *address, std::size_t bytes,
                  int ordinal) override {
        api_.cuMemPrefetchAsync(addressOf(address), bytes, ordinal, stream);
    }

    void free(void *address) override { api_.cuMemFree_v2(addressOf(address)); }
    void freePinned(void *address) override { api_.cuMemFreeHost(address); }
    void unpin(void *address) override { api_.cuMemHostUnregister(address); }

private:
    const Api &api_;
};

} // namespace

std::unique_ptr<backend::Memory> makeMemory(const Api &api) {
    return std::make_unique<Memory>(api);
}

} // namespace gpuabi::cuda
