// How gpuabi-cc fails, and how it words the lines of its own.
#pragma once

#include "base/text.hpp"

#include <cstdio>
#include <stdexcept>

namespace gpuabi::cc {

// Its text is whole lines, which main prints as they are.
struct Failure : std::runtime_error {
    using std::runtime_error::runtime_error;
};

inline void print(std::string_view lines) {
    std::fwrite(lines.data(), 1, lines.size(), stderr);
}

// The place is "file:line" or a file, in the form that editors understand.
template <class... Parts>
[[noreturn]] void refuseAt(std::string_view place, const Parts &...parts) {
    throw Failure(concat(place, ": error: ", parts..., "\n"));
}

template <class... Parts>
[[noreturn]] void refuse(const Parts &...parts) {
    refuseAt("gpuabi-cc", parts...);
}

template <class... Parts>
void warn(const Parts &...parts) {
    print(concat("gpuabi-cc: warning: ", parts..., "\n"));
}

} // namespace gpuabi::cc
