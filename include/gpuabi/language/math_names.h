// The names of the math functions, by their parameters. Each list calls X with a name.
#pragma once

// clang-format off

// Every target has an instruction for these.
#define GPUABI_UNARY_INSTRUCTIONS(X) X(ceil) X(fabs) X(floor) X(nearbyint) X(rint) X(sqrt) X(trunc)
#define GPUABI_BINARY_INSTRUCTIONS(X) X(copysign) X(fmax) X(fmin)

// For float, these have a quick form such as __sinf.
#define GPUABI_APPROXIMATED(X) X(cos) X(exp) X(log) X(log10) X(log2) X(sin) X(tan)

#define GPUABI_UNARY_CALLS(X)                                                                      \
    X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(cosh) X(erf) X(erfc) X(exp2)      \
    X(expm1) X(lgamma) X(log1p) X(logb) X(round) X(sinh) X(tanh) X(tgamma)
#define GPUABI_BINARY_CALLS(X) X(atan2) X(fdim) X(fmod) X(hypot) X(nextafter) X(remainder)

#define GPUABI_UNARY_FUNCTIONS(X)                                                                  \
    GPUABI_UNARY_INSTRUCTIONS(X) GPUABI_APPROXIMATED(X) GPUABI_UNARY_CALLS(X)
#define GPUABI_BINARY_FUNCTIONS(X) GPUABI_BINARY_INSTRUCTIONS(X) GPUABI_BINARY_CALLS(X) X(pow)
#define GPUABI_TO_INTEGER(X) X(ilogb) X(llrint) X(llround) X(lrint) X(lround)
#define GPUABI_OTHER_FUNCTIONS(X)                                                                  \
    X(fma) X(frexp) X(ldexp) X(modf) X(nan) X(remquo) X(scalbln) X(scalbn)
#define GPUABI_TESTS(X) X(isfinite) X(isinf) X(isnan) X(signbit)

// clang-format on
