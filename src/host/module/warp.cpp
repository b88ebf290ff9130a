#include "host/module/warp.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace gpuabi::host {
namespace {

using host_code::Wait;

unsigned lowestOf(Warp::Lanes lanes) {
    return static_cast<unsigned>(std::countr_zero(lanes));
}

Warp::Lanes consecutiveLanes(unsigned first, unsigned count) {
    return static_cast<Warp::Lanes>(((std::uint64_t{1} << count) - 1) << first);
}

template <class Action>
void forEachLane(Warp::Lanes lanes, Action action) {
    if (lanes == ~Warp::Lanes{0}) {
        for (unsigned lane = 0; lane < host_code::warpSize; ++lane) {
            action(lane);
        }
        return;
    }
    for (; lanes != 0; lanes &= lanes - 1) {
        action(lowestOf(lanes));
    }
}

template <class Test>
Warp::Lanes lanesWhere(Warp::Lanes lanes, Test test) {
    Warp::Lanes found = 0;
    forEachLane(lanes, [&](unsigned lane) { found |= Warp::Lanes{test(lane)} << lane; });
    return found;
}

} // namespace

Warp::Lanes Warp::release() {
    Lanes live = 0;
    Lanes atBallots = 0;
    Lanes atShuffles = 0;
    Lanes atSteps = 0;
    Lanes atActiveMasks = 0;
    for (unsigned lane = 0, count = 0; lane < size_; lane += count) {
        count = runLength(rows_->sites, first_ + lane, first_ + size_);
        if (rows_->sites[first_ + lane] != 0) {
            const Lanes lanes = consecutiveLanes(lane, count);
            const Wait wait = siteOf(lane).wait;
            live |= lanes;
            atBallots |= wait == Wait::ballot ? lanes : 0;
            atShuffles |= wait == Wait::shuffle ? lanes : 0;
            atSteps |= wait >= Wait::activeMask ? lanes : 0;
            atActiveMasks |= wait == Wait::activeMask ? lanes : 0;
        }
    }
    const Lanes met = meet(atBallots, live) | meet(atShuffles, live);
    return met | step(atSteps, atActiveMasks, met != 0);
}

// Lanes go on when all the live lanes of their mask wait with that same mask. They need not be at
// the same place in the code.
Warp::Lanes Warp::meet(Lanes waiting, Lanes live) {
    Lanes released = 0;
    while (waiting != 0) {
        const Lanes mask = rows_->masks[first_ + lowestOf(waiting)];
        const Lanes group = runLength(rows_->masks, first_, first_ + size_) == size_
                                ? waiting
                                : lanesWhere(waiting, [&](unsigned lane) {
                                      return rows_->masks[first_ + lane] == mask;
                                  });
        if ((mask & live & ~group) == 0) {
            exchange(group);
            released |= group;
        }
        waiting &= ~group;
    }
    return released;
}

void Warp::exchange(Lanes group) {
    const std::uint32_t *values = &rows_->values[first_];
    const std::uint32_t *sources = &rows_->lanes[first_];
    std::uint32_t *results = &rows_->results[first_];
    if (siteOf(lowestOf(group)).wait == Wait::ballot) {
        const Lanes ayes = lanesWhere(group, [=](unsigned lane) { return values[lane] != 0; });
        forEachLane(group, [=](unsigned lane) { results[lane] = ayes; });
    } else {
        forEachLane(group, [=](unsigned lane) {
            const unsigned source = sources[lane] % host_code::warpSize;
            results[lane] = values[(group >> source & 1) != 0 ? source : lane];
        });
    }
}

Warp::Lanes Warp::earliestOf(Lanes lanes) const {
    if (runLength(rows_->sites, first_, first_ + size_) == size_) {
        return lanes;
    }
    std::uint64_t least = UINT64_MAX;
    forEachLane(lanes, [&](unsigned lane) { least = std::min(least, siteOf(lane).order); });
    return lanesWhere(lanes, [&](unsigned lane) { return siteOf(lane).order == least; });
}

// HIP's shuffles and votes take the active mask, so their results are wrong if it comes too soon.
// But CUDA lets a lane spin on one that asks for that mask, so the wait cannot be without end. The
// steps allow for a long loop, and the time allows for a wait for another block.
bool Warp::mustHoldActiveMasks() {
    using Clock = std::chrono::steady_clock;
    constexpr std::uint64_t mostSteps = 1U << 20;
    constexpr std::chrono::seconds mostTime(1);
    constexpr unsigned nanosecondsOfStep = 64;
    if (stepsHeld_ == 0) {
        heldSince_ = Clock::now();
    }
    stepsHeld_ += stepsAhead_ + std::exchange(slept_, 0) / nanosecondsOfStep;
    if (stepsHeld_ > mostSteps && Clock::now() - heldSince_ > mostTime) {
        *holdsActiveMasks_ = false;
    }
    return *holdsActiveMasks_;
}

// The lanes that are earliest in the code go first, so that a warp comes together again after a
// branch. If they poll memory for long, they may be waiting for the others, which then go too.
Warp::Lanes Warp::step(Lanes waiting, Lanes atActiveMasks, bool othersRun) {
    slept_ += std::exchange(sleep_, 0);
    if (waiting == 0 || othersRun) {
        return 0;
    }
    Lanes released = earliestOf(waiting);
    const unsigned patience = hasSpun_ ? 64 : 4096;
    if (released == waiting) {
        stepsAhead_ = 0;
        stepsHeld_ = slept_ = 0;
    } else if (const Wait wait = siteOf(lowestOf(released)).wait;
               wait != Wait::activeMask && (++stepsAhead_ > patience || wait == Wait::sleep)) {
        const bool holds = atActiveMasks != 0 && mustHoldActiveMasks();
        released = holds ? waiting & ~atActiveMasks : waiting;
        stepsAhead_ = 0;
        hasSpun_ = hasSpun_ || wait != Wait::sleep;
    }
    for (Lanes rest = released, group = 0; rest != 0; rest &= ~group) {
        group = earliestOf(rest);
        const Wait wait = siteOf(lowestOf(group)).wait;
        if (wait == Wait::activeMask) {
            forEachLane(group, [&](unsigned lane) { rows_->results[first_ + lane] = group; });
        } else if (wait == Wait::sleep) {
            forEachLane(group, [&](unsigned lane) {
                sleep_ = std::max(sleep_, rows_->values[first_ + lane]);
            });
        }
    }
    return released;
}

} // namespace gpuabi::host
