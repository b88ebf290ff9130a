#include "transfer/scratch_route.hpp"

#include "transfer/shape.hpp"

namespace gpuabi {
namespace {

using backend::Box;

constexpr std::size_t lanesPerDevice = 4;
constexpr std::size_t scratchBytes = std::size_t{16} << 20;

} // namespace

ScratchRoute::ScratchRoute(const DeviceList &devices, ContextTable &contexts,
                           const Captures &captures)
    : lanes_(devices, contexts, captures, lanesPerDevice) {}

void ScratchRoute::copy(const Box &box, const Location &target, const Location &source,
                        const Queue &user, const Copy &copyPlainly) {
    user.refuseCapture("on this back end, a copy between virtual memory and another context");
    const LanePool::Lease lane = lanes_.lease(user);
    std::vector<Location> stops;
    for (const auto &[side, other] : {std::pair(&source, &target), std::pair(&target, &source)}) {
        if (mayStray(*side, *other)) {
            std::byte *scratch = lane->scratch(scratchBytes, *side->context);
            stops.push_back({scratch, gpuMemoryTypeDevice, side->context, scratch, scratchBytes});
        }
    }
    lane->run(user, [&] {
        forEachPiece(box, scratchBytes, [&](const Box &piece) {
            Box leg = piece;
            const Location *from = &source;
            for (const Location &stop : stops) {
                leg.target = piece.packedAt(stop.address);
                copyPlainly(leg, stop, *std::exchange(from, &stop));
                leg.source = leg.target;
            }
            leg.target = piece.target;
            copyPlainly(leg, target, *from);
        });
    });
}

} // namespace gpuabi
