// Chooses the part of an offload bundle that suits a device. A bundle of gpuabi-cc has parts for
// NVIDIA's GPUs and for host devices beside those for AMD's.
#pragma once

#include "module/module.hpp"

namespace gpuabi {

// An image that is not a bundle is tried on every device as it is. So is a bundle on a device whose
// back end takes bundles, or for which it has no part.
Images imagesOf(backend::Image image);

// Says what code the bundle has, and which flag of the compiler would add the device's.
std::string adviceForMissingPart(const backend::Image &bundle, const Device &device);

} // namespace gpuabi
