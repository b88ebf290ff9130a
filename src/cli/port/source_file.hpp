// Reads a C or C++ file whole, and replaces it atomically, so that a failure never leaves half a
// file.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

#include <sys/stat.h>

namespace gpuabi::cli::port {

/// Why one file cannot be ported. The text does not name the file.
struct FileError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

class SourceFile {
public:
    /// Throws FileError if the file cannot be read, or is not text.
    explicit SourceFile(const std::string &name);

    /// Absolute, and with no symbolic link.
    const std::filesystem::path &path() const { return path_; }
    std::string_view text() const { return text_; }

    /// Keeps the owner, mode and extended attributes. After a FileError the file is as it was.
    void replace(std::string_view text) const;

private:
    void requireReplaceable() const;

    std::filesystem::path path_;
    struct stat status_{};
    std::string text_;
};

} // namespace gpuabi::cli::port
