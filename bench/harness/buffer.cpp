#include "buffer.hpp"

#include "gpu.hpp"

#include <cstdint>
#include <cstring>

namespace gpuabi::bench {
namespace {

Owned<void> allocate(Memory memory, std::size_t bytes) {
    if (memory == Memory::device) {
        return cli::allocateOn(0, bytes);
    }
    if (memory == Memory::pinned) {
        void *pinned = nullptr;
        cli::check(gpuMallocHost(&pinned, bytes));
        return {pinned, cli::Releaser<gpuFreeHost>()};
    }
    return {operator new(bytes), [](void *pageable) { operator delete(pageable); }};
}

} // namespace

gpuMemcpyKind kindOf(Memory from, Memory to) {
    if (from == Memory::device) {
        return to == Memory::device ? gpuMemcpyDeviceToDevice : gpuMemcpyDeviceToHost;
    }
    return to == Memory::device ? gpuMemcpyHostToDevice : gpuMemcpyHostToHost;
}

Bytes testData(std::size_t bytes) {
    constexpr std::uint64_t goldenRatio = 0x9e3779b97f4a7c15;
    constexpr std::uint64_t bitInEachByte = 0x8080808080808080;
    Bytes data(bytes + sizeof(std::uint64_t));
    for (std::size_t offset = 0; offset < bytes; offset += sizeof(std::uint64_t)) {
        const std::uint64_t product = offset * goldenRatio;
        const std::uint64_t word = (product ^ (product >> 32)) | bitInEachByte;
        std::memcpy(&data[offset], &word, sizeof word);
    }
    data.resize(bytes);
    return data;
}

Buffer::Buffer(Memory memory, std::size_t bytes)
    : memory_(memory), owner_(allocate(memory, bytes)) {}

Buffer::Buffer(const CudaDriver &driver, std::size_t bytes)
    : memory_(Memory::device), owner_(driver.allocateDevice(bytes)) {}

} // namespace gpuabi::bench
