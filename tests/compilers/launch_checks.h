/* What files of plain C and C++ share with the file that holds the kernels. */
#pragma once

#include <gpuabi.h>

GPUABI_BEGIN_DECLS

/* A <<<>>> launch with more threads in a block than any GPU allows. */
void launchTooLarge(void);

/* The vendors and their versions differ on the code for that. */
static inline int isShapeError(gpuError_t code) {
    return code == gpuErrorInvalidConfiguration || code == gpuErrorInvalidValue;
}

GPUABI_END_DECLS
