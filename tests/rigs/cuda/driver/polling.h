#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace rig::cuda {

// For what may come about without a call of this driver, so that nothing could wake the waiter.
template <typename Condition>
void pollUntil(Condition isMet) {
    using std::chrono::microseconds;
    for (microseconds pause{10}; !isMet(); pause = std::min(pause * 2, microseconds{500})) {
        std::this_thread::sleep_for(pause);
    }
}

} // namespace rig::cuda
