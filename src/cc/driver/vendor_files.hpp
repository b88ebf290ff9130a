// Finds the few files of the vendors' toolkits that kernels need. Each function returns an empty
// string if it finds nothing.
#pragma once

#include "cc/driver/options.hpp"

namespace gpuabi::cc {

// The folders that may be a CUDA toolkit or ROCm, in the order that they are tried.
Words cudaRoots(const Options &options);
Words rocmRoots(const Options &options);

std::string findLibdevice(const Options &options);
std::string findPtxas(const Options &options);

// Returns the folder that holds ocml.bc.
std::string findRocmLibraries(const Options &options, const Toolchain &toolchain);
std::string findLld(const Toolchain &toolchain);

} // namespace gpuabi::cc
