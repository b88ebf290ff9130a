/* How the suite starts a case. Each way to build the kernels has its own definition. */
#pragma once

#include "kernels/cases.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Kernel {
    const char *label;
    unsigned blocks, width, height;
    bool isCooperative;
    bool isNative;
} Kernel;

/* Queues the kernel on the current device's null stream, and returns the error code. */
int launchCase(const Kernel *kernel, Tally *tally);

/* Tells whether the kernel is one that this build cannot have. */
bool lacksCase(const Kernel *kernel);

#ifdef __cplusplus
}
#endif
