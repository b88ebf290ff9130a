/* The C++ overloads of the CUDA runtime. Default arguments are on the C declarations. */
#ifndef GPUABI_OVERLOADS_H
#define GPUABI_OVERLOADS_H

#include "events.h"
#include "memory.h"
#include "pools.h"
#include "spellings.h"

#ifdef __cplusplus
/* Some programs include C headers inside extern "C", where templates are not allowed. */
extern "C++" {

namespace gpuabi_detail {

/* Going through void * accepts pointers to const and volatile elements too. */
template <class T>
void **untyped(T **ptr) {
    return static_cast<void **>(static_cast<void *>(ptr)); // NOLINT(bugprone-casting-through-void)
}

} // namespace gpuabi_detail

template <class T>
gpuError_t gpuMalloc(T **ptr, size_t bytes) {
    return gpuMalloc(gpuabi_detail::untyped(ptr), bytes);
}

template <class T>
gpuError_t gpuMallocPitch(T **ptr, size_t *pitch, size_t width, size_t height) {
    return gpuMallocPitch(gpuabi_detail::untyped(ptr), pitch, width, height);
}

template <class T>
gpuError_t gpuMallocManaged(T **ptr, size_t bytes, unsigned int flags = gpuMemAttachGlobal) {
    return gpuMallocManaged(gpuabi_detail::untyped(ptr), bytes, flags);
}

template <class T>
gpuError_t gpuMallocHost(T **ptr, size_t bytes, unsigned int flags = gpuHostAllocDefault) {
    return gpuHostAlloc(gpuabi_detail::untyped(ptr), bytes, flags);
}

template <class T>
gpuError_t gpuHostAlloc(T **ptr, size_t bytes, unsigned int flags) {
    return gpuHostAlloc(gpuabi_detail::untyped(ptr), bytes, flags);
}

template <class T>
gpuError_t gpuHostMalloc(T **ptr, size_t bytes, unsigned int flags = gpuHostMallocDefault) {
    return gpuHostAlloc(gpuabi_detail::untyped(ptr), bytes, flags);
}

template <class T>
gpuError_t gpuMallocAsync(T **ptr, size_t bytes, gpuStream_t stream) {
    return gpuMallocAsync(gpuabi_detail::untyped(ptr), bytes, stream);
}

template <class T>
gpuError_t gpuMallocAsync(T **ptr, size_t bytes, gpuMemPool_t pool, gpuStream_t stream) {
    return gpuMallocFromPoolAsync(gpuabi_detail::untyped(ptr), bytes, pool, stream);
}

template <class T>
gpuError_t gpuMallocFromPoolAsync(T **ptr, size_t bytes, gpuMemPool_t pool, gpuStream_t stream) {
    return gpuMallocFromPoolAsync(gpuabi_detail::untyped(ptr), bytes, pool, stream);
}

template <class T>
gpuError_t gpuMallocHostAsync(T **ptr, size_t bytes, gpuStream_t stream) {
    return gpuMallocHostAsync(gpuabi_detail::untyped(ptr), bytes, stream);
}

template <class T>
gpuError_t gpuMallocNonBlocking(T **ptr, size_t bytes) {
    return gpuMallocNonBlocking(gpuabi_detail::untyped(ptr), bytes);
}

template <class T>
gpuError_t gpuHostGetDevicePointer(T **devicePtr, void *hostPtr, unsigned int flags) {
    return gpuHostGetDevicePointer(gpuabi_detail::untyped(devicePtr), hostPtr, flags);
}

/* The kernel may be named without a cast. */
template <class... Parameters>
gpuError_t gpuFuncSetSharedMemConfig(void (*kernel)(Parameters...), gpuSharedMemConfig config) {
    return gpuFuncSetSharedMemConfig(reinterpret_cast<const void *>(kernel), config);
}

inline gpuError_t gpuMemAdvise(const void *ptr, size_t bytes, gpuMemoryAdvise advice,
                               gpuMemLocation location) {
    return gpuMemAdvise_v2(ptr, bytes, advice, location);
}

inline gpuError_t gpuMemPrefetchAsync(const void *ptr, size_t bytes, gpuMemLocation location,
                                      unsigned int flags, gpuStream_t stream = nullptr) {
    return gpuMemPrefetchAsync_v2(ptr, bytes, location, flags, stream);
}

inline gpuError_t gpuGraphExecUpdate(gpuGraphExec_t exec, gpuGraph_t graph,
                                     gpuGraphNode_t *errorNode, gpuGraphExecUpdateResult *result) {
    return gpuGraphExecUpdateWithResult(exec, graph, errorNode, result);
}

inline gpuError_t gpuEventCreate(gpuEvent_t *event, unsigned int flags) {
    return gpuEventCreateWithFlags(event, flags);
}

/*
 * The form that CUDA 11 and HIP have. Its extra outputs stay empty, since gpuGetLastErrorMessage
 * gives the cause of a failure.
 */
inline gpuError_t gpuGraphInstantiate(gpuGraphExec_t *exec, gpuGraph_t graph, void * /*errorNode*/,
                                      char *log, size_t logBytes) {
    if (log != nullptr && logBytes > 0) {
        *log = '\0';
    }
    return gpuGraphInstantiate(exec, graph, 0);
}

} // extern "C++"
#endif

#endif
