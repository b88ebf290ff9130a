// NVIDIA's driver API, as far as the benchmarks compare against it.
#pragma once

#include "cuda_copies.hpp"
#include "dynamic_library.hpp"

#include <gpuabi.h>

#include <cstddef>
#include <functional>
#include <memory>

namespace gpuabi::bench {

using CudaContext = struct CUctx_st *;
/// Memory or a context that the driver made, and that the driver must release.
template <typename Resource>
using Owned = std::unique_ptr<Resource, std::function<void(Resource *)>>;

/// Our streams and events are the driver's own handles, so both sides can use the same ones.
/// Device addresses are declared as pointers: the 64-bit ABIs pass them as they do CUdeviceptr.
class CudaDriver {
    DynamicLibrary library_;

public:
    /// Opens and starts the same driver that the library will use.
    CudaDriver();

    [[nodiscard]] const DynamicLibrary &library() const { return library_; }
    [[nodiscard]] CudaContext currentContext() const;
    /// These four act on the current context, or make the new one current.
    [[nodiscard]] Owned<CUctx_st> createContext(int device) const;
    [[nodiscard]] Owned<void> allocateDevice(std::size_t bytes) const;
    [[nodiscard]] Owned<void> allocatePinned(std::size_t bytes) const;
    [[nodiscard]] Owned<void> loadModule(const void *image) const;
    /// The graph of what `queue` puts in `stream`, ready to launch.
    [[nodiscard]] Owned<void> captureGraph(gpuStream_t stream,
                                           const std::function<void()> &queue) const;

    VendorCall<unsigned> init{library_, "cuInit"};
    VendorCall<int *> driverGetVersion{library_, "cuDriverGetVersion"};
    VendorCall<int *> deviceGetCount{library_, "cuDeviceGetCount"};
    VendorCall<char *, int, int> deviceGetName{library_, "cuDeviceGetName"};
    VendorCall<int *, int, int> deviceGetAttribute{library_, "cuDeviceGetAttribute"};

    VendorCall<CudaContext *, unsigned, int> ctxCreate{library_, "cuCtxCreate_v2"};
    VendorCall<CudaContext> ctxDestroy{library_, "cuCtxDestroy_v2"};
    VendorCall<CudaContext *> ctxGetCurrent{library_, "cuCtxGetCurrent"};
    VendorCall<CudaContext> ctxSetCurrent{library_, "cuCtxSetCurrent"};

    VendorCall<void **, std::size_t> memAlloc{library_, "cuMemAlloc_v2"};
    VendorCall<void *> memFree{library_, "cuMemFree_v2"};
    VendorCall<void **, std::size_t, unsigned> memHostAlloc{library_, "cuMemHostAlloc"};
    VendorCall<void *> memFreeHost{library_, "cuMemFreeHost"};
    VendorCall<void *, std::size_t, unsigned> memHostRegister{library_, "cuMemHostRegister_v2"};
    VendorCall<void *> memHostUnregister{library_, "cuMemHostUnregister"};
    VendorCall<unsigned, int *, void **, const void *> pointerGetAttributes{
        library_, "cuPointerGetAttributes"};

    using Copy = VendorCall<void *, const void *, std::size_t, gpuStream_t>;
    Copy memcpyAsync{library_, "cuMemcpyAsync"};
    Copy memcpyHtoDAsync{library_, "cuMemcpyHtoDAsync_v2"};
    Copy memcpyDtoHAsync{library_, "cuMemcpyDtoHAsync_v2"};
    Copy memcpyDtoDAsync{library_, "cuMemcpyDtoDAsync_v2"};
    VendorCall<void *, CudaContext, const void *, CudaContext, std::size_t, gpuStream_t>
        memcpyPeerAsync{library_, "cuMemcpyPeerAsync"};
    VendorCall<const CudaCopy2D *, gpuStream_t> memcpy2DAsync{library_, "cuMemcpy2DAsync_v2"};
    VendorCall<const CudaCopy3D *, gpuStream_t> memcpy3DAsync{library_, "cuMemcpy3DAsync_v2"};
    VendorCall<void *, unsigned char, std::size_t, gpuStream_t> memsetD8Async{library_,
                                                                              "cuMemsetD8Async"};

    VendorCall<void **, const void *> moduleLoadData{library_, "cuModuleLoadData"};
    VendorCall<void *> moduleUnload{library_, "cuModuleUnload"};
    VendorCall<void **, void *, const char *> moduleGetFunction{library_, "cuModuleGetFunction"};
    VendorCall<void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
               gpuStream_t, void **, void **>
        launchKernel{library_, "cuLaunchKernel"};
    VendorCall<int *, void *, int, std::size_t> occupancyMaxActiveBlocks{
        library_, "cuOccupancyMaxActiveBlocksPerMultiprocessor"};

    VendorCall<gpuStream_t, int> streamBeginCapture{library_, "cuStreamBeginCapture_v2"};
    VendorCall<gpuStream_t, void **> streamEndCapture{library_, "cuStreamEndCapture"};
    VendorCall<void *> graphDestroy{library_, "cuGraphDestroy"};
    VendorCall<void **, void *, unsigned long long> graphInstantiate{library_,
                                                                     "cuGraphInstantiateWithFlags"};
    VendorCall<void *> graphExecDestroy{library_, "cuGraphExecDestroy"};
    VendorCall<void *, gpuStream_t> graphLaunch{library_, "cuGraphLaunch"};

    VendorCall<gpuStream_t> streamQuery{library_, "cuStreamQuery"};
    VendorCall<gpuStream_t> streamSynchronize{library_, "cuStreamSynchronize"};
    VendorCall<gpuEvent_t, gpuStream_t> eventRecord{library_, "cuEventRecord"};
};

} // namespace gpuabi::bench
