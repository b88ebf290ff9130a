/*
 * Wrappers for the calls that take a file's own kernels and variables. gpuabi-cc registers those
 * with the library. nvcc and hipcc register them only with the vendor's runtime, so there the
 * calls have to go through that runtime. gpuabi-compilers(7) is their contract.
 *
 * This header does not change the meaning of any name that other files see, so such a file can
 * share inline functions with them. The wrappers are static, because each shared library may have
 * been linked with its own copy of the runtime.
 */
#ifndef GPUABI_COMPILERS_H
#define GPUABI_COMPILERS_H

#include "copies.h"
#include "devices.h"
#include "errors.h"
#include "kernels.h"
#include "memory.h"
#include "native.h"
#include "properties.h"
#include "registry.h"

#if defined(__CUDACC__) || defined(__HIP__)
extern "C++" {

/* The fields that both vendors have. */
struct gpuFuncAttributes {
    size_t sharedSizeBytes;
    size_t constSizeBytes;
    size_t localSizeBytes;
    int maxThreadsPerBlock;
    int numRegs;
    int ptxVersion;
    int binaryVersion;
    int cacheModeCA;
    int maxDynamicSharedSizeBytes;
    int preferredShmemCarveout;
};

#ifdef GPUABI_CC

#include <gpuabi/cc/kernel_calls.h>

/* The kernels of a CUDA file have warps of 32 lanes on every device, and its properties say so. */
#ifdef GPUABI_WARP_SIZE
extern "C" decltype(gpuGetDeviceProperties)
    gpuGetDeviceProperties __asm__("__gpuabi_GetDeviceProperties_cuda");
extern "C" decltype(gpuDeviceGetAttribute)
    gpuDeviceGetAttribute __asm__("__gpuabi_DeviceGetAttribute_cuda");
#endif

#else

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPUABI_RUNTIME(name) hip##name
#else
#include <cuda_runtime.h>
#define GPUABI_RUNTIME(name) cuda##name
#endif

#include <exception>
#include <type_traits>

namespace gpuabi_detail {

typedef GPUABI_RUNTIME(Error_t) RuntimeError;
typedef GPUABI_RUNTIME(MemcpyKind) RuntimeCopyKind;

/* Files of both compilers may meet in one program, so each vendor has a namespace. */
#ifdef __HIP__
inline namespace for_hip {

const gpuBackend_t backend = gpuBackendHip;
typedef hipFuncCache_t RuntimeCachePreference;

/* HIP's error codes have the same values as ours only up to gpuErrorGraphExecUpdateFailure. */
static inline gpuError_t translate(hipError_t code) {
    const auto ours = static_cast<gpuError_t>(code);
    return ours <= gpuErrorGraphExecUpdateFailure ? ours : gpuErrorUnknown;
}

/* Some versions of HIP crash if the null stream is passed as gpuStreamLegacy. */
static inline hipStream_t runtimeStream(gpuStream_t stream) {
    return stream == gpuStreamLegacy ? nullptr : stream;
}
#else
inline namespace for_cuda {

const gpuBackend_t backend = gpuBackendCuda;
typedef cudaFuncCache RuntimeCachePreference;

static inline gpuError_t translate(cudaError_t code) {
    return static_cast<gpuError_t>(code);
}

static inline cudaStream_t runtimeStream(gpuStream_t stream) {
    return stream;
}
#endif

/*
 * This is hidden and not static, so that each program or shared library registers one error source
 * for all of its files.
 */
__attribute__((visibility("hidden"))) inline gpuError_t takeLastError(const char **cause) {
    const RuntimeError code = GPUABI_RUNTIME(GetLastError)();
    if (code != GPUABI_RUNTIME(Success)) {
        *cause = GPUABI_RUNTIME(GetErrorName)(code);
    }
    return translate(code);
}

/* A question that finds nothing must not become the program's last error. */
__attribute__((visibility("hidden"))) inline void *answerOr(RuntimeError code, void *answer) {
    if (code == GPUABI_RUNTIME(Success)) {
        return answer;
    }
    static_cast<void>(GPUABI_RUNTIME(GetLastError)());
    return nullptr;
}

__attribute__((visibility("hidden"))) inline void *functionOf(void *kernel) {
#ifdef __HIP__
    hipFuncAttributes attributes;
    return answerOr(hipFuncGetAttributes(&attributes, kernel), kernel);
#else
    cudaFunction_t function = nullptr;
    const cudaError_t code = cudaGetFuncBySymbol(&function, kernel);
    return answerOr(code, function);
#endif
}

__attribute__((visibility("hidden"))) inline void *kernelOfNode(void *node) {
    GPUABI_RUNTIME(KernelNodeParams) launch = {};
    const RuntimeError code = GPUABI_RUNTIME(GraphKernelNodeGetParams)(
        static_cast<GPUABI_RUNTIME(GraphNode_t)>(node), &launch);
    return answerOr(code, launch.func) != nullptr && functionOf(launch.func) != nullptr
               ? launch.func
               : nullptr;
}

} // namespace for_hip, for_cuda

__attribute__((unused)) static const gpuError_t kernelsAdded =
    gpuAddKernelSource(backend, functionOf, kernelOfNode);

#ifndef GPUABI_NO_LAUNCH_ERRORS
__attribute__((unused)) static const gpuError_t sourceAdded = gpuAddErrorSource(takeLastError);
#endif

/* Runs a body that returns the runtime's error code, with the stream's context current. */
template <class Body>
static gpuError_t callRuntime(const char *caller, gpuStream_t stream, Body body) {
    const gpuNativeFn_t run = [](void *data, const char **cause) -> gpuError_t {
        const RuntimeError code = (*static_cast<Body *>(data))();
        if (code != GPUABI_RUNTIME(Success)) {
            /* The runtime must not report it a second time. */
            static_cast<void>(GPUABI_RUNTIME(GetLastError)());
            *cause = GPUABI_RUNTIME(GetErrorName)(code);
        }
        return translate(code);
    };
    return gpuCallNative(caller, backend, stream, run, &body);
}

/*
 * Does the same on the current device, for a body that has output pointers. It is not run if one
 * of them is NULL, because HIP would write through it.
 */
template <class Body>
static gpuError_t askRuntime(const char *caller, bool hasOutputs, Body body) {
    return callRuntime(caller, nullptr, [&]() -> RuntimeError {
        return hasOutputs ? body() : GPUABI_RUNTIME(ErrorInvalidValue);
    });
}

static inline gpuError_t checkOutputs(const char *caller, bool hasOutputs) {
    return askRuntime(caller, hasOutputs, [] { return GPUABI_RUNTIME(Success); });
}

/* A runtime's synchronous copy may return before it has finished, but ours must not. */
static inline RuntimeError finish(RuntimeError copied) {
    return copied == GPUABI_RUNTIME(Success) ? GPUABI_RUNTIME(StreamSynchronize)(nullptr) : copied;
}

/*
 * The body evaluates the kernel's arguments, which may throw. An exception must not pass through
 * gpuCallNative, which is a C function, so it is caught inside and thrown again afterwards.
 */
template <class Body>
static void launch(gpuStream_t stream, Body body) {
#ifdef __cpp_exceptions
    std::exception_ptr thrown;
    const auto launchOrNote = [&](gpuStream_t native) {
        try {
            body(native);
        } catch (...) {
            thrown = std::current_exception();
        }
    };
#else
    Body &launchOrNote = body;
#endif
    callRuntime("gpuLaunchKernelGGL", stream, [&]() -> RuntimeError {
        launchOrNote(runtimeStream(stream));
        return GPUABI_RUNTIME(GetLastError)();
    });
#ifdef __cpp_exceptions
    if (thrown) {
        std::rethrow_exception(thrown);
    }
#endif
}

template <class Kernel>
static const void *addressOfKernel(Kernel *kernel) {
    static_assert(!std::is_same<Kernel *, gpuFunction_t>::value,
                  "a gpuFunction_t needs gpuModuleLaunchKernel, gpuFuncGetAttribute or a "
                  "gpuModuleOccupancy call");
    return reinterpret_cast<const void *>(kernel);
}

/* A variable may be volatile, and its type may overload the & operator. */
template <class Variable>
static const void *addressOfSymbol(const Variable &variable) {
    return &const_cast<const char &>(reinterpret_cast<const volatile char &>(variable));
}

/* As in the runtimes, a symbol can also be given as the `const void *` that points to it. */
static inline const void *addressOfSymbol(const void *address) {
    return address;
}

} // namespace gpuabi_detail

/* Variables */

template <class Symbol>
static gpuError_t gpuGetSymbolAddress(void **address, const Symbol &symbol) {
    if (address != nullptr) {
        *address = nullptr;
    }
    return gpuabi_detail::askRuntime(__func__, address != nullptr, [&] {
        return GPUABI_RUNTIME(GetSymbolAddress)(address, gpuabi_detail::addressOfSymbol(symbol));
    });
}

template <class Symbol>
static gpuError_t gpuGetSymbolSize(size_t *bytes, const Symbol &symbol) {
    return gpuabi_detail::askRuntime(__func__, bytes != nullptr, [&] {
        return GPUABI_RUNTIME(GetSymbolSize)(bytes, gpuabi_detail::addressOfSymbol(symbol));
    });
}

template <class Symbol>
static gpuError_t gpuMemcpyToSymbol(const Symbol &symbol, const void *src, size_t bytes,
                                    size_t offset = 0, gpuMemcpyKind kind = gpuMemcpyHostToDevice) {
    using namespace gpuabi_detail;
    return callRuntime(__func__, nullptr, [&] {
        return finish(GPUABI_RUNTIME(MemcpyToSymbol)(addressOfSymbol(symbol), src, bytes, offset,
                                                     static_cast<RuntimeCopyKind>(kind)));
    });
}

template <class Symbol>
static gpuError_t gpuMemcpyFromSymbol(void *dst, const Symbol &symbol, size_t bytes,
                                      size_t offset = 0,
                                      gpuMemcpyKind kind = gpuMemcpyDeviceToHost) {
    using namespace gpuabi_detail;
    return callRuntime(__func__, nullptr, [&] {
        return finish(GPUABI_RUNTIME(MemcpyFromSymbol)(dst, addressOfSymbol(symbol), bytes, offset,
                                                       static_cast<RuntimeCopyKind>(kind)));
    });
}

template <class Symbol>
static gpuError_t
gpuMemcpyToSymbolAsync(const Symbol &symbol, const void *src, size_t bytes, size_t offset = 0,
                       gpuMemcpyKind kind = gpuMemcpyHostToDevice, gpuStream_t stream = nullptr) {
    using namespace gpuabi_detail;
    return callRuntime(__func__, stream, [&] {
        return GPUABI_RUNTIME(MemcpyToSymbolAsync)(addressOfSymbol(symbol), src, bytes, offset,
                                                   static_cast<RuntimeCopyKind>(kind),
                                                   runtimeStream(stream));
    });
}

template <class Symbol>
static gpuError_t
gpuMemcpyFromSymbolAsync(void *dst, const Symbol &symbol, size_t bytes, size_t offset = 0,
                         gpuMemcpyKind kind = gpuMemcpyDeviceToHost, gpuStream_t stream = nullptr) {
    using namespace gpuabi_detail;
    return callRuntime(__func__, stream, [&] {
        return GPUABI_RUNTIME(MemcpyFromSymbolAsync)(dst, addressOfSymbol(symbol), bytes, offset,
                                                     static_cast<RuntimeCopyKind>(kind),
                                                     runtimeStream(stream));
    });
}

/* Kernels */

template <class Kernel>
static gpuError_t gpuLaunchKernel(Kernel *kernel, dim3 grid, dim3 block, void **arguments,
                                  size_t sharedBytes = 0, gpuStream_t stream = nullptr) {
    using namespace gpuabi_detail;
    return callRuntime(__func__, stream, [&] {
        return GPUABI_RUNTIME(LaunchKernel)(addressOfKernel(kernel), grid, block, arguments,
                                            sharedBytes, runtimeStream(stream));
    });
}

template <class Kernel>
static gpuError_t gpuLaunchCooperativeKernel(Kernel *kernel, dim3 grid, dim3 block,
                                             void **arguments, size_t sharedBytes = 0,
                                             gpuStream_t stream = nullptr) {
    using namespace gpuabi_detail;
    return callRuntime(__func__, stream, [&] {
        return GPUABI_RUNTIME(LaunchCooperativeKernel)(
            addressOfKernel(kernel), grid, block, arguments, static_cast<unsigned int>(sharedBytes),
            runtimeStream(stream));
    });
}

/* As in HIP, this is a macro so that the arguments can select among overloads and templates. */
#define gpuLaunchKernelGGL(kernel, grid, block, sharedBytes, stream, ...)                          \
    ::gpuabi_detail::launch((stream), [&](gpuStream_t gpuabi_stream) {                             \
        kernel<<<(grid), (block), (sharedBytes), gpuabi_stream>>>(__VA_ARGS__);                    \
    })

template <class Kernel>
static gpuError_t gpuFuncGetAttributes(gpuFuncAttributes *attributes, Kernel *kernel) {
    using namespace gpuabi_detail;
    GPUABI_RUNTIME(FuncAttributes) found = {};
    const gpuError_t status = askRuntime(__func__, attributes != nullptr, [&] {
        return GPUABI_RUNTIME(FuncGetAttributes)(&found, addressOfKernel(kernel));
    });
    if (status == gpuSuccess) {
        attributes->sharedSizeBytes = found.sharedSizeBytes;
        attributes->constSizeBytes = found.constSizeBytes;
        attributes->localSizeBytes = found.localSizeBytes;
        attributes->maxThreadsPerBlock = found.maxThreadsPerBlock;
        attributes->numRegs = found.numRegs;
        attributes->ptxVersion = found.ptxVersion;
        attributes->binaryVersion = found.binaryVersion;
        attributes->cacheModeCA = found.cacheModeCA;
        attributes->maxDynamicSharedSizeBytes = found.maxDynamicSharedSizeBytes;
        attributes->preferredShmemCarveout = found.preferredShmemCarveout;
    }
    return status;
}

/* For a gpuFunction_t, overload resolution picks the C function of the same name instead. */
template <class Kernel>
static gpuError_t gpuFuncSetAttribute(Kernel *kernel, gpuFuncAttribute attribute, int value) {
    using namespace gpuabi_detail;
    return callRuntime(__func__, nullptr, [&]() -> RuntimeError {
        /* HIP accepts any attribute. */
        if (attribute != gpuFuncAttributeMaxDynamicSharedMemorySize &&
            attribute != gpuFuncAttributePreferredSharedMemoryCarveout) {
            return GPUABI_RUNTIME(ErrorInvalidValue);
        }
        return GPUABI_RUNTIME(FuncSetAttribute)(
            addressOfKernel(kernel), static_cast<GPUABI_RUNTIME(FuncAttribute)>(attribute), value);
    });
}

template <class Kernel>
static gpuError_t gpuFuncSetCacheConfig(Kernel *kernel, gpuFuncCache config) {
    using namespace gpuabi_detail;
    return callRuntime(__func__, nullptr, [&] {
        return GPUABI_RUNTIME(FuncSetCacheConfig)(addressOfKernel(kernel),
                                                  static_cast<RuntimeCachePreference>(config));
    });
}

template <class Kernel>
static gpuError_t gpuOccupancyMaxPotentialBlockSize(int *gridSize, int *blockSize, Kernel *kernel,
                                                    size_t sharedBytes = 0,
                                                    int blockSizeLimit = 0) {
    using namespace gpuabi_detail;
    return askRuntime(__func__, gridSize != nullptr && blockSize != nullptr, [&] {
        return GPUABI_RUNTIME(OccupancyMaxPotentialBlockSize)(
            gridSize, blockSize, addressOfKernel(kernel), sharedBytes, blockSizeLimit);
    });
}

template <class Kernel>
static gpuError_t gpuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel *kernel,
                                                               int blockSize, size_t sharedBytes) {
    using namespace gpuabi_detail;
    return askRuntime(__func__, blocks != nullptr, [&] {
        return GPUABI_RUNTIME(OccupancyMaxActiveBlocksPerMultiprocessor)(
            blocks, addressOfKernel(kernel), blockSize, sharedBytes);
    });
}

#undef GPUABI_RUNTIME

/*
 * A function that is both __host__ and __device__ may make these calls under nvcc. On the device
 * they go to CUDA's device runtime, which needs relocatable device code, as CUDA's own calls do.
 */
#if defined(__CUDA_ARCH__) && defined(__NVCC_DIAG_PRAGMA_SUPPORT__)
#pragma nv_diagnostic push
#pragma nv_diag_suppress 20040 /* A __host__ function is redeclared for the device. */
#define GPUABI_ON_DEVICE(Result, name, parameters, ...)                                            \
    extern "C" __host__ __device__ inline Result gpu##name parameters {                            \
        return static_cast<Result>(cuda##name(__VA_ARGS__));                                       \
    }
GPUABI_ON_DEVICE(gpuError_t, Malloc, (void **ptr, size_t bytes), ptr, bytes)
GPUABI_ON_DEVICE(gpuError_t, Free, (void *ptr), ptr)
GPUABI_ON_DEVICE(gpuError_t, GetDevice, (int *device), device)
GPUABI_ON_DEVICE(gpuError_t, GetDeviceCount, (int *count), count)
GPUABI_ON_DEVICE(gpuError_t, DeviceGetAttribute, (int *value, gpuDeviceAttr attribute, int device),
                 value, static_cast<cudaDeviceAttr>(attribute), device)
GPUABI_ON_DEVICE(gpuError_t, DeviceGetCacheConfig, (gpuFuncCache * config),
                 reinterpret_cast<cudaFuncCache *>(config))
GPUABI_ON_DEVICE(gpuError_t, DeviceGetLimit, (size_t *value, gpuLimit limit), value,
                 static_cast<cudaLimit>(limit))
GPUABI_ON_DEVICE(gpuError_t, GetLastError, ())
GPUABI_ON_DEVICE(gpuError_t, PeekAtLastError, ())
GPUABI_ON_DEVICE(const char *, GetErrorName, (gpuError_t code), static_cast<cudaError_t>(code))
GPUABI_ON_DEVICE(const char *, GetErrorString, (gpuError_t code), static_cast<cudaError_t>(code))
#undef GPUABI_ON_DEVICE
#pragma nv_diagnostic pop
#endif

#endif

/* For all three compilers */

#define GPU_KERNEL_NAME(...) __VA_ARGS__
#define GPU_SYMBOL(variable) variable

/* HIP has this search only from version 5.5 on, so it is made here for every compiler. */
template <class Kernel, class SharedBytesOf>
static gpuError_t
gpuOccupancyMaxPotentialBlockSizeVariableSMem(int *gridSize, int *blockSize, Kernel *kernel,
                                              SharedBytesOf sharedBytesOf, int blockSizeLimit = 0) {
    int device = 0;
    int warp = 0;
    int processors = 0;
    int mostThreads = 0;
    gpuFuncAttributes attributes = {};
    const bool hasOutputs = gridSize != nullptr && blockSize != nullptr;
    /* This is asked first, so that a refusal names this call and not one that it makes. */
    gpuError_t status = gpuabi_detail::checkOutputs(__func__, hasOutputs);
    status = status ? status : gpuFuncGetAttributes(&attributes, kernel);
    status = status ? status : gpuGetDevice(&device);
    status = status ? status : gpuDeviceGetAttribute(&warp, gpuDevAttrWarpSize, device);
    status =
        status ? status : gpuDeviceGetAttribute(&processors, gpuDevAttrMultiProcessorCount, device);
    status =
        status ? status
               : gpuDeviceGetAttribute(&mostThreads, gpuDevAttrMaxThreadsPerMultiProcessor, device);
    int bestSize = 0;
    int bestBlocks = 0;
    const bool isLimited = blockSizeLimit > 0 && blockSizeLimit < attributes.maxThreadsPerBlock;
    /* Of the sizes that keep the most threads busy, the largest wins. */
    for (int size = isLimited ? blockSizeLimit : attributes.maxThreadsPerBlock;
         status == gpuSuccess && size > 0 && bestSize * bestBlocks < mostThreads;
         size = (size - 1) / warp * warp) {
        int blocks = 0;
        status = gpuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, size,
                                                              sharedBytesOf(size));
        if (size * blocks > bestSize * bestBlocks) {
            bestSize = size;
            bestBlocks = blocks;
        }
    }
    if (status == gpuSuccess) {
        *gridSize = bestBlocks * processors;
        *blockSize = bestSize;
    }
    return status;
}

} // extern "C++"
#endif

#endif
