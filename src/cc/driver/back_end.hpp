// Turns a target's finished IR into its parts of an image, and an image into assembly.
#pragma once

#include "cc/driver/bundle.hpp"
#include "cc/driver/device_code.hpp"

namespace gpuabi::cc {

// NVIDIA's parts are the PTX and then the cubins. The names of scratch files start with `stem`.
Bundle generateCode(const Session &session, const Target &target, DeviceCode &code,
                    const CodeOptions &options, const std::string &stem);

std::string imageOf(const std::vector<Bundle> &partsByTarget);

// Returns assembly that holds the file's bytes in the current section.
std::string includeBytes(const std::string &path);

// Returns assembly that holds the image, with each of the symbols at its start.
std::string assemblyOfImage(const std::string &path, const Words &symbols);

} // namespace gpuabi::cc
