/*
 * What Clang's code for <<<>>> and for registering a file's kernels calls, and what nvcc includes
 * unasked. It declares no name that starts with gpu, since a program may have its own.
 *
 * Clang calls HIP's runtime by fixed symbols. Each is defined here as a static function, so none
 * reaches the linker, and the object can share a program with a real HIP runtime.
 */
#ifndef GPUABI_CC_LAUNCHES_H
#define GPUABI_CC_LAUNCHES_H

#include <stddef.h>

/* These are the second names of the calls in gpuabi/registry.h. */
extern "C" {
int __gpuabi_RegisterImage(void **, const void *);
int __gpuabi_UnregisterImage(void *);
int __gpuabi_RegisterKernel(void *, const void *, const char *);
int __gpuabi_RegisterVariable(void *, const void *, const char *);
int __gpuabi_RegisterManagedVariable(void *, void *, void *, const char *, size_t, size_t);
int __gpuabi_ManagedVariableGetAddress(void **, const void *);
int __gpuabi_ConfigureLaunch(unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, size_t,
                             void *);
int __gpuabi_LaunchConfigured(const void *, void **, unsigned);
}

/* With --default-stream per-thread, no stream means gpuStreamPerThread. */
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) || defined(HIP_API_PER_THREAD_DEFAULT_STREAM)
#define GPUABI_DEFAULT_STREAM ((void *)2)
#else
#define GPUABI_DEFAULT_STREAM ((void *)0)
#endif

/* Which of these three a <<<>>> calls depends on the pass. The stream may be of any API. */
#define GPUABI_CONFIGURE(name)                                                                     \
    static inline int name(dim3 grid, dim3 block, size_t sharedBytes = 0, void *stream = 0) {      \
        return __gpuabi_ConfigureLaunch(grid.x, grid.y, grid.z, block.x, block.y, block.z,         \
                                        sharedBytes, stream ? stream : GPUABI_DEFAULT_STREAM);     \
    }
GPUABI_CONFIGURE(__hipPushCallConfiguration)
GPUABI_CONFIGURE(__cudaPushCallConfiguration)
GPUABI_CONFIGURE(cudaConfigureCall)
#undef GPUABI_CONFIGURE
#undef GPUABI_DEFAULT_STREAM

#if !defined(GPUABI_TARGET_NVIDIA) && !defined(GPUABI_TARGET_AMD) && !defined(GPUABI_TARGET_HOST)

#define GPUABI_HOOK(Result, name, ...)                                                             \
    static Result name(__VA_ARGS__) __asm__(#name);                                                \
    __attribute__((used)) static Result name(__VA_ARGS__)

/* The second word of Clang's wrapper is the bundle. */
GPUABI_HOOK(void *, __hipRegisterFatBinary, const void *const *wrapper) {
    void *image;
    __gpuabi_RegisterImage(&image, wrapper[1]);
    return image;
}

GPUABI_HOOK(void, __hipUnregisterFatBinary, void *image) {
    __gpuabi_UnregisterImage(image);
}

GPUABI_HOOK(int, __hipRegisterFunction, void *image, const void *kernel, const char *name,
            const char *, int, void *, void *, void *, void *, void *) {
    return __gpuabi_RegisterKernel(image, kernel, name);
}

GPUABI_HOOK(void, __hipRegisterVar, void *image, const void *symbol, const char *name, const char *,
            int, size_t, int, int) {
    __gpuabi_RegisterVariable(image, symbol, name);
}

GPUABI_HOOK(void, __hipRegisterManagedVar, void *image, void **pointer, void *initialValue,
            const char *name, size_t bytes, unsigned alignment) {
    __gpuabi_RegisterManagedVariable(image, pointer, initialValue, name, bytes, alignment);
}

/* gpuabi-cc turns each use of a __managed__ variable in host code into a call of this. */
GPUABI_HOOK(void *, __gpuabi_managed_address, void **pointer) {
    void *address = __atomic_load_n(pointer, __ATOMIC_ACQUIRE);
    if (__builtin_expect(address == 0, 0)) {
        __gpuabi_ManagedVariableGetAddress(&address, pointer);
    }
    return address;
}

/* The configuration stays with the library until the launch, which ignores what this gives. */
GPUABI_HOOK(int, __hipPopCallConfiguration, dim3 *grid, dim3 *block, size_t *sharedBytes,
            void **stream) {
    *grid = *block = dim3();
    *sharedBytes = 0;
    *stream = 0;
    return 0;
}

/* The first parameter's type keeps a program's own call of hipLaunchKernel from choosing this. */
GPUABI_HOOK(int, hipLaunchKernel, const struct __gpuabi_kernel *kernel, dim3, dim3,
            void **arguments, size_t, void *) {
    return __gpuabi_LaunchConfigured(kernel, arguments, 0);
}

#undef GPUABI_HOOK

#endif

#ifndef GPUABI_LANGUAGE_HIP
#include <cuda_runtime.h>
#endif

#endif
