#include "copy/blit/descriptor_buffers.hpp"

#include "base/log.hpp"

#include <algorithm>
#include <bit>

namespace gpuabi {
namespace {

constexpr std::size_t smallestTable = std::size_t{64} << 10;
constexpr std::size_t mostTables = 16;
constexpr std::size_t mostBytes = 2 * DescriptorBuffers::largest;

} // namespace

std::list<DescriptorBuffers::Table> DescriptorBuffers::take(std::size_t bytes,
                                                            const Stream &stream) {
    std::list<Table> taken;
    if (stream.isCapturing()) {
        return taken;
    }
    const std::lock_guard lock(mutex_);
    const auto idle = std::ranges::find_if(tables_, [bytes](const Table &table) {
        return table.bytes >= bytes && (!table.lastUse || table.lastUse->isPassed());
    });
    const std::size_t size = std::bit_ceil(std::max(bytes, smallestTable));
    // Small tables must not shut out a large one.
    const bool mayAdd = (count_ < mostTables || size > largestBytes_) && bytes_ + size <= mostBytes;
    if (idle != tables_.end()) {
        taken.splice(taken.end(), tables_, idle);
    } else if (mayAdd) {
        tryOrFallBack("a long list of copies takes several launches", [&] {
            OwnedMemory memory = allocatePinned(stream.context(), size);
            auto *alias = static_cast<std::byte *>(deviceAlias(stream.context(), memory.get()));
            taken.push_back({std::move(memory), size, alias});
            ++count_;
            bytes_ += size;
            largestBytes_ = std::max(largestBytes_, size);
        });
    }
    return taken;
}

void DescriptorBuffers::putBack(std::list<Table> &taken, const Stream &stream) noexcept {
    std::optional<Fence> &lastUse = taken.front().lastUse;
    // Without a fence, only a wait makes the table safe to write again.
    if (!attempt([&] { lastUse ? lastUse->moveTo(stream) : void(lastUse.emplace(stream)); })) {
        attempt([&] { stream.synchronizeBesideCaptures(); });
    }
    const std::lock_guard lock(mutex_);
    tables_.splice(tables_.end(), taken);
}

} // namespace gpuabi
