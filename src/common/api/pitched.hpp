// Checks the arguments of the 2D and 3D calls, and describes them as a StridedCopy. It is all
// inline, since small 2D copies take the fast path.
#pragma once

#include "api/boundary.hpp"
#include "base/checked.hpp"

namespace gpuabi {

// One side of a pitched copy, as the program has given it.
struct Corner {
    const void *address;
    std::size_t rowPitch;
    std::size_t layerPitch = 0;
};

inline void checkPitch(size_t width, size_t pitch) {
    if (width > pitch) {
        fail(gpuErrorInvalidPitchValue, "a row ends at byte ", width, ", past its pitch of ", pitch,
             ". Give widths and pitches in bytes.");
    }
}

inline bool isEmpty(const gpuExtent &extent) {
    return extent.width == 0 || extent.height == 0 || extent.depth == 0;
}

inline StridedCopy emptyCopy() {
    return StridedCopy(ContiguousCopy{});
}

inline StridedCopy pitchedCopy(const Corner &target, const Corner &source,
                               const gpuExtent &extent) {
    // A pitch that would turn negative is far too large, and fails as that.
    const auto strideOf = [](size_t pitch) {
        return static_cast<ptrdiff_t>(std::min<size_t>(pitch, PTRDIFF_MAX));
    };
    StridedCopy copy(
        contiguousCopy(const_cast<void *>(target.address), source.address, extent.width));
    copy.addUnlessSingle({extent.height, {strideOf(target.rowPitch), strideOf(source.rowPitch)}});
    copy.addUnlessSingle(
        {extent.depth, {strideOf(target.layerPitch), strideOf(source.layerPitch)}});
    return copy;
}

inline StridedCopy planeOf(const Corner &target, const Corner &source, size_t width,
                           size_t height) {
    const gpuExtent extent{width, height, 1};
    if (isEmpty(extent)) {
        return emptyCopy();
    }
    checkPitch(width, target.rowPitch);
    checkPitch(width, source.rowPitch);
    return pitchedCopy(target, source, extent);
}

inline StridedCopy planeOf(const gpuMemsetParams &fill) {
    const Corner corner{fill.dst, fill.pitch};
    const StridedCopy plane =
        planeOf(corner, corner, checkedMultiply(fill.width, fill.elementSize), fill.height);
    const size_t starts = wordOf(fill.dst) | (fill.height > 1 ? fill.pitch : 0);
    if (!plane.isEmpty() && (starts & (fill.elementSize - 1)) != 0) {
        fail(gpuErrorInvalidValue, "a row does not start at a multiple of ", fill.elementSize,
             " bytes, the size of the value. Align it, or fill with a byte.");
    }
    return plane;
}

inline Corner cornerOf(const gpuPitchedPtr &array, const gpuPos &position,
                       const gpuExtent &extent) {
    checkNotNull(array.ptr, "an array's pointer");
    checkPitch(checkedAdd(position.x, extent.width), array.pitch);
    const bool usesLayers = extent.depth > 1 || position.z > 0;
    const size_t rows = checkedAdd(position.y, extent.height);
    if (usesLayers && rows > array.ysize) {
        fail(gpuErrorInvalidValue, "the box ends at row ", rows, " of a slice with ", array.ysize,
             ". Set ysize to the rows in a slice.");
    }
    const size_t layerPitch = usesLayers ? checkedMultiply(array.pitch, array.ysize) : 0;
    const size_t offset =
        checkedAdd(checkedMultiply(position.z, layerPitch),
                   checkedAdd(checkedMultiply(position.y, array.pitch), position.x));
    return {reinterpret_cast<void *>(checkedAdd(wordOf(array.ptr), offset)), array.pitch,
            layerPitch};
}

// The parameters are a gpuMemcpy3DParms or a gpuMemcpy3DPeerParms.
StridedCopy boxOf(const auto &parms) {
    if (parms.srcArray != nullptr || parms.dstArray != nullptr) {
        fail(gpuErrorNotSupported,
             "texture arrays are not offered. Zero the struct, and set srcPtr and dstPtr.");
    }
    if (isEmpty(parms.extent)) {
        return emptyCopy();
    }
    const Corner target = cornerOf(parms.dstPtr, parms.dstPos, parms.extent);
    return pitchedCopy(target, cornerOf(parms.srcPtr, parms.srcPos, parms.extent), parms.extent);
}

} // namespace gpuabi
