#pragma once

#include "base/pages.hpp"
#include "base/shared_file.hpp"

#include <cstdint>
#include <optional>

namespace gpuabi {

// Zeroed memory that another process can map. All of it lies in one file, at offsets that are never
// used again, so any number of allocations take one descriptor.
class SharedPages {
public:
    struct Name {
        SharedFile::Name file;
        std::uint64_t offset;
        std::uint64_t bytes;
    };

    // Where the system allows no such file, the memory is private.
    explicit SharedPages(std::size_t bytes);
    // Maps another process's pages. They read as zeroes once their owner has ended them.
    explicit SharedPages(const Name &name);
    SharedPages(const SharedPages &) = delete;
    SharedPages &operator=(const SharedPages &) = delete;
    ~SharedPages();

    std::byte *data() const { return pages_.data(); }
    std::size_t size() const { return pages_.size(); }

    // Fails unless the pages are this process's own, and in the file.
    Name name() const;

private:
    std::optional<std::uint64_t> offset_;
    Pages pages_;
};

} // namespace gpuabi
