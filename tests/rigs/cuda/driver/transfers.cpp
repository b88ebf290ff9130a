#include "transfers.h"

#include "call.h"
#include "contexts.h"
#include "streams.h"
#include "violations.h"

#include <cinttypes>

namespace rig::cuda {
namespace {

// A pageable upload up to this size travels inside the command, so its caller need not wait.
constexpr std::size_t largestInlineUpload = std::size_t{64} << 10;

// A side that has passed its checks.
struct End {
    Region region;
    AllocationPtr allocation; // null for pageable memory

    bool isPageable() const { return allocation == nullptr; }
    bool isHost() const { return isPageable() || allocation->isHost(); }
    bool isDevice() const { return !isPageable() && allocation->kind == MemoryKind::Device; }
};

// The first byte decides what a range is, so one that outruns its registration is refused.
End check(Side side, Extent extent) {
    const Address address = side.region.address;
    const AllocationPtr allocation = machine().memory.find(address);
    if (machine().memory.isDeviceAddress(address)) {
        misuseUnless(allocation != nullptr, CUDA_ERROR_INVALID_VALUE,
                     "the device memory is freed or was never allocated");
        misuseUnless(side.memoryType != CU_MEMORYTYPE_HOST, CUDA_ERROR_INVALID_VALUE,
                     "device memory is passed as host memory");
    }
    if (allocation) {
        require(allocation->holds(address, side.region.span(extent)));
    } else {
        require(address != 0 && side.memoryType != CU_MEMORYTYPE_DEVICE);
    }
    return {side.region, allocation};
}

bool hasEnabled(const Allocation &guest, const Allocation &host) {
    const ContextPtr hostContext = namedContext(ownerOf(host));
    return hostContext->guests.contains(namedContext(ownerOf(guest)).get());
}

// Access in either direction will do. With both, the stream's own GPU does the work if it can.
std::optional<Link> chooseLink(const Stream &stream, const End &dst, const End &src) {
    if (!dst.isDevice() || !src.isDevice()) {
        return std::nullopt;
    }
    const bool pulls = dst.allocation->owner.gpu == stream.context->gpu;
    const Allocation &near = *(pulls ? dst : src).allocation;
    const Allocation &far = *(pulls ? src : dst).allocation;
    if (hasEnabled(near, far)) {
        return Link{near.owner.gpu, far.owner.gpu};
    }
    if (hasEnabled(far, near)) {
        return Link{far.owner.gpu, near.owner.gpu};
    }
    return std::nullopt;
}

// The real driver finds a way, through a link that nobody has proven or behind another GPU's work.
void requireOwnSide(const Stream &stream, const End &dst, const End &src) {
    const auto isOwn = [&stream](const End &end) {
        return end.isDevice() && end.allocation->owner.gpu == stream.context->gpu;
    };
    const bool isPlain = (dst.isDevice() || dst.isHost()) && (src.isDevice() || src.isHost());
    if (isPlain && (dst.isDevice() || src.isDevice()) && !isOwn(dst) && !isOwn(src)) {
        violation("a copy is queued on GPU %d, which owns neither side", stream.context->gpu);
    }
}

void submitInlineUpload(Stream &stream, const End &dst, Region src, Extent extent) {
    std::vector<std::byte> bytes(extent.bytes());
    const auto packed = [extent](const std::vector<std::byte> &buffer) {
        return Region{reinterpret_cast<Address>(buffer.data()), extent.width,
                      extent.width * extent.height};
    };
    driverCopy(packed(bytes), src, extent);
    submit(stream, [=, bytes = std::move(bytes), gpu = stream.context->gpu] {
        awaitTurn(gpu);
        if (isStillThere(dst.allocation)) {
            driverCopy(dst.region, packed(bytes), extent);
        }
    });
}

} // namespace

WorkQueue::Mark submitCopy(Stream &stream, Side dstSide, Side srcSide, Extent extent) {
    if (extent.isEmpty()) {
        return {};
    }
    waitFor(stream.context->stall);
    const End dst = check(dstSide, extent);
    const End src = check(srcSide, extent);
    requireOwnSide(stream, dst, src);
    // A graph reads its source at each launch.
    if (!stream.captured && src.isPageable() && !dst.isHost() &&
        extent.bytes() <= largestInlineUpload) {
        submitInlineUpload(stream, dst, src.region, extent);
        return {};
    }
    const std::optional<Link> link = chooseLink(stream, dst, src);
    WorkQueue::Mark done = submit(stream, [=, gpu = stream.context->gpu] {
        awaitTurn(gpu);
        if (isStillThere(dst.allocation) && isStillThere(src.allocation)) {
            driverCopy(dst.region, src.region, extent, link);
        }
    });
    if (dst.isPageable() || src.isPageable() || (dst.isHost() && src.isHost())) {
        waitFor({done});
    }
    return done;
}

void submitFill(Stream &stream, Region dst, Extent extent, unsigned char value) {
    if (extent.isEmpty()) {
        return;
    }
    waitFor(stream.context->stall);
    const AllocationPtr allocation = reachableAllocation(stream, dst.address, dst.span(extent));
    submit(stream, [=, gpu = stream.context->gpu] {
        awaitTurn(gpu);
        if (isStillThere(allocation)) {
            fill(gpu, dst, extent, std::as_bytes(std::span(&value, 1)));
        }
    });
}

AllocationPtr reachableAllocation(const Stream &stream, Address address, std::size_t bytes) {
    AllocationPtr allocation = check({CU_MEMORYTYPE_DEVICE, {address}}, {bytes}).allocation;
    misuseUnless(allocation->admits(stream.context->gpu), CUDA_ERROR_INVALID_VALUE,
                 "the memory belongs to another GPU, and the stream's GPU has no access to it");
    return allocation;
}

bool isStillThere(const AllocationPtr &allocation) {
    if (allocation && machine().memory.find(allocation->base) != allocation) {
        violation("the memory at %#" PRIxPTR " was freed or unpinned before queued work used it",
                  allocation->base);
        return false;
    }
    return true;
}

} // namespace rig::cuda
