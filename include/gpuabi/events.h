/* Events: points in a stream, to wait for and to time. */
#ifndef GPUABI_EVENTS_H
#define GPUABI_EVENTS_H

#include "errors.h"

#define gpuEventDefault 0x00       /**< The event keeps the time. */
#define gpuEventBlockingSync 0x01  /**< A thread that waits for it sleeps. */
#define gpuEventDisableTiming 0x02 /**< It keeps no time, which makes it cheaper. */
#define gpuEventInterprocess 0x04  /**< Processes may share it. Needs gpuEventDisableTiming. */

GPUABI_BEGIN_DECLS

/**
 * Create an event in the current context.
 *
 * The handle is the vendor's own. It knows its device, and works from any thread. Until it is
 * recorded, the event is complete.
 *
 * @param[out] event The new event. End it with gpuEventDestroy.
 * @blocking Does not wait for queued work.
 * @twin cudaEventCreate, hipEventCreate
 * @see gpuEventCreateWithFlags, gpuEventRecord, gpuEventFromNative
 * @since 1.0
 */
GPUABI_API gpuError_t gpuEventCreate(gpuEvent_t *event);

/**
 * Create an event in the current context, with flags.
 *
 * @param[out] event The new event. End it with gpuEventDestroy.
 * @param[in] flags Either gpuEventDefault, or any of gpuEventBlockingSync, gpuEventDisableTiming
 *     and gpuEventInterprocess.
 * @retval gpuErrorInvalidValue `flags` has an unknown bit, or asks for a shared event with timing.
 * @blocking Does not wait for queued work.
 * @twin cudaEventCreateWithFlags, hipEventCreateWithFlags
 * @see gpuEventCreate, gpuEventDestroy
 * @since 1.0
 */
GPUABI_API gpuError_t gpuEventCreateWithFlags(gpuEvent_t *event, unsigned int flags);

/**
 * Destroy an event.
 *
 * Waits that are already queued still hold. An event from gpuEventFromNative is only forgotten.
 *
 * @param[in] event The event.
 * @retval gpuErrorInvalidResourceHandle `event` is not a live event.
 * @blocking Does not wait for queued work.
 * @twin cudaEventDestroy, hipEventDestroy
 * @see gpuEventCreate
 * @since 1.0
 */
GPUABI_API gpuError_t gpuEventDestroy(gpuEvent_t event);

/**
 * Mark the present end of a stream with an event.
 *
 * The event completes when all that is now queued in the stream has finished. This replaces any
 * earlier record.
 *
 * @param[in] event The event.
 * @param[in] stream A stream of the event's context.
 * @retval gpuErrorInvalidResourceHandle The event or the stream is not live, or their contexts
 *     differ.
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
 * @retval gpuErrorNotReady It is not. This is no failure, and leaves the last error alone.
 * @retval gpuErrorInvalidResourceHandle `event` is not a live event.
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
 * @retval gpuErrorInvalidResourceHandle `event` is not a live event.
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
 * @retval gpuErrorNotReady One of them is not complete yet. This is no failure.
 * @retval gpuErrorInvalidResourceHandle An event is not live, was never recorded or keeps no time,
 *     or their contexts differ.
 * @blocking Never waits.
 * @twin cudaEventElapsedTime, hipEventElapsedTime
 * @see gpuEventRecord, gpuEventSynchronize
 * @since 1.0
 */
GPUABI_API gpuError_t gpuEventElapsedTime(float *milliseconds, gpuEvent_t start, gpuEvent_t end);

GPUABI_END_DECLS

#endif
