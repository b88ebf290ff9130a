// Decides which devices a run builds for.
#pragma once

#include "cc/driver/session.hpp"

namespace gpuabi::cc {

// Each is one pass over the source.
struct Target {
    enum class Kind { nvidia, amd, host };

    Kind kind;
    std::string architecture; // Such as "80" or "gfx90a". Host devices have none.
    Words cubins = {};        // The NVIDIA architectures for which ptxas is run.

    // Gives "compute_80", "gfx90a" or "host".
    std::string name() const;
    // Gives the word for its kind in --targets.
    const char *family() const;
    // Whether the hardware's warp has that many.
    bool has64Lanes() const;
    static Target named(std::string_view name);

    // The flags that choose NVPTX's version. Host devices share NVIDIA's front end.
    std::string ptxFeature() const;
    std::string nvptxProcessor() const;
};

struct Targets {
    std::vector<Target> all;
    std::string libdevice;
    std::string rocmLibraries;
};

// A target that lacks a file is a Failure if it was asked for, and otherwise left out with a
// warning.
Targets chooseTargets(const Session &session);

} // namespace gpuabi::cc
