// The copies and fills that are one call of the vendor's in the program's own stream, as most are.
// A vendor queues one in about 1,200 ns, so each hundred instructions here cost 1.5%.
#pragma once

#include "address/pointer_resolver.hpp"
#include "copy/direct/direct_copier.hpp"
#include "copy/shape/overlap.hpp"
#include "peer/peer_links.hpp"
#include "stream/stream.hpp"

namespace gpuabi {

// Each method takes a copy that is not empty. For a copy that it cannot make, and for every wrong
// one, it queues nothing and returns false, and the planner takes over.
class FastPath {
public:
    FastPath(ContextTable &contexts, const StreamTable &streams, const Allocations &allocations,
             const PointerResolver &resolver, const PeerLinks &peerLinks)
        : contexts_(contexts), streams_(streams), allocations_(allocations), resolver_(resolver),
          peerLinks_(peerLinks) {}

    // These two are for one row, or a few, in memory that the stream's context reaches by itself.
    // `blocks` is whether the program's call goes on to wait for the copy.
    bool copy(const ContiguousCopy &row, const Stream &stream, bool blocks) const {
        const auto [target, source] = row.address;
        return !rangesMeet(target, row.bytes, source, row.bytes) &&
               withKind({target, row.bytes}, {source, row.bytes}, stream, blocks,
                        [&](gpuMemcpyKind kind) {
                            stream.copyBytes(row.address[targetSide], row.address[sourceSide],
                                             row.bytes, kind);
                        });
    }

    bool copy(const StridedCopy &pitched, const Stream &stream, bool blocks) const {
        if (pitched.rank == 0) {
            return copy(pitched.firstRow(), stream, blocks);
        }
        return isSmallPitched(pitched, stream) && !sidesOverlap(pitched) &&
               withKind(pitched.bounds(targetSide), pitched.bounds(sourceSide), stream, blocks,
                        [&](gpuMemcpyKind) { stream.copy(pitched); });
    }

    // This is for device memory of ours, in the stream's context or across a link that has been
    // proven. A side whose device is not null must be on that device.
    bool copyBetweenPeers(const ContiguousCopy &row, std::array<const Device *, 2> devices,
                          const Stream &stream) const {
        Allocation *target = deviceMemoryOf(row, targetSide, devices[targetSide]);
        Allocation *source = deviceMemoryOf(row, sourceSide, devices[sourceSide]);
        if (target == nullptr || source == nullptr || sidesOverlap(row) ||
            !reachesBoth(stream, *target, *source)) [[unlikely]] {
            return false;
        }
        stream.copyBytes(row.address[targetSide], row.address[sourceSide], row.bytes,
                         gpuMemcpyDefault);
        return true;
    }

    // This is for a small copy with pageable memory, where the vendor's call has finished with that
    // memory when it returns.
    bool copyPageable(const StridedCopy &pitched, gpuMemcpyKind kind, const Stream &stream) const;

    // Says whether the fill is one row of device memory in the stream's context.
    bool canFill(const StridedCopy &fill, const Stream &stream) const {
        return fill.rank == 0 &&
               placeOf({fill.address[targetSide], fill.width}, stream) == Place::device;
    }

private:
    enum class Place { host, device, managed, elsewhere };
    using Bounds = StridedCopy::Bounds;

    // The bound on pitches rules out an overflow in the copy's bounds.
    static bool isSmallPitched(const StridedCopy &pitched, const Stream &stream) {
        return pitched.rank == 1 && DirectCopier::isSmallPlane(pitched.width, pitched.height()) &&
               DirectCopier::hasEvenPitches(pitched, stream.context().driver->traits) &&
               std::max(pitched.pitch(targetSide), pitched.pitch(sourceSide)) <= UINT32_MAX;
    }

    template <class Submit>
    bool withKind(Bounds target, Bounds source, const Stream &stream, bool blocks,
                  const Submit &submit) const {
        const Place to = placeOf(target, stream);
        if (to == Place::elsewhere) [[unlikely]] {
            return false;
        }
        const Place from = placeOf(source, stream);
        if (from == Place::elsewhere || (from == Place::host && to == Place::host)) [[unlikely]] {
            return false;
        }
        if (to == Place::managed || from == Place::managed) [[unlikely]] {
            if ((to == Place::host || from == Place::host) &&
                stream.context().driver->traits.managedCopiesStray && stream.isCapturing()) {
                return false;
            }
        }
        if (from == Place::host && blocks) {
            stream.awaitWritersOfPinnedSource();
        } else if (from == Place::host &&
                   DmaCopies::wouldReadEarly(source.bytes, stream, streams_)) {
            return false;
        }
        submit(kindOf(to, from));
        return true;
    }

    static Place placeOf(gpuMemoryType type) {
        static_assert(gpuMemoryTypeHost == 1 && gpuMemoryTypeDevice == 2 &&
                      gpuMemoryTypeManaged == 3);
        return static_cast<Place>(type - gpuMemoryTypeHost);
    }

    static gpuMemcpyKind kindOf(Place to, Place from) {
        if (to == Place::managed || from == Place::managed) [[unlikely]] {
            return gpuMemcpyDefault;
        }
        static_assert(gpuMemcpyHostToDevice == 1 && gpuMemcpyDeviceToHost == 2 &&
                      gpuMemcpyDeviceToDevice == 3);
        return static_cast<gpuMemcpyKind>(static_cast<int>(to) + 2 * static_cast<int>(from));
    }

    Place placeOf(Bounds bounds, const Stream &stream) const {
        Allocation *ours = allocations_.find(bounds.low).allocation;
        if (ours == nullptr) {
            return placeOfForeign(bounds, stream);
        }
        if (!contains(ours->memoryAround(bounds.low), bounds.low, bounds.bytes)) [[unlikely]] {
            return Place::elsewhere;
        }
        if (ours->shape.context != &stream.context()) [[unlikely]] {
            return placeInOtherContext(*ours, stream);
        }
        return placeOf(ours->type());
    }

    // Memory that this thread has not met lately is left to the planner, which asks the vendors.
    static Place placeOfForeign(Bounds bounds, const Stream &stream) {
        const ForeignMemory *memory = RecentMemory::ofThisThread().recall(bounds.low);
        if (memory == nullptr || memory->isAlias() || memory->driver != stream.context().driver)
            [[unlikely]] {
            return Place::elsewhere;
        }
        const backend::MemoryFacts &facts = memory->facts;
        const bool reached =
            facts.type == gpuMemoryTypeHost || memory->mayBelongTo(stream.context());
        return reached && contains({facts.base, facts.size}, bounds.low, bounds.bytes)
                   ? placeOf(facts.type)
                   : Place::elsewhere;
    }

    // Pinned memory serves all contexts of its back end.
    [[gnu::noinline]] Place placeInOtherContext(Allocation &allocation, Stream stream) const {
        const bool serves =
            allocation.isOnHost() && allocation.shape.context->driver == stream.context().driver;
        return serves && noteUseIfLive(allocation, stream.ref()) ? Place::host : Place::elsewhere;
    }

    // This is for memory of another context, whose free must then wait for the stream.
    bool noteUseIfLive(Allocation &allocation, const StreamRef &stream) const {
        if (!contexts_.verify(*allocation.shape.context)) {
            return false;
        }
        allocation.noteUse(*stream.context, stream.ours);
        return true;
    }

    // Gives null unless the whole side lies in plain or pool memory that this process has
    // allocated.
    Allocation *deviceMemoryOf(const ContiguousCopy &row, Side side, const Device *device) const {
        const std::byte *address = row.address[side];
        Allocation *ours = allocations_.find(address).allocation;
        const bool suits = ours != nullptr && ours->shape.kind == Allocation::Kind::device &&
                           !ours->shape.imported &&
                           (device == nullptr || ours->shape.context->device == device) &&
                           contains(ours->memoryAround(address), address, row.bytes);
        return suits ? ours : nullptr;
    }

    bool reachesBoth(const Stream &stream, Allocation &target, Allocation &source) const {
        const bool ownsTarget = target.shape.context == &stream.context();
        const bool ownsSource = source.shape.context == &stream.context();
        if (ownsTarget == ownsSource) {
            return ownsTarget;
        }
        // A copy in the null stream must also be ordered with the peer's, which the planner does.
        const PeerLink *link = stream.isNull()
                                   ? nullptr
                                   : peerLinks_.find(*target.shape.context, *source.shape.context);
        return link != nullptr && (ownsTarget ? link->byTarget : link->bySource) &&
               noteUseIfLive(ownsTarget ? source : target, stream.ref());
    }

    ContextTable &contexts_;
    const StreamTable &streams_;
    const Allocations &allocations_;
    const PointerResolver &resolver_;
    const PeerLinks &peerLinks_;
};

} // namespace gpuabi
