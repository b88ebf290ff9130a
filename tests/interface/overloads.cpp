// Each C++ overload and default argument resolves, and reaches the right call. This is C++11.
#include <gpuabi.h>

#include <cstdio>
#include <cstdlib>
#include <type_traits>

static_assert(std::is_same<std::underlying_type<gpuError_t>::type, int>::value, "holds any int");
static_assert(std::is_same<std::underlying_type<gpuMemcpyKind>::type, int>::value, "holds any int");

#define EXPECT(condition) expect((condition), #condition)
#define SUCCEEDS(call) expect((call) == gpuSuccess, #call)

namespace {

constexpr size_t bytes = 256;

void expect(bool holds, const char *what) {
    if (!holds) {
        std::fprintf(stderr, "Failed: %s. Last message: %s\n", what, gpuGetLastErrorMessage());
        std::exit(1);
    }
}

gpuMemoryType typeOf(const void *ptr) {
    gpuPointerAttributes attributes{};
    SUCCEEDS(gpuPointerGetAttributes(&attributes, ptr));
    return attributes.type;
}

void typedDeviceMemory() {
    float *plain = nullptr;
    const double *constant = nullptr;
    int *pitched = nullptr;
    size_t pitch = 0;
    SUCCEEDS(gpuMalloc(&plain, bytes));
    SUCCEEDS(gpuMalloc(&constant, bytes));
    SUCCEEDS(gpuMallocPitch(&pitched, &pitch, bytes, 2));
    EXPECT(typeOf(plain) == gpuMemoryTypeDevice);
    EXPECT(typeOf(constant) == gpuMemoryTypeDevice);
    EXPECT(typeOf(pitched) == gpuMemoryTypeDevice && pitch >= bytes);
}

void typedManagedMemory() {
    float *typed = nullptr;
    void *untyped = nullptr;
    SUCCEEDS(gpuMallocManaged(&typed, bytes));
    SUCCEEDS(gpuMallocManaged(&untyped, bytes));
    EXPECT(typeOf(typed) == gpuMemoryTypeManaged && typeOf(untyped) == gpuMemoryTypeManaged);
    SUCCEEDS(gpuMemPrefetchAsync(typed, bytes, gpuCpuDeviceId));
    EXPECT(gpuMallocManaged(&typed, bytes, ~0U) == gpuErrorInvalidValue);
}

template <class T>
void pinnedMemory() {
    T *pinned[5] = {};
    SUCCEEDS(gpuMallocHost(&pinned[0], bytes));
    SUCCEEDS(gpuMallocHost(&pinned[1], bytes, gpuHostAllocMapped));
    SUCCEEDS(gpuHostAlloc(&pinned[2], bytes, gpuHostAllocMapped));
    SUCCEEDS(gpuHostMalloc(&pinned[3], bytes));
    SUCCEEDS(gpuHostMalloc(&pinned[4], bytes, gpuHostMallocMapped));
    for (T *each : pinned) {
        T *mapped = nullptr;
        EXPECT(typeOf(each) == gpuMemoryTypeHost);
        SUCCEEDS(gpuHostGetDevicePointer(&mapped, each, 0));
        EXPECT(mapped != nullptr);
        SUCCEEDS(gpuHostFree(each));
    }
    EXPECT(gpuMallocHost(&pinned[0], bytes, ~0U) == gpuErrorInvalidValue);
    EXPECT(gpuHostAlloc(&pinned[0], bytes, ~0U) == gpuErrorInvalidValue);
    EXPECT(gpuHostMalloc(&pinned[0], bytes, ~0U) == gpuErrorInvalidValue);
}

void eventWithFlags() {
    gpuEvent_t untimed = nullptr;
    float milliseconds = 0;
    SUCCEEDS(gpuEventCreate(&untimed, gpuEventDisableTiming));
    SUCCEEDS(gpuEventRecord(untimed));
    SUCCEEDS(gpuStreamWaitEvent(gpuStreamPerThread, untimed));
    SUCCEEDS(gpuEventSynchronize(untimed));
    EXPECT(gpuEventElapsedTime(&milliseconds, untimed, untimed) == gpuErrorInvalidResourceHandle);
}

void locationsOfCuda13() {
    const gpuMemLocation host = {gpuMemLocationTypeHost, 0};
    char *managed = nullptr;
    SUCCEEDS(gpuMallocManaged(&managed, 1));
    SUCCEEDS(gpuMemAdvise(managed, 1, gpuMemAdviseSetPreferredLocation, host));
    SUCCEEDS(gpuMemPrefetchAsync(managed, 1, host, 0));
    EXPECT(gpuMemPrefetchAsync(managed, 1, host, 1) == gpuErrorInvalidValue);
    SUCCEEDS(gpuFree(managed));
}

// One byte is handed down a chain of calls, which only the null stream keeps in order.
void defaultStreams() {
    char *device = nullptr;
    char *host = nullptr;
    gpuCtx_t ctx = nullptr;
    SUCCEEDS(gpuMalloc(&device, bytes));
    SUCCEEDS(gpuMallocHost(&host, bytes));
    SUCCEEDS(gpuCtxGetCurrent(&ctx));
    gpuMemcpy3DParms box{};
    box.srcPtr = make_gpuPitchedPtr(device + 6, 1, 1, 1);
    box.dstPtr = make_gpuPitchedPtr(device + 7, 1, 1, 1);
    box.extent = make_gpuExtent(1, 1, 1);
    box.kind = gpuMemcpyDefault;
    host[0] = 'x';

    SUCCEEDS(gpuMemcpyHtoDAsync(device, host, 1));
    SUCCEEDS(gpuMemcpyAsync(device + 1, device, 1, gpuMemcpyDefault));
    SUCCEEDS(gpuMemcpyDtoDAsync(device + 2, device + 1, 1));
    SUCCEEDS(gpuMemcpyPeerAsync(device + 3, 0, device + 2, 0, 1));
    SUCCEEDS(gpuCtxMemcpyPeerAsync(device + 4, ctx, device + 3, ctx, 1));
    SUCCEEDS(gpuMemcpy2DAsync(device + 6, 1, device + 4, 1, 1, 1, gpuMemcpyDefault));
    SUCCEEDS(gpuMemcpy3DAsync(&box));
    SUCCEEDS(gpuMemsetAsync(device + 8, 'y', 1));
    SUCCEEDS(gpuMemset2DAsync(device + 9, 1, 'z', 1, 1));
    SUCCEEDS(gpuMemcpyDtoHAsync(host + 1, device + 7, 3));
    SUCCEEDS(gpuStreamSynchronize(nullptr));
    EXPECT(host[1] == 'x' && host[2] == 'y' && host[3] == 'z');
}

} // namespace

int main() {
    typedDeviceMemory();
    typedManagedMemory();
    pinnedMemory<float>();
    pinnedMemory<void>();
    eventWithFlags();
    locationsOfCuda13();
    defaultStreams();
    SUCCEEDS(gpuDeviceReset());
}
