// The compiler of -ccbin, which builds plain C and C++ files and runs the linker. Clang compiles
// the host code of CUDA and HIP files, and is told to use the same C++ library.
#pragma once

#include "cc/driver/session.hpp"

namespace gpuabi::cc {

std::string hostCompilerOf(const Session &session);

// The include path of every compiler: ours, and a vendor's SDK after it if the user has named one.
Words includeFlags(const Session &session);

// What Clang needs in order to see the headers that the host compiler sees.
Words flagsToFollowHostCompiler(const Session &session);

// A C++ file is HIP if it includes hip/hip_runtime.h, since HIP's projects name their files .cpp.
Language languageOf(const Session &session, const Input &source);

// Makes whatever the mode asks for. Returns the list of the headers that were read, if that is
// wanted.
Words compilePlainFile(const Session &session, const Input &source, const std::string &output);

} // namespace gpuabi::cc
