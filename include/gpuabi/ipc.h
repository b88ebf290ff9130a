/* Memory and events that the processes of one machine share. */
#ifndef GPUABI_IPC_H
#define GPUABI_IPC_H

#include "errors.h"

#define GPU_IPC_HANDLE_SIZE 256            /**< The bytes in a handle. */
#define gpuIpcMemLazyEnablePeerAccess 0x01 /**< Let the current device in. Always in effect. */

/** Names device memory to another process. Send all of its bytes, by any means. */
typedef struct gpuIpcMemHandle_t {
    char reserved[256]; /**< A version, the device, the offset and a checksum. */
} gpuIpcMemHandle_t;

/** Names an event to another process. Send all of its bytes, by any means. */
typedef struct gpuIpcEventHandle_t {
    char reserved[256]; /**< A version, the device and a checksum. */
} gpuIpcEventHandle_t;

GPUABI_BEGIN_DECLS

/**
 * Get a handle with which other processes can open device memory.
 *
 * The handle is good until the memory is freed. Others must have closed it by then. They can reach
 * all of the allocation that the address lies in, which for pool memory is a chunk of the pool.
 * A context's first handle also takes 2.6 MiB of its GPU, with which others prove their links.
 *
 * @param[out] handle The handle.
 * @param[in] ptr Any address in plain or pool device memory, another library's plain memory too.
 * @retval gpuErrorInvalidValue `ptr` is something else, such as pinned, managed or virtual memory,
 *     or memory of another process.
 * @retval gpuErrorNotSupported The vendor's library or the system cannot share memory.
 * @blocking Does not wait for queued work.
 * @twin cudaIpcGetMemHandle, hipIpcGetMemHandle
 * @see gpuIpcOpenMemHandle, gpuIpcGetEventHandle
 * @since 1.0
 */
GPUABI_API gpuError_t gpuIpcGetMemHandle(gpuIpcMemHandle_t *handle, void *ptr);

/**
 * Open memory that a process on this machine has shared.
 *
 * The memory is opened in the current context, whose kernels can then use it, if that is on the
 * same GPU or has a sound link to it. Otherwise it is opened on its own device, found by its UUID,
 * which gets a context, and copies with it are staged. In the process that made the handle, it
 * gives the same address.
 *
 * An allocation is mapped once for each GPU, and all opens of it there end with the context of the
 * first. The first open from another GPU proves the link through a small buffer that the owner's
 * library shares. That needs no context on the owner's GPU, unless it had no room for the buffer.
 *
 * @param[out] ptr The very byte that the handle was made for. Close it once for each open.
 * @param[in] handle The handle.
 * @param[in] flags Either gpuIpcMemLazyEnablePeerAccess or 0.
 * @retval gpuErrorInvalidResourceHandle The handle is cut, damaged, of another kind or from another
 *     machine, or its memory has been freed or its process has ended. The message says which.
 * @retval gpuErrorInvalidDevice This process has no device that can open it.
 * @retval gpuErrorInvalidValue `flags` has an unknown bit.
 * @blocking Waits only for the proof on a pair's first use.
 * @backends As in CUDA, only one context of an NVIDIA GPU at a time can have memory of a given
 *     process open. Another context or split part of that GPU gets gpuErrorInvalidResourceHandle,
 *     unless the very allocation is open already. Host devices need to see the other process in
 *     `/proc`. Where that is hidden, a stale handle of a GPU is left for the vendor to notice.
 * @twin cudaIpcOpenMemHandle, hipIpcOpenMemHandle
 * @see gpuIpcGetMemHandle, gpuIpcCloseMemHandle
 * @since 1.0
 */
GPUABI_API gpuError_t gpuIpcOpenMemHandle(void **ptr, gpuIpcMemHandle_t handle,
                                          unsigned int flags GPUABI_DEFAULT(1));

/**
 * Close memory from gpuIpcOpenMemHandle.
 *
 * @param[in] ptr The address that the open gave.
 * @retval gpuErrorInvalidValue It is not open.
 * @blocking The last close of an allocation waits as gpuFree does.
 * @twin cudaIpcCloseMemHandle, hipIpcCloseMemHandle
 * @see gpuIpcOpenMemHandle
 * @since 1.0
 */
GPUABI_API gpuError_t gpuIpcCloseMemHandle(void *ptr);

/**
 * Get a handle with which other processes can open an event.
 *
 * The handle is good until the event is destroyed.
 *
 * @param[out] handle The handle.
 * @param[in] event An event that this process created with gpuEventInterprocess.
 * @retval gpuErrorInvalidResourceHandle `event` is not such an event.
 * @retval gpuErrorNotSupported The vendor's library or the system cannot share events.
 * @blocking Does not wait for queued work.
 * @twin cudaIpcGetEventHandle, hipIpcGetEventHandle
 * @see gpuIpcOpenEventHandle, gpuEventCreateWithFlags
 * @since 1.0
 */
GPUABI_API gpuError_t gpuIpcGetEventHandle(gpuIpcEventHandle_t *handle, gpuEvent_t event);

/**
 * Open an event that a process on this machine has shared.
 *
 * Either process may record it. A wait is for the latest record that had been queued, so the
 * processes must tell each other of a record before the wait. The event belongs to the current
 * context if that has the same back end, or else to the event's own device. Processes that share
 * one GPU take turns on it, and synchronize faster on the host.
 *
 * A record fails if its process ends, or its device faults, before its stream gets there. A wait or
 * a query for it then gives gpuErrorExternalDevice, until the event is recorded again. A stream
 * that was waiting already is let go within seconds, and runs its work on data that never arrived.
 * So every context that the process has open then acts as after a fault, until it is reset: its
 * waits and queries give that error, its host functions are left out, and its pending records fail
 * too. To outlive other processes without a reset, wait for their events on the host.
 *
 * @param[out] event The event. End it with gpuEventDestroy.
 * @param[in] handle The handle.
 * @retval gpuErrorInvalidResourceHandle The handle is cut, damaged, of another kind or from another
 *     machine, or its event has been destroyed or its process has ended. The message says which.
 * @retval gpuErrorInvalidDevice This process has no device that can open it.
 * @blocking Does not wait for queued work.
 * @backends On HIP and host devices other processes see only the records that are made through
 *     gpuabi, and a capture refuses the event. On CUDA three things go through the driver alone:
 *     CUDA's own calls on the event, a wait in a graph, and processes that cannot see each other in
 *     `/proc`. Such a wait may never end if the recording process dies. A record of that sort is
 *     missed while another process's gpuEventRecord is pending, so do not mix the two.
 * @twin cudaIpcOpenEventHandle, hipIpcOpenEventHandle
 * @see gpuIpcGetEventHandle, gpuStreamWaitEvent
 * @since 1.0
 */
GPUABI_API gpuError_t gpuIpcOpenEventHandle(gpuEvent_t *event, gpuIpcEventHandle_t handle);

GPUABI_END_DECLS

#endif
