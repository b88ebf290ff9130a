// All of the cases that have warps of 32 lanes. One file keeps the compiles few.
#include "atomics.cu"
#include "groups.cu"
#include "halves.cu"
#include "intrinsics.cu"
#include "library.cu"
#include "mathematics.cu"
#include "threads.cu"
#include "vectors.cu"
#include "warps.cu"

#ifndef BUILT_BY_NVCC
#include "extras.cu"
#endif
