// Gives the math functions their names in namespace std. They must all have been declared.
#pragma once

#include "math_names.h"

#define GPUABI_USING(name) using ::name;
#define GPUABI_USING_BOTH(name)                                                                    \
    using ::name;                                                                                  \
    using ::name##f;

namespace std {
GPUABI_UNARY_FUNCTIONS(GPUABI_USING_BOTH)
GPUABI_BINARY_FUNCTIONS(GPUABI_USING_BOTH)
GPUABI_TO_INTEGER(GPUABI_USING_BOTH)
GPUABI_OTHER_FUNCTIONS(GPUABI_USING_BOTH)
GPUABI_TESTS(GPUABI_USING)
using ::abs;
using ::labs;
using ::llabs;
} // namespace std

#undef GPUABI_USING_BOTH
#undef GPUABI_USING
