// What a kernel's source needs in order to compile to PTX with clang alone.
#pragma once

#include <__clang_cuda_builtin_vars.h>

#define __global__ __attribute__((global))
