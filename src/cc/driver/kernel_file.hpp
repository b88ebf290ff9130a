// Compiles one CUDA or HIP file. The passes run side by side, and the host's object comes last.
#pragma once

#include "cc/driver/targets.hpp"

namespace gpuabi::cc {

// Makes whatever the mode asks for. Returns each pass's list of the headers that it read, if they
// are wanted.
Words compileKernelFile(const Session &session, const Targets &targets, const Input &source,
                        const std::string &output);

} // namespace gpuabi::cc
