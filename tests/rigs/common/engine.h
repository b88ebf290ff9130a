// Copies and fills, done on the calling thread. Memory is checked when the work runs, so a range
// that was freed or unpinned while its work was queued is caught. Work that fails a check is a
// violation, and writes nothing. A range may span adjacent mappings of virtual memory.
#pragma once

#include "config.h"
#include "memory_map.h"

#include <cstddef>
#include <optional>
#include <span>

namespace rig {

struct Extent {
    std::size_t width; // in bytes
    std::size_t height = 1;
    std::size_t depth = 1;

    std::size_t bytes() const { return width * height * depth; }
    bool isEmpty() const { return width == 0 || height == 0 || depth == 0; }
};

// One side of a copy. A contiguous one needs only its address.
struct Region {
    Address address;
    std::size_t rowPitch = 0;
    std::size_t slicePitch = 0;

    // The distance from the first byte to just past the last, or SIZE_MAX if that overflows.
    std::size_t span(Extent extent) const;
};

// Waits while a test holds the GPU, and then for a random delay. A worker calls this before each
// copy, fill or kernel.
void awaitTurn(int gpu);

// Where the rig finds bytes that `gpu` touches; null and a violation if it may not touch them.
// They must lie in one piece.
std::byte *reach(int gpu, Address address, std::size_t bytes, Permission needed = Permission::Read);

// Work that a GPU does itself. It must be able to reach each side, so pageable memory is refused.
// Another GPU's memory is reached over the link to that GPU, and the data suffers its fault.
void copy(int gpu, Region dst, Region src, Extent extent);
void fill(int gpu, Region dst, Extent extent, std::span<const std::byte> pattern);

// One access of a kernel: a copy between memory and its own registers.
void load(int gpu, std::span<std::byte> value, Address address);
void store(int gpu, Address address, std::span<const std::byte> value);

// A copy that the driver arranges, which needs no access and takes pageable memory too. Between two
// GPUs it goes over `link`; with none it is bounced through the host, unharmed but counted.
void driverCopy(Region dst, Region src, Extent extent, std::optional<Link> link = std::nullopt);

} // namespace rig
