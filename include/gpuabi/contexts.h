/*
 * Contexts, as in the driver APIs. These calls and the ones that take device numbers act on the
 * same state, so a program can mix them.
 */
#ifndef GPUABI_CONTEXTS_H
#define GPUABI_CONTEXTS_H

#include "devices.h"

/** CUDA 13's further parameters for a context. gpuabi offers none of them, so zero it. */
typedef struct gpuCtxCreateParams {
    void *execAffinityParams;  /**< Must be NULL. */
    int numExecAffinityParams; /**< Must be 0. */
    void *cigParams;           /**< Must be NULL. */
} gpuCtxCreateParams;

GPUABI_BEGIN_DECLS

/**
 * Open a device's primary context and hold it open.
 *
 * The primary context is the one that a device number stands for, and that the vendor's runtime
 * uses. Its handle stays the same for the life of the process. This call does not make it current.
 *
 * @param[out] ctx The context. Undo each retain with gpuDevicePrimaryCtxRelease.
 * @param[in] device The device.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @retval gpuErrorMemoryAllocation The device has no room for a context.
 * @blocking Waits only if the context has to be opened.
 * @twin cuDevicePrimaryCtxRetain, hipDevicePrimaryCtxRetain
 * @see gpuDevicePrimaryCtxRelease, gpuCtxSetCurrent
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDevicePrimaryCtxRetain(gpuCtx_t *ctx, int device);

/**
 * Undo one retain of a device's primary context.
 *
 * The last release closes the context, and frees everything that was created in it. The exception
 * is a context that has been used by gpuSetDevice, or by a call that acts on the thread's current
 * device. Such a context stays open until gpuDeviceReset.
 *
 * @param[in] device The device.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @retval gpuErrorInvalidContext The context is not retained.
 * @blocking If the call closes the context, it first waits for the context's work.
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
 * @retval gpuErrorInvalidValue `flags` has an unknown bit set, or more than one of the scheduling
 *     flags.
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
 * @param[out] ctx The new context, now current. Destroy it with gpuCtxDestroy.
 * @param[in] flags As for gpuSetDeviceFlags.
 * @param[in] device The device.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @retval gpuErrorInvalidValue `flags` has an unknown bit set, or more than one of the scheduling
 *     flags.
 * @retval gpuErrorMemoryAllocation The device has no room for a context.
 * @blocking Waits only if the context has to be opened.
 * @backends On CUDA this creates a driver context, which takes hundreds of megabytes. On HIP and
 *     host devices, a context only records which objects belong to it, and its memory is not
 *     isolated from other contexts.
 * @twin cuCtxCreate, hipCtxCreate
 * @see gpuCtxDestroy, gpuDevicePrimaryCtxRetain
 * @since 1.0
 */
GPUABI_API gpuError_t gpuCtxCreate(gpuCtx_t *ctx, unsigned int flags, int device);

/**
 * Destroy a context and everything that was created in it.
 *
 * If the context is current on this thread, it is popped from the thread's stack. Another thread on
 * which it is current gets gpuErrorContextIsDestroyed until that thread makes another context
 * current.
 *
 * For a context that was borrowed with gpuCtxFromNative, this call only undoes the borrowing, and
 * does not destroy the vendor's context.
 *
 * @param[in] ctx The context.
 * @retval gpuErrorInvalidContext `ctx` is not valid, or is a primary context that was not borrowed
 *     with gpuCtxFromNative.
 * @blocking Waits for the context's work. If a stream has queued staged copies to or from the
 *     context, the call also waits for that stream's latest staged copies.
 * @twin cuCtxDestroy, hipCtxDestroy
 * @see gpuCtxCreate, gpuDevicePrimaryCtxRelease
 * @since 1.0
 */
GPUABI_API gpuError_t gpuCtxDestroy(gpuCtx_t ctx);

/**
 * Get this thread's current context.
 *
 * A thread always has a current context. Until it chooses one, that is the primary context of the
 * default device, which is device 0 unless gpuBindLocalRank has picked another. If a context was
 * made current through the vendor's own API, gpuabi takes it as its current context too. This call
 * does not open a context.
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
 * The vendor's current context is changed too.
 *
 * @param[in] ctx The context to make current. NULL pops the top of the stack, if there is one.
 * @retval gpuErrorInvalidContext `ctx` is not a valid context.
 * @blocking Waits only if the context has to be opened.
 * @twin cuCtxSetCurrent, hipCtxSetCurrent
 * @see gpuCtxGetCurrent, gpuCtxPushCurrent, gpuSetDevice
 * @since 1.0
 */
GPUABI_API gpuError_t gpuCtxSetCurrent(gpuCtx_t ctx);

/**
 * Make a context current, and remember the one before.
 *
 * The vendor's current context is changed too.
 *
 * @param[in] ctx The context.
 * @retval gpuErrorInvalidContext `ctx` is not a valid context.
 * @blocking Waits only if the context has to be opened.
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
 * This is the same as gpuGetDevice.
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
 * This is the same as gpuDeviceSynchronize.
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
 * This is the same as gpuDeviceGetLimit.
 *
 * @param[out] value The limit's value.
 * @param[in] limit Which limit.
 * @retval gpuErrorInvalidValue `limit` is not a value of gpuLimit.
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
 * This is the same as gpuDeviceSetLimit.
 *
 * @param[in] limit Which limit.
 * @param[in] value Its new value.
 * @retval gpuErrorInvalidValue `limit` is not a value of gpuLimit, or the vendor refuses `value`.
 * @retval gpuErrorUnsupportedLimit The device has no such limit, or cannot change it.
 * @blocking May wait for running kernels.
 * @twin cuCtxSetLimit
 * @see gpuCtxGetLimit, gpuDeviceSetLimit
 * @since 1.0
 */
GPUABI_API gpuError_t gpuCtxSetLimit(gpuLimit limit, size_t value);

/**
 * Create a context, in the form of CUDA 13.
 *
 * @param[out] ctx The context.
 * @param[in] parameters Further parameters. May be NULL.
 * @param[in] flags As for gpuCtxCreate.
 * @param[in] device The device.
 * @retval gpuErrorNotSupported A field of `parameters` is set.
 * @errors gpuCtxCreate
 * @blocking As for gpuCtxCreate.
 * @twin cuCtxCreate_v4
 * @see gpuCtxCreate
 * @since 1.1
 */
GPUABI_API gpuError_t gpuCtxCreate_v4(gpuCtx_t *ctx, const gpuCtxCreateParams *parameters,
                                      unsigned int flags, int device);

GPUABI_END_DECLS

#endif
