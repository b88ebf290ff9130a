#include "backend/ptx_entries.hpp"
#include "base/os/file_limit.hpp"
#include "cuda/api.hpp"

#include <atomic>
#include <cstring>
#include <limits>

namespace gpuabi::cuda {
namespace {

using Format = backend::Image::Format;

void trimToText(std::string &buffer) {
    buffer.resize(strnlen(buffer.data(), buffer.size()));
}

class Modules final : public backend::Modules {
public:
    explicit Modules(const Api &api) : api_(api) {}

    bool takes(Format format) const override {
        return format == Format::ptx || format == Format::cubin || format == Format::fatbin;
    }

    void *load(const backend::Image &image, std::span<const backend::CompilerSetting> settings,
               backend::CompilerLog &log) override {
        constexpr std::size_t logBytes = std::size_t{16} << 10;
        log = {std::string(logBytes, '\0'), std::string(logBytes, '\0')};
        std::vector<int> options{gpuJitOptionInfoLogBuffer, gpuJitOptionInfoLogBufferSizeBytes,
                                 gpuJitOptionErrorLogBuffer, gpuJitOptionErrorLogBufferSizeBytes};
        std::vector<void *> values{log.remarks.data(), pointerTo(logBytes), log.errors.data(),
                                   pointerTo(logBytes)};
        for (const auto &[option, value] : settings) {
            options.push_back(option);
            values.push_back(pointerTo(value));
        }
        Module module = nullptr;
        // The driver writes compiled code to its cache, which may exceed `ulimit -f`.
        const FileLimitGuard guard;
        const Result result = api_.cuModuleLoadDataEx.resultOf(
            &module, image.bytes.data(), options.size(), options.data(), values.data());
        trimToText(log.remarks);
        trimToText(log.errors);
        api_.cuModuleLoadDataEx.check(result);
        return module;
    }

    void unload(void *module) override { api_.cuModuleUnload(module); }

    std::optional<backend::FoundKernel> findKernel(void *module, const backend::Image &image,
                                                   const char *name) const override {
        Function kernel = nullptr;
        if (!api_.cuModuleGetFunction.unless(errorNotFound, &kernel, module, name)) {
            return std::nullopt;
        }
        return backend::FoundKernel{kernel, parametersOf(kernel, image, name)};
    }

    std::optional<std::span<std::byte>> findVariable(void *module,
                                                     const char *name) const override {
        Address address = 0;
        std::size_t bytes = 0;
        const Result result = api_.cuModuleGetGlobal_v2.resultOf(&address, &bytes, module, name);
        // The driver returns errorInvalidValue if the name is that of a kernel.
        if (result == errorNotFound || result == errorInvalidValue) {
            return std::nullopt;
        }
        api_.cuModuleGetGlobal_v2.check(result);
        return std::span(static_cast<std::byte *>(pointerTo(address)), bytes);
    }

    [[gnu::hot]] void launch(Stream stream, void *kernel, const backend::Launch &launch) override {
        const auto &[grid, block, sharedBytes, arguments, packed, urgent, cooperative] = launch;
        if (cooperative) [[unlikely]] {
            api_.cuLaunchCooperativeKernel(kernel, grid[0], grid[1], grid[2], block[0], block[1],
                                           block[2], sharedBytes, stream, arguments);
            return;
        }
        std::size_t packedBytes = packed.size();
        std::array extra{GPU_LAUNCH_PARAM_BUFFER_POINTER, static_cast<void *>(packed.data()),
                         GPU_LAUNCH_PARAM_BUFFER_SIZE, static_cast<void *>(&packedBytes),
                         GPU_LAUNCH_PARAM_END};
        void **const extraOrNull = packed.empty() ? nullptr : extra.data();
        if (urgent && api_.cuLaunchKernelEx) {
            launchUrgently(stream, kernel, launch, extraOrNull);
            return;
        }
        api_.cuLaunchKernel(kernel, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                            sharedBytes, stream, arguments, extraOrNull);
    }

    int attribute(void *kernel, gpuFuncAttribute attribute) const override {
        int value = 0;
        api_.cuFuncGetAttribute(&value, attribute, kernel);
        return value;
    }

    void setAttribute(void *kernel, gpuFuncAttribute attribute, int value) override {
        api_.cuFuncSetAttribute(kernel, attribute, value);
    }

    int activeBlocks(void *kernel, int blockSize, std::size_t sharedBytes) const override {
        int blocks = 0;
        api_.cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, blockSize, sharedBytes);
        return blocks;
    }

    backend::Occupancy bestShape(void *kernel, std::size_t sharedBytes,
                                 int blockSizeLimit) const override {
        backend::Occupancy best{};
        api_.cuOccupancyMaxPotentialBlockSize(&best.gridSize, &best.blockSize, kernel, nullptr,
                                              sharedBytes, blockSizeLimit);
        return best;
    }

private:
    static constexpr int unknownPriority = std::numeric_limits<int>::max();

    // This is out of line, so that an ordinary launch pays only for the test.
    [[gnu::noinline]] void launchUrgently(Stream stream, Function kernel,
                                          const backend::Launch &launch, void **extra) {
        const auto &[grid, block, sharedBytes, arguments, packed, urgent, cooperative] = launch;
        LaunchAttribute priority{launchAttributePriority, greatestPriority(), {}};
        const LaunchConfig config{grid[0],  grid[1],     grid[2], block[0],  block[1],
                                  block[2], sharedBytes, stream,  &priority, 1};
        api_.cuLaunchKernelEx(&config, kernel, arguments, extra);
    }

    // A priority is only a hint, so the first device's answer serves them all.
    int greatestPriority() {
        int greatest = greatestPriority_.load(std::memory_order_relaxed);
        if (greatest == unknownPriority) {
            int least = 0;
            api_.cuCtxGetStreamPriorityRange(&least, &greatest);
            greatestPriority_.store(greatest, std::memory_order_relaxed);
        }
        return greatest;
    }

    // The driver gives the parameters' offsets and sizes from CUDA 12.4 on, and never their types.
    // What it does not give comes from the PTX.
    std::optional<std::vector<backend::Parameter>>
    parametersOf(Function kernel, const backend::Image &image, const char *name) const {
        auto declared = backend::parametersOfEntry(image.ptxEntries, name);
        if (!api_.cuFuncGetParamInfo) {
            return declared;
        }
        std::vector<backend::Parameter> parameters = reportedParametersOf(api_, kernel);
        for (std::size_t index = 0;
             declared && index < std::min(declared->size(), parameters.size()); ++index) {
            parameters[index].kinds = (*declared)[index].kinds;
        }
        return parameters;
    }

    const Api &api_;
    std::atomic<int> greatestPriority_ = unknownPriority;
};

} // namespace

std::vector<backend::Parameter> reportedParametersOf(const Api &api, Function kernel) {
    std::vector<backend::Parameter> parameters;
    std::size_t offset = 0;
    std::size_t size = 0;
    while (api.cuFuncGetParamInfo.unless(errorInvalidValue, kernel, parameters.size(), &offset,
                                         &size)) {
        parameters.push_back({offset, size});
    }
    return parameters;
}

std::unique_ptr<backend::Modules> makeModules(const Api &api) {
    return std::make_unique<Modules>(api);
}

} // namespace gpuabi::cuda
