#include "copy/direct/direct_copier.hpp"

#include "base/log.hpp"

namespace gpuabi {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

// Decides which copies are better left to the vendor's DMA engines.
struct CopyEngineHeuristic {
    const CopyRoute &route;
    const backend::Traits &traits;

    // An engine takes a nanosecond for a row, however short, and does not mind odd addresses. A
    // kernel takes its time by the access, and writes over the bus slowly where there are gaps.
    bool suits(const StridedCopy &shape) const {
        const std::size_t unit = unitOf(shape, {});
        const bool scatters =
            route.host == targetSide && shape.dimension[0].step(targetSide) != shape.width;
        const bool isQuick = route.leavesGpu()
                                 ? shape.width >= 64 || shape.width / unit > 16 || scatters
                                 : shape.width >= 256 && unit <= 2;
        if (!isQuick && !DirectCopier::isSmallPlane(shape.width, shape.rows())) {
            return false;
        }
        const std::optional<StridedCopy> whole = asPitched(shape);
        return whole && DirectCopier::hasEvenPitches(*whole, traits);
    }

    // A bulk copy is so large that a call of its own costs it little. It goes to an engine, which
    // leaves the GPU to the program.
    bool isBulk(std::size_t bytes) const {
        return bytes >= (route.leavesGpu() ? 1 : 16) * mebibyte;
    }
    bool isBulk(const ContiguousCopy &row) const { return isBulk(row.bytes); }
    bool isBulk(const StridedCopy &copy) const {
        constexpr std::size_t manyRows = 8192;
        return (isBulk(copy.volume()) || copy.rows() >= manyRows) &&
               (copy.rank == 0 || suits(copy));
    }

    // Says whether any of the copies is bulk or, with `bulk` false, whether any is not.
    bool findsAny(CopySpan copies, bool bulk) const {
        const auto matches = [&](const auto &copy) { return isBulk(copy) == bulk; };
        return std::ranges::any_of(copies.contiguous, matches) ||
               std::ranges::any_of(copies.strided, matches);
    }
};

} // namespace

std::optional<std::ptrdiff_t> aliasOffsetOf(const Context &context, std::byte *pinned) {
    std::optional<std::ptrdiff_t> offset;
    tryOrFallBack("pinned memory is copied without kernels",
                  [&] { offset = wordOf(deviceAlias(context, pinned)) - wordOf(pinned); });
    return offset;
}

bool DirectCopier::wantsKernels(CopySpan copies, const CopyRoute &route, const Context &executor) {
    const CopyEngineHeuristic engine{route, executor.driver->traits};
    return copies.count() == 1 ? copies.contiguous.empty() && !engine.suits(copies.strided.front())
                               : engine.findsAny(copies, false);
}

void DirectCopier::copy(CopySpan copies, const CopyRoute &route, const Stream &stream) {
    const CopyEngineHeuristic engine{route, stream.context().driver->traits};
    const auto copyByVendor = [&](const StridedCopy &copy) { dma_.copy(copy, route, stream); };
    const bool byKernel = route.allowsKernels &&
                          (route.needsKernels || wantsKernels(copies, route, stream.context()));
    if (byKernel && !route.needsKernels && engine.findsAny(copies, true)) {
        CopyList rest;
        copies.forEach([&](const StridedCopy &copy) {
            engine.isBulk(copy) ? copyByVendor(copy) : rest.add(copy);
        });
        copy(rest.span(), route, stream);
    } else if (!byKernel || !copyByKernel(copies, route, stream)) {
        copies.forEach(copyByVendor);
    }
}

bool DirectCopier::copyByKernel(CopySpan copies, const CopyRoute &route, const Stream &stream) {
    Context &context = stream.context();
    if (context.driver->traits.onHost && useKernels_) {
        captures_.run(stream, "a copy", [list = CopyList(copies)] { copyWithCpu(list.span()); });
        return true;
    }
    BlitKernels *kernels = loader_.kernelsIn(context);
    Offsets offsets{};
    if (kernels == nullptr) {
        return false;
    }
    if (route.host) {
        const auto offset = aliasOffsetOf(context, copies.firstRow().address[*route.host]);
        if (!offset) {
            return false;
        }
        offsets[*route.host] = *offset;
    }
    // The kernel gets a high priority, so that it goes ahead of kernels that fill the GPU as an
    // engine's copy would. One that would keep the GPU waiting on the bus for long takes its turn.
    constexpr std::size_t mostUrgentBytes = 16 * mebibyte;
    kernels->copy(copies,
                  {stream, offsets, !route.leavesGpu() || copies.volume() <= mostUrgentBytes});
    return true;
}

} // namespace gpuabi
