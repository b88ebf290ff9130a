/* Hints, which may change how fast work runs and never what it does. */
#include "support.h"

static gpuStreamAttrValue attributeOf(gpuStream_t stream, gpuStreamAttrID attribute) {
    gpuStreamAttrValue value;
    OK(gpuStreamGetAttribute(stream, attribute, &value));
    return value;
}

static void destroyStream(void *stream) {
    OK(gpuStreamDestroy(stream));
}

BACKEND_TEST(a_stream_tells_its_flags_and_priority) {
    int greatest = 1;
    int priority = 1;
    unsigned flags = ~0U;
    gpuStream_t stream = NULL;
    OK(gpuDeviceGetStreamPriorityRange(NULL, &greatest));
    OK(gpuStreamCreateWithPriority(&stream, gpuStreamNonBlocking, greatest));
    defer(destroyStream, stream);
    OK(gpuStreamGetFlags(stream, &flags));
    OK(gpuStreamGetPriority(stream, &priority));
    CHECK(flags == gpuStreamNonBlocking && priority == greatest);
    CHECK_EQ(attributeOf(stream, gpuStreamAttributePriority).priority, greatest);
    gpuStream_t others[] = {NULL, gpuStreamPerThread, newBlockingStream(device)};
    FOR_EACH (other, others) {
        OK(gpuStreamGetFlags(*other, &flags));
        OK(gpuStreamGetPriority(*other, &priority));
        CHECK(flags == gpuStreamDefault && priority == 0);
    }
}

BACKEND_TEST(streams_on_nvidia_keep_their_attributes_and_others_ignore_them) {
    const bool areKept = backendOf(device) == gpuBackendCuda;
    const Buffer words = newBuffer(DeviceMemory, device, 4 * KiB);
    gpuStream_t stream = newStream(device);
    gpuStream_t second = newStream(device);
    gpuStreamAttrValue value = {.accessPolicyWindow = {words.at, words.bytes, 0.5F,
                                                       gpuAccessPropertyPersisting,
                                                       gpuAccessPropertyStreaming},
                                .syncPolicy = gpuSyncPolicyYield};
    OK(gpuStreamSetAttribute(stream, gpuStreamAttributeAccessPolicyWindow, &value));
    OK(gpuStreamSetAttribute(stream, gpuStreamAttributeSynchronizationPolicy, &value));
    OK(gpuStreamCopyAttributes(second, stream));
    CHECK_EQ(attributeOf(second, gpuStreamAttributeAccessPolicyWindow).accessPolicyWindow.num_bytes,
             areKept ? words.bytes : 0);
    CHECK_EQ(attributeOf(second, gpuStreamAttributeSynchronizationPolicy).syncPolicy,
             areKept ? gpuSyncPolicyYield : gpuSyncPolicyAuto);
    checkIncrements(newIncrement(device), words, second);
    OK(gpuCtxResetPersistingL2Cache());

    value.accessPolicyWindow.hitRatio = 2;
    FAILS(gpuErrorInvalidValue,
          gpuStreamSetAttribute(stream, gpuStreamAttributeAccessPolicyWindow, &value));
    FAILS(gpuErrorInvalidValue, gpuStreamGetAttribute(stream, (gpuStreamAttrID)2, &value));
    FAILS(gpuErrorInvalidValue, gpuStreamCopyAttributes(newStream(nextDevice(device)), stream));
}

BACKEND_TEST(hints_about_managed_memory_leave_its_bytes_alone) {
    const Buffer managed = newBuffer(ManagedMemory, device, 4 * KiB);
    const gpuMemLocation here = {gpuMemLocationTypeDevice, device};
    const gpuMemLocation host = {gpuMemLocationTypeHost, 0};
    gpuStream_t stream = newStream(device);
    OK(gpuStreamAttachMemAsync(stream, managed.at, 0, gpuMemAttachSingle));
    OK(gpuMemAdvise_v2(managed.at, managed.bytes, gpuMemAdviseSetPreferredLocation, host));
    OK(gpuMemAdvise_v2(managed.at, managed.bytes, gpuMemAdviseSetCoarseGrain, here));
    OK(gpuMemPrefetchAsync_v2(managed.at, managed.bytes, here, 0, stream));
    OK(gpuStreamAttachMemAsync(stream, managed.at, managed.bytes, gpuMemAttachGlobal));
    OK(gpuStreamSynchronize(stream));
    CHECK_BUFFER(managed);
    FAILS(gpuErrorInvalidValue, gpuMemPrefetchAsync_v2(managed.at, 1, here, 1, stream));
    FAILS(gpuErrorInvalidValue,
          gpuMemPrefetchAsync_v2(managed.at, 1, (gpuMemLocation){0}, 0, stream));
    FAILS(gpuErrorInvalidValue, gpuStreamAttachMemAsync(stream, managed.at, 1, gpuMemAttachHost));
    FAILS(gpuErrorInvalidValue, gpuStreamAttachMemAsync(NULL, managed.at, 0, gpuMemAttachSingle));
}

static void freePinned(void *memory) {
    OK(gpuFreeHost(memory));
}

BACKEND_TEST(pinned_memory_takes_the_hints_of_hip) {
    void *memory = NULL;
    FAILS(gpuErrorInvalidValue,
          gpuHostAlloc(&memory, KiB, gpuHostMallocCoherent | gpuHostMallocNonCoherent));
    OK(gpuHostAlloc(&memory, KiB, gpuHostMallocNonCoherent | gpuHostMallocNumaUser));
    defer(freePinned, memory);
    checkPeerCopy(bufferOver(memory, PinnedMemory, device, KiB),
                  newBuffer(DeviceMemory, device, KiB));
}

BACKEND_TEST(the_banks_of_shared_memory_keep_their_width) {
    gpuSharedMemConfig config = gpuSharedMemBankSizeDefault;
    OK(gpuDeviceSetSharedMemConfig(gpuSharedMemBankSizeEightByte));
    OK(gpuFuncSetSharedMemConfig(newIncrement(device), gpuSharedMemBankSizeEightByte));
    OK(gpuDeviceGetSharedMemConfig(&config));
    CHECK_EQ(config, gpuSharedMemBankSizeFourByte);
    FAILS(gpuErrorInvalidValue, gpuDeviceSetSharedMemConfig((gpuSharedMemConfig)3));
    FAILS(gpuErrorInvalidValue, gpuFuncSetSharedMemConfig(NULL, config));
}
