// A CUDA file, which gets cuda_runtime.h unasked and also uses gpuabi's own names.
#include "support.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <initializer_list>
#include <memory>
#include <type_traits>

// The rigs know scaledAdd and addToTotal.
#include "scaled_add.cu"

static_assert(!std::is_same<CUresult, cudaError_t>::value, "programs overload on the two");
static_assert(std::is_integral<CUdeviceptr>::value, "programs do arithmetic on it");
static_assert(std::is_same<CUstream, cudaStream_t>::value, "programs pass one as the other");
// The overloads for kernels must not keep host code from taking a call's address.
static_assert(std::is_constructible<std::unique_ptr<void, decltype(&cudaFree)>, void *,
                                    decltype(&cudaFree)>::value,
              "programs free memory so");

constexpr unsigned initialTotal = 50000;
constexpr unsigned sumOfAddends = 4321;

extern "C" {
__constant__ unsigned addends[4] = {1, 20, 300, 4000};
__device__ unsigned total = initialTotal;

__global__ void addToTotal() {
    for (const unsigned addend : addends) {
        total += addend;
    }
}
}

__managed__ int managedCount = 5;

namespace {

__global__ void countManaged(int *sameCount) {
    atomicAdd(&managedCount, 1);
    atomicAdd(sameCount, 10);
}

__global__ void __launch_bounds__(128) storeWarpSize(int *size) {
    *size = warpSize;
}

// Ludwig and its kin wrap the API in functions that are for both sides.
__host__ __device__ cudaError_t allocateAnywhere(void **memory, size_t bytes) {
    return cudaMalloc(memory, bytes);
}

__global__ void allocateInKernel(int *statuses) {
    void *memory = nullptr;
    statuses[0] = allocateAnywhere(&memory, 64);
    statuses[1] = memory != nullptr ? cudaFree(memory) : cudaErrorUnknown;
    statuses[2] = cudaGetDevice(statuses);
}

unsigned currentTotal() {
    unsigned value = 0;
    SUCCEEDS(cudaMemcpyFromSymbol(&value, total, sizeof value));
    return value;
}

void resetTotal() {
    SUCCEEDS(cudaMemcpyToSymbol(total, &initialTotal, sizeof initialTotal));
}

int *newManagedWords(int device) {
    return reinterpret_cast<int *>(newBuffer(ManagedMemory, device, KiB).at);
}

size_t sharedBytesOf(int threads) {
    return threads * 16;
}

// The argument of one launch makes another.
unsigned countAfterALaunch(unsigned count) {
    addToTotal<<<1, 1>>>();
    return count;
}

} // namespace

PAIR_TEST(a_launch_runs_on_its_streams_device) {
    resetTotal();
    SUCCEEDS(cudaSetDevice(to));
    resetTotal();
    SUCCEEDS(cudaSetDevice(from));
    cudaStream_t stream = newStream(to);
    addToTotal<<<1, 1, 0, stream>>>();
    SUCCEEDS(cudaGetLastError());
    unsigned theirs = 0;
    SUCCEEDS(cudaMemcpyFromSymbolAsync(&theirs, total, sizeof theirs, 0, cudaMemcpyDeviceToHost,
                                       stream));
    SUCCEEDS(cudaStreamSynchronize(stream));
    CHECK_EQ(theirs, initialTotal + sumOfAddends);
    CHECK_EQ(currentDevice(), from);
    CHECK_EQ(currentTotal(), initialTotal);
}

BACKEND_TEST(arguments_arrive_even_if_one_of_them_launches) {
    resetTotal();
    const Buffer x = newBuffer(DeviceMemory, device, 24 * sizeof(unsigned));
    const Buffer y = newBuffer(DeviceMemory, device, x.bytes);
    scaledAdd<<<dim3(2, 3), dim3(2, 1, 2)>>>(7, reinterpret_cast<unsigned *>(y.at), 300,
                                             countAfterALaunch(23),
                                             reinterpret_cast<unsigned *>(x.at));
    SUCCEEDS(cudaGetLastError());
    for (int index = 0; index < 23; ++index) {
        reinterpret_cast<unsigned *>(y.model)[index] +=
            300 * reinterpret_cast<unsigned *>(x.model)[index] + 7;
    }
    CHECK_BUFFER(y);
    CHECK_EQ(currentTotal(), initialTotal + sumOfAddends);
}

BACKEND_TEST(a_bad_launch_is_the_last_error) {
    addToTotal<<<1, 4096>>>();
    CHECK_EQ(cudaPeekAtLastError(), cudaErrorInvalidConfiguration);
    CHECK_TEXT(cudaGetErrorString(cudaGetLastError()), "invalid configuration argument");
    SUCCEEDS(cudaGetLastError());
    CHECK_EQ(cudaLaunchKernel(currentTotal, 1, 1, nullptr), cudaErrorInvalidDeviceFunction);
    CHECK_EQ(cudaMemcpyToSymbol(total, &initialTotal, 4, 1), cudaErrorInvalidValue);
    CHECK_EQ(cudaMemcpyToSymbol("total", &initialTotal, 4), cudaErrorInvalidSymbol);
    CHECK_EQ(cudaGetLastError(), cudaErrorInvalidSymbol);
}

BACKEND_TEST(both_sets_of_names_reach_kernels_and_variables) {
    resetTotal();
    SUCCEEDS(cudaLaunchKernel(addToTotal, 1, 1, nullptr));
    OK(gpuLaunchKernel(addToTotal, 1, 1, nullptr));
    gpuLaunchKernelGGL(addToTotal, 1, 1, 0, nullptr);
    void *address = nullptr;
    size_t bytes = 0;
    OK(gpuGetSymbolAddress(&address, total));
    SUCCEEDS(cudaGetSymbolSize(&bytes, addends));
    CHECK_EQ(bytes, sizeof addends);
    unsigned value = 0;
    SUCCEEDS(cuMemcpyDtoH(&value, reinterpret_cast<CUdeviceptr>(address), sizeof value));
    CHECK_EQ(value, initialTotal + 3 * sumOfAddends);
}

BACKEND_TEST(a_kernel_has_attributes_and_an_occupancy) {
    SUCCEEDS(
        cudaFuncSetAttribute(storeWarpSize, cudaFuncAttributeMaxDynamicSharedMemorySize, 1024));
    SUCCEEDS(cudaFuncSetCacheConfig(storeWarpSize, cudaFuncCachePreferShared));
    CHECK_EQ(cudaFuncSetCacheConfig(storeWarpSize, cudaFuncCache(4)), cudaErrorInvalidValue);
    cudaFuncAttributes attributes;
    SUCCEEDS(cudaFuncGetAttributes(&attributes, storeWarpSize));
    CHECK_EQ(attributes.maxThreadsPerBlock, 128);
    CHECK_EQ(attributes.maxDynamicSharedSizeBytes, 1024);
    CHECK_EQ(attributes.preferredShmemCarveout, 100);
    CHECK_EQ(cudaFuncGetAttributes(nullptr, storeWarpSize), cudaErrorInvalidValue);
    int grid = 0;
    int block = 0;
    SUCCEEDS(cudaOccupancyMaxPotentialBlockSize(&grid, &block, storeWarpSize));
    CHECK(grid > 0 && block > 0 && block <= 128);
    SUCCEEDS(cudaOccupancyMaxPotentialBlockSizeVariableSMem(&grid, &block, storeWarpSize,
                                                            sharedBytesOf));
    CHECK(grid > 0 && block > 0 && block <= 64);
    SUCCEEDS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&grid, storeWarpSize, 256, 0));
    CHECK_EQ(grid, 0);
    (void)cudaGetLastError();
}

BACKEND_TEST(a_cooperative_launch_must_fit) {
    int isOffered = 0;
    SUCCEEDS(cudaDeviceGetAttribute(&isOffered, cudaDevAttrCooperativeLaunch, device));
    SKIP_IF(isOffered == 0, "the device has no cooperative launches");
    resetTotal();
    SUCCEEDS(cudaLaunchCooperativeKernel(addToTotal, 1, 1, nullptr));
    CHECK_EQ(cudaLaunchCooperativeKernel(addToTotal, 1 << 20, 256, nullptr),
             cudaErrorCooperativeLaunchTooLarge);
    CHECK_EQ(cudaGetLastError(), cudaErrorCooperativeLaunchTooLarge);
    CHECK_EQ(currentTotal(), initialTotal + sumOfAddends);
}

// The reset makes the captured launch the image's first use.
BACKEND_TEST(graphs_take_launches_and_nodes_after_a_reset) {
    addToTotal<<<1, 1>>>();
    SUCCEEDS(cudaDeviceReset());
    cudaStream_t stream = newStream(device);
    cudaGraph_t graph = nullptr;
    SUCCEEDS(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    addToTotal<<<1, 1, 0, stream>>>();
    SUCCEEDS(cudaStreamEndCapture(stream, &graph));
    CHECK_EQ(currentTotal(), initialTotal);

    cudaGraphNode_t captured = nullptr;
    size_t count = 1;
    SUCCEEDS(cudaGraphGetNodes(graph, &captured, &count));
    cudaKernelNodeParams launch = {};
    if (!runsOnHip(device, 5)) {
        SUCCEEDS(cudaGraphKernelNodeGetParams(captured, &launch));
        CHECK(launch.func == reinterpret_cast<void *>(addToTotal));
    }
    launch = {reinterpret_cast<void *>(addToTotal), dim3(1), dim3(1), 0, nullptr, nullptr};
    cudaGraphNode_t added = nullptr;
    SUCCEEDS(cudaGraphAddKernelNode(&added, graph, &captured, 1, &launch));
    cudaGraphExec_t instance = nullptr;
    SUCCEEDS(cudaGraphInstantiate(&instance, graph, nullptr, nullptr, 0));
    SUCCEEDS(cudaGraphLaunch(instance, stream));
    SUCCEEDS(cudaGraphLaunch(instance, stream));
    SUCCEEDS(cudaStreamSynchronize(stream));
    SUCCEEDS(cudaGraphExecDestroy(instance));
    SUCCEEDS(cudaGraphDestroy(graph));
    CHECK_EQ(currentTotal(), initialTotal + 4 * sumOfAddends);
}

TEST(threads_launch_on_all_devices_from_their_first_use) {
    static constexpr int threadsEach = 4;
    static constexpr int launches = 25;
    for (int device = 0; device < deviceCount(); ++device) {
        SUCCEEDS(cudaSetDevice(device));
        SUCCEEDS(cudaDeviceReset());
    }
    const auto launchMany = [](int index, void *) {
        SUCCEEDS(cudaSetDevice(index % deviceCount()));
        for (int launch = 0; launch < launches; ++launch) {
            addToTotal<<<1, 1>>>();
        }
        SUCCEEDS(cudaGetLastError());
    };
    onThreads(threadsEach * deviceCount(), launchMany, nullptr);
    for (int device = 0; device < deviceCount(); ++device) {
        SUCCEEDS(cudaSetDevice(device));
        CHECK_EQ(currentTotal(), initialTotal + threadsEach * launches * sumOfAddends);
    }
}

// The second device has loaded the kernel by the time that the variable's own device is reset.
BACKEND_TEST(a_managed_variable_is_shared_and_starts_again_after_a_reset) {
    skipIfEmulated(device);
    for (int each = 0; each < deviceCount(); ++each) {
        SUCCEEDS(cudaSetDevice(each));
        SUCCEEDS(cudaDeviceReset());
    }
    for (int round = 0; round < 2; ++round) {
        SUCCEEDS(cudaSetDevice(device));
        CHECK_EQ(managedCount, 5);
        managedCount += 100;
        for (const int user : {device, siblingOf(device)}) {
            SUCCEEDS(cudaSetDevice(user));
            countManaged<<<1, 2>>>(&managedCount);
            SUCCEEDS(cudaDeviceSynchronize());
        }
        int copied = 0;
        SUCCEEDS(cudaMemcpyFromSymbol(&copied, managedCount, sizeof copied));
        CHECK_EQ(copied, 149);
        CHECK_EQ(managedCount, 149);
        // A host device leaves the memory to the first GPU.
        SUCCEEDS(cudaSetDevice(
            backendOf(device) == gpuBackendHost && backendOf(0) != gpuBackendHost ? 0 : device));
        SUCCEEDS(cudaDeviceReset());
    }
}

BACKEND_TEST(a_kernel_may_allocate_but_not_ask_the_library) {
    skipIfEmulated(device);
    int *statuses = newManagedWords(device);
    allocateInKernel<<<1, 1>>>(statuses);
    SUCCEEDS(cudaDeviceSynchronize());
    CHECK(statuses[0] == cudaSuccess && statuses[1] == cudaSuccess);
    CHECK_EQ(statuses[2], cudaErrorNotSupported);
}

DEVICE_TEST(a_cuda_file_has_warps_of_32_everywhere) {
    cudaDeviceProp properties;
    gpuDeviceProp ours;
    int sizes[2] = {};
    SUCCEEDS(cudaGetDeviceProperties(&properties, device));
    OK(gpuGetDeviceProperties(&ours, device));
    SUCCEEDS(cudaDeviceGetAttribute(&sizes[0], cudaDevAttrWarpSize, device));
    SUCCEEDS(cuDeviceGetAttribute(&sizes[1], CU_DEVICE_ATTRIBUTE_WARP_SIZE, device));
    for (const int size : {properties.warpSize, ours.warpSize, sizes[0], sizes[1]}) {
        CHECK_EQ(size, 32);
    }
    if (rigOf(device) == nullptr) {
        int *seen = newManagedWords(device);
        storeWarpSize<<<1, 1>>>(seen);
        SUCCEEDS(cudaDeviceSynchronize());
        CHECK_EQ(*seen, 32);
    }
}

// The first round proves the link, which the caller waits for.
PAIR_TEST(work_in_device_memory_does_not_hold_the_host) {
    const Buffer first = newBuffer(DeviceMemory, from, 4 * KiB);
    const Buffer second = newBuffer(DeviceMemory, from, first.bytes);
    const Buffer remote = newBuffer(DeviceMemory, to, first.bytes);
    const Buffer back = newBuffer(DeviceMemory, from, first.bytes);
    for (const int value : {1, 2}) {
        Gate *gate = value == 2 ? holdStream(nullptr) : nullptr;
        SUCCEEDS(cudaMemset(first.at, value, first.bytes));
        SUCCEEDS(cudaMemcpy(second.at, first.at, first.bytes, cudaMemcpyDeviceToDevice));
        SUCCEEDS(cudaMemcpyPeer(remote.at, to, second.at, from, first.bytes));
        SUCCEEDS(cudaMemcpy(back.at, remote.at, first.bytes, cudaMemcpyDefault));
        if (gate != nullptr) {
            openGate(gate);
        }
        modelFill(remote, 0, value, remote.bytes);
        modelCopyAll(back, remote);
        CHECK_BUFFER(remote);
        CHECK_BUFFER(back);
    }
}

BACKEND_TEST(work_that_the_host_can_see_has_ended_on_return) {
    const Buffer source = newBuffer(DeviceMemory, device, KiB);
    for (const MemoryKind kind : {PinnedMemory, ManagedMemory}) {
        const Buffer seen = newBuffer(kind, device, KiB);
        Gate *gate = holdUntilAwaited(nullptr);
        SUCCEEDS(cudaMemset(seen.at, 3, seen.bytes));
        CHECK(hasPassed(gate));
        gate = holdUntilAwaited(nullptr);
        SUCCEEDS(cudaMemcpy(seen.at, source.at, seen.bytes, cudaMemcpyDefault));
        CHECK(hasPassed(gate));
    }
}

BACKEND_TEST(versions_are_counted_as_cuda_does) {
    int version = 0;
    SUCCEEDS(cudaRuntimeGetVersion(&version));
    CHECK_EQ(version, CUDART_VERSION);
    SUCCEEDS(cudaDriverGetVersion(&version));
    CHECK_EQ(version,
             backendOf(device) == gpuBackendCuda ? infoOf(gpuBackendCuda).version : CUDA_VERSION);
}

TEST(errors_have_the_vendors_words) {
    CHECK_TEXT(cudaGetErrorName(cudaErrorMemoryAllocation), "cudaErrorMemoryAllocation");
    CHECK_TEXT(cudaGetErrorString(cudaErrorInvalidValue), "invalid argument");
    CHECK_TEXT(cudaGetErrorName(cudaError_t(12345)), "unrecognized error code");
    const char *text = nullptr;
    SUCCEEDS(cuGetErrorName(CUDA_ERROR_OUT_OF_MEMORY, &text));
    CHECK_TEXT(text, "CUDA_ERROR_OUT_OF_MEMORY");
    SUCCEEDS(cuGetErrorString(CUDA_SUCCESS, &text));
    CHECK_TEXT(text, "no error");
}

// Each opening has variables of its own, and the last launch is still queued at the closing.
BACKEND_TEST(a_library_of_kernels_can_be_closed_and_opened_again) {
    for (int round = 0; round < 2; ++round) {
        void *library = dlopen(getenv("TEST_PLUGIN"), RTLD_NOW);
        CHECK(library != nullptr);
        const auto addTwice =
            reinterpret_cast<unsigned (*)(const void **)>(dlsym(library, "readBetweenLaunches"));
        const void *kernel = nullptr;
        CHECK_EQ(addTwice(&kernel), 1 + 10);
        CHECK_EQ(dlclose(library), 0);
        CHECK(dlopen(getenv("TEST_PLUGIN"), RTLD_NOW | RTLD_NOLOAD) == nullptr);
        CHECK_EQ(cudaLaunchKernel(kernel, 1, 1, nullptr), cudaErrorInvalidDeviceFunction);
        SUCCEEDS(cudaDeviceSynchronize());
    }
    (void)cudaGetLastError();
}
