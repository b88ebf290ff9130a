// Implements gpuMemCreate, gpuMemMap and the other virtual-memory calls. The vendors check their
// arguments little, or each in its own way, so they are checked here. It also keeps Mappings in
// step with the vendor.
#pragma once

#include "address/mappings.hpp"
#include "handles/handle_table.hpp"

namespace gpuabi {

class VirtualMemory {
public:
    using Handle = gpuMemGenericAllocationHandle_t;

    VirtualMemory(const DeviceList &devices, Mappings &mappings, LinkCheck losesData)
        : devices_(devices), mappings_(mappings), losesData_(std::move(losesData)) {}

    // This also checks all of the properties.
    Device &deviceOf(const gpuMemAllocationProp &properties) const;
    std::size_t granularity(const gpuMemAllocationProp &properties,
                            gpuMemAllocationGranularity_flags option) const;

    void *reserve(const Device &device, std::size_t bytes, std::size_t alignment, void *hint);
    void unreserve(std::span<std::byte> range);

    Handle create(std::size_t bytes, const gpuMemAllocationProp &properties);
    Handle retain(void *address);
    void release(Handle handle);
    gpuMemAllocationProp propertiesOf(Handle handle) const;

    void map(std::span<std::byte> range, Handle handle);
    void unmap(std::span<std::byte> range);
    void setAccess(std::span<std::byte> range, std::span<const gpuMemAccessDesc> changes);

    // These two also check their argument.
    Device &deviceAt(const gpuMemLocation &location) const;
    Device &accessorOf(const gpuMemAccessDesc &access) const;

private:
    struct Retained {
        Handle handle = nullptr;
        int count = 0;
    };

    Handle retain(const std::shared_ptr<PhysicalMemory> &memory);
    void setAccess(Mapping mapping, std::span<const gpuMemAccessDesc> changes);

    const DeviceList &devices_;
    Mappings &mappings_;
    const LinkCheck losesData_;
    HandleTable<Handle, PhysicalMemory> handles_;
    Mutex<LockRank::accessToMemory> retaining_;
    std::map<const PhysicalMemory *, Retained> retained_; // It has the memory that has a handle.
};

} // namespace gpuabi
