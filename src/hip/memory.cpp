#include "base/error.hpp"
#include "base/mutex.hpp"
#include "base/polling.hpp"
#include "hip/address_reuse.hpp"
#include "hip/api.hpp"
#include "hip/hsa.hpp"

namespace gpuabi::hip {
namespace {

class Memory final : public backend::Memory {
public:
    Memory(const Api &api, std::shared_ptr<const Hsa> hsa, std::shared_ptr<AddressReuse> reuse)
        : api_(api), hsa_(std::move(hsa)), reuse_(std::move(reuse)) {}

    std::optional<backend::MemoryFacts> describe(const void *address) const override {
        if (const auto below = hsa_ ? hsa_->allocationAt(address) : std::nullopt;
            below && !isKnownToHip(address)) {
            return describeFromHsa(*below);
        }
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
            // For registered memory, HIP gives the start only as a host address.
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
        // For freed memory the query of the id fails, which would replace the program's last error.
        // So a call that does not fail is made first.
        if (api_.holdsProgramsError()) [[unlikely]] {
            PointerAttributes attributes{};
            api_.hipPointerGetAttributes(&attributes, address);
            if (attributes.type == memoryTypeUnregistered) {
                return 0;
            }
        }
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
        const auto apart = reuse_->betweenCloses();
        api_.hipMalloc(&address, bytes);
        return address;
    }

    void *allocateManaged(std::size_t bytes, unsigned flags) override {
        void *address = nullptr;
        const auto apart = reuse_->betweenCloses();
        api_.hipMallocManaged(&address, bytes, flags);
        return address;
    }

    // Our flags have the values of HIP's.
    void *allocatePinned(std::size_t bytes, unsigned flags) override {
        void *address = nullptr;
        const auto apart = reuse_->betweenCloses();
        api_.hipHostMalloc(&address, bytes, hostPortable | hostMapped | flags);
        return address;
    }

    void pin(void *address, std::size_t bytes, unsigned flags) override {
        // In HIP the bit of our read-only flag means coarse-grained, so it is not passed on.
        const unsigned passed = flags & ~unsigned{gpuHostRegisterReadOnly};
        // The wait is bounded. A free that takes longer is waiting for device work, which may in
        // turn be waiting for this thread.
        std::unique_lock noNewFrees(nextFree_);
        const std::unique_lock apart(freeing_, std::chrono::milliseconds(100));
        noNewFrees.unlock();
        const auto noClosing = reuse_->betweenCloses();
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

    void free(void *address) override {
        const auto apart = whileFreeing();
        api_.hipFree(address);
        if (api_.major() == 5 && hsa_) {
            attempt([&] { awaitRelease(address); });
        }
    }
    void freePinned(void *address) override {
        const auto apart = whileFreeing();
        api_.hipHostFree(address);
    }
    void unpin(void *address) override { api_.hipHostUnregister(address); }

private:
    std::shared_lock<SharedTimedMutex<LockRank::hipPinning>> whileFreeing() {
        const std::lock_guard inTurn(nextFree_);
        return std::shared_lock(freeing_);
    }

    static std::byte *bytesAt(const void *address) {
        return static_cast<std::byte *>(const_cast<void *>(address));
    }

    // HIP describes all other memory from HSA, such as OpenMP's, as one allocation on device 0 that
    // covers every address.
    bool isKnownToHip(const void *address) const {
        void *base = nullptr;
        std::size_t size = 0;
        return api_.hipMemGetAddressRange.resultOf(&base, &size, const_cast<void *>(address)) ==
                   success &&
               size != SIZE_MAX;
    }

    // HIP 5 may leave the release to its own thread, and until then the memory would look like
    // another runtime's. The wait is bounded, since another runtime may really have got the address
    // by now.
    void awaitRelease(const void *freed) const {
        const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(250);
        pollUntil([&] {
            return !hsa_->allocationAt(freed) || isKnownToHip(freed) ||
                   std::chrono::steady_clock::now() > deadline;
        });
    }

    // Describes memory that HIP does not know. HIP's peer access does not apply to it, and it has
    // no id that would tell it from later memory at the same address.
    static std::optional<backend::MemoryFacts> describeFromHsa(const Hsa::Allocation &memory) {
        if (!memory.isOnGpu) {
            return std::nullopt; // We do not know that a GPU can access it, but the CPU can.
        }
        if (!memory.ordinal) {
            fail(gpuErrorInvalidDevice, "the memory at ", static_cast<void *>(memory.bytes.data()),
                 " is on a GPU that is hidden from HIP. Add that GPU to HIP_VISIBLE_DEVICES.");
        }
        backend::MemoryFacts facts{};
        facts.type = gpuMemoryTypeDevice;
        facts.base = memory.bytes.data();
        facts.size = memory.bytes.size();
        facts.ordinal = *memory.ordinal;
        facts.isMistaken = true;
        return facts;
    }

    gpuMemoryType typeOf(const PointerAttributes &attributes) const {
        if (attributes.isManaged != 0) {
            return gpuMemoryTypeManaged;
        }
        const int host = api_.major() == 5 ? memoryTypeHostInVersion5 : memoryTypeHost;
        return attributes.type == host ? gpuMemoryTypeHost : gpuMemoryTypeDevice;
    }

    const Api &api_;
    const std::shared_ptr<const Hsa> hsa_;
    std::shared_ptr<AddressReuse> reuse_;
    // This keeps registrations apart from frees. HIP frees pinned and managed memory once for each
    // device. If another thread registers new memory at the same address in between, HIP frees that
    // too, or aborts.
    SharedTimedMutex<LockRank::hipPinning> freeing_;
    // A registration holds this to stop new frees, since frees that overlap could starve it.
    Mutex<LockRank::hipNextFree> nextFree_;
};

} // namespace

std::unique_ptr<backend::Memory> makeMemory(const Api &api, std::shared_ptr<const Hsa> hsa,
                                            std::shared_ptr<AddressReuse> reuse) {
    return std::make_unique<Memory>(api, std::move(hsa), std::move(reuse));
}

} // namespace gpuabi::hip
