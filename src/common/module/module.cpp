#include "module/module.hpp"

#include "base/log.hpp"
#include "base/scope_exit.hpp"
#include "context/properties.hpp"
#include "module/argument_types.hpp"
#include "module/bundle.hpp"
#include "module/image.hpp"
#include "module/symbols.hpp"
#include "sync/barrier.hpp"

#include <algorithm>

namespace gpuabi {
namespace {

Code loadOrFallBack(const std::shared_ptr<const backend::Image> &image, Context &context,
                    std::span<const backend::CompilerSetting> settings, backend::CompilerLog &log) {
    const auto loadImage = [&](const std::shared_ptr<const backend::Image> &chosen) -> Code {
        const auto load = [&](backend::Driver &driver) {
            return driver.modules->load(*chosen, settings, log);
        };
        const auto unload = [](backend::Driver &driver, void *module) {
            driver.modules->unload(module);
        };
        return {chosen, {context, load, unload}};
    };
    if (!image->fallback) {
        return loadImage(image);
    }
    Code code;
    return tryOrFallBack("the driver compiles PTX in place of a cubin",
                         [&] { code = loadImage(image); })
               ? std::move(code)
               : loadImage(image->fallback);
}

} // namespace

Kernel &Function::firstUseIn(Context &context) {
    const std::shared_ptr<const Code> code = module_.loadIn(context);
    const backend::FoundKernel found = Module::findKernel(context, *code, name_.c_str());
    if (module_.prepare_) {
        module_.prepare_(context, *code);
    }
    const std::lock_guard lock(module_.mutex_);
    const TeardownLatch::Hold hold = context.holdUntilTeardown();
    bySlot_.reserveOne();
    const auto [entry, added] = kernels_.try_emplace(&context, context, code, found);
    Kernel &kernel = entry->second;
    if (added) {
        for (const auto &setting : attributes_) {
            attempt([&] { kernel.setAttribute(setting.first, setting.second); });
        }
    }
    bySlot_.insert(context.slot, &kernel);
    return kernel;
}

void Function::setAttribute(Context &context, gpuFuncAttribute attribute, int value) {
    in(context).setAttribute(attribute, value);
    const std::lock_guard lock(module_.mutex_);
    attributes_[attribute] = value;
    for (auto &other : kernels_) {
        if (other.first != &context) {
            attempt([&] { other.second.setAttribute(attribute, value); });
        }
    }
}

Module::~Module() {
    for (const auto &[name, function] : functions_) {
        allFunctions_.remove(function->handle_);
    }
}

bool Module::isForVendorOf(const Device &device) const {
    return device.driver.modules && device.driver.modules->takes(formatFor(device));
}

std::shared_ptr<const Code> Module::loadIn(Context &context) {
    std::unique_lock lock(mutex_);
    if (const auto found = copies_.find(&context); found != copies_.end()) {
        return found->second.code;
    }
    const auto known = functions_;
    lock.unlock();
    backend::CompilerLog log;
    std::shared_ptr<const Code> code = loadIn(context, log);
    for (const auto &function : known) {
        attempt([&] { function.second->in(context); });
    }
    return code;
}

// Loading can block, so it is done without the lock. If two threads load at once, one copy is
// unloaded again.
std::shared_ptr<const Code> Module::loadIn(Context &context, backend::CompilerLog &log) {
    Copy copy{nullptr, std::make_shared<Code>(load(context, log))};
    const std::lock_guard lock(mutex_);
    copy.hold = context.holdUntilTeardown();
    return copies_.try_emplace(&context, std::move(copy)).first->second.code;
}

Code Module::load(Context &context, backend::CompilerLog &log) const {
    const Device &device = *context.device;
    const std::shared_ptr<const backend::Image> image = images_(device);
    try {
        if (isForVendorOf(device)) {
            return loadOrFallBack(image, context, settings_, log);
        }
    } catch (const Error &error) {
        if (error.code() != gpuErrorNoKernelImageForDevice) {
            const std::string_view errors = trimmed(log.errors);
            fail(error.code(), error.what(), errors.empty() ? "" : " The compiler says:\n", errors);
        }
    }
    refuse(device, log.errors);
}

void Module::refuse(const Device &device, const std::string &cause) const {
    const std::shared_ptr<const backend::Image> image = images_(device);
    const std::string advice = image->format == backend::Image::Format::bundle
                                   ? adviceForMissingPart(*image, device)
                                   : "Compile for that too, or use another device.";
    fail(gpuErrorNoKernelImageForDevice, "the image is ", describe(image->format),
         ", and has no code for device ", device.id, ", whose architecture is ",
         factsOf(device).architecture, ". ", cause.empty() ? advice : cause);
}

bool Module::isLoadedIn(Context &context) const {
    const std::lock_guard lock(mutex_);
    return copies_.contains(&context);
}

std::optional<Module::Loaded> Module::anyCopy() const {
    const std::lock_guard lock(mutex_);
    if (copies_.empty()) {
        return std::nullopt;
    }
    const auto &[context, copy] = *copies_.begin();
    return Loaded{*context, context->holds.take(), copy.code};
}

backend::FoundKernel Module::findKernel(const Context &context, const Code &code,
                                        const char *name) {
    const auto &[image, native] = code;
    const auto entered = context.enter();
    const auto relaxed = context.relaxCaptureMode();
    const char *symbol = symbolFor(name, *image);
    auto found = context.driver->modules->findKernel(native.get(), *image, symbol);
    if (!found) {
        fail(gpuErrorSymbolNotFound, "the module has no kernel \"", name,
             "\". Declare it extern \"C\", give its mangled name, or list it among the name "
             "expressions of gpuModuleCompileEx.");
    }
    if (found->parameters) {
        learnTypesFromSymbol(*found->parameters, symbol);
    }
    return *found;
}

gpuFunction_t Module::function(const Loaded &loaded, const char *typed) {
    const std::string name = plainExpression(typed);
    std::unique_lock lock(mutex_);
    if (const auto known = functions_.find(name); known != functions_.end()) {
        return known->second->handle_;
    }
    lock.unlock();
    findKernel(loaded.context, *loaded.code, name.c_str());
    lock.lock();
    const auto [entry, added] = functions_.emplace(name, std::make_shared<Function>(*this, name));
    if (added) {
        ScopeExit undo([&] { functions_.erase(entry); });
        entry->second->handle_ = allFunctions_.add(entry->second);
        undo.dismiss();
    }
    return entry->second->handle_;
}

Function &Module::declare(const std::string &name, gpuFunction_t handle) {
    auto made = std::make_shared<Function>(*this, name);
    made->handle_ = handle;
    made->label_ = demangled(name);
    const std::lock_guard lock(mutex_);
    return *functions_.emplace(name, std::move(made)).first->second;
}

void Module::prepareAgain() {
    const std::lock_guard lock(mutex_);
    for (const auto &[name, function] : functions_) {
        for (const auto &[context, kernel] : function->kernels_) {
            function->bySlot_.erase(context->slot);
        }
    }
}

std::optional<std::span<std::byte>> Module::findVariable(const Context &context, const Code &code,
                                                         const char *name) {
    const auto entered = context.enter();
    const auto relaxed = context.relaxCaptureMode();
    return context.driver->modules->findVariable(code.native.get(), symbolFor(name, *code.image));
}

std::optional<std::span<std::byte>> Module::variable(Context &context, const char *name,
                                                     Variables &all) {
    const auto found = findVariable(context, *loadIn(context), name);
    const std::lock_guard lock(mutex_);
    if (const auto copy = copies_.find(&context); found && copy != copies_.end()) {
        if (Variables::Listing &listing = copy->second.variables[found->data()]; !listing) {
            listing = all.add({*found, &context});
        }
    }
    return found;
}

void Module::awaitKernels(const StreamTable &streams, const Captures &captures,
                          Context &context) const {
    std::unique_lock lock(mutex_);
    if (!copies_.contains(&context)) {
        return;
    }
    const bool unlisted = std::ranges::any_of(functions_, [&](const auto &entry) {
        const auto kernel = entry.second->kernels_.find(&context);
        return kernel != entry.second->kernels_.end() && kernel->second.wasUsedOnUnlistedStream();
    });
    lock.unlock();
    if (unlisted) {
        awaitAllStreams(streams, captures, context);
    } else {
        awaitKnownStreams(streams, captures, context);
    }
}

void Module::forget(Context &context) {
    decltype(copies_)::node_type copy; // It is unloaded after the lock has been released.
    const std::lock_guard lock(mutex_);
    for (const auto &[name, function] : functions_) {
        function->bySlot_.erase(context.slot);
        function->kernels_.erase(&context);
    }
    copy = copies_.extract(&context);
}

} // namespace gpuabi
