#pragma once

#include "core/events.hpp"
#include "core/locator.hpp"
#include "memory/allocator.hpp"
#include "transfer/planner.hpp"
#include "transfer/short_way.hpp"

namespace gpuabi {

// Wires the parts together. They are listed from the bottom up, and a context's teardown visits
// them from the top down.
struct Runtime {
    Runtime(std::vector<backend::Driver *> drivers, const Settings &settings)
        : devices(std::move(drivers), settings.split), peerMode(settings.peerMode) {}

    DeviceList devices;
    const PeerMode peerMode;

    ContextTable contexts{devices};
    CurrentContext current{devices, contexts};
    Streams streams{contexts, current};
    Events events{contexts, current};
    Allocations allocations;
    Locator locator{devices, contexts, allocations};
    Grants grants;
    PeerLists peerLists{contexts};

    Crossings crossings{devices, contexts};
    Router router{contexts, grants, peerLists, peerMode};
    ShortWay shortWay{contexts, allocations};
    Planner planner{devices, contexts, locator, crossings, router};
    Allocator allocator{contexts, streams, allocations, peerLists};
};

} // namespace gpuabi
