#include "hip/api.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

namespace gpuabi::hip {
namespace {

struct AttributeNumber {
    gpuDeviceAttr ours;
    int theirs;
};

constexpr AttributeNumber attributeNumbers[] = {
#define ATTRIBUTE(ours, name, number) {ours, number},
#include "hip/attributes.inc"
#undef ATTRIBUTE
};

class Devices final : public backend::Devices {
public:
    Devices(const Api &api, int count) : api_(api), count_(count) {}

    int count() const override { return count_; }

    backend::DeviceFacts facts(int ordinal) const override {
        backend::DeviceFacts facts;
        std::array<char, 256> name{};
        api_.hipDeviceGetName(name.data(), name.size() - 1, ordinal);
        facts.name = name.data();
        facts.pciBusId = pciBusId(ordinal);
        api_.hipDeviceTotalMem(&facts.totalMemory, ordinal);
        if (api_.hipDeviceGetUuid) {
            api_.hipDeviceGetUuid(&facts.uuid, ordinal);
            // HIP's UUID is text. For a GPU with no unique id it is "XX", followed by stray bytes.
            std::fill(std::ranges::find(facts.uuid.bytes, '\0'), std::end(facts.uuid.bytes), '\0');
        }
        if (api_.hipGetDeviceProperties) {
            // There is room for two, in case a later version fills its larger struct under this
            // name.
            std::array<DeviceProperties, 2> properties{};
            api_.hipGetDeviceProperties(properties.data(), ordinal);
            const auto &architecture = properties.front().gcnArchName;
            facts.architecture.assign(architecture, strnlen(architecture, sizeof architecture));
        }
        return facts;
    }

    int attribute(int ordinal, gpuDeviceAttr attribute) const override {
        // Version 5 has these features but refuses to report them.
        switch (attribute) {
        case gpuDevAttrUnifiedAddressing:
        case gpuDevAttrStreamPrioritiesSupported:
        case gpuDevAttrHostRegisterSupported:
            return 1;
        case gpuDevAttrMaxSharedMemoryPerBlockOptin:
            return std::max(reportedAttribute(ordinal, attribute),
                            reportedAttribute(ordinal, gpuDevAttrMaxSharedMemoryPerBlock));
        case gpuDevAttrVirtualMemoryManagementSupported:
            // Version 5 claims it, but its calls do nothing.
            return api_.major() > 5 ? reported(ordinal, deviceHasVirtualMemory) : 0;
        case gpuDevAttrPciDomainId:
            return static_cast<int>(std::strtol(pciBusId(ordinal).c_str(), nullptr, 16));
        default:
            return reportedAttribute(ordinal, attribute);
        }
    }

    bool hasLink(int accessor, int owner) const override {
        int can = 0;
        api_.hipDeviceCanAccessPeer(&can, accessor, owner);
        return can != 0;
    }

    int linkAttribute(int accessor, int owner, gpuDeviceP2PAttr attribute) const override {
        int value = 0;
        api_.hipDeviceGetP2PAttribute(&value, attribute - 1, accessor, owner); // HIP counts from 0.
        if (attribute == gpuDevP2PAttrNativeAtomicSupported && value > 1) {
            // Version 5.2 answers with the kind of link, and only xGMI is sure to have atomics.
            constexpr int xgmi = 4;
            return value == xgmi ? 1 : 0;
        }
        return value;
    }

private:
    std::string pciBusId(int ordinal) const {
        std::array<char, 32> text{};
        api_.hipDeviceGetPCIBusId(text.data(), text.size() - 1, ordinal);
        return text.data();
    }

    int reportedAttribute(int ordinal, gpuDeviceAttr attribute) const {
        const auto *number = std::ranges::find(attributeNumbers, attribute, &AttributeNumber::ours);
        return number != std::end(attributeNumbers) ? reported(ordinal, number->theirs) : 0;
    }

    int reported(int ordinal, int theirs) const {
        int value = 0;
        const bool known =
            api_.hipDeviceGetAttribute.unless(errorInvalidValue, &value, theirs, ordinal);
        return known ? value : 0;
    }

    const Api &api_;
    int count_;
};

} // namespace

std::unique_ptr<backend::Devices> makeDevices(const Api &api, int count) {
    return std::make_unique<Devices>(api, count);
}

} // namespace gpuabi::hip
