// The calls that act on the thread's current context. Most have both a gpuDevice and a gpuCtx name.

#include "api/boundary.hpp"
#include "sync/barrier.hpp"

using namespace gpuabi;

namespace {

// Runs an action in the thread's context.
template <class Action>
auto inImplicit(Runtime &runtime, Action action) {
    Context &context = runtime.current.implicit();
    const auto entered = context.enter();
    return action(*context.driver);
}

void checkBankSize(gpuSharedMemConfig config) {
    checkEnumerator(config, gpuSharedMemBankSizeDefault, gpuSharedMemBankSizeEightByte,
                    "gpuSharedMemConfig");
}

void checkLimit(gpuLimit limit) {
    checkEnumerator(limit, gpuLimitStackSize, gpuLimitPersistingL2CacheSize, "gpuLimit");
}

gpuError_t getLimit(const char *name, size_t *value, gpuLimit limit) {
    return callToGet(name, value, [&](Runtime &runtime) {
        checkLimit(limit);
        return inImplicit(runtime,
                          [&](backend::Driver &driver) { return driver.contexts->limit(limit); });
    });
}

gpuError_t setLimit(const char *name, gpuLimit limit, size_t value) {
    return call(name, [&](Runtime &runtime) {
        checkLimit(limit);
        inImplicit(runtime,
                   [&](backend::Driver &driver) { driver.contexts->setLimit(limit, value); });
    });
}

gpuError_t synchronize(const char *name) {
    return call(name, [](Runtime &runtime, auto observers) {
        Context &context = runtime.current.implicit();
        const auto wait = [&] { awaitContext(runtime.streams, runtime.captures, context); };
        runtime.pools.awaitContext(
            context, [&] { observers.around([&] { return Awaited::of(context); }, wait); });
        runtime.sharedEvents.shedExcess(context);
        runtime.streams.destroyDrained();
    });
}

gpuError_t setProfiling(const char *name, bool on) {
    return call(name, [&](Runtime &runtime) {
        inImplicit(runtime, [&](backend::Driver &driver) { driver.contexts->setProfiling(on); });
    });
}

} // namespace

gpuError_t gpuDeviceSynchronize() {
    return synchronize(__func__);
}

gpuError_t gpuCtxSynchronize() {
    return synchronize(__func__);
}

gpuError_t gpuDeviceGetLimit(size_t *value, gpuLimit limit) {
    return getLimit(__func__, value, limit);
}

gpuError_t gpuCtxGetLimit(size_t *value, gpuLimit limit) {
    return getLimit(__func__, value, limit);
}

gpuError_t gpuDeviceSetLimit(gpuLimit limit, size_t value) {
    return setLimit(__func__, limit, value);
}

gpuError_t gpuCtxSetLimit(gpuLimit limit, size_t value) {
    return setLimit(__func__, limit, value);
}

gpuError_t gpuDeviceGetCacheConfig(gpuFuncCache *config) {
    return callToGet(__func__, config, [](Runtime &runtime) {
        return runtime.current.implicit().cachePreference.load();
    });
}

gpuError_t gpuDeviceSetCacheConfig(gpuFuncCache config) {
    return call(__func__, [&](Runtime &runtime) {
        checkEnumerator(config, gpuFuncCachePreferNone, gpuFuncCachePreferEqual, "gpuFuncCache");
        inImplicit(runtime, [&](backend::Driver &driver) { driver.contexts->preferCache(config); });
        runtime.current.implicit().cachePreference = config;
    });
}

gpuError_t gpuCtxResetPersistingL2Cache() {
    return call(__func__, [](Runtime &runtime) {
        inImplicit(runtime,
                   [](backend::Driver &driver) { driver.contexts->resetPersistingCache(); });
    });
}

gpuError_t gpuDeviceGetSharedMemConfig(gpuSharedMemConfig *config) {
    return callToGet(__func__, config, [](Runtime &) { return gpuSharedMemBankSizeFourByte; });
}

gpuError_t gpuDeviceSetSharedMemConfig(gpuSharedMemConfig config) {
    return call(__func__, [&](Runtime &) { checkBankSize(config); });
}

gpuError_t gpuFuncSetSharedMemConfig(const void *function, gpuSharedMemConfig config) {
    return call(__func__, [&](Runtime &) {
        checkNotNull(function, "the function");
        checkBankSize(config);
    });
}

gpuError_t gpuProfilerStart() {
    return setProfiling(__func__, true);
}

gpuError_t gpuProfilerStop() {
    return setProfiling(__func__, false);
}

gpuError_t gpuMemGetInfo(size_t *freeBytes, size_t *totalBytes) {
    return call(__func__, [&](Runtime &runtime) {
        required(freeBytes);
        required(totalBytes);
        const auto usage =
            inImplicit(runtime, [](backend::Driver &driver) { return driver.memory->usage(); });
        *freeBytes = usage.free;
        *totalBytes = usage.total;
    });
}

gpuError_t gpuDeviceGetStreamPriorityRange(int *least, int *greatest) {
    return call(__func__, [&](Runtime &runtime) {
        const auto range = inImplicit(
            runtime, [](backend::Driver &driver) { return driver.streamOps->priorityRange(); });
        storeIfWanted(least, range.least);
        storeIfWanted(greatest, range.greatest);
    });
}
