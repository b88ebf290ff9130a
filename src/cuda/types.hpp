// The types and constants of NVIDIA's driver API that we use. They are declared here so that the
// library builds without the CUDA toolkit.
#pragma once

#include <gpuabi.h>

#include <cstddef>

namespace gpuabi::cuda {

using Result = int;
using Ordinal = int;
using Address = unsigned long long;
using Context = void *;
using Stream = gpuStream_t;
using Event = gpuEvent_t;
using Module = void *;
using Function = void *;
using Graph = void *;
using GraphExec = void *;
using Node = void *;
using Physical = unsigned long long;
using SharedBytesOf = std::size_t (*)(int blockSize);
using StreamCallback = void (*)(Stream, Result, void *);

inline constexpr Result success = 0;
inline constexpr Result errorInvalidValue = 1;
inline constexpr Result errorStubLibrary = 34;
inline constexpr Result errorNoDevice = 100;
inline constexpr Result errorInvalidContext = 201;
inline constexpr Result errorNotFound = 500;
inline constexpr Result errorNotReady = 600;
inline constexpr Result errorPeerAccessAlreadyEnabled = 704;
inline constexpr Result errorPeerAccessNotEnabled = 705;
inline constexpr Result errorContextIsDestroyed = 709;
inline constexpr Result errorStreamCaptureImplicit = 906;
inline constexpr Result errorGraphExecUpdateFailure = 910;

inline constexpr int deviceHasVirtualMemory = 102;
inline constexpr int deviceHas64BitStreamValues = 122;

inline constexpr int memoryTypeHost = 1;
inline constexpr int memoryTypeUnified = 4;

inline constexpr int pointerContext = 1;
inline constexpr int pointerMemoryType = 2;
inline constexpr int pointerHostPointer = 4;
inline constexpr int pointerBufferId = 7;
inline constexpr int pointerMappingSize = 18;
inline constexpr int pointerMappingBase = 19;
inline constexpr int pointerIsManaged = 8;
inline constexpr int pointerDeviceOrdinal = 9;
inline constexpr int pointerRangeStart = 11;
inline constexpr int pointerRangeSize = 12;

inline constexpr unsigned hostPortable = 1;
inline constexpr unsigned hostDeviceMap = 2;
inline constexpr unsigned hostWriteCombined = 4;

inline constexpr int captureStatusNone = 0;
inline constexpr unsigned waitValueAtLeast = 0;
inline constexpr unsigned ipcLazyEnablePeerAccess = 1;
inline constexpr int launchAttributePriority = 8;

// The source or destination half of CUDA_MEMCPY2D.
struct End2D {
    std::size_t xInBytes;
    std::size_t y;
    int memoryType;
    const void *host;
    Address device;
    void *array;
    std::size_t pitch;
};

struct Copy2D {
    End2D source;
    End2D target;
    std::size_t widthInBytes;
    std::size_t height;
};

// The source or destination half of CUDA_MEMCPY3D.
struct End3D {
    std::size_t xInBytes;
    std::size_t y;
    std::size_t z;
    std::size_t lod;
    int memoryType;
    const void *host;
    Address device;
    void *array;
    void *reserved;
    std::size_t pitch;
    std::size_t height;
};

struct Copy3D {
    End3D source;
    End3D target;
    std::size_t widthInBytes;
    std::size_t height;
    std::size_t depth;
};

// CUstreamAttrValue. The other attributes that we use are an int.
union StreamAttribute {
    char padding[64];
    gpuAccessPolicyWindow window;
    int number;
};

// CUlaunchAttribute, with the one member of its union that we use.
struct LaunchAttribute {
    int id;
    alignas(8) int priority;
    char padding[60];
};

struct LaunchConfig {
    unsigned gridDimX;
    unsigned gridDimY;
    unsigned gridDimZ;
    unsigned blockDimX;
    unsigned blockDimY;
    unsigned blockDimZ;
    unsigned sharedMemBytes;
    Stream hStream;
    LaunchAttribute *attrs;
    unsigned numAttrs;
};

struct KernelNodeParameters {
    Function func;
    unsigned gridDimX;
    unsigned gridDimY;
    unsigned gridDimZ;
    unsigned blockDimX;
    unsigned blockDimY;
    unsigned blockDimZ;
    unsigned sharedMemBytes;
    void **kernelParams;
    void **extra;
    void *kern;
    Context ctx;
};

struct FillNodeParameters {
    Address dst;
    std::size_t pitch;
    unsigned value;
    unsigned elementSize;
    std::size_t width;
    std::size_t height;
};

struct HostNodeParameters {
    gpuHostFn_t fn;
    void *userData;
};

struct UpdateResult {
    int result;
    Node errorNode;
    Node errorFromNode;
};

inline Address addressOf(const void *pointer) {
    return reinterpret_cast<Address>(pointer);
}

inline void *pointerTo(Address address) {
    return reinterpret_cast<void *>(address);
}

} // namespace gpuabi::cuda
