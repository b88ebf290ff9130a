/* A libamdhip64.so.7 for the loader to find. None of HIP 7's code is here: HIP 6 does the work.
 *
 * Of HIP 7 it has the name, the version, the exports and the rule for the last error.
 * GPUABI_RIG_HIP_VERSION makes it report another version. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))

enum { hipSuccess = 0, hipErrorNotReady = 600, version7 = 70000000 };

/* No call passes more than six words in registers and eight on the stack, and a callee ignores the
 * words that it does not expect. So one signature serves them all, and nothing here repeats what
 * the library believes about them. */
typedef uintptr_t Word;
#define PARAMETERS                                                                                 \
    Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k,        \
        Word l, Word m, Word n
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n
typedef int (*Call)(PARAMETERS);

static void *hip6;
static _Thread_local int lastError;

/* Linking it would let dlsym find all of its exports through this library. */
__attribute__((constructor)) static void openHip6(void) {
    hip6 = dlopen(HIP6_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (hip6 == NULL) {
        fprintf(stderr, "rig: %s\n", dlerror());
        _Exit(EXIT_FAILURE);
    }
}

/* Before version 7, every result replaced the last error. */
static int remember(int result) {
    if (result != hipSuccess && result != hipErrorNotReady) {
        lastError = result;
    }
    return result;
}

EXPORTED int hipGetLastError(void) {
    const int error = lastError;
    lastError = hipSuccess;
    return error;
}

EXPORTED int hipRuntimeGetVersion(int *version) {
    const char *other = getenv("GPUABI_RIG_HIP_VERSION");
    *version = other != NULL ? (int)strtol(other, NULL, 10) : version7;
    return hipSuccess;
}

EXPORTED const char *hipGetErrorName(int result) {
    const char *(*call)(int) = dlsym(hip6, __func__);
    return call(result);
}

EXPORTED int hipGetStreamDeviceId(void *stream) {
    int (*call)(void *) = dlsym(hip6, __func__);
    return call(stream);
}

#define FORWARD(name)                                                                              \
    EXPORTED int name(PARAMETERS) {                                                                \
        return remember(((Call)dlsym(hip6, #name))(ARGUMENTS));                                    \
    }
#include "exports.inc"
