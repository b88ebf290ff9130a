// The files of one compile for host devices, in a temporary folder.
#pragma once

#include "base/os/temporary_folder.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace gpuabi::host {

class Workspace {
public:
    std::string pathOf(std::string_view name) const;
    bool holds(std::string_view path) const { return path.starts_with(folder_.path()); }

    // Writes a file, makes its folders, and returns its path. The name must be relative, with no
    // "..".
    std::string write(std::string_view name, std::string_view text) const;

private:
    TemporaryFolder folder_;
};

} // namespace gpuabi::host
