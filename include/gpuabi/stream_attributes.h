/* Hints about a stream's work: its use of the L2 cache, and how threads wait for it. */
#ifndef GPUABI_STREAM_ATTRIBUTES_H
#define GPUABI_STREAM_ATTRIBUTES_H

#include "errors.h"

/** How the L2 cache treats an access. */
typedef enum gpuAccessProperty GPUABI_ENUM_BASE {
    gpuAccessPropertyNormal = 0,    /**< As usual. */
    gpuAccessPropertyStreaming = 1, /**< The line is among the first to leave. */
    gpuAccessPropertyPersisting = 2 /**< The line is among the last to leave. */
} gpuAccessProperty;

/** A range of memory that the L2 cache treats specially. */
typedef struct gpuAccessPolicyWindow {
    void *base_ptr;             /**< The first byte. */
    size_t num_bytes;           /**< The size, or 0 for no window. */
    float hitRatio;             /**< The share of its lines, from 0 to 1, that get `hitProp`. */
    gpuAccessProperty hitProp;  /**< How those lines are treated. */
    gpuAccessProperty missProp; /**< How the others are treated. They cannot persist. */
} gpuAccessPolicyWindow;

/** How a thread waits for a stream. */
typedef enum gpuSynchronizationPolicy GPUABI_ENUM_BASE {
    gpuSyncPolicyAuto = 1,        /**< The vendor chooses. */
    gpuSyncPolicySpin = 2,        /**< It spins. */
    gpuSyncPolicyYield = 3,       /**< It yields its core. */
    gpuSyncPolicyBlockingSync = 4 /**< It sleeps. */
} gpuSynchronizationPolicy;

/** An attribute of a stream. */
typedef enum gpuStreamAttrID GPUABI_ENUM_BASE {
    gpuStreamAttributeAccessPolicyWindow = 1,    /**< The field `accessPolicyWindow`. */
    gpuStreamAttributeSynchronizationPolicy = 3, /**< The field `syncPolicy`. */
    gpuStreamAttributePriority = 8               /**< The field `priority`. */
} gpuStreamAttrID;

/** The value of an attribute. A call uses only that attribute's field. */
typedef struct gpuStreamAttrValue {
    gpuAccessPolicyWindow accessPolicyWindow; /**< The window for the stream's kernels. */
    gpuSynchronizationPolicy syncPolicy;      /**< How a thread waits for the stream. */
    int priority;                             /**< As for gpuStreamCreateWithPriority. */
} gpuStreamAttrValue;

GPUABI_BEGIN_DECLS

/**
 * Set an attribute of a stream.
 *
 * @param[in] stream The stream.
 * @param[in] attribute The attribute.
 * @param[in] value Its value.
 * @retval gpuErrorInvalidValue `attribute` is unknown, or `value` is NULL or out of range.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a valid stream.
 * @blocking Never waits.
 * @backends These are hints for NVIDIA's GPUs. Other devices ignore them, and always report what
 *     the stream was created with.
 * @twin cudaStreamSetAttribute, cuStreamSetAttribute, hipStreamSetAttribute
 * @see gpuStreamGetAttribute, gpuCtxResetPersistingL2Cache
 * @since 1.1
 */
GPUABI_API gpuError_t gpuStreamSetAttribute(gpuStream_t stream, gpuStreamAttrID attribute,
                                            const gpuStreamAttrValue *value);

/**
 * Get an attribute of a stream.
 *
 * @param[in] stream The stream.
 * @param[in] attribute The attribute.
 * @param[out] value Its value. The other fields are zero.
 * @retval gpuErrorInvalidValue `attribute` is unknown.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a valid stream.
 * @blocking Never waits.
 * @twin cudaStreamGetAttribute, cuStreamGetAttribute, hipStreamGetAttribute
 * @see gpuStreamSetAttribute, gpuStreamCopyAttributes
 * @since 1.1
 */
GPUABI_API gpuError_t gpuStreamGetAttribute(gpuStream_t stream, gpuStreamAttrID attribute,
                                            gpuStreamAttrValue *value);

/**
 * Give a stream the window and the way of waiting of another.
 *
 * @param[in] dst The stream to change.
 * @param[in] src A stream of the same context.
 * @retval gpuErrorInvalidValue The streams are in different contexts.
 * @retval gpuErrorInvalidResourceHandle One of them is not a valid stream.
 * @blocking Never waits.
 * @twin cudaStreamCopyAttributes, cuStreamCopyAttributes, hipStreamCopyAttributes
 * @see gpuStreamSetAttribute
 * @since 1.1
 */
GPUABI_API gpuError_t gpuStreamCopyAttributes(gpuStream_t dst, gpuStream_t src);

/**
 * Make the persisting lines of the current device's L2 cache ordinary ones.
 *
 * @blocking Does not wait for queued work.
 * @backends Only NVIDIA's GPUs have such lines.
 * @twin cudaCtxResetPersistingL2Cache, cuCtxResetPersistingL2Cache
 * @see gpuStreamSetAttribute
 * @since 1.1
 */
GPUABI_API gpuError_t gpuCtxResetPersistingL2Cache(void);

GPUABI_END_DECLS

#endif
