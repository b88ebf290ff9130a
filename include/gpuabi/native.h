/* Sharing devices, contexts, streams and events with code that calls a vendor itself. */
#ifndef GPUABI_NATIVE_H
#define GPUABI_NATIVE_H

#include "errors.h"

/**
 * Calls a vendor's runtime. It returns the outcome in our codes, and with a failure it may set
 * `cause` to a few words that outlive the call, such as the vendor's name for the error.
 */
typedef gpuError_t (*gpuNativeFn_t)(void *data, const char **cause);

/** Returns and resets this thread's last error in a vendor's runtime, as a gpuNativeFn_t would. */
typedef gpuError_t (*gpuErrorSource_t)(const char **cause);

GPUABI_BEGIN_DECLS

/**
 * Get the back end that drives a device.
 *
 * @param[out] backend The back end.
 * @param[in] device The device.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @blocking Never waits.
 * @twin none
 * @see gpuDeviceGetNative, gpuGetBackendInfo
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDeviceGetBackend(gpuBackend_t *backend, int device);

/**
 * Get the vendor's number for a device.
 *
 * That is the number for the vendor's own API, OpenMP and OpenACC. It differs from ours when
 * several back ends are loaded or GPUs are split.
 *
 * @param[out] ordinal The device's number within its back end.
 * @param[in] device The device.
 * @retval gpuErrorInvalidDevice There is no such device.
 * @blocking Never waits.
 * @backends The devices of a split GPU share its number.
 * @twin none
 * @see gpuDeviceGetBackend, gpuCtxGetNative
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDeviceGetNative(int *ordinal, int device);

/**
 * Get the vendor's handle for a context.
 *
 * Streams and events need no such call, since their values are the vendor's handles.
 *
 * @param[out] native The handle. It stays the library's: do not destroy it.
 * @param[in] ctx The context, which is opened if need be.
 * @retval gpuErrorInvalidContext `ctx` is not a live context.
 * @blocking Waits only for the context to open.
 * @backends On CUDA it is a `CUcontext`. Elsewhere it is of use only to gpuCtxFromNative.
 * @twin none
 * @see gpuCtxFromNative, gpuDeviceGetNative
 * @since 1.0
 */
GPUABI_API gpuError_t gpuCtxGetNative(void **native, gpuCtx_t ctx);

/**
 * Borrow a context that was made through the vendor's API.
 *
 * Each call is undone by one gpuCtxDestroy, which leaves the vendor's context alive. Its owner
 * must keep it alive until then.
 *
 * @param[out] ctx Our handle for the context.
 * @param[in] native The vendor's handle.
 * @param[in] device The device that the context is on.
 * @retval gpuErrorInvalidValue `native` is NULL.
 * @retval gpuErrorInvalidDevice There is no such device, or the context is on another GPU.
 * @blocking Does not wait for queued work.
 * @backends On CUDA `native` is a `CUcontext`. Elsewhere it comes from gpuCtxGetNative.
 * @twin none
 * @see gpuCtxGetNative, gpuCtxDestroy, gpuStreamFromNative
 * @since 1.0
 */
GPUABI_API gpuError_t gpuCtxFromNative(gpuCtx_t *ctx, void *native, int device);

/**
 * Borrow a stream that was made through the vendor's API.
 *
 * The library refuses a stream that it does not know, so introduce such a stream once. Each call
 * is undone by one gpuStreamDestroy, also for a stream that is already ours. The vendor's stream
 * is left alive, and its owner must keep it so until then. The null stream, gpuStreamLegacy and
 * gpuStreamPerThread come back as they are, and need no destroy.
 *
 * @param[out] stream The same value as `native`, now known to the library.
 * @param[in] native A live `cudaStream_t` or `hipStream_t`.
 * @param[in] device The device that the stream is on.
 * @retval gpuErrorInvalidDevice There is no such device, or the stream is on another GPU.
 * @blocking Does not wait for queued work.
 * @backends Host devices know only their own streams.
 * @twin none
 * @see gpuStreamDestroy, gpuEventFromNative
 * @since 1.0
 */
GPUABI_API gpuError_t gpuStreamFromNative(gpuStream_t *stream, void *native, int device);

/**
 * Borrow an event that was made through the vendor's API.
 *
 * Each call is undone by one gpuEventDestroy, also for an event that is already ours. The vendor's
 * event is left alive, and its owner must keep it so until then.
 *
 * @param[out] event The same value as `native`, now known to the library.
 * @param[in] native A live `cudaEvent_t` or `hipEvent_t`.
 * @param[in] device The device that the event is on.
 * @retval gpuErrorInvalidValue `native` is NULL.
 * @retval gpuErrorInvalidDevice There is no such device, or the event is known to be on another.
 * @blocking Does not wait for queued work.
 * @backends Host devices know only their own events.
 * @twin none
 * @see gpuEventDestroy, gpuStreamFromNative
 * @since 1.0
 */
GPUABI_API gpuError_t gpuEventFromNative(gpuEvent_t *event, void *native, int device);

/**
 * Call a vendor's runtime on a stream's device.
 *
 * The stream's context is the vendor's current one while the function runs, on the calling thread.
 * A failure becomes the thread's last error. The forwarders for nvcc and hipcc are built on this,
 * and it serves as well to wrap a call of a vendor's library.
 *
 * @param[in] caller The name that an error's message starts with.
 * @param[in] backend The back end that the function was written for.
 * @param[in] stream The stream. The null stream stands for the current context.
 * @param[in] function The function. It must not throw, or leave another context current.
 * @param[in] data Its argument. May be NULL.
 * @retval gpuErrorInvalidValue `caller` or `function` is NULL, or `backend` is no gpuBackend_t.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a live stream.
 * @retval gpuErrorNotSupported The stream is on another back end. The function is not called.
 * @blocking Waits for what the function waits for.
 * @twin none
 * @see gpuAddErrorSource, gpuDeviceGetBackend, gpuabi-compilers(7)
 * @since 1.0
 */
GPUABI_API gpuError_t gpuCallNative(const char *caller, gpuBackend_t backend, gpuStream_t stream,
                                    gpuNativeFn_t function, void *data);

/**
 * Make a vendor runtime's last error part of ours.
 *
 * Only the runtime that a file was linked with knows that its `<<<>>>` launch has failed. From now
 * on gpuGetLastError, gpuPeekAtLastError and gpuCallNative first ask the source, on every thread,
 * and what it gives becomes the last error. A file that nvcc or hipcc compiles makes this call by
 * itself when it is loaded.
 *
 * @param[in] source The source. Adding it again does nothing. It cannot be removed, so a shared
 *     library that holds it stays loaded.
 * @retval gpuErrorInvalidValue `source` is NULL.
 * @blocking Never waits, and does not start the library.
 * @twin none
 * @see gpuGetLastError, gpuCallNative, gpuabi-compilers(7)
 * @since 1.0
 */
GPUABI_API gpuError_t gpuAddErrorSource(gpuErrorSource_t source);

GPUABI_END_DECLS

#endif
