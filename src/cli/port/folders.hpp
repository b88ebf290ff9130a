// Finds the files below a folder.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gpuabi::cli::port {

struct FolderContents {
    /// A folder that could not be read.
    struct Failure {
        std::filesystem::path path;
        std::string cause;
    };

    std::vector<std::filesystem::path> files;
    /// Symbolic links to folders or sources that lie outside the folder, or nowhere.
    std::vector<std::filesystem::path> linksOut;
    std::vector<Failure> failures;
};

/// The paths are sorted, and start as `folder` does. Hidden names are passed over. No symbolic link
/// is followed: what it leads to is either found anyway, or is not part of the folder.
FolderContents listFolder(const std::filesystem::path &folder);

} // namespace gpuabi::cli::port
