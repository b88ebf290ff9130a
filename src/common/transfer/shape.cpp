#include "transfer/shape.hpp"

#include <utility>

namespace gpuabi {
namespace {

using backend::Box;

bool continues(const Box &box, Box::Dimension inner, Box::Dimension outer) {
    const auto hasNoGap = [&](const Box::Side &side) {
        return side.pitch(outer) == side.pitch(inner) * box.extent[inner];
    };
    return hasNoGap(box.target) && hasNoGap(box.source);
}

void makeLayersRows(Box &box) {
    box.extent[Box::rows] = std::exchange(box.extent[Box::layers], 1);
    box.target.rowPitch = box.target.layerPitch;
    box.source.rowPitch = box.source.layerPitch;
}

} // namespace

Box merged(Box box) {
    auto &[bytes, rows, layers] = box.extent;
    if (layers > 1 && rows == 1) {
        makeLayersRows(box);
    } else if (layers > 1 && continues(box, Box::rows, Box::layers)) {
        rows *= std::exchange(layers, 1);
    }
    if (rows > 1 && continues(box, Box::bytes, Box::rows)) {
        bytes *= rows;
        makeLayersRows(box);
    }
    return box;
}

} // namespace gpuabi
