// What the program can change about a pool, through gpuMemPoolSetAttribute.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace gpuabi {

struct PoolSettings {
    // Without one, the pool keeps as much as Growth::boundFor gives.
    std::optional<std::size_t> releaseThreshold = {};
    std::size_t mostUsed = SIZE_MAX;
    // These are the ways in which a stream may get another's free blocks.
    bool followsEvents = true;
    bool asksStreams = true;
    bool addsWaits = true;
};

// The figures of a pool, in bytes.
struct PoolFigures {
    std::size_t held = 0;
    std::size_t mostHeld = 0;
    std::size_t used = 0;
    std::size_t mostUsed = 0;
    std::size_t kept = 0;          // It gives back what it holds beyond this.
    std::size_t keptForGraphs = 0; // These have been freed, but a launch would use them again.

    PoolFigures &operator+=(const PoolFigures &other) {
        held += other.held;
        mostHeld += other.mostHeld;
        used += other.used;
        mostUsed += other.mostUsed;
        kept += other.kept;
        keptForGraphs += other.keptForGraphs;
        return *this;
    }
};

} // namespace gpuabi
