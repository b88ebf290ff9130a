#include "claim.h"

#include "failure.h"
#include "violations.h"

#include <algorithm>
#include <cinttypes>

namespace rig::cuda {
namespace {

bool areOpen(const Pieces &pieces, int gpu, Permission needed) {
    return !pieces.empty() && std::ranges::all_of(pieces, [=](const AllocationPtr &piece) {
        return piece->admits(gpu, needed);
    });
}

} // namespace

Claim::Claim(const Stream &stream, Side side, Extent extent, Permission needed)
    : region_(side.region), bytes_(region_.span(extent)),
      gpu_(side.gpu.value_or(stream.context->gpu)), needed_(needed),
      isCaptured_(stream.captured.has_value()),
      pieces_(machine().memory.piecesOf(region_.address, bytes_)) {
    const bool isKnown = !pieces_.empty() || machine().memory.find(region_.address) != nullptr;
    if (machine().memory.isDeviceAddress(region_.address)) {
        misuseUnless(isKnown, CUDA_ERROR_INVALID_VALUE,
                     "the device memory is freed or was never allocated");
        misuseUnless(side.memoryType != CU_MEMORYTYPE_HOST, CUDA_ERROR_INVALID_VALUE,
                     "device memory is passed as host memory");
    }
    if (isKnown) {
        require(!pieces_.empty());
    } else {
        require(region_.address != 0 && side.memoryType != CU_MEMORYTYPE_DEVICE);
    }
    misuseUnless(!isMapped() || isOpenTo(gpu_), CUDA_ERROR_INVALID_VALUE,
                 "the memory is mapped without that access for the GPU");
}

bool Claim::isOpenTo(int gpu) const {
    return areOpen(pieces_, gpu, needed_);
}

bool Claim::stillHolds() const {
    if (isPageable()) {
        return true;
    }
    const Pieces now = machine().memory.piecesOf(region_.address, bytes_);
    // Between the launches of a graph, other memory may be mapped at its addresses.
    const bool isThere = now == pieces_ || (isMapped() && isCaptured_);
    if (!isThere || (isMapped() && !areOpen(now, gpu_, needed_))) {
        violation("the memory at %#" PRIxPTR " was %s before queued work used it", region_.address,
                  isMapped() ? "unmapped or closed" : "freed or unpinned");
        return false;
    }
    return true;
}

Claim claimOnGpu(const Stream &stream, Region region, Extent extent, Permission needed) {
    Claim claim(stream, {CU_MEMORYTYPE_DEVICE, region}, extent, needed);
    misuseUnless(claim.isOpenTo(stream.context->gpu), CUDA_ERROR_INVALID_VALUE,
                 "the memory belongs to another GPU, and the stream's GPU has no access to it");
    return claim;
}

} // namespace rig::cuda
