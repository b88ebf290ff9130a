#include "base/error.hpp"
#include "base/pages.hpp"
#include "host/context.hpp"
#include "host/parts.hpp"

#include <unordered_map>

namespace gpuabi::host {
namespace {

// Each allocation is a mapping of its own, so that a use after free faults as it would on a GPU.
class Memory final : public backend::Memory {
public:
    explicit Memory(int deviceCount) : used_(deviceCount) {}

    // No other library allocates on host devices.
    std::optional<backend::MemoryFacts> describe(const void *) const override {
        return std::nullopt;
    }
    backend::AllocationId identify(const void *) const override { return 0; }
    bool isRegistered(const void *) const override { return false; }

    backend::MemoryUsage usage() const override {
        const std::lock_guard lock(mutex_);
        return {total_ - used_[Context::entered->ordinal()], total_};
    }

    void *allocate(std::size_t bytes) override {
        const std::lock_guard lock(mutex_);
        std::size_t &used = used_[Context::entered->ordinal()];
        if (bytes > total_ - used) {
            fail(gpuErrorMemoryAllocation, "the host device has ", total_ - used,
                 " bytes free, not ", bytes, ". ", errorAdvice(gpuErrorMemoryAllocation));
        }
        auto pages = std::make_unique<Pages>(bytes);
        void *address = pages->data();
        allocations_.emplace(address, std::move(pages));
        used += bytes;
        return address;
    }

    void *allocateManaged(std::size_t bytes, unsigned) override { return allocate(bytes); }
    void *allocatePinned(std::size_t bytes, bool) override { return allocate(bytes); }
    void pin(void *, std::size_t, unsigned) override {}
    void *deviceAlias(void *pinned) const override { return pinned; }
    void advise(const void *, std::size_t, gpuMemoryAdvise, int) override {}
    void prefetch(gpuStream_t, const void *, std::size_t, int) override {}

    void free(void *address) override {
        Context::entered->synchronize();
        const std::lock_guard lock(mutex_);
        used_[Context::entered->ordinal()] -= allocations_.at(address)->size();
        allocations_.erase(address);
    }

    void freePinned(void *address) override { free(address); }
    void unpin(void *) override { Context::entered->synchronize(); }

private:
    const std::size_t total_ = physicalMemory();
    mutable std::mutex mutex_;
    std::vector<std::size_t> used_;
    std::unordered_map<void *, std::unique_ptr<Pages>> allocations_;
};

} // namespace

std::unique_ptr<backend::Memory> makeMemory(int deviceCount) {
    return std::make_unique<Memory>(deviceCount);
}

} // namespace gpuabi::host
