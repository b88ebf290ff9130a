#include "references.h"

#include "support.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdint.h>

/* A rounded operation is checked on zeros, infinities and the extremes, on operands that nearly
 * cancel, and on random ones, whose results may overflow or underflow. */
static double operand(uint64_t *state, int row, int column, int mostExponent, double least) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    const uint64_t noise = *state ^ *state >> 29;
    const double sign = noise & 1 ? -1 : 1;
    const double fraction = sign * (1 + ldexp((double)(noise >> 12), -52));
    const double special[] = {0, 1, INFINITY, least, ldexp(1.75, mostExponent), NAN};
    const int count = COUNT_OF(special);
    if (row < count * count * count) {
        return sign * special[(column == 0   ? row
                               : column == 1 ? row / count
                                             : row / count / count) %
                              count];
    }
    const int spread = row % 3 == 0 ? mostExponent + 20 : row % 3 == 1 ? 30 : 1;
    const double value = ldexp(fraction, (int)((noise >> 1 & 0xFFF) % (2UL * spread)) - spread);
    return row % 12 == 2 ? rint(value) : value;
}

void chooseOperands(Tally *tally) {
    uint64_t state = 1;
    for (int row = 0; row < RoundingRows; ++row) {
        for (int column = 0; column < 3; ++column) {
            tally->doubles[row][column] =
                operand(&state, row, column, DBL_MAX_EXP - 1, DBL_TRUE_MIN);
            tally->floats[row][column] =
                (float)operand(&state, row, column, FLT_MAX_EXP - 1, FLT_TRUE_MIN);
        }
        if (row % 12 == 5) {
            tally->doubles[row][2] = -tally->doubles[row][0] * tally->doubles[row][1];
            tally->floats[row][2] = -tally->floats[row][0] * tally->floats[row][1];
        }
        tally->integers[row] = row < 64 ? (long long)(~0ULL >> row) : (long long)state >> row % 40;
    }
}

static void checkRounded(const char *name, int row, double got, double wanted) {
    if (isnan(got) ? !isnan(wanted) : got != wanted || signbit(got) != signbit(wanted)) {
        FAIL("%s gives %a and not %a, in row %d", name, got, wanted, row);
    }
}

/* The operands are volatile, so that each operation happens while its rounding is set. */
void checkRounding(const Tally *tally) {
    for (int row = 0; row < RoundingRows; ++row) {
        const float *floats = tally->floats[row];
        const double *doubles = tally->doubles[row];
        const volatile float a = floats[0], b = floats[1], c = floats[2];
        const volatile double x = doubles[0], y = doubles[1], z = doubles[2];
        const volatile long long n = tally->integers[row];
        const double *got = tally->rounded[row];
        volatile double wanted = 0;
#define CHECK_MODE(name, mode, same)                                                               \
    fesetround(mode);                                                                              \
    wanted = (same);                                                                               \
    fesetround(FE_TONEAREST);                                                                      \
    checkRounded(name, row, *got++, wanted);
#define CHECK_MODES(name, arguments, same)                                                         \
    CHECK_MODE(#name "_rn", FE_TONEAREST, same)                                                    \
    CHECK_MODE(#name "_rz", FE_TOWARDZERO, same)                                                   \
    CHECK_MODE(#name "_ru", FE_UPWARD, same)                                                       \
    CHECK_MODE(#name "_rd", FE_DOWNWARD, same)
        ROUNDED_OPERATIONS(CHECK_MODES)
    }
}

static void checkValue(const char *call, double got, double wanted, double tolerance) {
    if (!(fabs(got - wanted) <= tolerance * fabs(wanted))) {
        FAIL("%s gives %.17g and not %.17g", call, got, wanted);
    }
}

void checkMathValues(const Tally *tally) {
    const double x = 0.375;
    const double y = 2.5;
    const int n = 3;
    const double *got = tally->values;
#define CHECK_DOUBLE(name, arguments)                                                              \
    checkValue(#name #arguments, *got++, name arguments, 16 * DBL_EPSILON);
#define CHECK_FLOAT(name, arguments)                                                               \
    checkValue(#name "f" #arguments, *got++, name arguments, 16 * FLT_EPSILON);
    MATH_FUNCTIONS(CHECK_DOUBLE)
    MATH_FUNCTIONS(CHECK_FLOAT)
}
