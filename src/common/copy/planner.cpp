#include "copy/planner.hpp"

#include "base/log.hpp"
#include "copy/shape/overlap.hpp"
#include "stream/failed_waits.hpp"
#include "sync/barrier.hpp"

namespace gpuabi {
namespace {

// Tells a later free of either side to wait for this stream's context.
void noteUse(const ResolvedCopy &piece, const Stream &stream) {
    for (const PointerInfo &info : piece.at) {
        if (info.allocation != nullptr) {
            info.allocation->noteUse(stream.context(), stream.ref().ours);
        }
    }
}

// The vendor refuses to write such memory, where a kernel would fault.
bool isReadOnlyToGpus(const PointerInfo &info) {
    return !info.isOnDevice() && info.allocation != nullptr &&
           (info.allocation->shape.pinFlags & gpuHostRegisterReadOnly) != 0;
}

// `isForGraph` is asked only where it matters, since it may call the vendor.
bool vendorFills(const PointerInfo &target, const auto &isForGraph) {
    if (target.type != gpuMemoryTypeManaged) {
        return target.type == gpuMemoryTypeDevice;
    }
    const backend::Traits &traits = target.context->driver->traits;
    return !traits.avoidManagedFills && !(traits.avoidCapturedManagedFills && isForGraph());
}

bool fitsOneNode(const StridedCopy &pitched, const Context &executor) {
    const backend::Traits &traits = executor.driver->traits;
    return pitched.rank == 0 ? pitched.width <= traits.largestPitch
                             : traits.graphNodes == backend::GraphNodes::pitched &&
                                   pitched.hasPitchesWithin(traits.largestPitch);
}

// One vendor may refuse to pin memory that the other has mapped.
bool isPinnedFor(const PointerInfo &host, Context &device) {
    bool isPinned = false;
    tryOrFallBack("another back end's pinned memory is copied as pageable",
                  [&] { isPinned = PointerResolver::ensurePinnedFor(host, device); });
    return isPinned;
}

CopyRoute routeWithHost(const ResolvedCopy &piece, Side hostSide) {
    const PointerInfo &host = piece.at[hostSide];
    const PointerInfo &onDevice = piece.at[opposite(hostSide)];
    Context &device = *onDevice.context;
    const bool isPinned = isPinnedFor(host, device);
    const bool wouldRunOnOtherGpu = isPinned && onDevice.type == gpuMemoryTypeManaged &&
                                    device.driver->traits.managedCopiesStray &&
                                    !host.context->device->isSameGpu(*device.device);
    const bool needsKernels = onDevice.isMistaken || wouldRunOnOtherGpu;
    return {.blocksCaller = !isPinned,
            .kind = isPinned ? RouteKind::pinned : RouteKind::pageable,
            .executor = &device,
            .host = hostSide,
            .allowsKernels = !isReadOnlyToGpus(piece.at[targetSide]) &&
                             (needsKernels || !piece.crossesBesideKernels),
            .needsKernels = needsKernels,
            .mayBeReadEarly = isPinned && hostSide == sourceSide && !piece.blocks};
}

} // namespace

void RoutedBatch::noteOwnersOf(const ResolvedCopy &piece) {
    for (const Side side : bothSides) {
        Context *owner = piece.ownerOf(side);
        if (owner != nullptr && std::ranges::find(owners, owner) == owners.end()) {
            owners.push_back(owner);
        }
    }
}

CopyRoute Planner::routeOf(const ResolvedCopy &piece, const Stream &stream) {
    const auto &[target, source] = piece.at;
    if (target.isOnDevice() && source.isOnDevice()) {
        return routeBetweenDevices(target, source, stream);
    }
    if (target.isOnDevice() || source.isOnDevice()) {
        return routeWithHost(piece, target.isOnDevice() ? sourceSide : targetSide);
    }
    return {.blocksCaller = target.isPageable() || source.isPageable() || piece.blocks,
            .kind = RouteKind::host,
            .allowsKernels = !isReadOnlyToGpus(target)};
}

CopyRoute Planner::routeBetweenDevices(const PointerInfo &target, const PointerInfo &source,
                                       const Stream &stream) {
    if (target.context == source.context) {
        return {.kind = RouteKind::local,
                .executor = target.context,
                .needsKernels = target.isMistaken || source.isMistaken};
    }
    bool bySource = target.admits(*source.context->device);
    bool byTarget = source.admits(*target.context->device);
    if (target.context->driver->traits.readsNeedLinkBack) {
        bySource = byTarget = bySource && byTarget;
    }
    if (bySource || byTarget) {
        const PeerLink &link = peerLinks_.between(*target.context, *source.context);
        bySource = bySource && link.bySource;
        byTarget = byTarget && link.byTarget;
    }
    // If both sides may do the work, the stream's own context needs no helper for it.
    const bool executorIsTarget = !bySource || (byTarget && target.context == &stream.context());
    return {.kind = bySource || byTarget ? RouteKind::direct : RouteKind::staged,
            .executor = executorIsTarget ? target.context : source.context,
            .peer = executorIsTarget ? source.context : target.context,
            .executorIsTarget = executorIsTarget};
}

std::optional<CopyRoute> Planner::routeAsNode(ResolvedCopy &resolved, Context &near) {
    bounds_.check(resolved);
    const std::optional<StridedCopy> pitched = asPitched(resolved.copy);
    if (!pitched || !resolved.fits() || sidesOverlap(*pitched) ||
        ScratchCopies::isNeeded(resolved)) {
        return std::nullopt;
    }
    const CopyRoute route = routeOf(resolved, Stream(StreamTable::legacyOf(near)));
    const bool isOneCall = route.kind == RouteKind::local || route.kind == RouteKind::pinned ||
                           route.kind == RouteKind::direct;
    if (!isOneCall || route.needsKernels || !fitsOneNode(*pitched, *route.executor)) {
        return std::nullopt;
    }
    noteUse(resolved, Stream(StreamTable::legacyOf(*route.executor)));
    resolved.copy = *pitched;
    return route;
}

Context *Planner::executorAsFillNode(ResolvedCopy &resolved, Context &near) {
    bounds_.checkFill(resolved, copiesInPlace(*near.device));
    const PointerInfo &target = resolved.at[targetSide];
    const bool isOneCall = resolved.fits() && !target.isMistaken &&
                           vendorFills(target, [] { return true; }) &&
                           fitsOneNode(resolved.copy, *target.context);
    return isOneCall ? target.context : nullptr;
}

void Planner::send(CopySpan copies, const CopyRoute &route, const Stream &stream) {
    switch (route.kind) {
    case RouteKind::direct:
        if (route.joinsTwoGpus() && (copies.count() > 1 || copies.contiguous.empty())) {
            return sendToPeer(copies, route, stream);
        }
        [[fallthrough]];
    case RouteKind::local:
    case RouteKind::pinned:
        return sendDirectly(copies, route, stream);
    case RouteKind::staged:
        return staged_.copy(copies, *route.executor, *route.peer, stream);
    case RouteKind::pageable:
        if (stream.isCapturing()) {
            return capturedPageable_.copy(copies, route, *route.executor, stream);
        }
        pageable_.copy(copies, route, *route.executor, stream);
        return FailedWaits::report(stream.context());
    case RouteKind::host:
        return sendWithinHost(copies, route, stream);
    }
}

void Planner::sendDirectly(CopySpan copies, const CopyRoute &route, const Stream &stream) {
    crossSync_.submitIn(*route.executor, stream,
                        [&](const Stream &workStream) { copier_.copy(copies, route, workStream); });
}

// A kernel needs more of a link than the vendor's copies do. Without one, what the CPU must reorder
// is staged, since each side has to cross the bus in its own context.
void Planner::sendToPeer(CopySpan copies, CopyRoute route, const Stream &stream) {
    Context &executor = *route.executor;
    Context &peer = *route.peer;
    const PeerLinks::SharedRef access =
        DirectCopier::wantsKernels(copies, route, executor) && copier_.hasKernels(executor)
            ? peerLinks_.secureForKernels(executor, peer, stream)
            : nullptr;
    route.allowsKernels = access != nullptr;
    const auto needsReordering = [&route](const StridedCopy &copy) {
        return DmaCopies::needsReordering(copy, route);
    };
    if (route.allowsKernels || std::ranges::none_of(copies.strided, needsReordering)) {
        sendDirectly(copies, route, stream);
    } else if (route.executorIsTarget) {
        staged_.copy(copies, executor, peer, stream);
    } else {
        staged_.copy(copies, peer, executor, stream);
    }
}

// The vendors' own copies within pinned memory would make the caller wait for the stream.
void Planner::sendWithinHost(CopySpan copies, const CopyRoute &route, const Stream &stream) {
    constexpr const char *work = "a copy within host memory";
    if (route.blocksCaller) {
        const std::shared_ptr<Capture> capture = captures_.of(stream, work);
        if (!capture) {
            return pageable_.inPlace().copyWithinHost(copies, route, stream);
        }
        capture->notePageableMemory();
    }
    captures_.run(stream, work, [list = CopyList(copies)] { copyWithCpu(list.span()); });
}

void Planner::copyPiece(const ResolvedCopy &piece, const Stream &stream) {
    noteUse(piece, stream);
    if (ScratchCopies::isNeeded(piece)) [[unlikely]] {
        scratch_.copy(piece, stream, [&](const ResolvedCopy &step) { copyPiece(step, stream); });
    } else {
        send(CopySpan::of(piece.copy, piece.copy.firstRow()), routeOf(piece, stream), stream);
    }
}

void Planner::copyAmongOwners(const ResolvedCopy &resolved, const Stream &stream) {
    const std::array owners{resolved.ownerOf(targetSide), resolved.ownerOf(sourceSide)};
    if (!resolved.blocks) {
        return crossSync_.submitAmong(owners, stream, [&] { copyPiece(resolved, stream); });
    }
    crossSync_.awaitNullStreams(owners, stream);
    copyPiece(resolved, stream);
}

void Planner::copy(ResolvedCopy &resolved, const Stream &stream) {
    bounds_.check(resolved);
    if (resolved.blocks && resolved.at[sourceSide].type == gpuMemoryTypeHost) {
        stream.awaitWritersOfPinnedSource();
    }
    if (resolved.fits() && !sidesOverlap(resolved.copy)) [[likely]] {
        return copyAmongOwners(resolved, stream);
    }
    RoutedBatch batch;
    addChecked(batch, resolved, stream);
    submit(batch, stream);
    if (resolved.blocks) {
        // Pieces within pinned memory have only been queued.
        stream.synchronizeBesideCaptures();
        FailedWaits::report(stream.context());
    }
}

CopyList *Planner::add(RoutedBatch &batch, ResolvedCopy &resolved, const Stream &stream) {
    bounds_.check(resolved);
    return addChecked(batch, resolved, stream);
}

CopyList *Planner::addChecked(RoutedBatch &batch, const ResolvedCopy &resolved,
                              const Stream &stream) {
    if (sidesOverlap(resolved.copy)) [[unlikely]] {
        batch.overlapping.push_back(resolved.copy);
        return nullptr;
    }
    CopyList *list = nullptr;
    bounds_.forEachPiece(resolved, stream.context(), [&](const ResolvedCopy &piece) {
        noteUse(piece, stream);
        batch.noteOwnersOf(piece);
        if (ScratchCopies::isNeeded(piece)) {
            batch.throughScratch.push_back(piece);
            return;
        }
        CopyRoute route = routeOf(piece, stream);
        if (route.kind == RouteKind::pinned) {
            const auto offset =
                aliasOffsetOf(*route.executor, piece.copy.address[route.hostSide()]);
            route.aliasOffset = offset.value_or(0);
            route.allowsKernels = route.allowsKernels && offset;
        }
        list = &batch.lists[route];
        list->add(piece.copy);
    });
    return resolved.fits() ? list : nullptr;
}

void Planner::submit(const RoutedBatch &batch, const Stream &stream) {
    crossSync_.submitAmong(batch.owners, stream, [&] { sendAll(batch, stream); });
}

void Planner::sendAll(const RoutedBatch &batch, const Stream &stream) {
    for (const StridedCopy &overlapping : batch.overlapping) {
        overlapping_.copy(overlapping, stream, [&](ResolvedCopy &step) { copy(step, stream); });
    }
    for (const auto &[route, list] : batch.lists) {
        send(list.span(), route, stream);
    }
    for (const ResolvedCopy &piece : batch.throughScratch) {
        copyPiece(piece, stream);
    }
}

void Planner::fill(ResolvedCopy &resolved, FillValue value, const Stream &stream) {
    bounds_.checkFill(resolved, copiesInPlace(*stream.context().device));
    bounds_.forEachPiece(resolved, stream.context(),
                         [&](const ResolvedCopy &piece) { fillPiece(piece, value, stream); });
}

void Planner::fillPiece(const ResolvedCopy &piece, FillValue value, const Stream &stream) {
    constexpr const char *work = "a fill of host memory";
    noteUse(piece, stream);
    const PointerInfo &target = piece.at[targetSide];
    if (target.isMistaken) [[unlikely]] {
        return scratch_.fill(
            piece, stream, [&](const ResolvedCopy &scratch) { fillPiece(scratch, value, stream); },
            [&](const ResolvedCopy &step) { copyPiece(step, stream); });
    }
    if (vendorFills(target, [&] { return stream.isCapturing(); })) {
        return crossSync_.submitIn(*target.context, stream, [&](const Stream &workStream) {
            workStream.fill(piece.copy, value);
        });
    }
    if (target.isPageable()) {
        const std::shared_ptr<Capture> capture = captures_.of(stream, work);
        if (!capture) {
            return pageable_.inPlace().fill(piece.copy, value, stream);
        }
        capture->notePageableMemory();
    }
    // HIP's own fill would make the caller wait for the stream, and fill only the first row.
    captures_.run(stream, work, [fill = piece.copy, value] { fillWithCpu(fill, value); });
}

} // namespace gpuabi
