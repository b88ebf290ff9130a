// Writes the rule for make that -MD and its kin ask for. A header may be read by only one pass, so
// the rule has those of all.
#pragma once

#include "cc/driver/options.hpp"

namespace gpuabi::cc {

std::string escapedForMake(std::string_view path);

// The flags that make a compiler write what it reads to the file.
Words flagsToListHeaders(const DependencyOptions &options, const std::string &file);
// The same for Clang's front end, since its driver ignores -MD in a pass for AMD.
Words frontEndFlagsToListHeaders(const DependencyOptions &options, const std::string &file);

// Each list is the text of such a file.
std::string mergedRule(const DependencyOptions &options, const std::string &object,
                       const Words &lists);

} // namespace gpuabi::cc
