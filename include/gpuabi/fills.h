/* Fills, which repeat one value over a range of memory. */
#ifndef GPUABI_FILLS_H
#define GPUABI_FILLS_H

#include "errors.h"

/** A fill of a rectangle, as a node of a graph has it. */
typedef struct gpuMemsetParams {
    void *dst;                /**< The first row. */
    size_t pitch;             /**< Bytes from one row to the next. One row needs none. */
    unsigned int value;       /**< The value. */
    unsigned int elementSize; /**< Its size in bytes: 1, 2 or 4. */
    size_t width;             /**< The number of values in a row. */
    size_t height;            /**< The number of rows. */
} gpuMemsetParams;

GPUABI_BEGIN_DECLS

/**
 * Fill memory with a byte, and wait.
 *
 * The fill runs in the current context's null stream. On a GPU that can access pageable memory as
 * it does its own, such as a GH200 or an MI300A, `dst` may also be pageable memory.
 *
 * @param[out] dst Device, managed or pinned memory, of any device.
 * @param[in] value The byte, in the low 8 bits.
 * @param[in] bytes The number of bytes to fill. It may be 0.
 * @retval gpuErrorInvalidValue `dst` is NULL, has been freed, or is pageable memory that the
 *     stream's device cannot fill, or the range extends outside its allocation. Nothing is written.
 * @blocking Waits for earlier work in the null stream, and then until the fill has finished.
 * @twin cudaMemset, hipMemset
 * @see gpuMemsetAsync, gpuMemset2D, gpuMemsetD32
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemset(void *dst, int value, size_t bytes);

/**
 * Queue a fill.
 *
 * This is the asynchronous form of gpuMemset, which is ordered in a stream.
 *
 * @param[out] dst Device, managed or pinned memory, of any device.
 * @param[in] value The byte, in the low 8 bits.
 * @param[in] bytes The number of bytes to fill. It may be 0.
 * @param[in] stream A stream of any device.
 * @retval gpuErrorInvalidValue The pointer or range is not valid, as for gpuMemset.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a valid stream.
 * @retval gpuErrorStreamCaptureUnsupported The stream is being captured, and this fill cannot be
 *     (see gpuStreamBeginCapture). This invalidates the capture.
 * @blocking If `dst` is pageable memory, the call waits until the fill has finished. Otherwise it
 *     waits only if the vendor's queue is full.
 * @twin cudaMemsetAsync, hipMemsetAsync
 * @see gpuMemset, gpuMemset2DAsync
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemsetAsync(void *dst, int value, size_t bytes,
                                     gpuStream_t stream GPUABI_DEFAULT(nullptr));

/**
 * Fill a rectangle with a byte, and wait.
 *
 * This is gpuMemset for rows that lie a fixed distance apart. The bytes between the rows are not
 * touched.
 *
 * @param[out] dst The first row.
 * @param[in] pitch Bytes from one row to the next.
 * @param[in] value The byte, in the low 8 bits.
 * @param[in] width Bytes to fill in each row.
 * @param[in] height The number of rows. An empty rectangle is not an error.
 * @retval gpuErrorInvalidPitchValue `width` is more than `pitch`.
 * @retval gpuErrorInvalidValue A size overflows, or the pointer or range is not valid, as for
 *     gpuMemset.
 * @blocking As for gpuMemset.
 * @twin cudaMemset2D, hipMemset2D
 * @see gpuMemset2DAsync, gpuMallocPitch
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemset2D(void *dst, size_t pitch, int value, size_t width, size_t height);

/**
 * Queue a fill of a rectangle.
 *
 * This is the asynchronous form of gpuMemset2D, which is ordered in a stream.
 *
 * @param[out] dst The first row.
 * @param[in] pitch Bytes from one row to the next.
 * @param[in] value The byte, in the low 8 bits.
 * @param[in] width Bytes to fill in each row.
 * @param[in] height The number of rows. An empty rectangle is not an error.
 * @param[in] stream A stream of any device.
 * @errors gpuMemset2D, gpuMemsetAsync
 * @blocking As for gpuMemsetAsync.
 * @twin cudaMemset2DAsync, hipMemset2DAsync
 * @see gpuMemset2D, gpuMemsetAsync
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemset2DAsync(void *dst, size_t pitch, int value, size_t width,
                                       size_t height, gpuStream_t stream GPUABI_DEFAULT(nullptr));

/**
 * Fill memory with a value of 16 bits, and wait.
 *
 * @param[out] dst Memory that gpuMemset takes, at a multiple of 2 bytes.
 * @param[in] value The value.
 * @param[in] count How many times to write it. It may be 0.
 * @retval gpuErrorInvalidValue `dst` is not aligned.
 * @errors gpuMemset
 * @blocking As for gpuMemset.
 * @twin cuMemsetD16, hipMemsetD16
 * @see gpuMemsetD16Async, gpuMemset
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMemsetD16(void *dst, unsigned short value, size_t count);

/**
 * Queue a fill with a value of 16 bits.
 *
 * @param[out] dst Memory that gpuMemset takes, at a multiple of 2 bytes.
 * @param[in] value The value.
 * @param[in] count How many times to write it. It may be 0.
 * @param[in] stream A stream of any device.
 * @retval gpuErrorInvalidValue `dst` is not aligned.
 * @errors gpuMemsetAsync
 * @blocking As for gpuMemsetAsync.
 * @twin cuMemsetD16Async, hipMemsetD16Async
 * @see gpuMemsetD16, gpuMemsetAsync
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMemsetD16Async(void *dst, unsigned short value, size_t count,
                                        gpuStream_t stream GPUABI_DEFAULT(nullptr));

/**
 * Fill memory with a value of 32 bits, and wait.
 *
 * @param[out] dst Memory that gpuMemset takes, at a multiple of 4 bytes.
 * @param[in] value The value.
 * @param[in] count How many times to write it. It may be 0.
 * @retval gpuErrorInvalidValue `dst` is not aligned.
 * @errors gpuMemset
 * @blocking As for gpuMemset.
 * @twin cuMemsetD32, hipMemsetD32
 * @see gpuMemsetD32Async, gpuMemset
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMemsetD32(void *dst, unsigned int value, size_t count);

/**
 * Queue a fill with a value of 32 bits.
 *
 * @param[out] dst Memory that gpuMemset takes, at a multiple of 4 bytes.
 * @param[in] value The value.
 * @param[in] count How many times to write it. It may be 0.
 * @param[in] stream A stream of any device.
 * @retval gpuErrorInvalidValue `dst` is not aligned.
 * @errors gpuMemsetAsync
 * @blocking As for gpuMemsetAsync.
 * @twin cuMemsetD32Async, hipMemsetD32Async
 * @see gpuMemsetD32, gpuMemsetAsync
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMemsetD32Async(void *dst, unsigned int value, size_t count,
                                        gpuStream_t stream GPUABI_DEFAULT(nullptr));

GPUABI_END_DECLS

#endif
