/* Streams: queues whose work runs in order. */
#ifndef GPUABI_STREAMS_H
#define GPUABI_STREAMS_H

#include "errors.h"

#define gpuStreamDefault 0x00     /**< The stream synchronizes with the null stream. */
#define gpuStreamNonBlocking 0x01 /**< The stream is independent of the null stream. */

#define gpuEventWaitDefault 0x00  /**< An ordinary wait. */
#define gpuEventWaitExternal 0x01 /**< In a capture, wait for an event outside the graph. */

GPUABI_BEGIN_DECLS

/** A function for gpuLaunchHostFunc. */
typedef void (*gpuHostFn_t)(void *userData);

/** A function for gpuStreamAddCallback. It gets the stream, and the status of its earlier work. */
typedef void (*gpuStreamCallback_t)(gpuStream_t stream, gpuError_t status, void *userData);

/**
 * Create a stream in the current context.
 *
 * The handle is the vendor's own, so you can pass it to kernel launches and to the vendor's
 * libraries. The library knows which device the stream is on, so you can use it from any thread.
 *
 * The stream synchronizes with the null stream: work in either of them waits for earlier work in
 * the other.
 *
 * @param[out] stream The new stream. Destroy it with gpuStreamDestroy.
 * @blocking Does not wait for queued work.
 * @twin cudaStreamCreate, hipStreamCreate
 * @see gpuStreamCreateWithFlags, gpuStreamDestroy, gpuStreamFromNative
 * @since 1.0
 */
GPUABI_API gpuError_t gpuStreamCreate(gpuStream_t *stream);

/**
 * Create a stream in the current context, with flags.
 *
 * @param[out] stream The new stream. Destroy it with gpuStreamDestroy.
 * @param[in] flags Either gpuStreamDefault or gpuStreamNonBlocking.
 * @retval gpuErrorInvalidValue `flags` has an unknown bit set.
 * @blocking Does not wait for queued work.
 * @twin cudaStreamCreateWithFlags, hipStreamCreateWithFlags
 * @see gpuStreamCreate, gpuStreamCreateWithPriority
 * @since 1.0
 */
GPUABI_API gpuError_t gpuStreamCreateWithFlags(gpuStream_t *stream, unsigned int flags);

/**
 * Create a stream in the current context, with flags and a priority.
 *
 * @param[out] stream The new stream. Destroy it with gpuStreamDestroy.
 * @param[in] flags Either gpuStreamDefault or gpuStreamNonBlocking.
 * @param[in] priority Lower numbers are more urgent. It is clamped to the device's range.
 * @retval gpuErrorInvalidValue `flags` has an unknown bit set.
 * @blocking Does not wait for queued work.
 * @twin cudaStreamCreateWithPriority, hipStreamCreateWithPriority
 * @see gpuDeviceGetStreamPriorityRange, gpuStreamCreate
 * @since 1.0
 */
GPUABI_API gpuError_t gpuStreamCreateWithPriority(gpuStream_t *stream, unsigned int flags,
                                                  int priority);

/**
 * Get the range of stream priorities on the current device.
 *
 * @param[out] least The least urgent priority, which is the highest number. May be NULL.
 * @param[out] greatest The most urgent priority. May be NULL.
 * @blocking Never waits.
 * @twin cudaDeviceGetStreamPriorityRange, hipDeviceGetStreamPriorityRange
 * @see gpuStreamCreateWithPriority
 * @since 1.0
 */
GPUABI_API gpuError_t gpuDeviceGetStreamPriorityRange(int *least, int *greatest);

/**
 * Destroy a stream.
 *
 * Work that is already queued still finishes. For a stream that was borrowed with
 * gpuStreamFromNative, this call only undoes the borrowing, and does not destroy the vendor's
 * stream.
 *
 * @param[in] stream The stream.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a valid stream, or is NULL, gpuStreamLegacy
 *     or gpuStreamPerThread.
 * @blocking Does not wait for queued work.
 * @twin cudaStreamDestroy, hipStreamDestroy
 * @see gpuStreamCreate, gpuStreamSynchronize
 * @since 1.0
 */
GPUABI_API gpuError_t gpuStreamDestroy(gpuStream_t stream);

/**
 * Wait for the work in a stream.
 *
 * @param[in] stream A stream of any device.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a valid stream.
 * @blocking Waits until all the work that was queued in the stream before the call has finished.
 * @twin cudaStreamSynchronize, hipStreamSynchronize
 * @see gpuStreamQuery, gpuDeviceSynchronize, gpuEventSynchronize
 * @since 1.0
 */
GPUABI_API gpuError_t gpuStreamSynchronize(gpuStream_t stream);

/**
 * Ask whether the work in a stream has finished.
 *
 * @param[in] stream A stream of any device.
 * @retval gpuErrorNotReady Some of the work has not finished yet. This is not a failure, and does
 *     not change the last error.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a valid stream.
 * @blocking Never waits.
 * @twin cudaStreamQuery, hipStreamQuery
 * @see gpuStreamSynchronize, gpuEventQuery
 * @since 1.0
 */
GPUABI_API gpuError_t gpuStreamQuery(gpuStream_t stream);

/**
 * Make a stream's later work wait for an event.
 *
 * The stream waits for the event's latest record at the time of this call. Recording the event
 * again or destroying it afterwards does not affect the wait. An event that was never recorded
 * counts as complete.
 *
 * With gpuEventWaitExternal, the wait is captured into a graph, and each launch of the graph
 * instead waits for the event's latest record before that launch. If the capture was begun with
 * gpuStreamBeginCapture, you may still destroy the event before you destroy the graph.
 *
 * @param[in] stream The stream that waits.
 * @param[in] event An event of any device, on any back end.
 * @param[in] flags Either gpuEventWaitDefault or gpuEventWaitExternal.
 * @retval gpuErrorInvalidResourceHandle The stream or the event is not valid.
 * @retval gpuErrorInvalidValue `flags` has an unknown bit set.
 * @retval gpuErrorIllegalState `flags` is gpuEventWaitExternal, but the stream is not being
 *     captured.
 * @retval gpuErrorStreamCaptureUnsupported The wait would make a capture depend on another back
 *     end, or would add a stream to a capture that it cannot join. This invalidates the capture.
 * @retval gpuErrorNotSupported `flags` is gpuEventWaitExternal, which HIP 5 does not support.
 * @blocking The stream waits; the caller does not.
 * @twin cudaStreamWaitEvent, hipStreamWaitEvent
 * @see gpuEventRecord, gpuEventSynchronize
 * @since 1.0
 */
GPUABI_API gpuError_t gpuStreamWaitEvent(gpuStream_t stream, gpuEvent_t event,
                                         unsigned int flags GPUABI_DEFAULT(0));

/**
 * Queue a call of a function on the host.
 *
 * The function runs on another thread, after the stream's earlier work and before its later work.
 * It must not call gpuabi or the vendor's API. While it runs, the host functions of other streams
 * may have to wait.
 *
 * @param[in] stream A stream of any device.
 * @param[in] function What to call.
 * @param[in] userData Its argument.
 * @retval gpuErrorInvalidValue `function` is NULL.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a valid stream.
 * @blocking Waits only if the vendor's queue is full.
 * @backends On host devices, a call from inside the function that would wait for the device gives
 *     gpuErrorNotPermitted.
 * @twin cudaLaunchHostFunc, hipLaunchHostFunc
 * @see gpuStreamAddCallback
 * @since 1.0
 */
GPUABI_API gpuError_t gpuLaunchHostFunc(gpuStream_t stream, gpuHostFn_t function, void *userData);

/**
 * Queue a call of a function on the host, which is told the stream's status.
 *
 * The rules of gpuLaunchHostFunc apply, except that the callback runs even after a device error.
 *
 * @param[in] stream A stream of any device.
 * @param[in] callback What to call. It gets `stream` as given here.
 * @param[in] userData Its last argument.
 * @param[in] flags Must be 0.
 * @retval gpuErrorInvalidValue `callback` is NULL, or `flags` is not 0.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a valid stream.
 * @retval gpuErrorStreamCaptureUnsupported The stream is being captured. This invalidates the
 *     capture.
 * @blocking Waits only if the vendor's queue is full.
 * @twin cudaStreamAddCallback, hipStreamAddCallback
 * @see gpuLaunchHostFunc
 * @since 1.0
 */
GPUABI_API gpuError_t gpuStreamAddCallback(gpuStream_t stream, gpuStreamCallback_t callback,
                                           void *userData, unsigned int flags);

/**
 * Get a stream's flags.
 *
 * @param[in] stream The stream.
 * @param[out] flags Either gpuStreamDefault or gpuStreamNonBlocking.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a valid stream.
 * @blocking Never waits.
 * @twin cudaStreamGetFlags, cuStreamGetFlags, hipStreamGetFlags
 * @see gpuStreamCreateWithFlags, gpuStreamGetPriority
 * @since 1.1
 */
GPUABI_API gpuError_t gpuStreamGetFlags(gpuStream_t stream, unsigned int *flags);

/**
 * Get a stream's priority.
 *
 * @param[in] stream The stream.
 * @param[out] priority Its priority. Lower numbers go first.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a valid stream.
 * @blocking Never waits.
 * @twin cudaStreamGetPriority, cuStreamGetPriority, hipStreamGetPriority
 * @see gpuStreamCreateWithPriority, gpuStreamGetAttribute
 * @since 1.1
 */
GPUABI_API gpuError_t gpuStreamGetPriority(gpuStream_t stream, int *priority);

GPUABI_END_DECLS

#endif
