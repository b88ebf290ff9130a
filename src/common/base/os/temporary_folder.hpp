// A private folder for a compiler's files. It is removed with all its contents when the object is
// destroyed.
#pragma once

#include <string>

namespace gpuabi {

class TemporaryFolder {
public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder &) = delete;
    TemporaryFolder &operator=(const TemporaryFolder &) = delete;
    ~TemporaryFolder();

    const std::string &path() const { return path_; }

private:
    std::string path_;
};

} // namespace gpuabi
