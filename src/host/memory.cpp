#include "host/parts.hpp"

namespace gpuabi::host {
namespace {

class Memory final : public backend::Memory {
public:
    explicit Memory(Heap &heap) : heap_(heap) {}

    // No other library allocates on host devices.
    std::optional<backend::MemoryFacts> describe(const void *) const override {
        return std::nullopt;
    }
    backend::AllocationId identify(const void *) const override { return 0; }
    bool isRegistered(const void *) const override { return false; }

    backend::MemoryUsage usage() const override {
        return {heap_.total() - heap_.used(Context::entered->ordinal()), heap_.total()};
    }

    void *allocate(std::size_t bytes) override { return allocate(bytes, Heap::Kind::device); }
    void *allocateManaged(std::size_t bytes, unsigned) override {
        return allocate(bytes, Heap::Kind::ordinary);
    }
    void *allocatePinned(std::size_t bytes, unsigned) override {
        return allocate(bytes, Heap::Kind::ordinary);
    }
    void pin(void *, std::size_t, unsigned) override {}
    void *deviceAlias(void *pinned) const override { return pinned; }
    void advise(const void *, std::size_t, gpuMemoryAdvise, int) override {}
    void prefetch(gpuStream_t, const void *, std::size_t, int) override {}

    void free(void *address) override {
        Context::entered->synchronize();
        heap_.free(address);
    }

    void freePinned(void *address) override { free(address); }
    void unpin(void *) override { Context::entered->synchronize(); }

private:
    void *allocate(std::size_t bytes, Heap::Kind kind) {
        return heap_.allocate(Context::entered->ordinal(), bytes, kind);
    }

    Heap &heap_;
};

} // namespace

std::unique_ptr<backend::Memory> makeMemory(Heap &heap) {
    return std::make_unique<Memory>(heap);
}

} // namespace gpuabi::host
