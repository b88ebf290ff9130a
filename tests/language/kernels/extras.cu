#include "hip_warps.h"

#include <complex>
#include <hip/hip_complex.h>

CASE(hip_warps_of_32) {
    checkHipWarps(tally, t);
}

CASE(hip_atomics) {
    struct Extremes {
        double least, difference, quick;
        float most;
        long sum;
    } &all = *reinterpret_cast<Extremes *>(tally.scratch);
    atomicMin(&all.least, 10.5 - t);
    atomicMax(&all.most, t - 10.5F);
    atomicSub(&all.difference, 0.25);
    unsafeAtomicAdd(&all.quick, 2);
    atomicAdd(&all.sum, -1L * t);
    __syncthreads();
    EXPECT(all.least == -116.5 && all.most == 116.5F && all.difference == -32);
    EXPECT(all.quick == 256 && all.sum == -127 * 64);
}

CASE(hip_operators) {
    const float4 a = make_float4(1 + tally.zero, 2, 3, 4);
    float4 b = 2 * a + a * a - 1;
    EXPECT(b == make_float4(2, 7, 14, 23) && b != a && (-b / 2.0).w == -11.5F);
    b -= a;
    b *= 0.5;
    EXPECT((b++).x == 0.5F && b.z == 6.5F && (12 / a).z == 4);
    EXPECT((~make_int3(1, 2, t) << 1 & 14) == make_int3(12, 10, 14));
    const hipDoubleComplex z = hipCmul(make_hipDoubleComplex(t, 1), make_hipDoubleComplex(3, 4));
    EXPECT(hipCreal(z) == -4 && hipCsqabs(z) == 25);
}

CASE(standard_complex) {
    typedef std::complex<double> Complex;
    const Complex z(3 + tally.zero, 4);
    Complex w = z * std::conj(z) + 2.0 * z - 1.0;
    EXPECT(w == Complex(30, 8) && std::norm(z) == 25);
    w /= z;
    EXPECT_NEAR(w.real(), 4.88, 1e-15);
    EXPECT_NEAR(std::abs(z * 1e300), 5e300, 1e-15);
    EXPECT_NEAR((z * 1e300 / Complex(0, 1e300)).imag(), -3, 1e-15);
    EXPECT_NEAR(std::sqrt(-z).imag(), -2, 1e-15);
    EXPECT_NEAR(std::exp(std::log(z)).imag(), 4, 1e-14);
    EXPECT_NEAR(std::pow(z, 2).imag(), 24, 1e-14);
    EXPECT_NEAR(std::arg(std::polar(2.0, z.real())), 3, 1e-15);
    EXPECT_NEAR((std::sin(z) / std::cos(z)).imag(), std::tan(z).imag(), 1e-14);
    const std::complex<float> narrow(z);
    EXPECT(narrow * narrow == std::complex<float>(-7, 24));
}

// Programs define what some GPU or compiler lacks, and theirs must be what runs.
namespace {
struct Pair {
    int first, second;
};
} // namespace

static __device__ float atomicMin(float *address, float value) {
    return atomicAdd(address, value);
}

template <class T>
static __device__ T __shfl_down(T value, unsigned delta) {
    return {__shfl_down(value.first, delta), __shfl_down(value.second, delta)};
}

static __device__ int rsqrt(int) {
    return 7;
}

CASE(own_definitions) {
    float *const total = reinterpret_cast<float *>(tally.scratch);
    atomicMin(total, 2.0F);
    __syncthreads();
    EXPECT(*total == 128 && rsqrt(t) == 7);
    EXPECT(__shfl_down(Pair{0, t}, 1U).second == (t % 32 < 31 ? t + 1 : t));
}
