#include "cuda/api.hpp"

namespace gpuabi::cuda {
namespace {

using backend::SharedName;

class MemorySharing final : public backend::MemorySharing {
public:
    explicit MemorySharing(const Api &api) : api_(api) {}

    SharedName share(void *base) override {
        SharedName name{};
        api_.cuIpcGetMemHandle(&name, addressOf(base));
        return name;
    }

    void *open(const SharedName &name) override {
        Address base = 0;
        api_.cuIpcOpenMemHandle_v2(&base, name, ipcLazyEnablePeerAccess);
        return pointerTo(base);
    }

    void close(void *base) override { api_.cuIpcCloseMemHandle(addressOf(base)); }

private:
    const Api &api_;
};

class EventSharing final : public backend::EventSharing {
public:
    explicit EventSharing(const Api &api) : api_(api) {}

    SharedName share(Event event) override {
        SharedName name{};
        api_.cuIpcGetEventHandle(&name, event);
        return name;
    }

    Event open(const SharedName &name) override {
        Event event = nullptr;
        api_.cuIpcOpenEventHandle(&event, name);
        return event;
    }

private:
    const Api &api_;
};

} // namespace

std::unique_ptr<backend::MemorySharing> makeMemorySharing(const Api &api) {
    return std::make_unique<MemorySharing>(api);
}

std::unique_ptr<backend::EventSharing> makeEventSharing(const Api &api) {
    return std::make_unique<EventSharing>(api);
}

} // namespace gpuabi::cuda
