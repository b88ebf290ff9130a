#include "transfers.h"

#include "call.h"
#include "contexts.h"
#include "streams.h"
#include "violations.h"

namespace rig::cuda {
namespace {

// A pageable upload up to this size travels inside the command, so its caller need not wait.
constexpr std::size_t largestInlineUpload = std::size_t{64} << 10;

bool hasEnabled(const Allocation &guest, const Allocation &host) {
    const ContextPtr hostContext = namedContext(ownerOf(host));
    return hostContext->guests.contains(namedContext(ownerOf(guest)).get());
}

// Access in either direction will do. With both, the stream's own GPU does the work if it can.
std::optional<Link> chooseLink(const Stream &stream, const Claim &dst, const Claim &src) {
    if (!dst.isDevice() || !src.isDevice() || dst.isMappedOrImported() ||
        src.isMappedOrImported()) {
        return std::nullopt;
    }
    const bool pulls = dst.allocation().owner.gpu == stream.context->gpu;
    const Allocation &near = (pulls ? dst : src).allocation();
    const Allocation &far = (pulls ? src : dst).allocation();
    if (hasEnabled(near, far)) {
        return Link{near.owner.gpu, far.owner.gpu};
    }
    if (hasEnabled(far, near)) {
        return Link{far.owner.gpu, near.owner.gpu};
    }
    return std::nullopt;
}

// Peer enables say nothing of such memory: the stream's GPU copies if it can reach both sides.
bool isCopiedInPlace(int gpu, const Claim &dst, const Claim &src) {
    return (dst.isMappedOrImported() || src.isMappedOrImported()) && dst.isOpenTo(gpu) &&
           src.isOpenTo(gpu);
}

// The real driver finds a way, through a link that nobody has proven or behind another GPU's work.
void requireOwnSide(const Stream &stream, const Claim &dst, const Claim &src) {
    const auto isOwn = [&stream](const Claim &end) {
        const int gpu = stream.context->gpu;
        return end.isDevice() && (end.allocation().owner.gpu == gpu ||
                                  (end.isMappedOrImported() && end.isOpenTo(gpu)));
    };
    const bool isPlain = (dst.isDevice() || dst.isHost()) && (src.isDevice() || src.isHost());
    if (isPlain && (dst.isDevice() || src.isDevice()) && !isOwn(dst) && !isOwn(src)) {
        violation("a copy is queued on GPU %d, which owns neither side", stream.context->gpu);
    }
}

// Reads the source now, and gives the task that writes the target.
std::function<void()> inlineUpload(int gpu, const Claim &dst, Region src, Extent extent) {
    std::vector<std::byte> bytes(extent.bytes());
    const auto packed = [extent](const std::vector<std::byte> &buffer) {
        return Region{reinterpret_cast<Address>(buffer.data()), extent.width,
                      extent.width * extent.height};
    };
    driverCopy(packed(bytes), src, extent);
    return [=, bytes = std::move(bytes)] {
        awaitTurn(gpu);
        if (dst.stillHolds()) {
            driverCopy(dst.region(), packed(bytes), extent);
        }
    };
}

} // namespace

WorkQueue::Mark submitCopy(Stream &stream, Side dstSide, Side srcSide, Extent extent) {
    if (extent.isEmpty()) {
        return {};
    }
    waitFor(stream.context->stall);
    const Claim dst(stream, dstSide, extent, Permission::ReadWrite);
    const Claim src(stream, srcSide, extent, Permission::Read);
    requireOwnSide(stream, dst, src);
    // With the host's page tables, the engine uses pageable memory in place, as if it were pinned.
    const bool isStaged = (dst.isPageable() || src.isPageable()) &&
                          machine().config.pageableReach != PageableReach::shared;
    const int gpu = stream.context->gpu;
    const bool isSmallUpload = !dst.isHost() && extent.bytes() <= largestInlineUpload;
    const bool isInline = isSmallUpload && isStaged && src.isPageable();
    // This looks at the stream's own work alone, and not at what the null stream orders before it.
    const bool overtakes = isSmallUpload && src.isHost() && extent.width == extent.bytes() &&
                           stream.queue.end().isReached();
    if (!stream.captured && (isInline || overtakes)) {
        submit(stream, inlineUpload(gpu, dst, src.region(), extent));
        return {};
    }
    const std::optional<Link> link = chooseLink(stream, dst, src);
    auto task = [=, isInPlace = isCopiedInPlace(gpu, dst, src)] {
        awaitTurn(gpu);
        if (!dst.stillHolds() || !src.stillHolds()) {
            return;
        }
        if (isInPlace) {
            driverCopyInPlace(gpu, dst.region(), src.region(), extent);
        } else {
            driverCopy(dst.region(), src.region(), extent, link);
        }
    };
    WorkQueue::Mark done = submit(stream, std::move(task), CU_GRAPH_NODE_TYPE_MEMCPY);
    if (stream.captured) {
        Node &node = stream.captured->capture->nodes.back();
        node.usesPageableMemory = isStaged;
        if (isInline) {
            node.readSource = [=] { return inlineUpload(gpu, dst, src.region(), extent); };
        }
    } else if (isStaged || (dst.isHost() && src.isHost())) {
        waitFor({done});
    }
    return done;
}

void submitFill(Stream &stream, Region dst, Extent extent, std::span<const std::byte> element) {
    if (extent.isEmpty()) {
        return;
    }
    waitFor(stream.context->stall);
    const Claim claim = claimOnGpu(stream, dst, extent, Permission::ReadWrite);
    auto task = [=, gpu = stream.context->gpu,
                 pattern = std::vector(element.begin(), element.end())] {
        awaitTurn(gpu);
        if (claim.stillHolds()) {
            fill(gpu, dst, extent, pattern);
        }
    };
    submit(stream, std::move(task), CU_GRAPH_NODE_TYPE_MEMSET);
}

} // namespace rig::cuda
