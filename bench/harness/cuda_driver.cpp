#include "cuda_driver.hpp"

#include <cstdlib>

namespace gpuabi::bench {
namespace {

std::string driverPath() {
    const char *named = std::getenv("GPUABI_CUDA_LIBRARY");
    return named != nullptr && *named != '\0' ? named : "libcuda.so.1";
}

template <typename Resource>
Owned<Resource> own(Resource *resource, VendorCall<Resource *> release) {
    return {resource, [release](Resource *owned) { static_cast<void>(release.unchecked(owned)); }};
}

} // namespace

CudaDriver::CudaDriver() : library_({driverPath()}) {
    init(0);
}

CudaContext CudaDriver::currentContext() const {
    CudaContext context = nullptr;
    ctxGetCurrent(&context);
    return context;
}

Owned<CUctx_st> CudaDriver::createContext(int device) const {
    CudaContext context = nullptr;
    ctxCreate(&context, 0, device);
    return own(context, ctxDestroy);
}

Owned<void> CudaDriver::allocateDevice(std::size_t bytes) const {
    void *memory = nullptr;
    memAlloc(&memory, bytes);
    return own(memory, memFree);
}

Owned<void> CudaDriver::allocatePinned(std::size_t bytes) const {
    constexpr unsigned portable = 1;
    void *memory = nullptr;
    memHostAlloc(&memory, bytes, portable);
    return own(memory, memFreeHost);
}

Owned<void> CudaDriver::loadModule(const void *image) const {
    void *module = nullptr;
    moduleLoadData(&module, image);
    return own(module, moduleUnload);
}

Owned<void> CudaDriver::captureGraph(gpuStream_t stream, const std::function<void()> &queue) const {
    constexpr int threadLocalMode = 1;
    streamBeginCapture(stream, threadLocalMode);
    queue();
    void *captured = nullptr;
    streamEndCapture(stream, &captured);
    const Owned<void> graph = own(captured, graphDestroy);
    void *executable = nullptr;
    graphInstantiate(&executable, graph.get(), 0);
    return own(executable, graphExecDestroy);
}

} // namespace gpuabi::bench
