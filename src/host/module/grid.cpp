#include "host/module/grid.hpp"

#include "backend/protection.hpp"
#include "base/checked.hpp"
#include "base/log.hpp"
#include "base/mutex.hpp"
#include "base/os/threads.hpp"
#include "base/scope_exit.hpp"
#include "host/module/floating_point_mode.hpp"
#include "host/parts.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <latch>

namespace gpuabi::host {
namespace {

using host_code::Outcome;

// Hands out a grid's blocks in order, so that a block which waits for an earlier one cannot
// deadlock. A helper thread that wakes late may hold it beyond the launch, and then finds no block
// left.
class BlockScheduler {
public:
    BlockScheduler(const Grid &grid, std::size_t threads)
        : grid_(grid), blockCount_(grid.blockCount()), threads_(threads),
          state_(grid.launch().cooperative ? blockCount_ : 0) {}

    void work() {
        const GpuFloatingPointMode mode;
        std::optional<BlockRunner> runner;
        std::unique_lock lock(mutex_);
        while (assigned_ < blockCount_ && !state_.hasFailed()) {
            // The shares get smaller, so that the threads finish at about the same time.
            const std::size_t first = assigned_;
            const std::size_t count =
                threads_ == 1 ? blockCount_
                              : std::max<std::size_t>((blockCount_ - first) / (4 * threads_), 1);
            assigned_ += count;
            ++busy_;
            lock.unlock();
            if (!runner) {
                runner.emplace(grid_.code(), state_);
            }
            if (!attempt([&] { runner->run(first, count); })) {
                state_.fail(Outcome::outOfMemory);
            }
            lock.lock();
            --busy_;
        }
        idle_.notify_one();
    }

    Outcome finish() {
        work();
        std::unique_lock lock(mutex_);
        idle_.wait(lock, [this] { return busy_ == 0; });
        return state_.outcome();
    }

private:
    const Grid &grid_;
    const std::size_t blockCount_;
    const std::size_t threads_;
    GridState state_;

    Mutex<LockRank::innermost> mutex_;
    ConditionVariable idle_;
    std::size_t assigned_ = 0;
    int busy_ = 0;
};

// Returns nothing if the caller must run the grid alone, because there is only one block or one
// CPU, or memory is short.
std::optional<Outcome> runWithHelpers(ThreadPool &threadPool, const Grid &grid) {
    const int cpus = grid.blockCount() > 1 ? usableCpus() : 1;
    const auto threads = std::min(static_cast<std::size_t>(cpus), grid.blockCount());
    std::optional<ThreadPool::Reservation> reservation;
    std::shared_ptr<BlockScheduler> scheduler;
    const auto start = [&] {
        scheduler = std::make_shared<BlockScheduler>(grid, threads);
        reservation.emplace(threadPool, static_cast<int>(threads) - 1, cpus, CpuSet::ofProcess());
        reservation->start([scheduler] { scheduler->work(); });
    };
    const bool hasStarted = threads > 1 && tryOrFallBack("a kernel runs on one thread", start);
    return hasStarted ? std::optional(scheduler->finish()) : std::nullopt;
}

// The pool may have fewer threads to spare than there are blocks, so these threads are new. No
// block starts until all threads have, since it might wait for one that never does.
Outcome runAllAtOnce(const Grid &grid) {
    BlockScheduler scheduler(grid, grid.blockCount());
    std::latch allStarted(1);
    bool mayRun = false;
    const auto help = [&] {
        allStarted.wait();
        if (mayRun) {
            scheduler.work();
        }
    };
    std::vector<std::thread> threads;
    const ScopeExit join([&] { std::ranges::for_each(threads, &std::thread::join); });
    mayRun = attempt([&] {
        threads.reserve(grid.blockCount());
        while (threads.size() + 1 < grid.blockCount()) {
            threads.push_back(startThread("gpuabi-kernel", help));
        }
    });
    allStarted.count_down();
    return mayRun ? scheduler.finish() : Outcome::outOfMemory;
}

} // namespace

Grid::Grid(const Kernel &kernel, const backend::Launch &launch)
    : module_(kernel.module.shared_from_this()), kernel_(kernel), launch_(launch) {
    // Regions count on 16 bytes, whatever the parameters are.
    const std::size_t alignment = std::max<std::size_t>(kernel.code.argumentAlignment, 16);
    bytes_.resize(kernel.code.argumentBytes + alignment);
    const auto address = reinterpret_cast<std::uintptr_t>(bytes_.data());
    packed_ = bytes_.data() + (roundedUp(address, alignment) - address);
    arguments_.reserve(kernel.parameters().size());
    for (const host_code::Parameter &each : kernel.parameters()) {
        const void *source =
            launch.arguments ? launch.arguments[arguments_.size()] : &launch.packed[each.offset];
        arguments_.push_back(std::memcpy(packed_ + each.offset, source, each.bytes));
    }
    launch_.arguments = arguments_.data();
    launch_.packed = {};
    if (launch.cooperative && blockCount() > static_cast<std::size_t>(usableCpus())) {
        fail(gpuErrorCooperativeLaunchTooLarge, "the grid has ", blockCount(),
             " blocks, and a host device runs ", usableCpus(), " at once, one on each CPU.");
    }
}

Outcome Grid::run(ThreadPool &threadPool) const noexcept {
    const backend::DeviceAccess access(backend::DeviceAccess::Kind::kernel);
    std::optional<Outcome> outcome =
        launch_.cooperative ? runAllAtOnce(*this) : runWithHelpers(threadPool, *this);
    if (!outcome) {
        outcome = BlockScheduler(*this, 1).finish();
    }
    if (module_->prints()) {
        std::fflush(stdout);
    }
    return *outcome;
}

} // namespace gpuabi::host
