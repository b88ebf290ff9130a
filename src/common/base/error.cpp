#include "base/error.hpp"

#include <algorithm>

namespace gpuabi {
namespace {

struct Description {
    gpuError_t code;
    const char *name;
    const char *text;
};

constexpr Description descriptions[] = {
#include "error_texts.inc"
};

const Description &describe(gpuError_t code) {
    static constexpr Description unrecognized{gpuErrorUnknown, "unrecognized error code",
                                              "unrecognized error code"};
    const auto *found = std::ranges::find(descriptions, code, &Description::code);
    return found == std::end(descriptions) ? unrecognized : *found;
}

bool isDeviceFault(gpuError_t code) {
    switch (code) {
    case gpuErrorECCUncorrectable:
    case gpuErrorNvlinkUncorrectable:
    case gpuErrorIllegalAddress:
    case gpuErrorLaunchTimeout:
    case gpuErrorAssert:
    case gpuErrorHardwareStackError:
    case gpuErrorIllegalInstruction:
    case gpuErrorMisalignedAddress:
    case gpuErrorInvalidAddressSpace:
    case gpuErrorInvalidPc:
    case gpuErrorLaunchFailure:
    case gpuErrorExternalDevice:
        return true;
    default:
        return false;
    }
}

} // namespace

bool isKnownError(gpuError_t code) {
    return describe(code).code == code;
}

const char *errorName(gpuError_t code) {
    return describe(code).name;
}

const char *errorText(gpuError_t code) {
    return describe(code).text;
}

const char *errorAdvice(gpuError_t code) {
    if (isDeviceFault(code)) {
        return "Earlier work on the device caused this, and it lasts: fix that work and restart.";
    }
    switch (code) {
    case gpuErrorInvalidValue:
        return "Check the arguments against the call's man page.";
    case gpuErrorMemoryAllocation:
        return "Free some memory or ask for less.";
    case gpuErrorInvalidResourceHandle:
        return "Check that the handle is alive and belongs to this device.";
    case gpuErrorTooManyPeers:
        return "Disable a peer that is no longer needed; copies work without an enable.";
    case gpuErrorStubLibrary:
        return "Take the toolkit's stubs folder off the library path.";
    case gpuErrorSystemDriverMismatch:
        return "Install a driver library that matches the kernel module.";
    case gpuErrorContextIsDestroyed:
        return "The device was reset or the context destroyed: make the object again.";
    default:
        return "`gpuabi info` shows the driver and devices in use.";
    }
}

bool isFatal(gpuError_t code) {
    return isDeviceFault(code) || code == gpuErrorContextIsDestroyed ||
           code == gpuErrorCudartUnloading;
}

} // namespace gpuabi
