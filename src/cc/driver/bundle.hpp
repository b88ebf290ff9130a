// Clang's offload bundle, which is a list of named parts. It is the form of an image, and of the
// relocatable device code in an object.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuabi::cc {

struct BundlePart {
    std::string name;
    std::string bytes;
};
using Bundle = std::vector<BundlePart>;

// Each part starts at a multiple of the alignment, and the whole ends with the last part.
std::string packed(const Bundle &bundle, std::size_t alignment);

// Reads the bundles that follow one another in the bytes. Throws a Failure if one is damaged.
std::vector<Bundle> unpacked(std::string_view bytes);

} // namespace gpuabi::cc
