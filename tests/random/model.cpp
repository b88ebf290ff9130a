#include "model.hpp"

#include <algorithm>

namespace programs {

void Model::apply(const Store &store) {
    std::ranges::copy(store.bytes, &buffers_[store.buffer][store.offset]);
}

void Model::apply(const Copy &copy) {
    for (std::size_t row = 0; row < copy.target.rowCount(); ++row) {
        std::copy_n(rowOf(copy.source, row), copy.target.extent.width, rowOf(copy.target, row));
    }
}

void Model::apply(const Fill &fill) {
    for (std::size_t row = 0; row < fill.target.rowCount(); ++row) {
        std::fill_n(rowOf(fill.target, row), fill.target.extent.width, fill.value);
    }
}

Bytes Model::contentsOf(const Region &row) const {
    const std::uint8_t *first = &buffers_[row.buffer][row.offset];
    return {first, first + row.extent.width};
}

gpuError_t Model::enable(int accessor, int owner) {
    if (accessor == owner) {
        return gpuErrorInvalidDevice;
    }
    if (!links_[accessor][owner]) {
        return gpuErrorPeerAccessUnsupported;
    }
    if (std::ranges::count(peers_[owner], accessor) > 0) {
        return gpuErrorPeerAccessAlreadyEnabled;
    }
    peers_[owner].push_back(accessor);
    return gpuSuccess;
}

gpuError_t Model::disable(int accessor, int owner) {
    if (!links_[accessor][owner]) {
        return gpuErrorInvalidDevice;
    }
    return std::erase(peers_[owner], accessor) > 0 ? gpuSuccess : gpuErrorPeerAccessNotEnabled;
}

std::uint8_t *Model::rowOf(const Region &region, std::size_t row) {
    return &buffers_[region.buffer][region.startOf(row)];
}

} // namespace programs
