#include "module/modules.hpp"

#include "base/scope_exit.hpp"
#include "context/properties.hpp"
#include "module/bundle.hpp"
#include "module/image.hpp"

#include <set>

namespace gpuabi {

Modules::Modules(const DeviceList &devices, ContextTable &contexts, CurrentContext &current,
                 const StreamTable &streams, const Captures &captures, Variables &variables)
    : devices_(devices), contexts_(contexts), current_(current), streams_(streams),
      captures_(captures), variables_(variables) {
    contexts.onTeardown([this](Context &context) {
        modules_.forEach([&](Module &module) { module.forget(context); });
        registry_.forget(context);
    });
}

gpuModule_t Modules::load(backend::Image image, std::vector<backend::CompilerSetting> settings,
                          backend::CompilerLog &log) {
    return load(imagesOf(std::move(image)), std::move(settings), log);
}

gpuModule_t Modules::add(Images images, Module::Prepare prepare) {
    return modules_.add(std::make_shared<Module>(std::move(images),
                                                 std::vector<backend::CompilerSetting>(),
                                                 functions_, std::move(prepare)));
}

gpuModule_t Modules::load(Images images, std::vector<backend::CompilerSetting> settings,
                          backend::CompilerLog &log) {
    const auto module =
        std::make_shared<Module>(std::move(images), std::move(settings), functions_);
    // The module goes into the table before it is loaded, so that the teardown of a context finds
    // it.
    gpuModule_t handle = modules_.add(module);
    ScopeExit undo([&] { modules_.remove(handle); });
    loadSomewhere(*module, log);
    undo.dismiss();
    return handle;
}

// Only the vendor knows whether an image suits a device, and asking opens a context there. So each
// architecture is tried only once, starting with the current device's.
void Modules::loadSomewhere(Module &module, backend::CompilerLog &log) {
    Device &current = current_.device();
    std::set<std::string> asked;
    std::optional<Error> firstRefusal;
    for (int id = -1; id < devices_.count(); ++id) {
        Device &device = id < 0 ? current : devices_.at(id);
        if (!module.isForVendorOf(device) || !asked.insert(factsOf(device).architecture).second) {
            continue;
        }
        Context &context = id < 0 ? current_.implicit() : contexts_.primary(device);
        try {
            module.loadIn(context, log);
            return;
        } catch (const Error &error) {
            // PTX for a newer GPU gives gpuErrorInvalidPtx, so that too may only mean the wrong
            // device.
            if (error.code() != gpuErrorNoKernelImageForDevice &&
                error.code() != gpuErrorInvalidPtx) {
                throw;
            }
            firstRefusal = firstRefusal.value_or(error);
        }
    }
    if (firstRefusal) {
        throw Error(*firstRefusal);
    }
    if (module.formatFor(current) == backend::Image::Format::bundle) {
        module.refuse(current);
    }
    fail(gpuErrorNoKernelImageForDevice, "the image is ", describe(module.formatFor(current)),
         ", and this process has none of those. `gpuabi info` lists its devices.");
}

Module &Modules::resolve(gpuModule_t handle) const {
    Module *module = modules_.find(handle);
    if (module == nullptr) {
        fail(gpuErrorInvalidResourceHandle, static_cast<void *>(handle),
             " is not a live module. Unload a module only after its last use.");
    }
    return *module;
}

void Modules::unload(gpuModule_t handle) {
    const Module &module = resolve(handle);
    contexts_.forEachOpen([&](Context &context) {
        unlessFatal([&] { module.awaitKernels(streams_, captures_, context); });
    });
    modules_.remove(handle);
}

void Modules::discard(gpuModule_t handle) noexcept {
    if (!attempt([&] { unload(handle); })) {
        modules_.remove(handle);
    }
}

gpuFunction_t Modules::function(gpuModule_t handle, const char *name) {
    Module &module = resolve(handle);
    contexts_.verifyAll();
    const auto loadedSomewhere = [&] {
        for (backend::CompilerLog log;; loadSomewhere(module, log)) {
            if (std::optional<Module::Loaded> loaded = module.anyCopy()) {
                return std::move(*loaded);
            }
        }
    };
    gpuFunction_t function = module.function(loadedSomewhere(), name);
    // The kernel is fetched now, since fetching it at its first launch could make that launch wait
    // for running kernels.
    contexts_.forEachOpen([&](Context &context) {
        if (module.isLoadedIn(context)) {
            attempt([&] { resolve(function).in(context); });
        }
    });
    return function;
}

} // namespace gpuabi
