// Keeps the program's modules and their functions, which belong to the process rather than to a
// context.
#pragma once

#include "module/module.hpp"

namespace gpuabi {

class Modules {
public:
    Modules(const DeviceList &devices, ContextTable &contexts, CurrentContext &current,
            const StreamTable &streams, const Captures &captures);

    // The module is loaded in one context at once, so that a bad image is reported by this call.
    gpuModule_t load(backend::Image image, std::vector<backend::CompilerSetting> settings,
                     backend::CompilerLog &log);
    gpuModule_t load(Images images, std::vector<backend::CompilerSetting> settings,
                     backend::CompilerLog &log);
    void unload(gpuModule_t module);

    Module &resolve(gpuModule_t module) const;
    gpuFunction_t function(gpuModule_t module, const char *name);

    Function *find(gpuFunction_t handle) const { return functions_.find(handle); }

    Function &resolve(gpuFunction_t handle) const {
        Function *function = find(handle);
        if (function == nullptr) {
            fail(gpuErrorInvalidResourceHandle, static_cast<void *>(handle),
                 " is not a function of a live module. Get one from gpuModuleGetFunction.");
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
    Module::Functions functions_;
    HandleTable<gpuModule_t, Module> modules_;
};

} // namespace gpuabi
