#include "copy/direct/dma_copies.hpp"

#include "copy/shape/packing.hpp"

namespace gpuabi {
namespace {

using Dimension = StridedCopy::Dimension;

constexpr std::size_t reorderSlotBytes = std::size_t{1} << 20;

// Says whether the outer dimension's steps are whole pitches, with room for `count` rows in each.
bool stacks(const Dimension &outer, const std::array<std::ptrdiff_t, 2> &pitch, std::size_t count) {
    return std::ranges::all_of(bothSides, [&](Side side) {
        return outer.stride[side] % pitch[side] == 0 &&
               outer.stride[side] / pitch[side] >= static_cast<std::ptrdiff_t>(count);
    });
}

// The vendor's calls for a copy: the largest pitched copy in it, and a loop over the other
// dimensions.
struct Calls {
    explicit Calls(const StridedCopy &copy) : pitched(copy.firstRow()), loop(copy.firstRow()) {
        static constexpr Dimension once{1, {0, 0}};
        const Dimension *rows = &once;
        const Dimension *layers = &once;
        const auto consider = [&](const Dimension &inner, const Dimension &outer) {
            if (inner.extent * outer.extent > rows->extent * layers->extent) {
                rows = &inner;
                layers = &outer;
            }
        };
        for (const Dimension &inner : copy.dimensions()) {
            if (std::ranges::min(inner.stride) >= static_cast<std::ptrdiff_t>(copy.width)) {
                consider(inner, once);
                for (const Dimension &outer : copy.dimensions()) {
                    if (&outer != &inner && stacks(outer, inner.stride, inner.extent)) {
                        consider(inner, outer);
                    }
                }
            }
        }
        for (const Dimension &each : copy.dimensions()) {
            if (&each != rows && &each != layers) {
                loop.add(each);
            }
        }
        pitched.addUnlessSingle(*rows);
        pitched.addUnlessSingle(*layers);
    }

    std::size_t count() const { return loop.rows(); }

    void submit(const Stream &stream) {
        forEachIndex(loop.address, loop.dimensions(), [&](const std::array<std::byte *, 2> &first) {
            pitched.address = first;
            stream.copy(pitched);
        });
    }

    StridedCopy pitched;
    StridedCopy loop;
};

// The steps of a copy that the CPU reorders. A side on the host needs none.
struct Reordering {
    Reordering(const StridedCopy &copy, const CopyRoute &route, std::byte *sourceSlot,
               std::byte *targetSlot)
        : onHost(copy) {
        if (route.host != sourceSide) {
            const PackUnpack steps = packUnpackOf(onHost, sourceSide, sourceSlot);
            const StridedCopy::Bounds bounds = copy.bounds(sourceSide);
            if (download.emplace(steps.in).count() > 1 && bounds.bytes <= reorderSlotBytes) {
                // Reading the gaps too does no harm, and takes one call.
                download.emplace(StridedCopy(contiguousCopy(sourceSlot, bounds.low, bounds.bytes)));
                onHost.address[sourceSide] = sourceSlot + (copy.address[sourceSide] - bounds.low);
            } else {
                onHost = steps.out;
            }
        }
        if (route.host != targetSide) {
            const PackUnpack steps = packUnpackOf(onHost, targetSide, targetSlot);
            onHost = steps.in;
            upload.emplace(steps.out);
        }
    }

    std::size_t calls() const {
        return (download ? download->count() : 0) + (upload ? upload->count() : 0);
    }

    std::optional<Calls> download;
    StridedCopy onHost;
    std::optional<Calls> upload;
};

bool isWorthReordering(const StridedCopy &copy, const Calls &direct, const CopyRoute &route) {
    // A call takes about as long as the CPU does for this much.
    constexpr std::size_t bytesWorthACall = std::size_t{16} << 10;
    std::byte *const anywhere = copy.address[targetSide]; // The reordering is only counted.
    return direct.count() > 1 && direct.pitched.volume() < bytesWorthACall &&
           direct.count() > Reordering(copy, route, anywhere, anywhere).calls();
}

} // namespace

std::optional<StridedCopy> asPitched(const StridedCopy &copy) {
    const Calls calls(copy);
    return calls.count() == 1 ? std::optional(calls.pitched) : std::nullopt;
}

bool DmaCopies::needsReordering(const StridedCopy &copy, const CopyRoute &route) {
    return isWorthReordering(copy, Calls(copy), route);
}

// The vendor reads early only a copy of one row, and only in a stream that is otherwise idle. Two
// rows cost less than a fill that keeps the stream busy.
void DmaCopies::copy(const StridedCopy &copy, const CopyRoute &route, const Stream &stream) {
    if (route.mayBeReadEarly && wouldReadEarly(copy.width, stream, streams_) &&
        Calls(copy).pitched.rank == 0 && !stream.isCapturing()) [[unlikely]] {
        if (copy.rank == 0 && copy.width % 2 == 0) {
            StridedCopy halves(ContiguousCopy{copy.address, copy.width / 2});
            const auto pitch = static_cast<std::ptrdiff_t>(halves.width);
            halves.add({2, {pitch, pitch}});
            return stream.copy(halves);
        }
        std::byte *const first = copy.address[targetSide];
        stream.fill(StridedCopy(ContiguousCopy{{first, first}, 1}), {});
    }
    submit(copy, route, stream);
}

void DmaCopies::submit(const StridedCopy &copy, const CopyRoute &route, const Stream &stream) {
    if (copy.rank == 0) [[likely]] {
        stream.copyBytes(copy.address[targetSide], copy.address[sourceSide], copy.width,
                         gpuMemcpyDefault);
    } else if (Calls direct(copy); isWorthReordering(copy, direct, route)) {
        reorder(copy, route, stream);
    } else {
        direct.submit(stream);
    }
}

void DmaCopies::reorder(const StridedCopy &copy, const CopyRoute &route, const Stream &stream) {
    constexpr const char *work = "a copy that the CPU reorders";
    Context &context = stream.context();
    helpers_.with(HelperJob::reordering, stream, {&context}, work, [&](HelperStreams &helpers) {
        std::byte *const slots = helpers.stagingBuffer(2 * reorderSlotBytes, context, context);
        helpers.run(stream, [&] {
            forEachPiece(copy, reorderSlotBytes, [&](const StridedCopy &piece) {
                Reordering reordering(piece, route, slots, slots + reorderSlotBytes);
                if (reordering.download) {
                    reordering.download->submit(stream);
                }
                captures_.run(stream, work, [onHost = reordering.onHost] { copyWithCpu(onHost); });
                if (reordering.upload) {
                    reordering.upload->submit(stream);
                }
            });
        });
    });
}

} // namespace gpuabi
