#include "blit_kernels.h"

#include "work/engine.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <string_view>
#include <thread>

namespace rig::hsa {
namespace {

using std::uint32_t;
using std::uint64_t;

// (src, dst, srcOffset, dstOffset, words, lastWordBytes), up to HIP 6.0
void copyWords(const Launch &launch) {
    const Address src = launch.argument<Address>(0) + launch.argument<uint64_t>(2);
    const Address dst = launch.argument<Address>(1) + launch.argument<uint64_t>(3);
    const uint64_t wholeWords = launch.argument<uint64_t>(4) - 1;
    copy(launch.gpu, {dst}, {src}, {wholeWords * sizeof(uint32_t) + launch.argument<uint32_t>(5)});
}

// (src, dst, bytes, and four more that share out the work), from HIP 6.1
void copyBytes(const Launch &launch) {
    copy(launch.gpu, {launch.argument<Address>(1)}, {launch.argument<Address>(0)},
         {launch.argument<uint64_t>(2)});
}

// Two kinds of ulong4. Offsets, pitches and widths count elements.
struct RectSide {
    uint64_t rowPitch, slicePitch, offset, unused;
};
struct RectSize {
    uint64_t width, height, depth, elementBytes;
};

// (src, dst, srcSide, dstSide, size)
void copyRect(const Launch &launch) {
    const auto size = launch.argument<RectSize>(4);
    const auto region = [&](std::size_t baseIndex, std::size_t sideIndex) {
        const auto side = launch.argument<RectSide>(sideIndex);
        return Region{launch.argument<Address>(baseIndex) + side.offset * size.elementBytes,
                      side.rowPitch * size.elementBytes, side.slicePitch * size.elementBytes};
    };
    copy(launch.gpu, region(1, 3), region(0, 2),
         {size.width * size.elementBytes, size.height, size.depth});
}

void fillWith(int gpu, Region dst, Extent extent, Address pattern, std::size_t patternBytes) {
    if (const std::byte *bytes = reach(gpu, pattern, patternBytes)) {
        fill(gpu, dst, extent, {bytes, patternBytes});
    }
}

// (bytes, shorts, ints, longs, pattern, patternElements, offset, patternsPerRow, ...). One of the
// first four points at the destination, and so says how large an element is.
void fillElementRows(const Launch &launch, uint64_t rows, uint64_t pitch) {
    std::size_t chosen = 0;
    while (chosen < 3 && launch.argument<Address>(chosen) == 0) {
        ++chosen;
    }
    const std::size_t elementBytes = std::size_t{1} << chosen;
    const std::size_t patternBytes = launch.argument<uint32_t>(5) * elementBytes;
    const Address dst =
        launch.argument<Address>(chosen) + launch.argument<uint64_t>(6) * elementBytes;
    fillWith(launch.gpu, {dst, pitch * elementBytes},
             {launch.argument<uint64_t>(7) * patternBytes, rows}, launch.argument<Address>(4),
             patternBytes);
}

// Up to HIP 6.0
void fillElements(const Launch &launch) {
    fillElementRows(launch, 1, 0);
}

// (..., rows, pitch)
void fillRect(const Launch &launch) {
    fillElementRows(launch, launch.argument<uint64_t>(8), launch.argument<uint64_t>(9));
}

// (dst, pattern, patternElements, elementBytes, end, stride), from HIP 6.1
void fillToEnd(const Launch &launch) {
    const auto dst = launch.argument<Address>(0);
    fillWith(launch.gpu, {dst}, {launch.argument<Address>(4) - dst}, launch.argument<Address>(1),
             std::size_t{launch.argument<uint32_t>(2)} * launch.argument<uint32_t>(3));
}

// The stream operations begin (intPointer, longPointer, value), with one of the pointers null.
// Calls `use` with that word, or gives false if the GPU may not touch it.
template <typename Use>
bool useWord(const Launch &launch, Permission needed, Use use) {
    const auto useAs = [&]<typename Word>(Word *address) {
        std::byte *bytes =
            reach(launch.gpu, reinterpret_cast<Address>(address), sizeof(Word), needed);
        if (bytes) {
            use(std::atomic_ref(*reinterpret_cast<Word *>(bytes)));
        }
        return bytes != nullptr;
    };
    auto *narrow = launch.argument<uint32_t *>(0);
    return narrow ? useAs(narrow) : useAs(launch.argument<uint64_t *>(1));
}

void writeValue(const Launch &launch) {
    useWord(launch, Permission::ReadWrite,
            [&](auto word) { word.store(launch.argument<uint64_t>(2)); });
}

enum class Awaited : uint32_t { AtLeast, Equal, AnyBitInBoth, AnyBitInNeither };

template <typename Word>
bool hasArrived(Word word, Awaited awaited, Word value, Word mask) {
    switch (awaited) {
    case Awaited::AtLeast:
        return (word & mask) >= value;
    case Awaited::Equal:
        return (word & mask) == value;
    case Awaited::AnyBitInBoth:
        return (word & value & mask) != 0;
    case Awaited::AnyBitInNeither:
        return (~(word | value) & mask) != 0;
    }
    throw std::out_of_range("the kind of wait is unknown");
}

// (..., awaited, mask). A plain store from anywhere may end the wait, so this has to poll.
void waitForValue(const Launch &launch) {
    bool arrived = false;
    const auto look = [&]<typename Word>(std::atomic_ref<Word> word) {
        arrived = hasArrived<Word>(word, static_cast<Awaited>(launch.argument<uint64_t>(3)),
                                   launch.argument<uint64_t>(2), launch.argument<uint64_t>(4));
    };
    constexpr std::chrono::microseconds longestPause{2000};
    for (std::chrono::microseconds pause{20}; useWord(launch, Permission::Read, look) && !arrived;
         pause = std::min(pause * 2, longestPause)) {
        std::this_thread::sleep_for(pause);
    }
}

// HIP prepares a heap for a kernel that may call malloc. No emulated kernel uses that heap.
void prepareHeap(const Launch &) {}

struct Blit {
    std::string_view name;
    std::size_t parameters;
    BlitFunction function;
};

constexpr std::array blits{
    Blit{"__amd_rocclr_copyBuffer", 6, copyWords},
    Blit{"__amd_rocclr_copyBuffer", 7, copyBytes},
    Blit{"__amd_rocclr_copyBuffer", 8, copyBytes}, // HIP 7 adds the size of a block
    Blit{"__amd_rocclr_copyBufferRect", 5, copyRect},
    Blit{"__amd_rocclr_copyBufferRectAligned", 5, copyRect},
    Blit{"__amd_rocclr_fillBufferAligned", 8, fillElements},
    Blit{"__amd_rocclr_fillBufferAligned", 6, fillToEnd},
    Blit{"__amd_rocclr_fillBufferAligned", 7, fillToEnd}, // and here too
    Blit{"__amd_rocclr_fillBufferAligned2D", 10, fillRect},
    Blit{"__amd_rocclr_streamOpsWrite", 4, writeValue}, // HIP 5 adds the size of the word
    Blit{"__amd_rocclr_streamOpsWrite", 3, writeValue},
    Blit{"__amd_rocclr_streamOpsWait", 5, waitForValue},
    Blit{"__amd_rocclr_initHeap", 4, prepareHeap},
};

} // namespace

BlitFunction findBlitFunction(const Kernel &kernel) {
    const auto *blit = std::ranges::find_if(blits, [&](const Blit &candidate) {
        return candidate.name == kernel.name && candidate.parameters == kernel.parameters.size();
    });
    return blit != blits.end() ? blit->function : nullptr;
}

} // namespace rig::hsa
