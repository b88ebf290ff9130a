/* Device, pinned and managed memory. */
#ifndef GPUABI_MEMORY_H
#define GPUABI_MEMORY_H

#include "virtual_memory.h"

#define gpuHostAllocDefault 0x00       /**< Ordinary pinned memory. */
#define gpuHostAllocPortable 0x01      /**< Pinned for every context. Always in effect. */
#define gpuHostAllocMapped 0x02        /**< Kernels can use it. Always in effect. */
#define gpuHostAllocWriteCombined 0x04 /**< A hint that the CPU will only write it. */

/* These hints are for AMD's GPUs, and other devices ignore them. */
#define gpuHostMallocNumaUser 0x20000000    /**< The thread's NUMA policy places it. */
#define gpuHostMallocCoherent 0x40000000    /**< Running kernels see the CPU's writes. */
#define gpuHostMallocNonCoherent 0x80000000 /**< The GPU may cache it during a kernel. */

#define gpuHostRegisterDefault 0x00  /**< Ordinary pinned memory. */
#define gpuHostRegisterPortable 0x01 /**< Pinned for every context. Always in effect. */
#define gpuHostRegisterMapped 0x02   /**< Kernels can use it. Always in effect. */
#define gpuHostRegisterIoMemory 0x04 /**< The range maps another device's memory. */
#define gpuHostRegisterReadOnly 0x08 /**< Devices will only read it. */

#define gpuMemAttachGlobal 0x01 /**< Any stream may use the memory. */
#define gpuMemAttachHost 0x02   /**< The memory starts out for the CPU's use. */
#define gpuMemAttachSingle 0x04 /**< One stream may use it. Not valid when allocating. */

/** A kind of memory. */
typedef enum gpuMemoryType GPUABI_ENUM_BASE {
    gpuMemoryTypeUnregistered = 0, /**< Pageable, or not known at all. */
    gpuMemoryTypeHost = 1,         /**< Pinned or registered. */
    gpuMemoryTypeDevice = 2,       /**< On a device. */
    gpuMemoryTypeManaged = 3       /**< Moved between host and device on demand. */
} gpuMemoryType;

/** What is known about an address. */
typedef struct gpuPointerAttributes {
    gpuMemoryType type;  /**< The kind of memory. */
    int device;          /**< The device that it was allocated on, or gpuInvalidDeviceId. */
    void *devicePointer; /**< The address for kernels, or NULL. */
    void *hostPointer;   /**< The address for the CPU, or NULL. */
} gpuPointerAttributes;

/** How managed memory will be used. */
typedef enum gpuMemoryAdvise GPUABI_ENUM_BASE {
    gpuMemAdviseSetReadMostly = 1,          /**< Each reader may keep a copy. */
    gpuMemAdviseUnsetReadMostly = 2,        /**< Undo gpuMemAdviseSetReadMostly. */
    gpuMemAdviseSetPreferredLocation = 3,   /**< Keep it on the device if possible. */
    gpuMemAdviseUnsetPreferredLocation = 4, /**< Undo gpuMemAdviseSetPreferredLocation. */
    gpuMemAdviseSetAccessedBy = 5,          /**< Keep it mapped on the device. */
    gpuMemAdviseUnsetAccessedBy = 6,        /**< Undo gpuMemAdviseSetAccessedBy. */
    gpuMemAdviseSetCoarseGrain = 100,       /**< An AMD GPU may cache it during a kernel. */
    gpuMemAdviseUnsetCoarseGrain = 101      /**< Undo gpuMemAdviseSetCoarseGrain. */
} gpuMemoryAdvise;

GPUABI_BEGIN_DECLS

/**
 * Allocate device memory in the current context.
 *
 * The memory is aligned for any type, and is not cleared. It stays allocated until you call
 * gpuFree, or until its context is destroyed.
 *
 * @param[out] ptr The memory, or NULL if `bytes` is 0.
 * @param[in] bytes The size.
 * @retval gpuErrorMemoryAllocation There is not enough memory. Later calls are not affected.
 * @blocking Normally does not wait for queued work. It does if the device is so full that the pools
 *     have to be emptied to make room. If gpuFreeAsync has kept memory from gpuMalloc for reuse,
 *     the call may also wait for up to a second for the GPU to become idle, so that it can give
 *     that memory back.
 * @backends A host device's memory is ordinary CPU memory.
 * @twin cudaMalloc, hipMalloc
 * @see gpuFree, gpuMallocPitch, gpuMallocHost, gpuMallocManaged
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMalloc(void **ptr, size_t bytes);

/**
 * Allocate device memory for a two-dimensional array, with aligned rows.
 *
 * @param[out] ptr The memory, or NULL if it would be empty. Free it with gpuFree.
 * @param[out] pitch Bytes from one row to the next: `width` rounded up to a multiple of 512.
 * @param[in] width Bytes in a row.
 * @param[in] height The number of rows.
 * @retval gpuErrorMemoryAllocation There is not enough memory.
 * @retval gpuErrorInvalidValue The size overflows.
 * @blocking Does not wait for queued work.
 * @twin cudaMallocPitch, hipMallocPitch
 * @see gpuMalloc, gpuMemcpy2D, gpuMemset2D
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMallocPitch(void **ptr, size_t *pitch, size_t width, size_t height);

/**
 * Allocate memory that both the CPU and devices can use.
 *
 * The memory belongs to the current context, and the vendor moves it to wherever it is used.
 *
 * @param[out] ptr The memory. Free it with gpuFree.
 * @param[in] bytes The size.
 * @param[in] flags Either gpuMemAttachGlobal or gpuMemAttachHost.
 * @retval gpuErrorInvalidValue `bytes` is 0, or `flags` is neither of the two.
 * @retval gpuErrorMemoryAllocation There is not enough memory.
 * @retval gpuErrorNotSupported The device has no managed memory.
 * @blocking Does not wait for queued work.
 * @twin cudaMallocManaged, hipMallocManaged
 * @see gpuFree, gpuMemAdvise, gpuMemPrefetchAsync
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMallocManaged(void **ptr, size_t bytes,
                                       unsigned int flags GPUABI_DEFAULT(gpuMemAttachGlobal));

/**
 * Free device or managed memory.
 *
 * The memory may be on any device. Freeing NULL opens the current context, as in the CUDA runtime.
 *
 * @param[in] ptr Device or managed memory that gpuabi allocated, including memory from a pool, or
 *     NULL.
 * @retval gpuErrorInvalidValue `ptr` is not the start of its allocation, has already been freed, is
 *     another kind of memory, or was allocated by another library.
 * @blocking Waits for work that may use the memory. Other threads can go on making calls meanwhile,
 *     except while the free is waiting for work that gpuabi does not know about.
 * @twin cudaFree, hipFree
 * @see gpuMalloc, gpuFreeHost
 * @since 1.0
 */
GPUABI_API gpuError_t gpuFree(void *ptr);

/**
 * Allocate pinned host memory.
 *
 * Copies between a device and pinned memory run at the speed of the bus, and do not make the caller
 * wait. The memory is pinned and mapped for every device, on every back end. It stays allocated
 * until you call gpuFreeHost, or until the context that is current now is destroyed.
 *
 * @param[out] ptr The memory, or NULL if `bytes` is 0.
 * @param[in] bytes The size.
 * @retval gpuErrorMemoryAllocation There is not enough memory that can be pinned.
 * @blocking Does not wait for queued work.
 * @twin cudaMallocHost, hipMallocHost
 * @see gpuFreeHost, gpuHostAlloc, gpuHostRegister
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMallocHost(void **ptr, size_t bytes);

/**
 * Allocate pinned host memory, with flags.
 *
 * Apart from the flags, this is the same as gpuMallocHost. It is also available under HIP's name,
 * gpuHostMalloc.
 *
 * @param[out] ptr The memory, or NULL if `bytes` is 0.
 * @param[in] bytes The size.
 * @param[in] flags Either gpuHostAllocDefault, or any of gpuHostAllocPortable, gpuHostAllocMapped
 *     and gpuHostAllocWriteCombined. HIP's hints gpuHostMallocNumaUser, gpuHostMallocCoherent and
 *     gpuHostMallocNonCoherent may be added.
 * @retval gpuErrorInvalidValue `flags` has an unknown bit set, or both hints about coherence.
 * @retval gpuErrorMemoryAllocation There is not enough memory that can be pinned.
 * @blocking Does not wait for queued work.
 * @twin cudaHostAlloc, hipHostMalloc
 * @see gpuFreeHost, gpuMallocHost, gpuHostGetDevicePointer
 * @since 1.0
 */
GPUABI_API gpuError_t gpuHostAlloc(void **ptr, size_t bytes, unsigned int flags);

/**
 * Free pinned host memory.
 *
 * This call is also available under HIP's name, gpuHostFree.
 *
 * @param[in] ptr Memory from gpuMallocHost, gpuHostAlloc or gpuMallocHostAsync, or NULL.
 * @retval gpuErrorInvalidValue `ptr` is not the start of its allocation, has already been freed, is
 *     another kind of memory, or was allocated by another library.
 * @blocking Waits for work that may use the memory.
 * @twin cudaFreeHost, hipHostFree
 * @see gpuMallocHost, gpuHostUnregister
 * @since 1.0
 */
GPUABI_API gpuError_t gpuFreeHost(void *ptr);

/**
 * Pin memory that the program already has.
 *
 * The range is pinned and mapped for every device, on every back end. It stays so until you call
 * gpuHostUnregister, or until the context that is current now is destroyed. Do not free the memory
 * before then.
 *
 * @param[in] ptr The start of the range.
 * @param[in] bytes Its size.
 * @param[in] flags Either gpuHostRegisterDefault, or any of gpuHostRegisterPortable,
 *     gpuHostRegisterMapped, gpuHostRegisterIoMemory and gpuHostRegisterReadOnly.
 * @retval gpuErrorInvalidValue `ptr` is NULL, `bytes` is 0, or `flags` has an unknown bit set.
 * @retval gpuErrorHostMemoryAlreadyRegistered Part of the range is already pinned.
 * @retval gpuErrorMemoryAllocation The range cannot be pinned.
 * @blocking Does not wait for queued work.
 * @twin cudaHostRegister, hipHostRegister
 * @see gpuHostUnregister, gpuHostGetDevicePointer, gpuMallocHost
 * @since 1.0
 */
GPUABI_API gpuError_t gpuHostRegister(void *ptr, size_t bytes, unsigned int flags);

/**
 * Make registered memory pageable again.
 *
 * @param[in] ptr The address that was passed to gpuHostRegister.
 * @retval gpuErrorHostMemoryNotRegistered `ptr` is not the start of a registered range.
 * @blocking Waits for work that may use the memory.
 * @twin cudaHostUnregister, hipHostUnregister
 * @see gpuHostRegister
 * @since 1.0
 */
GPUABI_API gpuError_t gpuHostUnregister(void *ptr);

/**
 * Get the address by which kernels on the current device reach pinned memory.
 *
 * @param[out] devicePtr The address for kernels, which may differ from `hostPtr`.
 * @param[in] hostPtr Any address in pinned or registered memory.
 * @param[in] flags Must be 0.
 * @retval gpuErrorInvalidValue The memory is not pinned, or `flags` is not 0.
 * @blocking Never waits.
 * @twin cudaHostGetDevicePointer, hipHostGetDevicePointer
 * @see gpuHostAlloc, gpuHostRegister
 * @since 1.0
 */
GPUABI_API gpuError_t gpuHostGetDevicePointer(void **devicePtr, void *hostPtr, unsigned int flags);

/**
 * Queue a move of managed memory to where it will be used.
 *
 * This is only a hint, so the call succeeds even if the vendor cannot act on it.
 *
 * @param[in] ptr The start of a range of managed memory.
 * @param[in] bytes Its size.
 * @param[in] device A device of the memory's back end, or gpuCpuDeviceId.
 * @param[in] stream The stream that orders the move.
 * @retval gpuErrorInvalidValue The range is not within one managed allocation.
 * @retval gpuErrorInvalidDevice `device` does not exist, or is on another back end.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a valid stream.
 * @blocking The vendor may wait while it moves pages.
 * @twin cudaMemPrefetchAsync, hipMemPrefetchAsync
 * @see gpuMallocManaged, gpuMemAdvise
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemPrefetchAsync(const void *ptr, size_t bytes, int device,
                                          gpuStream_t stream GPUABI_DEFAULT(nullptr));

/**
 * Say how managed memory will be used.
 *
 * This is only a hint, so the call succeeds even if the vendor cannot act on it.
 *
 * @param[in] ptr The start of a range of managed memory.
 * @param[in] bytes Its size.
 * @param[in] advice The expected use.
 * @param[in] device A device of the memory's back end, or gpuCpuDeviceId. It is ignored by the
 *     read-mostly advice, and when unsetting the preferred location.
 * @retval gpuErrorInvalidValue The range is not within one managed allocation, or `advice` is not a
 *     value of gpuMemoryAdvise.
 * @retval gpuErrorInvalidDevice `device` does not exist, or is on another back end.
 * @blocking Does not wait for queued work.
 * @twin cudaMemAdvise, hipMemAdvise
 * @see gpuMallocManaged, gpuMemPrefetchAsync
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemAdvise(const void *ptr, size_t bytes, gpuMemoryAdvise advice,
                                   int device);

/**
 * Find out what kind of memory an address is in.
 *
 * The call also recognizes memory that other libraries have allocated through a vendor's API. For
 * any other address, including NULL, it succeeds and reports gpuMemoryTypeUnregistered and
 * gpuInvalidDeviceId.
 *
 * @param[out] attributes What is known about the address.
 * @param[in] ptr Any address. The memory there is not read.
 * @blocking Never waits.
 * @twin cudaPointerGetAttributes
 * @see gpuMemGetAddressRange
 * @since 1.0
 */
GPUABI_API gpuError_t gpuPointerGetAttributes(gpuPointerAttributes *attributes, const void *ptr);

/**
 * Find the allocation that an address is in.
 *
 * @param[out] base The start of the allocation. May be NULL.
 * @param[out] bytes Its size. May be NULL.
 * @param[in] ptr Any address. The memory there is not read.
 * @retval gpuErrorNotFound The address is in no known allocation.
 * @blocking Never waits.
 * @twin cuMemGetAddressRange, hipMemGetAddressRange
 * @see gpuPointerGetAttributes
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemGetAddressRange(void **base, size_t *bytes, const void *ptr);

/**
 * Queue a move of managed memory, in the form of CUDA 13.
 *
 * @param[in] ptr The first byte.
 * @param[in] bytes The number of bytes.
 * @param[in] location A device, or the host.
 * @param[in] flags Must be 0.
 * @param[in] stream A stream of any device.
 * @retval gpuErrorInvalidValue The location's type is unknown, or `flags` is not 0.
 * @errors gpuMemPrefetchAsync
 * @blocking As for gpuMemPrefetchAsync.
 * @twin cudaMemPrefetchAsync_v2, cuMemPrefetchAsync_v2, hipMemPrefetchAsync_v2
 * @see gpuMemPrefetchAsync
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMemPrefetchAsync_v2(const void *ptr, size_t bytes, gpuMemLocation location,
                                             unsigned int flags,
                                             gpuStream_t stream GPUABI_DEFAULT(nullptr));

/**
 * Say how managed memory will be used, in the form of CUDA 13.
 *
 * @param[in] ptr The first byte.
 * @param[in] bytes The number of bytes.
 * @param[in] advice The advice.
 * @param[in] location A device or the host, if the advice concerns one.
 * @retval gpuErrorInvalidValue The location's type is unknown.
 * @errors gpuMemAdvise
 * @blocking As for gpuMemAdvise.
 * @twin cudaMemAdvise_v2, cuMemAdvise_v2, hipMemAdvise_v2
 * @see gpuMemAdvise
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMemAdvise_v2(const void *ptr, size_t bytes, gpuMemoryAdvise advice,
                                      gpuMemLocation location);

/**
 * Say which streams will use an allocation of managed memory.
 *
 * This matters on a GPU without gpuDevAttrConcurrentManagedAccess, where the CPU may not touch
 * managed memory while a kernel that could use it is running.
 *
 * @param[in] stream The stream in which the change takes effect.
 * @param[in] ptr The first byte of the allocation.
 * @param[in] bytes Its size, or 0.
 * @param[in] flags One of gpuMemAttachGlobal, gpuMemAttachHost and gpuMemAttachSingle.
 * @retval gpuErrorInvalidValue The range is not a whole managed allocation, or `flags` is unknown
 *     or is gpuMemAttachSingle for the null stream.
 * @retval gpuErrorInvalidResourceHandle `stream` is not a valid stream.
 * @retval gpuErrorStreamCaptureUnsupported The stream is being captured. This invalidates the
 *     capture.
 * @blocking Waits only if the vendor's queue is full.
 * @backends It has no effect on HIP, whose own call has none, or on host devices.
 * @twin cudaStreamAttachMemAsync, cuStreamAttachMemAsync, hipStreamAttachMemAsync
 * @see gpuMallocManaged
 * @since 1.1
 */
GPUABI_API gpuError_t
gpuStreamAttachMemAsync(gpuStream_t stream, void *ptr, size_t bytes GPUABI_DEFAULT(0),
                        unsigned int flags GPUABI_DEFAULT(gpuMemAttachSingle));

GPUABI_END_DECLS

#endif
