/* What the kernels of the suite share with the program that runs them. */
#pragma once

/* Each case is X(name, blocks, width of a block, height of a block, whether it is cooperative). */
#define CUDA_CASES(X)                                                                              \
    X(indices, 3, 20, 5, false)                                                                    \
    X(barriers, 2, 96, 1, false)                                                                   \
    X(shuffles, 1, 128, 1, false)                                                                  \
    X(votes, 1, 112, 1, false)                                                                     \
    X(divergence, 1, 32, 4, false)                                                                 \
    X(atomics, 3, 128, 1, false)                                                                   \
    X(integer_intrinsics, 1, 1, 1, false)                                                          \
    X(loads_and_stores, 1, 64, 1, false)                                                           \
    X(math_values, 1, 1, 1, false)                                                                 \
    X(special_functions, 1, 1, 1, false)                                                           \
    X(mixed_math, 1, 1, 1, false)                                                                  \
    X(rounding, RoundingRows / 64, 64, 1, false)                                                   \
    X(own_operators, 1, 1, 1, false)                                                               \
    X(complex_numbers, 1, 1, 1, false)                                                             \
    X(halves, 1, 64, 1, false)                                                                     \
    X(standard_library, 1, 1, 1, false)                                                            \
    X(classes_and_lambdas, 1, 32, 1, false)                                                        \
    X(tiles, 2, 64, 2, false)                                                                      \
    X(wide_tiles, 1, 256, 1, false)                                                                \
    X(coalesced_groups, 1, 128, 1, false)                                                          \
    X(grid, 2, 64, 1, true)

/* nvcc lacks what these use. */
#define EXTRA_CASES(X)                                                                             \
    X(hip_warps_of_32, 1, 128, 1, false)                                                           \
    X(hip_atomics, 1, 128, 1, false)                                                               \
    X(hip_operators, 1, 1, 1, false)                                                               \
    X(standard_complex, 1, 1, 1, false)                                                            \
    X(own_definitions, 1, 64, 1, false)

/* These are in a file of their own, whose warps have the hardware's width. */
#define NATIVE_CASES(X) X(hip_warps, 1, 128, 1, false)

enum { RoundingRows = 1024, RoundingColumns = 120 };

/* The one argument of every case. It starts as zeros, but for the operands. */
typedef struct Tally {
    unsigned threads;
    unsigned failedLine;
    /* A rig cannot run a GPU's code, and only counts the launch's threads. */
    unsigned wasRun;
    /* The compiler cannot know that this is zero, so what depends on it is computed on the device.
     */
    int zero;
    int warpSize;
    /* A case raises this for a check that only some later thread makes, and that thread lowers it.
     */
    int checksOwed;
    unsigned long long scratch[64];
    double values[256];
    double doubles[RoundingRows][3];
    float floats[RoundingRows][3];
    long long integers[RoundingRows];
    double rounded[RoundingRows][RoundingColumns];
} Tally;

/* clang-format off */

/* Each function is X(name, arguments), where x is 0.375, y is 2.5 and n is 3. */
#define MATH_FUNCTIONS(X)                                                                          \
    X(acos, (x)) X(acosh, (y)) X(asin, (x)) X(asinh, (y)) X(atan, (y)) X(atanh, (x))               \
    X(atan2, (x, y)) X(cbrt, (y)) X(ceil, (y)) X(copysign, (x, -y)) X(cos, (y)) X(cosh, (y))       \
    X(erf, (x)) X(erfc, (y)) X(exp, (y)) X(exp10, (x)) X(exp2, (y)) X(expm1, (x)) X(fabs, (-x))    \
    X(fdim, (y, x)) X(floor, (-y)) X(fma, (x, y, y)) X(fmax, (x, y)) X(fmin, (x, y))               \
    X(fmod, (y, x)) X(hypot, (x, y)) X(ilogb, (x)) X(j0, (x)) X(j1, (y)) X(jn, (n, y))             \
    X(jn, (n, 2 * y)) X(ldexp, (x, n)) X(lgamma, (x)) X(llrint, (y)) X(llround, (y)) X(log, (y))   \
    X(log10, (y)) X(log1p, (x)) X(log2, (y)) X(logb, (x)) X(lrint, (-y)) X(lround, (-y))           \
    X(nearbyint, (y)) X(nextafter, (x, y)) X(pow, (y, x)) X(remainder, (y, x)) X(rint, (y))        \
    X(round, (y)) X(scalbln, (x, n)) X(scalbn, (y, -n)) X(sin, (y)) X(sinh, (y)) X(sqrt, (y))      \
    X(tan, (x)) X(tanh, (x)) X(tgamma, (y)) X(trunc, (-y)) X(y0, (y)) X(y1, (x)) X(yn, (n, y))

/* Each is X(intrinsic, arguments, the same in C). a, b and c are floats, x, y and z are doubles,
 * and n is a long long. */
#define ROUNDED_OPERATIONS(X)                                                                      \
    X(__fadd, (a, b), a + b) X(__fsub, (a, b), a - b) X(__fmul, (a, b), a * b)                     \
    X(__fdiv, (a, b), a / b) X(__frcp, (a), 1 / a) X(__fsqrt, (a), sqrtf(a))                       \
    X(__fmaf, (a, b, c), fmaf(a, b, c))                                                            \
    X(__dadd, (x, y), x + y) X(__dsub, (x, y), x - y) X(__dmul, (x, y), x * y)                     \
    X(__ddiv, (x, y), x / y) X(__drcp, (x), 1 / x) X(__dsqrt, (x), sqrt(x))                        \
    X(__fma, (x, y, z), fma(x, y, z))                                                              \
    X(__double2float, (x), (float)x) X(__float2half, (a), __extension__(_Float16)a)                \
    X(__int2float, ((int)n), (float)(int)n) X(__uint2float, ((unsigned)n), (float)(unsigned)n)     \
    X(__ll2float, (n), (float)n) X(__ll2double, (n), (double)n)                                    \
    X(__ull2float, ((unsigned long long)n), (float)(unsigned long long)n)                          \
    X(__ull2double, ((unsigned long long)n), (double)(unsigned long long)n)                        \
    X(__float2int, (a), isnan(a) ? 0 : (int)fmin(fmax(rintf(a), -0x1p31), 0x1p31 - 1))

/* clang-format on */
