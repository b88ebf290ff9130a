#include "api/boundary.hpp"

#include <bit>

using namespace gpuabi;

namespace {

void checkContextFlags(unsigned flags) {
    checkFlags(flags, gpuDeviceMask);
    if (std::popcount(flags & gpuDeviceScheduleMask) > 1) {
        fail(gpuErrorInvalidValue, "flags is ", flags,
             ", which names two ways to wait. Choose one.");
    }
}

gpuError_t createContext(const char *name, gpuCtx_t *ctx, const gpuCtxCreateParams &parameters,
                         unsigned flags, int device) {
    return callToMake(name, ctx, [&](Runtime &runtime) {
        Device &target = runtime.devices.at(device);
        checkContextFlags(flags);
        if (parameters.numExecAffinityParams != 0 || parameters.cigParams != nullptr) {
            fail(gpuErrorNotSupported, "a context cannot have an affinity or share a graphics "
                                       "context. Create it with CUDA, and use gpuCtxFromNative.");
        }
        return runtime.current.create(target, flags);
    });
}

} // namespace

gpuError_t gpuDevicePrimaryCtxRetain(gpuCtx_t *ctx, int device) {
    return callToMake(__func__, ctx, [&](Runtime &runtime) {
        Device &retained = runtime.devices.at(device);
        runtime.contexts.retainPrimary(retained);
        return ContextTable::primaryHandle(retained);
    });
}

gpuError_t gpuDevicePrimaryCtxRelease(int device) {
    return callToEndContext(__func__, [&](Runtime &runtime) {
        runtime.contexts.releasePrimary(runtime.devices.at(device));
    });
}

gpuError_t gpuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) {
    return call(__func__, [&](Runtime &runtime) {
        required(flags);
        required(active);
        const backend::PrimaryState state =
            runtime.contexts.primaryState(runtime.devices.at(device));
        *flags = state.flags;
        *active = state.active ? 1 : 0;
    });
}

gpuError_t gpuDevicePrimaryCtxSetFlags(int device, unsigned flags) {
    return call(__func__, [&](Runtime &runtime) {
        Device &target = runtime.devices.at(device);
        checkContextFlags(flags);
        runtime.contexts.setPrimaryFlags(target, flags);
    });
}

gpuError_t gpuSetDeviceFlags(unsigned flags) {
    return call(__func__, [&](Runtime &runtime) {
        checkContextFlags(flags);
        runtime.contexts.setPrimaryFlags(runtime.current.device(), flags);
    });
}

gpuError_t gpuGetDeviceFlags(unsigned *flags) {
    return callToGet(__func__, flags, [](Runtime &runtime) {
        gpuCtx_t current = runtime.current.handle();
        Device *primary = runtime.contexts.deviceOfPrimary(current);
        const unsigned own = primary ? runtime.contexts.primaryState(*primary).flags
                                     : runtime.current.implicit().flags;
        return own | gpuDeviceMapHost;
    });
}

gpuError_t gpuCtxCreate(gpuCtx_t *ctx, unsigned flags, int device) {
    return createContext(__func__, ctx, {}, flags, device);
}

gpuError_t gpuCtxCreate_v4(gpuCtx_t *ctx, const gpuCtxCreateParams *parameters, unsigned flags,
                           int device) {
    return createContext(__func__, ctx, parameters ? *parameters : gpuCtxCreateParams{}, flags,
                         device);
}

gpuError_t gpuCtxDestroy(gpuCtx_t ctx) {
    return callToEndContext(__func__, [&](Runtime &runtime) { runtime.current.destroy(ctx); });
}

gpuError_t gpuCtxGetCurrent(gpuCtx_t *ctx) {
    return callToMake(__func__, ctx, [](Runtime &runtime) { return runtime.current.handle(); });
}

gpuError_t gpuCtxSetCurrent(gpuCtx_t ctx) {
    return call(__func__, [&](Runtime &runtime) {
        if (ctx == nullptr) {
            runtime.current.pop();
        } else {
            runtime.current.set(runtime.contexts.open(ctx));
        }
    });
}

gpuError_t gpuCtxPushCurrent(gpuCtx_t ctx) {
    return call(__func__,
                [&](Runtime &runtime) { runtime.current.push(runtime.contexts.open(ctx)); });
}

gpuError_t gpuCtxPopCurrent(gpuCtx_t *ctx) {
    gpuCtx_t unwanted = nullptr;
    return callToMake(__func__, ctx ? ctx : &unwanted, [](Runtime &runtime) {
        gpuCtx_t popped = runtime.current.handle();
        if (!runtime.current.pop()) {
            fail(gpuErrorInvalidContext, "this thread has set no context. Pop once for each push.");
        }
        return popped;
    });
}

gpuError_t gpuCtxGetDevice(int *device) {
    return callToGet(__func__, device,
                     [](Runtime &runtime) { return runtime.current.device().id; });
}
