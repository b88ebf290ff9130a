#include "address/pointer_resolver.hpp"

namespace gpuabi {

Identity PointerInfo::identity() const {
    if (allocation == nullptr) {
        return {.vendors = context->driver->memory->identify(address)};
    }
    const SubAllocation *piece =
        allocation->subAllocations ? allocation->subAllocations->around(address) : nullptr;
    return {allocation->serial, piece ? piece->serial : 0};
}

PointerInfo PointerResolver::resolve(const void *address, Context *near) const {
    auto *bytes = static_cast<std::byte *>(const_cast<void *>(address));
    const auto [allocation, freed, withheld] = allocations_.find(address);
    if (withheld) {
        return {.address = bytes, .freed = true, .withheld = true};
    }
    if (allocation == nullptr ||
        (allocation->shape.context != near && !contexts_.verify(*allocation->shape.context))) {
        return resolveElsewhere(bytes, near, freed || allocation != nullptr);
    }
    const Allocation::Shape &shape = allocation->shape;
    const std::span<std::byte> memory = allocation->memoryAround(address);
    const bool isHole = memory.empty();
    PointerInfo info{
        bytes,         allocation->type(), shape.context,  isHole ? bytes : memory.data(),
        memory.size(), allocation,         !shape.imported};
    info.freed = info.withheld = isHole;
    return info;
}

PointerInfo PointerResolver::resolveElsewhere(std::byte *address, Context *near, bool freed) const {
    if (const auto variable = variables_.find(address);
        variable && contexts_.verify(*variable->context)) {
        const auto &[bytes, context, type] = *variable;
        const bool followsGrant = type == gpuMemoryTypeManaged;
        return {address, type, context, bytes.data(), bytes.size(), nullptr, followsGrant};
    }
    const auto [reserved, mapped, reach] = mappings_.find(address);
    if (!reserved) {
        return askVendors(address, near, freed);
    }
    if (mapped.empty()) {
        return {.address = address, .freed = true};
    }
    Context *context =
        near && near->device == reach.device ? near : &contexts_.primary(*reach.device);
    PointerInfo info{address, gpuMemoryTypeDevice, context, mapped.data(), mapped.size()};
    info.followsGrant = false;
    info.reach = reach;
    return info;
}

void PointerResolver::checkMapped(std::byte *first, std::size_t span, gpuMemAccessFlags access,
                                  const char *role) const {
    for (std::size_t checked = 0; checked < span;) {
        void *address = first + checked;
        const Mappings::Found next = mappings_.find(address);
        if (next.mapped.empty()) {
            fail(gpuErrorInvalidValue, "the ", role, "'s ", span, " bytes leave mapped memory at ",
                 address, ". Check the size and the offset.");
        }
        if (next.reach.access < access) {
            fail(gpuErrorInvalidValue, "no device may ",
                 access == gpuMemAccessFlagsProtRead ? "read the " : "write the ", role, " at ",
                 address, ". Give access with gpuMemSetAccess.");
        }
        checked = static_cast<std::size_t>(next.mapped.data() - first) + next.mapped.size();
    }
}

void PointerResolver::extend(PointerInfo &mapped, std::size_t span) const {
    while (mapped.room() < span && mapped.context->driver->traits.spansMappings) {
        const Mappings::Found next = mappings_.find(mapped.base + mapped.size);
        if (next.reach != mapped.reach) {
            return;
        }
        mapped.size += next.mapped.size();
    }
}

std::optional<ForeignMemory> PointerResolver::askVendor(backend::Driver &driver,
                                                        const void *address) const {
    if (variables_.find(static_cast<const std::byte *>(address)) ||
        mappings_.find(address).reserved) {
        return std::nullopt;
    }
    const auto facts = driver.memory->describe(address);
    return facts ? std::optional(ForeignMemory{&driver, *facts}) : std::nullopt;
}

PointerInfo PointerResolver::resolveExactly(const void *address) const {
    PointerInfo info = resolve(address);
    if (info.allocation && info.allocation->isStale()) {
        allocations_.drop(*info.allocation);
        info = resolve(address);
    }
    return info.room() > 0 ? info : PointerInfo{info.address};
}

bool PointerResolver::ensurePinnedFor(const PointerInfo &host, Context &context) {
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

PointerInfo PointerResolver::askVendors(std::byte *address, Context *near, bool freed) const {
    if (const ForeignMemory *recent = RecentMemory::ofThisThread().recall(address)) {
        return resolveForeign(address, *recent, near);
    }
    for (backend::Driver *driver : devices_.drivers()) {
        if (const auto facts = driver->memory->describe(address)) {
            const ForeignMemory memory{driver, *facts};
            RecentMemory::ofThisThread().remember(memory);
            return resolveForeign(address, memory, near);
        }
    }
    return {.address = address, .freed = freed};
}

PointerInfo PointerResolver::resolveForeign(std::byte *address, const ForeignMemory &memory,
                                            Context *near) const {
    const auto &[driver, facts] = memory;
    std::byte *base = facts.base;
    if (memory.isAlias()) {
        address = facts.hostBase + (address - base);
        base = facts.hostBase;
        if (allocations_.find(address).allocation != nullptr) {
            return resolve(address, near);
        }
    }
    Context *owner = near;
    if (near == nullptr || !memory.mayBelongTo(*near)) {
        owner = &contexts_.open(facts.context ? contexts_.adopt(*driver, facts.context)
                                              : ContextTable::primaryHandle(
                                                    devices_.firstPartOf(*driver, facts.ordinal)));
    }
    PointerInfo info{address, facts.type, owner, base, facts.size, nullptr, facts.followsGrant};
    info.isMistaken = facts.isMistaken;
    return info;
}

} // namespace gpuabi
