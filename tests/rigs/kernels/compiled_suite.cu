// Builds the kernels of tests/compile for the CPU, so that the rigs can emulate them.
#include "emulation/suite_kernels.h"

#include <math.h>
#include <stdio.h>

#pragma clang fp contract(off)

namespace {

// Threads take turns only at a barrier.
template <typename Value>
void atomicAdd(Value *sum, Value addend) {
    *sum += addend;
}

float4 make_float4(float x, float y, float z, float w) {
    return {x, y, z, w};
}

double rsqrt(double x) {
    return 1 / sqrt(x);
}

float rsqrtf(float x) {
    return 1 / sqrtf(x);
}

} // namespace

#include "../../compile/kernels/globals.cu"
#include "../../compile/kernels/headers.cu"
#include "../../compile/kernels/histogram.cu"
#include "../../compile/kernels/math.cu"
#include "../../compile/kernels/printing.cu"
#include "../../compile/kernels/product.cu"
#include "../../compile/kernels/reduction.cu"
#include "../../compile/kernels/stencil.cu"
#include "../../compile/kernels/template.cu"
#include "../../compile/kernels/vectors.cu"

// This stands in for each case of tests/language, whose argument starts with such a count.
void countThreads(unsigned *threads) {
    ++*threads;
}

template void filters::movingSum<unsigned char, 3>(unsigned char *, unsigned char,
                                                   const unsigned char *, int);
template void filters::movingSum<double, 5>(double *, double, const double *, int);

// Dynamic shared memory is as large as a launch may ask for, whatever it did ask for.
extern "C" {
__attribute__((section("emulated_shared"))) unsigned stagedRun[48 * 1024 / sizeof(unsigned)];
}
#undef __shared__
#define __shared__
#include "../../compile/kernels/dynamic_shared.cu"
