/* Copies between any two kinds of memory, in one, two or three dimensions. */
#ifndef GPUABI_COPIES_H
#define GPUABI_COPIES_H

#include "errors.h"

/** The direction that the caller states for a copy. The pointers decide the actual direction. */
typedef enum gpuMemcpyKind GPUABI_ENUM_BASE {
    gpuMemcpyHostToHost = 0,     /**< From host memory to host memory. */
    gpuMemcpyHostToDevice = 1,   /**< The destination is on a device. */
    gpuMemcpyDeviceToHost = 2,   /**< The source is on a device. */
    gpuMemcpyDeviceToDevice = 3, /**< From a device to a device. */
    gpuMemcpyDefault = 4         /**< Each pointer may be any kind of memory. */
} gpuMemcpyKind;

/** The size of a box, which is a three-dimensional part of an array. */
typedef struct gpuExtent {
    size_t width;  /**< Bytes in a row. */
    size_t height; /**< Rows in a slice. */
    size_t depth;  /**< Slices. */
} gpuExtent;

/** A position in a three-dimensional array. */
typedef struct gpuPos {
    size_t x; /**< The byte in the row. */
    size_t y; /**< The row in the slice. */
    size_t z; /**< The slice. */
} gpuPos;

/** The layout of a three-dimensional array. */
typedef struct gpuPitchedPtr {
    void *ptr;    /**< The first byte. */
    size_t pitch; /**< Bytes from one row to the next. */
    size_t xsize; /**< The logical width, which copies do not use. */
    size_t ysize; /**< Rows from one slice to the next. */
} gpuPitchedPtr;

/** A texture array. gpuabi has none, but gpuMemcpy3DParms needs the type for CUDA's layout. */
typedef struct gpuArray *gpuArray_t;

/** A three-dimensional copy. Zero it, then set the fields that you need. */
typedef struct gpuMemcpy3DParms {
    gpuArray_t srcArray;  /**< Must be NULL. */
    gpuPos srcPos;        /**< The box's corner in the source. */
    gpuPitchedPtr srcPtr; /**< The source. */
    gpuArray_t dstArray;  /**< Must be NULL. */
    gpuPos dstPos;        /**< The box's corner in the destination. */
    gpuPitchedPtr dstPtr; /**< The destination. */
    gpuExtent extent;     /**< The size of the box. */
    gpuMemcpyKind kind;   /**< As for gpuMemcpy. */
} gpuMemcpy3DParms;

static inline gpuExtent make_gpuExtent(size_t width, size_t height, size_t depth) {
    const gpuExtent extent = {width, height, depth};
    return extent;
}

static inline gpuPos make_gpuPos(size_t x, size_t y, size_t z) {
    const gpuPos pos = {x, y, z};
    return pos;
}

static inline gpuPitchedPtr make_gpuPitchedPtr(void *ptr, size_t pitch, size_t xsize,
                                               size_t ysize) {
    const gpuPitchedPtr pitched = {ptr, pitch, xsize, ysize};
    return pitched;
}

/** A three-dimensional copy between two devices. Zero it, then set the fields that you need. */
typedef struct gpuMemcpy3DPeerParms {
    gpuArray_t srcArray;  /**< Must be NULL. */
    gpuPos srcPos;        /**< The box's corner in the source. */
    gpuPitchedPtr srcPtr; /**< The source. */
    int srcDevice;        /**< The source's device. */
    gpuArray_t dstArray;  /**< Must be NULL. */
    gpuPos dstPos;        /**< The box's corner in the destination. */
    gpuPitchedPtr dstPtr; /**< The destination. */
    int dstDevice;        /**< The destination's device. */
    gpuExtent extent;     /**< The size of the box. */
} gpuMemcpy3DPeerParms;

GPUABI_BEGIN_DECLS

/**
 * Copy memory, and wait.
 *
 * The source and the destination may each be pageable, pinned, managed or device memory, on any
 * device and back end. A copy between two devices takes the same route as in gpuMemcpyPeer. The
 * copy runs in the current context's null stream.
 *
 * In this and every other copy call, the source and the destination may overlap. The result is then
 * the same as that of memmove. To achieve that, the source is first copied into a temporary buffer
 * of its size, which comes from the pool of the stream's device.
 *
 * @param[out] dst Where to write.
 * @param[in] src Where to read.
 * @param[in] bytes The number of bytes to copy. It may be 0.
 * @param[in] kind The direction of the copy, or gpuMemcpyDefault.
 * @retval gpuErrorInvalidValue A pointer is NULL, a range extends outside its allocation, or a
 *     range of virtual memory extends outside the mappings that have the access it needs. The error
 *     is also given if `kind` says that a pointer is on a device, but its memory has been freed, or
 *     is pageable and the stream's GPU does not share the host's memory. Nothing is written.
 * @retval gpuErrorInvalidMemcpyDirection `kind` is not a value of gpuMemcpyKind.
 * @blocking Waits for earlier work in the current context's null stream, and in the null stream of
 *     each device that owns the source or the destination. Then it waits until the copy has
 *     finished.
 * @twin cudaMemcpy, hipMemcpy
 * @see gpuMemcpyAsync, gpuMemcpy2D, gpuMemcpyPeer
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemcpy(void *dst, const void *src, size_t bytes, gpuMemcpyKind kind);

/**
 * Queue a copy.
 *
 * This is the asynchronous form of gpuMemcpy, which is ordered in a stream. When the call returns,
 * a pageable source has been read and a pageable destination has been filled. As in CUDA, a copy
 * from host memory to host memory has finished when the call returns, even if both are pinned.
 *
 * A copy in the null stream is also ordered in the null stream of each device that owns its source
 * or its destination. It runs after the earlier work in those streams, and before their later work.
 *
 * @param[out] dst Where to write.
 * @param[in] src Where to read.
 * @param[in] bytes The number of bytes to copy. It may be 0.
 * @param[in] kind The direction of the copy, or gpuMemcpyDefault.
 * @param[in] stream A stream of any device.
 * @retval gpuErrorInvalidValue A pointer or range is not valid, as for gpuMemcpy.
 * @retval gpuErrorInvalidMemcpyDirection `kind` is not a value of gpuMemcpyKind.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a valid stream.
 * @retval gpuErrorStreamCaptureUnsupported The stream is being captured, and this copy cannot be
 *     (see gpuStreamBeginCapture). This invalidates the capture.
 * @blocking A copy to or from pageable memory may wait for the stream's earlier work, and a copy
 *     from host memory to host memory always does. Any other copy waits only if the vendor's queue
 *     is full, or while a link is tested the first time that a pair of devices is used.
 * @backends The vendor's queue holds about 1,000 operations on CUDA, but only about 30 copies on
 *     HIP 5.
 * @twin cudaMemcpyAsync, hipMemcpyAsync
 * @see gpuMemcpy, gpuMallocHost, gpuStreamSynchronize
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemcpyAsync(void *dst, const void *src, size_t bytes, gpuMemcpyKind kind,
                                     gpuStream_t stream GPUABI_DEFAULT(nullptr));

/**
 * Copy from the host to a device, and wait.
 *
 * This is gpuMemcpy with gpuMemcpyHostToDevice.
 *
 * @param[out] dst Where to write.
 * @param[in] src Where to read.
 * @param[in] bytes The number of bytes to copy.
 * @errors gpuMemcpy
 * @blocking As for gpuMemcpy.
 * @twin cuMemcpyHtoD, hipMemcpyHtoD
 * @see gpuMemcpy, gpuMemcpyHtoDAsync
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemcpyHtoD(void *dst, const void *src, size_t bytes);

/**
 * Queue a copy from the host to a device.
 *
 * This is gpuMemcpyAsync with gpuMemcpyHostToDevice.
 *
 * @param[out] dst Where to write.
 * @param[in] src Where to read.
 * @param[in] bytes The number of bytes to copy.
 * @param[in] stream A stream of any device.
 * @errors gpuMemcpyAsync
 * @blocking As for gpuMemcpyAsync.
 * @twin cuMemcpyHtoDAsync, hipMemcpyHtoDAsync
 * @see gpuMemcpyAsync, gpuMemcpyHtoD
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemcpyHtoDAsync(void *dst, const void *src, size_t bytes,
                                         gpuStream_t stream GPUABI_DEFAULT(nullptr));

/**
 * Copy from a device to the host, and wait.
 *
 * This is gpuMemcpy with gpuMemcpyDeviceToHost.
 *
 * @param[out] dst Where to write.
 * @param[in] src Where to read.
 * @param[in] bytes The number of bytes to copy.
 * @errors gpuMemcpy
 * @blocking As for gpuMemcpy.
 * @twin cuMemcpyDtoH, hipMemcpyDtoH
 * @see gpuMemcpy, gpuMemcpyDtoHAsync
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemcpyDtoH(void *dst, const void *src, size_t bytes);

/**
 * Queue a copy from a device to the host.
 *
 * This is gpuMemcpyAsync with gpuMemcpyDeviceToHost.
 *
 * @param[out] dst Where to write.
 * @param[in] src Where to read.
 * @param[in] bytes The number of bytes to copy.
 * @param[in] stream A stream of any device.
 * @errors gpuMemcpyAsync
 * @blocking As for gpuMemcpyAsync.
 * @twin cuMemcpyDtoHAsync, hipMemcpyDtoHAsync
 * @see gpuMemcpyAsync, gpuMemcpyDtoH
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemcpyDtoHAsync(void *dst, const void *src, size_t bytes,
                                         gpuStream_t stream GPUABI_DEFAULT(nullptr));

/**
 * Copy from device memory to device memory, and wait.
 *
 * This is gpuMemcpy with gpuMemcpyDeviceToDevice.
 *
 * @param[out] dst Where to write.
 * @param[in] src Where to read.
 * @param[in] bytes The number of bytes to copy.
 * @errors gpuMemcpy
 * @blocking As for gpuMemcpy.
 * @twin cuMemcpyDtoD, hipMemcpyDtoD
 * @see gpuMemcpy, gpuMemcpyDtoDAsync
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemcpyDtoD(void *dst, const void *src, size_t bytes);

/**
 * Queue a copy from device memory to device memory.
 *
 * This is gpuMemcpyAsync with gpuMemcpyDeviceToDevice.
 *
 * @param[out] dst Where to write.
 * @param[in] src Where to read.
 * @param[in] bytes The number of bytes to copy.
 * @param[in] stream A stream of any device.
 * @errors gpuMemcpyAsync
 * @blocking As for gpuMemcpyAsync.
 * @twin cuMemcpyDtoDAsync, hipMemcpyDtoDAsync
 * @see gpuMemcpyAsync, gpuMemcpyDtoD
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemcpyDtoDAsync(void *dst, const void *src, size_t bytes,
                                         gpuStream_t stream GPUABI_DEFAULT(nullptr));

/**
 * Copy a rectangle, and wait.
 *
 * This is gpuMemcpy for rows that lie a fixed distance apart. The bytes between the rows are not
 * touched.
 *
 * @param[out] dst The first row to write.
 * @param[in] dstPitch Bytes from one row of `dst` to the next.
 * @param[in] src The first row to read.
 * @param[in] srcPitch Bytes from one row of `src` to the next.
 * @param[in] width Bytes to copy in each row.
 * @param[in] height The number of rows. An empty rectangle is not an error.
 * @param[in] kind The direction of the copy, or gpuMemcpyDefault.
 * @retval gpuErrorInvalidPitchValue `width` is greater than one of the pitches.
 * @retval gpuErrorInvalidValue A size overflows, or a pointer or range is not valid, as for
 *     gpuMemcpy.
 * @retval gpuErrorInvalidMemcpyDirection `kind` is not a value of gpuMemcpyKind.
 * @blocking As for gpuMemcpy.
 * @twin cudaMemcpy2D, hipMemcpy2D
 * @see gpuMemcpy2DAsync, gpuMemcpy3D, gpuMallocPitch
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemcpy2D(void *dst, size_t dstPitch, const void *src, size_t srcPitch,
                                  size_t width, size_t height, gpuMemcpyKind kind);

/**
 * Queue a copy of a rectangle.
 *
 * This is the asynchronous form of gpuMemcpy2D, which is ordered in a stream.
 *
 * @param[out] dst The first row to write.
 * @param[in] dstPitch Bytes from one row of `dst` to the next.
 * @param[in] src The first row to read.
 * @param[in] srcPitch Bytes from one row of `src` to the next.
 * @param[in] width Bytes to copy in each row.
 * @param[in] height The number of rows. An empty rectangle is not an error.
 * @param[in] kind The direction of the copy, or gpuMemcpyDefault.
 * @param[in] stream A stream of any device.
 * @errors gpuMemcpy2D, gpuMemcpyAsync
 * @blocking As for gpuMemcpyAsync.
 * @twin cudaMemcpy2DAsync, hipMemcpy2DAsync
 * @see gpuMemcpy2D, gpuMemcpyAsync
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemcpy2DAsync(void *dst, size_t dstPitch, const void *src, size_t srcPitch,
                                       size_t width, size_t height, gpuMemcpyKind kind,
                                       gpuStream_t stream GPUABI_DEFAULT(nullptr));

/**
 * Copy a box, and wait.
 *
 * This is gpuMemcpy for a box, which is a part of a three-dimensional array. Bytes outside the box
 * are not touched. To fill in `parms`, you can use make_gpuExtent, make_gpuPos and
 * make_gpuPitchedPtr, each of which takes the fields of its struct in order.
 *
 * @param[in] parms The two arrays and the box. An empty box is not an error.
 * @retval gpuErrorInvalidPitchValue A row of the box is wider than one of the pitches.
 * @retval gpuErrorInvalidValue `parms` is NULL, the box extends outside a slice of one of the
 *     arrays, a size overflows, or a pointer or range is not valid, as for gpuMemcpy.
 * @retval gpuErrorInvalidMemcpyDirection The kind is not a value of gpuMemcpyKind.
 * @retval gpuErrorNotSupported `srcArray` or `dstArray` is not NULL. Texture arrays are not
 *     supported.
 * @blocking As for gpuMemcpy.
 * @twin cudaMemcpy3D, hipMemcpy3D
 * @see gpuMemcpy3DAsync, gpuMemcpy2D
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemcpy3D(const gpuMemcpy3DParms *parms);

/**
 * Queue a copy of a box.
 *
 * This is the asynchronous form of gpuMemcpy3D, which is ordered in a stream.
 *
 * @param[in] parms The two arrays and the box. The struct is not used after the call returns.
 * @param[in] stream A stream of any device.
 * @errors gpuMemcpy3D, gpuMemcpyAsync
 * @blocking As for gpuMemcpyAsync.
 * @twin cudaMemcpy3DAsync, hipMemcpy3DAsync
 * @see gpuMemcpy3D, gpuMemcpyAsync
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemcpy3DAsync(const gpuMemcpy3DParms *parms,
                                       gpuStream_t stream GPUABI_DEFAULT(nullptr));

/**
 * Copy a box from one device to another, and wait.
 *
 * It is ordered as gpuMemcpyPeer is, and takes the same routes.
 *
 * @param[in] parms The two arrays, their devices and the box.
 * @errors gpuMemcpy3D, gpuMemcpyPeer
 * @blocking As for gpuMemcpyPeer.
 * @twin cudaMemcpy3DPeer, hipMemcpy3DPeer
 * @see gpuMemcpy3DPeerAsync, gpuMemcpyPeer
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMemcpy3DPeer(const gpuMemcpy3DPeerParms *parms);

/**
 * Queue a copy of a box from one device to another.
 *
 * @param[in] parms The two arrays, their devices and the box.
 * @param[in] stream A stream of any device.
 * @errors gpuMemcpy3D, gpuMemcpyPeerAsync
 * @blocking As for gpuMemcpyPeerAsync.
 * @twin cudaMemcpy3DPeerAsync, hipMemcpy3DPeerAsync
 * @see gpuMemcpy3DPeer, gpuMemcpyPeerAsync
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMemcpy3DPeerAsync(const gpuMemcpy3DPeerParms *parms,
                                           gpuStream_t stream GPUABI_DEFAULT(nullptr));

/**
 * Copy between any two kinds of memory, and wait.
 *
 * This is gpuMemcpy with gpuMemcpyDefault, in the form of the driver API.
 *
 * @param[out] dst The destination.
 * @param[in] src The source.
 * @param[in] bytes The number of bytes.
 * @errors gpuMemcpy
 * @blocking As for gpuMemcpy.
 * @twin cuMemcpy
 * @see gpuMemcpy, gpuMemcpyUnifiedAsync
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMemcpyUnified(void *dst, const void *src, size_t bytes);

/**
 * Queue a copy between any two kinds of memory.
 *
 * This is gpuMemcpyAsync with gpuMemcpyDefault, in the form of the driver API.
 *
 * @param[out] dst The destination.
 * @param[in] src The source.
 * @param[in] bytes The number of bytes.
 * @param[in] stream A stream of any device.
 * @errors gpuMemcpyAsync
 * @blocking As for gpuMemcpyAsync.
 * @twin cuMemcpyAsync
 * @see gpuMemcpyAsync, gpuMemcpyUnified
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMemcpyUnifiedAsync(void *dst, const void *src, size_t bytes,
                                            gpuStream_t stream GPUABI_DEFAULT(nullptr));

GPUABI_END_DECLS

#endif
