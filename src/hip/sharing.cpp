#include "hip/api.hpp"

namespace gpuabi::hip {
namespace {

using backend::SharedName;

class MemorySharing final : public backend::MemorySharing {
public:
    explicit MemorySharing(const Api &api) : api_(api) {}

    SharedName share(void *base) override {
        SharedName name{};
        api_.hipIpcGetMemHandle(&name, base);
        return name;
    }

    void *open(const SharedName &name) override {
        void *base = nullptr;
        // The one flag that HIP accepts changed its value within version 5.
        if (api_.major() > 5 || !api_.hipIpcOpenMemHandle.unless(errorInvalidValue, &base, name,
                                                                 ipcLazyEnableInVersion5)) {
            api_.hipIpcOpenMemHandle(&base, name, ipcLazyEnable);
        }
        return base;
    }

    void close(void *base) override { api_.hipIpcCloseMemHandle(base); }

private:
    const Api &api_;
};

} // namespace

std::unique_ptr<backend::MemorySharing> makeMemorySharing(const Api &api) {
    return std::make_unique<MemorySharing>(api);
}

} // namespace gpuabi::hip
