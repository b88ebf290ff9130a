#include "api/runtime.hpp"

#include "check/checker.hpp"
#include "hooks/sync_observer.hpp"
#include "trace/profilers.hpp"
#include "trace/tracer.hpp"

namespace gpuabi {

Runtime::Runtime(std::vector<backend::Driver *> drivers, const Settings &settings)
    : devices(std::move(drivers), settings.split), contexts(devices), current(devices, contexts),
      streams(contexts, current), events(contexts, current),
      resolver(devices, contexts, allocations, mappings, variables), peerLists(contexts),
      captures(contexts), helpers(devices, contexts, captures), crossSync(captures, helpers),
      peerLinks(contexts, streams, captures, peerAccess, peerLists, settings.peerMode),
      fastPath(contexts, streams, allocations, resolver, peerLinks),
      planner(devices, contexts, streams, resolver, captures, helpers, crossSync, peerLinks,
              {std::bind_front(&Pools::allocate, &pools), std::bind_front(&Pools::free, &pools)},
              settings),
      deallocator(contexts, streams, captures, allocations, peerLists),
      allocator(contexts, allocations),
      virtualMemory(devices, mappings, std::bind_front(&PeerLinks::losesData, &peerLinks)),
      pools(contexts, {allocations, streams, events, captures, crossSync, deallocator}),
      poolHandles(devices, contexts, peerLists, pools),
      sharedMemory({devices,
                    contexts,
                    current,
                    allocations,
                    resolver,
                    deallocator,
                    exports,
                    {std::bind_front(&PeerLinks::makeProbe, &peerLinks),
                     std::bind_front(&PeerLinks::reachesProbe, &peerLinks),
                     std::bind_front(&PeerLinks::losesData, &peerLinks)}}),
      sharedEvents(devices, contexts, current, streams, events, exports),
      modules(devices, contexts, current, streams, captures, variables),
      graphs({contexts, streams, captures, crossSync}) {
    observers.add(makeTracer(settings.traceFile, contexts));
    observers.add(makeProfilerRanges());
    if (settings.check != CheckMode::off) {
        observers.add(makeChecker({contexts, events, allocations, resolver, peerLists, deallocator},
                                  settings.check == CheckMode::abort));
    }
    if (settings.sync) {
        observers.add(std::make_unique<SyncObserver>());
    }
}

Runtime::~Runtime() = default;

} // namespace gpuabi
