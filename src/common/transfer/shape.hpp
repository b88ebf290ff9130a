#pragma once

#include "backend/box.hpp"
#include "base/checked.hpp"

#include <algorithm>

namespace gpuabi {

// The bytes from a side's first to just past its last. The box is not empty.
inline std::size_t spanOf(const backend::Box &box, const backend::Box::Side &side) {
    using backend::Box;
    if (box.isLinear()) [[likely]] {
        return box.extent[Box::bytes];
    }
    return checkedAdd(checkedAdd(checkedMultiply(box.extent[Box::layers] - 1, side.layerPitch),
                                 checkedMultiply(box.extent[Box::rows] - 1, side.rowPitch)),
                      box.extent[Box::bytes]);
}

// The same bytes in as few dimensions as possible. The box's spans do not overflow.
backend::Box merged(backend::Box box);

// Cuts a box into pieces of at most `capacity` bytes, each of as many rows or layers as fit.
template <class Visit>
void forEachPiece(const backend::Box &box, std::size_t capacity, const Visit &visit) {
    if (box.volume() <= capacity) {
        visit(box);
        return;
    }
    const backend::Box::Dimension dimension = box.outermost();
    const std::size_t count = box.extent[dimension];
    const std::size_t step = std::max<std::size_t>(capacity / (box.volume() / count), 1);
    for (std::size_t first = 0; first < count; first += step) {
        forEachPiece(box.slice(dimension, first, std::min(step, count - first)), capacity, visit);
    }
}

} // namespace gpuabi
