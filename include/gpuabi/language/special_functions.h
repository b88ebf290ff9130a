// The math functions that CUDA has and C lacks, such as rsqrt and erfinv. A GPU takes them from its
// vendor's library. Host devices, and host code under gpuabi-cc, use the formulas here.
#pragma once

#include "mathematics.h"

#if defined(GPUABI_TARGET_NVIDIA) || defined(GPUABI_TARGET_AMD)

#define GPUABI_FORMULA(name, ocmlName, ...) GPUABI_IMPORT(name, ocmlName, Real, __VA_ARGS__)
#define GPUABI_EVALUATE(name, library, ...) __gpuabi::library::name(__VA_ARGS__)

#else

#define GPUABI_FORMULA(...)
#define GPUABI_EVALUATE(name, library, ...) __gpuabi::formula::name(__VA_ARGS__)
#define GPUABI_ROUTINE static __host__ __device__ inline

namespace __gpuabi {
namespace formula {

constexpr double pi = 3.14159265358979323846;
constexpr double rootOfPi = 1.77245385090551602730;
constexpr double rootOfTwo = 1.41421356237309504880;

GPUABI_ROUTINE double rsqrt(double x) {
    return 1 / __builtin_sqrt(x);
}

GPUABI_ROUTINE double rcbrt(double x) {
    return 1 / f64::cbrt(x);
}

// The reduction of the argument is exact, so integers and half-integers give exact results.
GPUABI_ROUTINE double sinpi(double x) {
    const double turn = f64::remainder(x, 2);
    return f64::sin(pi * (__builtin_fabs(turn) > 0.5 ? __builtin_copysign(1, turn) - turn : turn));
}

GPUABI_ROUTINE double cospi(double x) {
    return f64::sin(pi * (0.5 - __builtin_fabs(f64::remainder(x, 2))));
}

GPUABI_ROUTINE double normcdf(double x) {
    return f64::erfc(-x / rootOfTwo) / 2;
}

// Where erfc would underflow, this sums the asymptotic series.
GPUABI_ROUTINE double erfcx(double x) {
    if (x < 25) {
        const double square = x * x;
        const double lost = x > -30 ? __builtin_fma(x, x, -square) : 0;
        return f64::exp(square) * (1 + lost) * f64::erfc(x);
    }
    double sum = 1;
    for (int term = 8; term > 0; --term) {
        sum = 1 - sum * (2 * term - 1) / (2 * x * x);
    }
    return sum / rootOfPi / x;
}

// Solves erfc(x) = y for y up to a half, by Newton's method on the logarithm of both sides.
GPUABI_ROUTINE double inverseOfTail(double y) {
    const double logarithm = f64::log(y);
    double x = __builtin_sqrt(-logarithm);
    for (int step = 0; step < 7 && y > 0; ++step) {
        const double scaled = erfcx(x);
        x += (f64::log(scaled) - x * x - logarithm) * scaled * rootOfPi / 2;
    }
    return x;
}

GPUABI_ROUTINE double erfinv(double y) {
    if (__builtin_fabs(y) > 0.5) {
        return __builtin_copysign(inverseOfTail(1 - __builtin_fabs(y)), y);
    }
    double x = y * rootOfPi / 2;
    for (int step = 0; step < 5; ++step) {
        x -= (f64::erf(x) - y) * f64::exp(x * x) * rootOfPi / 2;
    }
    return x;
}

GPUABI_ROUTINE double erfcinv(double y) {
    return y < 0.5 ? inverseOfTail(y) : erfinv(1 - y);
}

GPUABI_ROUTINE double normcdfinv(double y) {
    return -rootOfTwo * erfcinv(2 * y);
}

// The terms of the power series all have one sign, so nothing cancels.
GPUABI_ROUTINE double modifiedBessel(int order, double x) {
    double term = order == 0 ? 1 : x / 2;
    double sum = x == x ? term : x;
    for (double k = 1; __builtin_fabs(term) > 1e-18 * __builtin_fabs(sum); ++k) {
        term *= x * x / (4 * k * (k + order));
        sum += term;
    }
    return sum;
}

GPUABI_ROUTINE double cyl_bessel_i0(double x) {
    return modifiedBessel(0, x);
}

GPUABI_ROUTINE double cyl_bessel_i1(double x) {
    return modifiedBessel(1, x);
}

GPUABI_ROUTINE double rhypot(double x, double y) {
    return 1 / f64::hypot(x, y);
}

GPUABI_ROUTINE double norm3d(double x, double y, double z) {
    return f64::hypot(f64::hypot(x, y), z);
}

GPUABI_ROUTINE double rnorm3d(double x, double y, double z) {
    return 1 / norm3d(x, y, z);
}

GPUABI_ROUTINE double norm4d(double x, double y, double z, double w) {
    return f64::hypot(f64::hypot(x, y), f64::hypot(z, w));
}

GPUABI_ROUTINE double rnorm4d(double x, double y, double z, double w) {
    return 1 / norm4d(x, y, z, w);
}

} // namespace formula
} // namespace __gpuabi

#undef GPUABI_ROUTINE

#endif

// These are replaceable also because newer C libraries have some of them.
#define GPUABI_SPECIAL(name, ocmlName)                                                             \
    GPUABI_FORMULA(name, ocmlName, Real)                                                           \
    GPUABI_REPLACEABLE GPUABI_ANYWHERE double name(double x) {                                     \
        return GPUABI_EVALUATE(name, f64, x);                                                      \
    }                                                                                              \
    GPUABI_REPLACEABLE GPUABI_ANYWHERE float name##f(float x) {                                    \
        return GPUABI_EVALUATE(name, f32, x);                                                      \
    }                                                                                              \
    template <class T>                                                                             \
    GPUABI_ANYWHERE __gpuabi::If<__gpuabi::IsAmong<T, float>::value, T> name(T x) {                \
        return name##f(x);                                                                         \
    }

GPUABI_SPECIAL(cospi, cospi)
GPUABI_SPECIAL(cyl_bessel_i0, i0)
GPUABI_SPECIAL(cyl_bessel_i1, i1)
GPUABI_SPECIAL(erfcinv, erfcinv)
GPUABI_SPECIAL(erfcx, erfcx)
GPUABI_SPECIAL(erfinv, erfinv)
GPUABI_SPECIAL(normcdf, ncdf)
GPUABI_SPECIAL(normcdfinv, ncdfinv)
GPUABI_SPECIAL(rcbrt, rcbrt)
GPUABI_SPECIAL(rsqrt, rsqrt)
GPUABI_SPECIAL(sinpi, sinpi)

#define GPUABI_TWO(T) T x, T y
#define GPUABI_THREE(T) T x, T y, T z
#define GPUABI_FOUR(T) T x, T y, T z, T w
#define GPUABI_LENGTH(name, ocmlName, parameters)                                                  \
    GPUABI_FORMULA(name, ocmlName, parameters(Real))                                               \
    GPUABI_REPLACEABLE GPUABI_DEVICE double name(parameters(double)) {                             \
        return GPUABI_EVALUATE(name, f64, parameters());                                           \
    }                                                                                              \
    GPUABI_REPLACEABLE GPUABI_DEVICE float name##f(parameters(float)) {                            \
        return GPUABI_EVALUATE(name, f32, parameters());                                           \
    }

GPUABI_LENGTH(rhypot, rhypot, GPUABI_TWO)
GPUABI_LENGTH(norm3d, len3, GPUABI_THREE)
GPUABI_LENGTH(rnorm3d, rlen3, GPUABI_THREE)
GPUABI_LENGTH(norm4d, len4, GPUABI_FOUR)
GPUABI_LENGTH(rnorm4d, rlen4, GPUABI_FOUR)

#define GPUABI_SINCOSPI(name, T)                                                                   \
    GPUABI_REPLACEABLE GPUABI_ANYWHERE void name(T x, T *sine, T *cosine) {                        \
        *sine = sinpi(x);                                                                          \
        *cosine = cospi(x);                                                                        \
    }

GPUABI_SINCOSPI(sincospi, double)
GPUABI_SINCOSPI(sincospi, float)
GPUABI_SINCOSPI(sincospif, float)

#ifdef GPUABI_TARGET_AMD
// OCML has Bessel's functions only of the first two orders. The recurrence gives the others.
namespace __gpuabi {
namespace f64 {

GPUABI_DEVICE double upwards(int order, double x, double zeroth, double first) {
    for (int k = 1; k < order && !__builtin_isinf(first); ++k) {
        const double next = 2 * k / x * first - zeroth;
        zeroth = first;
        first = next;
    }
    return order < 0 ? __builtin_nan("") : order == 0 ? zeroth : first;
}

GPUABI_DEVICE double yn(int order, double x) {
    return upwards(order, x, y0(x), y1(x));
}

// Above the argument the recurrence is stable only downwards, so it gives the ratios of successive
// orders from there.
GPUABI_DEVICE double jn(int order, double x) {
    if (order < 2 || !(fabs(x) < order)) {
        return upwards(order, x, j0(x), j1(x));
    }
    const int stable = static_cast<int>(fabs(x));
    double ratio = 0;
    double product = 1;
    for (int k = order + 20 + static_cast<int>(sqrt(40.0 * order)); k > stable; --k) {
        ratio = x / (2 * k - x * ratio);
        product *= k <= order ? ratio : 1;
    }
    return product * upwards(stable, x, j0(x), j1(x));
}

} // namespace f64
namespace f32 {
using f64::jn;
using f64::yn;
} // namespace f32
} // namespace __gpuabi
#else
GPUABI_IMPORT(jn, , Real, int, Real)
GPUABI_IMPORT(yn, , Real, int, Real)
#endif

#define GPUABI_BESSEL(name)                                                                        \
    GPUABI_DEVICE double name(int order, double x) {                                               \
        return __gpuabi::f64::name(order, x);                                                      \
    }                                                                                              \
    GPUABI_DEVICE float name##f(int order, float x) {                                              \
        return __gpuabi::f32::name(order, x);                                                      \
    }

GPUABI_BESSEL(jn)
GPUABI_BESSEL(yn)

#undef GPUABI_BESSEL
#undef GPUABI_SINCOSPI
#undef GPUABI_LENGTH
#undef GPUABI_FOUR
#undef GPUABI_THREE
#undef GPUABI_TWO
#undef GPUABI_SPECIAL
#undef GPUABI_EVALUATE
#undef GPUABI_FORMULA
