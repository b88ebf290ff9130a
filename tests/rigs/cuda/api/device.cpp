// Start-up, and what a device says about itself.
#include "driver/call.h"
#include "driver/edition.h"

#include <algorithm>
#include <charconv>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <ranges>
#include <string_view>

using namespace rig;
using namespace rig::cuda;

namespace {

// By CU_DEVICE_ATTRIBUTE_*, much as on an H100. The others are 0.
constexpr auto attributes = std::to_array<std::pair<int, int>>({
    {1, 1024},        // threads per block
    {2, 1024},        // block, x
    {3, 1024},        // block, y
    {4, 64},          // block, z
    {5, INT_MAX},     // grid, x
    {6, 65535},       // grid, y
    {7, 65535},       // grid, z
    {8, 48 << 10},    // shared memory per block
    {9, 64 << 10},    // constant memory
    {10, 32},         // warp size
    {11, INT_MAX},    // pitch
    {12, 65536},      // registers per block
    {13, 1980000},    // clock, kHz
    {14, 512},        // texture alignment
    {15, 1},          // copies overlap kernels
    {16, 132},        // multiprocessors
    {19, 1},          // can map host memory
    {31, 1},          // concurrent kernels
    {32, 1},          // ECC
    {36, 2619000},    // memory clock, kHz
    {37, 5120},       // memory bus width
    {38, 50 << 20},   // L2 cache
    {39, 2048},       // threads per multiprocessor
    {40, 3},          // copy engines
    {41, 1},          // unified addressing
    {75, 9},          // compute capability, major
    {78, 1},          // stream priorities
    {79, 1},          // L1 caches globals
    {80, 1},          // L1 caches locals
    {81, 228 << 10},  // shared memory per multiprocessor
    {82, 65536},      // registers per multiprocessor
    {83, 1},          // managed memory
    {87, 2},          // single to double precision speed
    {89, 1},          // concurrent managed access
    {90, 1},          // compute preemption
    {91, 1},          // registered memory keeps its host address
    {95, 1},          // cooperative launches
    {97, 227 << 10},  // shared memory per block, opted in
    {99, 1},          // host registration
    {102, 1},         // virtual memory
    {106, 32},        // blocks per multiprocessor
    {108, 30 << 20},  // L2 cache for persisting lines
    {109, 128 << 20}, // access policy window
    {111, 1024},      // reserved shared memory per block
    {113, 1},         // read-only host registration
    {122, 1},         // 64-bit stream memory operations
    {123, 1},         // waits on NOR
});

constexpr int pageableMemoryAccess = 88;
constexpr int usesHostPageTables = 100;

int pciBusOf(int gpu) {
    return 0x1a + gpu;
}

int attributeOf(int gpu, int attribute) {
    if (attribute == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID) {
        return pciBusOf(gpu);
    }
    if (attribute == pageableMemoryAccess || attribute == usesHostPageTables) {
        const auto least =
            attribute == usesHostPageTables ? PageableReach::shared : PageableReach::faults;
        return machine().config.pageableReach >= least ? 1 : 0;
    }
    const auto *entry = std::ranges::find(attributes, attribute, &std::pair<int, int>::first);
    return entry == attributes.end() ? 0 : entry->second;
}

// CUDA_VISIBLE_DEVICES lists ordinals, and ends at the first entry that is not a new one.
std::vector<int> findVisibleGpus() {
    std::vector<int> gpus;
    const char *list = std::getenv("CUDA_VISIBLE_DEVICES");
    if (list == nullptr) {
        gpus.resize(machine().config.gpuCount);
        std::iota(gpus.begin(), gpus.end(), 0);
        return gpus;
    }
    for (const auto entry : std::views::split(std::string_view(list), ',')) {
        int gpu = -1;
        std::from_chars(entry.begin(), entry.end(), gpu);
        if (!machine().hasGpu(gpu) || std::ranges::count(gpus, gpu) != 0) {
            break;
        }
        gpus.push_back(gpu);
    }
    return gpus;
}

CUresult getUuid(const char *name, CUuuid *uuid, CUdevice device) {
    return serve(name, [&] {
        const auto gpu = static_cast<unsigned char>(driver().gpuOf(device));
        output(uuid) = {
            {'s', 'i', 'm', 'u', 'l', 'a', 't', 'e', 'd', ' ', 'G', 'P', 'U', 0, 0, gpu}};
    });
}

} // namespace

CUresult cuInit(unsigned flags) {
    return serveUninitialized(__func__, [&] {
        require(flags == 0);
        if (driver().visibleGpus.empty()) {
            driver().visibleGpus = findVisibleGpus();
            require(!driver().visibleGpus.empty(), CUDA_ERROR_NO_DEVICE);
            refuseForkedChildren();
        }
    });
}

CUresult cuDriverGetVersion(int *version) {
    return serveUninitialized(__func__, [&] { output(version) = edition.version; });
}

CUresult cuGetErrorName(CUresult code, const char **name) {
#define NAME_RESULT(name, value) {value, #name},
    static constexpr auto names =
        std::to_array<std::pair<CUresult, const char *>>({DRIVER_RESULTS(NAME_RESULT)});
    return serveUninitialized(__func__, [&] {
        const auto *entry = std::ranges::find(names, code, &decltype(names)::value_type::first);
        output(name) = entry == names.end() ? nullptr : entry->second;
        require(*name != nullptr);
    });
}

CUresult cuDeviceGetCount(int *count) {
    return serve(__func__, [&] { output(count) = static_cast<int>(driver().visibleGpus.size()); });
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    return serve(__func__, [&] { output(device) = driver().deviceOf(driver().gpuOf(ordinal)); });
}

CUresult cuDeviceGetName(char *name, int capacity, CUdevice device) {
    return serve(__func__, [&] {
        require(name != nullptr && capacity > 0);
        std::snprintf(name, capacity, "Simulated NVIDIA GPU %d", driver().gpuOf(device));
    });
}

CUresult cuDeviceGetPCIBusId(char *id, int capacity, CUdevice device) {
    return serve(__func__, [&] {
        require(id != nullptr && capacity > 0);
        std::snprintf(id, capacity, "0000:%02X:00.0", pciBusOf(driver().gpuOf(device)));
    });
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
    return getUuid(__func__, uuid, device);
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
    return getUuid(__func__, uuid, device);
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device) {
    return serve(__func__, [&] {
        driver().gpuOf(device);
        output(bytes) = gpuMemoryBytes;
    });
}

CUresult cuDeviceGetAttribute(int *value, int attribute, CUdevice device) {
    return serve(__func__, [&] {
        const int gpu = driver().gpuOf(device);
        require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
        output(value) = attributeOf(gpu, attribute);
    });
}
