/* Virtual memory: addresses and memory that are got apart, so that an array can grow in place. */
#ifndef GPUABI_VIRTUAL_MEMORY_H
#define GPUABI_VIRTUAL_MEMORY_H

#include "errors.h"

/** Device memory that has no address of its own. Not a vendor's handle. */
typedef struct gpuMemGenericAllocationHandle_st *gpuMemGenericAllocationHandle_t;

/** How memory is allocated. */
typedef enum gpuMemAllocationType GPUABI_ENUM_BASE {
    gpuMemAllocationTypeInvalid = 0, /**< Not set. */
    gpuMemAllocationTypePinned = 1   /**< It stays where it is made. */
} gpuMemAllocationType;

/** How the vendor's own API could share memory with another process. */
typedef enum gpuMemAllocationHandleType GPUABI_ENUM_BASE {
    gpuMemHandleTypeNone = 0,                /**< Not at all. */
    gpuMemHandleTypePosixFileDescriptor = 1, /**< By a file descriptor. */
    gpuMemHandleTypeWin32 = 2,               /**< For Windows; refused. */
    gpuMemHandleTypeWin32Kmt = 4             /**< For Windows; refused. */
} gpuMemAllocationHandleType;

/** A kind of place. */
typedef enum gpuMemLocationType GPUABI_ENUM_BASE {
    gpuMemLocationTypeInvalid = 0, /**< Not set. */
    gpuMemLocationTypeDevice = 1   /**< A device. */
} gpuMemLocationType;

/** A place where memory lies, or from which it is used. */
typedef struct gpuMemLocation {
    gpuMemLocationType type; /**< Always gpuMemLocationTypeDevice. */
    int id;                  /**< The device. */
} gpuMemLocation;

/** Wishes for an allocation, which only NVIDIA's driver heeds. */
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
    gpuMemLocation location;                         /**< Where it lies. */
    void *win32HandleMetaData;                       /**< Must be NULL. */
    gpuMemAllocationFlags allocFlags;                /**< Further wishes. */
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
 * Get the unit of virtual memory's sizes and addresses.
 *
 * @param[out] granularity The unit in bytes.
 * @param[in] properties The memory that is to be made.
 * @param[in] option Which unit.
 * @retval gpuErrorInvalidValue `option` or a field of `properties` is not valid.
 * @retval gpuErrorInvalidDevice `properties` names no device.
 * @retval gpuErrorNotSupported The device or its vendor's library has no virtual memory.
 * @blocking Never waits.
 * @backends HIP 5 has no virtual memory that works. Host devices use 2 MiB, as GPUs do.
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
 * The range serves all devices of the current device's back end. Reservations, memory from
 * gpuMemCreate and mappings belong to no context, and outlast gpuDeviceReset.
 *
 * @param[out] ptr The first address. End the reservation with gpuMemAddressFree.
 * @param[in] bytes The size, a multiple of the granularity.
 * @param[in] alignment A power of two, or 0 for the granularity.
 * @param[in] hint The address that is wanted, which may not be the one given; or NULL.
 * @param[in] flags Must be 0.
 * @retval gpuErrorInvalidValue The size, the alignment, the hint or `flags` is not valid.
 * @retval gpuErrorMemoryAllocation There is no such range.
 * @retval gpuErrorNotSupported The current device or its vendor's library has no virtual memory.
 * @blocking Does not wait for queued work.
 * @twin cuMemAddressReserve, hipMemAddressReserve
 * @see gpuMemMap, gpuMemAddressFree, gpuMemGetAllocationGranularity
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemAddressReserve(void **ptr, size_t bytes, size_t alignment, void *hint,
                                           unsigned long long flags);

/**
 * End a reservation.
 *
 * @param[in] ptr Its first address.
 * @param[in] bytes Its whole size.
 * @retval gpuErrorInvalidValue That is not a reservation, or memory is still mapped in it.
 * @blocking Does not wait for queued work.
 * @twin cuMemAddressFree, hipMemAddressFree
 * @see gpuMemAddressReserve, gpuMemUnmap
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemAddressFree(void *ptr, size_t bytes);

/**
 * Allocate device memory that has no address yet.
 *
 * @param[out] handle The memory. End it with gpuMemRelease.
 * @param[in] bytes The size, a multiple of the granularity.
 * @param[in] properties Its device.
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
 * End a handle from gpuMemCreate.
 *
 * The memory lasts until its last mapping ends.
 *
 * @param[in] handle The handle.
 * @retval gpuErrorInvalidValue `handle` is not live.
 * @blocking Does not wait for queued work.
 * @twin cuMemRelease, hipMemRelease
 * @see gpuMemCreate, gpuMemUnmap
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemRelease(gpuMemGenericAllocationHandle_t handle);

/**
 * Give memory an address.
 *
 * Nothing may use the mapping until gpuMemSetAccess. A copy or fill may run over adjacent mappings,
 * on different devices too.
 *
 * @param[in] ptr Where, in a reservation of the memory's back end. A multiple of the granularity.
 * @param[in] bytes The size that the memory was created with.
 * @param[in] offset Must be 0.
 * @param[in] handle The memory.
 * @param[in] flags Must be 0.
 * @retval gpuErrorInvalidValue `handle` is not live, a number is not valid, or the range is not
 *     reserved or is mapped already.
 * @blocking Does not wait for queued work.
 * @backends HIP waits for the null stream.
 * @twin cuMemMap, hipMemMap
 * @see gpuMemSetAccess, gpuMemUnmap
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemMap(void *ptr, size_t bytes, size_t offset,
                                gpuMemGenericAllocationHandle_t handle, unsigned long long flags);

/**
 * End one mapping, or several adjacent ones.
 *
 * The work that uses them must have finished.
 *
 * @param[in] ptr The start of the first.
 * @param[in] bytes From there to the end of the last.
 * @retval gpuErrorInvalidValue The range is not made of whole mappings.
 * @blocking Does not wait for queued work.
 * @backends HIP waits for the null stream.
 * @twin cuMemUnmap, hipMemUnmap
 * @see gpuMemMap, gpuMemAddressFree
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemUnmap(void *ptr, size_t bytes);

/**
 * Say what devices may do with mapped memory.
 *
 * This alone decides, for the memory's own device too: peer lists do not apply. Devices that are
 * not named keep what they had. Copies to and from other devices need no access for those.
 *
 * @param[in] ptr The start of a mapping.
 * @param[in] bytes From there to the end of the same or an adjacent mapping.
 * @param[in] descriptions Each device and its access.
 * @param[in] count How many there are.
 * @retval gpuErrorInvalidValue The range is not made of whole mappings, or a description is not
 *     valid.
 * @retval gpuErrorInvalidDevice A device does not exist, or has no link to the memory.
 * @retval gpuErrorPeerAccessUnsupported The link fails the proof that a peer's enable would run.
 * @blocking Waits only for the proof on a pair's first use.
 * @backends On HIP the memory's own device also gets what any other has.
 * @twin cuMemSetAccess, hipMemSetAccess
 * @see gpuMemMap, gpuDeviceCanAccessPeer
 * @since 1.0
 */
GPUABI_API gpuError_t gpuMemSetAccess(void *ptr, size_t bytes, const gpuMemAccessDesc *descriptions,
                                      size_t count);

GPUABI_END_DECLS

#endif
