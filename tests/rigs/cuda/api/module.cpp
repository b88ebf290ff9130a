// Loading modules, and finding their functions and variables.
#include "driver/functions.h"
#include "driver/streams.h"

#include <algorithm>
#include <cstdio>
#include <span>

using namespace rig;
using namespace rig::cuda;

namespace {

// A buffer for the compiler's messages, which two options describe.
class Log {
public:
    Log(std::span<const int> options, void **values, int bufferOption, int sizeOption) {
        for (std::size_t i = 0; i < options.size(); ++i) {
            if (options[i] == bufferOption) {
                buffer_ = static_cast<char *>(values[i]);
            } else if (options[i] == sizeOption) {
                size_ = &values[i];
            }
        }
    }

    // The size option's value is the capacity before, and the length of the text after.
    void write(const std::string &text) const {
        if (buffer_ != nullptr && size_ != nullptr && *size_ != nullptr) {
            std::snprintf(buffer_, reinterpret_cast<std::uintptr_t>(*size_), "%s", text.c_str());
            *size_ = reinterpret_cast<void *>(std::strlen(buffer_));
        }
    }

private:
    char *buffer_ = nullptr;
    void **size_ = nullptr;
};

Image compile(const void *bytes, std::span<const int> options, void **values) {
    const Log errors(options, values, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
    Log(options, values, CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES).write("");
    try {
        Image image = readImage(bytes);
        errors.write("");
        return image;
    } catch (const RefusedImage &refusal) {
        errors.write(refusal.log);
        throw Failure{refusal.code};
    }
}

// Code comes and goes only while the context is idle, and other threads' work waits meanwhile.
void waitUntilIdle(Context &context) {
    context.stall = allWorkOf(context);
    waitFor(context.stall);
}

void releaseVariables(const Module &module) {
    for (const auto &[name, allocation] : module.variables) {
        machine().memory.release(allocation);
    }
}

// Each has an allocation of its own, so that an access past its end is caught.
void allocateVariables(Module &module) {
    const Context &context = *module.context;
    for (const Image::Variable &variable : module.image.variables) {
        const AllocationPtr allocation = machine().memory.allocate(
            MemoryKind::Device, {context.gpu, context.handle}, std::max(variable.size, 1UL));
        if (!allocation) {
            releaseVariables(module);
            throw Failure{CUDA_ERROR_OUT_OF_MEMORY};
        }
        admitGuests(context, *allocation);
        std::memcpy(allocation->backing(allocation->base), variable.firstBytes.data(),
                    variable.firstBytes.size());
        module.variables.emplace(variable.name, allocation);
    }
}

void load(CUmodule *handle, const void *bytes, std::span<const int> options, void **values) {
    const ContextPtr context = currentContext();
    require(handle != nullptr && bytes != nullptr);
    Image image = compile(bytes, options, values);
    waitUntilIdle(*context);
    // Another thread may have closed the context meanwhile.
    const auto module = std::make_shared<Module>(namedContext(context->handle), std::move(image));
    allocateVariables(*module);
    *handle = driver().modules.add(module);
}

std::shared_ptr<Module> namedModule(CUmodule handle) {
    std::shared_ptr<Module> module = driver().modules.find(handle);
    misuseUnless(module != nullptr, CUDA_ERROR_INVALID_HANDLE,
                 "the module is unloaded or was never loaded");
    requireSound(module->context->gpu);
    return module;
}

std::shared_ptr<Function> makeFunction(const std::shared_ptr<Module> &module, Image::Entry entry) {
    for (const auto &[name, allocation] : module->variables) {
        entry.kernel.globals.push_back({name, allocation->base, allocation->size});
    }
    const std::size_t dynamicBytes =
        usualSharedBytes - std::min(usualSharedBytes, entry.staticSharedBytes);
    return std::make_shared<Function>(module->context, module, std::move(entry), dynamicBytes);
}

} // namespace

CUresult cuModuleLoadData(CUmodule *handle, const void *image) {
    return serve(__func__, [&] { load(handle, image, {}, nullptr); });
}

CUresult cuModuleLoadDataEx(CUmodule *handle, const void *image, unsigned optionCount, int *options,
                            void **values) {
    return serve(__func__, [&] {
        require(optionCount == 0 || (options != nullptr && values != nullptr));
        load(handle, image, {options, optionCount}, values);
    });
}

CUresult cuModuleUnload(CUmodule handle) {
    return serve(__func__, [&] {
        const std::shared_ptr<Module> module = namedModule(handle);
        driver().modules.remove(handle);
        for (const auto &[name, function] : module->functions) {
            driver().functions.remove(function);
        }
        waitUntilIdle(*module->context);
        module->isUnloaded = true;
        releaseVariables(*module);
    });
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule handle, const char *name) {
    return serve(__func__, [&] {
        require(function != nullptr && name != nullptr);
        const std::shared_ptr<Module> module = namedModule(handle);
        const auto entry = std::ranges::find_if(
            module->image.entries, [&](const auto &each) { return each.kernel.name == name; });
        require(entry != module->image.entries.end(), CUDA_ERROR_NOT_FOUND);
        CUfunction &known = module->functions[name];
        if (known == nullptr) {
            known = driver().functions.add(makeFunction(module, *entry));
        }
        *function = known;
    });
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *bytes, CUmodule handle,
                              const char *name) {
    return serve(__func__, [&] {
        require((address != nullptr || bytes != nullptr) && name != nullptr);
        const std::shared_ptr<Module> module = namedModule(handle);
        require(!module->functions.contains(name));
        const auto variable = module->variables.find(name);
        require(variable != module->variables.end(), CUDA_ERROR_NOT_FOUND);
        setIfWanted<CUdeviceptr>(address, variable->second->base);
        setIfWanted(bytes, variable->second->size);
    });
}
