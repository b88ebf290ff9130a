// How a pool gets memory from the vendor, and gives it back.

#include "base/checked.hpp"
#include "pool/pool.hpp"

#include <algorithm>

namespace gpuabi {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::size_t largePage = 2 * mebibyte;

// Blocks cannot span chunks, so large chunks waste least. A pool grows at once to an eighth more
// than has been in use, and past that in small steps.
std::size_t chunkBytes(std::size_t span, std::size_t peak, std::size_t held, bool pinned) {
    constexpr std::size_t mostSlack = 1024 * mebibyte;
    const std::size_t allowed = peak + std::min(peak / 8, mostSlack) + (pinned ? 2 : 32) * mebibyte;
    const std::size_t room = allowed > held ? allowed - held : 0;
    return roundedUp(std::max({span, room, std::min(held / 64, mostSlack)}), largePage);
}

} // namespace

Block &Pool::grow(Lock &lock, std::size_t span) {
    peak_ = std::max(peak_, arena_.used() + span);
    const std::size_t wanted =
        chunkBytes(span, peak_, arena_.held(), kind_ == Allocation::Kind::pinned);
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
        attempt([&] { dispose(*chunk); });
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

void Pool::dispose(const Chunk &chunk) const {
    Allocations &allocations = services_.allocations;
    Allocation *allocation = allocations.find(chunk.base).allocation;
    if (allocation == nullptr || allocation->parts.get() != &chunk) {
        return;
    }
    if (allocation->isStale()) {
        allocations.drop(*allocation);
    } else if (allocations.take(*allocation)) {
        services_.disposal.release(*allocation);
    }
}

bool Pool::trim(std::size_t keepBytes) {
    Lock lock(mutex_);
    if (arena_.held() <= keepBytes) {
        return false;
    }
    awaitShelves(lock);
    peak_ = 0;
    bool gaveBack = false;
    while (arena_.held() > keepBytes && giveBackOneChunk(lock)) {
        gaveBack = true;
    }
    return gaveBack;
}

// The smallest goes first, since the largest serves the most sizes.
bool Pool::giveBackOneChunk(Lock &lock) {
    Block *whole = clean_.first();
    while (whole != nullptr && whole->span != whole->chunk->size) {
        whole = clean_.following(*whole);
    }
    if (whole == nullptr) {
        return false;
    }
    clean_.remove(*whole);
    ScopeExit undo([&] { clean_.insert(*whole); });
    {
        const Unlocked unlocked(lock);
        dispose(*whole->chunk);
    }
    undo.dismiss();
    arena_.remove(*whole);
    return true;
}

} // namespace gpuabi
