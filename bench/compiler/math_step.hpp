// The arithmetic of the heaviest kernel, which the host repeats to check it. It is a contraction,
// so rounding errors do not grow from one step to the next.
#pragma once

#include <cmath>

#ifdef __CUDACC__
__host__ __device__
#endif
    static inline double
    mathStep(double x, double seed) {
    return 0.1 * (std::sin(x) + std::exp(-x) + std::log(x + 2) + std::pow(x + 1, 0.3)) +
           std::sqrt(seed + 1);
}
