/* Events, which mark points in a stream so that you can wait for them and time them. */
#ifndef GPUABI_EVENTS_H
#define GPUABI_EVENTS_H

#include "errors.h"

#define gpuEventDefault 0x00       /**< The event records a timestamp. */
#define gpuEventBlockingSync 0x01  /**< A thread that waits for it sleeps. */
#define gpuEventDisableTiming 0x02 /**< It records no timestamp, which makes it cheaper. */
#define gpuEventInterprocess 0x04  /**< Processes may share it. Needs gpuEventDisableTiming. */

#define gpuEventRecordDefault 0x00  /**< An ordinary record. */
#define gpuEventRecordExternal 0x01 /**< In a capture, each launch of the graph records it. */

GPUABI_BEGIN_DECLS

/**
 * Create an event in the current context.
 *
 * The handle is the vendor's own. The library knows which device the event is on, so you can use it
 * from any thread. An event that has not been recorded yet counts as complete.
 *
 * @param[out] event The new event. Destroy it with gpuEventDestroy.
 * @blocking Does not wait for queued work.
 * @twin cudaEventCreate, hipEventCreate
 * @see gpuEventCreateWithFlags, gpuEventRecord, gpuEventFromNative
 * @since 1.0
 */
GPUABI_API gpuError_t gpuEventCreate(gpuEvent_t *event);

/**
 * Create an event in the current context, with flags.
 *
 * @param[out] event The new event. Destroy it with gpuEventDestroy.
 * @param[in] flags Either gpuEventDefault, or any of gpuEventBlockingSync, gpuEventDisableTiming
 *     and gpuEventInterprocess.
 * @retval gpuErrorInvalidValue `flags` has an unknown bit set, or has gpuEventInterprocess without
 *     gpuEventDisableTiming.
 * @blocking Does not wait for queued work.
 * @twin cudaEventCreateWithFlags, hipEventCreateWithFlags
 * @see gpuEventCreate, gpuEventDestroy
 * @since 1.0
 */
GPUABI_API gpuError_t gpuEventCreateWithFlags(gpuEvent_t *event, unsigned int flags);

/**
 * Destroy an event.
 *
 * Streams that have already been told to wait for the event still do so. For an event that was
 * borrowed with gpuEventFromNative, this call only undoes the borrowing, and does not destroy the
 * vendor's event.
 *
 * @param[in] event The event.
 * @retval gpuErrorInvalidResourceHandle `event` is not a valid event.
 * @blocking Does not wait for queued work.
 * @twin cudaEventDestroy, hipEventDestroy
 * @see gpuEventCreate
 * @since 1.0
 */
GPUABI_API gpuError_t gpuEventDestroy(gpuEvent_t event);

/**
 * Record an event at the current end of a stream.
 *
 * The event completes when all the work that is now queued in the stream has finished. This
 * replaces any earlier record of the event.
 *
 * @param[in] event The event.
 * @param[in] stream A stream of the event's context.
 * @retval gpuErrorInvalidResourceHandle The event or the stream is not valid, or they belong to
 *     different contexts.
 * @blocking Waits only if the vendor's queue is full.
 * @twin cudaEventRecord, hipEventRecord
 * @see gpuStreamWaitEvent, gpuEventSynchronize, gpuEventElapsedTime
 * @since 1.0
 */
GPUABI_API gpuError_t gpuEventRecord(gpuEvent_t event, gpuStream_t stream GPUABI_DEFAULT(nullptr));

/**
 * Ask whether an event is complete.
 *
 * @param[in] event The event. One that was never recorded is complete.
 * @retval gpuErrorNotReady The event is not complete yet. This is not a failure, and does not
 *     change the last error.
 * @retval gpuErrorInvalidResourceHandle `event` is not a valid event.
 * @blocking Never waits.
 * @twin cudaEventQuery, hipEventQuery
 * @see gpuEventSynchronize, gpuStreamQuery
 * @since 1.0
 */
GPUABI_API gpuError_t gpuEventQuery(gpuEvent_t event);

/**
 * Wait for an event.
 *
 * @param[in] event The event. One that was never recorded is complete.
 * @retval gpuErrorInvalidResourceHandle `event` is not a valid event.
 * @blocking Waits until the event's latest record is complete.
 * @twin cudaEventSynchronize, hipEventSynchronize
 * @see gpuEventQuery, gpuStreamWaitEvent
 * @since 1.0
 */
GPUABI_API gpuError_t gpuEventSynchronize(gpuEvent_t event);

/**
 * Get the time between two events.
 *
 * @param[out] milliseconds The time from `start` to `end`.
 * @param[in] start The first event.
 * @param[in] end The second event, of the same context.
 * @retval gpuErrorNotReady One of the events is not complete yet. This is not a failure.
 * @retval gpuErrorInvalidResourceHandle An event is not valid, was never recorded or was created
 *     without timing, or the two belong to different contexts.
 * @blocking Never waits.
 * @twin cudaEventElapsedTime, hipEventElapsedTime
 * @see gpuEventRecord, gpuEventSynchronize
 * @since 1.0
 */
GPUABI_API gpuError_t gpuEventElapsedTime(float *milliseconds, gpuEvent_t start, gpuEvent_t end);

/**
 * Record an event, or have a graph record it.
 *
 * With gpuEventRecordExternal the record becomes part of the stream's graph, so that work outside
 * the graph can wait for it or time it. Otherwise this is gpuEventRecord.
 *
 * @param[in] event The event.
 * @param[in] stream A stream of the event's context.
 * @param[in] flags Either gpuEventRecordDefault or gpuEventRecordExternal.
 * @retval gpuErrorInvalidValue `flags` has an unknown bit.
 * @retval gpuErrorIllegalState The record is external, and the stream is not capturing.
 * @retval gpuErrorNotSupported The record is external, and the event is for other processes.
 * @errors gpuEventRecord
 * @blocking As for gpuEventRecord.
 * @backends HIP 5 has no external records.
 * @twin cudaEventRecordWithFlags, cuEventRecordWithFlags, hipEventRecordWithFlags
 * @see gpuEventRecord, gpuStreamWaitEvent
 * @since 1.1
 */
GPUABI_API gpuError_t gpuEventRecordWithFlags(gpuEvent_t event,
                                              gpuStream_t stream GPUABI_DEFAULT(nullptr),
                                              unsigned int flags GPUABI_DEFAULT(0));

GPUABI_END_DECLS

#endif
