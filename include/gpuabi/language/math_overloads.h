// Lets the math functions take integers and mixed arguments, as they do in C++.
#pragma once

#include "math_names.h"
#include "traits.h"

#ifndef __CUDACC_RTC__
#include "special_functions.h"
#endif

// These have the same form as the templates of <cmath>, so that only the caller's side decides
// between the two.
#define GPUABI_OF_INTEGER(name)                                                                    \
    template <class T>                                                                             \
    GPUABI_DEVICE __gpuabi::If<__gpuabi::IsInteger<T>::value, decltype(name(0.0))> name(T x) {     \
        return name(static_cast<double>(x));                                                       \
    }
#define GPUABI_OF_MIXED(name)                                                                      \
    template <class A, class B>                                                                    \
    GPUABI_DEVICE __gpuabi::IfNumbers<A, B, double> name(A x, B y) {                               \
        return name(static_cast<double>(x), static_cast<double>(y));                               \
    }
#define GPUABI_SCALING(name, Exponent)                                                             \
    template <class T>                                                                             \
    GPUABI_DEVICE __gpuabi::If<__gpuabi::IsInteger<T>::value, double> name(T x, Exponent y) {      \
        return name(static_cast<double>(x), y);                                                    \
    }

GPUABI_UNARY_FUNCTIONS(GPUABI_OF_INTEGER)
GPUABI_TO_INTEGER(GPUABI_OF_INTEGER)
GPUABI_TESTS(GPUABI_OF_INTEGER)
GPUABI_OF_INTEGER(exp10)
GPUABI_OF_INTEGER(rsqrt)
GPUABI_BINARY_FUNCTIONS(GPUABI_OF_MIXED)
GPUABI_SCALING(frexp, int *)
GPUABI_SCALING(ldexp, int)
GPUABI_SCALING(scalbn, int)

template <class A, class B, class C>
GPUABI_DEVICE __gpuabi::IfNumbers<A, B, __gpuabi::IfNumbers<C, C, double>> fma(A x, B y, C z) {
    return fma(static_cast<double>(x), static_cast<double>(y), static_cast<double>(z));
}

// These take what the overloads for each type do not, such as an int with a size_t. The empty pack
// makes a program's own template the better match.
#define GPUABI_MIXED_EXTREME(name)                                                                 \
    template <class A, class B, class... None>                                                     \
    GPUABI_ANYWHERE __gpuabi::If<sizeof...(None) == 0 && !__gpuabi::IsAmong<A, B>::value,          \
                                 __gpuabi::IfNumbers<A, B, decltype(A() + B())>>                   \
    name(A x, B y, None...) {                                                                      \
        return name(static_cast<decltype(x + y)>(x), static_cast<decltype(x + y)>(y));             \
    }

GPUABI_MIXED_EXTREME(min)
GPUABI_MIXED_EXTREME(max)

#undef GPUABI_MIXED_EXTREME
#undef GPUABI_SCALING
#undef GPUABI_OF_MIXED
#undef GPUABI_OF_INTEGER
