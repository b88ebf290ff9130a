// Exports device memory to other processes, and opens and closes theirs, for gpuIpcGetMemHandle,
// gpuIpcOpenMemHandle and gpuIpcCloseMemHandle.
#pragma once

#include "address/pointer_resolver.hpp"
#include "base/mutex.hpp"
#include "ipc/probes.hpp"
#include "memory/deallocator.hpp"
#include "stream/watchdog.hpp"

#include <list>

namespace gpuabi {

class SharedMemory {
public:
    struct Services {
        const DeviceList &devices;
        ContextTable &contexts;
        CurrentContext &current;
        Allocations &allocations;
        const PointerResolver &resolver;
        Deallocator &deallocator;
        ExportTable &exports;
        Probes::Proof proof;
    };

    explicit SharedMemory(Services services);

    void share(void *address, HandleBytes handle);
    void *open(HandleBytes handle);
    void close(void *address);

private:
    // One of another process's allocations, which a vendor maps once for each GPU.
    struct Import {
        std::uint64_t exporter;
        std::uint64_t allocation;
        Context *context;
        std::byte *base;
        // These are the mappings for further GPUs, to which the vendor gave the same address.
        std::map<const Context *, OwnedMemory> further = {};
        int opens = 0;

        bool isOf(const IpcDescriptor &descriptor) const {
            return exporter == descriptor.exports.nonce && allocation == descriptor.allocation;
        }
        // Returns the context in which it is mapped on the same GPU as `other`, or null.
        const Context *contextBeside(const Context &other) const;
        // NVIDIA's driver lets only one context of a GPU at a time have a process's memory open.
        bool excludes(const IpcDescriptor &descriptor, const Context &opener) const;
    };

    struct Opened {
        Import *import; // It is null in the process that shared the memory.
        int opens = 0;
    };

    void *openAtHome(const IpcDescriptor &descriptor);
    Context &contextFor(const IpcDescriptor &descriptor);
    void *openIn(Context &context, const IpcDescriptor &descriptor);
    OwnedMemory map(const IpcDescriptor &descriptor, const Context &context) const;
    Import &import(const IpcDescriptor &descriptor, Context &context);
    void forget(const Context &context);

    const Services services_;
    Probes probes_;
    Mutex<LockRank::sharedMemory> mutex_;
    std::list<Import> imports_;
    std::list<Import> closing_;
    ConditionVariable closed_;
    std::map<void *, Opened> opened_;
    std::optional<Watchdog> orphanWatchdog_; // It exists only if there are host devices.
};

} // namespace gpuabi
