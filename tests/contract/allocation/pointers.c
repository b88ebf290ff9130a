/* The driver API's and HIP's questions about an address. */
#include "support.h"

#include <stdint.h>

typedef struct Facts {
    gpuCtx_t context;
    gpuMemoryType type;
    void *onDevice;
    void *onHost;
    uint64_t id;
    int isManaged;
    int device;
    void *start;
    size_t bytes;
} Facts;

static Facts factsOf(const void *address) {
    static const gpuPointer_attribute all[] = {
        gpuPointerAttributeContext,       gpuPointerAttributeMemoryType,
        gpuPointerAttributeDevicePointer, gpuPointerAttributeHostPointer,
        gpuPointerAttributeBufferId,      gpuPointerAttributeIsManaged,
        gpuPointerAttributeDeviceOrdinal, gpuPointerAttributeRangeStartAddr,
        gpuPointerAttributeRangeSize};
    Facts facts = {.isManaged = -1, .device = -1, .bytes = SIZE_MAX};
    void *values[] = {(void *)&facts.context,
                      &facts.type,
                      (void *)&facts.onDevice,
                      (void *)&facts.onHost,
                      &facts.id,
                      &facts.isManaged,
                      &facts.device,
                      (void *)&facts.start,
                      &facts.bytes};
    OK(gpuDrvPointerGetAttributes(COUNT_OF(all), all, values, address));
    return facts;
}

DEVICE_TEST(each_kind_of_memory_is_described) {
    uint64_t lastId = 0;
    for (MemoryKind kind = DeviceMemory; kind <= PinnedMemory; ++kind) {
        noteStep("%s", kindName(kind));
        const Buffer buffer = newBuffer(kind, device, KiB);
        unsigned char *inside = buffer.at + 5;
        const Facts facts = factsOf(inside);
        CHECK(facts.context == currentContext() && facts.device == device);
        CHECK_EQ(facts.type, kind == PinnedMemory ? gpuMemoryTypeHost : gpuMemoryTypeDevice);
        CHECK(facts.onDevice == inside && facts.onHost == (kind == DeviceMemory ? NULL : inside));
        CHECK(facts.start == buffer.at && facts.bytes == KiB && facts.id != lastId);
        CHECK_EQ(facts.isManaged, kind == ManagedMemory);
        OK(gpuPointerGetAttribute(&lastId, gpuPointerAttributeBufferId, buffer.at));
        CHECK_EQ(lastId, facts.id);
        gpuPointerAttributesEx attributes;
        OK(gpuPointerGetAttributesEx(&attributes, inside));
        CHECK(attributes.isManaged == facts.isManaged && attributes.device == device);
    }
}

TEST(only_the_call_for_several_facts_takes_an_address_that_lacks_one) {
    void *value = NULL;
    const Facts facts = factsOf((const void *)&value);
    CHECK(facts.device == gpuInvalidDeviceId && facts.onHost == (void *)&value && facts.bytes == 0);
    const Buffer buffer = newBuffer(DeviceMemory, 0, KiB);
    FAILS(gpuErrorInvalidValue,
          gpuPointerGetAttribute((void *)&value, gpuPointerAttributeMemoryType, buffer.model));
    FAILS(gpuErrorInvalidValue,
          gpuPointerGetAttribute((void *)&value, gpuPointerAttributeHostPointer, buffer.at));
    FAILS(gpuErrorInvalidValue,
          gpuPointerGetAttribute((void *)&value, (gpuPointer_attribute)5, buffer.at));
}

BACKEND_TEST(a_mapped_address_gives_the_handle_of_its_memory) {
    int isSupported = -1;
    OK(gpuDeviceGetAttribute(&isSupported, gpuDevAttrVirtualMemoryManagementSupported, device));
    CHECK_EQ(isSupported, hasVirtualMemory(device));
    skipWithoutVirtualMemory(device);
    unsigned char *range = newRange(device, 1);
    gpuMemGenericAllocationHandle_t piece = newPiece(device);
    gpuMemGenericAllocationHandle_t found = 0;
    FAILS(gpuErrorInvalidValue, gpuMemRetainAllocationHandle(&found, range));
    mapPiece(range, piece, device);
    OK(gpuMemRetainAllocationHandle(&found, range + 9));
    CHECK(found == piece);
    OK(gpuMemRelease(found));
    gpuMemAllocationProp properties = {0};
    OK(gpuMemGetAllocationPropertiesFromHandle(&properties, piece));
    CHECK(properties.type == gpuMemAllocationTypePinned && properties.location.id == device);
}
