// Keeps the program's modules and their functions, which belong to the process rather than to a
// context.
#pragma once

#include "module/registry.hpp"

namespace gpuabi {

class Modules {
public:
    Modules(const DeviceList &devices, ContextTable &contexts, CurrentContext &current,
            const StreamTable &streams, const Captures &captures, Variables &variables);

    // The module is loaded in one context at once, so that a bad image is reported by this call.
    gpuModule_t load(backend::Image image, std::vector<backend::CompilerSetting> settings,
                     backend::CompilerLog &log);
    gpuModule_t load(Images images, std::vector<backend::CompilerSetting> settings,
                     backend::CompilerLog &log);
    // Adds a module that is loaded nowhere yet.
    gpuModule_t add(Images images, Module::Prepare prepare);
    void unload(gpuModule_t module);
    // Unloads the module even if the wait for its kernels fails.
    void discard(gpuModule_t module) noexcept;

    Module &resolve(gpuModule_t module) const;
    gpuFunction_t function(gpuModule_t module, const char *name);

    ManagedVariable::Services services() const { return {devices_, contexts_, variables_}; }

    // The address of a registered kernel is a handle too.
    Function *find(gpuFunction_t handle) {
        Function *function = functions_.find(handle);
        return function ? function : registry_.findKernel(handle, *this);
    }

    Function &resolve(gpuFunction_t handle) {
        Function *function = find(handle);
        if (function == nullptr) {
            fail(gpuErrorInvalidResourceHandle, static_cast<void *>(handle),
                 " is not a function of a live module. Get one from gpuModuleGetFunction, or pass "
                 "a kernel that gpuabi-cc has compiled.");
        }
        return *function;
    }

private:
    void loadSomewhere(Module &module, backend::CompilerLog &log);

    const DeviceList &devices_;
    ContextTable &contexts_;
    CurrentContext &current_;
    const StreamTable &streams_;
    const Captures &captures_;
    Variables &variables_;
    Registry &registry_ = Registry::ofProcess();
    Module::Functions functions_;
    HandleTable<gpuModule_t, Module> modules_;
};

} // namespace gpuabi
