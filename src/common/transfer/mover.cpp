#include "transfer/mover.hpp"

namespace gpuabi {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

// A call of its own costs such a copy little, and the vendor's engines leave the GPU to others.
std::size_t bulkBytes(const Ends &ends) {
    return ends.areApart() ? mebibyte : 16 * mebibyte;
}

// An engine takes a nanosecond for a row, however short, and does not mind odd alignment. A kernel
// takes its time by the access, and writes over the bus slowly unless the bytes have no gaps.
bool suitsEngine(const Strided &box, const Ends &ends) {
    const std::size_t unit = unitOf(box, {});
    const bool scatters = ends.host == targetSide && box.dimension[0].step(targetSide) != box.width;
    const bool isQuick = ends.areApart() ? box.width >= 64 || box.width / unit > 16 || scatters
                                         : box.width >= 256 && unit <= 2;
    return (isQuick || Mover::isSlight(box.width, box.rows())) && asVendorBox(box);
}

bool isBulk(const Line &line, const Ends &ends) {
    return line.bytes >= bulkBytes(ends);
}

bool isBulk(const Strided &box, const Ends &ends) {
    constexpr std::size_t manyRows = 8192;
    return (box.volume() >= bulkBytes(ends) || box.rows() >= manyRows) && suitsEngine(box, ends);
}

bool hasBulk(Cargo cargo, const Ends &ends) {
    const auto matches = [&ends](const auto &copy) { return isBulk(copy, ends); };
    return std::ranges::any_of(cargo.lines, matches) || std::ranges::any_of(cargo.boxes, matches);
}

} // namespace

std::optional<std::ptrdiff_t> aliasOffsetOf(const Context &context, std::byte *pinned) {
    std::optional<std::ptrdiff_t> offset;
    attempt([&] { offset = wordOf(deviceAlias(context, pinned)) - wordOf(pinned); });
    return offset;
}

bool Mover::wantsKernels(Cargo cargo, const Ends &ends) {
    if (cargo.count() == 1) {
        return cargo.lines.empty() && !suitsEngine(cargo.boxes.front(), ends);
    }
    const auto matches = [&ends](const auto &copy) { return isBulk(copy, ends); };
    return !std::ranges::all_of(cargo.lines, matches) || !std::ranges::all_of(cargo.boxes, matches);
}

void Mover::move(Cargo cargo, const Ends &ends, const Queue &queue) {
    const auto moveByVendor = [&](const Strided &copy) { vendor_.copy(copy, ends, queue); };
    if (!ends.allowsKernels || !wantsKernels(cargo, ends)) {
        cargo.forEach(moveByVendor);
    } else if (hasBulk(cargo, ends)) {
        Load rest;
        cargo.forEach([&](const Strided &copy) {
            (copy.rank == 0 ? isBulk(copy.firstRow(), ends) : isBulk(copy, ends))
                ? moveByVendor(copy)
                : rest.add(copy);
        });
        move(rest.cargo(), ends, queue);
    } else if (!moveByKernel(cargo, ends, queue)) {
        cargo.forEach(moveByVendor);
    }
}

bool Mover::moveByKernel(Cargo cargo, const Ends &ends, const Queue &queue) {
    Context &context = queue.context();
    if (context.driver->traits.onHost && useKernels_) {
        captures_.run(queue, "a copy", [load = Load(cargo)] { copyWithCpu(load.cargo()); });
        return true;
    }
    KernelCopies *kernels = loader_.kernelsIn(context);
    Offsets offsets{};
    if (kernels == nullptr) {
        return false;
    }
    if (ends.host) {
        const auto offset = aliasOffsetOf(context, cargo.firstRow().address[*ends.host]);
        if (!offset) {
            return false;
        }
        offsets[*ends.host] = *offset;
    }
    // As an engine's copy would, it goes ahead of kernels that fill the GPU. One that would keep
    // the GPU waiting for the bus for long takes its turn.
    constexpr std::size_t mostUrgentBytes = 16 * mebibyte;
    kernels->copy(cargo, {queue, offsets, !ends.areApart() || cargo.volume() <= mostUrgentBytes});
    return true;
}

} // namespace gpuabi
