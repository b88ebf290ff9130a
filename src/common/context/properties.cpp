#include "context/properties.hpp"

#include <algorithm>
#include <type_traits>

namespace gpuabi {
namespace {

// The gaps are numbers that CUDA retired, reserves, or gives only to its driver API.
bool isAttribute(int number) {
    constexpr std::pair<int, int> ranges[] = {{1, 43},    {45, 91},   {95, 102}, {106, 109},
                                              {111, 121}, {125, 126}, {129, 129}};
    return std::ranges::any_of(ranges, [number](const std::pair<int, int> &range) {
        return number >= range.first && number <= range.second;
    });
}

} // namespace

backend::DeviceFacts factsOf(const Device &device) {
    return device.driver.devices->facts(device.ordinal);
}

int attributeOf(const Device &device, gpuDeviceAttr attribute) {
    if (!isAttribute(attribute)) {
        fail(gpuErrorInvalidValue, static_cast<int>(attribute),
             " is not a device attribute. Use a gpuDevAttr enumerator.");
    }
    // The pools are our own, on every device, and have no handles for other processes.
    if (attribute == gpuDevAttrMemoryPoolsSupported ||
        attribute == gpuDevAttrMemoryPoolSupportedHandleTypes) {
        return attribute == gpuDevAttrMemoryPoolsSupported ? 1 : gpuMemHandleTypeNone;
    }
    return device.driver.devices->attribute(device.ordinal, attribute);
}

// A GPU on PCIe may reach pageable memory too, but through faults that move each page, which is far
// slower than staging. NVIDIA tells the two kinds apart by whose page tables the GPU uses. Newer
// versions of HIP leave that attribute 0 on an MI300A, and call the GPU integrated.
bool sharesHostMemory(const Device &device) {
    const auto has = [&device](gpuDeviceAttr attribute) {
        return device.driver.devices->attribute(device.ordinal, attribute) != 0;
    };
    return !device.driver.traits.onHost && has(gpuDevAttrPageableMemoryAccess) &&
           (has(gpuDevAttrPageableMemoryAccessUsesHostPageTables) || has(gpuDevAttrIntegrated));
}

int linkAttributeOf(const Device &accessor, const Device &owner, gpuDeviceP2PAttr attribute) {
    if (!accessor.hasLinkTo(owner)) {
        return 0;
    }
    if (attribute == gpuDevP2PAttrAccessSupported) {
        return 1;
    }
    if (accessor.isSameGpu(owner)) {
        return attribute == gpuDevP2PAttrNativeAtomicSupported ? 1 : 0;
    }
    return accessor.driver.devices->linkAttribute(accessor.ordinal, owner.ordinal, attribute);
}

gpuDeviceProp propertiesOf(const Device &device) {
    gpuDeviceProp properties{};
    const backend::DeviceFacts facts = factsOf(device);
    copyText(properties.name, facts.name);
    copyText(properties.gcnArchName, facts.architecture);
    properties.uuid = facts.uuid;
    properties.totalGlobalMem = facts.totalMemory;

    const auto read = [&device](auto &field, gpuDeviceAttr attribute) {
        field =
            static_cast<std::remove_reference_t<decltype(field)>>(attributeOf(device, attribute));
    };
    read(properties.sharedMemPerBlock, gpuDevAttrMaxSharedMemoryPerBlock);
    read(properties.memPitch, gpuDevAttrMaxPitch);
    read(properties.totalConstMem, gpuDevAttrTotalConstantMemory);
    read(properties.sharedMemPerMultiprocessor, gpuDevAttrMaxSharedMemoryPerMultiprocessor);
    read(properties.sharedMemPerBlockOptin, gpuDevAttrMaxSharedMemoryPerBlockOptin);
    read(properties.reservedSharedMemPerBlock, gpuDevAttrReservedSharedMemoryPerBlock);
    read(properties.maxThreadsDim[0], gpuDevAttrMaxBlockDimX);
    read(properties.maxThreadsDim[1], gpuDevAttrMaxBlockDimY);
    read(properties.maxThreadsDim[2], gpuDevAttrMaxBlockDimZ);
    read(properties.maxGridSize[0], gpuDevAttrMaxGridDimX);
    read(properties.maxGridSize[1], gpuDevAttrMaxGridDimY);
    read(properties.maxGridSize[2], gpuDevAttrMaxGridDimZ);
    read(properties.regsPerBlock, gpuDevAttrMaxRegistersPerBlock);
    read(properties.warpSize, gpuDevAttrWarpSize);
    read(properties.maxThreadsPerBlock, gpuDevAttrMaxThreadsPerBlock);
    read(properties.clockRate, gpuDevAttrClockRate);
    read(properties.major, gpuDevAttrComputeCapabilityMajor);
    read(properties.minor, gpuDevAttrComputeCapabilityMinor);
    read(properties.deviceOverlap, gpuDevAttrGpuOverlap);
    read(properties.multiProcessorCount, gpuDevAttrMultiProcessorCount);
    read(properties.kernelExecTimeoutEnabled, gpuDevAttrKernelExecTimeout);
    read(properties.integrated, gpuDevAttrIntegrated);
    read(properties.canMapHostMemory, gpuDevAttrCanMapHostMemory);
    read(properties.computeMode, gpuDevAttrComputeMode);
    read(properties.concurrentKernels, gpuDevAttrConcurrentKernels);
    read(properties.ECCEnabled, gpuDevAttrEccEnabled);
    read(properties.pciBusID, gpuDevAttrPciBusId);
    read(properties.pciDeviceID, gpuDevAttrPciDeviceId);
    read(properties.pciDomainID, gpuDevAttrPciDomainId);
    read(properties.tccDriver, gpuDevAttrTccDriver);
    read(properties.asyncEngineCount, gpuDevAttrAsyncEngineCount);
    read(properties.unifiedAddressing, gpuDevAttrUnifiedAddressing);
    read(properties.memoryClockRate, gpuDevAttrMemoryClockRate);
    read(properties.memoryBusWidth, gpuDevAttrGlobalMemoryBusWidth);
    read(properties.l2CacheSize, gpuDevAttrL2CacheSize);
    read(properties.persistingL2CacheMaxSize, gpuDevAttrMaxPersistingL2CacheSize);
    read(properties.maxThreadsPerMultiProcessor, gpuDevAttrMaxThreadsPerMultiProcessor);
    read(properties.streamPrioritiesSupported, gpuDevAttrStreamPrioritiesSupported);
    read(properties.globalL1CacheSupported, gpuDevAttrGlobalL1CacheSupported);
    read(properties.localL1CacheSupported, gpuDevAttrLocalL1CacheSupported);
    read(properties.regsPerMultiprocessor, gpuDevAttrMaxRegistersPerMultiprocessor);
    read(properties.managedMemory, gpuDevAttrManagedMemory);
    read(properties.isMultiGpuBoard, gpuDevAttrIsMultiGpuBoard);
    read(properties.multiGpuBoardGroupID, gpuDevAttrMultiGpuBoardGroupID);
    read(properties.hostNativeAtomicSupported, gpuDevAttrHostNativeAtomicSupported);
    read(properties.singleToDoublePrecisionPerfRatio, gpuDevAttrSingleToDoublePrecisionPerfRatio);
    read(properties.pageableMemoryAccess, gpuDevAttrPageableMemoryAccess);
    read(properties.concurrentManagedAccess, gpuDevAttrConcurrentManagedAccess);
    read(properties.computePreemptionSupported, gpuDevAttrComputePreemptionSupported);
    read(properties.canUseHostPointerForRegisteredMem, gpuDevAttrCanUseHostPointerForRegisteredMem);
    read(properties.cooperativeLaunch, gpuDevAttrCooperativeLaunch);
    read(properties.cooperativeMultiDeviceLaunch, gpuDevAttrCooperativeMultiDeviceLaunch);
    read(properties.pageableMemoryAccessUsesHostPageTables,
         gpuDevAttrPageableMemoryAccessUsesHostPageTables);
    read(properties.directManagedMemAccessFromHost, gpuDevAttrDirectManagedMemAccessFromHost);
    read(properties.maxBlocksPerMultiProcessor, gpuDevAttrMaxBlocksPerMultiprocessor);
    read(properties.accessPolicyMaxWindowSize, gpuDevAttrMaxAccessPolicyWindowSize);
    read(properties.hostRegisterSupported, gpuDevAttrHostRegisterSupported);
    read(properties.sparseCudaArraySupported, gpuDevAttrSparseCudaArraySupported);
    read(properties.hostRegisterReadOnlySupported, gpuDevAttrHostRegisterReadOnlySupported);
    read(properties.timelineSemaphoreInteropSupported, gpuDevAttrTimelineSemaphoreInteropSupported);
    read(properties.memoryPoolsSupported, gpuDevAttrMemoryPoolsSupported);
    read(properties.gpuDirectRDMASupported, gpuDevAttrGPUDirectRDMASupported);
    read(properties.gpuDirectRDMAFlushWritesOptions, gpuDevAttrGPUDirectRDMAFlushWritesOptions);
    read(properties.gpuDirectRDMAWritesOrdering, gpuDevAttrGPUDirectRDMAWritesOrdering);
    read(properties.memoryPoolSupportedHandleTypes, gpuDevAttrMemoryPoolSupportedHandleTypes);
    read(properties.deferredMappingCudaArraySupported, gpuDevAttrDeferredMappingCudaArraySupported);
    read(properties.ipcEventSupported, gpuDevAttrIpcEventSupport);
    read(properties.clusterLaunch, gpuDevAttrClusterLaunch);
    read(properties.unifiedFunctionPointers, gpuDevAttrUnifiedFunctionPointers);
    read(properties.textureAlignment, gpuDevAttrTextureAlignment);
    read(properties.texturePitchAlignment, gpuDevAttrTexturePitchAlignment);
    read(properties.surfaceAlignment, gpuDevAttrSurfaceAlignment);
    read(properties.maxTexture1D, gpuDevAttrMaxTexture1DWidth);
    read(properties.maxTexture2D[0], gpuDevAttrMaxTexture2DWidth);
    read(properties.maxTexture2D[1], gpuDevAttrMaxTexture2DHeight);
    read(properties.maxTexture3D[0], gpuDevAttrMaxTexture3DWidth);
    read(properties.maxTexture3D[1], gpuDevAttrMaxTexture3DHeight);
    read(properties.maxTexture3D[2], gpuDevAttrMaxTexture3DDepth);
    read(properties.maxTexture1DLayered[0], gpuDevAttrMaxTexture1DLayeredWidth);
    read(properties.maxTexture1DLayered[1], gpuDevAttrMaxTexture1DLayeredLayers);
    read(properties.maxTexture2DLayered[0], gpuDevAttrMaxTexture2DLayeredWidth);
    read(properties.maxTexture2DLayered[1], gpuDevAttrMaxTexture2DLayeredHeight);
    read(properties.maxTexture2DLayered[2], gpuDevAttrMaxTexture2DLayeredLayers);
    return properties;
}

void copyText(std::span<char> target, std::string_view text) {
    target[text.copy(target.data(), target.size() - 1)] = '\0';
}

} // namespace gpuabi
