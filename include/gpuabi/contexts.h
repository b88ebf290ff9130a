/* Contexts, as in the driver APIs. They share one state with the calls that take device numbers. */
#ifndef GPUABI_CONTEXTS_H
#define GPUABI_CONTEXTS_H

#include "devices.h"

GPUABI_BEGIN_DECLS

/**
 * Open a device's primary context and hold it open.
 *
 * The primary context is the one that a device number stands for, and that the vendor's runtime
 * uses. Its handle is the same for the life of the process. It does not become current.
 *
 * @param[out] ctx The context. Undo each retain with gpuDevicePrimaryCtxRelease.
 * @param[in] device The device.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @retval gpuErrorMemoryAllocation The device has no room for a context.
 * @blocking Waits only for the context to open.
 * @twin cuDevicePrimaryCtxRetain, hipDevicePrimaryCtxRetain
 * @see gpuDevicePrimaryCtxRelease, gpuCtxSetCurrent
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDevicePrimaryCtxRetain(gpuCtx_t *ctx, int device);

/**
 * Undo one retain of a device's primary context.
 *
 * The last release closes the context and frees all that was made in it, unless gpuSetDevice or a
 * call on the implicit device has used it. Then it lasts until gpuDeviceReset.
 *
 * @param[in] device The device.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @retval gpuErrorInvalidContext The context is not retained.
 * @blocking Waits for the context's work if it closes.
 * @twin cuDevicePrimaryCtxRelease, hipDevicePrimaryCtxRelease
 * @see gpuDevicePrimaryCtxRetain, gpuDeviceReset
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDevicePrimaryCtxRelease(int device);

/**
 * Get the state of a device's primary context, without opening it.
 *
 * @param[in] device The device.
 * @param[out] flags The context's flags, as for gpuSetDeviceFlags.
 * @param[out] active 1 if the context is open, else 0.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @blocking Never waits.
 * @twin cuDevicePrimaryCtxGetState, hipDevicePrimaryCtxGetState
 * @see gpuDevicePrimaryCtxSetFlags
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDevicePrimaryCtxGetState(int device, unsigned int *flags, int *active);

/**
 * Set the flags of a device's primary context.
 *
 * @param[in] device The device.
 * @param[in] flags As for gpuSetDeviceFlags.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @retval gpuErrorInvalidValue `flags` has an unknown bit, or two ways to wait.
 * @blocking Never waits.
 * @twin cuDevicePrimaryCtxSetFlags, hipDevicePrimaryCtxSetFlags
 * @see gpuDevicePrimaryCtxGetState, gpuSetDeviceFlags
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDevicePrimaryCtxSetFlags(int device, unsigned int flags);

/**
 * Create a context and push it on this thread's stack.
 *
 * Most programs are better served by the primary context, which other libraries share.
 *
 * @param[out] ctx The new context, now current. End it with gpuCtxDestroy.
 * @param[in] flags As for gpuSetDeviceFlags.
 * @param[in] device The device.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @retval gpuErrorInvalidValue `flags` has an unknown bit, or two ways to wait.
 * @retval gpuErrorMemoryAllocation The device has no room for a context.
 * @blocking Waits only for the context to open.
 * @backends On CUDA this is a context of the driver, which takes hundreds of megabytes. On HIP and
 *     host devices it tracks ownership, and does not isolate memory.
 * @twin cuCtxCreate, hipCtxCreate
 * @see gpuCtxDestroy, gpuDevicePrimaryCtxRetain
 * @since 1.0
 */
GPUABI_API gpuError_t gpuCtxCreate(gpuCtx_t *ctx, unsigned int flags, int device);

/**
 * Destroy a context and all that was made in it.
 *
 * If it is current on this thread, it is popped. Another thread on which it is current gets
 * gpuErrorContextIsDestroyed until it sets another. A context from gpuCtxFromNative is borrowed:
 * the vendor's context lives on.
 *
 * @param[in] ctx The context.
 * @retval gpuErrorInvalidContext `ctx` is not live, or is a primary context that is not borrowed.
 * @blocking Waits for the context's work, and for the latest staged copies of streams that have
 *     copied to or from it.
 * @twin cuCtxDestroy, hipCtxDestroy
 * @see gpuCtxCreate, gpuDevicePrimaryCtxRelease
 * @since 1.0
 */
GPUABI_API gpuError_t gpuCtxDestroy(gpuCtx_t ctx);

/**
 * Get this thread's current context.
 *
 * There always is one: a fresh thread has the primary context of device 0. A context that was made
 * current through the vendor's own API is adopted. No context is opened.
 *
 * @param[out] ctx The context.
 * @blocking Never waits.
 * @twin cuCtxGetCurrent, hipCtxGetCurrent
 * @see gpuCtxSetCurrent, gpuGetDevice
 * @since 1.0
 */
GPUABI_API gpuError_t gpuCtxGetCurrent(gpuCtx_t *ctx);

/**
 * Replace the top of this thread's context stack.
 *
 * The vendor's current context moves too.
 *
 * @param[in] ctx The context, or NULL to pop the top if there is one.
 * @retval gpuErrorInvalidContext `ctx` is not a live context.
 * @blocking Waits only for the context to open.
 * @twin cuCtxSetCurrent, hipCtxSetCurrent
 * @see gpuCtxGetCurrent, gpuCtxPushCurrent, gpuSetDevice
 * @since 1.0
 */
GPUABI_API gpuError_t gpuCtxSetCurrent(gpuCtx_t ctx);

/**
 * Make a context current, and remember the one before.
 *
 * The vendor's current context moves too.
 *
 * @param[in] ctx The context.
 * @retval gpuErrorInvalidContext `ctx` is not a live context.
 * @blocking Waits only for the context to open.
 * @twin cuCtxPushCurrent, hipCtxPushCurrent
 * @see gpuCtxPopCurrent, gpuCtxSetCurrent
 * @since 1.0
 */
GPUABI_API gpuError_t gpuCtxPushCurrent(gpuCtx_t ctx);

/**
 * Go back to the context that was current before the last push.
 *
 * @param[out] ctx The context that was popped. May be NULL.
 * @retval gpuErrorInvalidContext This thread's stack is empty.
 * @blocking Never waits.
 * @twin cuCtxPopCurrent, hipCtxPopCurrent
 * @see gpuCtxPushCurrent
 * @since 1.0
 */
GPUABI_API gpuError_t gpuCtxPopCurrent(gpuCtx_t *ctx);

/**
 * Get the device of the current context.
 *
 * The same as gpuGetDevice.
 *
 * @param[out] device The device.
 * @blocking Never waits.
 * @twin cuCtxGetDevice, hipCtxGetDevice
 * @see gpuCtxGetCurrent, gpuGetDevice
 * @since 1.0
 */
GPUABI_API gpuError_t gpuCtxGetDevice(int *device);

/**
 * Wait for all work in the current context.
 *
 * The same as gpuDeviceSynchronize.
 *
 * @blocking Waits for every stream of the context, non-blocking ones too.
 * @twin cuCtxSynchronize, hipCtxSynchronize
 * @see gpuDeviceSynchronize, gpuStreamSynchronize
 * @since 1.0
 */
GPUABI_API gpuError_t gpuCtxSynchronize(void);

/**
 * Get a resource limit of the current context.
 *
 * The same as gpuDeviceGetLimit.
 *
 * @param[out] value The limit's value.
 * @param[in] limit Which limit.
 * @retval gpuErrorInvalidValue `limit` is no gpuLimit.
 * @retval gpuErrorUnsupportedLimit The device has no such limit.
 * @blocking Never waits.
 * @twin cuCtxGetLimit
 * @see gpuCtxSetLimit, gpuDeviceGetLimit
 * @since 1.0
 */
GPUABI_API gpuError_t gpuCtxGetLimit(size_t *value, gpuLimit limit);

/**
 * Set a resource limit of the current context.
 *
 * The same as gpuDeviceSetLimit.
 *
 * @param[in] limit Which limit.
 * @param[in] value Its new value.
 * @retval gpuErrorInvalidValue `limit` is no gpuLimit, or the vendor refuses `value`.
 * @retval gpuErrorUnsupportedLimit The device has no such limit, or cannot change it.
 * @blocking May wait for running kernels.
 * @twin cuCtxSetLimit
 * @see gpuCtxGetLimit, gpuDeviceSetLimit
 * @since 1.0
 */
GPUABI_API gpuError_t gpuCtxSetLimit(gpuLimit limit, size_t value);

GPUABI_END_DECLS

#endif
