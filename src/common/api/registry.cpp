// The calls that register a program's own device code, and find its variables. Those that register
// do not start the library.
#include "api/boundary.hpp"

#include <bit>

using namespace gpuabi;

namespace {

// A forked child may find the registry's lock held by a thread that it does not have.
template <class Body>
gpuError_t callToRegister(const char *name, Body body) {
    return refuseIfForked(name) ? gpuErrorForkedProcess
                                : guard(name, [&] { body(Registry::ofProcess()); });
}

void checkSymbol(const void *address, const char *name) {
    checkNotNull(address, "the symbol's address");
    checkNotNull(name, "the name");
}

} // namespace

gpuError_t gpuRegisterImage(gpuRegisteredImage_t *image, const void *code) {
    storeIfWanted(image, nullptr);
    return callToRegister(__func__, [&](Registry &registry) {
        gpuRegisteredImage_t &made = required(image);
        checkNotNull(code, "the code");
        made = registry.addImage(code);
    });
}

gpuError_t gpuUnregisterImage(gpuRegisteredImage_t image) {
    // The vendors may be gone, and static destructors may still use managed variables.
    if (observersAtExit() != nullptr) {
        return gpuSuccess;
    }
    Registry::Removed removed;
    const gpuError_t status =
        callToRegister(__func__, [&](Registry &registry) { removed = registry.remove(image); });
    if (removed.module == nullptr) {
        return status;
    }
    return callToRelease(__func__, [&](Runtime &runtime, auto observers) {
        runtime.modules.discard(removed.module);
        observers.tell(&Observer::mayHaveWaited);
    });
}

gpuError_t gpuRegisterKernel(gpuRegisteredImage_t image, const void *kernel, const char *name) {
    return callToRegister(__func__, [&](Registry &registry) {
        checkSymbol(kernel, name);
        registry.addKernel(image, kernel, name);
    });
}

gpuError_t gpuRegisterVariable(gpuRegisteredImage_t image, const void *symbol, const char *name) {
    return callToRegister(__func__, [&](Registry &registry) {
        checkSymbol(symbol, name);
        registry.addVariable(image, symbol, name);
    });
}

gpuError_t gpuRegisterManagedVariable(gpuRegisteredImage_t image, void *pointer, void *initialValue,
                                      const char *name, size_t bytes, size_t alignment) {
    return callToRegister(__func__, [&](Registry &registry) {
        checkSymbol(pointer, name);
        checkNotNull(initialValue, "the initial value");
        checkNotEmpty(bytes);
        if (!std::has_single_bit(alignment)) {
            fail(gpuErrorInvalidValue, "the alignment is ", alignment, ". Pass a power of two.");
        }
        registry.addManagedVariable(image, static_cast<void **>(pointer),
                                    {static_cast<std::byte *>(initialValue), bytes}, name,
                                    alignment);
    });
}

gpuError_t gpuManagedVariableGetAddress(void **address, const void *pointer) {
    storeIfWanted(address, nullptr);
    std::shared_ptr<ManagedVariable> variable;
    const gpuError_t status = guard(__func__, [&] {
        void *&found = required(address);
        variable = Registry::ofProcess().managedVariable(pointer);
        found = variable->initialValue().data();
    });
    if (status != gpuSuccess) {
        return status;
    }
    return callToGet(__func__, address, [&](Runtime &runtime) {
        return variable->memory(runtime.modules.services(), runtime.current.device()).data();
    });
}

gpuError_t gpuVariableGetAddress(void **address, size_t *bytes, const void *symbol) {
    storeIfWanted(address, nullptr);
    return call(__func__, [&](Runtime &runtime) {
        if (address == nullptr) {
            required(bytes);
        }
        const std::span<std::byte> variable =
            Registry::ofProcess().variable(symbol, runtime.current.implicit(), runtime.modules);
        storeIfWanted(address, variable.data());
        storeIfWanted(bytes, variable.size());
    });
}
