#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace gpuabi {

// For what a GPU or another process does without waking us. The pause grows, so a long wait costs
// little.
template <class Condition>
void pollUntil(Condition holds) {
    using Clock = std::chrono::steady_clock;
    constexpr std::chrono::microseconds longestPause{500};
    for (const Clock::time_point start = Clock::now(); !holds();) {
        std::this_thread::sleep_for(
            std::min<Clock::duration>((Clock::now() - start) / 8, longestPause));
    }
}

} // namespace gpuabi
