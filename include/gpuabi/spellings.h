/* HIP's names where they differ from CUDA's, so that porting from HIP is only a rename too. */
#ifndef GPUABI_SPELLINGS_H
#define GPUABI_SPELLINGS_H

#include "devices.h"
#include "graph_updates.h"
#include "kernels.h"
#include "memory.h"
#include "properties.h"

typedef int gpuDevice_t;
typedef void *gpuDeviceptr_t;
typedef gpuDeviceAttr gpuDeviceAttribute_t;
typedef gpuDeviceProp gpuDeviceProp_t;
typedef gpuFuncCache gpuFuncCache_t;
typedef gpuFuncAttribute gpuFunction_attribute;
typedef gpuLimit gpuLimit_t;
typedef gpuPointerAttributes gpuPointerAttribute_t;
typedef gpuUUID_t gpuUUID;

#define gpuHostMallocDefault gpuHostAllocDefault
#define gpuHostMallocPortable gpuHostAllocPortable
#define gpuHostMallocMapped gpuHostAllocMapped
#define gpuHostMallocWriteCombined gpuHostAllocWriteCombined

#define gpuDeviceAttributeAccessPolicyMaxWindowSize gpuDevAttrMaxAccessPolicyWindowSize
#define gpuDeviceAttributeAsyncEngineCount gpuDevAttrAsyncEngineCount
#define gpuDeviceAttributeCanMapHostMemory gpuDevAttrCanMapHostMemory
#define gpuDeviceAttributeCanUseHostPointerForRegisteredMem                                        \
    gpuDevAttrCanUseHostPointerForRegisteredMem
#define gpuDeviceAttributeClockRate gpuDevAttrClockRate
#define gpuDeviceAttributeComputeCapabilityMajor gpuDevAttrComputeCapabilityMajor
#define gpuDeviceAttributeComputeCapabilityMinor gpuDevAttrComputeCapabilityMinor
#define gpuDeviceAttributeComputeMode gpuDevAttrComputeMode
#define gpuDeviceAttributeComputePreemptionSupported gpuDevAttrComputePreemptionSupported
#define gpuDeviceAttributeConcurrentKernels gpuDevAttrConcurrentKernels
#define gpuDeviceAttributeConcurrentManagedAccess gpuDevAttrConcurrentManagedAccess
#define gpuDeviceAttributeCooperativeLaunch gpuDevAttrCooperativeLaunch
#define gpuDeviceAttributeCooperativeMultiDeviceLaunch gpuDevAttrCooperativeMultiDeviceLaunch
#define gpuDeviceAttributeDeviceOverlap gpuDevAttrGpuOverlap
#define gpuDeviceAttributeDirectManagedMemAccessFromHost gpuDevAttrDirectManagedMemAccessFromHost
#define gpuDeviceAttributeEccEnabled gpuDevAttrEccEnabled
#define gpuDeviceAttributeGlobalL1CacheSupported gpuDevAttrGlobalL1CacheSupported
#define gpuDeviceAttributeHostNativeAtomicSupported gpuDevAttrHostNativeAtomicSupported
#define gpuDeviceAttributeHostRegisterSupported gpuDevAttrHostRegisterSupported
#define gpuDeviceAttributeIntegrated gpuDevAttrIntegrated
#define gpuDeviceAttributeIsMultiGpuBoard gpuDevAttrIsMultiGpuBoard
#define gpuDeviceAttributeKernelExecTimeout gpuDevAttrKernelExecTimeout
#define gpuDeviceAttributeL2CacheSize gpuDevAttrL2CacheSize
#define gpuDeviceAttributeLocalL1CacheSupported gpuDevAttrLocalL1CacheSupported
#define gpuDeviceAttributeManagedMemory gpuDevAttrManagedMemory
#define gpuDeviceAttributeMaxBlockDimX gpuDevAttrMaxBlockDimX
#define gpuDeviceAttributeMaxBlockDimY gpuDevAttrMaxBlockDimY
#define gpuDeviceAttributeMaxBlockDimZ gpuDevAttrMaxBlockDimZ
#define gpuDeviceAttributeMaxBlocksPerMultiProcessor gpuDevAttrMaxBlocksPerMultiprocessor
#define gpuDeviceAttributeMaxGridDimX gpuDevAttrMaxGridDimX
#define gpuDeviceAttributeMaxGridDimY gpuDevAttrMaxGridDimY
#define gpuDeviceAttributeMaxGridDimZ gpuDevAttrMaxGridDimZ
#define gpuDeviceAttributeMaxPitch gpuDevAttrMaxPitch
#define gpuDeviceAttributeMaxRegistersPerBlock gpuDevAttrMaxRegistersPerBlock
#define gpuDeviceAttributeMaxRegistersPerMultiprocessor gpuDevAttrMaxRegistersPerMultiprocessor
#define gpuDeviceAttributeMaxSharedMemoryPerBlock gpuDevAttrMaxSharedMemoryPerBlock
#define gpuDeviceAttributeMaxSharedMemoryPerMultiprocessor                                         \
    gpuDevAttrMaxSharedMemoryPerMultiprocessor
#define gpuDeviceAttributeMaxThreadsPerBlock gpuDevAttrMaxThreadsPerBlock
#define gpuDeviceAttributeMaxThreadsPerMultiProcessor gpuDevAttrMaxThreadsPerMultiProcessor
#define gpuDeviceAttributeMemoryBusWidth gpuDevAttrGlobalMemoryBusWidth
#define gpuDeviceAttributeMemoryClockRate gpuDevAttrMemoryClockRate
#define gpuDeviceAttributeMemoryPoolSupportedHandleTypes gpuDevAttrMemoryPoolSupportedHandleTypes
#define gpuDeviceAttributeMemoryPoolsSupported gpuDevAttrMemoryPoolsSupported
#define gpuDeviceAttributeMultiGpuBoardGroupID gpuDevAttrMultiGpuBoardGroupID
#define gpuDeviceAttributeMultiprocessorCount gpuDevAttrMultiProcessorCount
#define gpuDeviceAttributePageableMemoryAccess gpuDevAttrPageableMemoryAccess
#define gpuDeviceAttributePageableMemoryAccessUsesHostPageTables                                   \
    gpuDevAttrPageableMemoryAccessUsesHostPageTables
#define gpuDeviceAttributePciBusId gpuDevAttrPciBusId
#define gpuDeviceAttributePciDeviceId gpuDevAttrPciDeviceId
#define gpuDeviceAttributePciDomainID gpuDevAttrPciDomainId
#define gpuDeviceAttributePciDomainId gpuDevAttrPciDomainId
#define gpuDeviceAttributePersistingL2CacheMaxSize gpuDevAttrMaxPersistingL2CacheSize
#define gpuDeviceAttributeReservedSharedMemPerBlock gpuDevAttrReservedSharedMemoryPerBlock
#define gpuDeviceAttributeSharedMemPerBlockOptin gpuDevAttrMaxSharedMemoryPerBlockOptin
#define gpuDeviceAttributeSharedMemPerMultiprocessor gpuDevAttrMaxSharedMemoryPerMultiprocessor
#define gpuDeviceAttributeSingleToDoublePrecisionPerfRatio                                         \
    gpuDevAttrSingleToDoublePrecisionPerfRatio
#define gpuDeviceAttributeStreamPrioritiesSupported gpuDevAttrStreamPrioritiesSupported
#define gpuDeviceAttributeSurfaceAlignment gpuDevAttrSurfaceAlignment
#define gpuDeviceAttributeTccDriver gpuDevAttrTccDriver
#define gpuDeviceAttributeTextureAlignment gpuDevAttrTextureAlignment
#define gpuDeviceAttributeTexturePitchAlignment gpuDevAttrTexturePitchAlignment
#define gpuDeviceAttributeTotalConstantMemory gpuDevAttrTotalConstantMemory
#define gpuDeviceAttributeUnifiedAddressing gpuDevAttrUnifiedAddressing
#define gpuDeviceAttributeVirtualMemoryManagementSupported                                         \
    gpuDevAttrVirtualMemoryManagementSupported
#define gpuDeviceAttributeWarpSize gpuDevAttrWarpSize

#define GPU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK gpuFuncAttributeMaxThreadsPerBlock
#define GPU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES gpuFuncAttributeSharedSizeBytes
#define GPU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES gpuFuncAttributeConstSizeBytes
#define GPU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES gpuFuncAttributeLocalSizeBytes
#define GPU_FUNC_ATTRIBUTE_NUM_REGS gpuFuncAttributeNumRegs
#define GPU_FUNC_ATTRIBUTE_PTX_VERSION gpuFuncAttributePtxVersion
#define GPU_FUNC_ATTRIBUTE_BINARY_VERSION gpuFuncAttributeBinaryVersion
#define GPU_FUNC_ATTRIBUTE_CACHE_MODE_CA gpuFuncAttributeCacheModeCA
#define GPU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES gpuFuncAttributeMaxDynamicSharedMemorySize
#define GPU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT                                        \
    gpuFuncAttributePreferredSharedMemoryCarveout

static inline gpuError_t gpuHostMalloc(void **ptr, size_t bytes,
                                       unsigned int flags GPUABI_DEFAULT(gpuHostMallocDefault)) {
    return gpuHostAlloc(ptr, bytes, flags);
}

static inline gpuError_t gpuHostFree(void *ptr) {
    return gpuFreeHost(ptr);
}

static inline gpuError_t gpuGraphInstantiateWithFlags(gpuGraphExec_t *exec, gpuGraph_t graph,
                                                      unsigned long long flags GPUABI_DEFAULT(0)) {
    return gpuGraphInstantiate(exec, graph, flags);
}

/* The form that HIP and CUDA 11 have. */
static inline gpuError_t gpuGraphExecUpdateWithResult(gpuGraphExec_t exec, gpuGraph_t graph,
                                                      gpuGraphNode_t *errorNode,
                                                      gpuGraphExecUpdateResult *result) {
    gpuGraphExecUpdateResultInfo info;
    const gpuError_t status = gpuGraphExecUpdate(exec, graph, &info);
    if (errorNode) {
        *errorNode = info.errorNode;
    }
    if (result) {
        *result = info.result;
    }
    return status;
}

#endif
