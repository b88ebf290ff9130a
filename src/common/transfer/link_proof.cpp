#include "transfer/link_proof.hpp"

#include "base/scope_exit.hpp"

#include <climits>

namespace gpuabi {
namespace {

using backend::Box;

// Past the end of the largest GPU page, since some faults spare the first page.
constexpr std::size_t proofBytes = (std::size_t{2} << 20) + (std::size_t{64} << 10);

using Words = std::vector<std::uint64_t>;

Box::Side sideOf(Words &words) {
    return {.address = reinterpret_cast<std::byte *>(words.data()), .pageable = true};
}

void copyAndWait(const Queue &queue, const Box::Side &target, const Box::Side &source) {
    queue.copy({target, source, {proofBytes, 1, 1}});
    // A failed wait must not leave the copy running on memory that is about to be freed.
    ScopeExit waitAgain([&] { attempt([&] { queue.synchronize(); }); });
    queue.synchronize();
    waitAgain.dismiss();
}

} // namespace

bool LinkProof::carriesData(Context &accessor, Context &owner) {
    const auto spared = accessor.spareCaptures();
    const End near = endIn(accessor);
    const End far = endIn(owner);
    const bool mayRead =
        !accessor.driver->traits.readsNeedLinkBack || owner.device->hasLinkTo(*accessor.device);
    return arrives(near, far, near.queue) && (!mayRead || arrives(far, near, near.queue));
}

LinkProof::End LinkProof::endIn(Context &context) {
    Kit &kit = kits_[&context];
    if (!kit.stream) {
        // On HIP the top priority has hardware queues of its own, away from streams that are held.
        kit.stream = makeStream(context, gpuStreamNonBlocking, offeredPriority(context, INT_MIN));
    }
    if (!kit.buffer) {
        kit.buffer = allocateDevice(context, proofBytes);
    }
    return {Queue(context, kit.stream), {static_cast<std::byte *>(kit.buffer.get())}};
}

bool LinkProof::arrives(const End &from, const End &to, const Queue &carrier) {
    // No word is ever sent twice, so what an earlier proof left behind cannot pass for this one.
    constexpr std::uint64_t oddMultiplier = 0x9E3779B97F4A7C15;
    Words sent(proofBytes / sizeof(std::uint64_t));
    for (std::uint64_t &word : sent) {
        word = nextWord_++ * oddMultiplier;
    }
    Words received(sent.size());
    copyAndWait(to.queue, to.buffer, sideOf(received)); // Nor can what another process left.
    copyAndWait(from.queue, from.buffer, sideOf(sent));
    copyAndWait(carrier, to.buffer, from.buffer);
    copyAndWait(to.queue, sideOf(received), to.buffer);
    return received == sent;
}

} // namespace gpuabi
