/* Handles for pools, with which a program tunes a device's pool or makes pools of its own. */
#ifndef GPUABI_POOL_HANDLES_H
#define GPUABI_POOL_HANDLES_H

#include "virtual_memory.h"

/** A pool of memory. It is not a vendor's handle. */
typedef struct gpuMemPool_st *gpuMemPool_t;

/** Describes a pool for gpuMemPoolCreate. Zero it first. */
typedef struct gpuMemPoolProps {
    gpuMemAllocationType allocType;         /**< Always gpuMemAllocationTypePinned. */
    gpuMemAllocationHandleType handleTypes; /**< Always gpuMemHandleTypeNone. */
    gpuMemLocation location;                /**< A device, or the host for pinned memory. */
    void *win32SecurityAttributes;          /**< Must be NULL. */
    size_t maxSize;                         /**< The most bytes in use at once, or 0. */
    unsigned char reserved[56];             /**< Must be 0. */
} gpuMemPoolProps;

/** A setting or a figure of a pool. The first three are an `int`, and the rest a `uint64_t`. */
typedef enum gpuMemPoolAttr GPUABI_ENUM_BASE {
    gpuMemPoolReuseFollowEventDependencies = 1,   /**< Events pass a free block to other streams. */
    gpuMemPoolReuseAllowOpportunistic = 2,        /**< The pool asks if other streams are idle. */
    gpuMemPoolReuseAllowInternalDependencies = 3, /**< On a full device, streams wait for frees. */
    gpuMemPoolAttrReleaseThreshold = 4,           /**< The bytes that it keeps through a wait. */
    gpuMemPoolAttrReservedMemCurrent = 5,         /**< The bytes that it holds. */
    gpuMemPoolAttrReservedMemHigh = 6,            /**< The most that it has held. */
    gpuMemPoolAttrUsedMemCurrent = 7,             /**< The bytes in use, in multiples of 256. */
    gpuMemPoolAttrUsedMemHigh = 8                 /**< The most that have been in use. */
} gpuMemPoolAttr;

GPUABI_BEGIN_DECLS

/**
 * Get a device's default pool.
 *
 * gpuMallocAsync uses this pool until you choose another with gpuDeviceSetMemPool. The handle
 * covers the pools of all the device's contexts, and stays valid through a reset, which puts its
 * settings back.
 *
 * @param[out] pool The pool.
 * @param[in] device The device.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @blocking Never waits, and opens no context.
 * @twin cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool, hipDeviceGetDefaultMemPool
 * @see gpuDeviceGetMemPool, gpuMemPoolSetAttribute
 * @since 1.1
 */
GPUABI_API gpuError_t gpuDeviceGetDefaultMemPool(gpuMemPool_t *pool, int device);

/**
 * Get the pool that gpuMallocAsync uses on a device.
 *
 * @param[out] pool The pool.
 * @param[in] device The device.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @blocking Never waits, and opens no context.
 * @twin cudaDeviceGetMemPool, cuDeviceGetMemPool, hipDeviceGetMemPool
 * @see gpuDeviceSetMemPool, gpuDeviceGetDefaultMemPool
 * @since 1.1
 */
GPUABI_API gpuError_t gpuDeviceGetMemPool(gpuMemPool_t *pool, int device);

/**
 * Choose the pool that gpuMallocAsync uses on a device.
 *
 * If that pool is destroyed, the device goes back to its default pool.
 *
 * @param[in] device The device.
 * @param[in] pool A pool of that device's memory.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @retval gpuErrorInvalidValue `pool` is not a valid pool, or has other memory than the device's.
 * @blocking Never waits.
 * @twin cudaDeviceSetMemPool, cuDeviceSetMemPool, hipDeviceSetMemPool
 * @see gpuDeviceGetMemPool, gpuMemPoolCreate
 * @since 1.1
 */
GPUABI_API gpuError_t gpuDeviceSetMemPool(int device, gpuMemPool_t pool);

/**
 * Create a pool.
 *
 * The pool belongs to the primary context of its device, and ends when that is reset. A pool on the
 * host has pinned memory as from gpuMallocHostAsync, and belongs to the current device. As in CUDA,
 * a new pool's release threshold is 0.
 *
 * @param[out] pool The pool. End it with gpuMemPoolDestroy.
 * @param[in] properties What memory it has.
 * @retval gpuErrorInvalidValue `properties` is NULL, or a field is not as described.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @retval gpuErrorNotSupported `handleTypes` is set. Share a pool's memory with gpuIpcGetMemHandle.
 * @blocking Waits only if the context has to be opened.
 * @twin cudaMemPoolCreate, cuMemPoolCreate, hipMemPoolCreate
 * @see gpuMallocFromPoolAsync, gpuMemPoolDestroy
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMemPoolCreate(gpuMemPool_t *pool, const gpuMemPoolProps *properties);

/**
 * Destroy a pool.
 *
 * Its allocations stay valid until they are freed. Its memory goes back to the vendor as it would
 * with a release threshold of 0.
 *
 * @param[in] pool A pool from gpuMemPoolCreate.
 * @retval gpuErrorInvalidValue `pool` is not a valid pool, or is a default pool.
 * @blocking Does not wait for queued work.
 * @twin cudaMemPoolDestroy, cuMemPoolDestroy, hipMemPoolDestroy
 * @see gpuMemPoolCreate
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMemPoolDestroy(gpuMemPool_t pool);

/**
 * Allocate from a given pool for the work that follows in a stream.
 *
 * In all else it is gpuMallocAsync.
 *
 * @param[out] ptr The memory, or NULL if `bytes` is 0. Free it with gpuFreeAsync.
 * @param[in] bytes The size.
 * @param[in] pool The pool.
 * @param[in] stream A stream of any device.
 * @retval gpuErrorInvalidValue `pool` is not a valid pool.
 * @retval gpuErrorMemoryAllocation The pool would have more than its `maxSize` in use.
 * @errors gpuMallocAsync
 * @blocking As for gpuMallocAsync.
 * @twin cudaMallocFromPoolAsync, cuMemAllocFromPoolAsync, hipMallocFromPoolAsync
 * @see gpuMallocAsync, gpuMemPoolCreate
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMallocFromPoolAsync(void **ptr, size_t bytes, gpuMemPool_t pool,
                                             gpuStream_t stream);

/**
 * Give one pool's unused memory back to the vendor.
 *
 * @param[in] pool The pool.
 * @param[in] keepBytes If it holds this much, it goes on holding at least as much.
 * @retval gpuErrorInvalidValue `pool` is not a valid pool.
 * @blocking As for gpuPoolTrim.
 * @twin cudaMemPoolTrimTo, cuMemPoolTrimTo, hipMemPoolTrimTo
 * @see gpuPoolTrim, gpuMemPoolGetAttribute
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMemPoolTrimTo(gpuMemPool_t pool, size_t keepBytes);

/**
 * Change a setting of a pool.
 *
 * The three rules for reuse are on at first. Setting gpuMemPoolAttrReservedMemHigh or
 * gpuMemPoolAttrUsedMemHigh to 0 starts that figure again from the present one.
 *
 * A pool keeps its memory up to its release threshold, and gives back the unused chunks that lie
 * wholly beyond that. It does so in gpuDeviceSynchronize, and in a gpuStreamSynchronize or
 * gpuEventSynchronize that leaves the GPU idle. Until you set the threshold of a default pool, it
 * is the limit that gpuPoolTrim describes, and not 0 as in CUDA.
 *
 * @param[in] pool The pool.
 * @param[in] attribute Any attribute but the two present figures.
 * @param[in] value The address of the value.
 * @retval gpuErrorInvalidValue `pool` is not a valid pool, `value` is NULL, or the attribute cannot
 *     be set to that.
 * @blocking Never waits.
 * @twin cudaMemPoolSetAttribute, cuMemPoolSetAttribute, hipMemPoolSetAttribute
 * @see gpuMemPoolGetAttribute, gpuMemPoolTrimTo
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMemPoolSetAttribute(gpuMemPool_t pool, gpuMemPoolAttr attribute,
                                             void *value);

/**
 * Read a setting or a figure of a pool.
 *
 * Under `GPUABI_CHECK` the bytes in use include the checker's guard bytes.
 *
 * @param[in] pool The pool.
 * @param[in] attribute The attribute.
 * @param[out] value The address at which to store it.
 * @retval gpuErrorInvalidValue `pool` is not a valid pool, or `attribute` is unknown.
 * @blocking Never waits, and opens no context.
 * @twin cudaMemPoolGetAttribute, cuMemPoolGetAttribute, hipMemPoolGetAttribute
 * @see gpuMemPoolSetAttribute, gpuPoolGetUsage
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMemPoolGetAttribute(gpuMemPool_t pool, gpuMemPoolAttr attribute,
                                             void *value);

/**
 * Let other devices' kernels use a pool's memory.
 *
 * This is peer access between the two primary contexts, which lasts until either is reset. It is
 * counted apart from gpuDeviceEnablePeerAccess, so a program may use both. Access to read includes
 * access to write. Copies need no access, and every device has access to a pool on the host.
 *
 * @param[in] pool The pool.
 * @param[in] descriptions Each device, and what it may do. They take effect in turn.
 * @param[in] count Their number.
 * @retval gpuErrorInvalidValue `pool` is not a valid pool, or a description is not valid.
 * @retval gpuErrorInvalidDevice A device does not exist, has no link to the pool's device, or is
 *     that device and would lose its access.
 * @retval gpuErrorPeerAccessUnsupported The link failed its proof.
 * @retval gpuErrorTooManyPeers The hardware allows no further peer.
 * @blocking Waits for the proof on a pair's first use.
 * @twin cudaMemPoolSetAccess, cuMemPoolSetAccess, hipMemPoolSetAccess
 * @see gpuMemPoolGetAccess, gpuDeviceEnablePeerAccess
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMemPoolSetAccess(gpuMemPool_t pool, const gpuMemAccessDesc *descriptions,
                                          size_t count);

/**
 * Ask what access a device has been given to a pool.
 *
 * @param[out] flags The access.
 * @param[in] pool The pool.
 * @param[in] location The device.
 * @retval gpuErrorInvalidValue `pool` is not a valid pool, or `location` is NULL or not a device.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @blocking Never waits, and opens no context.
 * @twin cudaMemPoolGetAccess, cuMemPoolGetAccess, hipMemPoolGetAccess
 * @see gpuMemPoolSetAccess
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMemPoolGetAccess(gpuMemAccessFlags *flags, gpuMemPool_t pool,
                                          const gpuMemLocation *location);

GPUABI_END_DECLS

#endif
