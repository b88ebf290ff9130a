#pragma once

#include "backend/modules.hpp"

#include <string_view>

namespace gpuabi::hip {

using Bytes = std::span<const std::byte>;

// What of an image may run on an architecture such as "gfx90a:sramecc+:xnack-", best first.
std::vector<Bytes> candidatesFor(const backend::Image &image, std::string_view architecture);

// The size of a kernel's own arguments, as a code object's metadata gives it; or 0.
std::size_t argumentBytesOf(Bytes codeObject, std::string_view kernel);

} // namespace gpuabi::hip
