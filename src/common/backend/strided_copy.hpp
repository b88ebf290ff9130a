// The description of a copy, from the API down to the back ends: rows of bytes, with a stride for
// each side in each dimension. A fill is described as a copy whose two sides are the same.
#pragma once

#include <gpuabi.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace gpuabi {

// The index into arrays that have an element for each side of a copy.
enum Side : std::size_t { targetSide, sourceSide };

inline constexpr std::array bothSides{targetSide, sourceSide};

inline Side opposite(Side side) {
    return side == targetSide ? sourceSide : targetSide;
}

inline const char *nameOf(Side side) {
    return side == targetSide ? "destination" : "source";
}

// A copy of one row. It is a tenth of the size of a StridedCopy, which matters in a large batch.
struct ContiguousCopy {
    std::array<std::byte *, 2> address;
    std::size_t bytes;

    bool isEmpty() const { return bytes == 0; }
};

inline ContiguousCopy contiguousCopy(void *target, const void *source, std::size_t bytes) {
    return {
        {static_cast<std::byte *>(target), static_cast<std::byte *>(const_cast<void *>(source))},
        bytes};
}

// The value that a fill repeats. The fill's address, width and pitch are multiples of its size.
struct FillValue {
    // A value whose bytes are all alike counts as one byte, which every vendor fills best.
    static FillValue of(std::uint32_t bits, unsigned bytes) {
        const std::uint32_t mask = UINT32_MAX >> (32 - 8 * bytes);
        const std::uint32_t first = bits & 0xFF;
        return ((bits ^ first * 0x01010101) & mask) == 0 ? FillValue{first, 1}
                                                         : FillValue{bits & mask, bytes};
    }

    std::uint32_t bits = 0;
    unsigned bytes = 1;
};

// A copy of rows of contiguous bytes, which are laid out in any number of dimensions.
//
// A copy is called pitched if one call of a vendor's can make it. It then has at most two
// dimensions, rows and layers, which go upward on both sides. Its rows do not overlap, and its
// layers are a whole number of rows apart.
struct StridedCopy {
    struct Dimension {
        std::size_t extent;
        std::array<std::ptrdiff_t, 2> stride;

        std::size_t step(Side side) const {
            const auto bits = static_cast<std::size_t>(stride[side]);
            return stride[side] < 0 ? -bits : bits;
        }
    };

    // From a side's lowest byte to just past its highest.
    struct Bounds {
        std::byte *low;
        std::size_t bytes;
    };

    explicit StridedCopy(const ContiguousCopy &row) : address(row.address), width(row.bytes) {}

    // Most copies use few of the dimensions, and the others are not worth copying.
    StridedCopy(const StridedCopy &other) { *this = other; }
    StridedCopy &operator=(const StridedCopy &other) { // NOLINT(bugprone-unhandled-self-assignment)
        address = other.address;
        width = other.width;
        rank = other.rank;
        for (std::size_t index = 0; index < rank; ++index) {
            dimension[index] = other.dimension[index];
        }
        return *this;
    }

    std::array<std::byte *, 2> address; // Of the row whose indices are all 0.
    std::size_t width;
    std::size_t rank = 0;
    std::array<Dimension, GPU_COPY_MAX_RANK> dimension; // The first varies fastest.

    std::span<Dimension> dimensions() { return {dimension.data(), rank}; }
    std::span<const Dimension> dimensions() const { return {dimension.data(), rank}; }
    void add(const Dimension &outer) { dimension[rank++] = outer; }
    // For a program's dimension, whose strides mean nothing if it has one index.
    void addUnlessSingle(const Dimension &outer) {
        if (outer.extent > 1) {
            add(outer);
        }
    }

    bool isEmpty() const { return width == 0; } // No extent is ever 0.
    ContiguousCopy firstRow() const { return {address, width}; }
    std::size_t volume() const { return rows() * width; }

    std::size_t rows() const {
        std::size_t count = 1;
        for (const Dimension &each : dimensions()) {
            count *= each.extent;
        }
        return count;
    }

    // These four give a pitched copy in the vendors' terms.
    std::size_t height() const { return rank > 0 ? dimension[0].extent : 1; }
    std::size_t depth() const { return rank > 1 ? dimension[1].extent : 1; }
    std::size_t pitch(Side side) const { return rank > 0 ? dimension[0].step(side) : width; }
    std::size_t rowsPerLayer(Side side) const {
        return depth() > 1 ? dimension[1].step(side) / pitch(side) : height();
    }

    bool hasPitchesWithin(std::size_t limit) const {
        return std::ranges::all_of(dimensions(), [limit](const Dimension &each) {
            return each.extent == 1 ||
                   std::max({each.extent, each.step(targetSide), each.step(sourceSide)}) <= limit;
        });
    }

    Bounds bounds(Side side) const {
        Bounds bounds{address[side], width};
        for (const Dimension &each : dimensions()) {
            const std::size_t reach = (each.extent - 1) * each.step(side);
            bounds.low -= each.stride[side] < 0 ? reach : 0;
            bounds.bytes += reach;
        }
        return bounds;
    }

    // For these, the index `rank` stands for the bytes of a row.
    std::size_t extentOf(std::size_t index) const {
        return index == rank ? width : dimension[index].extent;
    }
    StridedCopy slice(std::size_t index, std::size_t first, std::size_t count) const;
    std::array<StridedCopy, 2> cutAt(std::size_t index, std::size_t count) const;
    // The last dimension that can be cut.
    std::size_t slowest() const;
    // The one that can be cut and has the side's longest steps.
    std::size_t farthest(Side side) const;

    // The one with the side's shortest steps, or the first if that repeats an element.
    std::size_t nearest(Side side) const;

    // For a copy of more than `capacity` bytes. The first part has as many of the slowest indices
    // as fit, and at least one.
    std::array<StridedCopy, 2> cutToFit(std::size_t capacity) const {
        const std::size_t index = slowest();
        return cutAt(index, std::max<std::size_t>(capacity / (volume() / extentOf(index)), 1));
    }
};

// Fails unless the volume and the bounds of both sides fit in the address space.
void checkForOverflow(const StridedCopy &copy);

// The same copy with rows as wide and dimensions as few as can be, going upward through one side.
StridedCopy simplified(const StridedCopy &copy, Side leader = targetSide);

// Cuts a copy into pieces of at most `capacity` bytes.
template <class Visit>
void forEachPiece(StridedCopy copy, std::size_t capacity, const Visit &visit) {
    while (copy.volume() > capacity) {
        const auto [first, rest] = copy.cutToFit(capacity);
        forEachPiece(first, capacity, visit);
        copy = rest;
    }
    visit(copy);
}

// Visits both sides' addresses for each index of these dimensions.
template <class Visit>
void forEachIndex(const std::array<std::byte *, 2> &first,
                  std::span<const StridedCopy::Dimension> dimensions, const Visit &visit) {
    if (dimensions.empty()) {
        return visit(first);
    }
    const auto [extent, stride] = dimensions.back();
    for (std::ptrdiff_t index = 0; index < static_cast<std::ptrdiff_t>(extent); ++index) {
        forEachIndex({first[targetSide] + index * stride[targetSide],
                      first[sourceSide] + index * stride[sourceSide]},
                     dimensions.first(dimensions.size() - 1), visit);
    }
}

// The CPU must be able to reach the memory, as it can that of host devices.
void copyWithCpu(const StridedCopy &copy);
void fillWithCpu(const StridedCopy &fill, FillValue value);

} // namespace gpuabi
