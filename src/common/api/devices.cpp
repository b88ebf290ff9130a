#include "api/boundary.hpp"
#include "api/startup.hpp"
#include "api/unported.hpp"
#include "context/properties.hpp"

using namespace gpuabi;

namespace {

gpuError_t getText(const char *name, char *text, int length, int device,
                   std::string backend::DeviceFacts::*field) {
    return call(name, [&](Runtime &runtime) {
        required(text);
        if (length <= 0) {
            fail(gpuErrorInvalidValue, "length is ", length, ". Pass the size of the buffer.");
        }
        copyText({text, static_cast<std::size_t>(length)},
                 factsOf(runtime.devices.at(device)).*field);
    });
}

// Prepares the current context for copies, but only if it exists already.
void prepareCurrentContext(Runtime &runtime) {
    gpuCtx_t handle = runtime.current.handle();
    Device *device = runtime.contexts.deviceOfPrimary(handle);
    if (device == nullptr || runtime.contexts.primaryState(*device).active) {
        runtime.planner.prepare(runtime.contexts.open(handle));
    }
}

// A CUDA file's kernels have warps of this width on every device.
constexpr int lanesInCuda = 32;

// The release of a vendor's API that the headers of gpuabi-cc declare.
struct ApiRelease {
    gpuBackend_t backend;
    int version;
};

constexpr ApiRelease cudaRelease{gpuBackendCuda, 12000};
constexpr ApiRelease hipRelease{gpuBackendHip, 60000000};

// Another back end's numbers would mean nothing to a caller that uses a vendor's API.
gpuError_t getDriverVersion(int *version, std::optional<ApiRelease> callers) {
    const char *name = "gpuDriverGetVersion";
    if (refuseIfForked(name)) {
        return gpuErrorForkedProcess;
    }
    return guard(name, [&] {
        // As in CUDA, a program calls this to ask whether there is a driver at all, so having none
        // is not an error.
        const std::optional<Error> &failure = startup().failure;
        if (failure && failure->code() == gpuErrorNoDevice) {
            required(version) = 0;
            return;
        }
        const backend::Driver &driver = admit(name).current.device().driver;
        required(version) =
            callers && callers->backend != driver.kind ? callers->version : driver.version;
    });
}

gpuError_t getRuntimeVersion(int *version, int answer) {
    return guard("gpuRuntimeGetVersion", [&] { required(version) = answer; });
}

} // namespace

gpuError_t gpuInit(unsigned flags) {
    return call(__func__, [&](Runtime &runtime) {
        checkFlags(flags, 0);
        attempt([&] { prepareCurrentContext(runtime); });
    });
}

gpuError_t gpuGetDeviceCount(int *count) {
    return callToMake(__func__, count, [](Runtime &runtime) { return runtime.devices.count(); });
}

gpuError_t gpuDeviceGet(int *device, int ordinal) {
    return callToGet(__func__, device,
                     [&](Runtime &runtime) { return runtime.devices.at(ordinal).id; });
}

gpuError_t gpuSetDevice(int device) {
    return call(__func__, [&](Runtime &runtime) {
        runtime.current.set(runtime.contexts.primary(runtime.devices.at(device)));
    });
}

gpuError_t gpuGetDevice(int *device) {
    return callToGet(__func__, device,
                     [](Runtime &runtime) { return runtime.current.device().id; });
}

gpuError_t gpuDeviceReset() {
    return callToEndContext(__func__, [](Runtime &runtime) { runtime.current.resetDevice(); });
}

gpuError_t gpuGetDeviceProperties(gpuDeviceProp *prop, int device) {
    return callToGet(__func__, prop,
                     [&](Runtime &runtime) { return propertiesOf(runtime.devices.at(device)); });
}

gpuError_t gpuDeviceGetAttribute(int *value, gpuDeviceAttr attr, int device) {
    return callToGet(__func__, value, [&](Runtime &runtime) {
        return attributeOf(runtime.devices.at(device), attr);
    });
}

gpuError_t unported::cudaProperties(gpuDeviceProp *prop, int device) {
    return callToGet("gpuGetDeviceProperties", prop, [&](Runtime &runtime) {
        gpuDeviceProp properties = propertiesOf(runtime.devices.at(device));
        properties.warpSize = lanesInCuda;
        return properties;
    });
}

gpuError_t unported::cudaAttribute(int *value, gpuDeviceAttr attr, int device) {
    return callToGet("gpuDeviceGetAttribute", value, [&](Runtime &runtime) {
        const int reported = attributeOf(runtime.devices.at(device), attr);
        return attr == gpuDevAttrWarpSize ? lanesInCuda : reported;
    });
}

gpuError_t gpuDeviceGetName(char *name, int length, int device) {
    return getText(__func__, name, length, device, &backend::DeviceFacts::name);
}

gpuError_t gpuDeviceGetPCIBusId(char *pciBusId, int length, int device) {
    return getText(__func__, pciBusId, length, device, &backend::DeviceFacts::pciBusId);
}

gpuError_t gpuDeviceTotalMem(size_t *bytes, int device) {
    return callToGet(__func__, bytes, [&](Runtime &runtime) {
        return factsOf(runtime.devices.at(device)).totalMemory;
    });
}

gpuError_t gpuDeviceGetUuid(gpuUUID_t *uuid, int device) {
    return callToGet(__func__, uuid,
                     [&](Runtime &runtime) { return factsOf(runtime.devices.at(device)).uuid; });
}

gpuError_t gpuDriverGetVersion(int *version) {
    return getDriverVersion(version, std::nullopt);
}

gpuError_t unported::cudaDriverVersion(int *version) {
    return getDriverVersion(version, cudaRelease);
}

gpuError_t unported::hipDriverVersion(int *version) {
    return getDriverVersion(version, hipRelease);
}

gpuError_t gpuRuntimeGetVersion(int *version) {
    return getRuntimeVersion(version, GPUABI_VERSION);
}

gpuError_t unported::cudaRuntimeVersion(int *version) {
    return getRuntimeVersion(version, cudaRelease.version);
}

gpuError_t unported::hipRuntimeVersion(int *version) {
    return getRuntimeVersion(version, hipRelease.version);
}
