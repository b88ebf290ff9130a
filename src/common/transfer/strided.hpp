#pragma once

#include <gpuabi.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace gpuabi {

// Indexes what a copy has one of for each side.
enum Side : std::size_t { targetSide, sourceSide };

inline constexpr std::array bothSides{targetSide, sourceSide};

inline Side opposite(Side side) {
    return side == targetSide ? sourceSide : targetSide;
}

// A copy of contiguous bytes.
struct Line {
    std::array<std::byte *, 2> address;
    std::size_t bytes;
};

// A copy of rows of contiguous bytes, which are laid out in any number of dimensions.
struct Strided {
    struct Dimension {
        std::size_t extent;
        std::array<std::ptrdiff_t, 2> stride;

        std::size_t step(Side side) const { return std::abs(stride[side]); }
    };

    // From a side's lowest byte to just past its highest.
    struct Hull {
        std::byte *low;
        std::size_t bytes;
    };

    explicit Strided(const Line &row) : address(row.address), width(row.bytes) {}

    std::array<std::byte *, 2> address; // Of the row whose indices are all 0.
    std::size_t width;
    std::size_t rank = 0;
    std::array<Dimension, GPU_COPY_MAX_RANK> dimension; // The first varies fastest.

    std::span<Dimension> dimensions() { return {dimension.data(), rank}; }
    std::span<const Dimension> dimensions() const { return {dimension.data(), rank}; }
    void add(const Dimension &outer) { dimension[rank++] = outer; }

    Line firstRow() const { return {address, width}; }
    std::size_t rows() const;
    std::size_t volume() const { return rows() * width; }
    Hull hull(Side side) const;

    // Some indices of a dimension, or with `rank` for that, some bytes of each row.
    Strided slice(std::size_t index, std::size_t first, std::size_t count) const;
    // The dimension with the side's longest steps, or `rank` if each has an extent of 1.
    std::size_t outermost(Side side) const;
    std::size_t extentOf(std::size_t index) const {
        return index == rank ? width : dimension[index].extent;
    }
};

// Fails unless the volume and both hulls fit in the address space. No extent is 0.
void checkForOverflow(const Strided &copy);

// The same copy with rows as wide and dimensions as few as can be, going upward through one side.
Strided simplified(const Strided &copy, Side leader = targetSide);

// Cuts a copy into pieces of at most `capacity` bytes, along its last dimensions.
template <class Visit>
void forEachPiece(const Strided &copy, std::size_t capacity, const Visit &visit) {
    const std::size_t volume = copy.volume();
    if (volume <= capacity) {
        visit(copy);
        return;
    }
    std::size_t index = copy.rank;
    for (std::size_t each = 0; each < copy.rank; ++each) {
        index = copy.dimension[each].extent > 1 ? each : index;
    }
    const std::size_t count = copy.extentOf(index);
    const std::size_t step = std::max<std::size_t>(capacity / (volume / count), 1);
    for (std::size_t first = 0; first < count; first += step) {
        forEachPiece(copy.slice(index, first, std::min(step, count - first)), capacity, visit);
    }
}

// For memory that the CPU can reach.
void copyWithCpu(const Strided &copy);

} // namespace gpuabi
