// The types and constants of HIP that we use. They are declared here so that the library builds
// without ROCm. Unless a comment says otherwise, they are the same in versions 5, 6 and 7.
#pragma once

#include <gpuabi.h>

#include <cstddef>

namespace gpuabi::hip {

using Result = int;
using Context = void *;
using Stream = gpuStream_t;
using Event = gpuEvent_t;
using Module = void *;
using Function = void *;
using Graph = void *;
using GraphExec = void *;
using Node = void *;
using Physical = void *;
using Program = void *;
using StreamCallback = void (*)(Stream, Result, void *);

inline constexpr Result success = 0;
inline constexpr Result errorInvalidValue = 1;
inline constexpr Result errorNoDevice = 100;
inline constexpr Result errorNoBinaryForGpu = 209;
inline constexpr Result errorUnsupportedLimit = 215;
inline constexpr Result errorSharedObjectInitFailed = 303;
inline constexpr Result errorNotFound = 500;
inline constexpr Result errorNotReady = 600;
inline constexpr Result errorPeerAccessAlreadyEnabled = 704;
inline constexpr Result errorPeerAccessNotEnabled = 705;
inline constexpr Result errorStreamCaptureImplicit = 906;
inline constexpr Result errorGraphExecUpdateFailure = 910;

inline constexpr Result compilerOutOfMemory = 1;

// Version 5 numbers these differently, and has no "unregistered".
inline constexpr int memoryTypeUnregistered = 0;
inline constexpr int memoryTypeHost = 1;
inline constexpr int memoryTypeHostInVersion5 = 0;

inline constexpr int deviceHasVirtualMemory = 89;

inline constexpr int pointerBufferId = 7;
inline constexpr int pointerRangeStart = 11;

inline constexpr unsigned hostPortable = 1;
inline constexpr unsigned hostMapped = 2;

inline constexpr int captureStatusNone = 0;
inline constexpr unsigned addCaptureDependencies = 0;
inline constexpr unsigned setCaptureDependencies = 1;
inline constexpr int copyFromSymbolNode = 12;
inline constexpr int copyToSymbolNode = 13;
inline constexpr int kernelNodeInVersion5 = 1; // It changed in 5.3.
inline constexpr unsigned waitValueAtLeast = 0;
inline constexpr std::size_t launchParameterEnd = 3;
inline constexpr unsigned ipcLazyEnable = 1;
inline constexpr unsigned ipcLazyEnableInVersion5 = 0;

struct PointerAttributes {
    int type;
    int device;
    void *devicePointer;
    void *hostPointer;
    int isManaged;
    unsigned allocationFlags;
};

struct Dimensions {
    unsigned x;
    unsigned y;
    unsigned z;
};

struct KernelNodeParameters {
    Dimensions blockDim;
    void **extra;
    void *func;
    Dimensions gridDim;
    void **kernelParams;
    unsigned sharedMemBytes;
};

struct FillNodeParameters {
    void *dst;
    unsigned elementSize;
    std::size_t height;
    std::size_t pitch;
    unsigned value;
    std::size_t width;
};

struct HostNodeParameters {
    gpuHostFn_t fn;
    void *userData;
};

// The struct that the unversioned hipGetDeviceProperties fills in, in every version.
struct alignas(8) DeviceProperties {
    char before[396];
    char gcnArchName[256];
    char after[140];
};

// hipMemcpy3DParms has the same layout as ours, and hipMemcpyKind the same numbers.
using Copy3D = gpuMemcpy3DParms;

} // namespace gpuabi::hip
