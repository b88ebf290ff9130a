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

using gpuabi_host::Outcome;
using gpuabi_host::Share;

// Hands out a grid's blocks in order, so that a block which waits for an earlier one cannot
// deadlock. A helper thread that wakes late may hold it beyond the launch, and then finds no block
// left.
class BlockScheduler {
public:
    BlockScheduler(Outcome (*run)(const Share &), const Share &whole, std::size_t threads)
        : run_(run), whole_(whole), threads_(threads) {}

    void work() {
        const GpuFloatingPointMode mode;
        std::unique_lock lock(mutex_);
        while (assigned_ < whole_.blockCount && outcome_ == Outcome::finished) {
            // The shares get smaller, so that the threads finish at about the same time.
            Share share = whole_;
            share.firstBlock = assigned_;
            share.blockCount =
                std::max<std::size_t>((whole_.blockCount - assigned_) / (4 * threads_), 1);
            assigned_ += share.blockCount;
            ++busy_;
            lock.unlock();
            const Outcome outcome = run_(share);
            lock.lock();
            --busy_;
            outcome_ = outcome_ == Outcome::finished ? outcome : outcome_;
        }
        idle_.notify_one();
    }

    Outcome finish() {
        work();
        std::unique_lock lock(mutex_);
        idle_.wait(lock, [this] { return busy_ == 0; });
        return outcome_;
    }

private:
    Outcome (*const run_)(const Share &);
    const Share whole_;
    const std::size_t threads_;

    Mutex<LockRank::innermost> mutex_;
    ConditionVariable idle_;
    std::size_t assigned_ = 0;
    int busy_ = 0;
    Outcome outcome_ = Outcome::finished;
};

// Returns nothing if the caller must run the grid alone, because there is only one block or one
// CPU, or memory is short.
std::optional<Outcome> runWithHelpers(ThreadPool &threadPool, const gpuabi_host::Entry &entry,
                                      const Share &whole) {
    const int cpus = whole.blockCount > 1 ? usableCpus() : 1;
    const auto threads = std::min(static_cast<std::size_t>(cpus), whole.blockCount);
    std::optional<ThreadPool::Reservation> reservation;
    std::shared_ptr<BlockScheduler> scheduler;
    const auto start = [&] {
        scheduler = std::make_shared<BlockScheduler>(entry.run, whole, threads);
        reservation.emplace(threadPool, static_cast<int>(threads) - 1, cpus, CpuSet::ofProcess());
        reservation->start([scheduler] { scheduler->work(); });
    };
    const bool hasStarted = threads > 1 && tryOrFallBack("a kernel runs on one thread", start);
    return hasStarted ? std::optional(scheduler->finish()) : std::nullopt;
}

// The pool may have fewer threads to spare than there are blocks, so these threads are new. No
// block starts until all threads have, since it might wait for one that never does.
Outcome runAllAtOnce(const gpuabi_host::Entry &entry, const Share &whole) {
    BlockScheduler scheduler(entry.run, whole, whole.blockCount);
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
        threads.reserve(whole.blockCount);
        while (threads.size() + 1 < whole.blockCount) {
            threads.push_back(startThread("gpuabi-kernel", help));
        }
    });
    allStarted.count_down();
    return mayRun ? scheduler.finish() : Outcome::outOfMemory;
}

} // namespace

Grid::Grid(const Kernel &kernel, const backend::Launch &launch)
    : module_(kernel.module.shared_from_this()), kernel_(kernel), launch_(launch) {
    const std::size_t count = kernel.offsets.size();
    std::size_t alignment = 1;
    for (std::size_t index = 0; index < count; ++index) {
        alignment = std::max(alignment, kernel_.entry.parameters[index].alignment);
    }
    bytes_.resize(kernel.argumentBytes + alignment);
    const auto address = reinterpret_cast<std::uintptr_t>(bytes_.data());
    std::byte *packed = bytes_.data() + (roundedUp(address, alignment) - address);
    arguments_.reserve(count);
    for (std::size_t index = 0; index < count; ++index) {
        const std::size_t offset = kernel.offsets[index];
        const void *source = launch.arguments ? launch.arguments[index] : &launch.packed[offset];
        arguments_.push_back(
            std::memcpy(packed + offset, source, kernel_.entry.parameters[index].bytes));
    }
    launch_.arguments = arguments_.data();
    launch_.packed = {};
    const auto [x, y, z] = launch.grid;
    whole_ = {{x, y, z},
              {launch.block[0], launch.block[1], launch.block[2]},
              arguments_.data(),
              0,
              std::size_t{x} * y * z};
    if (launch.cooperative && blockCount() > static_cast<std::size_t>(usableCpus())) {
        fail(gpuErrorCooperativeLaunchTooLarge, "the grid has ", blockCount(),
             " blocks, and a host device runs ", usableCpus(), " at once, one on each CPU.");
    }
}

Outcome Grid::run(ThreadPool &threadPool) const noexcept {
    const backend::DeviceAccess access(backend::DeviceAccess::Kind::kernel);
    std::optional<Outcome> outcome = launch_.cooperative
                                         ? runAllAtOnce(kernel_.entry, whole_)
                                         : runWithHelpers(threadPool, kernel_.entry, whole_);
    if (!outcome) {
        const GpuFloatingPointMode mode;
        outcome = kernel_.entry.run(whole_);
    }
    if (module_->prints()) {
        std::fflush(stdout);
    }
    return *outcome;
}

} // namespace gpuabi::host
