#include "api/boundary.hpp"
#include "base/checked.hpp"

using namespace gpuabi;

namespace {

void checkNotEmpty(size_t bytes) {
    if (bytes == 0) {
        fail(gpuErrorInvalidValue, "the size is 0. Pass at least one byte.");
    }
}

void *allocate(Runtime &runtime, size_t bytes) {
    Context &context = runtime.current.implicit();
    return bytes == 0 ? nullptr : runtime.allocator.allocate(context, bytes);
}

gpuError_t allocatePinned(const char *name, void **ptr, size_t bytes, unsigned flags) {
    return callToMake(name, ptr, [&](Runtime &runtime) {
        checkFlags(flags, gpuHostAllocPortable | gpuHostAllocMapped | gpuHostAllocWriteCombined);
        Context &context = runtime.current.implicit();
        return bytes == 0 ? nullptr : runtime.allocator.allocatePinned(context, bytes, flags);
    });
}

} // namespace

gpuError_t gpuMalloc(void **ptr, size_t bytes) {
    return callToMake(__func__, ptr, [&](Runtime &runtime) { return allocate(runtime, bytes); });
}

gpuError_t gpuMallocPitch(void **ptr, size_t *pitch, size_t width, size_t height) {
    return callToMake(__func__, ptr, [&](Runtime &runtime) {
        required(pitch);
        constexpr size_t rowAlignment = 512; // CUDA's, which also suits AMD's GPUs.
        const size_t padded = roundedUp(width, rowAlignment);
        void *memory = allocate(runtime, checkedMultiply(padded, height));
        *pitch = padded;
        return memory;
    });
}

gpuError_t gpuMallocManaged(void **ptr, size_t bytes, unsigned flags) {
    return callToMake(__func__, ptr, [&](Runtime &runtime) {
        if (flags != gpuMemAttachGlobal && flags != gpuMemAttachHost) {
            fail(gpuErrorInvalidValue, "flags is ", flags,
                 ". Pass gpuMemAttachGlobal or gpuMemAttachHost.");
        }
        checkNotEmpty(bytes);
        return runtime.allocator.allocateManaged(runtime.current.implicit(), bytes, flags);
    });
}

gpuError_t gpuFree(void *ptr) {
    return callToRelease(__func__, [&](Runtime &runtime) {
        if (ptr == nullptr) {
            runtime.current.implicit(); // Programs call it so to have the context made.
        } else {
            runtime.allocator.release(ptr, Allocator::Release::free);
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
    return callToRelease(__func__, [&](Runtime &runtime) {
        if (ptr != nullptr) {
            runtime.allocator.release(ptr, Allocator::Release::freeHost);
        }
    });
}

gpuError_t gpuHostRegister(void *ptr, size_t bytes, unsigned flags) {
    return call(__func__, [&](Runtime &runtime) {
        checkNotNull(ptr, "the pointer");
        checkNotEmpty(bytes);
        checkFlags(flags, gpuHostRegisterPortable | gpuHostRegisterMapped |
                              gpuHostRegisterIoMemory | gpuHostRegisterReadOnly);
        runtime.allocator.registerRange(runtime.current.implicit(), ptr, bytes, flags);
    });
}

gpuError_t gpuHostUnregister(void *ptr) {
    return callToRelease(__func__, [&](Runtime &runtime) {
        runtime.allocator.release(ptr, Allocator::Release::unregister);
    });
}
