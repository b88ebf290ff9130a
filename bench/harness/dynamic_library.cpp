#include "dynamic_library.hpp"

#include <cstdlib>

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

bool DynamicLibrary::has(const char *name) const {
    return dlsym(handle_, name) != nullptr;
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

std::vector<std::string> toolkitCandidates(const std::string &name) {
    std::vector<std::string> folders{"", "/usr/local/cuda/lib64/"};
    if (const char *home = std::getenv("CUDA_HOME")) {
        folders.insert(folders.begin() + 1,
                       {home + std::string("/lib64/"), home + std::string("/lib/")});
    }
    std::vector<std::string> candidates;
    for (const std::string &folder : folders) {
        for (const char *version : {"", ".13", ".12", ".11.0"}) {
            candidates.push_back(std::string(folder).append(name).append(".so").append(version));
        }
    }
    return candidates;
}

} // namespace gpuabi::bench
