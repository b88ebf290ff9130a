// What the blocks of one run of a kernel share: the first failure, and the barrier of the grid.
#pragma once

#include "base/mutex.hpp"
#include "support/host_code.hpp"

#include <atomic>

namespace gpuabi::host {

class GridState {
public:
    using Outcome = host_code::Outcome;

    // The count is 0 unless the launch is cooperative.
    explicit GridState(std::size_t blocksAtOnce)
        : isCooperative_(blocksAtOnce > 0), liveBlocks_(blocksAtOnce) {}

    bool isCooperative() const { return isCooperative_; }
    Outcome outcome() const { return outcome_.load(std::memory_order_relaxed); }
    bool hasFailed() const { return outcome() != Outcome::finished; }

    // The other blocks stop at their next wait.
    void fail(Outcome outcome) {
        const std::lock_guard lock(mutex_);
        outcome_ = hasFailed() ? outcome_.load() : outcome;
        changed_.notify_all();
    }

    // Returns when each block has called this or ended, or one has failed.
    void synchronize() {
        if (!isCooperative_) {
            fail(Outcome::notCooperative);
            return;
        }
        std::unique_lock lock(mutex_);
        const std::size_t round = round_;
        ++waitingBlocks_;
        releaseIfAllWait();
        changed_.wait(lock, [&] { return round_ != round || hasFailed(); });
    }

    void endBlock() {
        if (isCooperative_) {
            const std::lock_guard lock(mutex_);
            --liveBlocks_;
            releaseIfAllWait();
        }
    }

private:
    void releaseIfAllWait() {
        if (waitingBlocks_ == liveBlocks_) {
            waitingBlocks_ = 0;
            ++round_;
            changed_.notify_all();
        }
    }

    const bool isCooperative_;
    std::atomic<Outcome> outcome_{Outcome::finished};
    Mutex<LockRank::innermost> mutex_;
    ConditionVariable changed_;
    std::size_t liveBlocks_;
    std::size_t waitingBlocks_ = 0;
    std::size_t round_ = 0;
};

} // namespace gpuabi::host
