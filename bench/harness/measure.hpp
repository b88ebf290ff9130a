// Building blocks for the sides of a comparison.
#pragma once

#include "pattern.hpp"
#include "timing.hpp"

#include <stdexcept>
#include <string>

namespace gpuabi::bench {

/// The mean time of `call(0)` to `call(count - 1)`. A template, so that only the call is timed.
template <typename Call>
double secondsPerCall(int count, const Call &call) {
    const cli::Stopwatch stopwatch;
    for (int index = 0; index < count; ++index) {
        call(index);
    }
    return stopwatch.seconds() / count;
}

/// The speed of a wrong copy is not worth reporting, so this throws.
inline void requireIntact(const cli::Pattern &pattern, const void *target) {
    if (const auto offset = pattern.firstMismatchIn(target)) {
        throw std::runtime_error("a copy left wrong data at byte " + std::to_string(*offset));
    }
}

} // namespace gpuabi::bench
