// How a pool gets memory from the vendor, and gives it back.

#include "base/checked.hpp"
#include "pool/pool.hpp"

#include <algorithm>

namespace gpuabi {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::size_t largePage = 2 * mebibyte;

// Blocks cannot span chunks, so large chunks waste least. A pool grows at once to a fifth more than
// has been in use, and past that in small steps.
std::size_t chunkBytes(std::size_t span, std::size_t peak, std::size_t held, bool pinned) {
    constexpr std::size_t mostSlack = 1024 * mebibyte;
    const std::size_t allowed = peak + std::min(peak / 5, mostSlack) + (pinned ? 2 : 56) * mebibyte;
    const std::size_t room = allowed > held ? allowed - held : 0;
    return roundedUp(std::max({span, room, std::min(held / 64, mostSlack)}), largePage);
}

} // namespace

Block &Pool::grow(Lock &lock, std::size_t span) {
    const std::size_t peak = std::max(arena_.peak(), arena_.used() + span);
    const std::size_t wanted =
        chunkBytes(span, peak, arena_.held(), kind_ == Allocation::Kind::pinned);
    std::shared_ptr<Chunk> chunk;
    {
        const Unlocked unlocked(lock);
        try {
            chunk = makeChunk(wanted);
        } catch (const Error &error) {
            if (error.code() != gpuErrorMemoryAllocation || wanted == roundedUp(span, largePage)) {
                throw;
            }
            chunk = makeChunk(roundedUp(span, largePage));
        }
    }
    ScopeExit undo([&] {
        const Unlocked unlocked(lock);
        attempt([&] { dispose(*chunk, false); });
    });
    Block &block = arena_.add(chunk, clean_);
    undo.dismiss();
    return block;
}

std::shared_ptr<Chunk> Pool::makeChunk(std::size_t bytes) {
    OwnedMemory memory = kind_ == Allocation::Kind::pinned ? allocatePinned(context_, bytes, false)
                                                           : allocateDevice(context_, bytes);
    auto *base = static_cast<std::byte *>(memory.get());
    auto chunk = std::make_shared<Chunk>(*this, base, bytes);
    const backend::AllocationId id = context_.driver->memory->identify(base);
    services_.allocations.add({base, bytes, &context_, kind_, 0, id}, std::move(memory), chunk);
    return chunk;
}

void Pool::dispose(const Chunk &chunk, bool mayWait) const {
    Allocations &allocations = services_.allocations;
    Allocation *allocation = allocations.find(chunk.base).allocation;
    if (allocation == nullptr || allocation->parts.get() != &chunk) {
        return;
    }
    if (allocation->isStale()) {
        allocations.drop(*allocation);
    } else if (allocations.take(*allocation)) {
        // No work uses it, so waiting first only keeps the vendor from holding up other threads.
        mayWait ? services_.disposal.release(*allocation) : allocations.recycle(*allocation);
    }
}

void Pool::trim(std::size_t keepBytes) {
    const std::lock_guard alone(trimming_);
    Lock lock(mutex_);
    if (arena_.held() > keepBytes) {
        awaitShelves(lock);
        arena_.resetPeak();
        giveBack(lock, keepBytes, true);
    }
}

// Excess comes of sizes that have grown past the chunks made for earlier ones.
void Pool::shed(Shed what) {
    Lock lock(mutex_);
    const std::size_t keepBytes =
        what == Shed::everything ? 0 : arena_.peak() + arena_.peak() / 4 + 64 * mebibyte;
    if (arena_.held() > keepBytes) {
        lookAtStreams(lock, Look::markEvery, nullptr);
        sweep();
        giveBack(lock, keepBytes, false);
    }
}

// The smallest goes first, since the largest serves the most sizes.
void Pool::giveBack(Lock &lock, std::size_t keepBytes, bool mayWait) {
    while (arena_.held() > keepBytes) {
        Block *whole = clean_.first();
        while (whole != nullptr && whole->span != whole->chunk->size) {
            whole = clean_.following(*whole);
        }
        if (whole == nullptr) {
            return;
        }
        clean_.remove(*whole);
        ScopeExit undo([&] { clean_.insert(*whole); });
        {
            const Unlocked unlocked(lock);
            dispose(*whole->chunk, mayWait);
        }
        undo.dismiss();
        arena_.remove(*whole);
        ++givenBack;
    }
}

} // namespace gpuabi
