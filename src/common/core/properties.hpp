#pragma once

#include "core/devices.hpp"

#include <span>
#include <string_view>

namespace gpuabi {

backend::DeviceFacts factsOf(const Device &device);
int attributeOf(const Device &device, gpuDeviceAttr attribute);
int linkAttributeOf(const Device &accessor, const Device &owner, gpuDeviceP2PAttr attribute);
gpuDeviceProp propertiesOf(const Device &device);

// Cuts the text to fit, with its NUL.
void copyText(std::span<char> target, std::string_view text);

} // namespace gpuabi
