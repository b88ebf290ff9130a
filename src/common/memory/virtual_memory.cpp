#include "memory/virtual_memory.hpp"

#include "base/checked.hpp"
#include "base/scope_exit.hpp"

#include <algorithm>
#include <bit>

namespace gpuabi {
namespace {

gpuMemAllocationProp inVendorsTerms(gpuMemAllocationProp properties, const Device &device) {
    properties.location = {gpuMemLocationTypeDevice, device.ordinal};
    return properties;
}

std::size_t unitOf(const Device &device) {
    gpuMemAllocationProp plain{};
    plain.type = gpuMemAllocationTypePinned;
    return device.driver.virtualMemory->granularity(inVendorsTerms(plain, device),
                                                    gpuMemAllocationGranularityMinimum);
}

void checkMultiple(const char *what, std::size_t value, std::size_t unit) {
    if (value % unit != 0) {
        fail(gpuErrorInvalidValue, what, " is not a multiple of the granularity, ", unit,
             ". Round it up.");
    }
}

[[noreturn]] void failUnknown(VirtualMemory::Handle handle) {
    fail(gpuErrorInvalidValue, static_cast<void *>(handle),
         " is not live memory from gpuMemCreate. Release a handle only after its last use.");
}

} // namespace

Device &VirtualMemory::deviceAt(const gpuMemLocation &location) const {
    if (location.type != gpuMemLocationTypeDevice) {
        fail(gpuErrorInvalidValue, "location.type is ", static_cast<int>(location.type),
             ". Set it to gpuMemLocationTypeDevice.");
    }
    return devices_.at(location.id);
}

Device &VirtualMemory::accessorOf(const gpuMemAccessDesc &access) const {
    Device &accessor = deviceAt(access.location);
    if (access.flags != gpuMemAccessFlagsProtNone && access.flags != gpuMemAccessFlagsProtRead &&
        access.flags != gpuMemAccessFlagsProtReadWrite) {
        fail(gpuErrorInvalidValue, static_cast<int>(access.flags),
             " is not a gpuMemAccessFlags. Use one of its enumerators.");
    }
    return accessor;
}

Device &VirtualMemory::deviceOf(const gpuMemAllocationProp &properties) const {
    if (properties.type != gpuMemAllocationTypePinned) {
        fail(gpuErrorInvalidValue, "the type is ", static_cast<int>(properties.type),
             ". Set it to gpuMemAllocationTypePinned.");
    }
    const gpuMemAllocationFlags &flags = properties.allocFlags;
    if ((properties.requestedHandleTypes & ~gpuMemHandleTypePosixFileDescriptor) != 0 ||
        properties.win32HandleMetaData != nullptr || flags.usage != 0 ||
        std::bit_cast<std::uint32_t>(flags.reserved) != 0) {
        fail(gpuErrorInvalidValue, "the properties have a field for Windows or a reserved one set. "
                                   "Zero the struct first.");
    }
    return deviceAt(properties.location);
}

std::size_t VirtualMemory::granularity(const gpuMemAllocationProp &properties,
                                       gpuMemAllocationGranularity_flags option) const {
    const Device &device = deviceOf(properties);
    return device.driver.virtualMemory->granularity(inVendorsTerms(properties, device), option);
}

void *VirtualMemory::reserve(const Device &device, std::size_t bytes, std::size_t alignment,
                             void *hint) {
    const std::size_t unit = unitOf(device);
    checkMultiple("the size", bytes, unit);
    checkMultiple("the hint", wordOf(hint), unit);
    if (alignment != 0 && !std::has_single_bit(alignment)) {
        fail(gpuErrorInvalidValue, "the alignment is ", alignment, ". Pass a power of two, or 0.");
    }
    refuseAbsurdSize(std::max(bytes, alignment));
    backend::VirtualMemory &vendor = *device.driver.virtualMemory;
    void *base = vendor.reserve(bytes, std::max(alignment, unit), hint);
    ScopeExit undo([&] { attempt([&] { vendor.unreserve(base, bytes); }); });
    mappings_.reserve({static_cast<std::byte *>(base), bytes}, device.driver);
    undo.dismiss();
    return base;
}

// The record is removed first, since the addresses may be someone else's as soon as they are free.
void VirtualMemory::unreserve(std::span<std::byte> range) {
    backend::Driver &driver = mappings_.driverOfVacant(range);
    mappings_.unreserve(range.data());
    ScopeExit undo([&] { attempt([&] { mappings_.reserve(range, driver); }); });
    driver.virtualMemory->unreserve(range.data(), range.size());
    undo.dismiss();
}

VirtualMemory::Handle VirtualMemory::create(std::size_t bytes,
                                            const gpuMemAllocationProp &properties) {
    checkMultiple("the size", bytes, granularity(properties, gpuMemAllocationGranularityMinimum));
    refuseAbsurdSize(bytes);
    Device &device = deviceOf(properties);
    const backend::RelaxedCaptureScope relaxed(*device.driver.contexts);
    return retain(
        std::make_shared<PhysicalMemory>(device, bytes, inVendorsTerms(properties, device)));
}

VirtualMemory::Handle VirtualMemory::retain(void *address) {
    const std::span<std::byte> mapped = mappings_.find(address).mapped;
    if (mapped.empty()) {
        fail(gpuErrorInvalidValue, address, " is not mapped. Pass an address from gpuMemMap.");
    }
    return retain(mappings_.covering(mapped).front().memory);
}

VirtualMemory::Handle VirtualMemory::retain(const std::shared_ptr<PhysicalMemory> &memory) {
    const std::lock_guard lock(retaining_);
    Retained &retained = retained_[memory.get()];
    if (retained.count == 0) {
        ScopeExit undo([&] { retained_.erase(memory.get()); });
        retained.handle = handles_.add(memory);
        undo.dismiss();
    }
    ++retained.count;
    return retained.handle;
}

gpuMemAllocationProp VirtualMemory::propertiesOf(Handle handle) const {
    const std::shared_ptr<PhysicalMemory> memory = handles_.share(handle);
    if (!memory) {
        failUnknown(handle);
    }
    gpuMemAllocationProp properties = memory->properties;
    properties.location.id = memory->device.id;
    properties.allocFlags = memory->device.driver.virtualMemory->flagsOf(memory->native);
    return properties;
}

void VirtualMemory::release(Handle handle) {
    std::unique_lock lock(retaining_);
    std::shared_ptr<PhysicalMemory> memory = handles_.share(handle);
    if (!memory) {
        failUnknown(handle);
    }
    if (--retained_.at(memory.get()).count == 0) {
        retained_.erase(memory.get());
        handles_.remove(handle);
    }
    lock.unlock();
    const backend::RelaxedCaptureScope relaxed(*memory->device.driver.contexts);
    memory.reset();
}

void VirtualMemory::map(std::span<std::byte> range, Handle handle) {
    const std::shared_ptr<PhysicalMemory> memory = handles_.share(handle);
    if (!memory) {
        failUnknown(handle);
    }
    if (range.size() != memory->size) {
        fail(gpuErrorInvalidValue, "the size is ", range.size(), ", and the memory has ",
             memory->size, " bytes. Map all of it.");
    }
    Device &device = memory->device;
    checkMultiple("the address", wordOf(range.data()), unitOf(device));
    mappings_.add({range.data(), memory, {}, {&device}});
    ScopeExit undo([&] { mappings_.remove(range.data()); });
    const backend::RelaxedCaptureScope relaxed(*device.driver.contexts);
    device.driver.virtualMemory->map(range.data(), range.size(), memory->native);
    undo.dismiss();
}

void VirtualMemory::unmap(std::span<std::byte> range) {
    for (Mapping &mapping : mappings_.covering(range)) {
        const backend::Driver &driver = mapping.memory->device.driver;
        const backend::RelaxedCaptureScope relaxed(*driver.contexts);
        driver.virtualMemory->unmap(mapping.base, mapping.memory->size);
        mappings_.remove(mapping.base);
        mapping.memory.reset();
    }
}

void VirtualMemory::setAccess(std::span<std::byte> range,
                              std::span<const gpuMemAccessDesc> changes) {
    std::vector<Mapping> pieces = mappings_.covering(range);
    for (const gpuMemAccessDesc &change : changes) {
        Device &accessor = accessorOf(change);
        for (const Mapping &piece : pieces) {
            Device &owner = piece.memory->device;
            if (!accessor.hasLinkTo(owner)) {
                fail(gpuErrorInvalidDevice, "device ", accessor.id, " has no link to device ",
                     owner.id, ". Copies between them work without access.");
            }
            if (change.flags != gpuMemAccessFlagsProtNone && losesData_(accessor, owner)) {
                fail(gpuErrorPeerAccessUnsupported, "the link from device ", accessor.id,
                     " to device ", owner.id,
                     " failed its proof. Copies between them work without access.");
            }
        }
    }
    for (Mapping &piece : pieces) {
        setAccess(std::move(piece), changes);
    }
}

void VirtualMemory::setAccess(Mapping mapping, std::span<const gpuMemAccessDesc> changes) {
    for (const auto &[location, flags] : changes) {
        mapping.access[location.id] = flags;
    }
    // The parts of a split GPU are one device to the vendor, so each gets the access that any of
    // them has.
    std::map<int, gpuMemAccessFlags> byOrdinal;
    Device &owner = mapping.memory->device;
    const auto allow = [&byOrdinal](const Device &device, gpuMemAccessFlags flags) {
        byOrdinal[device.ordinal] = std::max(byOrdinal[device.ordinal], flags);
    };
    for (const auto &[id, flags] : mapping.access) {
        allow(devices_.at(id), flags);
        if (owner.driver.traits.mappedCopiesStray) {
            allow(owner, flags); // The owner makes the copies, whichever stream is named.
        }
    }
    std::vector<gpuMemAccessDesc> access;
    Reach &reach = mapping.reach = {&owner};
    for (const auto &[ordinal, flags] : byOrdinal) {
        access.push_back({{gpuMemLocationTypeDevice, ordinal}, flags});
        if (ordinal == owner.ordinal && flags >= reach.access) {
            reach = {&owner, flags, reach.admitted};
        } else if (flags > reach.access) {
            reach = {&devices_.firstPartOf(owner.driver, ordinal), flags, reach.admitted};
        }
        reach.admitted |= flags == gpuMemAccessFlagsProtReadWrite ? Reach::bitOf(ordinal) : 0;
    }
    const backend::RelaxedCaptureScope relaxed(*owner.driver.contexts);
    owner.driver.virtualMemory->setAccess(mapping.base, mapping.memory->size, access);
    mappings_.update(std::move(mapping));
}

} // namespace gpuabi
