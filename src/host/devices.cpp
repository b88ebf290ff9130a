#include "base/os/cpus.hpp"
#include "base/text.hpp"
#include "host/parts.hpp"
#include "support/host_code.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstring>

namespace gpuabi::host {
namespace {

class Devices final : public backend::Devices {
public:
    explicit Devices(int count) : count_(count) {}

    int count() const override { return count_; }

    backend::DeviceFacts facts(int ordinal) const override {
        // There is no bus, but programs tell devices apart by bus id and UUID, so both are made up.
        std::array<char, 32> busId{};
        std::snprintf(busId.data(), busId.size(), "0000:00:%02x.0", static_cast<unsigned>(ordinal));
        gpuUUID_t uuid{"gpuabi-host"};
        uuid.bytes[sizeof uuid.bytes - 1] = static_cast<char>(ordinal);
        return {concat("Host device ", ordinal), "host", busId.data(), uuid, physicalMemory()};
    }

    // The limits are those of a common GPU, so that a kernel which fits here also fits there.
    int attribute(int ordinal, gpuDeviceAttr attribute) const override {
        switch (attribute) {
        case gpuDevAttrMaxThreadsPerBlock:
        case gpuDevAttrMaxThreadsPerMultiProcessor:
        case gpuDevAttrMaxBlockDimX:
        case gpuDevAttrMaxBlockDimY:
            return host_code::mostThreadsPerBlock;
        case gpuDevAttrMaxBlockDimZ:
            return 64;
        case gpuDevAttrMaxGridDimX:
        case gpuDevAttrMaxPitch:
            return INT_MAX;
        case gpuDevAttrMaxGridDimY:
        case gpuDevAttrMaxGridDimZ:
            return 65535;
        case gpuDevAttrMaxSharedMemoryPerBlock:
        case gpuDevAttrMaxSharedMemoryPerBlockOptin:
        case gpuDevAttrMaxSharedMemoryPerMultiprocessor:
            return host_code::mostSharedBytes;
        case gpuDevAttrTotalConstantMemory:
        case gpuDevAttrMaxRegistersPerBlock:
        case gpuDevAttrMaxRegistersPerMultiprocessor:
            return 64 << 10;
        case gpuDevAttrWarpSize:
            return host_code::warpSize;
        case gpuDevAttrComputeCapabilityMajor:
            return host_code::computeCapability / 10;
        case gpuDevAttrComputeCapabilityMinor:
            return host_code::computeCapability % 10;
        case gpuDevAttrMultiProcessorCount:
            return usableCpus();
        case gpuDevAttrAsyncEngineCount:
            return 2;
        case gpuDevAttrPciDeviceId:
            return ordinal;
        case gpuDevAttrMaxBlocksPerMultiprocessor:
        case gpuDevAttrGpuOverlap:
        case gpuDevAttrIntegrated:
        case gpuDevAttrCanMapHostMemory:
        case gpuDevAttrConcurrentKernels:
        case gpuDevAttrUnifiedAddressing:
        case gpuDevAttrManagedMemory:
        case gpuDevAttrConcurrentManagedAccess:
        case gpuDevAttrHostNativeAtomicSupported:
        case gpuDevAttrCanUseHostPointerForRegisteredMem:
        case gpuDevAttrHostRegisterSupported:
        case gpuDevAttrHostRegisterReadOnlySupported:
        case gpuDevAttrVirtualMemoryManagementSupported:
        case gpuDevAttrCooperativeLaunch:
            return 1;
        default:
            return 0;
        }
    }

    bool hasLink(int, int) const override { return true; }

    int linkAttribute(int, int, gpuDeviceP2PAttr attribute) const override {
        return attribute == gpuDevP2PAttrNativeAtomicSupported ? 1 : 0;
    }

private:
    int count_;
};

} // namespace

int usableCpus() {
    const auto countOf = [](pid_t thread) {
        cpu_set_t cpus;
        return sched_getaffinity(thread, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    };
    return std::min(std::max(countOf(0), countOf(getpid())), cpuQuota());
}

std::unique_ptr<backend::Devices> makeDevices(int count) {
    return std::make_unique<Devices>(count);
}

} // namespace gpuabi::host
