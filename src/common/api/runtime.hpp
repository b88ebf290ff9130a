// The whole library as one object, which start-up makes and every entry point is given.
#pragma once

#include "address/pointer_resolver.hpp"
#include "copy/copy_plan.hpp"
#include "copy/fast_path.hpp"
#include "graph/graphs.hpp"
#include "handles/event_table.hpp"
#include "hooks/observers.hpp"
#include "ipc/shared_events.hpp"
#include "ipc/shared_memory.hpp"
#include "memory/allocator.hpp"
#include "memory/virtual_memory.hpp"
#include "module/modules.hpp"
#include "pool/pool_handles.hpp"

namespace gpuabi {

// Wires the parts together. They are listed from the bottom up, and a context's teardown visits
// them from the top down.
struct Runtime {
    Runtime(std::vector<backend::Driver *> drivers, const Settings &settings);
    Runtime(const Runtime &) = delete;
    Runtime &operator=(const Runtime &) = delete;
    ~Runtime();

    DeviceList devices;
    ContextTable contexts;
    CurrentContext current;
    StreamTable streams;
    EventTable events;
    Allocations allocations;
    Mappings mappings;
    Variables variables;
    PointerResolver resolver;
    PeerAccessRefs peerAccess;
    PeerLists peerLists;

    Captures captures;
    HelperPool helpers;
    CrossContextSync crossSync;
    PeerLinks peerLinks;
    FastPath fastPath;
    Planner planner;
    HandleTable<gpuCopyPlan_t, CopyPlan> copyPlans;
    Deallocator deallocator;

    Allocator allocator;
    VirtualMemory virtualMemory;
    Pools pools;
    PoolHandles poolHandles;
    ExportTable exports;
    SharedMemory sharedMemory;
    SharedEvents sharedEvents;
    Modules modules;
    Graphs graphs;

    ObserverList observers;
};

} // namespace gpuabi
