// Tells from a file's name what it is for. A suffix means the same in capitals.
#pragma once

#include <filesystem>

namespace gpuabi::cli::port {

/// Whether the suffix is that of C, C++, CUDA or HIP, in a source or a header.
bool hasCSuffix(const std::filesystem::path &path);
/// Whether it is that of a file that is compiled, and not included.
bool hasSourceSuffix(const std::filesystem::path &path);
bool hasHeaderSuffix(const std::filesystem::path &path);
/// Whether it is that of a file for nvcc or hipcc.
bool hasKernelSuffix(const std::filesystem::path &path);
bool hasFortranSuffix(const std::filesystem::path &path);

} // namespace gpuabi::cli::port
