// Declares the emulated kernels of tests/compile, which kernels/compiled_suite.cu defines.
#pragma once

#include <cstdint>

struct alignas(16) float4 {
    float x, y, z, w;
};

struct alignas(8) int2 {
    int x, y;
};

struct alignas(4) uchar4 {
    unsigned char x, y, z, w;
};

extern "C" {
extern unsigned coefficients[3];
extern unsigned evaluations;

void countThreads(unsigned *threads);
void countBytes(unsigned *bins, const unsigned char *bytes, int count);
void diffuse(double *next, const double *now, int width, int height, double rate);
void evaluatePolynomial(unsigned *words);
void greet(long long large, double fraction);
void multiplyTiles(float *c, const float *a, const float *b, int rows, int inner, int columns);
void reverseRuns(unsigned *words, int count);
void shadePixels(char gain, float4 tint, float4 *colours, short lift, int2 shift,
                 const uchar4 *pixels);
void stateFacts(std::int64_t *wholes, double *reals);
void sumWords(unsigned long long *sum, const unsigned *words, int count);
void tabulateMath(double *doubles, float *floats, const double *inputs);
}

namespace filters {
template <typename Value, int window>
void movingSum(Value *sums, Value bias, const Value *values, int count);
} // namespace filters
