#include "base/error.hpp"
#include "hip/api.hpp"
#include "hip/kernel_argument_lock.hpp"
#include "hip/module/code_object.hpp"

namespace gpuabi::hip {
namespace {

using Format = backend::Image::Format;

class Modules final : public backend::Modules {
public:
    Modules(const Api &api, const backend::Devices &devices,
            std::shared_ptr<KernelArgumentLock> argumentLock)
        : api_(api), devices_(devices), argumentLock_(std::move(argumentLock)) {}

    bool takes(Format format) const override {
        return format == Format::codeObject || format == Format::bundle;
    }

    // HIP 5 aborts on a bundle that lacks code for any one of the machine's GPUs, so HIP is given
    // only the code object for this one.
    void *load(const backend::Image &image, std::span<const backend::CompilerSetting>,
               backend::CompilerLog &log) override {
        Module module = nullptr;
        std::string refusal;
        for (const Bytes candidate : candidatesIn(image)) {
            const Result result = tryToLoad(module, candidate);
            if (result == success) {
                return module;
            }
            if (versionOf(candidate) > newestSureVersion()) {
                refusal = concat("HIP refuses its code object, which is of version ",
                                 versionOf(candidate),
                                 ". Compile with -mcode-object-version=", newestSureVersion(),
                                 ", or install a later ROCm.");
            } else if (result != errorNoBinaryForGpu && result != errorSharedObjectInitFailed) {
                api_.hipModuleLoadData.check(result);
            }
        }
        if (hasSpirv(image)) {
            if (api_.version() < release(6, 4)) {
                refusal = "Its SPIR-V needs HIP 6.4. Install that, or compile for this GPU too.";
            } else if (const Result result = tryToLoad(module, image.bytes); result != success) {
                refusal = concat("HIP cannot compile the bundle's SPIR-V: ", api_.nameOf(result),
                                 ". Not every build of ROCm can. Compile for this GPU too.");
            } else {
                return module;
            }
        }
        log.errors = refusal;
        fail(gpuErrorNoKernelImageForDevice, "HIP finds nothing in the image that it can load");
    }

    void unload(void *module) override { api_.hipModuleUnload(module); }

    std::optional<backend::FoundKernel> findKernel(void *module, const backend::Image &image,
                                                   const char *name) const override {
        Function kernel = nullptr;
        if (!api_.hipModuleGetFunction.unless(errorNotFound, &kernel, module, name)) {
            return std::nullopt;
        }
        // A kernel has the same arguments in each of a bundle's code objects.
        const std::vector<Bytes> candidates = candidatesIn(image);
        return backend::FoundKernel{
            kernel, parametersOf(candidates.empty() ? Bytes() : candidates.front(), name)};
    }

    std::optional<std::span<std::byte>> findVariable(void *module,
                                                     const char *name) const override {
        void *address = nullptr;
        std::size_t bytes = 0;
        if (!api_.hipModuleGetGlobal.unless(errorNotFound, &address, &bytes, module, name)) {
            return std::nullopt;
        }
        return std::span(static_cast<std::byte *>(address), bytes);
    }

    void launch(Stream stream, void *kernel, const backend::Launch &launch) override {
        const auto &[grid, block, sharedBytes, arguments, packed, urgent, cooperative] = launch;
        using Turn = KernelArgumentLock::Turn;
        const Turn turn(*argumentLock_, Turn::Of::kernelLaunch, {&kernel, 1});
        if (cooperative) {
            // HIP would run it at once.
            if (api_.isCapturing(stream)) {
                fail(gpuErrorStreamCaptureUnsupported,
                     "HIP cannot capture a cooperative launch. Do this outside the capture.");
            }
            api_.hipModuleLaunchCooperativeKernel(kernel, grid[0], grid[1], grid[2], block[0],
                                                  block[1], block[2], sharedBytes,
                                                  api_.realStreamFor(stream), arguments);
            return;
        }
        if (api_.version() < firstToCaptureLaunches && api_.isCapturing(stream)) {
            captureLaunch(stream, kernel, launch);
            return;
        }
        std::size_t packedBytes = packed.size();
        // HIP accepts these only in this order.
        std::array extra{GPU_LAUNCH_PARAM_BUFFER_POINTER, static_cast<void *>(packed.data()),
                         GPU_LAUNCH_PARAM_BUFFER_SIZE, static_cast<void *>(&packedBytes),
                         reinterpret_cast<void *>(launchParameterEnd)};
        api_.hipModuleLaunchKernel(kernel, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                   sharedBytes, api_.realStreamFor(stream), arguments,
                                   packed.empty() ? nullptr : extra.data());
    }

    int attribute(void *kernel, gpuFuncAttribute attribute) const override {
        int value = 0;
        api_.hipFuncGetAttribute(&value, attribute, kernel);
        // From 6.4 on, HIP reports the size of the constants 1 too low, even if there are none.
        const bool isShort =
            attribute == gpuFuncAttributeConstSizeBytes && api_.version() >= release(6, 4);
        return isShort ? value + 1 : value;
    }

    // On AMD's GPUs a kernel may always use all of the shared memory, and that is not split with a
    // cache.
    void setAttribute(void *, gpuFuncAttribute, int) override {}

    int activeBlocks(void *kernel, int blockSize, std::size_t sharedBytes) const override {
        int blocks = 0;
        api_.hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, blockSize,
                                                                sharedBytes);
        return blocks;
    }

    backend::Occupancy bestShape(void *kernel, std::size_t sharedBytes,
                                 int blockSizeLimit) const override {
        backend::Occupancy best{};
        api_.hipModuleOccupancyMaxPotentialBlockSize(&best.gridSize, &best.blockSize, kernel,
                                                     sharedBytes, blockSizeLimit);
        return best;
    }

private:
    static constexpr int firstToCaptureLaunches = release(5, 6);

    // Returns the newest version of code object that this HIP is sure to read.
    int newestSureVersion() const {
        if (api_.major() == 5) {
            return 4;
        }
        return api_.version() < release(6, 4) ? 5 : 6;
    }

    // Given a whole bundle, HIP finds the SPIR-V in it and compiles that.
    Result tryToLoad(Module &module, Bytes code) const {
        const Result result = api_.hipModuleLoadData.resultOf(&module, code.data());
        if (const gpuError_t error = api_.translate(result);
            error == gpuErrorMemoryAllocation || isFatal(error)) {
            api_.hipModuleLoadData.check(result);
        }
        return result;
    }

    std::vector<Bytes> candidatesIn(const backend::Image &image) const {
        return candidatesFor(image, devices_.facts(api_.currentOrdinal()).architecture);
    }

    // Before HIP 5.6, hipModuleLaunchKernel runs the kernel at once, even in a capture.
    // hipLaunchKernel is captured, and then accepts a module's function as it is.
    void captureLaunch(Stream stream, void *kernel, const backend::Launch &launch) const {
        const auto &[grid, block, sharedBytes, arguments, packed, urgent, cooperative] = launch;
        if (!packed.empty()) {
            fail(gpuErrorStreamCaptureUnsupported,
                 "HIP 5 cannot capture a launch with packed arguments. Pass their addresses.");
        }
        api_.hipLaunchKernel(kernel, {grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]},
                             arguments, sharedBytes, stream);
    }

    const Api &api_;
    const backend::Devices &devices_;
    std::shared_ptr<KernelArgumentLock> argumentLock_;
};

} // namespace

std::unique_ptr<backend::Modules> makeModules(const Api &api, const backend::Devices &devices,
                                              std::shared_ptr<KernelArgumentLock> argumentLock) {
    return std::make_unique<Modules>(api, devices, std::move(argumentLock));
}

} // namespace gpuabi::hip
