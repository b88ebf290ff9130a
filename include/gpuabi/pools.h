/* Pools, from which memory is allocated and freed in stream order, or without waiting at all. */
#ifndef GPUABI_POOLS_H
#define GPUABI_POOLS_H

#include "errors.h"

GPUABI_BEGIN_DECLS

/**
 * Allocate device memory for the work that follows in a stream.
 *
 * The memory comes from the pool of the stream's context. It is aligned to 256 bytes, and is not
 * cleared. Earlier work in the stream may still be using it, so another stream must wait for this
 * point in the stream before it uses the memory. Peers have the same access to it as to the rest of
 * the context's memory.
 *
 * If the stream is being captured, the address is chosen at once, and stays reserved for the graph
 * until the graph and all its instances have been destroyed. If the graph does not free the memory,
 * each launch of the graph allocates it again at that address.
 *
 * @param[out] ptr The memory, or NULL if `bytes` is 0. Free it with gpuFreeAsync or gpuFree.
 * @param[in] bytes The size.
 * @param[in] stream The stream.
 * @retval gpuErrorMemoryAllocation The device has no room, even after its pools have been emptied.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a valid stream.
 * @retval gpuErrorStreamCaptureUnsupported The stream is in a capture that another library began.
 *     This invalidates the capture.
 * @blocking Normally returns at once. It waits if the vendor's queue is full. If the device is
 *     full, it waits for queued work so that it can reuse freed memory, and fails only after that.
 *     If the pool would have to grow past its limit (see gpuPoolTrim), the call waits for up to a
 *     second until the GPU is idle, and then replaces the pool's unused chunks with one larger
 *     chunk.
 * @twin cudaMallocAsync, hipMallocAsync
 * @see gpuFreeAsync, gpuPoolTrim, gpuMallocNonBlocking, gpuDeviceGetMemPool
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMallocAsync(void **ptr, size_t bytes, gpuStream_t stream);

/**
 * Allocate pinned memory from a pool.
 *
 * The CPU and any stream may use the memory as soon as the call returns. For this reason, pinned
 * memory that was freed with gpuFreeAsync is not reused until its stream has reached that free.
 *
 * @param[out] ptr The memory, or NULL if `bytes` is 0. Free it with gpuFreeAsync or gpuFreeHost.
 * @param[in] bytes The size.
 * @param[in] stream A stream of the context whose pool is to be used.
 * @errors gpuMallocAsync
 * @blocking As for gpuMallocAsync.
 * @twin none
 * @see gpuFreeAsync, gpuMallocHost, gpuPoolTrim
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMallocHostAsync(void **ptr, size_t bytes, gpuStream_t stream);

/**
 * Free memory after the work that is now in a stream.
 *
 * Any use of the memory in another stream must be ordered before this point in the stream.
 *
 * Device memory from a pool can be reused at once by a later allocation in the same stream. It can
 * also be reused at once in any stream that gpuStreamWaitEvent has ordered after this point,
 * directly or through other streams. The remaining streams can reuse it once this stream has
 * reached the free.
 *
 * The call also accepts memory from gpuMalloc. Giving that back to the vendor would wait for
 * running kernels, so the library keeps it for a later gpuMalloc of the same size. It gives such
 * memory back when a gpuMalloc finds that more than 32 MiB is being kept in other sizes, when you
 * call gpuDeviceSynchronize or gpuPoolTrim, and when memory runs short.
 *
 * @param[in] ptr The first byte of an allocation, or NULL.
 * @param[in] stream A stream of any device.
 * @retval gpuErrorInvalidValue `ptr` is neither memory from a pool nor device memory from gpuMalloc
 *     or gpuMallocPitch, or it has already been freed.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a valid stream.
 * @retval gpuErrorStreamCaptureUnsupported The stream is being captured, and the memory was not
 *     allocated in that capture. This invalidates the capture.
 * @blocking Waits only if the vendor's queue is full.
 * @twin cudaFreeAsync, hipFreeAsync
 * @see gpuMallocAsync, gpuMallocHostAsync, gpuFree
 * @since 1.0
 */
GPUABI_API gpuError_t gpuFreeAsync(void *ptr, gpuStream_t stream);

/**
 * Allocate device memory that kernels which are already running can use.
 *
 * The memory comes from the current context's pool, and any stream or kernel may use it as soon as
 * the call returns. So a running kernel can ask the host for memory, and wait for the answer.
 *
 * @param[out] ptr The memory, or NULL if `bytes` is 0. Free it with gpuFreeNonBlocking.
 * @param[in] bytes The size.
 * @retval gpuErrorMemoryAllocation Neither the pool nor the device has room.
 * @blocking Never waits for queued work.
 * @twin none
 * @see gpuFreeNonBlocking, gpuMallocAsync
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMallocNonBlocking(void **ptr, size_t bytes);

/**
 * Free memory that no queued work uses, without waiting for running kernels.
 *
 * The call accepts the same kinds of memory as gpuFreeAsync. Another allocation may reuse the
 * memory immediately.
 *
 * @param[in] ptr The first byte of an allocation, or NULL.
 * @retval gpuErrorInvalidValue `ptr` is neither memory from a pool nor device memory from gpuMalloc
 *     or gpuMallocPitch, or it has already been freed.
 * @blocking Never waits for queued work.
 * @twin none
 * @see gpuMallocNonBlocking, gpuFreeAsync
 * @since 1.0
 */
GPUABI_API gpuError_t gpuFreeNonBlocking(void *ptr);

/**
 * Give a device's unused pool memory back to the vendor.
 *
 * A pool keeps freed memory for reuse, up to a limit of 1.25 times the most that has been in use
 * since the last trim, plus 64 MiB. It keeps that much until you make this call, or until one of
 * gpuabi's allocations finds no room. So trim the pools before another library needs the memory.
 *
 * Memory beyond the limit is given back without a trim, in gpuDeviceSynchronize or in a
 * gpuStreamSynchronize that leaves the GPU idle. If the program keeps needing that memory again, it
 * is given back less and less often.
 *
 * A pool gets its memory from the vendor in chunks, and can give back only whole chunks. A single
 * allocation that is still in use keeps its whole chunk in the pool.
 *
 * @param[in] device The device. The call covers all of its contexts, and does not open one.
 * @param[in] keepBytes Each pool, whether of device memory or of pinned memory, stops giving memory
 *     back once it holds no more than this.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @blocking Waits for the frees that are queued in streams. If it gives any memory back, it also
 *     waits for running kernels.
 * @twin none
 * @see gpuPoolGetUsage, gpuFreeAsync, gpuMemPoolSetAttribute
 * @since 1.0
 */
GPUABI_API gpuError_t gpuPoolTrim(int device, size_t keepBytes);

/**
 * Ask how much device memory a device's pools hold.
 *
 * @param[out] heldBytes The memory that the pools have allocated from the vendor. May be NULL.
 * @param[out] usedBytes The part of that memory which is in use, with the size of each allocation
 *     rounded up to a multiple of 256 bytes. May be NULL.
 * @param[in] device The device. The call covers all of its contexts, and does not open one.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @blocking Never waits.
 * @twin none
 * @see gpuPoolTrim, gpuMemGetInfo
 * @since 1.0
 */
GPUABI_API gpuError_t gpuPoolGetUsage(size_t *heldBytes, size_t *usedBytes, int device);

GPUABI_END_DECLS

#endif
