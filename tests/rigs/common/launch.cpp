#include "launch.h"

#include "twin_memory.h"
#include "violations.h"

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
#ifdef RIG_HAS_TWINS
    if (launch.kernel.name == "scaledAdd") {
        return threadOf(scaledAdd, launch);
    }
#endif
    throw std::out_of_range("there is none of that name");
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

bool runTwin(const Launch &launch) {
    try {
        const Thread thread = threadOf(launch);
        position.grid = launch.grid;
        return runWithMemoryOf(launch.gpu, [&] {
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
