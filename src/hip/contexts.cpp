#include "base/error.hpp"
#include "hip/api.hpp"

#include <algorithm>
#include <vector>

namespace gpuabi::hip {
namespace {

using backend::ContextId;
using backend::NativeContext;

ContextId idOf(int ordinal) {
    return static_cast<ContextId>(ordinal) + 1;
}

int ordinalOf(ContextId id) {
    return static_cast<int>(id - 1);
}

// HIP has devices and no real contexts: each of ours stands for its device, and every thread
// always has one.
class Contexts final : public backend::Contexts {
public:
    Contexts(const Api &api, int count) : api_(api), handles_(count) {
        // This only returns the address of HIP's device object, and wakes nothing.
        for (int ordinal = 0; ordinal < count; ++ordinal) {
            api_.hipDevicePrimaryCtxRetain(&handles_[ordinal], ordinal);
        }
    }

    ContextId initialId() const override { return idOf(0); }
    ContextId currentId() const override { return idOf(currentOrdinal()); }
    NativeContext current() const override { return contextOf(currentOrdinal()); }

    void makeCurrent(const NativeContext &context) override {
        api_.hipSetDevice(context.handle ? ordinalOf(context.id) : 0);
    }

    Undo enter(const NativeContext &context) override {
        const ContextId previous = currentId();
        if (previous == context.id) {
            return 0;
        }
        makeCurrent(context);
        return previous;
    }

    void leave(Undo undo) noexcept override { api_.hipSetDevice.raw(ordinalOf(undo)); }

    int exchangeCaptureMode(int mode) noexcept override {
        if (api_.hipThreadExchangeStreamCaptureMode) {
            api_.hipThreadExchangeStreamCaptureMode.raw(&mode);
        }
        return mode;
    }

    NativeContext retainPrimary(int ordinal) override { return contextOf(ordinal); }
    void releasePrimary(const NativeContext &, int) override {}
    // Not hipDeviceReset, which would also wreck the other contexts that stand for this device.
    void resetPrimary(int) override {}
    NativeContext create(int ordinal, unsigned) override { return contextOf(ordinal); }
    void destroy(const NativeContext &) override {}

    bool isAlive(const NativeContext &) const noexcept override { return true; }

    backend::ContextFacts identify(void *handle) override {
        const auto found = std::ranges::find(handles_, handle);
        if (found == handles_.end()) {
            fail(gpuErrorInvalidContext, handle, " is not a HIP context. Pass a hipCtx_t.");
        }
        const auto ordinal = static_cast<int>(found - handles_.begin());
        return {contextOf(ordinal), ordinal, true, 0};
    }

    std::optional<backend::PrimaryState> primaryState(int) const override { return std::nullopt; }

    void setPrimaryFlags(int ordinal, unsigned flags) override {
        const backend::Entered entered(*this, contextOf(ordinal));
        api_.hipSetDeviceFlags(flags & gpuDeviceScheduleMask);
    }

    void synchronize() override { api_.hipDeviceSynchronize(); }

    bool grant(const NativeContext &owner) override {
        return api_.hipDeviceEnablePeerAccess.unless(errorPeerAccessAlreadyEnabled,
                                                     ordinalOf(owner.id), 0);
    }

    void revoke(const NativeContext &owner) override {
        api_.hipDeviceDisablePeerAccess(ordinalOf(owner.id));
    }

    std::size_t limit(gpuLimit limit) const override {
        std::size_t value = 0;
        checkLimit(api_.hipDeviceGetLimit, &value, limit);
        return value;
    }

    void setLimit(gpuLimit limit, std::size_t value) override {
        checkLimit(api_.hipDeviceSetLimit, limit, value);
    }

    // AMD's GPUs have no cache to configure, and HIP no profiler switch.
    void preferCache(gpuFuncCache) override {}
    void setProfiling(bool) override {}

private:
    int currentOrdinal() const {
        int ordinal = 0;
        api_.hipGetDevice(&ordinal);
        return ordinal;
    }

    NativeContext contextOf(int ordinal) const { return {handles_[ordinal], idOf(ordinal)}; }

    // HIP says "invalid value" of a limit that is newer than it.
    template <class Call, class... Arguments>
    void checkLimit(const Call &call, Arguments... arguments) const {
        const Result result = call ? call.attempt(arguments...) : errorUnsupportedLimit;
        if (result == errorUnsupportedLimit || result == errorInvalidValue) {
            fail(gpuErrorUnsupportedLimit, "HIP ", api_.major(),
                 " does not offer this limit or value. Go on without it.");
        }
        call.check(result);
    }

    const Api &api_;
    std::vector<Context> handles_;
};

} // namespace

std::unique_ptr<backend::Contexts> makeContexts(const Api &api, int count) {
    return std::make_unique<Contexts>(api, count);
}

} // namespace gpuabi::hip
