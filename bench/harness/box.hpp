// A copy of a box between two pitched arrays, and every way to ask for it.
#pragma once

#include "race.hpp"

namespace gpuabi::bench {

struct PitchedArray {
    Address start;
    std::size_t pitch;
    std::size_t rowsPerSlice;
    /// From `start` to the box's corner.
    std::size_t offset = 0;

    [[nodiscard]] std::byte *corner() const { return start.pointer + offset; }
    [[nodiscard]] std::size_t offsetOf(std::size_t row, std::size_t slice) const {
        return offset + (slice * rowsPerSlice + row) * pitch;
    }
};

struct Box {
    /// Does the copy with a plain loop, between images of the two arrays.
    void apply(std::span<std::byte> targetImage, std::span<const std::byte> sourceImage) const;

    /// The 2D calls take the slices as more rows, so they need a box without gaps between slices.
    [[nodiscard]] Contender ours2D(const Race &race, const Outcome &outcome) const;
    [[nodiscard]] Contender ours3D(const Race &race, const Outcome &outcome) const;
    [[nodiscard]] Contender drivers2D(const Race &race, const Outcome &outcome) const;
    [[nodiscard]] Contender drivers3D(const Race &race, const Outcome &outcome) const;

    [[nodiscard]] CudaCopy3D asCopy3D() const;
    [[nodiscard]] CudaBatchedCopy3D asBatchedCopy() const;

    PitchedArray target;
    PitchedArray source;
    gpuExtent extent;
};

/// A plan of boxes of doubles.
Contender ourPlan(const Race &race, std::span<const Box> boxes, const Outcome &outcome);

} // namespace gpuabi::bench
