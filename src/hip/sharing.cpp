#include "hip/api.hpp"

namespace gpuabi::hip {
namespace {

using backend::SharedName;

class Sharing final : public backend::Sharing {
public:
    explicit Sharing(const Api &api) : api_(api) {}

    SharedName shareMemory(void *base) override {
        SharedName name{};
        api_.hipIpcGetMemHandle(&name, base);
        return name;
    }

    void *openMemory(const SharedName &name) override {
        void *base = nullptr;
        // The one flag that HIP accepts changed its value within version 5.
        if (api_.major() > 5 || !api_.hipIpcOpenMemHandle.unless(errorInvalidValue, &base, name,
                                                                 ipcLazyEnableInVersion5)) {
            api_.hipIpcOpenMemHandle(&base, name, ipcLazyEnable);
        }
        return base;
    }

    void closeMemory(void *base) override { api_.hipIpcCloseMemHandle(base); }

    SharedName shareEvent(Event event) override {
        SharedName name{};
        api_.hipIpcGetEventHandle(&name, event);
        return name;
    }

    Event openEvent(const SharedName &name) override {
        Event event = nullptr;
        api_.hipIpcOpenEventHandle(&event, name);
        return event;
    }

private:
    const Api &api_;
};

} // namespace

std::unique_ptr<backend::Sharing> makeSharing(const Api &api) {
    return std::make_unique<Sharing>(api);
}

} // namespace gpuabi::hip
