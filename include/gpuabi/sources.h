/* Compiling kernels at run time, from one source, for whichever devices the process has. */
#ifndef GPUABI_SOURCES_H
#define GPUABI_SOURCES_H

#include "modules.h"

/** What gpuModuleCompileEx compiles. Zero it, then set `size`, `source` and what else is needed. */
typedef struct gpuCompileInfo {
    size_t size;                        /**< The size of this struct, set by the caller. */
    const char *source;                 /**< CUDA or HIP C++, as a null-terminated string. */
    const char *fileName;               /**< For messages and debuggers. NULL means `kernel.cu`. */
    const char *const *options;         /**< As for gpuModuleCompile. */
    const char *const *headerNames;     /**< Each in-memory header's name in an `#include`. */
    const char *const *headerSources;   /**< Each one's text. They override files on disk. */
    const char *const *nameExpressions; /**< Kernels and variables, such as `jacobi<32, 8>`. */
    int optionCount;                    /**< The length of `options`. */
    int headerCount;                    /**< The length of `headerNames` and `headerSources`. */
    int nameExpressionCount;            /**< The length of `nameExpressions`. */
    int reserved;                       /**< 0. */
} gpuCompileInfo;

GPUABI_BEGIN_DECLS

/**
 * Compile kernels from source, for every device of the process.
 *
 * The source is compiled to native code for each architecture: by NVRTC for NVIDIA's GPUs, by
 * hiprtc for AMD's, and by Clang for host devices. The code is kept in a cache on disk, so that the
 * next run does not have to compile it. To be able to find a kernel by its plain name, declare it
 * `extern "C"`. gpuabi-kernels(7) describes the language, the options and the cache.
 *
 * Only the current device has to have a compiler. If another device has none, this call still
 * succeeds, and using the module on that device fails.
 *
 * @param[out] module The module. Unload it with gpuModuleUnload.
 * @param[in] source CUDA or HIP C++, as a null-terminated string. Messages call it `kernel.cu`.
 * @param[in] options The compiler options, one in each string, such as `-DN=4`, `-Iinclude`,
 *     `-std=c++20` and `-g`. May be NULL if there are none.
 * @param[in] optionCount How many there are.
 * @retval gpuErrorCompilationFailed The source has errors. The message has the compiler's log.
 * @retval gpuErrorJitCompilerNotFound There is no compiler for the current device, or none that can
 *     safely compile for its architecture. The message says what to install.
 * @retval gpuErrorInvalidValue An option is unknown or lacks its value, or a count is negative.
 * @blocking Waits for the compilers, and may wait for running kernels.
 * @backends What only one vendor has, such as inline PTX, is a compile error for other devices.
 * @twin none
 * @see gpuModuleCompileEx, gpuModuleGetFunction, gpuModuleLaunchKernel, gpuabi-kernels(7)
 * @since 1.0
 */
GPUABI_API gpuError_t gpuModuleCompile(gpuModule_t *module, const char *source,
                                       const char *const *options, int optionCount);

/**
 * Compile kernels from source, with a file name, headers and templates.
 *
 * A name expression is the C++ name of a kernel or a variable, as you would write it in the source.
 * Use one to instantiate a template, or to find a kernel that is in a namespace or is not `extern
 * "C"`. You can then pass the same expression to gpuModuleGetFunction, and its spacing need not
 * match. An expression that starts with `&` can also name a variable, for gpuModuleGetGlobal.
 *
 * @param[out] module The module. Unload it with gpuModuleUnload.
 * @param[in] info What to compile. Nothing that it points to is needed after the call.
 * @retval gpuErrorInvalidValue The struct's `size` is wrong, a string is NULL, or two headers have
 *     the same name.
 * @errors gpuModuleCompile
 * @blocking Waits for the compilers, and may wait for running kernels.
 * @twin none
 * @see gpuModuleCompile, gpuModuleGetFunction, gpuModuleGetGlobal, gpuabi-kernels(7)
 * @since 1.0
 */
GPUABI_API gpuError_t gpuModuleCompileEx(gpuModule_t *module, const gpuCompileInfo *info);

GPUABI_END_DECLS

#endif
