/* Start-up, the list of devices, and the calls that act on the thread's current device. */
#ifndef GPUABI_DEVICES_H
#define GPUABI_DEVICES_H

#include "errors.h"

#define gpuDeviceScheduleAuto 0x00         /**< The vendor chooses how a thread waits. */
#define gpuDeviceScheduleSpin 0x01         /**< A waiting thread spins. */
#define gpuDeviceScheduleYield 0x02        /**< A waiting thread yields its core. */
#define gpuDeviceScheduleBlockingSync 0x04 /**< A waiting thread sleeps. */
#define gpuDeviceBlockingSync 0x04         /**< An older name of gpuDeviceScheduleBlockingSync. */
#define gpuDeviceScheduleMask 0x07         /**< The bits that say how a thread waits. */
#define gpuDeviceMapHost 0x08              /**< Kernels can use pinned memory. Always in effect. */
#define gpuDeviceLmemResizeToMax 0x10      /**< Local memory is kept between launches. */
#define gpuDeviceMask 0x1f                 /**< All device flags. */

/** A resource limit of a context. */
typedef enum gpuLimit GPUABI_ENUM_BASE {
    gpuLimitStackSize = 0,                    /**< Bytes of stack for each thread. */
    gpuLimitPrintfFifoSize = 1,               /**< Bytes of buffer for printf in kernels. */
    gpuLimitMallocHeapSize = 2,               /**< Bytes of heap for malloc in kernels. */
    gpuLimitDevRuntimeSyncDepth = 3,          /**< How deeply device-side waits may nest. */
    gpuLimitDevRuntimePendingLaunchCount = 4, /**< Most pending device-side launches. */
    gpuLimitMaxL2FetchGranularity = 5,        /**< Most bytes that L2 fetches at once. */
    gpuLimitPersistingL2CacheSize = 6         /**< Bytes of L2 for persisting lines. */
} gpuLimit;

/** How to divide on-chip memory between the L1 cache and shared memory. */
typedef enum gpuFuncCache GPUABI_ENUM_BASE {
    gpuFuncCachePreferNone = 0,   /**< No preference. */
    gpuFuncCachePreferShared = 1, /**< More shared memory. */
    gpuFuncCachePreferL1 = 2,     /**< More cache. */
    gpuFuncCachePreferEqual = 3   /**< The same for each. */
} gpuFuncCache;

/** The width of the banks of shared memory. Every GPU of today has a fixed one. */
typedef enum gpuSharedMemConfig GPUABI_ENUM_BASE {
    gpuSharedMemBankSizeDefault = 0,  /**< No preference. */
    gpuSharedMemBankSizeFourByte = 1, /**< Four bytes. */
    gpuSharedMemBankSizeEightByte = 2 /**< Eight bytes. */
} gpuSharedMemConfig;

GPUABI_BEGIN_DECLS

/**
 * Start the library now.
 *
 * Start-up reads the settings, loads the vendors' libraries and lists their devices. It happens
 * once, in the first call that needs it, so you need this call only to choose when that is.
 *
 * If the thread's current context is already open, this call also loads gpuabi's copy kernels into
 * it, so that the first strided copy or batch does not have to.
 *
 * @param[in] flags Must be 0.
 * @retval gpuErrorInvalidValue `flags` is not 0, or a setting cannot be understood.
 * @retval gpuErrorNoDevice There is no device, or a back end named in `GPUABI_BACKENDS` failed.
 * @blocking Waits for the vendors' drivers to start. If it loads the copy kernels, it also waits
 *     for running kernels.
 * @twin cuInit, hipInit
 * @see gpuGetDeviceCount, gpuGetBackendInfo, gpuabi-env(7)
 * @since 1.0
 */
GPUABI_API gpuError_t gpuInit(unsigned int flags);

/**
 * Count the devices.
 *
 * The devices of all loaded back ends form one list, which is numbered from 0 in the order of
 * `GPUABI_BACKENDS`. This call does not open a context.
 *
 * @param[out] count The number of devices. After a failure it is 0.
 * @retval gpuErrorNoDevice There is no device. The message says what was tried.
 * @blocking Never waits.
 * @twin cudaGetDeviceCount, hipGetDeviceCount
 * @see gpuInit, gpuDeviceGet, gpuSetDevice, gpuGetDeviceProperties, gpuabi-env(7)
 * @since 1.0
 */
GPUABI_API gpuError_t gpuGetDeviceCount(int *count);

/**
 * Get the device at a position in the list.
 *
 * A device is identified by its position in the list, so this call only checks that the number is
 * in range. It exists for code that was written for a driver API.
 *
 * @param[out] device The same number as `ordinal`.
 * @param[in] ordinal The position.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @blocking Never waits.
 * @twin cuDeviceGet, hipDeviceGet
 * @see gpuGetDeviceCount
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDeviceGet(int *device, int ordinal);

/**
 * Make a device current on this thread.
 *
 * The device's primary context is opened if necessary, and becomes the current context. The
 * vendor's current context is changed too, so the vendor's libraries and kernel launches use the
 * same device.
 *
 * @param[in] device The device.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @retval gpuErrorMemoryAllocation The device has no room for a context.
 * @blocking Waits only if the context has to be opened.
 * @twin cudaSetDevice, hipSetDevice
 * @see gpuGetDevice, gpuCtxSetCurrent, gpuBindLocalRank
 * @since 1.0
 */
GPUABI_API gpuError_t gpuSetDevice(int device);

/**
 * Get this thread's current device.
 *
 * The current device is the device of the current context, so it also reflects changes that were
 * made through the vendor's own API. A thread that has not chosen a device has the default device,
 * which is device 0 unless gpuBindLocalRank has picked another. This call does not open a context.
 *
 * @param[out] device The device.
 * @blocking Never waits.
 * @twin cudaGetDevice, hipGetDevice
 * @see gpuSetDevice, gpuCtxGetCurrent, gpuCtxGetDevice
 * @since 1.0
 */
GPUABI_API gpuError_t gpuGetDevice(int *device);

/**
 * Set the flags of the current device's primary context.
 *
 * @param[in] flags One of gpuDeviceScheduleAuto, gpuDeviceScheduleSpin, gpuDeviceScheduleYield and
 *     gpuDeviceScheduleBlockingSync, with any of gpuDeviceMapHost and gpuDeviceLmemResizeToMax.
 * @retval gpuErrorInvalidValue `flags` has an unknown bit set, or more than one of the scheduling
 *     flags.
 * @blocking Never waits.
 * @twin cudaSetDeviceFlags, hipSetDeviceFlags
 * @see gpuGetDeviceFlags, gpuDevicePrimaryCtxSetFlags
 * @since 1.0
 */
GPUABI_API gpuError_t gpuSetDeviceFlags(unsigned int flags);

/**
 * Get the flags of the current device.
 *
 * @param[out] flags The flags, which always include gpuDeviceMapHost.
 * @blocking Never waits.
 * @twin cudaGetDeviceFlags, hipGetDeviceFlags
 * @see gpuSetDeviceFlags
 * @since 1.0
 */
GPUABI_API gpuError_t gpuGetDeviceFlags(unsigned int *flags);

/**
 * Get the current context's preference for cache or shared memory.
 *
 * @param[out] config The preference as last set, whether or not the device acts on it.
 * @blocking Never waits.
 * @twin cudaDeviceGetCacheConfig, hipDeviceGetCacheConfig
 * @see gpuDeviceSetCacheConfig
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDeviceGetCacheConfig(gpuFuncCache *config);

/**
 * Set the current context's preference for cache or shared memory.
 *
 * This is only a hint, so the call succeeds even if the device cannot act on it.
 *
 * @param[in] config The preference.
 * @retval gpuErrorInvalidValue `config` is not a value of gpuFuncCache.
 * @blocking Never waits.
 * @twin cudaDeviceSetCacheConfig, hipDeviceSetCacheConfig
 * @see gpuDeviceGetCacheConfig
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDeviceSetCacheConfig(gpuFuncCache config);

/**
 * Get a resource limit of the current context.
 *
 * @param[out] value The limit's value.
 * @param[in] limit Which limit.
 * @retval gpuErrorInvalidValue `limit` is not a value of gpuLimit.
 * @retval gpuErrorUnsupportedLimit The device has no such limit.
 * @blocking Never waits.
 * @backends HIP supports only a few of the limits. Host devices only store the stack, printf and
 *     heap sizes.
 * @twin cudaDeviceGetLimit, hipDeviceGetLimit
 * @see gpuDeviceSetLimit
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDeviceGetLimit(size_t *value, gpuLimit limit);

/**
 * Set a resource limit of the current context.
 *
 * The vendor may round the value; gpuDeviceGetLimit gives the one in effect.
 *
 * @param[in] limit Which limit.
 * @param[in] value Its new value.
 * @retval gpuErrorInvalidValue `limit` is not a value of gpuLimit, or the vendor refuses `value`.
 * @retval gpuErrorUnsupportedLimit The device has no such limit, or cannot change it.
 * @blocking May wait for running kernels.
 * @backends HIP supports only a few of the limits. Host devices only store the stack, printf and
 *     heap sizes.
 * @twin cudaDeviceSetLimit, hipDeviceSetLimit
 * @see gpuDeviceGetLimit
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDeviceSetLimit(gpuLimit limit, size_t value);

/**
 * Wait for all work in the current context.
 *
 * @blocking Waits for every stream of the context, non-blocking ones too.
 * @twin cudaDeviceSynchronize, hipDeviceSynchronize
 * @see gpuStreamSynchronize, gpuEventSynchronize, gpuCtxSynchronize
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDeviceSynchronize(void);

/**
 * Destroy everything in the current device's primary context.
 *
 * The context's streams, events, memory and peer lists are destroyed, and their handles give errors
 * from then on. The context is opened again when it is next used. No other thread may use the
 * context during this call.
 *
 * @blocking Waits for the context's work. If a stream has queued staged copies to or from the
 *     context, the call also waits for that stream's latest staged copies.
 * @backends On CUDA the vendor's primary context is reset too, which destroys the objects that
 *     other libraries have in it. On HIP only the objects that gpuabi created are freed.
 * @twin cudaDeviceReset, hipDeviceReset
 * @see gpuDevicePrimaryCtxRelease, gpuCtxDestroy
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDeviceReset(void);

/**
 * Get the free and total memory of the current device.
 *
 * @param[out] freeBytes The memory that is free now. Other processes can change that at any time.
 * @param[out] totalBytes The size of the memory.
 * @blocking Never waits.
 * @backends Host devices report the machine's RAM.
 * @twin cudaMemGetInfo, hipMemGetInfo
 * @see gpuDeviceTotalMem, gpuMalloc
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemGetInfo(size_t *freeBytes, size_t *totalBytes);

/**
 * Tell an attached profiler to start collecting in the current context.
 *
 * @blocking The profiler may wait for running work.
 * @backends On HIP and host devices it succeeds and does nothing.
 * @twin cudaProfilerStart, hipProfilerStart
 * @see gpuProfilerStop
 * @since 1.0
 */
GPUABI_API gpuError_t gpuProfilerStart(void);

/**
 * Tell an attached profiler to stop collecting in the current context.
 *
 * @blocking The profiler may wait for running work.
 * @backends On HIP and host devices it succeeds and does nothing.
 * @twin cudaProfilerStop, hipProfilerStop
 * @see gpuProfilerStart
 * @since 1.0
 */
GPUABI_API gpuError_t gpuProfilerStop(void);

/**
 * Get the version of the current device's driver.
 *
 * @param[out] version The version, in the vendor's own numbering. If there is no device, the call
 *     succeeds and gives 0.
 * @blocking Never waits.
 * @backends CUDA gives major * 1000 + minor * 10. HIP gives major * 10000000 + minor * 100000 +
 *     patch. Host devices give 0.
 * @twin cudaDriverGetVersion, hipDriverGetVersion
 * @see gpuRuntimeGetVersion, gpuGetBackendInfo
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDriverGetVersion(int *version);

/**
 * Get the version of this library.
 *
 * @param[out] version The GPUABI_VERSION that the library was built with.
 * @blocking Never waits, and does not start the library.
 * @twin cudaRuntimeGetVersion, hipRuntimeGetVersion
 * @see gpuDriverGetVersion
 * @since 1.0
 */
GPUABI_API gpuError_t gpuRuntimeGetVersion(int *version);

/**
 * Get the width of the banks of shared memory.
 *
 * @param[out] config Always gpuSharedMemBankSizeFourByte, as the vendors answer.
 * @blocking Never waits.
 * @twin cudaDeviceGetSharedMemConfig, cuCtxGetSharedMemConfig, hipDeviceGetSharedMemConfig,
 *     hipCtxGetSharedMemConfig
 * @see gpuDeviceSetSharedMemConfig
 * @since 1.1
 */
GPUABI_API gpuError_t gpuDeviceGetSharedMemConfig(gpuSharedMemConfig *config);

/**
 * Ask for a width of the banks of shared memory.
 *
 * This is a hint, which gpuabi ignores as the vendors do.
 *
 * @param[in] config The width.
 * @retval gpuErrorInvalidValue `config` is unknown.
 * @blocking Never waits.
 * @twin cudaDeviceSetSharedMemConfig, cuCtxSetSharedMemConfig, hipDeviceSetSharedMemConfig,
 *     hipCtxSetSharedMemConfig
 * @see gpuDeviceGetSharedMemConfig, gpuFuncSetSharedMemConfig
 * @since 1.1
 */
GPUABI_API gpuError_t gpuDeviceSetSharedMemConfig(gpuSharedMemConfig config);

GPUABI_END_DECLS

#endif
