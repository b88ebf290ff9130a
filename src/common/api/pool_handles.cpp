// The calls that take a gpuMemPool_t, other than the allocation.
#include "api/pool_handles.hpp"

#include <algorithm>
#include <cstring>

using namespace gpuabi;

namespace {

using NamedPool = PoolHandles::Named;

// The program's variable may be of any type with the right size.
template <class Value>
Value loadValue(const void *address) {
    Value value{};
    std::memcpy(&value, address, sizeof value);
    return value;
}

void storeValue(void *address, auto value) {
    std::memcpy(address, &value, sizeof value);
}

void checkPoolAttribute(gpuMemPoolAttr attribute, const void *value) {
    checkEnumerator(attribute, gpuMemPoolReuseFollowEventDependencies, gpuMemPoolAttrUsedMemHigh,
                    "gpuMemPoolAttr");
    checkNotNull(value, "the value's address");
}

// Gives null for an attribute that is no rule for reuse.
bool PoolSettings::*ruleOf(gpuMemPoolAttr attribute) {
    switch (attribute) {
    case gpuMemPoolReuseFollowEventDependencies:
        return &PoolSettings::followsEvents;
    case gpuMemPoolReuseAllowOpportunistic:
        return &PoolSettings::asksStreams;
    case gpuMemPoolReuseAllowInternalDependencies:
        return &PoolSettings::addsWaits;
    default:
        return nullptr;
    }
}

PoolFigures figuresOf(const PoolHandles &handles, const NamedPool &pool) {
    PoolFigures sum;
    handles.forEachIn(pool, [&sum](const Pool &each) { sum += each.figures(); });
    return sum;
}

std::uint64_t figureOf(PoolHandles &handles, const NamedPool &pool, gpuMemPoolAttr attribute) {
    if (attribute == gpuMemPoolAttrReleaseThreshold) {
        if (const auto threshold = handles.settingsOf(pool).releaseThreshold) {
            return *threshold;
        }
    }
    const PoolFigures sum = figuresOf(handles, pool);
    switch (attribute) {
    case gpuMemPoolAttrReservedMemCurrent:
        return sum.held;
    case gpuMemPoolAttrReservedMemHigh:
        return sum.mostHeld;
    case gpuMemPoolAttrUsedMemCurrent:
        return sum.used;
    case gpuMemPoolAttrUsedMemHigh:
        return sum.mostUsed;
    default:
        return std::max(sum.kept, Growth::boundFor(0));
    }
}

bool needsNoAccess(const NamedPool &pool, const Device &accessor) {
    return &accessor == &pool.device ||
           (pool.added != nullptr && pool.added->kind() == Allocation::Kind::pinned);
}

// Gives the primary contexts of the pool's device and of the accessor, if both are open.
std::optional<std::pair<Context &, Context &>> openEnds(Runtime &runtime, const NamedPool &pool,
                                                        const Device &accessor) {
    Context *owner = runtime.contexts.find(ContextTable::primaryHandle(pool.device));
    Context *other = runtime.contexts.find(ContextTable::primaryHandle(accessor));
    if (owner == nullptr || other == nullptr) {
        return std::nullopt;
    }
    return {{*owner, *other}};
}

void setAccessOf(Runtime &runtime, const NamedPool &pool, Device &accessor, bool isGiven) {
    const PeerLists::Purpose purpose = PoolHandles::purposeOf(pool);
    if (isGiven) {
        Context &owner = runtime.contexts.primary(pool.device);
        runtime.peerLinks.enable(runtime.contexts.primary(accessor), owner, purpose);
    } else if (const auto ends = openEnds(runtime, pool, accessor)) {
        runtime.peerLists.remove(ends->first, ends->second, purpose);
    }
}

} // namespace

void gpuabi::checkPoolProperties(const gpuMemPoolProps &properties) {
    checkEnumerator(properties.allocType, gpuMemAllocationTypePinned, gpuMemAllocationTypePinned,
                    "gpuMemAllocationType that a pool can have");
    checkEnumerator(properties.location.type, gpuMemLocationTypeDevice,
                    gpuMemLocationTypeHostNumaCurrent, "gpuMemLocationType");
    if (properties.win32SecurityAttributes != nullptr ||
        std::ranges::count(properties.reserved, 0) != std::ssize(properties.reserved)) {
        fail(gpuErrorInvalidValue, "the properties have a field for Windows or a reserved one set. "
                                   "Zero the struct first.");
    }
    if (properties.handleTypes != gpuMemHandleTypeNone) {
        fail(gpuErrorNotSupported, "a pool has no handle for other processes. Leave handleTypes 0, "
                                   "and share its allocations with gpuIpcGetMemHandle.");
    }
}

std::span<const gpuMemAccessDesc> gpuabi::descriptionsAt(const gpuMemAccessDesc *first,
                                                         size_t count) {
    if (count > 0) {
        checkNotNull(first, "descriptions");
    }
    return {first, count};
}

void gpuabi::setPoolAccess(Runtime &runtime, const NamedPool &named,
                           std::span<const gpuMemAccessDesc> changes) {
    for (const gpuMemAccessDesc &change : changes) {
        const Device &accessor = runtime.virtualMemory.accessorOf(change);
        const bool isGiven = change.flags != gpuMemAccessFlagsProtNone;
        if (needsNoAccess(named, accessor) && !isGiven) {
            fail(gpuErrorInvalidDevice, "device ", accessor.id, " always has access to this pool.");
        }
        if (!needsNoAccess(named, accessor) && isGiven && !accessor.hasLinkTo(named.device)) {
            fail(gpuErrorInvalidDevice, "device ", accessor.id, " has no link to device ",
                 named.device.id, ". Copies between them work without access.");
        }
    }
    for (const auto &[location, flags] : changes) {
        if (Device &accessor = runtime.devices.at(location.id); !needsNoAccess(named, accessor)) {
            setAccessOf(runtime, named, accessor, flags != gpuMemAccessFlagsProtNone);
        }
    }
}

gpuError_t gpuDeviceGetDefaultMemPool(gpuMemPool_t *pool, int device) {
    return callToMake(__func__, pool, [&](Runtime &runtime) {
        return runtime.poolHandles.defaultOf(runtime.devices.at(device));
    });
}

gpuError_t gpuDeviceGetMemPool(gpuMemPool_t *pool, int device) {
    return callToMake(__func__, pool, [&](Runtime &runtime) {
        return runtime.poolHandles.currentOf(runtime.devices.at(device));
    });
}

gpuError_t gpuDeviceSetMemPool(int device, gpuMemPool_t pool) {
    return call(__func__, [&](Runtime &runtime) {
        const Device &named = runtime.devices.at(device);
        runtime.poolHandles.choose(named, runtime.poolHandles.resolve(pool));
    });
}

gpuError_t gpuMemPoolCreate(gpuMemPool_t *pool, const gpuMemPoolProps *properties) {
    return callToMake(__func__, pool, [&](Runtime &runtime) {
        checkPoolProperties(required(properties, "properties"));
        const bool isOnDevice = properties->location.type == gpuMemLocationTypeDevice;
        return runtime.poolHandles.create(
            isOnDevice ? runtime.devices.at(properties->location.id) : runtime.current.device(),
            isOnDevice ? Allocation::Kind::device : Allocation::Kind::pinned,
            properties->maxSize != 0 ? properties->maxSize : SIZE_MAX);
    });
}

gpuError_t gpuMemPoolDestroy(gpuMemPool_t pool) {
    return callToRelease(__func__, [&](Runtime &runtime) {
        runtime.poolHandles.destroy(runtime.poolHandles.resolve(pool));
    });
}

gpuError_t gpuMemPoolTrimTo(gpuMemPool_t pool, size_t keepBytes) {
    return call(__func__, [&](Runtime &runtime, auto observers) {
        runtime.poolHandles.forEachIn(runtime.poolHandles.resolve(pool), [keepBytes](Pool &each) {
            each.trim(keepBytes, Pool::Keep::atLeast);
        });
        observers.tell(&Observer::mayHaveWaited);
    });
}

gpuError_t gpuMemPoolSetAttribute(gpuMemPool_t pool, gpuMemPoolAttr attribute, void *value) {
    return call(__func__, [&](Runtime &runtime) {
        checkPoolAttribute(attribute, value);
        PoolHandles &handles = runtime.poolHandles;
        NamedPool &named = handles.resolve(pool);
        if (const auto rule = ruleOf(attribute)) {
            handles.change(named, [&](PoolSettings &settings) {
                settings.*rule = loadValue<int>(value) != 0;
            });
        } else if (attribute == gpuMemPoolAttrReleaseThreshold) {
            handles.change(named, [&](PoolSettings &settings) {
                settings.releaseThreshold = loadValue<std::uint64_t>(value);
            });
        } else if (attribute == gpuMemPoolAttrUsedMemHigh && loadValue<std::uint64_t>(value) == 0) {
            handles.forEachIn(named, &Pool::resetMostUsed);
        } else if (attribute == gpuMemPoolAttrReservedMemHigh &&
                   loadValue<std::uint64_t>(value) == 0) {
            handles.forEachIn(named, &Pool::resetMostHeld);
        } else {
            fail(gpuErrorInvalidValue,
                 "a pool's present figures cannot be set, and its highest ones only to 0.");
        }
    });
}

gpuError_t gpuMemPoolGetAttribute(gpuMemPool_t pool, gpuMemPoolAttr attribute, void *value) {
    return call(__func__, [&](Runtime &runtime) {
        checkPoolAttribute(attribute, value);
        PoolHandles &handles = runtime.poolHandles;
        const NamedPool &named = handles.resolve(pool);
        if (const auto rule = ruleOf(attribute)) {
            storeValue(value, handles.settingsOf(named).*rule ? 1 : 0);
        } else {
            storeValue(value, figureOf(handles, named, attribute));
        }
    });
}

gpuError_t gpuMemPoolSetAccess(gpuMemPool_t pool, const gpuMemAccessDesc *descriptions,
                               size_t count) {
    return call(__func__, [&](Runtime &runtime) {
        const NamedPool &named = runtime.poolHandles.resolve(pool);
        setPoolAccess(runtime, named, descriptionsAt(descriptions, count));
    });
}

gpuError_t gpuMemPoolGetAccess(gpuMemAccessFlags *flags, gpuMemPool_t pool,
                               const gpuMemLocation *location) {
    return callToGet(__func__, flags, [&](Runtime &runtime) {
        const NamedPool &named = runtime.poolHandles.resolve(pool);
        const Device &accessor = runtime.virtualMemory.deviceAt(required(location, "location"));
        const auto isListed = [&] {
            const auto ends = openEnds(runtime, named, accessor);
            return ends && runtime.peerLists.contains(ends->first, ends->second,
                                                      PoolHandles::purposeOf(named));
        };
        return needsNoAccess(named, accessor) || isListed() ? gpuMemAccessFlagsProtReadWrite
                                                            : gpuMemAccessFlagsProtNone;
    });
}

gpuError_t gpuDeviceGetGraphMemAttribute(int device, gpuGraphMemAttributeType attribute,
                                         void *value) {
    return call(__func__, [&](Runtime &runtime) {
        checkEnumerator(attribute, gpuGraphMemAttrUsedMemCurrent, gpuGraphMemAttrReservedMemHigh,
                        "gpuGraphMemAttributeType");
        checkNotNull(value, "the value's address");
        const PoolFigures sum =
            figuresOf(runtime.poolHandles, defaultPoolOf(runtime, runtime.devices.at(device)));
        const std::array<std::uint64_t, 4> figures{sum.used + sum.keptForGraphs, sum.mostUsed,
                                                   sum.held, sum.mostHeld};
        storeValue(value, figures[attribute]);
    });
}

gpuError_t gpuDeviceGraphMemTrim(int device) {
    return call(__func__, [&](Runtime &runtime, auto observers) {
        runtime.pools.forEachDefaultPool(runtime.devices.at(device),
                                         [](Pool &each) { each.trim(0); });
        observers.tell(&Observer::mayHaveWaited);
    });
}
