#include "cuda/vendor.hpp"

#include "base/error.hpp"
#include "cuda/api.hpp"

#include <algorithm>

namespace gpuabi::cuda {
namespace {

int startAndCount(const Api &api) {
    const Result started = api.cuInit.resultOf(0);
    if (started == errorStubLibrary) {
        fail(gpuErrorStubLibrary, "it is the toolkit's link-time stub, not a driver");
    }
    int count = 0;
    if (started != errorNoDevice) {
        api.cuInit.check(started);
        api.cuDeviceGetCount(&count);
    }
    if (count == 0) {
        fail(gpuErrorNoDevice, "the driver sees no device (cuInit returned ", api.nameOf(started),
             ")");
    }
    return count;
}

backend::Traits traitsOf(const backend::Devices &devices) {
    backend::Traits traits{.loadsWait = true,
                           .bufferedUploadBytes = SIZE_MAX,
                           .earlyPinnedReadBytes = std::size_t{64} << 10,
                           .downloadsBlock = true,
                           .launchesAwaitPageable = true};
    for (int ordinal = 0; ordinal < devices.count(); ++ordinal) {
        const auto pitch = static_cast<std::size_t>(devices.attribute(ordinal, gpuDevAttrMaxPitch));
        traits.largestPitch = std::min(traits.largestPitch, pitch);
        // Such a GPU can use pageable memory in place, after the call has returned.
        if (devices.attribute(ordinal, gpuDevAttrPageableMemoryAccessUsesHostPageTables) != 0) {
            traits.bufferedUploadBytes = 0;
            traits.downloadsBlock = false;
            traits.launchesAwaitPageable = false;
            traits.enginesReachPageable = true;
        }
    }
    return traits;
}

bool hasStreamValues(const Api &api, const backend::Devices &devices) {
    for (int ordinal = 0; ordinal < devices.count(); ++ordinal) {
        if (devices.attribute(ordinal, static_cast<gpuDeviceAttr>(deviceHas64BitStreamValues)) ==
            0) {
            return false;
        }
    }
    return api.cuStreamWriteValue64_v2 && api.cuStreamWaitValue64_v2;
}

std::unique_ptr<backend::Driver> open(const SharedLibrary &library, const std::string &nvrtc) {
    auto binding = std::make_shared<const Api>(library);
    const Api &api = *binding;
    auto driver = std::make_unique<backend::Driver>();
    driver->kind = gpuBackendCuda;
    driver->binding = binding;
    driver->devices = makeDevices(api, startAndCount(api));
    api.cuDriverGetVersion(&driver->version);
    driver->traits = traitsOf(*driver->devices);
    if (api.cuGraphAddKernelNode_v2) {
        driver->traits.graphNodes = backend::GraphNodes::pitched;
    }
    driver->contexts = makeContexts(api);
    driver->memory = makeMemory(api);
    driver->streamOps = makeStreamOps(api);
    driver->memOps = hasStreamValues(api, *driver->devices) ? makeStreamMemOps(api) : nullptr;
    driver->modules = makeModules(api);
    driver->compiler = makeCompiler(*driver, nvrtc);
    driver->virtualMemory = makeVirtualMemory(api);
    driver->graphs = makeGraphs(api);
    driver->memorySharing = makeMemorySharing(api);
    driver->eventSharing = makeEventSharing(api);
    return driver;
}

} // namespace

backend::Vendor vendor(const std::string &nvrtc) {
    return {
        .stem = "libcuda.so",
        .fileNames = {"libcuda.so.1"},
        .prefixVariables = {},
        // Where containers, WSL and NixOS put the driver.
        .folders = {"/usr/local/nvidia/lib64", "/usr/lib/wsl/lib", "/run/opengl-driver/lib"},
        .deviceNodes = {},
        .visibilityVariables = {"CUDA_VISIBLE_DEVICES"},
        .open = [nvrtc](const SharedLibrary &library) { return open(library, nvrtc); },
    };
}

} // namespace gpuabi::cuda
