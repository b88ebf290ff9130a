/* Declares the part of NVIDIA's driver API that is simulated. It shares nothing with the library's
 * own declarations, so that a mistake in those cannot hide here. The driver suite tries these
 * declarations on real hardware. */
#ifndef GPUABI_RIG_DRIVER_API_H
#define GPUABI_RIG_DRIVER_API_H

#include <stddef.h>
#include <stdint.h>

#define DRIVER_RESULTS(X)                                                                          \
    X(CUDA_SUCCESS, 0)                                                                             \
    X(CUDA_ERROR_INVALID_VALUE, 1)                                                                 \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                 \
    X(CUDA_ERROR_NOT_INITIALIZED, 3)                                                               \
    X(CUDA_ERROR_DEINITIALIZED, 4)                                                                 \
    X(CUDA_ERROR_STUB_LIBRARY, 34)                                                                 \
    X(CUDA_ERROR_DEVICE_UNAVAILABLE, 46)                                                           \
    X(CUDA_ERROR_NO_DEVICE, 100)                                                                   \
    X(CUDA_ERROR_INVALID_DEVICE, 101)                                                              \
    X(CUDA_ERROR_INVALID_IMAGE, 200)                                                               \
    X(CUDA_ERROR_INVALID_CONTEXT, 201)                                                             \
    X(CUDA_ERROR_MAP_FAILED, 205)                                                                  \
    X(CUDA_ERROR_NO_BINARY_FOR_GPU, 209)                                                           \
    X(CUDA_ERROR_ECC_UNCORRECTABLE, 214)                                                           \
    X(CUDA_ERROR_UNSUPPORTED_LIMIT, 215)                                                           \
    X(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, 217)                                                     \
    X(CUDA_ERROR_INVALID_PTX, 218)                                                                 \
    X(CUDA_ERROR_NVLINK_UNCORRECTABLE, 220)                                                        \
    X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                                                     \
    X(CUDA_ERROR_OPERATING_SYSTEM, 304)                                                            \
    X(CUDA_ERROR_INVALID_HANDLE, 400)                                                              \
    X(CUDA_ERROR_ILLEGAL_STATE, 401)                                                               \
    X(CUDA_ERROR_NOT_FOUND, 500)                                                                   \
    X(CUDA_ERROR_NOT_READY, 600)                                                                   \
    X(CUDA_ERROR_ILLEGAL_ADDRESS, 700)                                                             \
    X(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701)                                                     \
    X(CUDA_ERROR_LAUNCH_TIMEOUT, 702)                                                              \
    X(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, 704)                                                 \
    X(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, 705)                                                     \
    X(CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE, 708)                                                      \
    X(CUDA_ERROR_CONTEXT_IS_DESTROYED, 709)                                                        \
    X(CUDA_ERROR_ASSERT, 710)                                                                      \
    X(CUDA_ERROR_TOO_MANY_PEERS, 711)                                                              \
    X(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, 712)                                              \
    X(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, 713)                                                  \
    X(CUDA_ERROR_MISALIGNED_ADDRESS, 716)                                                          \
    X(CUDA_ERROR_LAUNCH_FAILED, 719)                                                               \
    X(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, 720)                                                \
    X(CUDA_ERROR_NOT_PERMITTED, 800)                                                               \
    X(CUDA_ERROR_NOT_SUPPORTED, 801)                                                               \
    X(CUDA_ERROR_SYSTEM_NOT_READY, 802)                                                            \
    X(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803)                                                      \
    X(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, 900)                                                  \
    X(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, 901)                                                  \
    X(CUDA_ERROR_STREAM_CAPTURE_MERGE, 902)                                                        \
    X(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, 903)                                                    \
    X(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, 904)                                                     \
    X(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, 905)                                                    \
    X(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, 906)                                                     \
    X(CUDA_ERROR_CAPTURED_EVENT, 907)                                                              \
    X(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, 908)                                                 \
    X(CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE, 910)                                                   \
    X(CUDA_ERROR_UNKNOWN, 999)

#define DRIVER_RESULT_ENUMERATOR(name, value) name = (value),
enum { DRIVER_RESULTS(DRIVER_RESULT_ENUMERATOR) };

/* The vendor's enumerations are plain integers here, since callers may pass any value. */
typedef int CUresult;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef unsigned long long CUmemGenericAllocationHandle;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUgraph_st *CUgraph;
typedef struct CUgraphExec_st *CUgraphExec;
typedef struct CUgraphNode_st *CUgraphNode;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUkern_st *CUkernel;
typedef void (*CUhostFn)(void *data);
typedef void (*CUstreamCallback)(CUstream stream, CUresult status, void *data);
typedef size_t (*CUoccupancyB2DSize)(int blockSize);

typedef struct CUuuid {
    unsigned char bytes[16];
} CUuuid;

typedef struct CUipcMemHandle {
    char reserved[64];
} CUipcMemHandle;

typedef struct CUipcEventHandle {
    char reserved[64];
} CUipcEventHandle;

#define CU_STREAM_LEGACY ((CUstream)1)
#define CU_STREAM_PER_THREAD ((CUstream)2)

#define CU_LAUNCH_PARAM_END ((void *)0)
#define CU_LAUNCH_PARAM_BUFFER_POINTER ((void *)1)
#define CU_LAUNCH_PARAM_BUFFER_SIZE ((void *)2)

enum { CU_DEVICE_CPU = -1, CU_DEVICE_INVALID = -2 };
enum { CU_STREAM_DEFAULT = 0, CU_STREAM_NON_BLOCKING = 1 };
enum { CU_EVENT_BLOCKING_SYNC = 1, CU_EVENT_DISABLE_TIMING = 2, CU_EVENT_INTERPROCESS = 4 };
enum { CU_EVENT_RECORD_DEFAULT = 0, CU_EVENT_RECORD_EXTERNAL = 1 };
enum { CU_EVENT_WAIT_EXTERNAL = 1 };
enum { CU_MEMORYTYPE_HOST = 1, CU_MEMORYTYPE_DEVICE = 2, CU_MEMORYTYPE_UNIFIED = 4 };
enum { CU_MEM_ATTACH_GLOBAL = 1, CU_MEM_ATTACH_HOST = 2, CU_MEM_ATTACH_SINGLE = 4 };
enum {
    CU_MEMHOSTALLOC_PORTABLE = 1,
    CU_MEMHOSTALLOC_DEVICEMAP = 2,
    CU_MEMHOSTALLOC_WRITECOMBINED = 4
};
enum {
    CU_MEMHOSTREGISTER_PORTABLE = 1,
    CU_MEMHOSTREGISTER_DEVICEMAP = 2,
    CU_MEMHOSTREGISTER_IOMEMORY = 4,
    CU_MEMHOSTREGISTER_READ_ONLY = 8
};
enum {
    CU_CTX_SCHED_BLOCKING_SYNC = 4,
    CU_CTX_SCHED_MASK = 7,
    CU_CTX_MAP_HOST = 8,
    CU_CTX_FLAGS_MASK = 0xff
};
enum { CU_LIMIT_STACK_SIZE = 0, CU_LIMIT_PRINTF_FIFO_SIZE = 1, CU_LIMIT_MALLOC_HEAP_SIZE = 2 };
enum { CU_FUNC_CACHE_PREFER_NONE = 0, CU_FUNC_CACHE_PREFER_EQUAL = 3 };
enum {
    CU_STREAM_WAIT_VALUE_GEQ = 0,
    CU_STREAM_WAIT_VALUE_EQ = 1,
    CU_STREAM_WAIT_VALUE_AND = 2,
    CU_STREAM_WAIT_VALUE_NOR = 3
};
enum { CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER = 1 };
enum {
    CU_STREAM_CAPTURE_MODE_GLOBAL = 0,
    CU_STREAM_CAPTURE_MODE_THREAD_LOCAL = 1,
    CU_STREAM_CAPTURE_MODE_RELAXED = 2
};
enum {
    CU_STREAM_CAPTURE_STATUS_NONE = 0,
    CU_STREAM_CAPTURE_STATUS_ACTIVE = 1,
    CU_STREAM_CAPTURE_STATUS_INVALIDATED = 2
};
enum {
    CU_MEM_ADVISE_SET_READ_MOSTLY = 1,
    CU_MEM_ADVISE_SET_PREFERRED_LOCATION = 3,
    CU_MEM_ADVISE_SET_ACCESSED_BY = 5,
    CU_MEM_ADVISE_UNSET_ACCESSED_BY = 6
};
enum {
    CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK = 1,
    CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED = 2,
    CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED = 3,
    CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED = 4
};
enum {
    CU_DEVICE_ATTRIBUTE_MAX_PITCH = 11,
    CU_DEVICE_ATTRIBUTE_PCI_BUS_ID = 33,
    CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID = 34,
    CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID = 50,
    CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH = 95,
    CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED = 102,
    CU_DEVICE_ATTRIBUTE_MAX = 148
};
enum {
    CU_POINTER_ATTRIBUTE_CONTEXT = 1,
    CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
    CU_POINTER_ATTRIBUTE_DEVICE_POINTER = 3,
    CU_POINTER_ATTRIBUTE_HOST_POINTER = 4,
    CU_POINTER_ATTRIBUTE_BUFFER_ID = 7,
    CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
    CU_POINTER_ATTRIBUTE_RANGE_START_ADDR = 11,
    CU_POINTER_ATTRIBUTE_RANGE_SIZE = 12,
    CU_POINTER_ATTRIBUTE_MAPPING_SIZE = 18,
    CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR = 19
};
enum {
    CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
    CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
    CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES = 2,
    CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
    CU_FUNC_ATTRIBUTE_NUM_REGS = 4,
    CU_FUNC_ATTRIBUTE_PTX_VERSION = 5,
    CU_FUNC_ATTRIBUTE_BINARY_VERSION = 6,
    CU_FUNC_ATTRIBUTE_CACHE_MODE_CA = 7,
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT = 9
};
enum {
    CU_JIT_INFO_LOG_BUFFER = 3,
    CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES = 4,
    CU_JIT_ERROR_LOG_BUFFER = 5,
    CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6
};
enum { CU_MEM_ALLOCATION_TYPE_PINNED = 1 };
enum { CU_MEM_HANDLE_TYPE_NONE = 0, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR = 1 };
enum { CU_MEM_LOCATION_TYPE_DEVICE = 1 };
enum { CU_MEM_ALLOC_GRANULARITY_MINIMUM = 0, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED = 1 };
enum {
    CU_MEM_ACCESS_FLAGS_PROT_NONE = 0,
    CU_MEM_ACCESS_FLAGS_PROT_READ = 1,
    CU_MEM_ACCESS_FLAGS_PROT_READWRITE = 3
};
enum { CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS = 1 };
enum {
    CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH = 1,
    CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY = 8
};
enum {
    CU_GRAPH_NODE_TYPE_KERNEL = 0,
    CU_GRAPH_NODE_TYPE_MEMCPY = 1,
    CU_GRAPH_NODE_TYPE_MEMSET = 2,
    CU_GRAPH_NODE_TYPE_HOST = 3,
    CU_GRAPH_NODE_TYPE_EMPTY = 5,
    CU_GRAPH_NODE_TYPE_WAIT_EVENT = 6,
    CU_GRAPH_NODE_TYPE_EVENT_RECORD = 7,
    CU_GRAPH_NODE_TYPE_BATCH_MEM_OP = 12
};
enum {
    CU_GRAPH_EXEC_UPDATE_SUCCESS = 0,
    CU_GRAPH_EXEC_UPDATE_ERROR = 1,
    CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED = 2,
    CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED = 3,
    CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED = 5,
    CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE = 7,
    CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED = 8
};
enum {
    CU_ACCESS_PROPERTY_NORMAL = 0,
    CU_ACCESS_PROPERTY_STREAMING = 1,
    CU_ACCESS_PROPERTY_PERSISTING = 2
};
enum { CU_SYNC_POLICY_AUTO = 1, CU_SYNC_POLICY_BLOCKING_SYNC = 4 };

/* A stream's attributes have the same numbers. */
enum {
    CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW = 1,
    CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY = 3,
    CU_LAUNCH_ATTRIBUTE_PRIORITY = 8
};

typedef struct CUaccessPolicyWindow {
    void *base_ptr;
    size_t num_bytes;
    float hitRatio;
    int hitProp;
    int missProp;
} CUaccessPolicyWindow;

typedef union CUstreamAttrValue {
    char pad[64];
    CUaccessPolicyWindow accessPolicyWindow;
    int syncPolicy;
    int priority;
} CUstreamAttrValue;

typedef struct CUlaunchAttribute {
    int id;
    /* The vendor has a union of 64 bytes, of which only this member is simulated. */
    __attribute__((aligned(8))) int priority;
    char padding[60];
} CUlaunchAttribute;

typedef struct CUlaunchConfig {
    unsigned gridDimX;
    unsigned gridDimY;
    unsigned gridDimZ;
    unsigned blockDimX;
    unsigned blockDimY;
    unsigned blockDimZ;
    unsigned sharedMemBytes;
    CUstream hStream;
    CUlaunchAttribute *attrs;
    unsigned numAttrs;
} CUlaunchConfig;

typedef struct CUDA_KERNEL_NODE_PARAMS {
    CUfunction func;
    unsigned gridDimX;
    unsigned gridDimY;
    unsigned gridDimZ;
    unsigned blockDimX;
    unsigned blockDimY;
    unsigned blockDimZ;
    unsigned sharedMemBytes;
    void **kernelParams;
    void **extra;
    CUkernel kern;
    CUcontext ctx;
} CUDA_KERNEL_NODE_PARAMS;

typedef struct CUDA_MEMSET_NODE_PARAMS {
    CUdeviceptr dst;
    size_t pitch;
    unsigned value;
    unsigned elementSize;
    size_t width;
    size_t height;
} CUDA_MEMSET_NODE_PARAMS;

typedef struct CUDA_HOST_NODE_PARAMS {
    CUhostFn fn;
    void *userData;
} CUDA_HOST_NODE_PARAMS;

typedef struct CUgraphExecUpdateResultInfo {
    int result;
    CUgraphNode errorNode;
    CUgraphNode errorFromNode;
} CUgraphExecUpdateResultInfo;

typedef struct CUmemLocation {
    int type;
    int id;
} CUmemLocation;

typedef struct CUmemAllocationProp {
    int type;
    int requestedHandleTypes;
    CUmemLocation location;
    void *win32HandleMetaData;
    unsigned char allocFlags[8];
} CUmemAllocationProp;

typedef struct CUmemAccessDesc {
    CUmemLocation location;
    int flags;
} CUmemAccessDesc;

/* The vendor spells out each field twice, with src and dst before it. The layout is the same. */
typedef struct CopySide2D {
    size_t xInBytes;
    size_t y;
    int memoryType;
    const void *host;
    CUdeviceptr device;
    void *array;
    size_t pitch;
} CopySide2D;

typedef struct CUDA_MEMCPY2D {
    CopySide2D src;
    CopySide2D dst;
    size_t widthInBytes;
    size_t height;
} CUDA_MEMCPY2D;

typedef struct CopySide3D {
    size_t xInBytes;
    size_t y;
    size_t z;
    size_t levelOfDetail;
    int memoryType;
    const void *host;
    CUdeviceptr device;
    void *array;
    void *reserved;
    size_t pitch;
    size_t height;
} CopySide3D;

typedef struct CUDA_MEMCPY3D {
    CopySide3D src;
    CopySide3D dst;
    size_t widthInBytes;
    size_t height;
    size_t depth;
} CUDA_MEMCPY3D;

/* Each entry point's exported name and parameters. All return CUresult. */
#define DRIVER_ENTRY_POINTS(X)                                                                     \
    X(cuInit, unsigned)                                                                            \
    X(cuDriverGetVersion, int *)                                                                   \
    X(cuGetErrorName, CUresult, const char **)                                                     \
    X(cuDeviceGet, CUdevice *, int)                                                                \
    X(cuDeviceGetCount, int *)                                                                     \
    X(cuDeviceGetName, char *, int, CUdevice)                                                      \
    X(cuDeviceTotalMem_v2, size_t *, CUdevice)                                                     \
    X(cuDeviceGetAttribute, int *, int, CUdevice)                                                  \
    X(cuDeviceGetPCIBusId, char *, int, CUdevice)                                                  \
    X(cuDeviceGetUuid, CUuuid *, CUdevice)                                                         \
    X(cuDeviceGetUuid_v2, CUuuid *, CUdevice)                                                      \
    X(cuDeviceCanAccessPeer, int *, CUdevice, CUdevice)                                            \
    X(cuDeviceGetP2PAttribute, int *, int, CUdevice, CUdevice)                                     \
    X(cuDevicePrimaryCtxRetain, CUcontext *, CUdevice)                                             \
    X(cuDevicePrimaryCtxRelease_v2, CUdevice)                                                      \
    X(cuDevicePrimaryCtxReset_v2, CUdevice)                                                        \
    X(cuDevicePrimaryCtxGetState, CUdevice, unsigned *, int *)                                     \
    X(cuDevicePrimaryCtxSetFlags_v2, CUdevice, unsigned)                                           \
    X(cuCtxCreate_v2, CUcontext *, unsigned, CUdevice)                                             \
    X(cuCtxDestroy_v2, CUcontext)                                                                  \
    X(cuCtxGetCurrent, CUcontext *)                                                                \
    X(cuCtxSetCurrent, CUcontext)                                                                  \
    X(cuCtxPushCurrent_v2, CUcontext)                                                              \
    X(cuCtxPopCurrent_v2, CUcontext *)                                                             \
    X(cuCtxGetId, CUcontext, unsigned long long *)                                                 \
    X(cuCtxGetDevice, CUdevice *)                                                                  \
    X(cuCtxGetFlags, unsigned *)                                                                   \
    X(cuCtxSynchronize, void)                                                                      \
    X(cuCtxGetLimit, size_t *, int)                                                                \
    X(cuCtxSetLimit, int, size_t)                                                                  \
    X(cuCtxGetCacheConfig, int *)                                                                  \
    X(cuCtxSetCacheConfig, int)                                                                    \
    X(cuCtxResetPersistingL2Cache, void)                                                           \
    X(cuCtxGetStreamPriorityRange, int *, int *)                                                   \
    X(cuCtxEnablePeerAccess, CUcontext, unsigned)                                                  \
    X(cuCtxDisablePeerAccess, CUcontext)                                                           \
    X(cuProfilerStart, void)                                                                       \
    X(cuProfilerStop, void)                                                                        \
    X(cuMemGetInfo_v2, size_t *, size_t *)                                                         \
    X(cuMemAlloc_v2, CUdeviceptr *, size_t)                                                        \
    X(cuMemAllocManaged, CUdeviceptr *, size_t, unsigned)                                          \
    X(cuMemFree_v2, CUdeviceptr)                                                                   \
    X(cuMemGetAddressRange_v2, CUdeviceptr *, size_t *, CUdeviceptr)                               \
    X(cuMemHostAlloc, void **, size_t, unsigned)                                                   \
    X(cuMemFreeHost, void *)                                                                       \
    X(cuMemHostRegister_v2, void *, size_t, unsigned)                                              \
    X(cuMemHostUnregister, void *)                                                                 \
    X(cuMemHostGetDevicePointer_v2, CUdeviceptr *, void *, unsigned)                               \
    X(cuMemPrefetchAsync, CUdeviceptr, size_t, CUdevice, CUstream)                                 \
    X(cuMemAdvise, CUdeviceptr, size_t, int, CUdevice)                                             \
    X(cuMemGetAllocationGranularity, size_t *, const CUmemAllocationProp *, int)                   \
    X(cuMemAddressReserve, CUdeviceptr *, size_t, size_t, CUdeviceptr, unsigned long long)         \
    X(cuMemAddressFree, CUdeviceptr, size_t)                                                       \
    X(cuMemCreate, CUmemGenericAllocationHandle *, size_t, const CUmemAllocationProp *,            \
      unsigned long long)                                                                          \
    X(cuMemRelease, CUmemGenericAllocationHandle)                                                  \
    X(cuMemGetAllocationPropertiesFromHandle, CUmemAllocationProp *, CUmemGenericAllocationHandle) \
    X(cuMemMap, CUdeviceptr, size_t, size_t, CUmemGenericAllocationHandle, unsigned long long)     \
    X(cuMemUnmap, CUdeviceptr, size_t)                                                             \
    X(cuMemSetAccess, CUdeviceptr, size_t, const CUmemAccessDesc *, size_t)                        \
    X(cuIpcGetMemHandle, CUipcMemHandle *, CUdeviceptr)                                            \
    X(cuIpcOpenMemHandle_v2, CUdeviceptr *, CUipcMemHandle, unsigned)                              \
    X(cuIpcCloseMemHandle, CUdeviceptr)                                                            \
    X(cuIpcGetEventHandle, CUipcEventHandle *, CUevent)                                            \
    X(cuIpcOpenEventHandle, CUevent *, CUipcEventHandle)                                           \
    X(cuPointerGetAttribute, void *, int, CUdeviceptr)                                             \
    X(cuPointerGetAttributes, unsigned, int *, void **, CUdeviceptr)                               \
    X(cuMemcpyHtoD_v2, CUdeviceptr, const void *, size_t)                                          \
    X(cuMemcpyDtoH_v2, void *, CUdeviceptr, size_t)                                                \
    X(cuMemcpyAsync, CUdeviceptr, CUdeviceptr, size_t, CUstream)                                   \
    X(cuMemcpyHtoDAsync_v2, CUdeviceptr, const void *, size_t, CUstream)                           \
    X(cuMemcpyDtoHAsync_v2, void *, CUdeviceptr, size_t, CUstream)                                 \
    X(cuMemcpyDtoDAsync_v2, CUdeviceptr, CUdeviceptr, size_t, CUstream)                            \
    X(cuMemcpyPeerAsync, CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, size_t, CUstream)         \
    X(cuMemcpy2DAsync_v2, const CUDA_MEMCPY2D *, CUstream)                                         \
    X(cuMemcpy3DAsync_v2, const CUDA_MEMCPY3D *, CUstream)                                         \
    X(cuMemsetD8Async, CUdeviceptr, unsigned char, size_t, CUstream)                               \
    X(cuMemsetD16Async, CUdeviceptr, unsigned short, size_t, CUstream)                             \
    X(cuMemsetD32Async, CUdeviceptr, unsigned, size_t, CUstream)                                   \
    X(cuMemsetD2D8Async, CUdeviceptr, size_t, unsigned char, size_t, size_t, CUstream)             \
    X(cuMemsetD2D16Async, CUdeviceptr, size_t, unsigned short, size_t, size_t, CUstream)           \
    X(cuMemsetD2D32Async, CUdeviceptr, size_t, unsigned, size_t, size_t, CUstream)                 \
    X(cuStreamCreate, CUstream *, unsigned)                                                        \
    X(cuStreamCreateWithPriority, CUstream *, unsigned, int)                                       \
    X(cuStreamDestroy_v2, CUstream)                                                                \
    X(cuStreamSynchronize, CUstream)                                                               \
    X(cuStreamQuery, CUstream)                                                                     \
    X(cuStreamWaitEvent, CUstream, CUevent, unsigned)                                              \
    X(cuStreamGetCtx, CUstream, CUcontext *)                                                       \
    X(cuStreamGetFlags, CUstream, unsigned *)                                                      \
    X(cuStreamGetPriority, CUstream, int *)                                                        \
    X(cuStreamGetAttribute, CUstream, int, CUstreamAttrValue *)                                    \
    X(cuStreamSetAttribute, CUstream, int, const CUstreamAttrValue *)                              \
    X(cuStreamAttachMemAsync, CUstream, CUdeviceptr, size_t, unsigned)                             \
    X(cuLaunchHostFunc, CUstream, CUhostFn, void *)                                                \
    X(cuStreamAddCallback, CUstream, CUstreamCallback, void *, unsigned)                           \
    X(cuStreamWriteValue64_v2, CUstream, CUdeviceptr, uint64_t, unsigned)                          \
    X(cuStreamWaitValue64_v2, CUstream, CUdeviceptr, uint64_t, unsigned)                           \
    X(cuEventCreate, CUevent *, unsigned)                                                          \
    X(cuEventDestroy_v2, CUevent)                                                                  \
    X(cuEventRecord, CUevent, CUstream)                                                            \
    X(cuEventRecordWithFlags, CUevent, CUstream, unsigned)                                         \
    X(cuEventQuery, CUevent)                                                                       \
    X(cuEventSynchronize, CUevent)                                                                 \
    X(cuEventElapsedTime, float *, CUevent, CUevent)                                               \
    X(cuModuleLoadData, CUmodule *, const void *)                                                  \
    X(cuModuleLoadDataEx, CUmodule *, const void *, unsigned, int *, void **)                      \
    X(cuModuleUnload, CUmodule)                                                                    \
    X(cuModuleGetFunction, CUfunction *, CUmodule, const char *)                                   \
    X(cuModuleGetGlobal_v2, CUdeviceptr *, size_t *, CUmodule, const char *)                       \
    X(cuFuncGetAttribute, int *, int, CUfunction)                                                  \
    X(cuFuncGetParamInfo, CUfunction, size_t, size_t *, size_t *)                                  \
    X(cuFuncSetAttribute, CUfunction, int, int)                                                    \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor, int *, CUfunction, int, size_t)                 \
    X(cuOccupancyMaxPotentialBlockSize, int *, int *, CUfunction, CUoccupancyB2DSize, size_t, int) \
    X(cuLaunchKernel, CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,      \
      unsigned, CUstream, void **, void **)                                                        \
    X(cuLaunchKernelEx, const CUlaunchConfig *, CUfunction, void **, void **)                      \
    X(cuLaunchCooperativeKernel, CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned,     \
      unsigned, unsigned, CUstream, void **)                                                       \
    X(cuStreamBeginCapture_v2, CUstream, int)                                                      \
    X(cuStreamEndCapture, CUstream, CUgraph *)                                                     \
    X(cuStreamIsCapturing, CUstream, int *)                                                        \
    X(cuStreamGetCaptureInfo_v2, CUstream, int *, uint64_t *, CUgraph *, const CUgraphNode **,     \
      size_t *)                                                                                    \
    X(cuThreadExchangeStreamCaptureMode, int *)                                                    \
    X(cuGraphCreate, CUgraph *, unsigned)                                                          \
    X(cuGraphAddEmptyNode, CUgraphNode *, CUgraph, const CUgraphNode *, size_t)                    \
    X(cuGraphAddKernelNode_v2, CUgraphNode *, CUgraph, const CUgraphNode *, size_t,                \
      const CUDA_KERNEL_NODE_PARAMS *)                                                             \
    X(cuGraphAddMemcpyNode, CUgraphNode *, CUgraph, const CUgraphNode *, size_t,                   \
      const CUDA_MEMCPY3D *, CUcontext)                                                            \
    X(cuGraphAddMemsetNode, CUgraphNode *, CUgraph, const CUgraphNode *, size_t,                   \
      const CUDA_MEMSET_NODE_PARAMS *, CUcontext)                                                  \
    X(cuGraphAddHostNode, CUgraphNode *, CUgraph, const CUgraphNode *, size_t,                     \
      const CUDA_HOST_NODE_PARAMS *)                                                               \
    X(cuGraphClone, CUgraph *, CUgraph)                                                            \
    X(cuGraphGetNodes, CUgraph, CUgraphNode *, size_t *)                                           \
    X(cuGraphNodeGetType, CUgraphNode, int *)                                                      \
    X(cuGraphKernelNodeGetParams_v2, CUgraphNode, CUDA_KERNEL_NODE_PARAMS *)                       \
    X(cuGraphKernelNodeSetParams_v2, CUgraphNode, const CUDA_KERNEL_NODE_PARAMS *)                 \
    X(cuGraphInstantiateWithFlags, CUgraphExec *, CUgraph, unsigned long long)                     \
    X(cuGraphLaunch, CUgraphExec, CUstream)                                                        \
    X(cuGraphUpload, CUgraphExec, CUstream)                                                        \
    X(cuGraphExecKernelNodeSetParams_v2, CUgraphExec, CUgraphNode,                                 \
      const CUDA_KERNEL_NODE_PARAMS *)                                                             \
    X(cuGraphExecMemcpyNodeSetParams, CUgraphExec, CUgraphNode, const CUDA_MEMCPY3D *, CUcontext)  \
    X(cuGraphExecMemsetNodeSetParams, CUgraphExec, CUgraphNode, const CUDA_MEMSET_NODE_PARAMS *,   \
      CUcontext)                                                                                   \
    X(cuGraphExecHostNodeSetParams, CUgraphExec, CUgraphNode, const CUDA_HOST_NODE_PARAMS *)       \
    X(cuGraphExecUpdate_v2, CUgraphExec, CUgraph, CUgraphExecUpdateResultInfo *)                   \
    X(cuGraphExecDestroy, CUgraphExec)                                                             \
    X(cuGraphDestroy, CUgraph)

#endif
