#include "api/boundary.hpp"
#include "base/checked.hpp"

using namespace gpuabi;

namespace {

using Kind = Allocation::Kind;
using Size = Allocator::Size;

template <class Allocate>
void *allocateIn(Runtime &runtime, auto observers, Kind kind, size_t bytes, Allocate allocate) {
    Context &context = runtime.current.implicit();
    refuseAbsurdSize(bytes);
    if (bytes == 0) {
        return nullptr;
    }
    void *memory = runtime.pools.withRoom(*context.device, kind, [&] {
        return observers.withGuard(
            [&](std::uint32_t guardBytes) { return allocate(context, Size{bytes, guardBytes}); });
    });
    observers.tell(&Observer::acquired, Acquired{memory, bytes, kind, &context});
    return memory;
}

void *allocate(Runtime &runtime, auto observers, size_t bytes) {
    return allocateIn(runtime, observers, Kind::device, bytes, [&](Context &context, Size size) {
        void *reused = runtime.pools.reusePlain(context, bytes);
        return reused ? reused : runtime.allocator.allocate(context, size);
    });
}

void release(Runtime &runtime, auto observers, void *ptr, Deallocator::FreeCall call) {
    const auto describe = [&] { return FreeRequest{ptr, FreeRequest::Timing::afterUsers}; };
    observers.around(describe, [&] {
        if (!runtime.pools.freeAfterUsers(ptr, call)) {
            runtime.deallocator.release(runtime.deallocator.take(ptr, call));
        }
    });
}

gpuError_t allocatePinned(const char *name, void **ptr, size_t bytes, unsigned flags) {
    return callToMake(name, ptr, [&](Runtime &runtime, auto observers) {
        constexpr unsigned coherence = gpuHostMallocCoherent | gpuHostMallocNonCoherent;
        checkFlags(flags, gpuHostAllocPortable | gpuHostAllocMapped | gpuHostAllocWriteCombined |
                              gpuHostMallocNumaUser | coherence);
        if ((flags & coherence) == coherence) {
            fail(gpuErrorInvalidValue,
                 "memory cannot be both coherent and not. Pass one of the two.");
        }
        return allocateIn(runtime, observers, Kind::pinned, bytes,
                          [&](Context &context, Size size) {
                              return runtime.allocator.allocatePinned(context, size, flags);
                          });
    });
}

} // namespace

gpuError_t gpuMalloc(void **ptr, size_t bytes) {
    return callToMake(__func__, ptr, [&](Runtime &runtime, auto observers) {
        return allocate(runtime, observers, bytes);
    });
}

gpuError_t gpuMallocPitch(void **ptr, size_t *pitch, size_t width, size_t height) {
    return callToMake(__func__, ptr, [&](Runtime &runtime, auto observers) {
        required(pitch);
        constexpr size_t rowAlignment = 512; // This is CUDA's, and it also suits AMD's GPUs.
        const size_t padded = roundedUp(width, rowAlignment);
        void *memory = allocate(runtime, observers, checkedMultiply(padded, height));
        *pitch = padded;
        return memory;
    });
}

gpuError_t gpuMallocManaged(void **ptr, size_t bytes, unsigned flags) {
    return callToMake(__func__, ptr, [&](Runtime &runtime, auto observers) {
        if (flags != gpuMemAttachGlobal && flags != gpuMemAttachHost) {
            fail(gpuErrorInvalidValue, "flags is ", flags,
                 ". Pass gpuMemAttachGlobal or gpuMemAttachHost.");
        }
        checkNotEmpty(bytes);
        return allocateIn(runtime, observers, Kind::managed, bytes,
                          [&](Context &context, Size size) {
                              return runtime.allocator.allocateManaged(context, size, flags);
                          });
    });
}

gpuError_t gpuFree(void *ptr) {
    return callToFree(__func__, ptr, [&](Runtime &runtime, auto observers) {
        if (ptr == nullptr) {
            runtime.current.implicit(); // Programs call gpuFree(NULL) to have the context made.
        } else {
            release(runtime, observers, ptr, Deallocator::FreeCall::free);
        }
    });
}

gpuError_t gpuMallocHost(void **ptr, size_t bytes) {
    return allocatePinned(__func__, ptr, bytes, gpuHostAllocDefault);
}

gpuError_t gpuHostAlloc(void **ptr, size_t bytes, unsigned flags) {
    return allocatePinned(__func__, ptr, bytes, flags);
}

gpuError_t gpuFreeHost(void *ptr) {
    return callToFree(__func__, ptr, [&](Runtime &runtime, auto observers) {
        if (ptr != nullptr) {
            release(runtime, observers, ptr, Deallocator::FreeCall::freeHost);
        }
    });
}

gpuError_t gpuHostRegister(void *ptr, size_t bytes, unsigned flags) {
    return call(__func__, [&](Runtime &runtime, auto observers) {
        checkNotNull(ptr, "the pointer");
        checkNotEmpty(bytes);
        checkFlags(flags, gpuHostRegisterPortable | gpuHostRegisterMapped |
                              gpuHostRegisterIoMemory | gpuHostRegisterReadOnly);
        Context &context = runtime.current.implicit();
        runtime.allocator.registerRange(context, ptr, bytes, flags);
        observers.tell(&Observer::acquired, Acquired{ptr, bytes, Kind::registered, &context});
    });
}

gpuError_t gpuHostUnregister(void *ptr) {
    return callToRelease(__func__, [&](Runtime &runtime, auto observers) {
        release(runtime, observers, ptr, Deallocator::FreeCall::unregister);
    });
}
