// The memory of a __managed__ variable. There is one for the process, which is allocated at the
// variable's first use, since a static constructor must not start a GPU.
#pragma once

#include "address/variables.hpp"
#include "context/context_table.hpp"
#include "context/resource.hpp"

#include <span>

namespace gpuabi {

class ManagedVariable {
public:
    struct Services {
        const DeviceList &devices;
        ContextTable &contexts;
        Variables &variables;
    };

    // Host code reads `*pointer` without a lock, and asks for the address if that is null.
    ManagedVariable(void **pointer, std::span<std::byte> initialValue, std::size_t alignment)
        : pointer_(*pointer), initialValue_(initialValue), alignment_(alignment) {}
    ManagedVariable(const ManagedVariable &) = delete;
    ManagedVariable &operator=(const ManagedVariable &) = delete;
    // Static destructors may still use the variable, so its value goes back to the program's
    // memory.
    ~ManagedVariable();

    std::span<std::byte> initialValue() const { return initialValue_; }
    bool isAt(const void *address) const { return pointer_.load() == address; }

    // If the variable has no memory yet, it gets it in the device's primary context. A host device
    // leaves that to the first GPU, if there is one, since it can reach the GPU's memory.
    std::span<std::byte> memory(Services services, Device &device);
    // Does the same, and fails if the device's kernels cannot reach that memory.
    std::span<std::byte> memoryForKernels(Services services, Device &device);

    // This is called in a context's teardown. It tells whether the memory was in that context.
    bool forget(const Context &context);

private:
    struct Storage {
        const Context *context = nullptr;
        TeardownLatch::Hold hold;
        OwnedMemory memory;
        Variables::Listing listing = {};
    };

    const std::atomic_ref<void *> pointer_;
    const std::span<std::byte> initialValue_;
    const std::size_t alignment_;
    Mutex<LockRank::loadedCode> mutex_;
    Storage storage_;
};

} // namespace gpuabi
