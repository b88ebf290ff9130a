// Calls into NVIDIA's libraries, which are opened at run time so that building needs no SDK.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace gpuabi::bench {

/// Stays open until the process ends: vendors' libraries do not survive being unloaded.
class DynamicLibrary {
public:
    /// Opens the first of `candidates` that can be opened, or throws.
    explicit DynamicLibrary(const std::vector<std::string> &candidates);

    [[nodiscard]] bool has(const char *name) const;
    /// Throws if there is no such symbol.
    [[nodiscard]] void *symbol(const char *name) const;

private:
    void *handle_ = nullptr;
};

[[noreturn]] void throwVendorError(const char *call, int status);

/// A function that returns 0 for success. Calling it throws for anything else, which costs one
/// comparison, as checking our own calls does.
template <typename... Parameters>
class VendorCall {
public:
    VendorCall(const DynamicLibrary &library, const char *name)
        : name_(name), function_(reinterpret_cast<int (*)(Parameters...)>(library.symbol(name))) {}

    void operator()(Parameters... arguments) const {
        if (const int status = unchecked(arguments...); status != 0) [[unlikely]] {
            throwVendorError(name_, status);
        }
    }

    [[nodiscard]] int unchecked(Parameters... arguments) const { return function_(arguments...); }

private:
    const char *name_;
    int (*function_)(Parameters...);
};

/// Where to look for a library of the CUDA toolkit, such as "libnvrtc": the newest first.
std::vector<std::string> toolkitCandidates(const std::string &name);

} // namespace gpuabi::bench
