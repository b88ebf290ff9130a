// Relocatable device code. An object keeps each target's IR in a section that is not loaded, and
// refers to an image that a device link has yet to make.
//
// The system's linker decides which members of a static library take part. For that, each device
// symbol has a host symbol that stands for it. A trial link then gathers the sections.
#pragma once

#include "cc/driver/targets.hpp"

namespace gpuabi::cc {

struct RelocatableUnit {
    struct Part {
        Target target;
        std::string bitcode;
    };

    std::string name;
    std::string source;
    bool hasFixedWarps = true; // It is CUDA, with 32 lanes on every device.
    CodeOptions code;
    std::vector<Part> parts;
};

inline constexpr std::string_view relocatableSection = ".gpuabi.relocatable";

// An object that has kernels or variables refers to this hidden symbol, so that not even a shared
// library links without their image. Its name is the linker's error message.
inline constexpr std::string_view deviceLinkSymbol = "gpuabi_cc_must_link_or_dlink_this_object";

std::string imageSymbolOf(const std::string &unit);

// Returns the assembly that goes in the unit's object.
std::string assemblyOfUnit(const Session &session, const RelocatableUnit &unit, bool needsImage,
                           const Words &defined, const Words &needed);

// Reads the units of an object or a program.
std::vector<RelocatableUnit> unitsIn(const std::string &path);

// Makes the object that has their image.
void linkUnits(const Session &session, const std::vector<RelocatableUnit> &units,
               const std::string &output);

} // namespace gpuabi::cc
