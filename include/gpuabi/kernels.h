/* Launching a module's kernels, and querying their attributes and occupancy. */
#ifndef GPUABI_KERNELS_H
#define GPUABI_KERNELS_H

#include "devices.h"
#include "modules.h"

#define GPU_LAUNCH_PARAM_END ((void *)0x00)            /**< Ends a launch's `extra` list. */
#define GPU_LAUNCH_PARAM_BUFFER_POINTER ((void *)0x01) /**< Precedes the packed arguments. */
#define GPU_LAUNCH_PARAM_BUFFER_SIZE ((void *)0x02)    /**< Precedes the address of their size. */
#define GPU_LAUNCH_ARGUMENT_TYPES ((void *)0x100)      /**< Precedes a gpuArgumentType array. */

/** What sort of value a kernel's argument is. The values are bits that can be combined. */
typedef enum gpuArgumentKind GPUABI_ENUM_BASE {
    gpuArgumentKindInteger = 1, /**< An integer, an enum or a `bool`. */
    gpuArgumentKindReal = 2,    /**< A floating-point number. */
    gpuArgumentKindPointer = 4, /**< An address. */
    gpuArgumentKindStruct = 8   /**< A struct, a union or a complex number. */
} gpuArgumentKind;

/** The type of an argument, which a launch compares with that of the kernel's parameter. */
typedef struct gpuArgumentType {
    size_t bytes;              /**< Its size. An entry with 0 ends the list. */
    size_t pointeeBytes;       /**< For a pointer to numbers, the size of one. Otherwise 0. */
    unsigned int kinds;        /**< The gpuArgumentKind bits that it may be passed as. */
    unsigned int pointeeKinds; /**< The same bits for the numbers that it points to. */
} gpuArgumentType;

/** A property of a kernel on one device. Only the last two can be set. */
typedef enum gpuFuncAttribute GPUABI_ENUM_BASE {
    gpuFuncAttributeMaxThreadsPerBlock = 0, /**< The largest block that it can be launched with. */
    gpuFuncAttributeSharedSizeBytes = 1,    /**< Static shared memory for each block. */
    gpuFuncAttributeConstSizeBytes = 2,     /**< Constant memory. */
    gpuFuncAttributeLocalSizeBytes = 3,     /**< Local memory for each thread. */
    gpuFuncAttributeNumRegs = 4,            /**< Registers for each thread. */
    gpuFuncAttributePtxVersion = 5,         /**< The virtual architecture, as major * 10 + minor. */
    gpuFuncAttributeBinaryVersion = 6,      /**< The real architecture, likewise. */
    gpuFuncAttributeCacheModeCA = 7,        /**< Whether it was compiled to cache loads in L1. */
    gpuFuncAttributeMaxDynamicSharedMemorySize = 8,   /**< The most that a launch may ask for. */
    gpuFuncAttributePreferredSharedMemoryCarveout = 9 /**< A hint in percent, or -1 for none. */
} gpuFuncAttribute;

/** The usual values of gpuFuncAttributePreferredSharedMemoryCarveout. */
typedef enum gpuSharedCarveout GPUABI_ENUM_BASE {
    gpuSharedmemCarveoutMaxL1 = 0,      /**< As much cache as there can be. */
    gpuSharedmemCarveoutMaxShared = 100 /**< As much shared memory as there can be. */
} gpuSharedCarveout;

#define gpuSharedmemCarveoutDefault (-1) /**< No preference for shared memory or cache. */

GPUABI_BEGIN_DECLS

/**
 * Queue a kernel.
 *
 * The kernel runs on the stream's device. If the module is not loaded there yet, it is loaded
 * first. The arguments are copied before the call returns.
 *
 * A binding for another language can have the arguments checked, by putting
 * GPU_LAUNCH_ARGUMENT_TYPES and a list of their types in `extra`. The number and the sizes of the
 * arguments must then match the kernel's parameters. So must their types, as far as the module
 * describes them.
 *
 * How much a module describes depends on its code. On host devices, and for a kernel with a mangled
 * name, the check can tell integers, floating-point numbers and pointers apart, and it knows which
 * type of number a pointer points to. For PTX, and for source that is compiled for NVIDIA's GPUs,
 * it can tell floating-point numbers from integers and pointers. For code for AMD's GPUs, it can
 * tell pointers from other values.
 *
 * @param[in] function The kernel.
 * @param[in] gridX Blocks in the grid's first dimension.
 * @param[in] gridY Blocks in its second.
 * @param[in] gridZ Blocks in its third.
 * @param[in] blockX Threads in a block's first dimension.
 * @param[in] blockY Threads in its second.
 * @param[in] blockZ Threads in its third.
 * @param[in] sharedBytes Dynamic shared memory for each block.
 * @param[in] stream The stream.
 * @param[in] arguments An array that holds the address of each argument, or NULL.
 * @param[in] extra NULL, or a list that alternates names and values and ends with
 *     GPU_LAUNCH_PARAM_END. To pass the arguments here and not in `arguments`, pack them into a
 *     buffer as in a struct. Then list GPU_LAUNCH_PARAM_BUFFER_POINTER followed by the buffer, and
 *     GPU_LAUNCH_PARAM_BUFFER_SIZE followed by the address of a `size_t` that holds the buffer's
 *     size. To have the arguments checked, list GPU_LAUNCH_ARGUMENT_TYPES followed by an array of
 *     gpuArgumentType, whose kinds are bits of gpuArgumentKind.
 * @retval gpuErrorInvalidValue A dimension is 0 or exceeds the limit of the device or the kernel,
 *     or `sharedBytes` is too large. Or the arguments are missing, are given in both `arguments`
 *     and `extra`, or have the wrong types. The arguments are not checked if the code does not
 *     describe them, which is the case for SPIR-V, and before CUDA 12.4 for a cubin or a fatbin
 *     that the program loads.
 * @retval gpuErrorNoKernelImageForDevice The module has no code for the stream's device.
 * @retval gpuErrorInvalidResourceHandle The function or the stream is not valid.
 * @retval gpuErrorStreamCaptureUnsupported The stream is being captured, and the vendor cannot
 *     capture a launch. This invalidates the capture.
 * @blocking The first time that the module is used in a context, the call may wait for running
 *     kernels. Otherwise it waits only if the vendor's queue is full.
 * @backends On AMD's GPUs, the grid size times the block size must be less than 2^32 in each
 *     dimension.
 * @twin cuLaunchKernel, hipModuleLaunchKernel
 * @see gpuModuleGetFunction, gpuModuleOccupancyMaxPotentialBlockSize
 * @since 1.0
 */
GPUABI_API gpuError_t gpuModuleLaunchKernel(gpuFunction_t function, unsigned int gridX,
                                            unsigned int gridY, unsigned int gridZ,
                                            unsigned int blockX, unsigned int blockY,
                                            unsigned int blockZ, unsigned int sharedBytes,
                                            gpuStream_t stream, void **arguments, void **extra);

/**
 * Get a property of a kernel on the current device.
 *
 * @param[out] value The property.
 * @param[in] attribute Which one.
 * @param[in] function The kernel.
 * @retval gpuErrorInvalidValue `attribute` is unknown.
 * @retval gpuErrorNoKernelImageForDevice The module has no code for the current device.
 * @retval gpuErrorInvalidResourceHandle `function` is not valid.
 * @blocking The first time that the module is used in a context, the call may wait for running
 *     kernels.
 * @twin cuFuncGetAttribute, hipFuncGetAttribute
 * @see gpuFuncSetAttribute
 * @since 1.0
 */
GPUABI_API gpuError_t gpuFuncGetAttribute(int *value, gpuFuncAttribute attribute,
                                          gpuFunction_t function);

/**
 * Set a property of a kernel.
 *
 * The call fails unless the current device accepts the value. The value then also applies on every
 * other device that accepts it.
 *
 * @param[in] function The kernel.
 * @param[in] attribute Either gpuFuncAttributeMaxDynamicSharedMemorySize or
 *     gpuFuncAttributePreferredSharedMemoryCarveout.
 * @param[in] value The value.
 * @retval gpuErrorInvalidValue The attribute cannot be set, or not to this value.
 * @retval gpuErrorNoKernelImageForDevice The module has no code for the current device.
 * @retval gpuErrorInvalidResourceHandle `function` is not valid.
 * @blocking The first time that the module is used in a context, the call may wait for running
 *     kernels.
 * @twin cuFuncSetAttribute, hipFuncSetAttribute
 * @see gpuFuncGetAttribute, gpuModuleLaunchKernel
 * @since 1.0
 */
GPUABI_API gpuError_t gpuFuncSetAttribute(gpuFunction_t function, gpuFuncAttribute attribute,
                                          int value);

/**
 * Suggest the block size that gives the highest occupancy on the current device.
 *
 * @param[out] gridSize The smallest number of blocks that fills the device.
 * @param[out] blockSize Threads in a block.
 * @param[in] function The kernel.
 * @param[in] sharedBytes Dynamic shared memory for each block.
 * @param[in] blockSizeLimit The largest block size to consider, or 0 for no limit.
 * @retval gpuErrorInvalidValue `blockSizeLimit` is negative.
 * @retval gpuErrorNoKernelImageForDevice The module has no code for the current device.
 * @retval gpuErrorInvalidResourceHandle `function` is not valid.
 * @blocking The first time that the module is used in a context, the call may wait for running
 *     kernels.
 * @twin cuOccupancyMaxPotentialBlockSize, hipModuleOccupancyMaxPotentialBlockSize
 * @see gpuModuleOccupancyMaxActiveBlocksPerMultiprocessor
 * @since 1.0
 */
GPUABI_API gpuError_t gpuModuleOccupancyMaxPotentialBlockSize(int *gridSize, int *blockSize,
                                                              gpuFunction_t function,
                                                              size_t sharedBytes,
                                                              int blockSizeLimit);

/**
 * Count the blocks of a kernel that one multiprocessor of the current device runs at once.
 *
 * @param[out] blocks The count, which is 0 if such a block cannot be launched.
 * @param[in] function The kernel.
 * @param[in] blockSize Threads in a block.
 * @param[in] sharedBytes Dynamic shared memory for each block.
 * @retval gpuErrorInvalidValue `blockSize` is not positive.
 * @retval gpuErrorNoKernelImageForDevice The module has no code for the current device.
 * @retval gpuErrorInvalidResourceHandle `function` is not valid.
 * @blocking The first time that the module is used in a context, the call may wait for running
 *     kernels.
 * @twin cuOccupancyMaxActiveBlocksPerMultiprocessor,
 *     hipModuleOccupancyMaxActiveBlocksPerMultiprocessor
 * @see gpuModuleOccupancyMaxPotentialBlockSize
 * @since 1.0
 */
GPUABI_API gpuError_t gpuModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks,
                                                                         gpuFunction_t function,
                                                                         int blockSize,
                                                                         size_t sharedBytes);

/**
 * Ask for a width of the banks of shared memory for one kernel.
 *
 * This is a hint, which gpuabi ignores as the vendors do.
 *
 * @param[in] function A gpuFunction_t, or a `__global__` function.
 * @param[in] config The width.
 * @retval gpuErrorInvalidValue `function` is NULL, or `config` is unknown.
 * @blocking Never waits.
 * @twin cudaFuncSetSharedMemConfig, cuFuncSetSharedMemConfig, hipFuncSetSharedMemConfig
 * @see gpuDeviceSetSharedMemConfig
 * @since 1.1
 */
GPUABI_API gpuError_t gpuFuncSetSharedMemConfig(const void *function, gpuSharedMemConfig config);

/**
 * Queue a kernel whose blocks all run at once, so that they can wait for each other.
 *
 * The grid may have as many blocks as gpuModuleOccupancyMaxActiveBlocksPerMultiprocessor gives,
 * times the device's multiprocessors.
 *
 * @param[in] function The kernel.
 * @param[in] gridX Blocks in x.
 * @param[in] gridY Blocks in y.
 * @param[in] gridZ Blocks in z.
 * @param[in] blockX Threads of a block in x.
 * @param[in] blockY Threads of a block in y.
 * @param[in] blockZ Threads of a block in z.
 * @param[in] sharedBytes Dynamic shared memory for each block.
 * @param[in] stream The stream, whose device runs the kernel.
 * @param[in] arguments The address of each argument. May be NULL if there is none.
 * @retval gpuErrorCooperativeLaunchTooLarge The blocks do not all fit on the device.
 * @retval gpuErrorNotSupported The device lacks gpuDevAttrCooperativeLaunch.
 * @errors gpuModuleLaunchKernel
 * @blocking As for gpuModuleLaunchKernel.
 * @backends HIP has this launch from 5.5 on, and cannot capture it. A host device runs each block
 *     on a thread of its own.
 * @twin cuLaunchCooperativeKernel, hipModuleLaunchCooperativeKernel
 * @see gpuModuleLaunchKernel
 * @since 1.1
 */
GPUABI_API gpuError_t gpuModuleLaunchCooperativeKernel(gpuFunction_t function, unsigned int gridX,
                                                       unsigned int gridY, unsigned int gridZ,
                                                       unsigned int blockX, unsigned int blockY,
                                                       unsigned int blockZ,
                                                       unsigned int sharedBytes, gpuStream_t stream,
                                                       void **arguments);

GPUABI_END_DECLS

#endif
