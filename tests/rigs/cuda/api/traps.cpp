// Names that the real driver exports beside the ones that we simulate. Whoever calls one has
// guessed a suffix, and would pass the wrong arguments or get another behaviour.
#include "driver/call.h"

#define TRAP(name)                                                                                 \
    extern "C" [[gnu::visibility("default")]] CUresult name() {                                    \
        return spring(#name);                                                                      \
    }

namespace {

CUresult spring(const char *name) {
    return rig::cuda::serveUninitialized(name, [] {
        throw rig::cuda::Failure{CUDA_ERROR_NOT_SUPPORTED, "this is the wrong form of the call"};
    });
}

} // namespace

// Legacy forms, most of them with 32-bit sizes and addresses.
TRAP(cuDeviceTotalMem)
TRAP(cuDevicePrimaryCtxRelease)
TRAP(cuDevicePrimaryCtxReset)
TRAP(cuDevicePrimaryCtxSetFlags)
TRAP(cuCtxCreate)
TRAP(cuCtxDestroy)
TRAP(cuCtxPushCurrent)
TRAP(cuCtxPopCurrent)
TRAP(cuMemGetInfo)
TRAP(cuMemAlloc)
TRAP(cuMemFree)
TRAP(cuMemGetAddressRange)
TRAP(cuMemHostRegister)
TRAP(cuMemHostGetDevicePointer)
TRAP(cuMemcpyHtoD)
TRAP(cuMemcpyDtoH)
TRAP(cuMemcpyHtoDAsync)
TRAP(cuMemcpyDtoHAsync)
TRAP(cuMemcpyDtoDAsync)
TRAP(cuMemcpy2DAsync)
TRAP(cuMemcpy3DAsync)
TRAP(cuStreamDestroy)
TRAP(cuStreamWriteValue64)
TRAP(cuStreamWaitValue64)
TRAP(cuStreamBeginCapture)
TRAP(cuEventDestroy)
TRAP(cuModuleGetGlobal)
TRAP(cuIpcOpenMemHandle)
TRAP(cuStreamGetCaptureInfo)
TRAP(cuGraphInstantiate)
TRAP(cuGraphInstantiate_v2)
TRAP(cuGraphKernelNodeGetParams)
TRAP(cuGraphKernelNodeSetParams)
TRAP(cuGraphExecKernelNodeSetParams)
TRAP(cuGraphExecUpdate)

// Later forms, with other parameters.
TRAP(cuCtxCreate_v3)
TRAP(cuCtxCreate_v4)
TRAP(cuCtxGetDevice_v2)
TRAP(cuCtxSynchronize_v2)
TRAP(cuMemAdvise_v2)
TRAP(cuMemPrefetchAsync_v2)
TRAP(cuStreamGetCtx_v2)
TRAP(cuStreamGetCaptureInfo_v3)
