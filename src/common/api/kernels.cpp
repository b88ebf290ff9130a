#include "api/boundary.hpp"
#include "context/properties.hpp"

using namespace gpuabi;

namespace {

// What a launch's `extra` list holds.
struct Extras {
    std::span<std::byte> packed;
    const gpuArgumentType *types = nullptr;
};

// The entries may come in any order, and HIP's end marker is accepted too.
[[gnu::noinline]] Extras extrasIn(void **extra, void **arguments) {
    constexpr std::uintptr_t endInHip = 3;
    std::byte *buffer = nullptr;
    const size_t *size = nullptr;
    const gpuArgumentType *types = nullptr;
    for (; *extra != GPU_LAUNCH_PARAM_END && wordOf(*extra) != endInHip; extra += 2) {
        if (*extra == GPU_LAUNCH_PARAM_BUFFER_POINTER) {
            buffer = static_cast<std::byte *>(extra[1]);
        } else if (*extra == GPU_LAUNCH_PARAM_BUFFER_SIZE) {
            size = static_cast<size_t *>(extra[1]);
        } else if (*extra == GPU_LAUNCH_ARGUMENT_TYPES) {
            checkNotNull(extra[1], "the list of the arguments' types");
            types = static_cast<gpuArgumentType *>(extra[1]);
        } else {
            fail(gpuErrorInvalidValue, "extra holds ", *extra,
                 " where a GPU_LAUNCH_PARAM name belongs. End it with GPU_LAUNCH_PARAM_END.");
        }
    }
    if (buffer == nullptr && (size == nullptr || *size == 0)) {
        return {{}, types};
    }
    if (buffer == nullptr || size == nullptr) {
        fail(gpuErrorInvalidValue, "extra lacks the buffer or its size. Give both.");
    }
    if (arguments != nullptr) {
        fail(gpuErrorInvalidValue, "the arguments are given both ways. Pass NULL for one.");
    }
    return {{buffer, *size}, types};
}

[[gnu::noinline]] void keepIfCapturing(const Runtime &runtime, const Kernel &kernel,
                                       Stream liveStream) {
    if (const std::shared_ptr<Capture> capture = runtime.captures.find(liveStream)) {
        capture->keep(kernel.code());
    }
}

class LaunchWork final : public Work {
public:
    LaunchWork(const Stream &liveStream, const Function &function, const Kernel &launched,
               const backend::Launch &launch)
        : Work(launchOf(liveStream, function.name())), parameters_(launched.parameters()),
          arguments_(launch.arguments), packed_(launch.packed) {}

    void forEachArgument(const std::function<void(const Argument &)> &visit) const override {
        for (std::size_t index = 0; index < parameters_.size(); ++index) {
            const std::size_t offset = parameters_[index].offset;
            const std::size_t bytes = parameters_[index].bytes;
            if (arguments_ != nullptr && arguments_[index] != nullptr) {
                visit({index,
                       parameters_[index],
                       {static_cast<const std::byte *>(arguments_[index]), bytes}});
            } else if (offset <= packed_.size() && bytes <= packed_.size() - offset) {
                visit({index, parameters_[index], packed_.subspan(offset, bytes)});
            }
        }
    }

private:
    std::span<const backend::Parameter> parameters_;
    void **arguments_;
    std::span<const std::byte> packed_;
};

void queueLaunch(Runtime &runtime, auto observers, Function &function, const Stream &stream,
                 const backend::Launch &launch, const gpuArgumentType *types) {
    Kernel &kernel = function.in(stream.context());
    if (types != nullptr) [[unlikely]] {
        kernel.checkTypes(types);
    }
    if (runtime.captures.any()) [[unlikely]] {
        keepIfCapturing(runtime, kernel, stream);
    }
    observers.around([&] { return LaunchWork(stream, function, kernel, launch); },
                     [&] { kernel.launch(stream, launch); });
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
        queueLaunch(
            runtime, observers, resolved, liveStream,
            {{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, arguments, extras.packed},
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
        const Device &device = *liveStream.context().device;
        if (attributeOf(device, gpuDevAttrCooperativeLaunch) == 0) {
            fail(gpuErrorNotSupported, "device ", device.id,
                 " has no cooperative launches. Split the kernel where its blocks would meet.");
        }
        backend::Launch launch{
            {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, arguments, {}};
        launch.cooperative = true;
        queueLaunch(runtime, observers, resolved, liveStream, launch, nullptr);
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
