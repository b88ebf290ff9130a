#include "api/boundary.hpp"
#include "api/vendor_runtimes.hpp"

using namespace gpuabi;

namespace {

// The vendors would dereference a handle of the wrong kind.
template <class Objects>
void refuseIfAmong(const Objects &objects, void *native, const char *mistake) {
    if (objects.owns(native)) {
        fail(gpuErrorInvalidResourceHandle, native, " is ", mistake, ". Check the arguments.");
    }
}

// A vendor would dereference another back end's stream, or launch on a device of its own choice.
void checkDrives(gpuBackend_t backend, const Device &device) {
    if (device.driver.kind != backend) {
        fail(gpuErrorNotSupported,
             "this code was compiled for another back end than that of device ", device.id,
             ". Use a device or stream that suits it: gpuDeviceGetBackend tells which.");
    }
}

} // namespace

gpuError_t gpuDeviceGetBackend(gpuBackend_t *backend, int device) {
    return callToGet(__func__, backend,
                     [&](Runtime &runtime) { return runtime.devices.at(device).driver.kind; });
}

gpuError_t gpuDeviceGetNative(int *ordinal, int device) {
    return callToGet(__func__, ordinal,
                     [&](Runtime &runtime) { return runtime.devices.at(device).ordinal; });
}

gpuError_t gpuCtxGetNative(void **native, gpuCtx_t ctx) {
    return callToMake(__func__, native,
                      [&](Runtime &runtime) { return runtime.contexts.open(ctx).native.handle; });
}

gpuError_t gpuCtxFromNative(gpuCtx_t *ctx, void *native, int device) {
    return callToMake(__func__, ctx, [&](Runtime &runtime) {
        const Device &named = runtime.devices.at(device);
        checkNotNull(native, "the native context");
        gpuCtx_t handle = runtime.contexts.adopt(named.driver, native);
        const Device *actual = runtime.contexts.deviceOf(handle);
        if (actual == nullptr || !actual->isSameGpu(named)) {
            fail(gpuErrorInvalidDevice, "the context is not on device ", device,
                 ". Name the device that it was made on.");
        }
        // If the back end has no separate contexts, only the device that was named tells the parts
        // of a split GPU apart.
        if (!named.driver.traits.separateContexts) {
            handle = ContextTable::primaryHandle(named);
        }
        runtime.contexts.borrow(handle);
        return handle;
    });
}

gpuError_t gpuStreamFromNative(gpuStream_t *stream, void *native, int device) {
    return callToMake(__func__, stream, [&](Runtime &runtime) {
        Device &named = runtime.devices.at(device);
        auto *borrowed = static_cast<gpuStream_t>(native);
        if (!StreamTable::isImplicit(borrowed)) {
            runtime.contexts.verifyAll();
            refuseIfAmong(runtime.events, native, "an event, not a stream");
            runtime.streams.borrow(borrowed, named);
        }
        return borrowed;
    });
}

gpuError_t gpuEventFromNative(gpuEvent_t *event, void *native, int device) {
    return callToMake(__func__, event, [&](Runtime &runtime) {
        Device &named = runtime.devices.at(device);
        checkNotNull(native, "the native event");
        auto *borrowed = static_cast<gpuEvent_t>(native);
        runtime.contexts.verifyAll();
        refuseIfAmong(runtime.streams, native, "a stream, not an event");
        runtime.events.borrow(borrowed, named);
        return borrowed;
    });
}

gpuError_t gpuCallNative(const char *caller, gpuBackend_t backend, gpuStream_t stream,
                         gpuNativeFn_t function, void *data) {
    const char *name = caller ? caller : __func__;
    // Before version 7, HIP forgets a failed launch at its next call, and we are about to make one.
    collectRuntimeErrors(name);
    return callInStream(name, stream, [&](Runtime &runtime, auto observers) {
        checkNotNull(caller, "the caller's name");
        checkNotNull(reinterpret_cast<void *>(function), "the function");
        checkEnumerator(backend, gpuBackendCuda, gpuBackendHost, "gpuBackend_t");
        const Stream liveStream(runtime.streams.resolve(stream));
        const Context &context = liveStream.context();
        checkDrives(backend, *context.device);
        const auto entered = context.enter();
        gpuError_t code = gpuSuccess;
        const auto describe = [&] { return Work(liveStream, Work::Kind::nativeCall); };
        observers.around(describe, [&] {
            const char *cause = nullptr;
            code = function(data, &cause);
            checkRuntimeResult(code, cause);
        });
        return code;
    });
}

gpuError_t gpuAddErrorSource(gpuErrorSource_t source) {
    return guard(__func__, [&] {
        checkNotNull(reinterpret_cast<void *>(source), "the source");
        addErrorSource(source);
    });
}

gpuError_t gpuAddKernelSource(gpuBackend_t backend, gpuKernelLookup_t functionOf,
                              gpuKernelLookup_t kernelOfNode) {
    return guard(__func__, [&] {
        checkEnumerator(backend, gpuBackendCuda, gpuBackendHost, "gpuBackend_t");
        checkNotNull(reinterpret_cast<void *>(functionOf), "functionOf");
        checkNotNull(reinterpret_cast<void *>(kernelOfNode), "kernelOfNode");
        addKernelSource({backend, functionOf, kernelOfNode});
    });
}
