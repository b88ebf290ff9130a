// Contexts, primary and created, and each thread's stack of them.
#include "driver/call.h"
#include "driver/captures.h"
#include "driver/contexts.h"
#include "driver/streams.h"

#include <bit>
#include <utility>

using namespace rig::cuda;

namespace {

void checkFlags(unsigned flags) {
    require(flags <= CU_CTX_FLAGS_MASK && std::popcount(flags & CU_CTX_SCHED_MASK) <= 1);
}

PrimaryContext &primaryOf(CUdevice device) {
    return driver().primaries.at(driver().gpuOf(device));
}

void closeIfOpen(const PrimaryContext &primary) {
    if (const ContextPtr context = driver().contexts.find(primary.handle)) {
        closeContext(context);
    }
}

std::size_t &limitOf(Context &context, int limit) {
    require(limit >= 0 && std::cmp_less(limit, context.limits.size()),
            CUDA_ERROR_UNSUPPORTED_LIMIT);
    return context.limits.at(limit);
}

} // namespace

CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice device) {
    return serve(__func__, [&] {
        require(handle != nullptr);
        PrimaryContext &primary = primaryOf(device);
        if (!driver().contexts.find(primary.handle)) {
            openContext(primary.handle, driver().gpuOf(device), primary.flags);
        }
        ++primary.retains;
        *handle = primary.handle;
    });
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
    return serve(__func__, [&] {
        PrimaryContext &primary = primaryOf(device);
        misuseUnless(primary.retains > 0, CUDA_ERROR_INVALID_CONTEXT,
                     "the primary context is released more often than it was retained");
        if (--primary.retains == 0) {
            closeIfOpen(primary);
        }
    });
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
    return serve(__func__, [&] {
        PrimaryContext &primary = primaryOf(device);
        primary.flags = 0;
        closeIfOpen(primary);
    });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *isActive) {
    return serve(__func__, [&] {
        const PrimaryContext &primary = primaryOf(device);
        output(flags) = primary.flags;
        output(isActive) = driver().contexts.find(primary.handle) ? 1 : 0;
    });
}

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags) {
    return serve(__func__, [&] {
        PrimaryContext &primary = primaryOf(device);
        checkFlags(flags);
        require((flags & CU_CTX_MAP_HOST) == 0);
        primary.flags = flags;
        if (const ContextPtr context = driver().contexts.find(primary.handle)) {
            context->flags = flags;
        }
    });
}

CUresult cuCtxCreate_v2(CUcontext *handle, unsigned flags, CUdevice device) {
    return serve(__func__, [&] {
        require(handle != nullptr);
        checkFlags(flags);
        *handle =
            openContext(driver().contexts.freshHandle(), driver().gpuOf(device), flags)->handle;
        thisThread().contextStack.push_back(*handle);
    });
}

CUresult cuCtxDestroy_v2(CUcontext handle) {
    return serve(__func__, [&] {
        misuseUnless(!driver().isPrimary(handle), CUDA_ERROR_INVALID_CONTEXT,
                     "a primary context is released, not destroyed");
        closeContext(namedContext(handle));
        if (thisThread().currentHandle() == handle) {
            thisThread().contextStack.pop_back();
        }
    });
}

CUresult cuCtxGetCurrent(CUcontext *handle) {
    return serve(__func__, [&] { output(handle) = thisThread().currentHandle(); });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
    return serve(__func__, [&] {
        std::vector<CUcontext> &stack = thisThread().contextStack;
        if (handle != nullptr) {
            requireBindable(handle);
        }
        if (!stack.empty()) {
            stack.pop_back();
        }
        if (handle != nullptr) {
            stack.push_back(handle);
        }
    });
}

CUresult cuCtxPushCurrent_v2(CUcontext handle) {
    return serve(__func__, [&] {
        requireBindable(handle);
        thisThread().contextStack.push_back(handle);
    });
}

CUresult cuCtxPopCurrent_v2(CUcontext *handle) {
    return serve(__func__, [&] {
        std::vector<CUcontext> &stack = thisThread().contextStack;
        require(!stack.empty(), CUDA_ERROR_INVALID_CONTEXT);
        setIfWanted(handle, stack.back());
        stack.pop_back();
    });
}

// This is how a program asks whether a context still lives, so a dead one is no misuse.
CUresult cuCtxGetId(CUcontext handle, unsigned long long *id) {
    return serve(__func__, [&] {
        const ContextPtr context = handle ? driver().contexts.find(handle) : queriedContext();
        require(context != nullptr, CUDA_ERROR_CONTEXT_IS_DESTROYED);
        output(id) = context->id;
    });
}

CUresult cuCtxGetDevice(CUdevice *device) {
    return serve(__func__, [&] { output(device) = driver().deviceOf(queriedContext()->gpu); });
}

CUresult cuCtxGetFlags(unsigned *flags) {
    return serve(__func__, [&] { output(flags) = queriedContext()->flags; });
}

CUresult cuCtxSynchronize() {
    return serve(__func__, [&] {
        const ContextPtr context = currentContext();
        forbidCapturesIn(*context);
        waitFor(allWorkOf(*context));
        requireSound(context->gpu);
    });
}

CUresult cuCtxGetLimit(size_t *value, int limit) {
    return serve(__func__, [&] { output(value) = limitOf(*currentContext(), limit); });
}

CUresult cuCtxSetLimit(int limit, size_t value) {
    return serve(__func__, [&] { limitOf(*currentContext(), limit) = value; });
}

CUresult cuCtxGetCacheConfig(int *config) {
    return serve(__func__, [&] { output(config) = currentContext()->cacheConfig; });
}

CUresult cuCtxSetCacheConfig(int config) {
    return serve(__func__, [&] {
        require(config >= CU_FUNC_CACHE_PREFER_NONE && config <= CU_FUNC_CACHE_PREFER_EQUAL);
        currentContext()->cacheConfig = config;
    });
}

// No cache is simulated, so this only needs a context.
CUresult cuCtxResetPersistingL2Cache() {
    return serve(__func__, currentContext);
}

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest) {
    return serve(__func__, [&] {
        currentContext();
        setIfWanted(least, leastStreamPriority);
        setIfWanted(greatest, greatestStreamPriority);
    });
}

// With no profiler attached, these only need a context.
CUresult cuProfilerStart() {
    return serve(__func__, currentContext);
}

CUresult cuProfilerStop() {
    return serve(__func__, currentContext);
}
