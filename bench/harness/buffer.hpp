// Memory of each kind, and what to put in it.
#pragma once

#include "cuda_driver.hpp"

#include <array>
#include <cstddef>
#include <vector>

namespace gpuabi::bench {

enum class Memory { device, pinned, pageable };

struct Direction {
    const char *name;
    Memory from;
    Memory to;

    [[nodiscard]] bool isPageable() const {
        return from == Memory::pageable || to == Memory::pageable;
    }
};

inline constexpr Direction onDevice{"on the device", Memory::device, Memory::device};
inline constexpr Direction pinnedUpload{"pinned upload", Memory::pinned, Memory::device};
inline constexpr Direction pinnedDownload{"pinned download", Memory::device, Memory::pinned};
inline constexpr Direction pageableUpload{"pageable upload", Memory::pageable, Memory::device};
inline constexpr Direction pageableDownload{"pageable download", Memory::device, Memory::pageable};
inline constexpr std::array directions{onDevice, pinnedUpload, pinnedDownload, pageableUpload,
                                       pageableDownload};

gpuMemcpyKind kindOf(Memory from, Memory to);

using Bytes = std::vector<std::byte>;

/// Bytes that do not repeat and are never zero, so that a cleared byte cannot pass for a copied
/// one. Unlike cli::Pattern, they are made and checked with no help from the copies under test.
Bytes testData(std::size_t bytes);

/// A place in memory of a known kind.
struct Address {
    std::byte *pointer;
    Memory memory;

    Address operator+(std::size_t bytes) const { return {pointer + bytes, memory}; }
};

class Buffer {
public:
    /// From the library, unless it is pageable.
    Buffer(Memory memory, std::size_t bytes);
    /// Device memory that the library has not seen.
    Buffer(const CudaDriver &driver, std::size_t bytes);

    [[nodiscard]] std::byte *data() const { return static_cast<std::byte *>(owner_.get()); }
    [[nodiscard]] Address start() const { return {data(), memory_}; }

private:
    Memory memory_;
    Owned<void> owner_;
};

} // namespace gpuabi::bench
