#include "base/error.hpp"
#include "base/scope_exit.hpp"
#include "cuda/api.hpp"

namespace gpuabi::cuda {
namespace {

using backend::ContextId;
using backend::NativeContext;

class Contexts final : public backend::Contexts {
public:
    explicit Contexts(const Api &api) : api_(api) {}

    ContextId initialId() const override { return backend::noContext; }

    ContextId currentId() const override {
        unsigned long long id = 0;
        if (api_.cuCtxGetId && api_.cuCtxGetId.raw(nullptr, &id) == success) [[likely]] {
            return id + 1;
        }
        // Asking for the id by handle also works after a device fault.
        return current().id;
    }

    NativeContext current() const override {
        Context handle = nullptr;
        api_.cuCtxGetCurrent(&handle);
        return handle ? withId(handle) : NativeContext{};
    }

    void makeCurrent(const NativeContext &context) override {
        api_.cuCtxSetCurrent(context.handle);
    }

    [[gnu::hot]] Undo enter(const NativeContext &context) override {
        if (currentId() == context.id) [[likely]] {
            return 0;
        }
        if (!isAlive(context)) {
            fail(gpuErrorContextIsDestroyed, "another library has ended the context. ",
                 errorAdvice(gpuErrorContextIsDestroyed));
        }
        // Push and pop can restore any state, even a destroyed current context or none at all.
        api_.cuCtxPushCurrent_v2(context.handle);
        return 1;
    }

    void leave(Undo) noexcept override {
        Context popped = nullptr;
        api_.cuCtxPopCurrent_v2.raw(&popped);
    }

    int exchangeCaptureMode(int mode) noexcept override {
        if (api_.cuThreadExchangeStreamCaptureMode) {
            api_.cuThreadExchangeStreamCaptureMode.raw(&mode);
        }
        return mode;
    }

    NativeContext retainPrimary(int ordinal) override {
        Context handle = nullptr;
        api_.cuDevicePrimaryCtxRetain(&handle, ordinal);
        ScopeExit release([&] { api_.cuDevicePrimaryCtxRelease_v2.raw(ordinal); });
        const NativeContext context = withId(handle);
        release.dismiss();
        return context;
    }

    void releasePrimary(const NativeContext &, int ordinal) override {
        api_.cuDevicePrimaryCtxRelease_v2(ordinal);
    }
    void resetPrimary(int ordinal) override { api_.cuDevicePrimaryCtxReset_v2(ordinal); }

    NativeContext create(int ordinal, unsigned flags) override {
        Context handle = nullptr;
        api_.cuCtxCreate_v2(&handle, flags, ordinal);
        // The driver has pushed the new context. If we fail here, destroying it also pops it.
        ScopeExit destroy([&] { api_.cuCtxDestroy_v2.raw(handle); });
        const NativeContext context = withId(handle);
        Context popped = nullptr;
        api_.cuCtxPopCurrent_v2(&popped);
        destroy.dismiss();
        return context;
    }

    void destroy(const NativeContext &context) override { api_.cuCtxDestroy_v2(context.handle); }

    bool isAlive(const NativeContext &context) const noexcept override {
        // Only a definite answer counts as dead, since we then forget the context's memory.
        ContextId id = context.id;
        attempt([&] { id = withId(context.handle).id; });
        return id == context.id;
    }

    backend::ContextFacts identify(void *handle) override {
        backend::ContextFacts facts{withId(handle), 0, false, 0};
        if (facts.native.id == backend::destroyedContext) {
            fail(gpuErrorInvalidContext, handle, " is not a live CUDA context. Pass a CUcontext.");
        }
        const backend::ScopedContext entered(*this, facts.native);
        api_.cuCtxGetDevice(&facts.ordinal);
        api_.cuCtxGetFlags(&facts.flags);
        // Retaining is the only way to learn the primary context's handle. It would create the
        // context on an idle device, so it is done only if that is active.
        if (stateOf(facts.ordinal).active) {
            const NativeContext primary = retainPrimary(facts.ordinal);
            releasePrimary(primary, facts.ordinal);
            facts.primary = primary.handle == handle;
        }
        return facts;
    }

    std::optional<backend::PrimaryState> primaryState(int ordinal) const override {
        return stateOf(ordinal);
    }

    void setPrimaryFlags(int ordinal, unsigned flags) override {
        // Mapping of host memory is always on, and the driver refuses the flag in this call.
        api_.cuDevicePrimaryCtxSetFlags_v2(ordinal, flags & ~unsigned{gpuDeviceMapHost});
    }

    void synchronize() override { api_.cuCtxSynchronize(); }

    bool grant(const NativeContext &owner) override {
        return api_.cuCtxEnablePeerAccess.unless(errorPeerAccessAlreadyEnabled, owner.handle, 0);
    }

    void revoke(const NativeContext &owner) override {
        api_.cuCtxDisablePeerAccess.unless(errorPeerAccessNotEnabled, owner.handle);
    }

    std::size_t limit(gpuLimit limit) const override {
        std::size_t value = 0;
        api_.cuCtxGetLimit(&value, limit);
        return value;
    }

    void setLimit(gpuLimit limit, std::size_t value) override { api_.cuCtxSetLimit(limit, value); }
    void preferCache(gpuFuncCache preference) override { api_.cuCtxSetCacheConfig(preference); }
    void resetPersistingCache() override { api_.cuCtxResetPersistingL2Cache(); }
    void setProfiling(bool on) override { (on ? api_.cuProfilerStart : api_.cuProfilerStop)(); }

private:
    // Before CUDA 12 a context has no id, so the handle stands in. We then cannot notice a reset by
    // another library.
    NativeContext withId(Context handle) const {
        if (!api_.cuCtxGetId) {
            return {handle, addressOf(handle)};
        }
        unsigned long long id = 0;
        const Result result = api_.cuCtxGetId.raw(handle, &id);
        if (result == errorContextIsDestroyed || result == errorInvalidContext) {
            return {handle, backend::destroyedContext};
        }
        api_.cuCtxGetId.check(result);
        // Our 0 means no context, and the driver does not promise that its ids avoid 0.
        return {handle, id + 1};
    }

    backend::PrimaryState stateOf(int ordinal) const {
        unsigned flags = 0;
        int active = 0;
        api_.cuDevicePrimaryCtxGetState(ordinal, &flags, &active);
        return {flags, active != 0};
    }

    const Api &api_;
};

} // namespace

std::unique_ptr<backend::Contexts> makeContexts(const Api &api) {
    return std::make_unique<Contexts>(api);
}

} // namespace gpuabi::cuda
