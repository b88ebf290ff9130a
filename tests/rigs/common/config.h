// Reads the rig's GPUs and links from the GPUABI_RIG_* variables that rig_control.h describes.
#pragma once

#include "rig_control.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace rig {

constexpr int maxGpus = 16;
constexpr std::size_t gpuMemoryBytes = std::size_t{16} << 30;

// Over this link, GPU `from` reads and writes the memory of GPU `to`.
struct Link {
    int from;
    int to;
};

// Says how the GPUs reach host memory that is not pinned.
enum class PageableReach { none, faults, shared };

struct Config {
    int gpuCount = 2;
    int peerLimit = 8;
    std::uint64_t delaySeed = 0;
    std::string amdProcessor = "gfx90a"; // Every HIP can compile for this one.
    std::string blitCache;
    bool hasUuids = true;
    bool stallsInLoads = false;
    PageableReach pageableReach = PageableReach::none;
    std::vector<Link> links;
    std::vector<std::pair<Link, RigLinkFault>> linkFaults;

    // Ends the process on a bad value: a test on the wrong machine would prove nothing.
    static Config fromEnvironment();
};

} // namespace rig
