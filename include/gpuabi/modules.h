/* Modules, which hold compiled kernels and their variables for every device that can run them. */
#ifndef GPUABI_MODULES_H
#define GPUABI_MODULES_H

#include "errors.h"

/** A module: compiled kernels and their variables. It is not a vendor's handle. */
typedef struct gpuModule_st *gpuModule_t;

/** A kernel of a module. One handle serves every device. It is not a vendor's handle. */
typedef struct gpuFunction_st *gpuFunction_t;

/** An option for NVIDIA's PTX compiler. Pass a numeric value by casting it to a pointer. */
typedef enum gpuJitOption GPUABI_ENUM_BASE {
    gpuJitOptionMaxRegisters = 0,            /**< The most registers for a thread. */
    gpuJitOptionThreadsPerBlock = 1,         /**< The block size to compile for. */
    gpuJitOptionWallTime = 2,                /**< Receives the milliseconds taken, as a float. */
    gpuJitOptionInfoLogBuffer = 3,           /**< Receives the compiler's information log. */
    gpuJitOptionInfoLogBufferSizeBytes = 4,  /**< That buffer's size; receives the bytes used. */
    gpuJitOptionErrorLogBuffer = 5,          /**< Receives the compiler's errors. */
    gpuJitOptionErrorLogBufferSizeBytes = 6, /**< That buffer's size; receives the bytes used. */
    gpuJitOptionOptimizationLevel = 7,       /**< From 0 to 4. */
    gpuJitOptionTargetFromContext = 8,       /**< Compile for each device, which is the default. */
    gpuJitOptionTarget = 9,                  /**< The architecture, such as 90. */
    gpuJitOptionFallbackStrategy = 10,       /**< 0 prefers PTX, and 1 native code. */
    gpuJitOptionGenerateDebugInfo = 11,      /**< 1 adds debugging information. */
    gpuJitOptionLogVerbose = 12,             /**< 1 asks for a more detailed log. */
    gpuJitOptionGenerateLineInfo = 13,       /**< 1 adds line numbers. */
    gpuJitOptionCacheMode = 14               /**< 1 keeps loads out of L1, and 2 lets them in. */
} gpuJitOption;

GPUABI_BEGIN_DECLS

/**
 * Load a module from a file.
 *
 * The whole file is read once, and is then loaded as by gpuModuleLoadData.
 *
 * @param[out] module The module. Unload it with gpuModuleUnload.
 * @param[in] path A regular file.
 * @retval gpuErrorFileNotFound The file cannot be read. The message says why.
 * @errors gpuModuleLoadData
 * @blocking May wait for running kernels.
 * @twin cuModuleLoad, hipModuleLoad
 * @see gpuModuleLoadData, gpuModuleCompile, gpuModuleGetFunction
 * @since 1.0
 */
GPUABI_API gpuError_t gpuModuleLoad(gpuModule_t *module, const char *path);

/**
 * Load a module from memory.
 *
 * Unlike in CUDA, the module belongs to the process and not to one context. This call loads it in
 * the current context or, if the image has no code for that device, on the first device that it has
 * code for. Any other context loads the module when it is first used there. Each context has its
 * own copy of the module's variables, which is destroyed with the context.
 *
 * This call is not told the image's size, so it has to trust the size in the image's headers. If
 * the image is truncated in a way that its headers and tables do not reveal, only the vendor can
 * detect that. So if the image is in a file, prefer gpuModuleLoad.
 *
 * @param[out] module The module. Unload it with gpuModuleUnload.
 * @param[in] image For NVIDIA, null-terminated PTX text, a cubin or a fatbin. For AMD, a code
 *     object or an offload bundle, which may be compressed. A bundle of gpuabi-cc also has parts
 *     for NVIDIA's GPUs and for host devices, and each device gets its own. The call makes its own
 *     copy of the image.
 * @retval gpuErrorInvalidKernelImage The image is in none of those formats, or is truncated or
 *     damaged.
 * @retval gpuErrorNoKernelImageForDevice The image has no code for any device of this process.
 * @retval gpuErrorSharedObjectInitFailed The bundle is compressed, and the system lacks the zstd or
 *     zlib library that unpacks it.
 * @retval gpuErrorInvalidPtx The PTX did not compile. The message has the compiler's log.
 * @retval gpuErrorUnsupportedPtxVersion The PTX is newer than the driver.
 * @blocking May wait for running kernels.
 * @backends Host devices cannot load images, and need source code; see gpuModuleCompile. SPIR-V in
 *     a bundle needs HIP 6.4, and is used for the GPUs for which the bundle has no code object.
 * @twin cuModuleLoadData, hipModuleLoadData
 * @see gpuModuleLoad, gpuModuleLoadDataEx, gpuModuleGetFunction, gpuModuleGetGlobal
 * @since 1.0
 */
GPUABI_API gpuError_t gpuModuleLoadData(gpuModule_t *module, const void *image);

/**
 * Load a module from memory, with options for the PTX compiler.
 *
 * The options apply whenever the module is loaded on a device. The logs and the time that the
 * options return describe only the load that this call does. They are written even if the call
 * fails.
 *
 * @param[out] module The module. Unload it with gpuModuleUnload.
 * @param[in] image As for gpuModuleLoadData.
 * @param[in] optionCount The length of both arrays, which may be NULL if it is 0.
 * @param[in] options The options.
 * @param[in,out] values The value of each option.
 * @retval gpuErrorInvalidValue An option is unknown.
 * @errors gpuModuleLoadData
 * @blocking May wait for running kernels.
 * @backends AMD's images are already compiled, so only the options that return something apply to
 *     them.
 * @twin cuModuleLoadDataEx, hipModuleLoadDataEx
 * @see gpuModuleLoadData
 * @since 1.0
 */
GPUABI_API gpuError_t gpuModuleLoadDataEx(gpuModule_t *module, const void *image,
                                          unsigned int optionCount, gpuJitOption *options,
                                          void **values);

/**
 * Unload a module from every device.
 *
 * The module's function handles and variables are no longer valid afterwards. But a graph that
 * launches its kernels keeps working.
 *
 * @param[in] module The module.
 * @retval gpuErrorInvalidResourceHandle `module` is not a valid module.
 * @blocking Waits for the work of each context in which the module is loaded.
 * @twin cuModuleUnload, hipModuleUnload
 * @see gpuModuleLoadData
 * @since 1.0
 */
GPUABI_API gpuError_t gpuModuleUnload(gpuModule_t module);

/**
 * Find a kernel in a module.
 *
 * The function can be launched on any device that the module has code for.
 *
 * @param[out] function The function, which is valid as long as the module is. The same name always
 *     gives the same handle.
 * @param[in] module The module.
 * @param[in] name The kernel's symbol, which is its plain name if it is `extern "C"` and its
 *     mangled name otherwise. It may also be a name expression that was given to
 *     gpuModuleCompileEx.
 * @retval gpuErrorSymbolNotFound The module has no such kernel.
 * @retval gpuErrorInvalidResourceHandle `module` is not a valid module.
 * @blocking May wait for running kernels.
 * @twin cuModuleGetFunction, hipModuleGetFunction
 * @see gpuModuleLaunchKernel, gpuFuncGetAttribute
 * @since 1.0
 */
GPUABI_API gpuError_t gpuModuleGetFunction(gpuFunction_t *function, gpuModule_t module,
                                           const char *name);

/**
 * Find the current context's copy of a module's variable.
 *
 * @param[out] ptr The address of the `__device__` or `__constant__` variable, for copies and
 *     kernels. May be NULL.
 * @param[out] bytes Its size. May be NULL.
 * @param[in] module The module.
 * @param[in] name The variable's symbol, or a name expression given to gpuModuleCompileEx.
 * @retval gpuErrorSymbolNotFound The module has no such variable.
 * @retval gpuErrorNoKernelImageForDevice The module has no code for the current device.
 * @retval gpuErrorInvalidResourceHandle `module` is not a valid module.
 * @blocking The first time that the module is used in a context, the call may wait for running
 *     kernels.
 * @twin cuModuleGetGlobal, hipModuleGetGlobal
 * @see gpuModuleLoadData, gpuMemcpy
 * @since 1.0
 */
GPUABI_API gpuError_t gpuModuleGetGlobal(void **ptr, size_t *bytes, gpuModule_t module,
                                         const char *name);

GPUABI_END_DECLS

#endif
