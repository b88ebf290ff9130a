#include "core/locator.hpp"

namespace gpuabi {

Location Locator::locate(const void *address, Context *near) const {
    auto *bytes = static_cast<std::byte *>(const_cast<void *>(address));
    const auto [allocation, freed] = allocations_.find(address);
    if (allocation == nullptr ||
        (allocation->shape.context != near && !contexts_.verify(*allocation->shape.context))) {
        return askVendors(bytes, near, freed || allocation != nullptr);
    }
    const Allocation::Shape &shape = allocation->shape;
    return {bytes, allocation->type(), shape.context, shape.base, shape.size, allocation};
}

Location Locator::locateExactly(const void *address) const {
    Location location = locate(address);
    if (location.allocation && location.allocation->isStale()) {
        allocations_.drop(*location.allocation);
        location = locate(address);
    }
    return location.room() > 0 ? location : Location{location.address};
}

bool Locator::ensurePinnedFor(const Location &host, Context &context) {
    if (host.isPageable()) {
        return false;
    }
    if (host.context->driver == context.driver || context.driver->traits.onHost) {
        return true;
    }
    if (host.allocation != nullptr) {
        host.allocation->pinFor(context);
    }
    return host.allocation != nullptr;
}

Location Locator::askVendors(std::byte *address, Context *near, bool freed) const {
    if (const ForeignMemory *recent = RecentMemory::ofThisThread().recall(address)) {
        return locateForeign(address, *recent, near);
    }
    for (backend::Driver *driver : devices_.drivers()) {
        if (const auto facts = driver->memory->describe(address)) {
            const ForeignMemory memory{driver, *facts};
            RecentMemory::ofThisThread().remember(memory);
            return locateForeign(address, memory, near);
        }
    }
    return {.address = address, .freed = freed};
}

Location Locator::locateForeign(std::byte *address, const ForeignMemory &memory,
                                Context *near) const {
    const auto &[driver, facts] = memory;
    std::byte *base = facts.base;
    if (memory.isAlias()) {
        address = facts.hostBase + (address - base);
        base = facts.hostBase;
        if (allocations_.find(address).allocation != nullptr) {
            return locate(address, near);
        }
    }
    Context *owner = near;
    if (near == nullptr || !memory.mayBelongTo(*near)) {
        owner = &contexts_.open(facts.context ? contexts_.adopt(*driver, facts.context)
                                              : ContextTable::primaryHandle(
                                                    devices_.firstPartOf(*driver, facts.ordinal)));
    }
    return {address, facts.type, owner, base, facts.size, nullptr, facts.followsGrant};
}

} // namespace gpuabi
