// Decides how each copy and fill travels, and hands it to the part that works that route. All
// that FastPath has declined comes here.
#pragma once

#include "copy/bounds_checker.hpp"
#include "copy/route.hpp"
#include "copy/staging/captured_pageable.hpp"
#include "copy/staging/overlapping_copies.hpp"
#include "copy/staging/pageable_copies.hpp"
#include "copy/staging/scratch_copies.hpp"
#include "copy/staging/staged_copies.hpp"
#include "peer/peer_links.hpp"

namespace gpuabi {

// The copies of a batch or a plan, checked and sorted by route. Nothing is queued until all of them
// are in here, so a bad copy stops the batch before any byte has moved.
struct RoutedBatch {
    std::map<CopyRoute, CopyList> lists;
    std::vector<ResolvedCopy> throughScratch;
    std::vector<StridedCopy> overlapping;
    std::vector<Context *> owners; // The contexts of the copies' device memory.

    void noteOwnersOf(const ResolvedCopy &piece);
};

class Planner {
public:
    Planner(const DeviceList &devices, ContextTable &contexts, const StreamTable &streams,
            const PointerResolver &resolver, const Captures &captures, HelperPool &helpers,
            CrossContextSync &crossSync, PeerLinks &peerLinks, OverlappingCopies::Buffers buffers,
            const Settings &settings)
        : bounds_(resolver), captures_(captures), crossSync_(crossSync), peerLinks_(peerLinks),
          copier_(contexts, streams, captures, helpers, settings.copyKernels),
          pageable_(devices, helpers, crossSync, copier_, settings),
          capturedPageable_(captures, crossSync, copier_), staged_(helpers, copier_),
          scratch_(helpers), overlapping_(bounds_, std::move(buffers)) {}

    const BoundsChecker &bounds() const { return bounds_; }

    bool copiesInPlace(const Device &device) { return pageable_.inPlace().serves(device); }

    // None of these takes an empty copy. Outside a capture, a pageable source has been read and a
    // pageable target has been written when they return.
    void copy(ResolvedCopy &resolved, const Stream &stream);
    void fill(ResolvedCopy &resolved, FillValue value, const Stream &stream);

    // Checks a copy and adds it to the batch, which then suits any stream of this one's context. It
    // returns the list that took the copy, or null if the copy was cut or needs a buffer.
    CopyList *add(RoutedBatch &batch, ResolvedCopy &resolved, const Stream &stream);
    void submit(const RoutedBatch &batch, const Stream &stream);

    // The first copy between two devices also sets up their link here.
    CopyRoute routeOf(const ResolvedCopy &piece, const Stream &stream);

    // These check a copy or a fill, and say where one node of a vendor's graph would do it. They
    // give nothing if no such node can. The copy is left in pitched form.
    std::optional<CopyRoute> routeAsNode(ResolvedCopy &resolved, Context &near);
    Context *executorAsFillNode(ResolvedCopy &resolved, Context &near);

    // Does now what the context's first strided copy would have to wait for.
    void prepare(Context &context) { copier_.hasKernels(context); }

private:
    CopyList *addChecked(RoutedBatch &batch, const ResolvedCopy &resolved, const Stream &stream);
    void copyPiece(const ResolvedCopy &piece, const Stream &stream);
    void fillPiece(const ResolvedCopy &piece, FillValue value, const Stream &stream);
    CopyRoute routeBetweenDevices(const PointerInfo &target, const PointerInfo &source,
                                  const Stream &stream);
    void copyAmongOwners(const ResolvedCopy &resolved, const Stream &stream);
    void sendAll(const RoutedBatch &batch, const Stream &stream);
    void send(CopySpan copies, const CopyRoute &route, const Stream &stream);
    void sendDirectly(CopySpan copies, const CopyRoute &route, const Stream &stream);
    void sendToPeer(CopySpan copies, CopyRoute route, const Stream &stream);
    void sendWithinHost(CopySpan copies, const CopyRoute &route, const Stream &stream);

    const BoundsChecker bounds_;
    const Captures &captures_;
    CrossContextSync &crossSync_;
    PeerLinks &peerLinks_;
    DirectCopier copier_;
    PageableCopies pageable_;
    CapturedPageableCopies capturedPageable_;
    StagedCopies staged_;
    ScratchCopies scratch_;
    const OverlappingCopies overlapping_;
};

} // namespace gpuabi
