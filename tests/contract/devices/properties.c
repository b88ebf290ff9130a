/* What a device says about itself. */
#include "support.h"

#include <string.h>

static gpuDeviceProp propertiesOf(int device) {
    gpuDeviceProp properties;
    memset(&properties, 0xAB, sizeof properties);
    OK(gpuGetDeviceProperties(&properties, device));
    return properties;
}

static int attributeOf(int device, gpuDeviceAttr attribute) {
    int value = -1;
    OK(gpuDeviceGetAttribute(&value, attribute, device));
    return value;
}

DEVICE_TEST(fields_agree_with_their_attributes) {
    const gpuDeviceProp properties = propertiesOf(device);
#define AGREE(field, attribute) CHECK_EQ(properties.field, attributeOf(device, attribute))
    AGREE(major, gpuDevAttrComputeCapabilityMajor);
    AGREE(minor, gpuDevAttrComputeCapabilityMinor);
    AGREE(warpSize, gpuDevAttrWarpSize);
    AGREE(multiProcessorCount, gpuDevAttrMultiProcessorCount);
    AGREE(maxThreadsPerBlock, gpuDevAttrMaxThreadsPerBlock);
    AGREE(maxThreadsPerMultiProcessor, gpuDevAttrMaxThreadsPerMultiProcessor);
    AGREE(maxThreadsDim[0], gpuDevAttrMaxBlockDimX);
    AGREE(maxThreadsDim[1], gpuDevAttrMaxBlockDimY);
    AGREE(maxThreadsDim[2], gpuDevAttrMaxBlockDimZ);
    AGREE(maxGridSize[0], gpuDevAttrMaxGridDimX);
    AGREE(maxGridSize[1], gpuDevAttrMaxGridDimY);
    AGREE(maxGridSize[2], gpuDevAttrMaxGridDimZ);
    AGREE(sharedMemPerBlock, gpuDevAttrMaxSharedMemoryPerBlock);
    AGREE(sharedMemPerBlockOptin, gpuDevAttrMaxSharedMemoryPerBlockOptin);
    AGREE(sharedMemPerMultiprocessor, gpuDevAttrMaxSharedMemoryPerMultiprocessor);
    AGREE(totalConstMem, gpuDevAttrTotalConstantMemory);
    AGREE(regsPerBlock, gpuDevAttrMaxRegistersPerBlock);
    AGREE(memPitch, gpuDevAttrMaxPitch);
    AGREE(clockRate, gpuDevAttrClockRate);
    AGREE(memoryClockRate, gpuDevAttrMemoryClockRate);
    AGREE(memoryBusWidth, gpuDevAttrGlobalMemoryBusWidth);
    AGREE(l2CacheSize, gpuDevAttrL2CacheSize);
    AGREE(computeMode, gpuDevAttrComputeMode);
    AGREE(integrated, gpuDevAttrIntegrated);
    AGREE(ECCEnabled, gpuDevAttrEccEnabled);
    AGREE(canMapHostMemory, gpuDevAttrCanMapHostMemory);
    AGREE(concurrentKernels, gpuDevAttrConcurrentKernels);
    AGREE(asyncEngineCount, gpuDevAttrAsyncEngineCount);
    AGREE(unifiedAddressing, gpuDevAttrUnifiedAddressing);
    AGREE(managedMemory, gpuDevAttrManagedMemory);
    AGREE(pciDomainID, gpuDevAttrPciDomainId);
    AGREE(pciBusID, gpuDevAttrPciBusId);
    AGREE(pciDeviceID, gpuDevAttrPciDeviceId);
#undef AGREE
}

DEVICE_TEST(fields_agree_with_the_single_queries) {
    const gpuDeviceProp properties = propertiesOf(device);
    char name[256];
    size_t total = 0;
    gpuUUID_t uuid;
    OK(gpuDeviceGetName(name, sizeof name, device));
    OK(gpuDeviceTotalMem(&total, device));
    OK(gpuDeviceGetUuid(&uuid, device));
    CHECK(name[0] != '\0' && total > 0);
    CHECK_TEXT(properties.name, name);
    CHECK_EQ(properties.totalGlobalMem, total);
    CHECK_EQ(memcmp(&properties.uuid, &uuid, sizeof uuid), 0);
}

DEVICE_TEST(the_architecture_is_the_vendors_own) {
    const gpuDeviceProp properties = propertiesOf(device);
    if (backendOf(device) == gpuBackendHost) {
        CHECK(properties.major == 7 && properties.minor == 0);
    } else {
        CHECK(properties.major > 0);
        CHECK(properties.warpSize == 32 || properties.warpSize == 64);
    }
    CHECK_EQ(strncmp(properties.gcnArchName, "gfx", 3) == 0, backendOf(device) == gpuBackendHip);
}

DEVICE_TEST(the_reserve_is_zeroed) {
    const gpuDeviceProp properties = propertiesOf(device);
    const unsigned char *bytes = (const unsigned char *)&properties;
    for (size_t i = offsetof(gpuDeviceProp, reserved); i < sizeof properties; ++i) {
        CHECK_EQ(bytes[i], 0);
    }
}

DEVICE_TEST(the_bus_id_spells_the_pci_fields) {
    const gpuDeviceProp properties = propertiesOf(device);
    char busId[32];
    OK(gpuDeviceGetPCIBusId(busId, sizeof busId, device));
    const char *expected = scopedText("%04x:%02x:%02x.", properties.pciDomainID,
                                      properties.pciBusID, properties.pciDeviceID);
    CHECK(strcasestr(busId, expected) != NULL);
}

static void checkCutToFit(gpuError_t (*getText)(char *, int, int), int device) {
    char whole[256];
    char cut[8] = "#######";
    OK(getText(whole, sizeof whole, device));
    OK(getText(cut, 4, device));
    CHECK_TEXT(cut, scopedText("%.3s", whole));
    CHECK_TEXT(cut + 4, "###");
    OK(getText(cut, 1, device));
    CHECK_TEXT(cut, "");
}

DEVICE_TEST(texts_are_cut_to_fit) {
    checkCutToFit(gpuDeviceGetName, device);
    checkCutToFit(gpuDeviceGetPCIBusId, device);
    char text[8] = "#######";
    FAILS(gpuErrorInvalidValue, gpuDeviceGetName(text, 0, device));
    FAILS(gpuErrorInvalidValue, gpuDeviceGetPCIBusId(text, -1, device));
    CHECK_TEXT(text, "#######");
}

DEVICE_TEST(unknown_attributes_are_refused) {
    static const int numbers[] = {-1, 0, 9999};
    FOR_EACH (number, numbers) {
        int value = 7;
        FAILS(gpuErrorInvalidValue, gpuDeviceGetAttribute(&value, (gpuDeviceAttr)*number, device));
        CHECK_EQ(value, 7);
    }
}

PAIR_TEST(only_the_devices_of_a_split_gpu_share_an_identity) {
    const gpuDeviceProp first = propertiesOf(from);
    const gpuDeviceProp second = propertiesOf(to);
    const bool sameGpu =
        backendOf(from) == backendOf(to) && nativeOrdinal(from) == nativeOrdinal(to);
    CHECK_EQ(memcmp(&first.uuid, &second.uuid, sizeof first.uuid) == 0, sameGpu);
    if (sameGpu) {
        CHECK_TEXT(first.name, second.name);
        CHECK_EQ(first.pciBusID, second.pciBusID);
        CHECK(canAccess(from, to));
    }
}
