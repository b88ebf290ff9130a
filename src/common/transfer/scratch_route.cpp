#include "transfer/scratch_route.hpp"

#include "transfer/packing.hpp"

namespace gpuabi {
namespace {

constexpr std::size_t lanesPerDevice = 4;
constexpr std::size_t scratchBytes = std::size_t{16} << 20;

} // namespace

ScratchRoute::ScratchRoute(const DeviceList &devices, ContextTable &contexts,
                           const Captures &captures)
    : lanes_(devices, contexts, captures, lanesPerDevice) {}

void ScratchRoute::copy(const Located &copy, const Queue &user,
                        const std::function<void(const Located &)> &copyPlainly) {
    user.refuseCapture(work);
    const Location &target = copy.at[targetSide];
    const Location &source = copy.at[sourceSide];
    const LanePool::Lease lane = lanes_.lease(user);
    std::vector<Location> stops;
    for (const auto &[side, other] : {std::pair(&source, &target), std::pair(&target, &source)}) {
        if (mayStray(*side, *other)) {
            std::byte *scratch = lane->scratch(scratchBytes, *side->context);
            stops.push_back({scratch, gpuMemoryTypeDevice, side->context, scratch, scratchBytes});
        }
    }
    lane->run(user, [&] {
        forEachPiece(copy.copy, scratchBytes, [&](Strided rest) {
            const Location *from = &source;
            for (const Location &stop : stops) {
                const Legs legs = legsOf(rest, targetSide, stop.address);
                copyPlainly({simplified(legs.in), {stop, *std::exchange(from, &stop)}});
                rest = legs.out;
            }
            copyPlainly({simplified(rest), {target, *from}});
        });
    });
}

} // namespace gpuabi
