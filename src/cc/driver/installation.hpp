// Finds gpuabi's own headers and library from the place of this program, in a build tree or in an
// installation that may have been moved.
#pragma once

#include "cc/toolchain.hpp"

namespace gpuabi::cc {

struct Installation {
    Words includeFolders;
    std::string libraryFolder;

    static Installation find();

    Words compileFlags() const;
    Words linkFlags() const;
    bool holdsHeader(std::string_view path) const;
};

} // namespace gpuabi::cc
