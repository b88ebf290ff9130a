/* The driver API's and HIP's ways to ask about an address. */
#ifndef GPUABI_POINTERS_H
#define GPUABI_POINTERS_H

#include "memory.h"

/** What HIP says about an address. */
typedef struct gpuPointerAttributesEx {
    gpuMemoryType type;  /**< The kind of memory. */
    int device;          /**< The device that it was allocated on, or gpuInvalidDeviceId. */
    void *devicePointer; /**< The address for kernels, or NULL. */
    void *hostPointer;   /**< The address for the CPU, or NULL. */
    int isManaged;       /**< Whether the type is gpuMemoryTypeManaged. */
} gpuPointerAttributesEx;

/** One fact about an address, and the type that it is stored as. */
typedef enum gpuPointer_attribute GPUABI_ENUM_BASE {
    gpuPointerAttributeContext = 1,         /**< A gpuCtx_t. */
    gpuPointerAttributeMemoryType = 2,      /**< A gpuMemoryType. Managed memory is a device's. */
    gpuPointerAttributeDevicePointer = 3,   /**< The address for kernels. */
    gpuPointerAttributeHostPointer = 4,     /**< The address for the CPU. */
    gpuPointerAttributeBufferId = 7,        /**< 64 bits that tell it from other allocations. */
    gpuPointerAttributeIsManaged = 8,       /**< An `int`, 1 or 0. */
    gpuPointerAttributeDeviceOrdinal = 9,   /**< An `int`, the device. */
    gpuPointerAttributeRangeStartAddr = 11, /**< The address of its allocation. */
    gpuPointerAttributeRangeSize = 12       /**< A `size_t`, the size of its allocation. */
} gpuPointer_attribute;

GPUABI_BEGIN_DECLS

/**
 * Describe an address, with HIP's field for managed memory.
 *
 * @param[out] attributes What gpuPointerGetAttributes gives, and `isManaged`.
 * @param[in] ptr Any address.
 * @blocking Never waits.
 * @twin hipPointerGetAttributes
 * @see gpuPointerGetAttributes
 * @since 1.1
 */
GPUABI_API gpuError_t gpuPointerGetAttributesEx(gpuPointerAttributesEx *attributes,
                                                const void *ptr);

/**
 * Get one fact about an address.
 *
 * @param[out] value The address at which to store it.
 * @param[in] attribute The fact.
 * @param[in] ptr An address in device, managed or pinned memory.
 * @retval gpuErrorInvalidValue `attribute` is unknown, `ptr` is in no such memory, or the CPU's
 *     address of device memory is asked for.
 * @blocking Never waits.
 * @twin cuPointerGetAttribute, hipPointerGetAttribute
 * @see gpuDrvPointerGetAttributes, gpuPointerGetAttributes
 * @since 1.1
 */
GPUABI_API gpuError_t gpuPointerGetAttribute(void *value, gpuPointer_attribute attribute,
                                             const void *ptr);

/**
 * Get several facts about any address.
 *
 * For pageable memory the device is gpuInvalidDeviceId and the CPU's address is `ptr`. Any other
 * fact that an address lacks is zero.
 *
 * @param[in] count The number of facts.
 * @param[in] attributes The facts.
 * @param[in] values For each, the address at which to store it.
 * @param[in] ptr Any address.
 * @retval gpuErrorInvalidValue An attribute is unknown, or a list or an address in `values` is
 *     NULL. Nothing is stored.
 * @blocking Never waits.
 * @twin cuPointerGetAttributes, hipDrvPointerGetAttributes
 * @see gpuPointerGetAttribute, gpuPointerGetAttributes
 * @since 1.1
 */
GPUABI_API gpuError_t gpuDrvPointerGetAttributes(unsigned int count,
                                                 const gpuPointer_attribute *attributes,
                                                 void **values, const void *ptr);

GPUABI_END_DECLS

#endif
