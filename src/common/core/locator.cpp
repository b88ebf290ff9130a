#include "core/locator.hpp"

namespace gpuabi {
namespace {

// Other libraries' allocations that this thread used last. Confirming one by its id costs a third
// of describing it.
struct RecentMemory {
    struct Entry {
        backend::Driver *driver;
        backend::MemoryFacts facts;
    };

    std::array<Entry, 8> entries;
    std::size_t next;
};

thread_local RecentMemory recent;

} // namespace

Location Locator::locateExactly(const void *address) const {
    Location location = locate(address);
    if (location.allocation && location.allocation->isStale()) {
        allocations_.drop(*location.allocation);
        location = locate(address);
    }
    return location.room() > 0 ? location : Location{location.address};
}

bool Locator::ensurePinnedFor(const Location &host, Context &context) const {
    if (host.isPageable()) {
        return false;
    }
    if (host.context->driver == context.driver || context.driver->traits.onHost) {
        return true;
    }
    if (host.allocation != nullptr) {
        allocations_.pinFor(*host.allocation, context);
    }
    return host.allocation != nullptr;
}

Location Locator::askVendors(std::byte *address, Context *near, bool freed) const {
    for (auto &[driver, facts] : recent.entries) {
        if (wordOf(address) - wordOf(facts.base) < facts.size) {
            if (driver->memory->identify(address) == facts.id) {
                return locateForeign(address, *driver, facts, near);
            }
            facts.size = 0;
        }
    }
    for (backend::Driver *driver : devices_.drivers()) {
        if (const auto facts = driver->memory->describe(address)) {
            if (facts->id != 0) {
                recent.entries[recent.next++ % recent.entries.size()] = {driver, *facts};
            }
            return locateForeign(address, *driver, *facts, near);
        }
    }
    return {.address = address, .freed = freed};
}

Location Locator::locateForeign(std::byte *address, backend::Driver &driver,
                                const backend::MemoryFacts &facts, Context *near) const {
    std::byte *base = facts.base;
    if (facts.type == gpuMemoryTypeHost && facts.hostBase != nullptr && facts.hostBase != base) {
        address = facts.hostBase + (address - base);
        base = facts.hostBase;
        if (allocations_.find(address).allocation != nullptr) {
            return locate(address, near);
        }
    }
    Context *owner = near;
    if (near == nullptr || near->driver != &driver ||
        (facts.context ? facts.context != near->native.handle
                       : facts.ordinal != near->device->ordinal)) {
        owner = &contexts_.open(facts.context ? contexts_.adopt(driver, facts.context)
                                              : ContextTable::primaryHandle(
                                                    devices_.firstPartOf(driver, facts.ordinal)));
    }
    return {address, facts.type, owner, base, facts.size, nullptr, facts.followsGrant};
}

} // namespace gpuabi
