// Decides which lanes of a warp may go on, and gives them the results of their warp operations.
#pragma once

#include "support/host_code.hpp"

#include <chrono>
#include <cstring>

namespace gpuabi::host {

// Returns how many elements from `first` on, and before `end`, equal the one at `first`.
inline unsigned runLength(const host_code::Row &row, unsigned first, unsigned end) {
    if (std::memcmp(&row[first], &row[first + 1], (end - first - 1) * sizeof row[0]) == 0) {
        return end - first;
    }
    unsigned next = first + 1;
    while (row[next] == row[first]) {
        ++next;
    }
    return next - first;
}

class Warp {
public:
    using Lanes = std::uint32_t;

    // A warp clears the flag on finding that lanes spin on one that asks for the active mask.
    // Others share it, since that takes long to find.
    Warp(const host_code::Site *sites, host_code::Rows &rows, unsigned firstRank, unsigned size,
         bool &holdsActiveMasks)
        : sites_(sites), rows_(&rows), first_(firstRank), size_(size),
          holdsActiveMasks_(&holdsActiveMasks) {}

    // Returns no lanes if each has ended, waits for the block, or waits for one that does.
    Lanes release();

    // It is how long the released lanes have asked to sleep.
    std::uint32_t nanosecondsOfSleep() const { return sleep_; }

private:
    const host_code::Site &siteOf(unsigned lane) const {
        return sites_[rows_->sites[first_ + lane]];
    }
    Lanes meet(Lanes waiting, Lanes live);
    void exchange(Lanes group);
    bool mustHoldActiveMasks();
    Lanes step(Lanes waiting, Lanes atActiveMasks, bool othersRun);
    Lanes earliestOf(Lanes lanes) const;

    const host_code::Site *sites_;
    host_code::Rows *rows_;
    unsigned first_;
    unsigned size_;
    bool *holdsActiveMasks_;
    std::chrono::steady_clock::time_point heldSince_;
    std::uint64_t stepsHeld_ = 0;
    std::uint64_t slept_ = 0; // These nanoseconds have not yet been counted as steps.
    unsigned stepsAhead_ = 0;
    bool hasSpun_ = false;
    std::uint32_t sleep_ = 0;
};

} // namespace gpuabi::host
