"""Where the vendors' declarations differ from a plain rename of ours.

Braces are multiplied out.
"""

from .vendor_names import Api

# The tags of the handles. Programs declare them ahead, and they are part of mangled names.
CUDA_TAGS = {
    "gpuArray_t": "cudaArray",
    "gpuCtx_t": "CUctx_st",
    "gpuEvent_t": "CUevent_st",
    "gpuFunction_t": "CUfunc_st",
    "gpuGraph_t": "CUgraph_st",
    "gpuGraphExec_t": "CUgraphExec_st",
    "gpuGraphNode_t": "CUgraphNode_st",
    "gpuMemPool_t": "CUmemPoolHandle_st",
    "gpuModule_t": "CUmod_st",
    "gpuStream_t": "CUstream_st",
}
HIP_TAGS = {
    "gpuArray_t": "hipArray",
    "gpuCtx_t": "ihipCtx_t",
    "gpuEvent_t": "ihipEvent_t",
    "gpuFunction_t": "ihipModuleSymbol_t",
    "gpuGraph_t": "ihipGraph",
    "gpuGraphExec_t": "hipGraphExec",
    "gpuGraphNode_t": "hipGraphNode",
    "gpuMemGenericAllocationHandle_t": "ihipMemGenericAllocationHandle",
    "gpuMemPool_t": "ihipMemPoolHandle_t",
    "gpuModule_t": "ihipModule_t",
    "gpuStream_t": "ihipStream_t",
}
ERROR_TAGS = {Api.RUNTIME: "cudaError", Api.DRIVER: "cudaError_enum", Api.HIP: "hipError_t"}

# The vendors' names for what `gpuabi port` does not rename.
EXTRA_NAMES = {"cudaArray_t": "gpuArray_t", "hipArray_t": "gpuArray_t"}

# These are pointers in gpuabi. Every supported machine passes the two alike.
DRIVER_INTEGERS = {"gpuDeviceptr_t", "gpuMemGenericAllocationHandle_t"}

# The parameters of the driver's calls that are a CUdeviceptr, or point to one, counted from 0.
DEVICE_POINTERS = {
    """cuMemcpyHtoD{,Async} cuMemset{D8,D16,D32,D2D8}{,Async} cuMemFree{,Async}
    cuMemAlloc{,Managed,Async,FromPoolAsync} cuMemHostGetDevicePointer cuModuleGetGlobal
    cuMem{PrefetchAsync,Advise}{,_v2} cuIpc{Open,Close}MemHandle
    cuMem{AddressFree,Map,Unmap,SetAccess}""": (0,),
    "cuMemcpyDtoH{,Async} cuStreamAttachMemAsync cuIpcGetMemHandle": (1,),
    "cuMemcpy{,DtoD}{,Async}": (0, 1),
    "cuMemcpyPeer{,Async} cuMemGetAddressRange": (0, 2),
    "cuMemAddressReserve": (0, 3),
    "cuPointerGetAttribute": (2,),
    "cuPointerGetAttributes": (3,),
    "cuGraphAddMemFreeNode": (4,),
}

# The first parameter of these is a __global__ function.
TAKING_KERNELS = {"cudaFuncSetAttribute", "hipFuncSetAttribute"}

# These have another form in the vendor's header, which ADDITIONS gives.
REDEFINED = {"cuOccupancyMaxPotentialBlockSize"}

# What each API has besides. Our names in these texts are translated like all others.
ADDITIONS = {
    Api.RUNTIME: """
#ifdef __cplusplus
/* The form of CUDA 13. A dependency's data only ever relaxes the order, so it may be ignored. */
extern "C++" inline gpuError_t gpuGraphAddDependencies(gpuGraph_t graph, const gpuGraphNode_t *from,
        const gpuGraphNode_t *to, const struct cudaGraphEdgeData_st *, size_t count) {
    return gpuGraphAddDependencies(graph, from, to, count);
}
#endif
""",
    Api.DRIVER: """
typedef size_t (*CUoccupancyB2DSize)(int);

static inline gpuError_t cuOccupancyMaxPotentialBlockSize(int *gridSize, int *blockSize,
        gpuFunction_t function, CUoccupancyB2DSize sharedBytesOf, size_t sharedBytes, int limit) {
    /* The search that calls a function is cudaOccupancyMaxPotentialBlockSizeVariableSMem. */
    return sharedBytesOf ? gpuErrorNotSupported : gpuModuleOccupancyMaxPotentialBlockSize(
        gridSize, blockSize, function, sharedBytes, limit);
}

#ifdef __cplusplus
/* The form of CUDA 13. */
extern "C++" inline gpuError_t gpuCtxCreate(gpuCtx_t *context, const gpuCtxCreateParams *parameters,
        unsigned int flags, int device) {
    return gpuCtxCreate_v4(context, parameters, flags, device);
}
#endif
""",
    Api.HIP: """
/* C has no overloads, so it gets only HIP's own form. */
#ifndef __cplusplus
#define hipGraphInstantiate(exec, graph, errorNode, log, logBytes) \\
    ((void)(errorNode), (void)(log), (void)(logBytes), gpuGraphInstantiate(exec, graph, 0))
#endif
""",
}

# The headers that only lead to another, by that other.
FORWARDERS = {
    "cuda.h": "cudaProfiler.h",
    "cuda_runtime.h": """
        cuda_{runtime,profiler,device_runtime}_api.h {builtin,driver,device}_types.h
        driver_functions.h""",
    "hip/hip_runtime_api.h": "hip/{hip_{runtime,common,vector_types,version},driver_types}.h",
    "vector_types.h": """
        {vector,device,device_atomic,math}_functions.h device_launch_parameters.h host_defines.h""",
}

# What the vendors' headers include, which programs have come to rely on.
INCLUDES = {
    Api.RUNTIME: ["stddef.h", "limits.h", "vector_types.h"],
    Api.DRIVER: ["stddef.h", "stdint.h", "stdlib.h"],
    Api.HIP: ["stddef.h", "assert.h", "stdint.h", "stdio.h", "stdlib.h", "string.h",
              "gpuabi/language/vector_functions.h"],
}

# The guards and empty macros that programs test or use. The first is the header's own guard.
MACROS = {
    Api.RUNTIME: """
        __CUDA_RUNTIME{,_API}_H__ __{DEVICE,DRIVER}_TYPES_H__ __DRIVER_FUNCTIONS_H__
        __CUDA_PROFILER_API_H__ CUDART{_CB,API}""",
    Api.DRIVER: "__cuda_cuda_h__ CUDA{_CB,API}",
    Api.HIP: "HIP_INCLUDE_HIP_HIP_{RUNTIME_API,RUNTIME,COMMON}_H HIP_VERSION_H",
}
VECTOR_MACROS = "__VECTOR_{TYPES,FUNCTIONS}_H__ __HOST_DEFINES_H__"
VERSION_PREFIXES = {Api.RUNTIME: "CUDART_", Api.DRIVER: "CUDA_", Api.HIP: "HIP_"}
