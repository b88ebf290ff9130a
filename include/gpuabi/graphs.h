/* Graphs: work that is described once and launched many times, and their capture from streams. */
#ifndef GPUABI_GRAPHS_H
#define GPUABI_GRAPHS_H

#include "errors.h"

#define gpuGraphInstantiateFlagAutoFreeOnLaunch 0x01 /**< Always in effect. */
#define gpuGraphInstantiateFlagUseNodePriority                                                     \
    0x08 /**< Kernels keep their streams' priorities.                                              \
          */

/** Work that has been captured, or built from nodes. Not a vendor's handle. */
typedef struct gpuGraph_st *gpuGraph_t;

/** A graph that is ready to be launched. Not a vendor's handle. */
typedef struct gpuGraphExec_st *gpuGraphExec_t;

/** Whose unsafe calls the vendor refuses during a capture. gpuabi's own set-up is never unsafe. */
typedef enum gpuStreamCaptureMode GPUABI_ENUM_BASE {
    gpuStreamCaptureModeGlobal = 0,      /**< Those of every thread. */
    gpuStreamCaptureModeThreadLocal = 1, /**< Those of the thread that began it. */
    gpuStreamCaptureModeRelaxed = 2      /**< Nobody's; and any thread may end the capture. */
} gpuStreamCaptureMode;

/** Whether a stream is being captured. */
typedef enum gpuStreamCaptureStatus GPUABI_ENUM_BASE {
    gpuStreamCaptureStatusNone = 0,       /**< It is not. */
    gpuStreamCaptureStatusActive = 1,     /**< It is. */
    gpuStreamCaptureStatusInvalidated = 2 /**< It is, but an error has spoilt the capture. */
} gpuStreamCaptureStatus;

GPUABI_BEGIN_DECLS

/**
 * Start recording a stream's work in place of running it.
 *
 * Copies, fills, launches, host functions and pool calls are captured, peer copies within a back
 * end included. Pageable memory is read or written anew at each launch of the graph. Another stream
 * joins the capture by waiting for an event recorded in it, and this stream must wait for that one
 * before the end.
 *
 * What cannot be captured is refused with gpuErrorStreamCaptureUnsupported: anything that needs two
 * back ends, gpuStreamAddCallback, a wait for the stream and a query of it. Any call that fails to
 * put its work in a capturing stream spoils the capture, for whatever reason it fails. The end of
 * the capture then fails too, so a graph never runs with a piece missing.
 *
 * A staged copy gives the graph 15 MiB of pinned memory for each stream that has one. So it, a pool
 * call, work on a third device and work within host memory are refused in a capture that another
 * library began, since gpuabi would never learn of that graph's end. Where copies cannot use
 * kernels, one that reverses, repeats or transposes short rows counts as work within host memory,
 * and between two GPUs as staged too.
 *
 * @param[in] stream Any stream but the null stream.
 * @param[in] mode Which other calls the vendor refuses meanwhile.
 * @retval gpuErrorStreamCaptureUnsupported `stream` is the null stream.
 * @retval gpuErrorIllegalState It is capturing already.
 * @retval gpuErrorInvalidValue `mode` is unknown.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a live stream.
 * @blocking Does not wait for queued work.
 * @backends HIP refuses no unsafe call, whatever the mode.
 *     From HIP 6 on only streams of the same GPU can join, so a copy that needs another GPU's
 *     stream is refused, as a staged one does. On HIP 5 no stream can join, and a wait or a query
 *     does no harm. It refuses host functions, work within host memory, fills with gaps and packed
 *     arguments. A refusal there cannot spoil a capture that another library began.
 * @twin cudaStreamBeginCapture, hipStreamBeginCapture
 * @see gpuStreamEndCapture, gpuStreamIsCapturing, gpuGraphCreate
 * @since 1.0
 */
GPUABI_API gpuError_t gpuStreamBeginCapture(gpuStream_t stream, gpuStreamCaptureMode mode);

/**
 * End a capture, and get its graph.
 *
 * The graph ends with any context that its streams belong to.
 *
 * @param[in] stream The stream that began the capture.
 * @param[out] graph The graph. End it with gpuGraphDestroy.
 * @retval gpuErrorIllegalState The stream is not capturing.
 * @retval gpuErrorStreamCaptureUnmatched Another stream or another library began the capture, which
 *     goes on.
 * @retval gpuErrorStreamCaptureWrongThread Another thread began it, in a mode that is not relaxed.
 *     It goes on.
 * @retval gpuErrorStreamCaptureUnjoined The stream has not waited for one that joined the capture,
 *     which ends.
 * @retval gpuErrorStreamCaptureInvalidated An earlier error spoilt the capture, which ends. The
 *     message names that error.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a live stream.
 * @blocking Does not wait for queued work.
 * @twin cudaStreamEndCapture, hipStreamEndCapture
 * @see gpuStreamBeginCapture, gpuGraphInstantiate
 * @since 1.0
 */
GPUABI_API gpuError_t gpuStreamEndCapture(gpuStream_t stream, gpuGraph_t *graph);

/**
 * Ask whether a stream is being captured.
 *
 * @param[in] stream The stream.
 * @param[out] status The answer.
 * @retval gpuErrorStreamCaptureImplicit `stream` is the null stream, and a stream that it would
 *     wait for is capturing. The capture is unharmed.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a live stream.
 * @blocking Never waits.
 * @backends HIP 5 answers for the null stream that it is not capturing.
 * @twin cudaStreamIsCapturing, hipStreamIsCapturing
 * @see gpuStreamBeginCapture
 * @since 1.0
 */
GPUABI_API gpuError_t gpuStreamIsCapturing(gpuStream_t stream, gpuStreamCaptureStatus *status);

/**
 * Make a graph ready to be launched.
 *
 * Later changes to the graph do not reach the instance.
 *
 * @param[out] exec The instance, which may outlive the graph. End it with gpuGraphExecDestroy.
 * @param[in] graph The graph.
 * @param[in] flags Either 0, or any of gpuGraphInstantiateFlagAutoFreeOnLaunch and
 *     gpuGraphInstantiateFlagUseNodePriority.
 * @retval gpuErrorInvalidValue `graph` is not live, its dependencies form a cycle, the memory of
 *     one of its nodes has been freed, or `flags` has an unknown bit.
 * @retval gpuErrorNotSupported The graph has allocation nodes, and already has an instance.
 * @blocking Does not wait for queued work.
 * @twin cudaGraphInstantiate, hipGraphInstantiateWithFlags
 * @see gpuGraphLaunch, gpuStreamEndCapture, gpuGraphExecUpdate
 * @since 1.0
 */
GPUABI_API gpuError_t gpuGraphInstantiate(gpuGraphExec_t *exec, gpuGraph_t graph,
                                          unsigned long long flags GPUABI_DEFAULT(0));

/**
 * Queue a graph.
 *
 * Launches of one instance follow one another, whatever their streams. So do all instances of a
 * graph that has memory of its own: pool memory, or the buffer of a staged copy.
 *
 * @param[in] exec The instance. The memory that it uses must still exist.
 * @param[in] stream A stream of any device.
 * @retval gpuErrorInvalidValue `exec` is not live.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a live stream.
 * @retval gpuErrorStreamCaptureUnsupported The stream is capturing. This spoils the capture.
 * @blocking If the graph copies pageable memory, the call is done with that memory on return, and
 *     may wait for the whole graph. The first launch after a change may wait for earlier ones, as
 *     gpuGraphExecUpdate says. Otherwise it waits only if the vendor's queue is full.
 * @twin cudaGraphLaunch, hipGraphLaunch
 * @see gpuGraphInstantiate
 * @since 1.0
 */
GPUABI_API gpuError_t gpuGraphLaunch(gpuGraphExec_t exec, gpuStream_t stream);

/**
 * Destroy an instance of a graph.
 *
 * Launches that are queued still run.
 *
 * @param[in] exec The instance.
 * @retval gpuErrorInvalidValue `exec` is not live.
 * @blocking If the graph has memory of its own or a free node, it waits for the graph's launches,
 *     and may wait for running kernels.
 * @backends On HIP it always waits for its launches.
 * @twin cudaGraphExecDestroy, hipGraphExecDestroy
 * @see gpuGraphInstantiate, gpuGraphDestroy
 * @since 1.0
 */
GPUABI_API gpuError_t gpuGraphExecDestroy(gpuGraphExec_t exec);

/**
 * Destroy a graph.
 *
 * Its instances live on.
 *
 * @param[in] graph The graph.
 * @retval gpuErrorInvalidValue `graph` is not live.
 * @blocking If it is the last to hold staged copies or an unloaded module, it may wait for
 *     running kernels.
 * @twin cudaGraphDestroy, hipGraphDestroy
 * @see gpuStreamEndCapture, gpuGraphExecDestroy
 * @since 1.0
 */
GPUABI_API gpuError_t gpuGraphDestroy(gpuGraph_t graph);

/**
 * Do beforehand what an instance's next launch would have to prepare.
 *
 * @param[in] exec The instance.
 * @param[in] stream A stream of any device.
 * @retval gpuErrorInvalidValue `exec` is not live.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a valid stream.
 * @retval gpuErrorStreamCaptureUnsupported The stream is capturing. This spoils the capture.
 * @blocking As for gpuGraphExecUpdate, if the instance has been changed.
 * @twin cudaGraphUpload, cuGraphUpload, hipGraphUpload
 * @see gpuGraphLaunch
 * @since 1.1
 */
GPUABI_API gpuError_t gpuGraphUpload(gpuGraphExec_t exec, gpuStream_t stream);

GPUABI_END_DECLS

#endif
