#include "hip/vendor.hpp"

#include "base/error.hpp"
#include "hip/address_reuse.hpp"
#include "hip/capture_events.hpp"
#include "hip/device_waits.hpp"
#include "hip/hsa.hpp"
#include "hip/kernel_argument_lock.hpp"
#include "hip/reset_sentinels.hpp"

#include <limits>

namespace gpuabi::hip {
namespace {

int countDevices(const Api &api) {
    if (api.major() < 5 || api.major() > 7) {
        fail(gpuErrorNotSupported, "it is HIP ", api.major(), ", and only 5, 6 and 7 are known");
    }
    // This does not use hipInit, which in version 5 succeeds even if every device is hidden.
    int count = 0;
    if (!api.hipGetDeviceCount.unless(errorNoDevice, &count) || count == 0) {
        fail(gpuErrorNoDevice, "the runtime sees no device");
    }
    return count;
}

std::unique_ptr<backend::Driver> open(const SharedLibrary &library) {
    auto binding = std::make_shared<const Api>(library);
    const Api &api = *binding;
    const int count = countDevices(api);
    if (api.major() > 5) {
        NullStreamCalls::startWatching();
    }
    api.requireRoomForFiles();
    auto driver = std::make_unique<backend::Driver>();
    driver->kind = gpuBackendHip;
    driver->binding = binding;
    driver->version = api.version();
    driver->traits = {
        .separateContexts = false,
        .readsNeedLinkBack = true,
        .avoidManagedFills = api.major() == 5,
        .avoidCapturedManagedFills = api.major() == 6,
        .eventsTouchTheirStream = api.major() > 5,
        .nullQueryIsWork = true,
        .forgetsQueuedWork = api.major() == 5,
        .queriesRetainMemory = api.major() == 6,
        .exitsOnlyWhenIdle = api.major() > 5,
        .spansMappings = false,
        .mappedCopiesStray = true,
        .managedCopiesStray = api.major() > 5,
        // In version 5, a stream that has joined a capture never stops capturing. In version 6, a
        // graph crashes if it has a kernel of another device.
        .captureReach =
            api.major() == 5 ? backend::CaptureReach::oneStream : backend::CaptureReach::oneGpu,
        .graphNodes =
            api.major() == 5 ? backend::GraphNodes::none : backend::GraphNodes::contiguous,
        .capturesHostWork = static_cast<bool>(api.hipLaunchHostFunc),
        .tendsGraphLaunches = false,
        .pitchAlignment = 4,
        // Version 5 cuts larger values to 32 bits, and version 6 refuses them.
        .largestPitch = std::numeric_limits<int>::max() - 1,
        .widestLaunch = std::numeric_limits<std::uint32_t>::max(),
    };
    const auto sentinels = std::make_shared<ResetSentinels>(api, count);
    driver->devices = makeDevices(api, count);
    const std::shared_ptr<const Hsa> hsa = Hsa::under(library, *driver->devices);
    const auto reuse = std::make_shared<AddressReuse>(api.major() < 7);
    driver->memory = makeMemory(api, hsa, reuse);
    const auto waits = std::make_shared<DeviceWaits>();
    driver->contexts = makeContexts(api, count, sentinels, *driver->memory, waits, reuse);
    const auto events = std::make_shared<CaptureEvents>(api);
    driver->streamOps = makeStreamOps(api, hsa, sentinels, events);
    driver->memOps = makeStreamMemOps(api);
    const auto argumentLock = std::make_shared<KernelArgumentLock>(api);
    driver->modules = makeModules(api, *driver->devices, argumentLock);
    driver->compiler = makeCompiler(api, *driver->devices);
    driver->virtualMemory = makeVirtualMemory(api, hsa);
    driver->graphs = makeGraphs(api, events, waits, argumentLock);
    driver->memorySharing = makeMemorySharing(api, reuse);
    // Events are not shared through HIP. A wait for a shared event does nothing in HIP 6, and
    // blocks the caller in HIP 5.
    return driver;
}

} // namespace

backend::Vendor vendor() {
    return {
        .stem = "libamdhip64",
        .fileNames = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"},
        .prefixVariables = {"ROCM_PATH", "HIP_PATH"},
        .folders = {"/opt/rocm/lib"},
        // Loading HIP can abort a process that has another LLVM, so it is loaded only if one of
        // these exists.
        .deviceNodes = {"/dev/kfd", "/dev/dxg"},
        .visibilityVariables = {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                "CUDA_VISIBLE_DEVICES"},
        .open = open,
    };
}

} // namespace gpuabi::hip
