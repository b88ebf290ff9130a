#include "module/registry.hpp"

#include "base/scope_exit.hpp"
#include "module/bundle.hpp"
#include "module/image.hpp"
#include "module/modules.hpp"

namespace gpuabi {
namespace {

// The write has a stream of its own, since the program's may be capturing or waiting for the host.
void writePointer(Context &context, std::span<std::byte> pointer, void *value) {
    const OwnedStream own = makeStream(context, gpuStreamNonBlocking, 0);
    const Stream stream(context, own);
    const auto relaxed = context.relaxCaptureMode();
    stream.copy(
        StridedCopy(contiguousCopy(pointer.data(), static_cast<void *>(&value), sizeof value)),
        sourceSide);
    stream.synchronize();
}

} // namespace

Registry &Registry::ofProcess() {
    static auto *registry = new Registry;
    return *registry;
}

gpuRegisteredImage_t Registry::addImage(const void *code) {
    const std::lock_guard lock(mutex_);
    const auto [known, isNew] = byCode_.try_emplace(code);
    if (isNew) {
        ScopeExit undo([&] { byCode_.erase(code); });
        known->second = images_.add(std::make_shared<Image>(Image{code}));
        undo.dismiss();
    }
    ++resolve(known->second).registrations;
    return known->second;
}

Registry::Image &Registry::resolve(gpuRegisteredImage_t image) const {
    Image *found = images_.find(image);
    if (found == nullptr) {
        fail(gpuErrorInvalidResourceHandle, static_cast<void *>(image),
             " is not a registered image. Get one from gpuRegisterImage.");
    }
    return *found;
}

void Registry::add(Image &image, Kind kind, const void *address, const char *name) {
    const auto added = symbols_.emplace(address, Symbol{kind, &image, name});
    ScopeExit undo([&] { symbols_.erase(added); });
    image.symbols.push_back(added);
    undo.dismiss();
}

void Registry::addKernel(gpuRegisteredImage_t image, const void *kernel, const char *name) {
    const std::lock_guard lock(mutex_);
    add(resolve(image), Kind::kernel, kernel, name);
}

void Registry::addVariable(gpuRegisteredImage_t image, const void *symbol, const char *name) {
    const std::lock_guard lock(mutex_);
    add(resolve(image), Kind::variable, symbol, name);
}

void Registry::addManagedVariable(gpuRegisteredImage_t handle, void **pointer,
                                  std::span<std::byte> initialValue, const char *name,
                                  std::size_t alignment) {
    const std::lock_guard lock(mutex_);
    Image &image = resolve(handle);
    const void *key = static_cast<void *>(pointer);
    ScopeExit undo([&] {
        if (!symbols_.contains(key)) {
            managed_.erase(key);
        }
    });
    if (std::shared_ptr<ManagedVariable> &variable = managed_[key]; !variable) {
        variable = std::make_shared<ManagedVariable>(pointer, initialValue, alignment);
        *pointer = nullptr;
    }
    add(image, Kind::managedVariable, key, name);
    // The objects of one device link share an image, which an earlier one may have used already.
    if (image.module != nullptr) {
        image.used->prepareAgain();
    }
}

Registry::Removed Registry::remove(gpuRegisteredImage_t handle) {
    const std::lock_guard lock(mutex_);
    Image &image = resolve(handle);
    if (--image.registrations > 0) {
        return {};
    }
    byCode_.erase(image.code);
    Removed removed{image.module, {}};
    for (const Symbols::iterator symbol : image.symbols) {
        const void *address = symbol->first;
        if (firstAt(address, Kind::kernel) == &symbol->second) {
            usedKernels_.erase(wordOf(address));
        }
        symbols_.erase(symbol);
        if (!symbols_.contains(address)) {
            removed.variables.insert(managed_.extract(address));
        }
    }
    images_.remove(handle);
    return removed;
}

const Registry::Symbol *Registry::firstAt(const void *address, Kind kind) const {
    const auto first = symbols_.lower_bound(address);
    const bool isFound =
        first != symbols_.end() && first->first == address && first->second.kind == kind;
    return isFound ? &first->second : nullptr;
}

Module &Registry::moduleOf(Image &image, Modules &modules) {
    if (image.module == nullptr) {
        image.module = modules.add(imagesOf(readImage(image.code)),
                                   std::bind_front(&Registry::bindManagedVariables, this,
                                                   std::cref(image), modules.services()));
        image.used = &modules.resolve(image.module);
    }
    return *image.used;
}

Function *Registry::firstUseOfKernel(const void *kernel, Modules &modules) {
    const std::lock_guard lock(mutex_);
    const Symbol *symbol = firstAt(kernel, Kind::kernel);
    if (symbol == nullptr) {
        return nullptr;
    }
    auto *handle = static_cast<gpuFunction_t>(const_cast<void *>(kernel));
    Function &function = moduleOf(*symbol->image, modules).declare(symbol->name, handle);
    usedKernels_.insert(wordOf(kernel), &function);
    return &function;
}

void Registry::bindManagedVariables(const Image &image, ManagedVariable::Services services,
                                    Context &context, const Code &code) const {
    std::map<std::string, std::shared_ptr<ManagedVariable>> variables;
    std::unique_lock lock(mutex_);
    for (const auto &symbol : image.symbols) {
        if (symbol->second.kind == Kind::managedVariable) {
            variables.emplace(symbol->second.name, managed_.at(symbol->first));
        }
    }
    lock.unlock();
    for (const auto &[name, variable] : variables) {
        // The compiler leaves out the pointer if no kernel uses it.
        const auto pointer = Module::findVariable(context, code, name.c_str());
        if (!pointer) {
            continue;
        }
        if (pointer->size() != sizeof(void *)) {
            fail(gpuErrorInvalidKernelImage, "the image's \"", name,
                 "\" is not the pointer of a __managed__ variable. Compile it with gpuabi-cc.");
        }
        writePointer(context, *pointer,
                     variable->memoryForKernels(services, *context.device).data());
    }
}

std::span<std::byte> Registry::variable(const void *address, Context &context, Modules &modules) {
    std::unique_lock lock(mutex_);
    if (const Symbol *symbol = firstAt(address, Kind::variable)) {
        Module &module = moduleOf(*symbol->image, modules);
        lock.unlock();
        if (const auto found =
                module.variable(context, symbol->name.c_str(), modules.services().variables)) {
            return *found;
        }
        fail(gpuErrorInvalidSymbol, "the code for device ", context.device->id,
             " has no variable \"", symbol->name,
             "\". Declare it for every target, and not under a condition.");
    }
    for (const auto &[pointer, managed] : managed_) {
        if (address != nullptr && managed->isAt(address)) {
            return {static_cast<std::byte *>(const_cast<void *>(address)),
                    managed->initialValue().size()};
        }
    }
    fail(gpuErrorInvalidSymbol, address,
         " is not a variable that gpuabi-cc has compiled. Pass a __device__ or __constant__ "
         "variable itself, not its address or its name.");
}

std::shared_ptr<ManagedVariable> Registry::managedVariable(const void *pointer) const {
    const std::lock_guard lock(mutex_);
    const auto found = managed_.find(pointer);
    if (found == managed_.end()) {
        fail(gpuErrorInvalidSymbol, pointer,
             " is not the pointer of a registered __managed__ variable. Use such a variable only "
             "after the constructors of its file have run.");
    }
    return found->second;
}

// The lock is released for each variable, since freeing its memory waits for the context's work.
void Registry::forget(const Context &context) {
    bool wasFreed = false;
    std::unique_lock lock(mutex_);
    for (auto next = managed_.begin(); next != managed_.end();) {
        auto [pointer, variable] = std::pair(next->first, next->second);
        lock.unlock();
        wasFreed = std::exchange(variable, nullptr)->forget(context) || wasFreed;
        lock.lock();
        next = managed_.upper_bound(pointer);
    }
    for (const auto &[address, symbol] : symbols_) {
        if (wasFreed && symbol.kind == Kind::managedVariable && symbol.image->used != nullptr) {
            symbol.image->used->prepareAgain();
        }
    }
}

} // namespace gpuabi
