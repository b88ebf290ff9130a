/* Virtual memory: addresses and memory are allocated separately, so an array can grow in place. */
#ifndef GPUABI_VIRTUAL_MEMORY_H
#define GPUABI_VIRTUAL_MEMORY_H

#include "errors.h"

/** Device memory that has no address of its own. It is not a vendor's handle. */
typedef struct gpuMemGenericAllocationHandle_st *gpuMemGenericAllocationHandle_t;

/** How memory is allocated. */
typedef enum gpuMemAllocationType GPUABI_ENUM_BASE {
    gpuMemAllocationTypeInvalid = 0, /**< Not set. */
    gpuMemAllocationTypePinned = 1   /**< The memory stays where it is allocated. */
} gpuMemAllocationType;

/** How the vendor's own API could share memory with another process. */
typedef enum gpuMemAllocationHandleType GPUABI_ENUM_BASE {
    gpuMemHandleTypeNone = 0,                /**< Not at all. */
    gpuMemHandleTypePosixFileDescriptor = 1, /**< By a file descriptor. */
    gpuMemHandleTypeWin32 = 2,               /**< For Windows only, so it is refused. */
    gpuMemHandleTypeWin32Kmt = 4             /**< For Windows only, so it is refused. */
} gpuMemAllocationHandleType;

/** A kind of location. */
typedef enum gpuMemLocationType GPUABI_ENUM_BASE {
    gpuMemLocationTypeInvalid = 0,        /**< Not set. */
    gpuMemLocationTypeDevice = 1,         /**< A device. */
    gpuMemLocationTypeHost = 2,           /**< The host. Not for virtual memory. */
    gpuMemLocationTypeHostNuma = 3,       /**< The host too. The node is ignored. */
    gpuMemLocationTypeHostNumaCurrent = 4 /**< The host too. */
} gpuMemLocationType;

/** A location where memory lies, or from which it is accessed. */
typedef struct gpuMemLocation {
    gpuMemLocationType type; /**< The kind of location. */
    int id;                  /**< The device. */
} gpuMemLocation;

/** Hints for an allocation, which only NVIDIA's driver acts on. */
typedef struct gpuMemAllocationFlags {
    unsigned char compressionType;      /**< 1 asks for compressible memory. */
    unsigned char gpuDirectRDMACapable; /**< 1 asks for memory that a network card can reach. */
    unsigned short usage;               /**< Must be 0. */
    unsigned char reserved[4];          /**< Must be 0. */
} gpuMemAllocationFlags;

/** Describes memory for gpuMemCreate. Zero it first. */
typedef struct gpuMemAllocationProp {
    gpuMemAllocationType type;                       /**< Always gpuMemAllocationTypePinned. */
    gpuMemAllocationHandleType requestedHandleTypes; /**< Usually gpuMemHandleTypeNone. */
    gpuMemLocation location;                         /**< The device to allocate it on. */
    void *win32HandleMetaData;                       /**< Must be NULL. */
    gpuMemAllocationFlags allocFlags;                /**< Further hints. */
} gpuMemAllocationProp;

/** Which granularity to ask for. */
typedef enum gpuMemAllocationGranularity_flags GPUABI_ENUM_BASE {
    gpuMemAllocationGranularityMinimum = 0,    /**< The smallest that works. */
    gpuMemAllocationGranularityRecommended = 1 /**< The smallest that is fast. */
} gpuMemAllocationGranularity_flags;

/** What a device may do with mapped memory. */
typedef enum gpuMemAccessFlags GPUABI_ENUM_BASE {
    gpuMemAccessFlagsProtNone = 0,     /**< Nothing. */
    gpuMemAccessFlagsProtRead = 1,     /**< Read it. */
    gpuMemAccessFlagsProtReadWrite = 3 /**< Read and write it. */
} gpuMemAccessFlags;

/** One device's access to mapped memory. */
typedef struct gpuMemAccessDesc {
    gpuMemLocation location; /**< The device. */
    gpuMemAccessFlags flags; /**< What it may do. */
} gpuMemAccessDesc;

GPUABI_BEGIN_DECLS

/**
 * Get the granularity, of which sizes and addresses in virtual memory must be multiples.
 *
 * @param[out] granularity The granularity in bytes.
 * @param[in] properties A description of the memory that is to be allocated.
 * @param[in] option Whether to get the minimum granularity or the recommended one.
 * @retval gpuErrorInvalidValue `option` or a field of `properties` is not valid.
 * @retval gpuErrorInvalidDevice The device in `properties` does not exist.
 * @retval gpuErrorNotSupported The device or its vendor's library does not support virtual memory.
 * @blocking Never waits.
 * @backends Virtual memory does not work on HIP 5. Host devices have a granularity of 2 MiB, as
 *     GPUs do.
 * @twin cuMemGetAllocationGranularity, hipMemGetAllocationGranularity
 * @see gpuMemCreate, gpuMemAddressReserve
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemGetAllocationGranularity(size_t *granularity,
                                                     const gpuMemAllocationProp *properties,
                                                     gpuMemAllocationGranularity_flags option);

/**
 * Reserve a range of addresses.
 *
 * The range can be used for all devices on the same back end as the current device. Reservations,
 * memory from gpuMemCreate and mappings do not belong to any context, so they survive
 * gpuDeviceReset.
 *
 * @param[out] ptr The first address. Free the range with gpuMemAddressFree.
 * @param[in] bytes The size, a multiple of the granularity.
 * @param[in] alignment A power of two, or 0 for the granularity.
 * @param[in] hint The address that you would like, or NULL. The call may return a different
 *     address.
 * @param[in] flags Must be 0.
 * @retval gpuErrorInvalidValue The size, the alignment, the hint or `flags` is not valid.
 * @retval gpuErrorMemoryAllocation No suitable range of addresses is free.
 * @retval gpuErrorNotSupported The current device or its vendor's library does not support virtual
 *     memory.
 * @blocking Does not wait for queued work.
 * @twin cuMemAddressReserve, hipMemAddressReserve
 * @see gpuMemMap, gpuMemAddressFree, gpuMemGetAllocationGranularity
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemAddressReserve(void **ptr, size_t bytes, size_t alignment, void *hint,
                                           unsigned long long flags);

/**
 * Free a reserved range of addresses.
 *
 * @param[in] ptr Its first address.
 * @param[in] bytes Its whole size.
 * @retval gpuErrorInvalidValue `ptr` and `bytes` do not describe a reservation, or memory is still
 *     mapped in it.
 * @blocking Does not wait for queued work.
 * @twin cuMemAddressFree, hipMemAddressFree
 * @see gpuMemAddressReserve, gpuMemUnmap
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemAddressFree(void *ptr, size_t bytes);

/**
 * Allocate device memory that has no address yet.
 *
 * @param[out] handle The memory. Release it with gpuMemRelease.
 * @param[in] bytes The size, a multiple of the granularity.
 * @param[in] properties A description of the memory, including its device.
 * @param[in] flags Must be 0.
 * @retval gpuErrorMemoryAllocation The device has no room.
 * @errors gpuMemGetAllocationGranularity
 * @blocking Does not wait for queued work, unless it has to empty the pools to find room.
 * @twin cuMemCreate, hipMemCreate
 * @see gpuMemMap, gpuMemRelease
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemCreate(gpuMemGenericAllocationHandle_t *handle, size_t bytes,
                                   const gpuMemAllocationProp *properties,
                                   unsigned long long flags);

/**
 * Release a handle from gpuMemCreate.
 *
 * If the memory is still mapped, it is freed only when its last mapping is unmapped.
 *
 * @param[in] handle The handle.
 * @retval gpuErrorInvalidValue `handle` is not valid.
 * @blocking Does not wait for queued work.
 * @twin cuMemRelease, hipMemRelease
 * @see gpuMemCreate, gpuMemUnmap
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemRelease(gpuMemGenericAllocationHandle_t handle);

/**
 * Map memory into a reserved range of addresses.
 *
 * Nothing may use the mapping until you have called gpuMemSetAccess. One copy or fill may span
 * adjacent mappings, even if their memory is on different devices.
 *
 * @param[in] ptr The address to map the memory at. It must be a multiple of the granularity, and
 *     lie in a reservation of the memory's back end.
 * @param[in] bytes The size that the memory was created with.
 * @param[in] offset Must be 0.
 * @param[in] handle The memory.
 * @param[in] flags Must be 0.
 * @retval gpuErrorInvalidValue `handle` or one of the numbers is not valid, or the range is not
 *     reserved or is already mapped.
 * @blocking Does not wait for queued work.
 * @backends On HIP the call waits for the null stream.
 * @twin cuMemMap, hipMemMap
 * @see gpuMemSetAccess, gpuMemUnmap
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemMap(void *ptr, size_t bytes, size_t offset,
                                gpuMemGenericAllocationHandle_t handle, unsigned long long flags);

/**
 * Unmap one mapping, or several adjacent ones.
 *
 * The work that uses them must have finished.
 *
 * @param[in] ptr The start of the first mapping.
 * @param[in] bytes The size of the range from `ptr` to the end of the last mapping.
 * @retval gpuErrorInvalidValue The range is not made of whole mappings.
 * @blocking Does not wait for queued work.
 * @backends On HIP the call waits for the null stream.
 * @twin cuMemUnmap, hipMemUnmap
 * @see gpuMemMap, gpuMemAddressFree
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemUnmap(void *ptr, size_t bytes);

/**
 * Set which devices may read and write mapped memory.
 *
 * Only this call gives access to mapped memory, even for the device that the memory is on. Enabling
 * peer access has no effect on it. Devices that are not named keep the access that they had. To
 * copy between the memory and another device, you do not need to give that device access.
 *
 * @param[in] ptr The start of a mapping.
 * @param[in] bytes The size of the range from `ptr` to the end of the same mapping, or of an
 *     adjacent one.
 * @param[in] descriptions Each device and its access.
 * @param[in] count How many there are.
 * @retval gpuErrorInvalidValue The range is not made of whole mappings, or a description is not
 *     valid.
 * @retval gpuErrorInvalidDevice A device does not exist, or has no link to the memory.
 * @retval gpuErrorPeerAccessUnsupported The link to the memory fails the same test as in
 *     gpuDeviceEnablePeerAccess.
 * @blocking Waits only while a link is tested, which happens the first time that a pair of devices
 *     is used.
 * @backends On HIP, the device that the memory is on also gets any access that another device is
 *     given.
 * @twin cuMemSetAccess, hipMemSetAccess
 * @see gpuMemMap, gpuDeviceCanAccessPeer
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemSetAccess(void *ptr, size_t bytes, const gpuMemAccessDesc *descriptions,
                                      size_t count);

/**
 * Get the handle of the memory that is mapped at an address.
 *
 * It is the handle that gpuMemCreate gave, unless that has been released.
 *
 * @param[out] handle The handle. It needs one more call of gpuMemRelease.
 * @param[in] ptr Any address in the mapping.
 * @retval gpuErrorInvalidValue gpuMemMap has mapped nothing there.
 * @blocking Never waits.
 * @twin cuMemRetainAllocationHandle, hipMemRetainAllocationHandle
 * @see gpuMemRelease, gpuMemGetAllocationPropertiesFromHandle
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMemRetainAllocationHandle(gpuMemGenericAllocationHandle_t *handle,
                                                   void *ptr);

/**
 * Get the properties that memory was created with.
 *
 * @param[out] properties What gpuMemCreate was given, less the hints that the vendor has not
 *     followed.
 * @param[in] handle The memory.
 * @retval gpuErrorInvalidValue `handle` is not valid.
 * @blocking Never waits.
 * @twin cuMemGetAllocationPropertiesFromHandle, hipMemGetAllocationPropertiesFromHandle
 * @see gpuMemCreate, gpuMemRetainAllocationHandle
 * @since 1.1
 */
GPUABI_API gpuError_t gpuMemGetAllocationPropertiesFromHandle(
    gpuMemAllocationProp *properties, gpuMemGenericAllocationHandle_t handle);

GPUABI_END_DECLS

#endif
