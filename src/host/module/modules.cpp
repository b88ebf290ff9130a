#include "host/module/grid.hpp"
#include "host/parts.hpp"

namespace gpuabi::host {
namespace {

unsigned kindsOf(host_code::Kind kind) {
    constexpr std::array<unsigned, 5> kinds{backend::anyArgumentKind, gpuArgumentKindInteger,
                                            gpuArgumentKindReal, gpuArgumentKindPointer,
                                            gpuArgumentKindStruct};
    return kinds.at(static_cast<std::size_t>(kind));
}

const Kernel &kernelOf(void *handle) {
    return *static_cast<const Kernel *>(handle);
}

class Modules final : public backend::Modules {
public:
    explicit Modules(Objects &objects) : objects_(objects) {}

    bool takes(backend::Image::Format format) const override {
        return format == backend::Image::Format::hostCode;
    }

    void *load(const backend::Image &image, std::span<const backend::CompilerSetting>,
               backend::CompilerLog &) override {
        auto module = std::make_shared<LoadedModule>(image.bytes);
        if (module->allocates()) {
            kernelsAllocate_ = true;
        }
        return modules_.add(std::move(module));
    }

    void unload(void *module) override { modules_.remove(module); }

    std::optional<backend::FoundKernel> findKernel(void *module, const backend::Image &,
                                                   const char *name) const override {
        const Kernel *kernel = modules_.at(module, gpuErrorInvalidResourceHandle)->kernel(name);
        if (kernel == nullptr) {
            return std::nullopt;
        }
        std::vector<backend::Parameter> parameters;
        for (const host_code::Parameter &each : kernel->parameters()) {
            parameters.push_back({each.offset, each.bytes, kindsOf(each.kind),
                                  kindsOf(each.pointeeKind), each.pointeeBytes});
        }
        return backend::FoundKernel{const_cast<Kernel *>(kernel), std::move(parameters)};
    }

    std::optional<std::span<std::byte>> findVariable(void *module,
                                                     const char *name) const override {
        return modules_.at(module, gpuErrorInvalidResourceHandle)->variable(name);
    }

    // Kernels allocate from the program's own heap, so once one can, any address may be a kernel's.
    bool mayHaveMade(const void *address) const override {
        return kernelsAllocate_ || LoadedModule::isInAny(address);
    }

    void launch(gpuStream_t stream, void *kernel, const backend::Launch &launch) override {
        const std::shared_ptr<Fault> &fault = Context::entered->fault();
        fault->report();
        const auto grid = std::make_shared<const Grid>(kernelOf(kernel), launch);
        const auto taskFor = [this, fault](std::shared_ptr<const Grid> running) {
            return [this, fault, running = std::move(running)] {
                if (fault->code() == gpuSuccess) {
                    fault->note(running->run(threadPool_));
                }
            };
        };
        const std::shared_ptr<Stream> into = objects_.find(stream);
        if (const std::shared_ptr<Capture> capture = into->capture()) {
            const auto makeTask = [taskFor](const Node &node, Records &) {
                return taskFor(node.grid);
            };
            capture->add(*into, {gpuGraphNodeTypeKernel, makeTask, grid});
        } else {
            Context::entered->submit(*into, taskFor(grid));
        }
    }

    int attribute(void *handle, gpuFuncAttribute attribute) const override {
        const Kernel &kernel = kernelOf(handle);
        switch (attribute) {
        case gpuFuncAttributeMaxThreadsPerBlock:
            return static_cast<int>(kernel.code.mostThreads);
        case gpuFuncAttributeSharedSizeBytes:
            return static_cast<int>(kernel.code.sharedBytes);
        case gpuFuncAttributeMaxDynamicSharedMemorySize:
            return static_cast<int>(host_code::mostSharedBytes - kernel.code.sharedBytes);
        default:
            return 0;
        }
    }

    // A block may always use all of the shared memory, so there is nothing to set.
    void setAttribute(void *, gpuFuncAttribute, int) override {}

    // Each CPU counts as a multiprocessor, and runs one block at a time.
    int activeBlocks(void *, int, std::size_t) const override { return 1; }

    backend::Occupancy bestShape(void *, std::size_t, int blockSizeLimit) const override {
        return {usableCpus(), blockSizeLimit};
    }

private:
    Objects &objects_;
    std::atomic<bool> kernelsAllocate_{false};
    ThreadPool threadPool_{"gpuabi-kernel"};
    Handles<void *, LoadedModule> modules_;
};

} // namespace

std::unique_ptr<backend::Modules> makeModules(Objects &objects) {
    return std::make_unique<Modules>(objects);
}

} // namespace gpuabi::host
