/*
 * The kernels and variables that gpuabi-cc compiles into a program. The compiler's own code makes
 * these calls, and a program uses the wrappers of gpuabi-compilers(7).
 */
#ifndef GPUABI_REGISTRY_H
#define GPUABI_REGISTRY_H

#include "copies.h"
#include "kernels.h"

/** The device code of one object file, or of one device link. */
typedef struct gpuRegisteredImage_st *gpuRegisteredImage_t;

#define GPU_LAUNCH_COOPERATIVE 0x01 /**< All blocks of the launch run at once. */

GPUABI_BEGIN_DECLS

/**
 * Register device code that is part of the program.
 *
 * This call and the others that register do not start the library, so a static constructor may
 * make them. The image is first read when one of its kernels or variables is used. Each context
 * loads it on its first use there, and again after a reset.
 *
 * The objects of one device link share their code. So registering an address again gives the same
 * image, which lasts until it has been unregistered as often.
 *
 * @param[out] image The image. Unregister it with gpuUnregisterImage.
 * @param[in] code Anything that gpuModuleLoadData takes. It must last until it is unregistered.
 * @retval gpuErrorInvalidValue `code` is NULL.
 * @blocking Never waits.
 * @twin none
 * @see gpuRegisterKernel, gpuRegisterVariable, gpuRegisterManagedVariable, gpuUnregisterImage,
 *     gpuabi-compilers(7)
 * @since 1.1
 */
GPUABI_API gpuError_t gpuRegisterImage(gpuRegisteredImage_t *image, const void *code);

/**
 * Unregister an image with its kernels and variables, and unload it from every context.
 *
 * A graph that launches one of its kernels keeps the code that it needs.
 *
 * @param[in] image The image.
 * @retval gpuErrorInvalidResourceHandle `image` is not valid.
 * @blocking Waits for the work of each context that has loaded the image, unless the process is
 *     exiting.
 * @twin none
 * @see gpuRegisterImage
 * @since 1.1
 */
GPUABI_API gpuError_t gpuUnregisterImage(gpuRegisteredImage_t image);

/**
 * Give the address by which host code knows a kernel of an image.
 *
 * That address is then a valid gpuFunction_t too. If several images register one address, as they
 * do for an instance of a template, it stands for the first of those that is still registered.
 *
 * @param[in] image The image.
 * @param[in] kernel The address of the `__global__` function. It is never dereferenced.
 * @param[in] name The kernel's symbol in the image. The call makes its own copy.
 * @retval gpuErrorInvalidValue `kernel` or `name` is NULL.
 * @retval gpuErrorInvalidResourceHandle `image` is not valid.
 * @blocking Never waits.
 * @twin none
 * @see gpuRegisterImage, gpuLaunchConfigured
 * @since 1.1
 */
GPUABI_API gpuError_t gpuRegisterKernel(gpuRegisteredImage_t image, const void *kernel,
                                        const char *name);

/**
 * Give the address by which host code knows a `__device__` or `__constant__` variable of an image.
 *
 * @param[in] image The image.
 * @param[in] symbol The variable's address in host code. It is never dereferenced.
 * @param[in] name The variable's symbol in the image. The call makes its own copy.
 * @retval gpuErrorInvalidValue `symbol` or `name` is NULL.
 * @retval gpuErrorInvalidResourceHandle `image` is not valid.
 * @blocking Never waits.
 * @twin none
 * @see gpuRegisterImage, gpuVariableGetAddress, gpuVariableWrite, gpuVariableRead
 * @since 1.1
 */
GPUABI_API gpuError_t gpuRegisterVariable(gpuRegisteredImage_t image, const void *symbol,
                                          const char *name);

/**
 * Register a `__managed__` variable of an image.
 *
 * The variable gets managed memory at its first use, on the device of that use. A host device
 * leaves that to the first GPU, if there is one. Host code and the kernels reach the memory through
 * pointers, which the library sets. A reset of its device frees it and clears the host's pointer,
 * so the next use starts again from the initial value.
 *
 * @param[in] image The image.
 * @param[in] pointer The address of the host's pointer to the variable, which is NULL at first.
 * @param[in] initialValue Writable memory that holds the initial value. The host's pointer leads
 *     there once the image has been unregistered.
 * @param[in] name The symbol of the kernels' pointer in the image. The call makes its own copy.
 * @param[in] bytes The variable's size.
 * @param[in] alignment Its alignment, which is a power of two.
 * @retval gpuErrorInvalidValue An address is NULL, `bytes` is 0, or `alignment` is not a power of
 *     two.
 * @retval gpuErrorInvalidResourceHandle `image` is not valid.
 * @blocking Never waits.
 * @twin none
 * @see gpuRegisterImage, gpuManagedVariableGetAddress
 * @since 1.1
 */
GPUABI_API gpuError_t gpuRegisterManagedVariable(gpuRegisteredImage_t image, void *pointer,
                                                 void *initialValue, const char *name, size_t bytes,
                                                 size_t alignment);

/**
 * Get the address of a `__managed__` variable, and give it memory if it has none.
 *
 * @param[out] address The variable. If a registered variable cannot be given memory, as when there
 *     is no device, this is its initial value's address, so that host code can go on.
 * @param[in] pointer The address of the host's pointer, as it was registered.
 * @retval gpuErrorInvalidSymbol `pointer` is not registered.
 * @retval gpuErrorMemoryAllocation There is no room for the variable.
 * @blocking Never waits for the device's work.
 * @twin none
 * @see gpuRegisterManagedVariable
 * @since 1.1
 */
GPUABI_API gpuError_t gpuManagedVariableGetAddress(void **address, const void *pointer);

/**
 * Give the configuration of this thread's next launch of a registered kernel.
 *
 * A kernel's arguments are evaluated between this call and the launch, and may launch other
 * kernels. So configurations are kept on a stack, which holds the last 32. Nothing is checked
 * before the launch.
 *
 * @param[in] gridX Blocks in x.
 * @param[in] gridY Blocks in y.
 * @param[in] gridZ Blocks in z.
 * @param[in] blockX Threads of a block in x.
 * @param[in] blockY Threads of a block in y.
 * @param[in] blockZ Threads of a block in z.
 * @param[in] sharedBytes Dynamic shared memory for each block.
 * @param[in] stream The stream, whose device runs the kernel.
 * @blocking Never waits.
 * @twin none
 * @see gpuLaunchConfigured
 * @since 1.1
 */
GPUABI_API gpuError_t gpuConfigureLaunch(unsigned int gridX, unsigned int gridY, unsigned int gridZ,
                                         unsigned int blockX, unsigned int blockY,
                                         unsigned int blockZ, size_t sharedBytes,
                                         gpuStream_t stream);

/**
 * Queue a registered kernel, and use up this thread's latest configuration.
 *
 * Few programs check a `<<<>>>` launch. So the first launch that finds no code for its device also
 * prints the message, which names the compiler's flag to add.
 *
 * @param[in] kernel The address of the `__global__` function, or any gpuFunction_t.
 * @param[in] arguments The address of each argument. May be NULL if there is none.
 * @param[in] flags 0, or GPU_LAUNCH_COOPERATIVE to launch as gpuModuleLaunchCooperativeKernel
 *     does.
 * @retval gpuErrorMissingConfiguration The thread has no configuration.
 * @retval gpuErrorInvalidDeviceFunction `kernel` is not registered.
 * @retval gpuErrorInvalidConfiguration A dimension is 0, or exceeds the limit of the device or the
 *     kernel.
 * @errors gpuModuleLaunchCooperativeKernel
 * @blocking As for gpuModuleLaunchKernel.
 * @twin none
 * @see gpuConfigureLaunch, gpuRegisterKernel
 * @since 1.1
 */
GPUABI_API gpuError_t gpuLaunchConfigured(const void *kernel, void **arguments, unsigned int flags);

/**
 * Get the address and the size of a registered variable on the current device.
 *
 * @param[out] address The variable. May be NULL.
 * @param[out] bytes Its size. May be NULL.
 * @param[in] symbol The variable's address in host code.
 * @retval gpuErrorInvalidValue Both outputs are NULL.
 * @retval gpuErrorInvalidSymbol `symbol` is not registered, or its image lacks the variable.
 * @retval gpuErrorNoKernelImageForDevice The image has no code for the device.
 * @blocking The first time that the image is used in a context, the call may wait for running
 *     kernels.
 * @twin none
 * @see gpuRegisterVariable, gpuVariableWrite
 * @since 1.1
 */
GPUABI_API gpuError_t gpuVariableGetAddress(void **address, size_t *bytes, const void *symbol);

/**
 * Copy to a registered variable on the current device, and wait for the copy.
 *
 * @param[in] symbol The variable's address in host code.
 * @param[in] src The source.
 * @param[in] bytes How much to copy.
 * @param[in] offset Where the copy starts in the variable.
 * @param[in] kind A direction that ends on a device, or gpuMemcpyDefault.
 * @retval gpuErrorInvalidValue The copy runs past the end of the variable.
 * @retval gpuErrorInvalidMemcpyDirection `kind` puts the variable on the host.
 * @errors gpuVariableGetAddress, gpuMemcpy
 * @blocking As for gpuMemcpy.
 * @twin none
 * @see gpuVariableWriteAsync, gpuVariableRead
 * @since 1.1
 */
GPUABI_API gpuError_t gpuVariableWrite(const void *symbol, const void *src, size_t bytes,
                                       size_t offset, gpuMemcpyKind kind);

/**
 * Queue a copy to a registered variable on the stream's device.
 *
 * @param[in] symbol The variable's address in host code.
 * @param[in] src The source.
 * @param[in] bytes How much to copy.
 * @param[in] offset Where the copy starts in the variable.
 * @param[in] kind A direction that ends on a device, or gpuMemcpyDefault.
 * @param[in] stream The stream.
 * @errors gpuVariableWrite, gpuMemcpyAsync
 * @blocking As for gpuMemcpyAsync, once the image is loaded.
 * @twin none
 * @see gpuVariableWrite
 * @since 1.1
 */
GPUABI_API gpuError_t gpuVariableWriteAsync(const void *symbol, const void *src, size_t bytes,
                                            size_t offset, gpuMemcpyKind kind, gpuStream_t stream);

/**
 * Copy from a registered variable on the current device, and wait for the copy.
 *
 * @param[out] dst The target.
 * @param[in] symbol The variable's address in host code.
 * @param[in] bytes How much to copy.
 * @param[in] offset Where the copy starts in the variable.
 * @param[in] kind A direction that starts on a device, or gpuMemcpyDefault.
 * @errors gpuVariableWrite
 * @blocking As for gpuMemcpy.
 * @twin none
 * @see gpuVariableReadAsync, gpuVariableWrite
 * @since 1.1
 */
GPUABI_API gpuError_t gpuVariableRead(void *dst, const void *symbol, size_t bytes, size_t offset,
                                      gpuMemcpyKind kind);

/**
 * Queue a copy from a registered variable on the stream's device.
 *
 * @param[out] dst The target.
 * @param[in] symbol The variable's address in host code.
 * @param[in] bytes How much to copy.
 * @param[in] offset Where the copy starts in the variable.
 * @param[in] kind A direction that starts on a device, or gpuMemcpyDefault.
 * @param[in] stream The stream.
 * @errors gpuVariableWrite, gpuMemcpyAsync
 * @blocking As for gpuMemcpyAsync, once the image is loaded.
 * @twin none
 * @see gpuVariableRead
 * @since 1.1
 */
GPUABI_API gpuError_t gpuVariableReadAsync(void *dst, const void *symbol, size_t bytes,
                                           size_t offset, gpuMemcpyKind kind, gpuStream_t stream);

GPUABI_END_DECLS

#endif
