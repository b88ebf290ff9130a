#include "api/boundary.hpp"
#include "api/unported.hpp"
#include "api/vendor_runtimes.hpp"
#include "base/containers/per_thread.hpp"
#include "base/log.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <system_error>

namespace gpuabi {
namespace {

struct Message {
    std::string text;
};

// This is plain data, so that a failure can be recorded when the host is out of memory.
struct LastFailure {
    gpuError_t code;
    std::array<char, 224> shortMessage; // It is empty unless the whole message could not be stored.
};

thread_local LastFailure last;

gpuError_t record(const char *call, gpuError_t code, const char *text, const char *advice = "") {
    last.code = code;
    last.shortMessage.front() = '\0';
    if (!attempt([&] { PerThread<Message>::get().text = concat(call, ": ", text, advice); })) {
        recordWithoutMemory(call, code, text, advice);
    }
    log::write(log::api, call, " failed with ", errorName(code), ": ", text);
    return code;
}

} // namespace

void recordWithoutMemory(const char *call, gpuError_t code, const char *text,
                         const char *advice) noexcept {
    last.code = code;
    std::snprintf(last.shortMessage.data(), last.shortMessage.size(), "%s: %s%s", call, text,
                  advice);
}

gpuError_t recordFailure(const char *call) noexcept {
    try {
        throw;
    } catch (const Error &error) {
        return record(call, error.code(), error.what());
    } catch (const std::bad_alloc &) {
        return record(call, gpuErrorMemoryAllocation, "the host is out of memory. ",
                      errorAdvice(gpuErrorMemoryAllocation));
    } catch (const std::system_error &error) {
        return record(call, gpuErrorOperatingSystem, error.what(),
                      ". Check the process's limits on threads and memory.");
    } catch (const std::exception &error) {
        return record(call, gpuErrorUnknown, error.what(),
                      ". This is a bug in gpuabi: please report it.");
    }
}

} // namespace gpuabi

using namespace gpuabi;

gpuError_t gpuGetLastError() {
    collectRuntimeErrors(__func__);
    return std::exchange(last.code, gpuSuccess);
}

gpuError_t gpuPeekAtLastError() {
    collectRuntimeErrors(__func__);
    return last.code;
}

const char *gpuGetLastErrorMessage() {
    const Message *message = PerThread<Message>::find();
    return message && last.shortMessage.front() == '\0' ? message->text.c_str()
                                                        : last.shortMessage.data();
}

const char *gpuGetErrorName(gpuError_t error) {
    return errorName(error);
}

const char *gpuGetErrorString(gpuError_t error) {
    return errorText(error);
}

namespace {

// The vendors' words for a code. Ours stand in where they have none.
struct VendorError {
    gpuError_t code;
    const char *cudaName;
    const char *driverName;
    const char *hipName;
    const char *cudaText;
    const char *hipText;
};

constexpr VendorError vendorErrors[] = {
#include "vendor_errors.inc"
};

template <const char *VendorError::*field>
const char *vendorWords(gpuError_t error) {
    const auto *found = std::ranges::find(vendorErrors, error, &VendorError::code);
    return found != std::end(vendorErrors) ? found->*field : errorName(error);
}

gpuError_t describeError(const char *name, gpuError_t error, const char **text,
                         const char *(*describe)(gpuError_t)) {
    storeIfWanted(text, nullptr);
    return guard(name, [&] {
        if (!isKnownError(error)) {
            fail(gpuErrorInvalidValue, static_cast<int>(error), " is not a gpuError_t.");
        }
        required(text) = describe(error);
    });
}

} // namespace

gpuError_t gpuDrvGetErrorName(gpuError_t error, const char **text) {
    return describeError(__func__, error, text, errorName);
}

gpuError_t gpuDrvGetErrorString(gpuError_t error, const char **text) {
    return describeError(__func__, error, text, errorText);
}

const char *unported::cudaErrorName(gpuError_t error) {
    return vendorWords<&VendorError::cudaName>(error);
}

const char *unported::cudaErrorText(gpuError_t error) {
    return vendorWords<&VendorError::cudaText>(error);
}

const char *unported::hipErrorName(gpuError_t error) {
    return vendorWords<&VendorError::hipName>(error);
}

const char *unported::hipErrorText(gpuError_t error) {
    return vendorWords<&VendorError::hipText>(error);
}

gpuError_t unported::cudaDriverErrorName(gpuError_t error, const char **text) {
    return describeError("gpuDrvGetErrorName", error, text, vendorWords<&VendorError::driverName>);
}

gpuError_t unported::cudaDriverErrorText(gpuError_t error, const char **text) {
    return describeError("gpuDrvGetErrorString", error, text, vendorWords<&VendorError::cudaText>);
}

gpuError_t unported::hipDriverErrorName(gpuError_t error, const char **text) {
    return describeError("gpuDrvGetErrorName", error, text, vendorWords<&VendorError::hipName>);
}

gpuError_t unported::hipDriverErrorText(gpuError_t error, const char **text) {
    return describeError("gpuDrvGetErrorString", error, text, vendorWords<&VendorError::hipText>);
}
