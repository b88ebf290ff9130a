"""What the vendors call the things that the public headers declare.

A call's names are those of its @twin. A type, constant or helper gpuX is cudaX and hipX. The tables
here hold only the exceptions, and the driver API's spellings. A test holds the result against the
vendors' headers.
"""

from __future__ import annotations

import enum
import fnmatch
import functools
import re

from .model import Interface

# Which of our types, constants and helpers an API lacks, as patterns for `expand`.
_IN_NO_API = """
    gpu{Argument,Backend,Route,Copy,NativeFn,ErrorSource,Array}* gpu{Library,Setting,Compile}Info
    gpuError{ForkedProcess,CompilationFailed} gpuMemAllocationFlags GPUABI_* GPU_COPY_*
    GPU_LAUNCH_ARGUMENT_TYPES gpu{Dim3,KernelLookup_t,PointerAttributesEx}
    gpuGraphExecUpdateWithResult gpuRegisteredImage_t GPU_LAUNCH_COOPERATIVE"""
_ERRORS_OF_THE_RUNTIME = """
    gpuError{AddressOfConstant,ApiFailureBase,CudartUnloading,Device{AlreadyInUse,Uninitialized}}
    gpuError{Duplicate*,IncompatibleDriverContext,Launch{FileScoped,Max,Pending}*}
    gpuErrorInvalid{{Filter,Norm}Setting,HostPointer,KernelImage,Surface,TextureBinding}
    gpuError{MemoryValueTooLarge,MixedDeviceExecution,NoKernelImageForDevice,NotYetImplemented}
    gpuError{Software*,StartupFailure,SymbolNotFound,Sync*,Texture*,UnmapBufferObjectFailed}"""
_READ_ONLY_ATTRIBUTES = "gpuFuncAttribute{*Version,CacheModeCA,*SizeBytes,MaxThreads*,NumRegs}"
# The runtimes spell these as the driver does, if they have them at all.
_OF_THE_DRIVER = """
    gpuCtxCreateParams gpuPointerAttribute[A-Z]* gpuDevAttr{GenericCompression,VirtualMemory}*"""
_NOT_IN_RUNTIME = f"{_READ_ONLY_ATTRIBUTES} {_OF_THE_DRIVER}" + """
    gpuPointer_attribute gpuMemAdvise*CoarseGrain
    gpu{Ctx,Device,DeviceProp,Deviceptr,FuncCache,Limit,Module,PointerAttribute}_t gpuUUID
    gpuFunction_attribute gpuDeviceAttribute* gpuDevAttrUnifiedFunctionPointers gpuJitOption?*
    gpuHost{Free,Malloc*} gpuLaunchKernelGGL gpuMem{AllocationGranularity*,AllocationProp,Generic*}
    gpuError{ContextAlreadyInUse,Deinitialized,ECCNotCorrectable,LaunchTimeOut,{Map,Unmap}Failed}
    gpuError{Invalid{Context,Handle,Image,KernelFile},NoBinaryForGpu,Not{Found,Initialized}}
    gpuErrorOutOfMemory GPU_{FUNC,KERNEL,LAUNCH,SYMBOL}*"""
_NOT_IN_HIP = f"{_READ_ONLY_ATTRIBUTES} {_ERRORS_OF_THE_RUNTIME} {_OF_THE_DRIVER}" + """
    gpu{DeviceAttr,DeviceProp,FuncCache,Limit,PointerAttributes} gpuDevAttr* gpuDevP2PAttrCuda*
    gpuDevice{BlockingSync,Mask} gpuLimit{DevRuntime,MaxL2,Persisting}* gpuPeerAccessDefault
    gpuShared{mem*,Carveout} gpuError{CallRequires,Cdp,Compat,Jit,Mps,Nvlink,System}*
    gpuGraphExecUpdate{ErrorAttributesChanged,ResultInfo}
    gpuError{DeviceNotLicensed,DevicesUnavailable,ECCUncorrectable,ExternalDevice,Hardware*}
    gpuError{IllegalInstruction,Invalid{AddressSpace,ClusterSize,Pc,Ptx},MisalignedAddress}
    gpuError{Launch{Incompatible*,Timeout},NotPermitted,StubLibrary,Timeout,TooManyPeers}
    gpuErrorUnsupported{ExecAffinity,PtxVersion}"""
_NOT_IN_DRIVER = _ERRORS_OF_THE_RUNTIME + """
    gpuComputeModeExclusive gpuDevAttrMaxTimeline* gpuHost{Alloc,Register}Default
    gpuMemAdvise*CoarseGrain gpuMemoryType{Managed,Unregistered}
    gpuError{ECCNotCorrectable,InitializationError,InsufficientDriver,LaunchTimeOut}
    gpuErrorInvalid{ChannelDescriptor,Configuration,Device{Function,Pointer},KernelFile}
    gpuErrorInvalid{MemcpyDirection,PitchValue,ResourceHandle,Symbol,Texture}
    gpuError{MapBufferObjectFailed,MemoryAllocation,MissingConfiguration,PriorLaunchFailure}"""

# The driver's calls that take a runtime call's arguments, and so are not in its @twin.
_SAME_IN_DRIVER = """
    DeviceCanAccessPeer DeviceGetAttribute DeviceGetP2PAttribute DeviceGetPCIBusId
    DriverGetVersion EventDestroy EventElapsedTime EventQuery EventRecord EventSynchronize
    GraphDestroy GraphExecDestroy GraphInstantiate GraphInstantiateWithFlags GraphLaunch
    IpcCloseMemHandle IpcGetEventHandle IpcGetMemHandle IpcOpenEventHandle IpcOpenMemHandle
    LaunchHostFunc MemAdvise MemGetInfo MemPrefetchAsync ProfilerStart ProfilerStop
    StreamAddCallback StreamBeginCapture StreamCreateWithPriority StreamDestroy StreamEndCapture
    StreamIsCapturing StreamQuery StreamSynchronize StreamWaitEvent""".split()

# Our name, and those of the vendors' that no rule gives.
_OTHER_NAMES = {
    "gpuDeviceGetCacheConfig": "cuCtxGetCacheConfig hipCtxGetCacheConfig",
    "gpuDeviceGetStreamPriorityRange": "cuCtxGetStreamPriorityRange",
    "gpuDeviceSetCacheConfig": "cuCtxSetCacheConfig hipCtxSetCacheConfig",
    "gpuDeviceSynchronize": "cudaThreadSynchronize",
    "gpuDeviceReset": "cudaThreadExit",
    "gpuEventCreateWithFlags": "cuEventCreate",
    "gpuFree": "cuMemFree",
    "gpuFreeAsync": "cuMemFreeAsync",
    "gpuFreeHost": "cuMemFreeHost hipFreeHost",
    "gpuFuncSetAttribute": "cudaFuncSetAttribute",
    "gpuGetDeviceCount": "cuDeviceGetCount",
    "gpuGraphExecUpdateWithResult": "hipGraphExecUpdate",
    "gpuGraphInstantiate": "hipGraphInstantiate",
    "gpuHostAlloc": "cuMemHostAlloc hipHostAlloc",
    "gpuHostGetDevicePointer": "cuMemHostGetDevicePointer",
    "gpuHostRegister": "cuMemHostRegister",
    "gpuHostUnregister": "cuMemHostUnregister",
    "gpuMalloc": "cuMemAlloc",
    "gpuMallocAsync": "cuMemAllocAsync",
    "gpuMallocHost": "cuMemAllocHost hipMemAllocHost",
    "gpuMallocManaged": "cuMemAllocManaged",
    "gpuMemset": "cuMemsetD8 hipMemsetD8",
    "gpuMemsetAsync": "cuMemsetD8Async hipMemsetD8Async",
    "gpuMemset2D": "cuMemsetD2D8",
    "gpuMemset2DAsync": "cuMemsetD2D8Async",
    "gpuRangePop": "nvtxRangePop roctxRangePop",
    "gpuRangePush": "nvtxRangePush nvtxRangePushA roctxRangePush roctxRangePushA",
    "gpuStreamCreateWithFlags": "cuStreamCreate",
    # Types
    "gpuAccessPolicyWindow": "CUaccessPolicyWindow",
    "gpuAccessProperty": "CUaccessProperty",
    "gpuComputeMode": "CUcomputemode",
    "gpuCtx_t": "CUcontext",
    "gpuCtxCreateParams": "CUctxCreateParams",
    "gpuDevice_t": "CUdevice",
    "gpuDeviceAttr": "CUdevice_attribute",
    "gpuDeviceP2PAttr": "CUdevice_P2PAttribute",
    "gpuDeviceptr_t": "CUdeviceptr",
    "gpuError_t": "CUresult",
    "gpuEvent_t": "CUevent",
    "gpuFuncAttribute": "CUfunction_attribute",
    "gpuFuncCache": "CUfunc_cache",
    "gpuFunction_t": "CUfunction",
    "gpuGraph_t": "CUgraph",
    "gpuGraphExec_t": "CUgraphExec",
    "gpuGraphExecUpdateResult": "CUgraphExecUpdateResult",
    "gpuGraphExecUpdateResultInfo": "CUgraphExecUpdateResultInfo",
    "gpuGraphMemAttributeType": "CUgraphMem_attribute",
    "gpuGraphNode_t": "CUgraphNode",
    "gpuGraphNodeType": "CUgraphNodeType",
    "gpuHostFn_t": "CUhostFn",
    "gpuIpcEventHandle_t": "CUipcEventHandle",
    "gpuIpcMemHandle_t": "CUipcMemHandle",
    "gpuJitOption": "CUjit_option",
    "gpuLimit": "CUlimit",
    "gpuMemAccessDesc": "CUmemAccessDesc",
    "gpuMemAccessFlags": "CUmemAccess_flags",
    "gpuMemAllocationGranularity_flags": "CUmemAllocationGranularity_flags",
    "gpuMemAllocationHandleType": "CUmemAllocationHandleType",
    "gpuMemAllocationProp": "CUmemAllocationProp",
    "gpuMemAllocationType": "CUmemAllocationType",
    "gpuMemGenericAllocationHandle_t": "CUmemGenericAllocationHandle",
    "gpuMemLocation": "CUmemLocation",
    "gpuMemLocationType": "CUmemLocationType",
    "gpuMemoryAdvise": "CUmem_advise",
    "gpuMemoryType": "CUmemorytype",
    "gpuMemPool_t": "CUmemoryPool",
    "gpuMemPoolAttr": "CUmemPool_attribute",
    "gpuMemPoolProps": "CUmemPoolProps",
    "gpuModule_t": "CUmodule",
    "gpuPointer_attribute": "CUpointer_attribute",
    "gpuPointerAttributesEx": "hipPointerAttribute_t",
    "gpuSharedMemConfig": "CUsharedconfig",
    "gpuStream_t": "CUstream",
    "gpuStreamAttrID": "CUstreamAttrID",
    "gpuStreamAttrValue": "CUstreamAttrValue",
    "gpuStreamCallback_t": "CUstreamCallback",
    "gpuStreamCaptureMode": "CUstreamCaptureMode",
    "gpuStreamCaptureStatus": "CUstreamCaptureStatus",
    "gpuSynchronizationPolicy": "CUsynchronizationPolicy",
    "gpuUUID_t": "CUuuid",
    # Constants
    "gpuDevAttrVirtualMemoryManagementSupported":
        "CU_DEVICE_ATTRIBUTE_VIRTUAL_ADDRESS_MANAGEMENT_SUPPORTED",
    "gpuDevP2PAttrCudaArrayAccessSupported": "hipDevP2PAttrHipArrayAccessSupported",
}

# The driver's constants are ours in capitals, after this change of prefix. The first match holds.
_DRIVER_PREFIXES = {
    "gpuAccessProperty": "CU_ACCESS_PROPERTY_",
    "gpuComputeMode": "CU_COMPUTEMODE_",
    "gpuCpuDeviceId": "CU_DEVICE_CPU",
    "gpuDevAttr": "CU_DEVICE_ATTRIBUTE_",
    "gpuDevP2PAttr": "CU_DEVICE_P2P_ATTRIBUTE_",
    "gpuDeviceBlockingSync": "CU_CTX_BLOCKING_SYNC",
    "gpuDeviceLmem": "CU_CTX_LMEM_",
    "gpuDeviceMapHost": "CU_CTX_MAP_HOST",
    "gpuDeviceSchedule": "CU_CTX_SCHED_",
    "gpuError": "CUDA_ERROR_",
    "gpuEvent": "CU_EVENT_",
    "gpuFuncAttribute": "CU_FUNC_ATTRIBUTE_",
    "gpuFuncCache": "CU_FUNC_CACHE_",
    "gpuGraphInstantiateFlag": "CUDA_GRAPH_INSTANTIATE_FLAG_",
    "gpuGraph": "CU_GRAPH_",
    "gpuHostAlloc": "CU_MEMHOSTALLOC_",
    "gpuHostRegister": "CU_MEMHOSTREGISTER_",
    "gpuInvalidDeviceId": "CU_DEVICE_INVALID",
    "gpuIpc": "CU_IPC_",
    "gpuJitOption": "CU_JIT_",
    "gpuLimit": "CU_LIMIT_",
    "gpuMemAccessFlags": "CU_MEM_ACCESS_FLAGS_",
    "gpuMemAdvise": "CU_MEM_ADVISE_",
    "gpuMemAllocationGranularity": "CU_MEM_ALLOC_GRANULARITY_",
    "gpuMemAllocationType": "CU_MEM_ALLOCATION_TYPE_",
    "gpuMemAttach": "CU_MEM_ATTACH_",
    "gpuMemHandleType": "CU_MEM_HANDLE_TYPE_",
    "gpuMemLocationType": "CU_MEM_LOCATION_TYPE_",
    "gpuMemoryType": "CU_MEMORYTYPE_",
    "gpuMemPoolAttr": "CU_MEMPOOL_ATTR_",
    "gpuMemPool": "CU_MEMPOOL_ATTR_",
    "gpuPointerAttribute": "CU_POINTER_ATTRIBUTE_",
    "gpuSharedMemBankSize": "CU_SHARED_MEM_CONFIG_",
    "gpuSharedmemCarveout": "CU_SHAREDMEM_CARVEOUT_",
    "gpuStream": "CU_STREAM_",
    "gpuSuccess": "CUDA_SUCCESS",
    "gpuSyncPolicy": "CU_SYNC_POLICY_",
    "GPU_IPC_HANDLE_SIZE": "CU_IPC_HANDLE_SIZE",
    "GPU_LAUNCH_PARAM_": "CU_LAUNCH_PARAM_",
}
_DRIVER_RESPELLINGS = {
    r"MAX_(TEXTURE|SURFACE)": r"MAXIMUM_\1",
    r"(TEXTURE|SURFACE)_CUBEMAP": r"\1CUBEMAP",
    r"_ALT$": "_ALTERNATE",
    r"MULTI_PROCESSOR": "MULTIPROCESSOR",
    r"IS_MULTI_GPU": "MULTI_GPU",
    r"HOST_REGISTER_READ_ONLY": "READ_ONLY_HOST_REGISTER",
    r"MEMORY_POOL_SUPPORTED": "MEMPOOL_SUPPORTED",
    r"IPC_EVENT_SUPPORT$": "IPC_EVENT_SUPPORTED",
    r"GPUDIRECT_RDMA": "GPU_DIRECT_RDMA_",
    r"DYNAMIC_SHARED_MEMORY_SIZE": "DYNAMIC_SHARED_SIZE_BYTES",
    r"FROM_CONTEXT": "FROM_CUCONTEXT",
    r"(MEMHOST[A-Z]+)_MAPPED": r"\1_DEVICEMAP",
    r"WRITE_COMBINED": "WRITECOMBINED",
    r"IO_MEMORY": "IOMEMORY",
    r"PROT_READ_WRITE": "PROT_READWRITE",
    r"ECCUN": "ECC_UN",
    r"DEVICES_UNAVAILABLE": "DEVICE_UNAVAILABLE",
    r"LAUNCH_FAILURE": "LAUNCH_FAILED",
    r"SET_ON_ACTIVE_PROCESS": "PRIMARY_CONTEXT_ACTIVE",
    r"(SHARED_MEM_CONFIG_\w+)": r"\1_BANK_SIZE",
}


class Api(enum.Enum):
    """One of the vendors' APIs, with the prefix of its calls."""

    RUNTIME = "cuda"
    DRIVER = "cu"
    HIP = "hip"
    PROFILER = "nvtx"


def api_of(theirs: str) -> Api:
    if re.match(r"(make_)?hip|HIP_", theirs):
        return Api.HIP
    if re.match(r"nvtx|roctx", theirs):
        return Api.PROFILER
    return Api.RUNTIME if re.match(r"(make_)?cuda|CUDA_IPC_", theirs) else Api.DRIVER


def expand(patterns: str) -> list[str]:
    """The words of a text, with their braces multiplied out as a shell would."""
    words = []
    for word in patterns.split():
        innermost = re.fullmatch(r"(.*)\{([^{}]*)\}(.*)", word)
        if innermost:
            before, choices, after = innermost.groups()
            words += expand(" ".join(before + each + after for each in choices.split(",")))
        else:
            words.append(word)
    return list(dict.fromkeys(words))


@functools.lru_cache(maxsize=None)
def _matcher(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, expand(patterns))))


def _is(patterns: str, name: str) -> bool:
    return _matcher(patterns).match(name) is not None


def _runtime_names(ours: str) -> list[str]:
    if _is(_IN_NO_API, ours):
        return []
    return [
        ours.replace("gpu", prefix, 1).replace("GPU_", f"{prefix.upper()}_", 1)
        for prefix, lacks in [("cuda", _NOT_IN_RUNTIME), ("hip", _NOT_IN_HIP)]
        if not _is(lacks, ours)
    ]


def driver_constant(ours: str) -> list[str]:
    """The driver API's name for one of our constants, if it has one."""
    prefix = next(filter(ours.startswith, _DRIVER_PREFIXES), None)
    if not prefix or _is(_IN_NO_API, ours) or _is(_NOT_IN_DRIVER, ours):
        return []
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[0-9D])(?=[A-Z][a-z])", "_", ours[len(prefix):])
    theirs = _DRIVER_PREFIXES[prefix] + words.upper()
    for pattern, replacement in _DRIVER_RESPELLINGS.items():
        theirs = re.sub(pattern, replacement, theirs)
    return [theirs]


def _hip_driver_constant(ours: str) -> list[str]:
    """HIP has copied the driver's names for the facts about an address."""
    names = driver_constant(ours) if ours.startswith("gpuPointerAttribute") else []
    return [name.replace("CU_", "HIP_", 1) for name in names]


def renames(interface: Interface) -> dict[str, str]:
    """Our name for each of the vendors' names that has one."""
    constants = [each.name for each in interface.constants()]
    helpers = set(interface.inline_functions) | interface.forwarders()
    # Later pairs win, so that hipHostMalloc stays gpuHostMalloc, with its default argument.
    pairs = [(each.name, each.twins) for each in interface.functions.values()]
    pairs += [(ours, _runtime_names(ours)) for ours in [*interface.types, *constants, *helpers]]
    pairs += [(ours, driver_constant(ours) + _hip_driver_constant(ours)) for ours in constants]
    pairs += [(f"gpu{stem}", [f"cu{stem}"]) for stem in _SAME_IN_DRIVER]
    pairs += [(ours, theirs.split()) for ours, theirs in _OTHER_NAMES.items()]
    return {name: ours for ours, theirs in pairs for name in theirs}
