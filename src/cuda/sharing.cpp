#include "cuda/api.hpp"

namespace gpuabi::cuda {
namespace {

using backend::SharedName;

class Sharing final : public backend::Sharing {
public:
    explicit Sharing(const Api &api) : api_(api) {}

    SharedName shareMemory(void *base) override {
        SharedName name{};
        api_.cuIpcGetMemHandle(&name, addressOf(base));
        return name;
    }

    void *openMemory(const SharedName &name) override {
        Address base = 0;
        api_.cuIpcOpenMemHandle_v2(&base, name, ipcLazyEnablePeerAccess);
        return pointerTo(base);
    }

    void closeMemory(void *base) override { api_.cuIpcCloseMemHandle(addressOf(base)); }

    SharedName shareEvent(Event event) override {
        SharedName name{};
        api_.cuIpcGetEventHandle(&name, event);
        return name;
    }

    Event openEvent(const SharedName &name) override {
        Event event = nullptr;
        api_.cuIpcOpenEventHandle(&event, name);
        return event;
    }

private:
    const Api &api_;
};

} // namespace

std::unique_ptr<backend::Sharing> makeSharing(const Api &api) {
    return std::make_unique<Sharing>(api);
}

} // namespace gpuabi::cuda
