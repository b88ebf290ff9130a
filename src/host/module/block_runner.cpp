#include "host/module/block_runner.hpp"

#include "base/checked.hpp"
#include "host/module/printing.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <thread>
#include <utility>

namespace gpuabi::host {
namespace {

using host_code::Extent;
using host_code::warpSize;

Extent indexIn(const Extent &extent, std::size_t rank) {
    if (rank < extent[0]) {
        return {static_cast<std::uint32_t>(rank), 0, 0};
    }
    const std::size_t row = rank / extent[0];
    return {static_cast<std::uint32_t>(rank % extent[0]),
            static_cast<std::uint32_t>(row % extent[1]),
            static_cast<std::uint32_t>(row / extent[1])};
}

void advanceIndex(Extent &index, const Extent &extent) {
    for (std::size_t axis = 0; axis < index.size() && ++index[axis] == extent[axis]; ++axis) {
        index[axis] = 0;
    }
}

std::int64_t nanosecondsNow(const host_code::Thread * = nullptr) {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// The system's sleep would take at least 50 microseconds.
void yieldFor(std::uint32_t nanoseconds) {
    for (const std::int64_t end = nanosecondsNow() + nanoseconds; nanosecondsNow() < end;) {
        std::this_thread::yield();
    }
}

} // namespace

BlockRunner::BlockRunner(const GridCode &code, GridState &grid)
    : kernel_(*code.kernel), sites_(code.sites), grid_(grid),
      size_(code.blockDim[0] * code.blockDim[1] * code.blockDim[2]),
      call_{nullptr, &span_, &thread_, code.arguments, nullptr, nullptr} {
    span_.blockDim = code.blockDim;
    span_.gridDim = code.gridDim;
    thread_.span = &span_;
    thread_.isCooperative = grid.isCooperative();
    thread_.leave = gpuabiSwitch;
    thread_.print = printForKernel;
    thread_.reportAssertion = reportAssertion;
    thread_.clock = nanosecondsNow;
}

void BlockRunner::allocateForWaits() {
    const std::size_t alignment = std::max(alignof(host_code::Rows), kernel_.localAlignment);
    const std::size_t rowBytes =
        roundedUp(sizeof(host_code::Rows) + kernel_.ownRowBytes, alignment);
    const std::size_t bytes = rowBytes + kernel_.localBytes * size_;
    std::size_t room = bytes + alignment;
    memory_ = std::make_unique_for_overwrite<std::byte[]>(room);
    void *start = memory_.get();
    thread_.rows = call_.rows = new (std::align(alignment, bytes, start, room)) host_code::Rows;
    // A warp compares all of its masks, even those of lanes that have none.
    std::fill_n(call_.rows->masks.begin(), size_, 0);
    call_.locals = static_cast<std::byte *>(start) + rowBytes;
    if (kernel_.usesFibers != 0) {
        fibers_.emplace(size_);
    }
}

void BlockRunner::run(std::size_t firstBlock, std::size_t count) {
    if (kernel_.waits != 0 && !memory_) {
        allocateForWaits();
    }
    span_.blockIdx = indexIn(span_.gridDim, firstBlock);
    for (; count > 0 && !grid_.hasFailed(); --count) {
        call(kernel_.start, 0, size_);
        if (kernel_.waits != 0) {
            runBlock();
        }
        grid_.endBlock();
        advanceIndex(span_.blockIdx, span_.gridDim);
    }
}

// A null region resumes fibers.
void BlockRunner::call(host_code::Region region, unsigned first, unsigned end) {
    call_.region = region;
    span_.firstThread = indexIn(span_.blockDim, first);
    span_.firstRank = first;
    span_.endRank = end;
    if (!fibers_) {
        gpuabiEnter(&call_, nullptr);
    } else {
        thread_.index = span_.firstThread;
        for (thread_.rank = first;
             thread_.rank < end && thread_.outcome == host_code::Outcome::finished;
             ++thread_.rank) {
            region != nullptr ? fibers_->start(call_) : fibers_->resume(call_);
            advanceIndex(thread_.index, span_.blockDim);
        }
    }
    if (thread_.outcome != host_code::Outcome::finished) [[unlikely]] {
        grid_.fail(thread_.outcome);
    }
}

// Each call is for threads that agree in their site and its keys.
void BlockRunner::resume(unsigned first, unsigned end) {
    const host_code::Rows &rows = *call_.rows;
    while (first < end && !grid_.hasFailed()) {
        unsigned stop = first + runLength(rows.sites, first, end);
        if (rows.sites[first] != 0) {
            const host_code::Site &site = sites_[rows.sites[first]];
            for (std::uint64_t keys = site.keys; keys != 0; keys &= keys - 1) {
                const auto key = static_cast<std::size_t>(std::countr_zero(keys));
                span_.keys[key] = rows.keys[key][first];
                stop = first + runLength(rows.keys[key], first, stop);
            }
            call(site.resume, first, stop);
        }
        first = stop;
    }
}

void BlockRunner::runBlock() {
    warps_.clear();
    movedWarps_ = ~0U;
    for (unsigned round = 1; !grid_.hasFailed(); ++round) {
        const host_code::Row &sites = call_.rows->sites;
        const bool isTogether = runLength(sites, 0, size_) == size_;
        const host_code::Wait wait = sites_[sites[0]].wait;
        if (isTogether && sites[0] == 0) {
            return;
        }
        if ((isTogether && (wait == host_code::Wait::barrier || wait == host_code::Wait::step)) ||
            (!runWarps() && passBarrier())) {
            resume(0, size_);
            movedWarps_ = ~0U;
        }
        // The block may be spinning on one whose thread has no CPU.
        if (round % 4096 == 0) {
            std::this_thread::yield();
        }
    }
}

// Runs the lanes that need not wait for the whole block. Returns false if there are none.
bool BlockRunner::runWarps() {
    for (auto first = static_cast<unsigned>(warps_.size()) * warpSize; first < size_;
         first += warpSize) {
        warps_.emplace_back(sites_, *call_.rows, first, std::min(warpSize, size_ - first),
                            holdsActiveMasks_);
    }
    std::array<Warp::Lanes, host_code::mostThreadsPerBlock / warpSize> released{};
    const std::uint32_t asked = std::exchange(movedWarps_, 0);
    std::uint32_t sleep = 0;
    for (unsigned warp = 0; warp < warps_.size(); ++warp) {
        if ((asked >> warp & 1) != 0) {
            released[warp] = warps_[warp].release();
            movedWarps_ |= std::uint32_t{released[warp] != 0} << warp;
            sleep = std::max(sleep, warps_[warp].nanosecondsOfSleep());
        }
    }
    if (sleep > 0) {
        yieldFor(sleep);
    }
    // Consecutive lanes are resumed together, even those of different warps.
    unsigned first = 0;
    unsigned end = 0;
    for (unsigned warp = 0; warp < warps_.size(); ++warp) {
        for (Warp::Lanes lanes = released[warp]; lanes != 0; lanes &= lanes + (lanes & -lanes)) {
            const auto lane = static_cast<unsigned>(std::countr_zero(lanes));
            if (warp * warpSize + lane != end) {
                resume(first, end);
                first = end = warp * warpSize + lane;
            }
            end += static_cast<unsigned>(std::countr_one(lanes >> lane));
        }
    }
    resume(first, end);
    return movedWarps_ != 0;
}

// No thread can go on by itself. Fails the grid unless all that are live wait at one kind of
// barrier, though they may do so at different places.
bool BlockRunner::passBarrier() {
    using host_code::Wait;
    host_code::Rows &rows = *call_.rows;
    std::uint32_t waits = 0;
    std::uint32_t ayes = 0;
    const auto bitOf = [](Wait wait) { return 1U << static_cast<unsigned>(wait); };
    for (unsigned first = 0, count = 0; first < size_; first += count) {
        count = runLength(rows.sites, first, size_);
        const Wait wait = sites_[rows.sites[first]].wait;
        waits |= rows.sites[first] != 0 ? bitOf(wait) : 0;
        if (wait == Wait::vote) {
            ayes += count - static_cast<unsigned>(
                                std::count(&rows.values[first], &rows.values[first + count], 0U));
        }
    }
    if (waits == bitOf(Wait::grid)) {
        grid_.synchronize();
    } else if ((waits & ~(bitOf(Wait::barrier) | bitOf(Wait::vote))) != 0) {
        grid_.fail(host_code::Outcome::deadlocked);
    } else if ((waits & bitOf(Wait::vote)) != 0) {
        std::fill_n(rows.results.begin(), size_, ayes);
    }
    return !grid_.hasFailed();
}

} // namespace gpuabi::host
