#pragma once

#include "backend/box.hpp"
#include "base/checked.hpp"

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

} // namespace gpuabi
