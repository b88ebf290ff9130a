#include "hip/api.hpp"

#include <mutex>
#include <shared_mutex>

namespace gpuabi::hip {
namespace {

class Memory final : public backend::Memory {
public:
    explicit Memory(const Api &api) : api_(api) {}

    std::optional<backend::MemoryFacts> describe(const void *address) const override {
        PointerAttributes attributes{};
        if (!api_.hipPointerGetAttributes.unless(errorInvalidValue, &attributes, address) ||
            (api_.major() > 5 && attributes.type == memoryTypeUnregistered)) {
            return std::nullopt;
        }
        backend::MemoryFacts facts{};
        facts.type = typeOf(attributes);
        facts.ordinal = attributes.device;
        facts.followsGrant = true;
        facts.id = identify(address);
        void *base = nullptr;
        api_.hipMemGetAddressRange(&base, &facts.size, attributes.devicePointer);
        const void *inside = attributes.devicePointer;
        if (base == nullptr) {
            // Registered memory has its start only among the host's addresses.
            inside = attributes.hostPointer;
            api_.hipPointerGetAttribute(&base, pointerRangeStart, attributes.hostPointer);
        }
        const std::ptrdiff_t offset = bytesAt(inside) - bytesAt(base);
        facts.base = bytesAt(address) - offset;
        facts.hostBase =
            attributes.hostPointer ? bytesAt(attributes.hostPointer) - offset : nullptr;
        return facts;
    }

    backend::AllocationId identify(const void *address) const override {
        return api_.allocationAt(address);
    }

    bool isRegistered(const void *address) const override {
        PointerAttributes attributes{};
        api_.hipPointerGetAttributes(&attributes, address);
        void *base = nullptr;
        std::size_t size = 0;
        api_.hipMemGetAddressRange(&base, &size, attributes.devicePointer);
        return base == nullptr;
    }

    backend::MemoryUsage usage() const override {
        backend::MemoryUsage usage{};
        api_.hipMemGetInfo(&usage.free, &usage.total);
        return usage;
    }

    void *allocate(std::size_t bytes) override {
        void *address = nullptr;
        api_.hipMalloc(&address, bytes);
        return address;
    }

    void *allocateManaged(std::size_t bytes, unsigned flags) override {
        void *address = nullptr;
        api_.hipMallocManaged(&address, bytes, flags);
        return address;
    }

    void *allocatePinned(std::size_t bytes, bool writeCombined) override {
        void *address = nullptr;
        api_.hipHostMalloc(&address, bytes,
                           hostPortable | hostMapped | (writeCombined ? hostWriteCombined : 0));
        return address;
    }

    void pin(void *address, std::size_t bytes, unsigned flags) override {
        // To HIP the read-only bit means coarse-grained.
        const unsigned passed = flags & ~unsigned{gpuHostRegisterReadOnly};
        // A free that takes longer is waiting for work, which may in turn be waiting for this
        // thread.
        const std::unique_lock apart(freeingPinned_, std::chrono::milliseconds(100));
        api_.hipHostRegister(address, bytes, passed | hostPortable | hostMapped);
    }

    void *deviceAlias(void *pinned) const override {
        void *alias = nullptr;
        api_.hipHostGetDevicePointer(&alias, pinned, 0);
        return alias;
    }

    void advise(const void *address, std::size_t bytes, gpuMemoryAdvise advice,
                int ordinal) override {
        api_.hipMemAdvise(address, bytes, advice, ordinal);
    }

    void prefetch(gpuStream_t stream, const void *address, std::size_t bytes,
                  int ordinal) override {
        api_.hipMemPrefetchAsync(address, bytes, ordinal, stream);
    }

    void free(void *address) override { api_.hipFree(address); }
    void freePinned(void *address) override {
        const std::shared_lock apart(freeingPinned_);
        api_.hipHostFree(address);
    }
    void unpin(void *address) override { api_.hipHostUnregister(address); }

private:
    static std::byte *bytesAt(const void *address) {
        return static_cast<std::byte *>(const_cast<void *>(address));
    }

    gpuMemoryType typeOf(const PointerAttributes &attributes) const {
        if (attributes.isManaged != 0) {
            return gpuMemoryTypeManaged;
        }
        const int host = api_.major() == 5 ? memoryTypeHostInVersion5 : memoryTypeHost;
        return attributes.type == host ? gpuMemoryTypeHost : gpuMemoryTypeDevice;
    }

    const Api &api_;
    // hipHostFree frees its address once for each device. If another thread registers memory that
    // has been mapped there in between, HIP frees that too, or aborts.
    std::shared_timed_mutex freeingPinned_;
};

} // namespace

std::unique_ptr<backend::Memory> makeMemory(const Api &api) {
    return std::make_unique<Memory>(api);
}

} // namespace gpuabi::hip
