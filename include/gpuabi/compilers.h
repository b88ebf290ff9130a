/* For files that nvcc or hipcc compiles: what only the vendor's runtime can know. */
#ifndef GPUABI_COMPILERS_H
#define GPUABI_COMPILERS_H

#include "native.h"

#endif
