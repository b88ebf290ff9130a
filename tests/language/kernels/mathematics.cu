#include "expect.h"

#include <cmath>
#include <math_constants.h>
#include <stdint.h>
#include <type_traits>

CASE(math_values) {
    const int n = 3 + tally.zero;
    double *value = tally.values;
#define EVALUATE(name, arguments) *value++ = name arguments;
#define EVALUATE_FOR_FLOAT(name, arguments) *value++ = name##f arguments;
    {
        const double x = 0.375 + tally.zero, y = 2.5 + tally.zero;
        MATH_FUNCTIONS(EVALUATE)
    }
    const float x = 0.375F + tally.zero, y = 2.5F + tally.zero;
    MATH_FUNCTIONS(EVALUATE_FOR_FLOAT)
#undef EVALUATE_FOR_FLOAT
#undef EVALUATE

    int whole = 0;
    double first = 0, second = 0;
    float sine = 0, cosine = 0;
    EXPECT(frexp(double{y}, &whole) == 0.625 && whole == 2);
    EXPECT(remquof(y, x, &whole) == -0.125F && whole % 8 == 7);
    EXPECT(modf(-double{y}, &first) == -0.5 && first == -2);
    sincos(double{x}, &first, &second);
    EXPECT_NEAR(first / second, 0.39362657592563276, 1e-15);
    __sincosf(x, &sine, &cosine);
    EXPECT_NEAR(sine / cosine, __tanf(x), 1e-5);
    EXPECT_NEAR(__expf(__logf(y)) + __exp10f(__log10f(y)) + __powf(2, __log2f(y)), 7.5, 1e-5);
    EXPECT_NEAR(__fdividef(x, y), 0.15, 1e-6);
    EXPECT(isnan(nan("") + x) && isinf(CUDART_INF_F * x) && isfinite(x) && signbit(-x));
}

CASE(special_functions) {
    const double x = 0.375 + tally.zero;
    EXPECT_NEAR(rsqrt(x), 1.6329931618554521, 1e-15);
    EXPECT_NEAR(rsqrtf(x), 1.6329931618554521, 1e-6);
    EXPECT_NEAR(rcbrt(9 * x), 2.0 / 3, 1e-15);
    EXPECT_NEAR(sinpi(x), 0.92387953251128674, 1e-15);
    EXPECT(cospi(4 * x) == 0 && sinpif(8 * x) == 0);
    EXPECT_NEAR(erf(erfinv(x)), x, 1e-14);
    EXPECT_NEAR(erf(erfinv(-2 * x)), -2 * x, 1e-14);
    EXPECT_NEAR(erfc(erfcinv(x * 1e-200)), x * 1e-200, 1e-12);
    EXPECT_NEAR(normcdf(normcdfinv(x)), x, 1e-14);
    EXPECT_NEAR(normcdfinvf(0.975F + tally.zero), 1.959963984540054, 1e-5);
    EXPECT_NEAR(erfcx(80 * x), 0.018795888861416751, 1e-14);
    EXPECT_NEAR(cyl_bessel_i0(8 * x), 4.8807925858650241, 1e-14);
    EXPECT_NEAR(cyl_bessel_i1(8 * x), 3.9533702174026094, 1e-14);
    EXPECT_NEAR(norm3d(2 * x, 3 * x, 6 * x) * rhypot(3 * x, 4 * x), 1.4, 1e-15);
    EXPECT_NEAR(norm4df(x, x, x, x) * rnorm3df(x, 2 * x, 2 * x), 2.0 / 3, 1e-6);
}

#define HAS_TYPE(T, ...) static_assert(std::is_same<decltype(__VA_ARGS__), T>::value, "")

CASE(mixed_math) {
    const int n = 4 + tally.zero;
    const float f = n;
    const double d = n;
    HAS_TYPE(float, sqrt(f));
    HAS_TYPE(float, std::sin(f));
    HAS_TYPE(float, pow(f, f));
    HAS_TYPE(float, abs(f));
    HAS_TYPE(float, max(f, f));
    HAS_TYPE(double, sqrt(n));
    HAS_TYPE(double, std::pow(f, d));
    HAS_TYPE(double, fmax(f, 0.0));
    HAS_TYPE(unsigned, min(n, 3U));
    EXPECT(sqrt(n) == 2 && std::sqrt(9U * n) == 6 && fabs(-n) == 4 && floor(n) == 4);
    EXPECT_NEAR(pow(d, 3.0F) + pow(2, n) + pow(f, 2) + std::pow(d, n), 352, 1e-6);
    EXPECT(fmax(f, 0.0) == 4 && fmin(n, 2.5F) == 2.5 && fmod(9, n) == 1 && copysign(1, -f) == -1);
    EXPECT(fma(f, d, n) == 20 && ldexp(n, 2) == 16 && max(f, 4.5) == 4.5);
    EXPECT(abs(-d / 8) == 0.5 && std::abs(-n * (1LL << 40)) == 1LL << 42 && min(-n, 3U) == 3);
    EXPECT_NEAR(4 * atan2(n, f), M_PI, 1e-15);
#ifndef BUILT_BY_NVCC
    EXPECT(min(uint64_t{7}, static_cast<size_t>(n)) == 4 && max(n, size_t{2}) == 4);
    EXPECT(min(n, 4.5) == 4 && max(-1LL, n) == 4);
#endif
}
