// The objects behind gpuModule_t and gpuFunction_t. Unlike CUDA's, they are valid in every context:
// a module is loaded into each context on its first use there.
#pragma once

#include "address/variables.hpp"
#include "base/mutex.hpp"
#include "capture/captures.hpp"
#include "handles/handle_table.hpp"
#include "module/kernel.hpp"

#include <map>

namespace gpuabi {

class Module;

// A kernel's name in a module, which stands for that kernel in every context.
class Function {
public:
    Function(Module &module, std::string name)
        : module_(module), name_(std::move(name)), label_(name_) {}

    // This is the name that the trace and the checker show.
    const std::string &name() const { return label_; }
    gpuFunction_t handle() const { return handle_; }

    // This takes no lock after the first use in a context.
    Kernel &in(Context &context) {
        Kernel *kernel = bySlot_.find(context.slot);
        return kernel ? *kernel : firstUseIn(context);
    }

    // Fails unless this context accepts the value. Other contexts take it if they can, now or at
    // their first use.
    void setAttribute(Context &context, gpuFuncAttribute attribute, int value);

private:
    friend Module;

    Kernel &firstUseIn(Context &context);

    Module &module_;
    const std::string name_;
    std::string label_;
    WordMap<Kernel> bySlot_;
    // The module's lock guards the rest.
    std::map<const Context *, Kernel> kernels_;
    std::map<gpuFuncAttribute, int> attributes_;
    gpuFunction_t handle_ = nullptr;
};

// Returns the image to try on a device. Fails with the reason if there is none.
using Images = std::function<std::shared_ptr<const backend::Image>(const Device &)>;

class Module {
public:
    using Functions = HandleTable<gpuFunction_t, Function>;

    // The module in one context. The hold keeps that context from ending, since the program may not
    // have named it.
    struct Loaded {
        Context &context;
        TeardownLatch::Hold hold;
        std::shared_ptr<const Code> code;
    };

    // This runs before each kernel's first use in a context, with no lock held.
    using Prepare = std::function<void(Context &, const Code &)>;

    Module(Images images, std::vector<backend::CompilerSetting> settings, Functions &allFunctions,
           Prepare prepare = {})
        : images_(std::move(images)), settings_(std::move(settings)), prepare_(std::move(prepare)),
          allFunctions_(allFunctions) {}
    Module(const Module &) = delete;
    Module &operator=(const Module &) = delete;
    ~Module();

    backend::Image::Format formatFor(const Device &device) const { return images_(device)->format; }
    bool isForVendorOf(const Device &device) const;
    // Fails because the module has no code for the device.
    [[noreturn]] void refuse(const Device &device, const std::string &cause = {}) const;

    // The context must not have the module yet. This may wait for running kernels.
    std::shared_ptr<const Code> loadIn(Context &context, backend::CompilerLog &log);
    bool isLoadedIn(Context &context) const;
    // Returns nothing if the module is loaded in no context.
    std::optional<Loaded> anyCopy() const;

    gpuFunction_t function(const Loaded &loaded, const char *typed);
    // Does not look for the kernel, or load anything. The handle is the caller's own, and is not
    // added to the table of functions.
    Function &declare(const std::string &name, gpuFunction_t handle);
    // Both return nothing if the module has no such variable.
    std::optional<std::span<std::byte>> variable(Context &context, const char *name,
                                                 Variables &all);
    static std::optional<std::span<std::byte>> findVariable(const Context &context,
                                                            const Code &code, const char *name);
    // Makes each kernel's next use in each context count as its first.
    void prepareAgain();

    // Blocks until the module's kernels in the context have ended.
    void awaitKernels(const StreamTable &streams, const Captures &captures, Context &context) const;
    // This is called in the context's teardown.
    void forget(Context &context);

private:
    friend Function;

    struct Copy {
        TeardownLatch::Hold hold;
        std::shared_ptr<const Code> code;
        std::map<const std::byte *, Variables::Listing> variables = {};
    };

    // Loads the module if need be, and then also fetches every function that the program has asked
    // for. Fetching one later could make its first launch wait for running kernels.
    std::shared_ptr<const Code> loadIn(Context &context);
    Code load(Context &context, backend::CompilerLog &log) const;
    static backend::FoundKernel findKernel(const Context &context, const Code &code,
                                           const char *name);

    const Images images_;
    const std::vector<backend::CompilerSetting> settings_;
    const Prepare prepare_;
    Functions &allFunctions_;

    mutable Mutex<LockRank::loadedCode> mutex_;
    std::map<Context *, Copy> copies_;
    std::map<std::string, std::shared_ptr<Function>, std::less<>> functions_;
};

} // namespace gpuabi
