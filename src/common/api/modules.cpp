#include "api/boundary.hpp"
#include "base/scope_exit.hpp"
#include "context/properties.hpp"
#include "module/image.hpp"

#include <chrono>
#include <cstring>

using namespace gpuabi;

namespace {

// The JIT options of gpuModuleLoadDataEx. Some are settings, which are kept for every load. The
// others are outputs, which get the logs and the time of the first load.
class Options {
public:
    Options(unsigned count, const gpuJitOption *options, void **values) {
        if (count > 0) {
            checkNotNull(options, "the array of options");
            checkNotNull(static_cast<void *>(values), "the array of values");
        }
        for (unsigned index = 0; index < count; ++index) {
            const gpuJitOption option = options[index];
            checkEnumerator(option, gpuJitOptionMaxRegisters, gpuJitOptionCacheMode,
                            "gpuJitOption");
            if (option >= gpuJitOptionWallTime && option <= gpuJitOptionErrorLogBufferSizeBytes) {
                outputs_[option] = &values[index];
            } else {
                settings_.push_back({option, wordOf(values[index])});
            }
        }
    }

    const std::vector<backend::CompilerSetting> &settings() const { return settings_; }

    void report(const backend::CompilerLog &log) const noexcept {
        reportLog(log.remarks, gpuJitOptionInfoLogBuffer, gpuJitOptionInfoLogBufferSizeBytes);
        reportLog(log.errors, gpuJitOptionErrorLogBuffer, gpuJitOptionErrorLogBufferSizeBytes);
        if (void **time = outputs_[gpuJitOptionWallTime]) {
            const float taken =
                std::chrono::duration<float, std::milli>(Clock::now() - start_).count();
            std::memcpy(static_cast<void *>(time), &taken, sizeof taken);
        }
    }

private:
    using Clock = std::chrono::steady_clock;

    void reportLog(std::string_view text, gpuJitOption bufferOption,
                   gpuJitOption sizeOption) const {
        void **buffer = outputs_[bufferOption];
        void **size = outputs_[sizeOption];
        const std::size_t capacity = size ? static_cast<unsigned>(wordOf(*size)) : 0;
        if (buffer != nullptr && *buffer != nullptr && capacity > 0) {
            copyText({static_cast<char *>(*buffer), capacity}, text);
            *size = reinterpret_cast<void *>(std::min(text.size(), capacity - 1));
        }
    }

    Clock::time_point start_ = Clock::now();
    std::vector<backend::CompilerSetting> settings_;
    std::array<void **, gpuJitOptionErrorLogBufferSizeBytes + 1> outputs_{};
};

gpuError_t loadData(const char *name, gpuModule_t *module, const void *image, unsigned optionCount,
                    const gpuJitOption *options, void **values) {
    return callToMake(name, module, [&](Runtime &runtime) {
        checkNotNull(image, "the image");
        const Options given(optionCount, options, values);
        backend::CompilerLog log;
        const ScopeExit report([&] { given.report(log); });
        return runtime.modules.load(readImage(image), given.settings(), log);
    });
}

void checkName(const char *name) {
    checkNotNull(name, "the name");
    if (*name == '\0') {
        fail(gpuErrorSymbolNotFound, "the name is empty. Give the symbol's name.");
    }
}

} // namespace

gpuError_t gpuModuleLoad(gpuModule_t *module, const char *path) {
    return callToMake(__func__, module, [&](Runtime &runtime) {
        checkNotNull(path, "the path");
        backend::CompilerLog log;
        return runtime.modules.load(readImageFile(path), {}, log);
    });
}

gpuError_t gpuModuleLoadData(gpuModule_t *module, const void *image) {
    return loadData(__func__, module, image, 0, nullptr, nullptr);
}

gpuError_t gpuModuleLoadDataEx(gpuModule_t *module, const void *image, unsigned optionCount,
                               gpuJitOption *options, void **values) {
    return loadData(__func__, module, image, optionCount, options, values);
}

gpuError_t gpuModuleUnload(gpuModule_t module) {
    return callToRelease(__func__, [&](Runtime &runtime, auto observers) {
        runtime.modules.unload(module);
        observers.tell(&Observer::mayHaveWaited);
    });
}

gpuError_t gpuModuleGetFunction(gpuFunction_t *function, gpuModule_t module, const char *name) {
    return callToMake(__func__, function, [&](Runtime &runtime) {
        checkName(name);
        return runtime.modules.function(module, name);
    });
}

gpuError_t gpuModuleGetGlobal(void **ptr, size_t *bytes, gpuModule_t module, const char *name) {
    storeIfWanted(ptr, nullptr);
    return call(__func__, [&](Runtime &runtime) {
        checkName(name);
        Module &resolved = runtime.modules.resolve(module);
        const auto variable =
            resolved.variable(runtime.current.implicit(), name, runtime.variables);
        if (!variable) {
            fail(gpuErrorSymbolNotFound, "the module has no variable \"", name,
                 "\". Declare it __device__ or __constant__, and neither static nor in a "
                 "namespace.");
        }
        storeIfWanted(ptr, variable->data());
        storeIfWanted(bytes, variable->size());
    });
}
