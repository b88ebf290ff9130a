/* The results that the C library and the CPU give, for the cases that do not check themselves. */
#pragma once

#include "kernels/cases.h"

void chooseOperands(Tally *tally);
void checkRounding(const Tally *tally);
void checkMathValues(const Tally *tally);
