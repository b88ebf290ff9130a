// Stands in for <cmath> in kernels that are compiled at run time.
#pragma once

#include <gpuabi/language/std_math.h>
#include <math.h>
