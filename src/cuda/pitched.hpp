// Describes a pitched copy in the driver's structs, for a stream or for a node of a graph.
#pragma once

#include "cuda/api.hpp"

namespace gpuabi::cuda {

template <class End>
End endOf(const StridedCopy &copy, Side side) {
    End end{};
    end.memoryType = memoryTypeUnified;
    end.device = addressOf(copy.address[side]);
    end.pitch = copy.pitch(side);
    if constexpr (requires { end.height; }) {
        end.height = copy.rowsPerLayer(side);
    }
    return end;
}

inline Copy2D planeOf(const StridedCopy &copy) {
    return {endOf<End2D>(copy, sourceSide), endOf<End2D>(copy, targetSide), copy.width,
            copy.height()};
}

inline Copy3D boxOf(const StridedCopy &copy) {
    return {endOf<End3D>(copy, sourceSide), endOf<End3D>(copy, targetSide), copy.width,
            copy.height(), copy.depth()};
}

} // namespace gpuabi::cuda
