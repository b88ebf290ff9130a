/* The properties and attributes of devices. None of these calls opens a context. */
#ifndef GPUABI_PROPERTIES_H
#define GPUABI_PROPERTIES_H

#include "errors.h"

/** An identifier that is unique to a GPU. */
typedef struct gpuUUID_t {
    char bytes[16]; /**< Binary, with no terminator. */
} gpuUUID_t;

/** Who may use a device. */
typedef enum gpuComputeMode GPUABI_ENUM_BASE {
    gpuComputeModeDefault = 0,         /**< Anyone. */
    gpuComputeModeExclusive = 1,       /**< One thread. */
    gpuComputeModeProhibited = 2,      /**< No one. */
    gpuComputeModeExclusiveProcess = 3 /**< One process. */
} gpuComputeMode;

/** A device's properties, in 1,024 bytes. A field that the vendor does not report is 0. */
typedef struct gpuDeviceProp {
    char name[256];                    /**< The product's name. */
    gpuUUID_t uuid;                    /**< As from gpuDeviceGetUuid. */
    char luid[8];                      /**< Zero: it has a meaning on Windows only. */
    unsigned int luidDeviceNodeMask;   /**< Zero: it has a meaning on Windows only. */
    size_t totalGlobalMem;             /**< Bytes of device memory. */
    size_t sharedMemPerBlock;          /**< Bytes of shared memory that a block may use. */
    int regsPerBlock;                  /**< 32-bit registers that a block may use. */
    int warpSize;                      /**< Threads in a warp or wavefront. */
    size_t memPitch;                   /**< The vendor's largest pitch, in bytes. */
    int maxThreadsPerBlock;            /**< Most threads in a block. */
    int maxThreadsDim[3];              /**< The largest block, by dimension. */
    int maxGridSize[3];                /**< The largest grid, by dimension. */
    int clockRate;                     /**< Peak core clock, in kHz. */
    size_t totalConstMem;              /**< Bytes of constant memory. */
    int major;                         /**< The vendor's architecture number; 0 on host devices. */
    int minor;                         /**< Its minor part. */
    int deviceOverlap;                 /**< Whether copies and kernels can overlap. */
    int multiProcessorCount;           /**< Multiprocessors or compute units. */
    int kernelExecTimeoutEnabled;      /**< Whether kernels have a time limit. */
    int integrated;                    /**< Whether the device shares the host's memory. */
    int canMapHostMemory;              /**< Whether kernels can use pinned memory. */
    int computeMode;                   /**< A gpuComputeMode. */
    int concurrentKernels;             /**< Whether kernels can overlap. */
    int ECCEnabled;                    /**< Whether memory errors are corrected. */
    int pciBusID;                      /**< PCI bus. */
    int pciDeviceID;                   /**< PCI slot. */
    int pciDomainID;                   /**< PCI domain. */
    int tccDriver;                     /**< Whether the Windows TCC driver is in use. */
    int asyncEngineCount;              /**< Copy engines. */
    int unifiedAddressing;             /**< Whether host and device share one address space. */
    int memoryClockRate;               /**< Peak memory clock, in kHz. */
    int memoryBusWidth;                /**< Width of the memory bus, in bits. */
    int l2CacheSize;                   /**< Bytes of L2 cache. */
    int persistingL2CacheMaxSize;      /**< Most bytes of L2 for persisting lines. */
    int maxThreadsPerMultiProcessor;   /**< Most resident threads on a multiprocessor. */
    int streamPrioritiesSupported;     /**< Whether streams have priorities. */
    int globalL1CacheSupported;        /**< Whether L1 can cache global memory. */
    int localL1CacheSupported;         /**< Whether L1 can cache local memory. */
    size_t sharedMemPerMultiprocessor; /**< Bytes of shared memory on a multiprocessor. */
    int regsPerMultiprocessor;         /**< 32-bit registers on a multiprocessor. */
    int managedMemory;                 /**< Whether managed memory can be allocated. */
    int isMultiGpuBoard;               /**< Whether the board has several GPUs. */
    int multiGpuBoardGroupID;          /**< The same for all GPUs of one board. */
    int hostNativeAtomicSupported;     /**< Whether the link to the host has atomics. */
    int singleToDoublePrecisionPerfRatio; /**< Speed of float over that of double. */
    int pageableMemoryAccess;             /**< Whether kernels can use pageable memory. */
    int concurrentManagedAccess;    /**< Whether CPU and device share managed memory at once. */
    int computePreemptionSupported; /**< Whether kernels can be preempted. */
    int canUseHostPointerForRegisteredMem; /**< Whether registered memory keeps its address. */
    int cooperativeLaunch;                 /**< Whether cooperative launches work. */
    int cooperativeMultiDeviceLaunch;      /**< Whether they work across devices. */
    size_t sharedMemPerBlockOptin;         /**< Bytes of shared memory that a block may ask for. */
    int pageableMemoryAccessUsesHostPageTables; /**< Whether the device walks the host's tables. */
    int directManagedMemAccessFromHost;    /**< Whether the CPU reads managed memory in place. */
    int maxBlocksPerMultiProcessor;        /**< Most resident blocks on a multiprocessor. */
    int accessPolicyMaxWindowSize;         /**< Most bytes in an access policy window. */
    size_t reservedSharedMemPerBlock;      /**< Bytes of shared memory that the driver keeps. */
    int hostRegisterSupported;             /**< Whether gpuHostRegister works. */
    int sparseCudaArraySupported;          /**< Whether the vendor has sparse arrays. */
    int hostRegisterReadOnlySupported;     /**< Whether gpuHostRegisterReadOnly works. */
    int timelineSemaphoreInteropSupported; /**< Whether timeline semaphores can be imported. */
    int memoryPoolsSupported;              /**< Whether the vendor has memory pools. */
    int gpuDirectRDMASupported;            /**< Whether other devices can use GPUDirect RDMA. */
    unsigned int gpuDirectRDMAFlushWritesOptions; /**< The vendor's mask of ways to flush RDMA. */
    int gpuDirectRDMAWritesOrdering; /**< The vendor's scope in which RDMA is ordered. */
    unsigned int memoryPoolSupportedHandleTypes; /**< The vendor's mask of pool handle types. */
    int deferredMappingCudaArraySupported;       /**< Whether arrays can be mapped later. */
    int ipcEventSupported;                       /**< Whether processes can share events. */
    int clusterLaunch;                           /**< Whether blocks can be launched in clusters. */
    int unifiedFunctionPointers;                 /**< Whether function pointers are unified. */
    char gcnArchName[256];        /**< AMD's target, such as "gfx90a:xnack-"; else empty. */
    int maxTexture1D;             /**< The vendor's limit for a texture of one dimension. */
    size_t textureAlignment;      /**< The alignment of a texture, in bytes. */
    size_t texturePitchAlignment; /**< The alignment of a texture's pitch. */
    size_t surfaceAlignment;      /**< The alignment of a surface. */
    int maxTexture2D[2];          /**< The limits for two dimensions. */
    int maxTexture3D[3];          /**< The limits for three. */
    int maxTexture1DLayered[2];   /**< The limits for one dimension and layers. */
    int maxTexture2DLayered[3];   /**< The limits for two dimensions and layers. */
    int reserved[26];             /**< Zero. A later release may put fields here. */
} gpuDeviceProp;

/** One property of a device, in the units of its field in gpuDeviceProp. */
typedef enum gpuDeviceAttr GPUABI_ENUM_BASE {
    gpuDevAttrMaxThreadsPerBlock = 1,
    gpuDevAttrMaxBlockDimX = 2,
    gpuDevAttrMaxBlockDimY = 3,
    gpuDevAttrMaxBlockDimZ = 4,
    gpuDevAttrMaxGridDimX = 5,
    gpuDevAttrMaxGridDimY = 6,
    gpuDevAttrMaxGridDimZ = 7,
    gpuDevAttrMaxSharedMemoryPerBlock = 8,
    gpuDevAttrTotalConstantMemory = 9,
    gpuDevAttrWarpSize = 10,
    gpuDevAttrMaxPitch = 11,
    gpuDevAttrMaxRegistersPerBlock = 12,
    gpuDevAttrClockRate = 13,
    gpuDevAttrTextureAlignment = 14,
    gpuDevAttrGpuOverlap = 15,
    gpuDevAttrMultiProcessorCount = 16,
    gpuDevAttrKernelExecTimeout = 17,
    gpuDevAttrIntegrated = 18,
    gpuDevAttrCanMapHostMemory = 19,
    gpuDevAttrComputeMode = 20,
    gpuDevAttrMaxTexture1DWidth = 21,
    gpuDevAttrMaxTexture2DWidth = 22,
    gpuDevAttrMaxTexture2DHeight = 23,
    gpuDevAttrMaxTexture3DWidth = 24,
    gpuDevAttrMaxTexture3DHeight = 25,
    gpuDevAttrMaxTexture3DDepth = 26,
    gpuDevAttrMaxTexture2DLayeredWidth = 27,
    gpuDevAttrMaxTexture2DLayeredHeight = 28,
    gpuDevAttrMaxTexture2DLayeredLayers = 29,
    gpuDevAttrSurfaceAlignment = 30,
    gpuDevAttrConcurrentKernels = 31,
    gpuDevAttrEccEnabled = 32,
    gpuDevAttrPciBusId = 33,
    gpuDevAttrPciDeviceId = 34,
    gpuDevAttrTccDriver = 35,
    gpuDevAttrMemoryClockRate = 36,
    gpuDevAttrGlobalMemoryBusWidth = 37,
    gpuDevAttrL2CacheSize = 38,
    gpuDevAttrMaxThreadsPerMultiProcessor = 39,
    gpuDevAttrAsyncEngineCount = 40,
    gpuDevAttrUnifiedAddressing = 41,
    gpuDevAttrMaxTexture1DLayeredWidth = 42,
    gpuDevAttrMaxTexture1DLayeredLayers = 43,
    gpuDevAttrMaxTexture2DGatherWidth = 45,
    gpuDevAttrMaxTexture2DGatherHeight = 46,
    gpuDevAttrMaxTexture3DWidthAlt = 47,
    gpuDevAttrMaxTexture3DHeightAlt = 48,
    gpuDevAttrMaxTexture3DDepthAlt = 49,
    gpuDevAttrPciDomainId = 50,
    gpuDevAttrTexturePitchAlignment = 51,
    gpuDevAttrMaxTextureCubemapWidth = 52,
    gpuDevAttrMaxTextureCubemapLayeredWidth = 53,
    gpuDevAttrMaxTextureCubemapLayeredLayers = 54,
    gpuDevAttrMaxSurface1DWidth = 55,
    gpuDevAttrMaxSurface2DWidth = 56,
    gpuDevAttrMaxSurface2DHeight = 57,
    gpuDevAttrMaxSurface3DWidth = 58,
    gpuDevAttrMaxSurface3DHeight = 59,
    gpuDevAttrMaxSurface3DDepth = 60,
    gpuDevAttrMaxSurface1DLayeredWidth = 61,
    gpuDevAttrMaxSurface1DLayeredLayers = 62,
    gpuDevAttrMaxSurface2DLayeredWidth = 63,
    gpuDevAttrMaxSurface2DLayeredHeight = 64,
    gpuDevAttrMaxSurface2DLayeredLayers = 65,
    gpuDevAttrMaxSurfaceCubemapWidth = 66,
    gpuDevAttrMaxSurfaceCubemapLayeredWidth = 67,
    gpuDevAttrMaxSurfaceCubemapLayeredLayers = 68,
    gpuDevAttrMaxTexture1DLinearWidth = 69,
    gpuDevAttrMaxTexture2DLinearWidth = 70,
    gpuDevAttrMaxTexture2DLinearHeight = 71,
    gpuDevAttrMaxTexture2DLinearPitch = 72,
    gpuDevAttrMaxTexture2DMipmappedWidth = 73,
    gpuDevAttrMaxTexture2DMipmappedHeight = 74,
    gpuDevAttrComputeCapabilityMajor = 75,
    gpuDevAttrComputeCapabilityMinor = 76,
    gpuDevAttrMaxTexture1DMipmappedWidth = 77,
    gpuDevAttrStreamPrioritiesSupported = 78,
    gpuDevAttrGlobalL1CacheSupported = 79,
    gpuDevAttrLocalL1CacheSupported = 80,
    gpuDevAttrMaxSharedMemoryPerMultiprocessor = 81,
    gpuDevAttrMaxRegistersPerMultiprocessor = 82,
    gpuDevAttrManagedMemory = 83,
    gpuDevAttrIsMultiGpuBoard = 84,
    gpuDevAttrMultiGpuBoardGroupID = 85,
    gpuDevAttrHostNativeAtomicSupported = 86,
    gpuDevAttrSingleToDoublePrecisionPerfRatio = 87,
    gpuDevAttrPageableMemoryAccess = 88,
    gpuDevAttrConcurrentManagedAccess = 89,
    gpuDevAttrComputePreemptionSupported = 90,
    gpuDevAttrCanUseHostPointerForRegisteredMem = 91,
    gpuDevAttrCooperativeLaunch = 95,
    gpuDevAttrCooperativeMultiDeviceLaunch = 96,
    gpuDevAttrMaxSharedMemoryPerBlockOptin = 97,
    gpuDevAttrCanFlushRemoteWrites = 98,
    gpuDevAttrHostRegisterSupported = 99,
    gpuDevAttrPageableMemoryAccessUsesHostPageTables = 100,
    gpuDevAttrDirectManagedMemAccessFromHost = 101,
    gpuDevAttrVirtualMemoryManagementSupported = 102,
    gpuDevAttrMaxBlocksPerMultiprocessor = 106,
    gpuDevAttrGenericCompressionSupported = 107,
    gpuDevAttrMaxPersistingL2CacheSize = 108,
    gpuDevAttrMaxAccessPolicyWindowSize = 109,
    gpuDevAttrReservedSharedMemoryPerBlock = 111,
    gpuDevAttrSparseCudaArraySupported = 112,
    gpuDevAttrHostRegisterReadOnlySupported = 113,
    gpuDevAttrTimelineSemaphoreInteropSupported = 114,
    gpuDevAttrMemoryPoolsSupported = 115,
    gpuDevAttrGPUDirectRDMASupported = 116,
    gpuDevAttrGPUDirectRDMAFlushWritesOptions = 117,
    gpuDevAttrGPUDirectRDMAWritesOrdering = 118,
    gpuDevAttrMemoryPoolSupportedHandleTypes = 119,
    gpuDevAttrClusterLaunch = 120,
    gpuDevAttrDeferredMappingCudaArraySupported = 121,
    gpuDevAttrIpcEventSupport = 125,
    gpuDevAttrMemSyncDomainCount = 126,
    gpuDevAttrUnifiedFunctionPointers = 129,
    gpuDevAttrMaxTimelineSemaphoreInteropSupported = gpuDevAttrTimelineSemaphoreInteropSupported
} gpuDeviceAttr;

GPUABI_BEGIN_DECLS

/**
 * Get all properties of a device.
 *
 * The struct has the fields of CUDA 12.0's `cudaDeviceProp`, except those about textures and
 * surfaces, so its layout is not the vendor's. For a single value, gpuDeviceGetAttribute is
 * cheaper.
 *
 * @param[out] prop The properties.
 * @param[in] device The device.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @blocking Never waits.
 * @backends The devices of a split GPU all have that GPU's name, UUID and PCI address.
 * @twin cudaGetDeviceProperties, hipGetDeviceProperties
 * @see gpuDeviceGetAttribute, gpuDeviceGetName, gpuDeviceGetBackend
 * @since 1.0
 */
GPUABI_API gpuError_t gpuGetDeviceProperties(gpuDeviceProp *prop, int device);

/**
 * Get one property of a device.
 *
 * Every number in gpuDeviceProp has an attribute, with two exceptions. `totalGlobalMem` is too
 * large for an `int`, so get it from gpuDeviceTotalMem. `luidDeviceNodeMask` is always 0.
 *
 * @param[out] value The property, or 0 if the vendor does not report it.
 * @param[in] attr Which property.
 * @param[in] device The device.
 * @retval gpuErrorInvalidValue `attr` is not a value of gpuDeviceAttr.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @blocking Never waits.
 * @twin cudaDeviceGetAttribute, hipDeviceGetAttribute
 * @see gpuGetDeviceProperties, gpuDeviceGetP2PAttribute
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDeviceGetAttribute(int *value, gpuDeviceAttr attr, int device);

/**
 * Get a device's product name.
 *
 * @param[out] name The name, truncated if necessary and always null-terminated.
 * @param[in] length The size of `name`. 256 bytes hold any name.
 * @param[in] device The device.
 * @retval gpuErrorInvalidValue `length` is not positive.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @blocking Never waits.
 * @twin cuDeviceGetName, hipDeviceGetName
 * @see gpuGetDeviceProperties
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDeviceGetName(char *name, int length, int device);

/**
 * Get the size of a device's memory.
 *
 * @param[out] bytes The size.
 * @param[in] device The device.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @blocking Never waits.
 * @backends Each host device reports the machine's RAM.
 * @twin cuDeviceTotalMem, hipDeviceTotalMem
 * @see gpuMemGetInfo
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDeviceTotalMem(size_t *bytes, int device);

/**
 * Get a device's PCI address.
 *
 * @param[out] pciBusId The address, such as "0000:3b:00.0", truncated if necessary and always
 *     null-terminated.
 * @param[in] length The size of `pciBusId`.
 * @param[in] device The device.
 * @retval gpuErrorInvalidValue `length` is not positive.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @blocking Never waits.
 * @backends The devices of a split GPU share its address.
 * @twin cudaDeviceGetPCIBusId, hipDeviceGetPCIBusId
 * @see gpuDeviceGetUuid
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDeviceGetPCIBusId(char *pciBusId, int length, int device);

/**
 * Get a device's unique identifier.
 *
 * Unlike the device's number, it does not depend on which devices a process can see.
 *
 * @param[out] uuid The identifier.
 * @param[in] device The device.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @blocking Never waits.
 * @backends The devices of a split GPU share its identifier. AMD GPUs that have no unique id all
 *     report the identifier "XX", so use gpuDeviceGetPCIBusId to tell those apart.
 * @twin cuDeviceGetUuid, hipDeviceGetUuid
 * @see gpuDeviceGetPCIBusId
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDeviceGetUuid(gpuUUID_t *uuid, int device);

GPUABI_END_DECLS

#endif
