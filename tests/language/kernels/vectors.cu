#include "expect.h"

#include <cuComplex.h>

// These mean something else than HIP's operators do, and must win over them.
namespace as_complex {

template <class Vector>
static __device__ void operator*=(Vector &a, const Vector &b) {
    a = {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

static __device__ double2 operator+(double2 a, double real) {
    return make_double2(a.x + real, a.y);
}

static __device__ double2 operator/(double real, const double2 &a) {
    return make_double2(real * a.x, -real * a.y);
}

static __device__ void check(Tally &tally) {
    double2 z = make_double2(1 + tally.zero, 2);
    z *= make_double2(3, 4);
    EXPECT(z.x == -5 && z.y == 10);
    EXPECT((z + 1).x == -4 && (z + 1).y == 10 && (2 / z).y == -20);
}

} // namespace as_complex

// In the global namespace, these compete with HIP's on equal terms.
static __device__ short2 operator*(short2 a, short2 b) {
    return make_short2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

static __device__ short2 operator+(short2 a, short real) {
    return make_short2(a.x + real, a.y);
}

static __device__ short2 operator-(const short2 &a) {
    return make_short2(a.x, -a.y);
}

template <class Vector>
static __device__ auto operator%=(Vector &a, const Vector &b) -> decltype(a.x + b.y) {
    return a.x = a.y * b.y;
}

CASE(own_operators) {
    as_complex::check(tally);
    short2 z = -(make_short2(1 + tally.zero, 2) * make_short2(3, 4) + 1);
    EXPECT(z.x == -4 && z.y == -10);
    EXPECT((z %= z) == 100);
    static_assert(sizeof(float3) == 12 && alignof(float4) == 16 && alignof(uchar2) == 2, "");
}

CASE(complex_numbers) {
    const cuDoubleComplex a = make_cuDoubleComplex(3 + tally.zero, 4), b = {1, -2};
    const cuDoubleComplex product = cuCmul(a, b);
    EXPECT(cuCreal(product) == 11 && cuCimag(product) == -2);
    EXPECT_NEAR(cuCabs(a), 5, 1e-15);
    EXPECT_NEAR(cuCdiv(product, b).y, 4, 1e-15);
    EXPECT_NEAR(cuCdiv(make_double2(a.x * 1e300, 0), make_double2(0, 1e300)).y, -3, 1e-15);
    EXPECT(cuCfma(a, b, cuConj(a)).y == -6 && cuCsub(cuCadd(a, b), a).y == -2);
    const cuComplex narrow = cuComplexDoubleToFloat(a);
    EXPECT(cuCrealf(cuCmulf(narrow, make_cuComplex(0, 1))) == -4);
}
