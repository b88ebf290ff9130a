// Living with cuBLAS and the CUDA runtime, whichever of us starts first. It needs GPUABI_SPLIT=2.
#include "support.hpp"

#include <cublas_v2.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstring>

#define VENDOR_OK(call) CHECK_EQ(call, 0)

namespace {

constexpr int count = 1 << 18;
constexpr size_t bytes = count * sizeof(float);

bool cublasStartsFirst;
cublasHandle_t cublas;
float host[count];

void fillHost(float first) {
    for (int i = 0; i < count; ++i) {
        host[i] = first + i;
    }
}

void checkHolds(const float *memory, float first, float step, gpuStream_t stream) {
    std::memset(host, 0, bytes);
    OK(gpuMemcpyAsync(host, memory, bytes, gpuMemcpyDeviceToHost, stream));
    OK(gpuStreamSynchronize(stream));
    for (int i = 0; i < count; ++i) {
        CHECK(host[i] == first + step * i);
    }
}

float *ourMemory() {
    float *memory = nullptr;
    OK(gpuMalloc(&memory, bytes));
    defer([](void *ours) { OK(gpuFree(ours)); }, memory);
    return memory;
}

float *theirMemory(bool pooled) {
    float *memory = nullptr;
    VENDOR_OK(pooled ? cudaMallocAsync(&memory, bytes, nullptr) : cudaMalloc(&memory, bytes));
    defer([](void *theirs) { VENDOR_OK(cudaFree(theirs)); }, memory);
    VENDOR_OK(cudaStreamSynchronize(nullptr));
    return memory;
}

void destroyOurStream(void *stream) {
    OK(gpuStreamDestroy(static_cast<gpuStream_t>(stream)));
}

gpuStream_t ourStream() {
    gpuStream_t stream = nullptr;
    OK(gpuStreamCreateWithFlags(&stream, gpuStreamNonBlocking));
    defer(destroyOurStream, stream);
    return stream;
}

void doubleWithCublas(float *memory, cudaStream_t stream) {
    const float two = 2;
    VENDOR_OK(cublasSetStream(cublas, stream));
    VENDOR_OK(cublasSscal(cublas, count, &two, memory, 1));
    VENDOR_OK(cublasSetStream(cublas, nullptr));
}

// Keeps a stream busy, so that work which ignores its order goes wrong.
__global__ void linger() {
    for (const long long start = clock64(); clock64() - start < 40'000'000;) {
    }
}

// Found at run time, so that the test starts where there is no driver.
void *driversCurrentContext() {
    void *entry = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxGetCurrent");
    CHECK(entry != nullptr);
    void *context = nullptr;
    VENDOR_OK(reinterpret_cast<int (*)(void **)>(entry)(&context));
    return context;
}

void *ourPrimaryContext() {
    gpuCtx_t primary = nullptr;
    void *native = nullptr;
    OK(gpuDevicePrimaryCtxRetain(&primary, 0));
    OK(gpuCtxGetNative(&native, primary));
    OK(gpuDevicePrimaryCtxRelease(0));
    return native;
}

} // namespace

// The first case, which starts both.
TEST(weShareOneContext) {
    if (cublasStartsFirst) {
        VENDOR_OK(cublasCreate(&cublas));
    } else {
        ourMemory();
    }
    void *const first = driversCurrentContext();
    CHECK(first != nullptr);
    if (cublasStartsFirst) {
        ourMemory();
    } else {
        VENDOR_OK(cublasCreate(&cublas));
    }
    CHECK(driversCurrentContext() == first);
    CHECK(ourPrimaryContext() == first);
    VENDOR_OK(cudaSetDevice(0));
    CHECK(driversCurrentContext() == first);
}

TEST(cublasWorksOnOurMemoryInOurStream) {
    float *memory = ourMemory();
    gpuStream_t stream = ourStream();
    fillHost(1);
    OK(gpuMemcpyAsync(memory, host, bytes, gpuMemcpyHostToDevice, stream));
    doubleWithCublas(memory, stream);
    checkHolds(memory, 2, 2, stream);
}

TEST(weWorkOnTheirMemoryInTheirStream) {
    float *theirs = theirMemory(false);
    float *ours = ourMemory();
    cudaStream_t native = nullptr;
    gpuStream_t borrowed = nullptr;
    VENDOR_OK(cudaStreamCreateWithFlags(&native, cudaStreamNonBlocking));
    OK(gpuStreamFromNative(&borrowed, native, 0));
    fillHost(1);
    OK(gpuMemcpy(theirs, host, bytes, gpuMemcpyHostToDevice));
    doubleWithCublas(theirs, native);
    linger<<<1, 1, 0, native>>>();
    doubleWithCublas(theirs, native);
    OK(gpuMemcpyAsync(ours, theirs, bytes, gpuMemcpyDeviceToDevice, borrowed));
    checkHolds(ours, 4, 4, borrowed);
    OK(gpuStreamDestroy(borrowed));
    VENDOR_OK(cudaStreamDestroy(native));
}

TEST(theirStreamWaitsForOurEvent) {
    float *source = ourMemory();
    float *target = theirMemory(false);
    gpuStream_t stream = ourStream();
    gpuEvent_t copied = nullptr;
    OK(gpuEventCreate(&copied));
    fillHost(1);
    OK(gpuMemcpy(source, host, bytes, gpuMemcpyHostToDevice));
    OK(gpuMemset(target, 0, bytes));
    linger<<<1, 1, 0, stream>>>();
    OK(gpuMemcpyAsync(target, source, bytes, gpuMemcpyDeviceToDevice, stream));
    OK(gpuEventRecord(copied, stream));
    VENDOR_OK(cudaStreamWaitEvent(nullptr, copied));
    doubleWithCublas(target, nullptr);
    checkHolds(target, 2, 2, nullptr);
    OK(gpuEventDestroy(copied));
}

// A pool's memory belongs to no context, and peer access does not cover it.
TEST(theirPoolMemoryIsCopiedAcrossDevices) {
    float *source = theirMemory(true);
    float *target = theirMemory(true);
    void *const context = driversCurrentContext();
    for (int device = 0; device < 2; ++device) {
        OK(gpuSetDevice(device));
        float *ours = ourMemory();
        const gpuStream_t streamThere = ourStream();
        OK(gpuSetDevice(0));
        const gpuStream_t streams[] = {streamThere, ourStream()};
        for (gpuStream_t stream : streams) {
            noteStep("device %d, the stream %s", device, stream == streamThere ? "there" : "here");
            fillHost(device);
            OK(gpuMemcpyAsync(source, host, bytes, gpuMemcpyHostToDevice, stream));
            OK(gpuMemsetAsync(ours, 0, bytes, stream));
            OK(gpuMemsetAsync(target, 0, bytes, stream));
            OK(gpuMemcpyPeerAsync(ours, device, source, 0, bytes, stream));
            OK(gpuMemcpyAsync(target, ours, bytes, gpuMemcpyDefault, stream));
            checkHolds(target, device, 1, stream);
            CHECK(driversCurrentContext() == context);
        }
    }
    doubleWithCublas(target, nullptr);
    checkHolds(target, 2, 2, nullptr);
    OK(gpuGetLastError());
}

int main(int argc, char **argv) {
    cublasStartsFirst = argc == 2 && std::strcmp(argv[1], "cublas") == 0;
    if (!cublasStartsFirst && (argc != 2 || std::strcmp(argv[1], "gpuabi") != 0)) {
        std::fputs("Usage: with-cublas cublas|gpuabi, to say which starts first\n", stderr);
        return 2;
    }
    int gpus = 0;
    if (cublasStartsFirst) {
        if (const cudaError_t status = cudaGetDeviceCount(&gpus)) {
            return skipAllCases(cudaGetErrorString(status));
        }
    } else if (gpuGetDeviceCount(&gpus) == gpuErrorNoDevice) {
        return skipAllCases(gpuGetLastErrorMessage());
    }
    return runMatchingCases("*", runCase);
}
