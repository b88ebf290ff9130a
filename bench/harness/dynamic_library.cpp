#include "dynamic_library.hpp"

#include <dlfcn.h>

namespace gpuabi::bench {

DynamicLibrary::DynamicLibrary(const std::vector<std::string> &candidates) {
    std::string firstRefusal;
    for (const std::string &candidate : candidates) {
        handle_ = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
        if (handle_ != nullptr) {
            return;
        }
        if (firstRefusal.empty()) {
            firstRefusal = dlerror();
        }
    }
    throw std::runtime_error(firstRefusal);
}

void *DynamicLibrary::symbol(const char *name) const {
    void *address = dlsym(handle_, name);
    if (address == nullptr) {
        throw std::runtime_error(dlerror());
    }
    return address;
}

void throwVendorError(const char *call, int status) {
    throw std::runtime_error(std::string(call) + " failed with error " + std::to_string(status));
}

} // namespace gpuabi::bench
