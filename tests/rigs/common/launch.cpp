#include "launch.h"

#include "twin_memory.h"
#include "twins.h"
#include "violations.h"

#include <chrono>
#include <functional>
#include <utility>

namespace rig {
namespace {

struct Position {
    Grid grid;
    Dim3 block;
    Dim3 thread;
};

thread_local Position position;

// One of a launch's threads, with its arguments bound.
using Thread = std::function<void()>;

template <typename... Values>
Thread threadOf(void (*twin)(Values...), const Launch &launch) {
    if (launch.kernel.parameters.size() != sizeof...(Values)) {
        throw std::out_of_range("it has another number of parameters");
    }
    return [&]<std::size_t... index>(std::index_sequence<index...>) {
        return std::bind_front(twin, launch.argument<Values>(index)...);
    }(std::index_sequence_for<Values...>{});
}

Thread threadOf([[maybe_unused]] const Launch &launch) {
#define TWIN(function)                                                                             \
    if (launch.kernel.name == #function) {                                                         \
        return threadOf(function, launch);                                                         \
    }
#ifdef RIG_HAS_TWINS
    TWIN(scaledAdd)
    TWIN(addToTotal)
    TWIN(boundedIncrement)
    TWIN(borrowMemory)
#endif
    throw std::out_of_range("there is none of that name");
}

// Empty if no twin has such a variable.
std::span<std::byte> twinVariableOf([[maybe_unused]] const Global &global) {
#define VARIABLE(variable)                                                                         \
    if (global.name == #variable && global.size == sizeof(variable)) {                             \
        return std::as_writable_bytes(std::span(&(variable), 1));                                  \
    }
#ifdef RIG_HAS_TWINS
    VARIABLE(addends)
    VARIABLE(total)
#endif
    return {};
}

std::vector<Proxy> proxiesFor(const Kernel &kernel) {
    std::vector<Proxy> proxies;
    proxies.reserve(kernel.globals.size());
    for (const Global &global : kernel.globals) {
        proxies.push_back({twinVariableOf(global), global.address});
    }
    return proxies;
}

template <typename Visit>
void forEachIndex(Dim3 &index, Dim3 size, Visit visit) {
    for (index.z = 0; index.z < size.z; ++index.z) {
        for (index.y = 0; index.y < size.y; ++index.y) {
            for (index.x = 0; index.x < size.x; ++index.x) {
                visit();
            }
        }
    }
}

} // namespace

Dim3 twin::blocks() {
    return position.grid.blocks;
}

Dim3 twin::threads() {
    return position.grid.threads;
}

Dim3 twin::block() {
    return position.block;
}

Dim3 twin::thread() {
    return position.thread;
}

unsigned long long twin::nanoseconds() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void twin::relax() {
    stepAside(std::chrono::microseconds(100));
}

bool runTwin(const Launch &launch) {
    try {
        const Thread thread = threadOf(launch);
        position.grid = launch.grid;
        return runWithMemoryOf(launch.gpu, proxiesFor(launch.kernel), [&] {
            forEachIndex(position.block, launch.grid.blocks, [&] {
                forEachIndex(position.thread, launch.grid.threads, std::cref(thread));
            });
        });
    } catch (const std::out_of_range &error) {
        violation("no twin for the CPU fits the kernel %s: %s", launch.kernel.name.c_str(),
                  error.what());
        return false;
    }
}

} // namespace rig
