// Each kernel runs in one thread.
#ifdef WITH_HEADERS
#include <assert.h>
#include <cmath>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <memory>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#endif

#include "expect.cu"

#if GPUABI_HOST_DEVICE != 1 || !defined(GPUABI_TARGET_HOST) || __CUDA_ARCH__ != 700 ||             \
    defined(__HIP_DEVICE_COMPILE__)
#error "the macros are not those of a host device"
#endif

#define LAYOUT(Type, size, alignment)                                                              \
    static_assert(sizeof(Type) == size && alignof(Type) == alignment, #Type)
LAYOUT(char1, 1, 1);
LAYOUT(char2, 2, 2);
LAYOUT(uchar3, 3, 1);
LAYOUT(uchar4, 4, 4);
LAYOUT(short2, 4, 4);
LAYOUT(ushort3, 6, 2);
LAYOUT(short4, 8, 8);
LAYOUT(int2, 8, 8);
LAYOUT(uint3, 12, 4);
LAYOUT(float3, 12, 4);
LAYOUT(float4, 16, 16);
LAYOUT(long2, 16, 16);
LAYOUT(double2, 16, 16);
LAYOUT(double3, 24, 8);
LAYOUT(double4, 32, 16);
LAYOUT(ulonglong4, 32, 16);
LAYOUT(dim3, 12, 4);
static_assert(sizeof(sqrt(1.F)) == 4 && sizeof(sqrt(1)) == 8 && sizeof(pow(1.F, 2)) == 4 &&
                  sizeof(fmax(1.F, 2.F)) == 4 && sizeof(rsqrt(1.F)) == 4 && sizeof(abs(1.F)) == 4 &&
                  sizeof(min(1.F, 2.0)) == 8 && sizeof(fma(1.F, 1.F, 1.F)) == 4,
              "floats stay floats");

// Keeps the compiler from working the answers out.
template <class Type>
__device__ __forceinline__ Type unknown(Type value) {
    volatile Type hidden = value;
    return hidden;
}

__host__ __device__ bool isNear(double value, double expected) {
    return fabs(value - expected) < 1e-6;
}

KERNEL mathematics() {
    const float two = unknown(2.F);
    const float notANumber = nanf("");
    float sine, cosine;
    sincosf(two, &sine, &cosine);
    EXPECT(isNear(sine, 0.9092974) && isNear(cosine, -0.4161468));
    __sincosf(-two, &sine, &cosine);
    EXPECT(isNear(sine, -0.9092974) && isNear(__cosf(two), cosine));
    sincospif(two / 12, &sine, &cosine);
    EXPECT(isNear(sine, 0.5) && isNear(cosine, 0.8660254));
    EXPECT(sinpi(two) == 0 && cospi(2.5) == 0 && sinpif(-0.5F) == -1 &&
           isNear(sinpi(0.75), 0.7071068));
    EXPECT(rsqrtf(two * two) == 0.5F && rsqrt(16) == 0.25 && isNear(rcbrt(8.0), 0.5));
    EXPECT(isNear(__expf(two), 7.389056) && isNear(__logf(two), 0.6931472) && __powf(two, 3) == 8);
    EXPECT(isNear(normcdf(1.0), 0.8413447) && isNear(norm3df(two, 3, 6), 7) && rhypot(3, 4) == 0.2);
    EXPECT(abs(-two / 4) == 0.5F && abs(-(1LL << 40)) == 1LL << 40 && abs(-3) == 3);
    EXPECT(min(notANumber, two) == 2 && max(two, notANumber) == 2 && min(-1, 1U) == 1 &&
           max(-1, 1) == 1);
    EXPECT(isnan(notANumber) && isinf(two / 0) && isfinite(two) && signbit(-two));
    EXPECT(__saturatef(two) == 1 && __saturatef(-two) == 0 && __saturatef(notANumber) == 0);
    EXPECT(__fdividef(1, two) == 0.5F && pow(two, 3) == 8 && ldexp(two, 2) == 8);
    EXPECT(make_float4(1, 2, 3, 4).w == 4 && make_char2(-1, 2).x == -1 && dim3(7).z == 1);
}

KERNEL bits() {
    const unsigned word = unknown(0x80F00010U);
    EXPECT(__popc(word) == 6 && __popcll(~0ULL) == 64 && __ffs(word) == 5 && __ffs(0) == 0);
    EXPECT(__clz(word) == 0 && __clz(unknown(0)) == 32 && __clzll(1) == 63 &&
           __ffsll(1LL << 40) == 41);
    EXPECT(__brev(word) == 0x08000F01 && __brevll(6) == 3ULL << 61);
    EXPECT(__byte_perm(0x33221100, 0x77665544, 0x0725) == 0x00772255);
    EXPECT(__funnelshift_l(word, 1, 36) == 0x18 && __funnelshift_r(word, 1, 4) == 0x180F0001);
    EXPECT(__mul24(0x01FFFFFF, 5) == -5 && __umul24(0x01000003, 5) == 15);
    EXPECT(__umulhi(word, 16) == 8 && __mulhi(-1, 1) == -1 && __umul64hi(1ULL << 63, 8) == 4);
    EXPECT(__mul64hi(-2, 3) == -1 && __sad(-2, 3, 1) == 6 && __usad(2, 7, 1) == 6);
    EXPECT(__float_as_int(1) == 0x3F800000 && __uint_as_float(0xC0000000) == -2 &&
           __ldg(&word) == word);
    EXPECT(__double2hiint(1) == 0x3FF00000 && __hiloint2double(0x40000000, 0) == 2);
    EXPECT(__longlong_as_double(__double_as_longlong(0.1)) == 0.1);
}

KERNEL rounding() {
    const float half = unknown(2.5F);
    EXPECT(__float2int_rn(half) == 2 && __float2int_ru(half) == 3 && __float2int_rd(-half) == -3);
    EXPECT(__float2int_rz(half * 1e20F) == 0x7FFFFFFF && __float2uint_rz(-half) == 0);
    EXPECT(__float2int_rn(nanf("")) == 0 && __double2ll_rn(-1e30) == -0x7FFFFFFFFFFFFFFF - 1);
    EXPECT(__double2ull_ru(1e30) == ~0ULL && __int2float_rn(16777217) == 16777216);
    const float above = unknown(1 + 1.F / 8192);
    const float below = unknown(1 - 1.F / 8192);
    EXPECT(__fmul_rn(above, below) - 1 == 0 && __fadd_rn(above * below, -1) == 0);
    EXPECT(__fmaf_rn(above, below, -1) < 0 && __drcp_rn(4) == 0.25 && __dsqrt_rn(9) == 3);
}

KERNEL castsSaturate() {
    const float huge = unknown(1e20F);
    const double notANumber = unknown(nan(""));
    EXPECT(int(huge) == 0x7FFFFFFF && int(-huge) == -0x7FFFFFFF - 1 && int(notANumber) == 0);
    EXPECT(unsigned(huge) == ~0U && unsigned(-huge) == 0 && unsigned(notANumber) == 0);
    EXPECT((long long)huge == 0x7FFFFFFFFFFFFFFF && (unsigned long long)huge == ~0ULL);
    EXPECT(int(unknown(-2147483647.5)) == -0x7FFFFFFF && unsigned(unknown(4e9F)) == 4000000000U);
    EXPECT(int(unknown(-1.9F)) == -1 && unsigned(unknown(-0.5)) == 0 && short(unknown(-3.5)) == -3);
}

KERNEL divisionsDoNotTrap() {
    const int zero = unknown(0), least = unknown(-0x7FFFFFFF - 1);
    EXPECT(7 / zero == -1 && 7U % zero == ~0U && 7LL / zero == -1);
    EXPECT(least / (zero - 1) == least && least % (zero - 1) == 0 && -7 / (zero + 2) == -3);
}

KERNEL longShiftsLeaveNoBits() {
    const int width = unknown(32);
    EXPECT((1U << width) - 1 == ~0U && ~0U >> width == 0 && -8 >> width == -1);
    EXPECT(1ULL << 2 * width == 0 && 1U << (width - 1) == 0x80000000 && -8 >> width / 16 == -2);
}

KERNEL atomicsGiveTheOldValue() {
    unsigned word = 12;
    EXPECT(atomicAnd(&word, 6) == 12 && atomicOr(&word, 3) == 4 && atomicXor(&word, 5) == 7);
    EXPECT(atomicInc(&word, 3) == 2 && atomicInc(&word, 3) == 3 && word == 0);
    EXPECT(atomicDec(&word, 5) == 0 && atomicDec(&word, 5) == 5 && atomicDec(&word, 2) == 4);
    EXPECT(atomicCAS(&word, 1, 9) == 2 && atomicCAS(&word, 2, 9) == 2 && word == 9);
    EXPECT(atomicMax(&word, ~0U) == 9 && atomicMin_system(&word, 1) == ~0U && word == 1);
    float real = nanf("");
    EXPECT(isnan(atomicAdd(&real, 1)) && isnan(atomicExch(&real, 2)) && real == 2);
}

struct Shape {
    __device__ virtual ~Shape() {}
    __device__ virtual int corners() const = 0;
};

struct Square : Shape {
    __device__ int corners() const override { return 4; }
};

KERNEL services() {
    const Shape *shape = unknown<Shape *>(new Square);
    EXPECT(shape->corners() == 4);
    delete shape;
    char *text = static_cast<char *>(memset(unknown(malloc(4)), 'a', 4));
    EXPECT(text[3] == 'a');
    free(text);
    const long long start = clock64();
    __nanosleep(1000);
    EXPECT(clock64() > start && clock() > start);
    assert(start > 0);
    asm volatile("" ::: "memory");
}
