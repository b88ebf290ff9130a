/* The handles that the other headers share, and the macros that their declarations use. */
#ifndef GPUABI_TYPES_H
#define GPUABI_TYPES_H

#ifdef gpuMalloc
#error "gpuMalloc is already a macro: remove the header that maps gpu* names, or keep it apart"
#endif

#include <stddef.h>

#define GPUABI_VERSION 1000 /**< This header's version, as major * 1000 + minor * 10. */

#ifdef __GNUC__
#define GPUABI_API __attribute__((visibility("default")))
#else
#define GPUABI_API
#endif

#ifdef __cplusplus
#define GPUABI_BEGIN_DECLS extern "C" {
#define GPUABI_END_DECLS }
#define GPUABI_DEFAULT(value) = value
/* C may pass any int as an enum, which C++ can only examine if the enum has a fixed type. */
#define GPUABI_ENUM_BASE : int
#else
#define GPUABI_BEGIN_DECLS
#define GPUABI_END_DECLS
#define GPUABI_DEFAULT(value)
#define GPUABI_ENUM_BASE
#endif

/*
 * Streams and events are the vendor's own handles, so its libraries accept them with no cast.
 * gpuabi-cc has no vendor, and keeps one type so that all of a program's files mangle names alike.
 */
#if (defined(__HIP_PLATFORM_AMD__) || defined(__HIP__)) && !defined(GPUABI_CC)
#define GPUABI_VENDOR_STREAM ihipStream_t
#define GPUABI_VENDOR_EVENT ihipEvent_t
#else
#define GPUABI_VENDOR_STREAM CUstream_st
#define GPUABI_VENDOR_EVENT CUevent_st
#endif

/** A queue of work on one device. NULL is the null stream of the current context. */
typedef struct GPUABI_VENDOR_STREAM *gpuStream_t;

/** A point in a stream, which threads and other streams can wait for. */
typedef struct GPUABI_VENDOR_EVENT *gpuEvent_t;

/** A context, which owns memory, streams and events on one device. It is not a vendor's handle. */
typedef struct gpuCtx_st *gpuCtx_t;

#define gpuStreamLegacy ((gpuStream_t)0x1)    /**< Another name for the null stream. */
#define gpuStreamPerThread ((gpuStream_t)0x2) /**< The calling thread's own stream. */

#define gpuCpuDeviceId (-1)     /**< The CPU, as a place for managed memory. */
#define gpuInvalidDeviceId (-2) /**< No device. */

/** A back end: the part of the library that drives one kind of device. */
typedef enum gpuBackend_t GPUABI_ENUM_BASE {
    gpuBackendCuda = 0, /**< NVIDIA's driver. */
    gpuBackendHip = 1,  /**< AMD's HIP runtime. */
    gpuBackendHost = 2  /**< Worker threads on the CPU. */
} gpuBackend_t;

#endif
