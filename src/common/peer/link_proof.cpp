#include "peer/link_proof.hpp"

#include "base/scope_exit.hpp"

#include <climits>
#include <numeric>
#include <random>
#include <span>

namespace gpuabi {
namespace {

// This reaches past the end of the largest GPU page, since some faults spare the first page.
constexpr std::size_t proofBytes = (std::size_t{2} << 20) + (std::size_t{64} << 10);

// A probe holds the pattern to read, followed by these slots to write.
constexpr std::size_t writeSlotCount = 32;
constexpr std::size_t writeSlotBytes = std::size_t{16} << 10;
constexpr int mostWriteTries = 16;

using Words = std::vector<std::uint64_t>;

Words patternFrom(std::uint64_t first, std::size_t bytes) {
    constexpr std::uint64_t oddMultiplier = 0x9E3779B97F4A7C15;
    Words pattern(bytes / sizeof(std::uint64_t), oddMultiplier);
    pattern.front() *= first;
    std::partial_sum(pattern.begin(), pattern.end(), pattern.begin());
    return pattern;
}

void copyAndWait(const Stream &stream, const ContiguousCopy &copy,
                 std::optional<Side> pageableSide = {}) {
    stream.copy(StridedCopy(copy), pageableSide);
    // A failed wait must not leave the copy running on memory that is about to be freed.
    ScopeExit waitAgain([&] { attempt([&] { stream.synchronize(); }); });
    stream.synchronize();
    waitAgain.dismiss();
}

void upload(const Stream &stream, void *target, const Words &words) {
    copyAndWait(stream, contiguousCopy(target, words.data(), std::span(words).size_bytes()),
                sourceSide);
}

void download(const Stream &stream, Words &words, const void *source) {
    copyAndWait(stream, contiguousCopy(words.data(), source, std::span(words).size_bytes()),
                targetSide);
}

} // namespace

bool LinkProof::carriesData(Context &accessor, Context &owner) {
    const auto relaxed = accessor.relaxCaptureMode();
    const End near = endIn(accessor);
    const End far = endIn(owner);
    const bool mayRead =
        !accessor.driver->traits.readsNeedLinkBack || owner.device->hasLinkTo(*accessor.device);
    return arrives(near, far, near.stream) && (!mayRead || arrives(far, near, near.stream));
}

OwnedMemory LinkProof::makeProbe(Context &owner, std::uint64_t seed) {
    const auto relaxed = owner.relaxCaptureMode();
    const Stream stream = streamIn(owner);
    OwnedMemory probe = allocateDevice(owner, proofBytes + writeSlotCount * writeSlotBytes);
    upload(stream, probe.get(), patternFrom(seed, proofBytes));
    return probe;
}

// The data always lands in device memory first, since a vendor may serve the host by another route.
bool LinkProof::reachesProbe(Context &accessor, void *probe, std::uint64_t seed) {
    const auto relaxed = accessor.relaxCaptureMode();
    const End near = endIn(accessor);
    const auto holds = [&](std::byte *far, const Words &expected) {
        Words received(expected.size());
        upload(near.stream, near.buffer, received);
        copyAndWait(near.stream,
                    contiguousCopy(near.buffer, far, std::span(received).size_bytes()));
        download(near.stream, received, near.buffer);
        return received == expected;
    };
    // Nothing is written until the memory has turned out to be the probe.
    auto *const start = static_cast<std::byte *>(probe);
    if (!holds(start, patternFrom(seed, proofBytes))) {
        return false;
    }
    // Another process may be writing the same slot, which can fail a try but never pass one.
    std::random_device random;
    for (int tries = 0; tries < mostWriteTries; ++tries) {
        std::byte *slot = start + proofBytes + random() % writeSlotCount * writeSlotBytes;
        const Words sent = patternFrom(std::uint64_t{random()} << 32, writeSlotBytes);
        upload(near.stream, near.buffer, sent);
        copyAndWait(near.stream, contiguousCopy(slot, near.buffer, writeSlotBytes));
        if (holds(slot, sent)) {
            return true;
        }
    }
    return false;
}

Stream LinkProof::streamIn(Context &context) {
    OwnedStream &owned = resources_[&context].stream;
    if (!owned) {
        // On HIP the top priority has hardware queues of its own, away from streams that are held.
        owned = makeStream(context, gpuStreamNonBlocking, offeredPriority(context, INT_MIN));
    }
    return {context, owned};
}

LinkProof::End LinkProof::endIn(Context &context) {
    const Stream stream = streamIn(context);
    OwnedMemory &buffer = resources_[&context].buffer;
    if (!buffer) {
        buffer = allocateDevice(context, proofBytes);
    }
    return {stream, buffer.get()};
}

bool LinkProof::arrives(const End &from, const End &to, const Stream &executor) {
    // No word is ever sent twice, so what an earlier proof left behind cannot pass for this one.
    const Words sent = patternFrom(nextWord_, proofBytes);
    nextWord_ += sent.size();
    Words received(sent.size());
    upload(to.stream, to.buffer, received); // Nor can what another process left.
    upload(from.stream, from.buffer, sent);
    copyAndWait(executor, contiguousCopy(to.buffer, from.buffer, proofBytes));
    download(to.stream, received, to.buffer);
    return received == sent;
}

} // namespace gpuabi
