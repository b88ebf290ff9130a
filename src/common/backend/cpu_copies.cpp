// Copies and fills that the CPU makes, within host memory and on host devices.
#include "backend/protection.hpp"
#include "backend/strided_copy.hpp"

#include <cstring>

namespace gpuabi {
namespace {

using Addresses = std::array<std::byte *, 2>;

// With a width that the compiler knows, a row is one load and one store. 0 stands for any other.
template <std::size_t knownWidth>
void copyRows(const Addresses &first, std::size_t width, const StridedCopy::Dimension &rows) {
    const auto [target, source] = first;
    const auto [targetStride, sourceStride] = rows.stride;
    const auto count = static_cast<std::ptrdiff_t>(rows.extent);
    for (std::ptrdiff_t row = 0; row < count; ++row) {
        std::memmove(target + row * targetStride, source + row * sourceStride,
                     knownWidth != 0 ? knownWidth : width);
    }
}

auto rowCopierFor(std::size_t width) {
    switch (width) {
    case 1:
        return copyRows<1>;
    case 2:
        return copyRows<2>;
    case 4:
        return copyRows<4>;
    case 8:
        return copyRows<8>;
    case 16:
        return copyRows<16>;
    default:
        return copyRows<0>;
    }
}

void copyInOrder(const StridedCopy &copy) {
    const auto copyRowsAt = rowCopierFor(copy.width);
    forEachIndex(copy.address, copy.dimensions().subspan(1),
                 [&](const Addresses &first) { copyRowsAt(first, copy.width, copy.dimension[0]); });
}

void fillRow(std::byte *row, std::size_t width, FillValue value) {
    if (value.bytes == 1) {
        std::memset(row, static_cast<int>(value.bits), width);
        return;
    }
    // Doubling what has been written is as quick as the library's memcpy. The step stops growing
    // while its source still fits in the cache.
    constexpr std::size_t longestStep = std::size_t{16} << 10;
    std::memcpy(row, &value.bits, value.bytes);
    for (std::size_t done = value.bytes; done < width;) {
        const std::size_t step = std::min({done, longestStep, width - done});
        std::memcpy(row + done, row, step);
        done += step;
    }
}

backend::Protection::Range boundsOf(const StridedCopy &copy, Side side) {
    const auto [low, bytes] = copy.bounds(side);
    return {low, bytes};
}

} // namespace

void copyWithCpu(const StridedCopy &copy) {
    constexpr std::size_t cacheLine = 64;
    constexpr std::size_t stripRows = 32;
    const backend::DeviceAccess access(
        [&] { return std::array{boundsOf(copy, targetSide), boundsOf(copy, sourceSide)}; });
    if (copy.rank == 0) {
        std::memmove(copy.address[targetSide], copy.address[sourceSide], copy.width);
        return;
    }
    const std::size_t alongSource = copy.nearest(sourceSide);
    if (alongSource == 0 || copy.width >= cacheLine) {
        copyInOrder(copy);
        return;
    }
    // A transposition goes in strips, so that the source's cache lines are used up while they last.
    StridedCopy turned = copy;
    std::swap(turned.dimension[1], turned.dimension[alongSource]);
    const std::size_t rows = copy.dimension[0].extent;
    for (std::size_t first = 0; first < rows; first += stripRows) {
        copyInOrder(turned.slice(0, first, std::min(stripRows, rows - first)));
    }
}

void fillWithCpu(const StridedCopy &fill, FillValue value) {
    const backend::DeviceAccess access(
        [&] { return backend::DeviceAccess::Ranges{boundsOf(fill, targetSide)}; });
    forEachIndex(fill.address, fill.dimensions(),
                 [&](const Addresses &row) { fillRow(row[targetSide], fill.width, value); });
}

} // namespace gpuabi
