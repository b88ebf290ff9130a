// Keeps the images, kernels and variables that a program's static constructors have registered. It
// exists before the library starts, and makes an image into a module only when that is first used.
#pragma once

#include "module/managed_variable.hpp"
#include "module/module.hpp"

namespace gpuabi {

class Modules;

class Registry {
public:
    // It is never destroyed, since images are unregistered by exit handlers.
    static Registry &ofProcess();

    gpuRegisteredImage_t addImage(const void *code);
    void addKernel(gpuRegisteredImage_t image, const void *kernel, const char *name);
    void addVariable(gpuRegisteredImage_t image, const void *symbol, const char *name);
    void addManagedVariable(gpuRegisteredImage_t image, void **pointer,
                            std::span<std::byte> initialValue, const char *name,
                            std::size_t alignment);

    // What an image leaves behind. Its kernels may still be running, so the module must be unloaded
    // before the variables are dropped.
    struct Removed {
        gpuModule_t module = nullptr; // It is null if the image was never used.
        std::map<const void *, std::shared_ptr<ManagedVariable>> variables;
    };
    Removed remove(gpuRegisteredImage_t image);

    // Returns null unless the address is that of a registered kernel. This takes no lock after the
    // kernel's first use.
    Function *findKernel(const void *kernel, Modules &modules) {
        Function *function = usedKernels_.find(wordOf(kernel));
        return function ? function : firstUseOfKernel(kernel, modules);
    }

    // The symbol of a managed variable is the address that it has now.
    std::span<std::byte> variable(const void *symbol, Context &context, Modules &modules);
    std::shared_ptr<ManagedVariable> managedVariable(const void *pointer) const;

    // This is called in a context's teardown. It frees the managed variables that lie there.
    void forget(const Context &context);

private:
    enum class Kind { kernel, variable, managedVariable };

    struct Image;

    struct Symbol {
        Kind kind;
        Image *image;
        std::string name;
    };

    // Images that register the same address are listed in the order in which they did so.
    using Symbols = std::multimap<const void *, Symbol>;

    struct Image {
        const void *code;
        int registrations = 0;
        // Both are null until the image is first used.
        gpuModule_t module = nullptr;
        Module *used = nullptr;
        std::vector<Symbols::iterator> symbols = {};
    };

    // The caller of these four holds the lock.
    void add(Image &image, Kind kind, const void *address, const char *name);
    Image &resolve(gpuRegisteredImage_t image) const;
    const Symbol *firstAt(const void *address, Kind kind) const;
    Module &moduleOf(Image &image, Modules &modules);

    [[gnu::noinline]] Function *firstUseOfKernel(const void *kernel, Modules &modules);
    void bindManagedVariables(const Image &image, ManagedVariable::Services services,
                              Context &context, const Code &code) const;

    mutable Mutex<LockRank::registry> mutex_;
    HandleTable<gpuRegisteredImage_t, Image> images_;
    std::map<const void *, gpuRegisteredImage_t> byCode_;
    Symbols symbols_;
    // The key is the address of the host's pointer.
    std::map<const void *, std::shared_ptr<ManagedVariable>> managed_;
    WordMap<Function> usedKernels_;
};

} // namespace gpuabi
