#include "launch.h"

#include "emulated_kernels.h"
#include "fibers.h"
#include "kernel_memory.h"
#include "suite_kernels.h"
#include "violations.h"

#include <chrono>
#include <functional>
#include <optional>
#include <utility>

namespace rig {
namespace {

// One of a launch's threads, with its arguments bound.
using Thread = std::function<void()>;

// Gives false, and starts again, after the last index.
bool advance(Dim3 &index, Dim3 size) {
    for (const auto axis : {&Dim3::x, &Dim3::y, &Dim3::z}) {
        if (++(index.*axis) < size.*axis) {
            return true;
        }
        index.*axis = 0;
    }
    return false;
}

bool hasManyBarriers(const Kernel &kernel) {
    return kernel.name == "countBytes" || kernel.name == "multiplyTiles" ||
           kernel.name == "sumWords";
}

// Runs a launch's threads one after another. A thread at the barrier runs the rest of its block
// before it returns, so that all of them wait on one stack. That serves for one barrier. More take
// a fiber for each thread, which is slower, and which the sanitizers cannot follow.
class Schedule {
public:
    Schedule(const Launch &launch, Thread body) : launch_(launch), body_(std::move(body)) {
        if (hasManyBarriers(launch.kernel)) {
            const auto [x, y, z] = grid().threads;
            fibers_.emplace(std::size_t{x} * y * z);
        }
    }

    std::span<std::byte> stacks() const {
        return fibers_ ? fibers_->stacks() : stackOfThisThread();
    }

    void runGrid() {
        do {
            if (fibers_) {
                fibers_->run(body_, [this](unsigned index) { thread_ = threadAt(index); });
            } else {
                hasUnstarted_ = true;
                isPastBarrier_ = false;
                runUnstarted();
            }
        } while (advance(block_, grid().blocks));
    }

    void waitAtBarrier() {
        if (fibers_) {
            fibers_->yield();
            return;
        }
        if (isPastBarrier_) {
            violation("the kernel %s has a second barrier, but is not listed as having many",
                      launch_.kernel.name.c_str());
            abandonKernel();
        }
        const Dim3 waiting = thread_;
        runUnstarted();
        isPastBarrier_ = true;
        thread_ = waiting;
    }

    const Grid &grid() const { return launch_.grid; }
    Dim3 block() const { return block_; }
    Dim3 thread() const { return thread_; }

private:
    Dim3 threadAt(unsigned index) const {
        const Dim3 size = grid().threads;
        return {index % size.x, index / size.x % size.y, index / size.x / size.y};
    }

    void runUnstarted() {
        while (hasUnstarted_) {
            thread_ = unstarted_;
            hasUnstarted_ = advance(unstarted_, grid().threads);
            body_();
        }
    }

    const Launch &launch_;
    const Thread body_;
    std::optional<Fibers> fibers_;
    Dim3 block_{};
    Dim3 thread_{};
    Dim3 unstarted_{};
    bool hasUnstarted_ = false;
    bool isPastBarrier_ = false;
};

thread_local Schedule *schedule = nullptr;

template <typename... Values>
Thread threadOf(void (*function)(Values...), const Launch &launch) {
    if (launch.kernel.parameters.size() != sizeof...(Values)) {
        throw std::out_of_range("it has another number of parameters");
    }
    return [&]<std::size_t... index>(std::index_sequence<index...>) {
        return std::bind_front(function, launch.argument<Values>(index)...);
    }(std::index_sequence_for<Values...>{});
}

Thread threadOf([[maybe_unused]] const Launch &launch) {
#define KERNEL(function) KERNEL_NAMED(#function, function)
#define KERNEL_NAMED(symbol, ...)                                                                  \
    if (launch.kernel.name == (symbol)) {                                                          \
        return threadOf(__VA_ARGS__, launch);                                                      \
    }
#ifdef RIG_EMULATES_KERNELS
    KERNEL(scaledAdd)
    KERNEL(addToTotal)
    KERNEL(boundedIncrement)
    KERNEL(reverseInBlock)
    KERNEL(borrowMemory)
    KERNEL(gpuabiCopySpans)
    KERNEL(gpuabiCopyListedSpans)
    KERNEL(gpuabiCopyBox)
    KERNEL(gpuabiCopyBoxes)
    KERNEL(gpuabiCopyListedBoxes)
    KERNEL(gpuabiCopyTiles)
    KERNEL(countBytes)
    KERNEL(diffuse)
    KERNEL(evaluatePolynomial)
    KERNEL(greet)
    KERNEL(multiplyTiles)
    KERNEL(reverseRuns)
    KERNEL(shadePixels)
    KERNEL(stateFacts)
    KERNEL(sumWords)
    KERNEL(tabulateMath)
    KERNEL_NAMED("_ZN7filters9movingSumIhLi3EEEvPT_S1_PKS1_i", filters::movingSum<unsigned char, 3>)
    KERNEL_NAMED("_ZN7filters9movingSumIdLi5EEEvPT_S1_PKS1_i", filters::movingSum<double, 5>)
    if (launch.kernel.name.starts_with("case_")) {
        return threadOf(countThreads, launch);
    }
#endif
    throw std::out_of_range("the rig has none of that name");
}

// The result is empty if no emulated kernel has such a variable.
std::span<std::byte> emulatedVariableOf([[maybe_unused]] const Global &global) {
#define VARIABLE(variable)                                                                         \
    if (global.name == #variable && global.size == sizeof(variable)) {                             \
        return std::as_writable_bytes(std::span(&(variable), 1));                                  \
    }
#ifdef RIG_EMULATES_KERNELS
    VARIABLE(addends)
    VARIABLE(total)
    VARIABLE(coefficients)
    VARIABLE(evaluations)
#endif
    return {};
}

std::vector<Proxy> proxiesFor(const Kernel &kernel) {
    std::vector<Proxy> proxies;
    proxies.reserve(kernel.globals.size());
    for (const Global &global : kernel.globals) {
        proxies.push_back({emulatedVariableOf(global), global.address});
    }
    return proxies;
}

} // namespace

Dim3 emulation::blocks() {
    return schedule->grid().blocks;
}

Dim3 emulation::threads() {
    return schedule->grid().threads;
}

Dim3 emulation::block() {
    return schedule->block();
}

Dim3 emulation::thread() {
    return schedule->thread();
}

void emulation::waitAtBarrier() {
    schedule->waitAtBarrier();
}

unsigned long long emulation::nanoseconds() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void emulation::relax() {
    stepAside(std::chrono::microseconds(100));
}

bool mustBeRefused([[maybe_unused]] const Kernel &kernel) {
#ifdef RIG_EMULATES_KERNELS
    return false;
#else
    return kernel.isTheLibrarys();
#endif
}

bool runEmulated(const Launch &launch) {
    try {
        Schedule threads(launch, threadOf(launch));
        schedule = &threads;
        const bool finished = runWithMemoryOf(launch.gpu, proxiesFor(launch.kernel),
                                              threads.stacks(), [&] { threads.runGrid(); });
        schedule = nullptr;
        return finished;
    } catch (const std::out_of_range &error) {
        violation("the kernel %s cannot be emulated: %s", launch.kernel.name.c_str(), error.what());
        return false;
    }
}

} // namespace rig
