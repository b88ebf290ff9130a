// Modules of PTX, and launches of their kernels.
#include "driver/call.h"
#include "driver/contexts.h"
#include "driver/ptx.h"
#include "driver/streams.h"
#include "engine.h"

#include <algorithm>

using namespace rig;
using namespace rig::cuda;

namespace {

constexpr Dim3 mostBlocks{0x7fff'ffff, 0xffff, 0xffff};
constexpr Dim3 mostThreads{1024, 1024, 64};
constexpr unsigned mostThreadsInAll = 1024;
constexpr unsigned mostSharedBytes = 48 << 10;

bool fits(Dim3 size, Dim3 most) {
    return std::min({size.x, size.y, size.z}) > 0 && size.x <= most.x && size.y <= most.y &&
           size.z <= most.z;
}

bool isLaunchable(Grid grid) {
    return fits(grid.blocks, mostBlocks) && fits(grid.threads, mostThreads) &&
           grid.threads.x * grid.threads.y * grid.threads.z <= mostThreadsInAll;
}

// Code comes and goes only while the context is idle, and other threads' work waits meanwhile.
void waitUntilIdle(Context &context) {
    context.stall = allWorkOf(context);
    waitFor(context.stall);
}

std::shared_ptr<Module> namedModule(CUmodule handle) {
    std::shared_ptr<Module> module = driver().modules.find(handle);
    misuseUnless(module != nullptr, CUDA_ERROR_INVALID_HANDLE,
                 "the module is unloaded or was never loaded");
    requireSound(module->context->gpu);
    return module;
}

std::vector<std::byte> packArguments(const Kernel &kernel, void *const *values) {
    std::vector<std::byte> bytes(kernel.argumentBytes);
    for (const Parameter parameter : kernel.parameters) {
        misuseUnless(values != nullptr, CUDA_ERROR_INVALID_VALUE,
                     "the kernel has parameters, and the launch has no arguments");
        std::memcpy(&bytes[parameter.offset], *values++, parameter.size);
    }
    return bytes;
}

} // namespace

CUresult cuModuleLoadData(CUmodule *handle, const void *image) {
    return serve(__func__, [&] {
        const ContextPtr context = currentContext();
        require(handle != nullptr && image != nullptr);
        std::vector<Kernel> kernels = kernelsIn(static_cast<const char *>(image));
        waitUntilIdle(*context);
        // Another thread may have closed the context meanwhile.
        *handle = driver().modules.add(
            std::make_shared<Module>(namedContext(context->handle), std::move(kernels)));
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
    });
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule handle, const char *name) {
    return serve(__func__, [&] {
        require(function != nullptr && name != nullptr);
        const std::shared_ptr<Module> module = namedModule(handle);
        const auto kernel = std::ranges::find(module->kernels, name, &Kernel::name);
        require(kernel != module->kernels.end(), CUDA_ERROR_NOT_FOUND);
        CUfunction &known = module->functions[name];
        if (known == nullptr) {
            known = driver().functions.add(std::make_shared<Function>(module->context, *kernel));
        }
        *function = known;
    });
}

CUresult cuLaunchKernel(CUfunction handle, unsigned blocksX, unsigned blocksY, unsigned blocksZ,
                        unsigned threadsX, unsigned threadsY, unsigned threadsZ,
                        unsigned sharedBytes, CUstream streamHandle, void **values, void **extra) {
    return serve(__func__, [&] {
        const StreamPtr stream = namedStream(streamHandle);
        const std::shared_ptr<Function> function = driver().functions.find(handle);
        misuseUnless(function != nullptr, CUDA_ERROR_INVALID_HANDLE,
                     "the function's module is unloaded or was never loaded");
        misuseUnless(function->context == stream->context, CUDA_ERROR_INVALID_HANDLE,
                     "the function and the stream belong to different contexts");
        misuseUnless(extra == nullptr, CUDA_ERROR_NOT_SUPPORTED,
                     "arguments in one buffer are not simulated");
        const Grid grid{{blocksX, blocksY, blocksZ}, {threadsX, threadsY, threadsZ}};
        require(isLaunchable(grid) && sharedBytes <= mostSharedBytes);
        waitFor(stream->context->stall);
        submit(*stream, [=, arguments = packArguments(function->kernel, values)] {
            const int gpu = function->context->gpu;
            std::atomic<int> &fault = machine().gpus.at(gpu).fault;
            awaitTurn(gpu);
            if (fault == CUDA_SUCCESS &&
                !runTwin({function->kernel, gpu, grid, arguments.data()})) {
                fault = CUDA_ERROR_ILLEGAL_ADDRESS;
            }
        });
    });
}
