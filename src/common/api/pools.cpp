#include "api/boundary.hpp"
#include "base/checked.hpp"

using namespace gpuabi;

namespace {

// Allocates the block that is described, and tells the observers of it.
template <class Allocate>
void *acquire(Runtime &runtime, auto observers, Acquired block, const Allocate &allocate) {
    block.address = observers.withGuard([&](std::uint32_t wanted) {
        // Pinned memory gets no guard bytes, since a stream that read them would make the caller
        // wait.
        const bool isGuarded = wanted > 0 && block.kind == Allocation::Kind::device;
        block.pooledGuardBytes = isGuarded ? wanted : 0;
        if (!isGuarded) {
            return allocate(block.bytes);
        }
        refuseAbsurdSize(block.bytes);
        void *address = allocate(block.bytes + wanted);
        runtime.allocations.find(address).allocation->subAllocations->startingAt(address)->size =
            block.bytes;
        return address;
    });
    observers.tell(&Observer::acquired, block);
    return block.address;
}

[[gnu::noinline]] void *allocateFrom(Runtime &runtime, auto observers, Pool &pool, size_t bytes,
                                     Stream stream) {
    if (bytes == 0) {
        return nullptr;
    }
    return acquire(runtime, observers, {nullptr, bytes, pool.kind(), &pool.context(), stream},
                   [&](size_t total) { return runtime.pools.allocateFrom(pool, stream, total); });
}

gpuError_t allocate(const char *name, void **ptr, Allocation::Kind kind, size_t bytes,
                    gpuStream_t stream) {
    storeIfWanted(ptr, nullptr);
    return callInStream(name, stream, [&](Runtime &runtime, auto observers) {
        void *&block = required(ptr);
        const Stream liveStream(runtime.streams.resolve(stream));
        const auto carve = [&](size_t total) {
            return runtime.pools.allocate(liveStream, kind, total);
        };
        Pool *chosen = runtime.poolHandles.chosenFor(*liveStream.context().device);
        if (chosen != nullptr && kind == Allocation::Kind::device) [[unlikely]] {
            block = allocateFrom(runtime, observers, *chosen, bytes, liveStream);
        } else if (bytes > 0) {
            block = acquire(runtime, observers,
                            {nullptr, bytes, kind, &liveStream.context(), liveStream}, carve);
        }
    });
}

} // namespace

[[gnu::flatten, gnu::hot]] gpuError_t gpuMallocAsync(void **ptr, size_t bytes, gpuStream_t stream) {
    return allocate(__func__, ptr, Allocation::Kind::device, bytes, stream);
}

gpuError_t gpuMallocHostAsync(void **ptr, size_t bytes, gpuStream_t stream) {
    return allocate(__func__, ptr, Allocation::Kind::pinned, bytes, stream);
}

gpuError_t gpuMallocFromPoolAsync(void **ptr, size_t bytes, gpuMemPool_t pool, gpuStream_t stream) {
    storeIfWanted(ptr, nullptr);
    return callInStream(__func__, stream, [&](Runtime &runtime, auto observers) {
        void *&block = required(ptr);
        const Stream liveStream(runtime.streams.resolve(stream));
        Pool &serving = runtime.poolHandles.serving(runtime.poolHandles.resolve(pool), liveStream);
        block = allocateFrom(runtime, observers, serving, bytes, liveStream);
    });
}

[[gnu::flatten, gnu::hot]] gpuError_t gpuFreeAsync(void *ptr, gpuStream_t stream) {
    return callToFree(
        __func__, ptr, inStream(__func__, stream, [&](Runtime &runtime, auto observers) {
            const Stream liveStream(runtime.streams.resolve(stream));
            if (ptr != nullptr) {
                observers.around(
                    [&] { return FreeRequest{ptr, FreeRequest::Timing::inStream, liveStream}; },
                    [&] { runtime.pools.free(ptr, liveStream); });
            }
        }));
}

gpuError_t gpuMallocNonBlocking(void **ptr, size_t bytes) {
    return callToMake(__func__, ptr, [&](Runtime &runtime, auto observers) {
        Context &context = runtime.current.implicit();
        const auto carve = [&](size_t total) { return runtime.pools.allocateNow(context, total); };
        return bytes == 0 ? nullptr
                          : acquire(runtime, observers,
                                    {nullptr, bytes, Allocation::Kind::device, &context}, carve);
    });
}

gpuError_t gpuFreeNonBlocking(void *ptr) {
    return callToFree(__func__, ptr, [&](Runtime &runtime, auto observers) {
        if (ptr != nullptr) {
            observers.around([&] { return FreeRequest{ptr, FreeRequest::Timing::atOnce}; },
                             [&] { runtime.pools.freeNow(ptr); });
        }
    });
}

gpuError_t gpuPoolTrim(int device, size_t keepBytes) {
    return call(__func__, [&](Runtime &runtime, auto observers) {
        runtime.pools.trim(runtime.devices.at(device), keepBytes);
        observers.tell(&Observer::mayHaveWaited);
    });
}

gpuError_t gpuPoolGetUsage(size_t *heldBytes, size_t *usedBytes, int device) {
    return call(__func__, [&](Runtime &runtime, auto observers) {
        const Device &named = runtime.devices.at(device);
        const PoolFigures figures = runtime.pools.figures(named);
        storeIfWanted(heldBytes, figures.held);
        storeIfWanted(usedBytes,
                      figures.used - std::min(figures.used, observers.pooledGuardBytes(named)));
    });
}
