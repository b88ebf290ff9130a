/* Sharing devices, contexts, streams and events with code that calls a vendor itself. */
#ifndef GPUABI_NATIVE_H
#define GPUABI_NATIVE_H

#include "errors.h"

/**
 * A function that calls a vendor's runtime, and returns the result as a gpuError_t. After a
 * failure it may set `cause` to a short string that stays valid after it returns, such as the
 * vendor's name for the error.
 */
typedef gpuError_t (*gpuNativeFn_t)(void *data, const char **cause);

/**
 * A function that returns and resets this thread's last error in a vendor's runtime. Its result and
 * `cause` have the same meaning as for a gpuNativeFn_t.
 */
typedef gpuError_t (*gpuErrorSource_t)(const char **cause);

/** A function that asks a vendor's runtime about a kernel. It gives NULL if that has no answer. */
typedef void *(*gpuKernelLookup_t)(void *known);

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
 * This is the number that identifies the device in the vendor's own API, in OpenMP and in OpenACC.
 * It differs from gpuabi's number when several back ends are loaded or GPUs are split.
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
 * @param[out] native The handle. The library still owns it, so do not destroy it.
 * @param[in] ctx The context, which is opened if necessary.
 * @retval gpuErrorInvalidContext `ctx` is not a valid context.
 * @blocking Waits only if the context has to be opened.
 * @backends On CUDA the handle is a `CUcontext`. On other back ends, all that you can do with it is
 *     pass it to gpuCtxFromNative.
 * @twin none
 * @see gpuCtxFromNative, gpuDeviceGetNative
 * @since 1.0
 */
GPUABI_API gpuError_t gpuCtxGetNative(void **native, gpuCtx_t ctx);

/**
 * Borrow a context that was created through the vendor's API.
 *
 * Undo each call with one call of gpuCtxDestroy, which does not destroy the vendor's context. The
 * owner of that context must not destroy it until then.
 *
 * @param[out] ctx The handle for the context in gpuabi.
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
 * Borrow a stream that was created through the vendor's API.
 *
 * The library refuses a stream that it does not know, so make such a stream known with this call
 * before you use it. Undo each call with one call of gpuStreamDestroy, even if gpuabi created the
 * stream itself. That does not destroy the vendor's stream, and the stream's owner must not destroy
 * it until then.
 *
 * The null stream, gpuStreamLegacy and gpuStreamPerThread are returned unchanged, and do not need a
 * call of gpuStreamDestroy.
 *
 * @param[out] stream The same value as `native`, now known to the library.
 * @param[in] native A valid `cudaStream_t` or `hipStream_t`.
 * @param[in] device The device that the stream is on.
 * @retval gpuErrorInvalidDevice There is no such device, or the stream is on another GPU.
 * @blocking Does not wait for queued work.
 * @backends For a host device, `native` must be a stream that gpuabi created.
 * @twin none
 * @see gpuStreamDestroy, gpuEventFromNative
 * @since 1.0
 */
GPUABI_API gpuError_t gpuStreamFromNative(gpuStream_t *stream, void *native, int device);

/**
 * Borrow an event that was created through the vendor's API.
 *
 * Undo each call with one call of gpuEventDestroy, even if gpuabi created the event itself. That
 * does not destroy the vendor's event, and the event's owner must not destroy it until then.
 *
 * @param[out] event The same value as `native`, now known to the library.
 * @param[in] native A valid `cudaEvent_t` or `hipEvent_t`.
 * @param[in] device The device that the event is on.
 * @retval gpuErrorInvalidValue `native` is NULL.
 * @retval gpuErrorInvalidDevice There is no such device, or the event is known to be on another
 *     device.
 * @blocking Does not wait for queued work.
 * @backends For a host device, `native` must be an event that gpuabi created.
 * @twin none
 * @see gpuEventDestroy, gpuStreamFromNative
 * @since 1.0
 */
GPUABI_API gpuError_t gpuEventFromNative(gpuEvent_t *event, void *native, int device);

/**
 * Call a vendor's runtime on a stream's device.
 *
 * The library makes the stream's context the vendor's current context, and calls `function` on the
 * calling thread. The context stays current only while the function runs. If the function fails,
 * its result becomes the thread's last error.
 *
 * The header's wrappers for nvcc and hipcc are built on this call. You can also use it to wrap a
 * call to one of the vendor's libraries.
 *
 * @param[in] caller The name to put at the start of an error message.
 * @param[in] backend The back end that the function was written for.
 * @param[in] stream The stream. The null stream stands for the current context.
 * @param[in] function The function. It must not throw an exception, or return with another context
 *     current.
 * @param[in] data Its argument. May be NULL.
 * @retval gpuErrorInvalidValue `caller` or `function` is NULL, or `backend` is not a value of
 *     gpuBackend_t.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a valid stream.
 * @retval gpuErrorNotSupported The stream is on another back end. The function is not called.
 * @blocking Waits only as long as the function does.
 * @twin none
 * @see gpuAddErrorSource, gpuDeviceGetBackend, gpuabi-compilers(7)
 * @since 1.0
 */
GPUABI_API gpuError_t gpuCallNative(const char *caller, gpuBackend_t backend, gpuStream_t stream,
                                    gpuNativeFn_t function, void *data);

/**
 * Report the last error of a vendor's runtime as gpuabi's last error.
 *
 * When a `<<<>>>` launch fails, only the runtime that its file was linked with knows about it. This
 * call registers a function that reads that runtime's last error. From then on gpuGetLastError,
 * gpuPeekAtLastError and gpuCallNative first call that function, on every thread, and any error
 * that it returns becomes the last error.
 *
 * A file that nvcc or hipcc compiles makes this call automatically when it is loaded.
 *
 * @param[in] source The function. Adding the same one again does nothing. It cannot be removed, so
 *     a shared library that contains it stays loaded.
 * @retval gpuErrorInvalidValue `source` is NULL.
 * @blocking Never waits, and does not start the library.
 * @twin none
 * @see gpuGetLastError, gpuCallNative, gpuabi-compilers(7)
 * @since 1.0
 */
GPUABI_API gpuError_t gpuAddErrorSource(gpuErrorSource_t source);

/**
 * Let the nodes of graphs launch the `__global__` functions of a vendor's runtime.
 *
 * Only the runtime that such a function was linked with knows it. A file that nvcc or hipcc
 * compiles makes this call automatically when it is loaded.
 *
 * @param[in] backend The back end of the runtime.
 * @param[in] functionOf Given a `__global__` function, it returns what the vendor launches in the
 *     current context: a `CUfunction`, or on HIP its argument.
 * @param[in] kernelOfNode Given the vendor's handle of a kernel node, it returns the `__global__`
 *     function.
 * @retval gpuErrorInvalidValue A function is NULL, or `backend` is not a value of gpuBackend_t.
 * @blocking Never waits, and does not start the library.
 * @twin none
 * @see gpuGraphAddKernelNode, gpuAddErrorSource, gpuabi-compilers(7)
 * @since 1.1
 */
GPUABI_API gpuError_t gpuAddKernelSource(gpuBackend_t backend, gpuKernelLookup_t functionOf,
                                         gpuKernelLookup_t kernelOfNode);

GPUABI_END_DECLS

#endif
