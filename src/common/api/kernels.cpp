#include "api/boundary.hpp"
#include "api/launch_work.hpp"
#include "base/log.hpp"
#include "context/properties.hpp"

#include <climits>

using namespace gpuabi;

namespace {

[[gnu::noinline]] void keepIfCapturing(const Runtime &runtime, const Function &function,
                                       const Kernel &kernel, Stream liveStream) {
    if (const std::shared_ptr<Capture> capture = runtime.captures.find(liveStream)) {
        capture->keep(kernel.code());
        capture->noteKernel(kernel.native(), function.handle());
    }
}

void queueLaunch(Runtime &runtime, auto observers, Function &function, const Stream &stream,
                 const backend::Launch &launch, const gpuArgumentType *types,
                 gpuError_t ifBadShape = gpuErrorInvalidValue) {
    Kernel &kernel = function.in(stream.context());
    if (types != nullptr) [[unlikely]] {
        kernel.checkTypes(types);
    }
    if (runtime.captures.any()) [[unlikely]] {
        keepIfCapturing(runtime, function, kernel, stream);
    }
    observers.around(
        [&] { return LaunchWork(stream, function.name(), kernel.parameters(), launch); },
        [&] { kernel.launch(stream, launch, ifBadShape); });
}

[[gnu::noinline]] void checkCooperates(const Device &device) {
    if (attributeOf(device, gpuDevAttrCooperativeLaunch) == 0) {
        fail(gpuErrorNotSupported, "device ", device.id,
             " has no cooperative launches. Split the kernel where its blocks would meet.");
    }
}

// What stands between <<< and >>>.
struct Configuration {
    std::array<unsigned, 3> grid;
    std::array<unsigned, 3> block;
    std::size_t sharedBytes;
    gpuStream_t stream;
};

// If evaluating a kernel's arguments throws, their configuration is never taken. So this is a ring,
// in which the oldest gives way.
class ConfigurationStack {
public:
    void push(const Configuration &configuration) {
        ring_[top_++ % ring_.size()] = configuration;
        count_ = std::min(count_ + 1, ring_.size());
    }

    std::optional<Configuration> pop() {
        if (count_ == 0) {
            return std::nullopt;
        }
        --count_;
        return ring_[--top_ % ring_.size()];
    }

private:
    std::array<Configuration, 32> ring_{};
    std::size_t top_ = 0;
    std::size_t count_ = 0;
};

constinit thread_local ConfigurationStack configurations;

[[gnu::cold, gnu::noinline]] void reportMissingCodeOnce(const Error &error) {
    static std::atomic_flag reported;
    if (error.code() == gpuErrorNoKernelImageForDevice && !reported.test_and_set()) {
        log::writeLine(concat("a kernel was not launched: ", error.what()));
    }
}

Kernel &onCurrentDevice(Runtime &runtime, gpuFunction_t function) {
    Function &resolved = runtime.modules.resolve(function);
    return resolved.in(runtime.current.implicit());
}

} // namespace

// This is flattened, so that a launch runs straight through without calls between our functions.
[[gnu::flatten, gnu::hot]] gpuError_t
gpuModuleLaunchKernel(gpuFunction_t function, unsigned gridX, unsigned gridY, unsigned gridZ,
                      unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                      gpuStream_t stream, void **arguments, void **extra) {
    return callInStream(__func__, stream, [&](Runtime &runtime, auto observers) {
        Function &resolved = runtime.modules.resolve(function);
        const Stream liveStream(runtime.streams.resolve(stream));
        const Extras extras = extra ? extrasIn(extra, arguments) : Extras();
        queueLaunch(runtime, observers, resolved, liveStream,
                    {{gridX, gridY, gridZ},
                     {blockX, blockY, blockZ},
                     sharedBytes,
                     arguments,
                     extras.packed},
                    extras.types);
    });
}

gpuError_t gpuModuleLaunchCooperativeKernel(gpuFunction_t function, unsigned gridX, unsigned gridY,
                                            unsigned gridZ, unsigned blockX, unsigned blockY,
                                            unsigned blockZ, unsigned sharedBytes,
                                            gpuStream_t stream, void **arguments) {
    return callInStream(__func__, stream, [&](Runtime &runtime, auto observers) {
        Function &resolved = runtime.modules.resolve(function);
        const Stream liveStream(runtime.streams.resolve(stream));
        checkCooperates(*liveStream.context().device);
        backend::Launch launch{
            {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, arguments, {}};
        launch.cooperative = true;
        queueLaunch(runtime, observers, resolved, liveStream, launch, nullptr);
    });
}

gpuError_t gpuConfigureLaunch(unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                              unsigned blockY, unsigned blockZ, size_t sharedBytes,
                              gpuStream_t stream) {
    configurations.push({{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, stream});
    return gpuSuccess;
}

[[gnu::flatten, gnu::hot]] gpuError_t gpuLaunchConfigured(const void *kernel, void **arguments,
                                                          unsigned flags) {
    const std::optional<Configuration> given = configurations.pop();
    gpuStream_t stream = given ? given->stream : nullptr;
    return callInStream(__func__, stream, [&](Runtime &runtime, auto observers) {
        if (!given) {
            fail(gpuErrorMissingConfiguration, "the launch has no grid and block. Launch a kernel "
                                               "with <<<>>>, and not by a call.");
        }
        checkFlags(flags, GPU_LAUNCH_COOPERATIVE);
        Function *function =
            runtime.modules.find(static_cast<gpuFunction_t>(const_cast<void *>(kernel)));
        if (function == nullptr) {
            fail(gpuErrorInvalidDeviceFunction, kernel,
                 " is not a registered kernel. Pass a __global__ function that gpuabi-cc has "
                 "compiled, after the constructors of its file have run.");
        }
        const Stream liveStream(runtime.streams.resolve(stream));
        const auto sharedBytes = std::min<std::size_t>(given->sharedBytes, UINT_MAX);
        backend::Launch launch{
            given->grid, given->block, static_cast<unsigned>(sharedBytes), arguments, {}};
        if (flags == GPU_LAUNCH_COOPERATIVE) [[unlikely]] {
            checkCooperates(*liveStream.context().device);
            launch.cooperative = true;
        }
        try {
            queueLaunch(runtime, observers, *function, liveStream, launch, nullptr,
                        gpuErrorInvalidConfiguration);
        } catch (const Error &error) {
            reportMissingCodeOnce(error);
            throw;
        }
    });
}

gpuError_t gpuFuncGetAttribute(int *value, gpuFuncAttribute attribute, gpuFunction_t function) {
    return callToGet(__func__, value, [&](Runtime &runtime) {
        checkEnumerator(attribute, gpuFuncAttributeMaxThreadsPerBlock,
                        gpuFuncAttributePreferredSharedMemoryCarveout, "gpuFuncAttribute");
        return onCurrentDevice(runtime, function).attribute(attribute);
    });
}

gpuError_t gpuFuncSetAttribute(gpuFunction_t function, gpuFuncAttribute attribute, int value) {
    return call(__func__, [&](Runtime &runtime) {
        checkEnumerator(attribute, gpuFuncAttributeMaxDynamicSharedMemorySize,
                        gpuFuncAttributePreferredSharedMemoryCarveout,
                        "gpuFuncAttribute that can be set");
        Function &resolved = runtime.modules.resolve(function);
        resolved.setAttribute(runtime.current.implicit(), attribute, value);
    });
}

gpuError_t gpuModuleOccupancyMaxPotentialBlockSize(int *gridSize, int *blockSize,
                                                   gpuFunction_t function, size_t sharedBytes,
                                                   int blockSizeLimit) {
    return call(__func__, [&](Runtime &runtime) {
        required(gridSize);
        required(blockSize);
        if (blockSizeLimit < 0) {
            fail(gpuErrorInvalidValue, "the limit is ", blockSizeLimit, ". Pass 0 for none.");
        }
        const auto best = onCurrentDevice(runtime, function).bestShape(sharedBytes, blockSizeLimit);
        *gridSize = best.gridSize;
        *blockSize = best.blockSize;
    });
}

gpuError_t gpuModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, gpuFunction_t function,
                                                              int blockSize, size_t sharedBytes) {
    return callToGet(__func__, blocks, [&](Runtime &runtime) {
        if (blockSize <= 0) {
            fail(gpuErrorInvalidValue, "the block size is ", blockSize, ". Pass at least 1.");
        }
        return onCurrentDevice(runtime, function).activeBlocks(blockSize, sharedBytes);
    });
}
