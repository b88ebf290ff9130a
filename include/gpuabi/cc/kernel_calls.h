/*
 * The calls that take a kernel or a variable, for files that gpuabi-cc compiles. compilers.h
 * includes this file, and the vendors' headers of gpuabi-cc have translations of it. Those are for
 * C too, so each call has a plain form that takes an address. gpuabi-compilers(7) is the contract.
 */
#ifndef GPUABI_CC_KERNEL_CALLS_H
#define GPUABI_CC_KERNEL_CALLS_H

#ifdef __cplusplus
extern "C++" {
#define GPUABI_IF_OMITTED(value) = value
#else
#define GPUABI_IF_OMITTED(value)
#endif

static inline gpuError_t gpuGetSymbolAddress(void **address, const void *symbol) {
    return gpuVariableGetAddress(address, NULL, symbol);
}

static inline gpuError_t gpuGetSymbolSize(size_t *bytes, const void *symbol) {
    return gpuVariableGetAddress(NULL, bytes, symbol);
}

static inline gpuError_t
gpuMemcpyToSymbol(const void *symbol, const void *src, size_t bytes,
                  size_t offset GPUABI_IF_OMITTED(0),
                  gpuMemcpyKind kind GPUABI_IF_OMITTED(gpuMemcpyHostToDevice)) {
    return gpuVariableWrite(symbol, src, bytes, offset, kind);
}

static inline gpuError_t
gpuMemcpyFromSymbol(void *dst, const void *symbol, size_t bytes, size_t offset GPUABI_IF_OMITTED(0),
                    gpuMemcpyKind kind GPUABI_IF_OMITTED(gpuMemcpyDeviceToHost)) {
    return gpuVariableRead(dst, symbol, bytes, offset, kind);
}

static inline gpuError_t gpuMemcpyToSymbolAsync(const void *symbol, const void *src, size_t bytes,
                                                size_t offset, gpuMemcpyKind kind,
                                                gpuStream_t stream GPUABI_IF_OMITTED(NULL)) {
    return gpuVariableWriteAsync(symbol, src, bytes, offset, kind, stream);
}

static inline gpuError_t gpuMemcpyFromSymbolAsync(void *dst, const void *symbol, size_t bytes,
                                                  size_t offset, gpuMemcpyKind kind,
                                                  gpuStream_t stream GPUABI_IF_OMITTED(NULL)) {
    return gpuVariableReadAsync(dst, symbol, bytes, offset, kind, stream);
}

static inline gpuError_t gpuLaunchKernel(const void *kernel, dim3 grid, dim3 block,
                                         void **arguments, size_t sharedBytes GPUABI_IF_OMITTED(0),
                                         gpuStream_t stream GPUABI_IF_OMITTED(NULL)) {
    gpuConfigureLaunch(grid.x, grid.y, grid.z, block.x, block.y, block.z, sharedBytes, stream);
    return gpuLaunchConfigured(kernel, arguments, 0);
}

static inline gpuError_t gpuLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block,
                                                    void **arguments,
                                                    size_t sharedBytes GPUABI_IF_OMITTED(0),
                                                    gpuStream_t stream GPUABI_IF_OMITTED(NULL)) {
    gpuConfigureLaunch(grid.x, grid.y, grid.z, block.x, block.y, block.z, sharedBytes, stream);
    return gpuLaunchConfigured(kernel, arguments, GPU_LAUNCH_COOPERATIVE);
}

/* A registered kernel's address is its gpuFunction_t. */
static inline gpuError_t gpuFuncGetAttributes(gpuFuncAttributes *attributes, const void *kernel) {
    int values[gpuFuncAttributePreferredSharedMemoryCarveout + 1];
    int index = 0;
    for (; index <= gpuFuncAttributePreferredSharedMemoryCarveout; ++index) {
        const gpuError_t status = gpuFuncGetAttribute(
            attributes ? &values[index] : NULL, (gpuFuncAttribute)index, (gpuFunction_t)kernel);
        if (status != gpuSuccess) {
            return status;
        }
    }
    attributes->sharedSizeBytes = (size_t)values[gpuFuncAttributeSharedSizeBytes];
    attributes->constSizeBytes = (size_t)values[gpuFuncAttributeConstSizeBytes];
    attributes->localSizeBytes = (size_t)values[gpuFuncAttributeLocalSizeBytes];
    attributes->maxThreadsPerBlock = values[gpuFuncAttributeMaxThreadsPerBlock];
    attributes->numRegs = values[gpuFuncAttributeNumRegs];
    attributes->ptxVersion = values[gpuFuncAttributePtxVersion];
    attributes->binaryVersion = values[gpuFuncAttributeBinaryVersion];
    attributes->cacheModeCA = values[gpuFuncAttributeCacheModeCA];
    attributes->maxDynamicSharedSizeBytes = values[gpuFuncAttributeMaxDynamicSharedMemorySize];
    attributes->preferredShmemCarveout = values[gpuFuncAttributePreferredSharedMemoryCarveout];
    return gpuSuccess;
}

/* Current GPUs express this preference as the share of their cache that is shared memory. */
static inline gpuError_t gpuFuncSetCacheConfig(const void *kernel, gpuFuncCache config) {
    /* These are for no preference, shared memory, cache and equal parts. The last is refused. */
    const int percents[] = {-1, 100, 0, 50, -2};
    return gpuFuncSetAttribute((gpuFunction_t)kernel, gpuFuncAttributePreferredSharedMemoryCarveout,
                               percents[(unsigned int)config < 4 ? (int)config : 4]);
}

static inline gpuError_t gpuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks,
                                                                      const void *kernel,
                                                                      int blockSize,
                                                                      size_t sharedBytes) {
    return gpuModuleOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (gpuFunction_t)kernel,
                                                              blockSize, sharedBytes);
}

static inline gpuError_t
gpuOccupancyMaxPotentialBlockSize(int *gridSize, int *blockSize, const void *kernel,
                                  size_t sharedBytes GPUABI_IF_OMITTED(0),
                                  int blockSizeLimit GPUABI_IF_OMITTED(0)) {
    return gpuModuleOccupancyMaxPotentialBlockSize(gridSize, blockSize, (gpuFunction_t)kernel,
                                                   sharedBytes, blockSizeLimit);
}

#undef GPUABI_IF_OMITTED

#ifdef __cplusplus

namespace gpuabi_detail {

/* A variable may be volatile, and its type may overload the & operator. */
template <class Variable>
const void *addressOfSymbol(const Variable &variable) {
    return (const void *)__builtin_addressof(variable);
}

/* Its conversion selects the C function among the overloads of gpuFuncSetAttribute. */
struct KernelHandle {
    const void *kernel;
    operator gpuFunction_t() const { return (gpuFunction_t)kernel; }
};

/* Passing on a NULL output makes the library refuse it, and so set the last error. */
static inline gpuError_t checkOutputs(const char *, bool hasOutputs) {
    return hasOutputs ? gpuSuccess : gpuOccupancyMaxPotentialBlockSize(NULL, NULL, NULL);
}

} // namespace gpuabi_detail

template <class Symbol>
static gpuError_t gpuGetSymbolAddress(void **address, const Symbol &symbol) {
    return gpuGetSymbolAddress(address, gpuabi_detail::addressOfSymbol(symbol));
}

template <class Symbol>
static gpuError_t gpuGetSymbolSize(size_t *bytes, const Symbol &symbol) {
    return gpuGetSymbolSize(bytes, gpuabi_detail::addressOfSymbol(symbol));
}

template <class Symbol>
static gpuError_t gpuMemcpyToSymbol(const Symbol &symbol, const void *src, size_t bytes,
                                    size_t offset = 0, gpuMemcpyKind kind = gpuMemcpyHostToDevice) {
    return gpuMemcpyToSymbol(gpuabi_detail::addressOfSymbol(symbol), src, bytes, offset, kind);
}

template <class Symbol>
static gpuError_t gpuMemcpyFromSymbol(void *dst, const Symbol &symbol, size_t bytes,
                                      size_t offset = 0,
                                      gpuMemcpyKind kind = gpuMemcpyDeviceToHost) {
    return gpuMemcpyFromSymbol(dst, gpuabi_detail::addressOfSymbol(symbol), bytes, offset, kind);
}

template <class Symbol>
static gpuError_t
gpuMemcpyToSymbolAsync(const Symbol &symbol, const void *src, size_t bytes, size_t offset = 0,
                       gpuMemcpyKind kind = gpuMemcpyHostToDevice, gpuStream_t stream = NULL) {
    return gpuMemcpyToSymbolAsync(gpuabi_detail::addressOfSymbol(symbol), src, bytes, offset, kind,
                                  stream);
}

template <class Symbol>
static gpuError_t
gpuMemcpyFromSymbolAsync(void *dst, const Symbol &symbol, size_t bytes, size_t offset = 0,
                         gpuMemcpyKind kind = gpuMemcpyDeviceToHost, gpuStream_t stream = NULL) {
    return gpuMemcpyFromSymbolAsync(dst, gpuabi_detail::addressOfSymbol(symbol), bytes, offset,
                                    kind, stream);
}

template <class Kernel>
static gpuError_t gpuLaunchKernel(Kernel *kernel, dim3 grid, dim3 block, void **arguments,
                                  size_t sharedBytes = 0, gpuStream_t stream = NULL) {
    return gpuLaunchKernel((const void *)kernel, grid, block, arguments, sharedBytes, stream);
}

template <class Kernel>
static gpuError_t gpuLaunchCooperativeKernel(Kernel *kernel, dim3 grid, dim3 block,
                                             void **arguments, size_t sharedBytes = 0,
                                             gpuStream_t stream = NULL) {
    return gpuLaunchCooperativeKernel((const void *)kernel, grid, block, arguments, sharedBytes,
                                      stream);
}

/* As in HIP, this is a macro so that the arguments can select among overloads and templates. */
#define gpuLaunchKernelGGL(kernel, grid, block, sharedBytes, stream, ...)                          \
    kernel<<<(grid), (block), (sharedBytes), (stream)>>>(__VA_ARGS__)

template <class Kernel>
static gpuError_t gpuFuncGetAttributes(gpuFuncAttributes *attributes, Kernel *kernel) {
    return gpuFuncGetAttributes(attributes, (const void *)kernel);
}

template <class Kernel>
static gpuError_t gpuFuncSetAttribute(Kernel *kernel, gpuFuncAttribute attribute, int value) {
    const gpuabi_detail::KernelHandle handle = {(const void *)kernel};
    return gpuFuncSetAttribute(handle, attribute, value);
}

template <class Kernel>
static gpuError_t gpuFuncSetCacheConfig(Kernel *kernel, gpuFuncCache config) {
    return gpuFuncSetCacheConfig((const void *)kernel, config);
}

template <class Kernel>
static gpuError_t gpuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel *kernel,
                                                               int blockSize, size_t sharedBytes) {
    return gpuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, blockSize,
                                                        sharedBytes);
}

template <class Kernel>
static gpuError_t gpuOccupancyMaxPotentialBlockSize(int *gridSize, int *blockSize, Kernel *kernel,
                                                    size_t sharedBytes = 0,
                                                    int blockSizeLimit = 0) {
    return gpuOccupancyMaxPotentialBlockSize(gridSize, blockSize, (const void *)kernel, sharedBytes,
                                             blockSizeLimit);
}

/*
 * A function that is both __host__ and __device__ may make the calls below, as under nvcc. In a
 * kernel, memory comes from the device's heap, and the calls that need the library are refused.
 */
#if defined(__CUDACC__) || defined(__HIP__)

static inline __device__ gpuError_t gpuMalloc(void **ptr, size_t bytes) {
    *ptr = malloc(bytes);
    return *ptr != NULL || bytes == 0 ? gpuSuccess : gpuErrorMemoryAllocation;
}

static inline __device__ gpuError_t gpuFree(void *ptr) {
    free(ptr);
    return gpuSuccess;
}

static inline __device__ gpuError_t gpuGetDevice(int *) {
    return gpuErrorNotSupported;
}

static inline __device__ gpuError_t gpuGetDeviceCount(int *) {
    return gpuErrorNotSupported;
}

static inline __device__ gpuError_t gpuDeviceGetAttribute(int *, gpuDeviceAttr, int) {
    return gpuErrorNotSupported;
}

static inline __device__ gpuError_t gpuDeviceGetCacheConfig(gpuFuncCache *) {
    return gpuErrorNotSupported;
}

static inline __device__ gpuError_t gpuDeviceGetLimit(size_t *, gpuLimit) {
    return gpuErrorNotSupported;
}

static inline __device__ gpuError_t gpuGetLastError() {
    return gpuErrorNotSupported;
}

static inline __device__ gpuError_t gpuPeekAtLastError() {
    return gpuErrorNotSupported;
}

static inline __device__ const char *gpuGetErrorString(gpuError_t error) {
    return error == gpuSuccess                 ? "no error"
           : error == gpuErrorMemoryAllocation ? "out of memory"
                                               : "operation not supported in a kernel";
}

static inline __device__ const char *gpuGetErrorName(gpuError_t error) {
    return gpuGetErrorString(error);
}

#endif

} // extern "C++"
#endif

#endif /* GPUABI_CC_KERNEL_CALLS_H */
