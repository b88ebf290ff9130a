#include "machine.hpp"

#include "verdict.hpp"

#include <array>

namespace programs {

Machine::Machine() {
    int count = 0;
    expect(gpuGetDeviceCount(&count));
    links_.resize(count);
    int linkCount = 0;
    for (int device = 0; device < count; ++device) {
        for (int peer = 0; peer < count; ++peer) {
            int can = 0;
            expect(gpuDeviceCanAccessPeer(&can, device, peer));
            links_[device].push_back(can != 0);
            linkCount += can;
        }
        constexpr std::array names{"cuda", "hip", "host"};
        gpuBackend_t backend{};
        expect(gpuDeviceGetBackend(&backend, device));
        summary_.append(names.at(backend)).append(device + 1 < count ? "," : ":");
    }
    summary_ += std::to_string(linkCount);

    for (const char *library : {"libcuda.so.1", "libhsa-runtime64.so.1"}) {
        if (const RigControl *rig = rigControlOf(dlopen(library, RTLD_NOW | RTLD_NOLOAD))) {
            rigs_.push_back(rig);
        }
    }
}

void Machine::setDelaySeed(std::uint64_t seed) const {
    for (const RigControl *rig : rigs_) {
        rig->setDelaySeed(seed);
    }
}

void Machine::settle() const {
    for (int device = 0; device < static_cast<int>(links_.size()); ++device) {
        expect(gpuSetDevice(device));
        expect(gpuDeviceSynchronize());
    }
    for (const RigControl *rig : rigs_) {
        if (rig->takeViolations() > 0) {
            fail("a rig has seen the violations above");
        }
    }
}

} // namespace programs
