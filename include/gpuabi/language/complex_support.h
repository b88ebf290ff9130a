// The product and the quotient of complex numbers, which Clang calls for C's complex types and so
// for std::complex. They treat infinities as Annex G of the C standard asks.
#pragma once

#include "mathematics.h"

namespace __gpuabi {

// If a number is infinite, this replaces it with a finite one that has the same direction.
template <class T>
GPUABI_DEVICE bool takeDirection(T &real, T &imaginary) {
    if (!::isinf(real) && !::isinf(imaginary)) {
        return false;
    }
    real = ::copysign(T(::isinf(real)), real);
    imaginary = ::copysign(T(::isinf(imaginary)), imaginary);
    return true;
}

template <class T>
GPUABI_DEVICE T zeroIfNan(T x) {
    return ::isnan(x) ? T(0) : x;
}

template <class Complex, class T>
GPUABI_DEVICE Complex complexProduct(T a, T b, T c, T d) {
    T real = a * c - b * d;
    T imaginary = a * d + b * c;
    if (::isnan(real) && ::isnan(imaginary) && (takeDirection(a, b) | takeDirection(c, d))) {
        a = zeroIfNan(a), b = zeroIfNan(b), c = zeroIfNan(c), d = zeroIfNan(d);
        real = T(__builtin_inf()) * (a * c - b * d);
        imaginary = T(__builtin_inf()) * (a * d + b * c);
    }
    return Complex{real, imaginary};
}

// The divisor is scaled by a power of two, so that its square neither overflows nor underflows.
template <class Complex, class T>
GPUABI_DEVICE Complex complexQuotient(T a, T b, T c, T d) {
    const T largest = ::fmax(::fabs(c), ::fabs(d));
    const int exponent = largest != 0 && ::isfinite(largest) ? ::ilogb(largest) : 0;
    c = ::ldexp(c, -exponent);
    d = ::ldexp(d, -exponent);
    const T square = c * c + d * d;
    const T real = ::ldexp((a * c + b * d) / square, -exponent);
    const T imaginary = ::ldexp((b * c - a * d) / square, -exponent);
    if (!::isnan(real) || !::isnan(imaginary)) {
        return Complex{real, imaginary};
    }
    if (square == 0) {
        return Complex{a / c, b / c};
    }
    const T factor = takeDirection(a, b) ? T(__builtin_inf()) : takeDirection(c, d) ? T(0) : real;
    return Complex{factor * (a * c + b * d), factor * (b * c - a * d)};
}

} // namespace __gpuabi

#define GPUABI_COMPLEX_SUPPORT(name, T, operation)                                                 \
    extern "C" __device__ inline T _Complex name(T a, T b, T c, T d) {                             \
        return __gpuabi::operation<T _Complex>(a, b, c, d);                                        \
    }

GPUABI_COMPLEX_SUPPORT(__mulsc3, float, complexProduct)
GPUABI_COMPLEX_SUPPORT(__muldc3, double, complexProduct)
GPUABI_COMPLEX_SUPPORT(__divsc3, float, complexQuotient)
GPUABI_COMPLEX_SUPPORT(__divdc3, double, complexQuotient)

#undef GPUABI_COMPLEX_SUPPORT
