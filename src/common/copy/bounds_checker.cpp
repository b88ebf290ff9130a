#include "copy/bounds_checker.hpp"

#include "base/os/pages.hpp"

namespace gpuabi {
namespace {

constexpr gpuMemAccessFlags reading = gpuMemAccessFlagsProtRead;
constexpr gpuMemAccessFlags writing = gpuMemAccessFlagsProtReadWrite;

[[noreturn]] void failOverrun(const PointerInfo &info, const StridedCopy::Bounds &bounds,
                              Side side) {
    fail(gpuErrorInvalidValue, "the ", nameOf(side), "'s ", bounds.bytes, " bytes at ",
         static_cast<void *>(bounds.low), " leave the allocation of ", info.size, " bytes at ",
         static_cast<void *>(info.base), ". Check the size and the offset.");
}

// This is for a side whose bounds are not within its allocation, or which has no allocation.
void checkLooseRange(const PointerInfo &info, const StridedCopy::Bounds &bounds, Side side) {
    if (info.withheld || (info.freed && !isReadable(info.address))) {
        fail(gpuErrorInvalidValue, "the ", nameOf(side), " ", static_cast<void *>(info.address),
             " has been freed, or is not mapped. Free memory only after its last use.");
    }
    if (!info.isPageable() && !(info.mayContinue() && isReadable(bounds.low) &&
                                isReadable(bounds.low + bounds.bytes - 1))) {
        failOverrun(info, bounds, side);
    }
}

// An address just outside an allocation passes for pageable or registered memory, while the rest of
// the copy is inside.
void checkLooseEnds(const PointerResolver &resolver, const PointerInfo &origin,
                    const StridedCopy::Bounds &bounds, Side side) {
    for (std::byte *end : {bounds.low, bounds.low + bounds.bytes - 1}) {
        const PointerInfo there = end == origin.address ? origin : resolver.resolve(end);
        if (there.room() > 0 && !there.mayContinue()) {
            failOverrun(there, bounds, side);
        }
    }
}

void checkEndsAreMapped(const PointerInfo &info, const StridedCopy::Bounds &bounds, Side side) {
    const backend::Memory &vendor = *info.context->driver->memory;
    for (std::byte *end : {bounds.low, bounds.low + bounds.bytes - 1}) {
        if (end != info.address && vendor.identify(end) == 0 &&
            vendor.identify(info.address) != 0) {
            fail(gpuErrorInvalidValue, "the ", nameOf(side), "'s ", bounds.bytes,
                 " bytes leave mapped memory at ", static_cast<void *>(end),
                 ". Check the size and the offset.");
        }
    }
}

} // namespace

PointerInfo BoundsChecker::resolve(const void *address, Side side, Context *near) const {
    if (address == nullptr) {
        fail(gpuErrorInvalidValue, "the ", nameOf(side), " is NULL. Pass a valid address.");
    }
    return resolver_.resolve(address, near);
}

void BoundsChecker::checkSide(const ResolvedCopy &resolved, Side side,
                              gpuMemAccessFlags access) const {
    const PointerInfo &info = resolved.at[side];
    const StridedCopy::Bounds bounds = resolved.copy.bounds(side);
    if (info.isMapped()) [[unlikely]] {
        resolver_.checkMapped(bounds.low, bounds.bytes, access, nameOf(side));
    } else if (!resolved.isWithinAllocation(side)) {
        checkLooseRange(info, bounds, side);
        checkLooseEnds(resolver_, info, bounds, side);
    } else if (mayHaveHoles(info)) [[unlikely]] {
        checkEndsAreMapped(info, bounds, side);
    }
}

void BoundsChecker::check(ResolvedCopy &resolved) const {
    StridedCopy &copy = resolved.copy;
    copy.address = {resolved.at[targetSide].address, resolved.at[sourceSide].address};
    checkForOverflow(copy);
    checkSide(resolved, targetSide, writing);
    checkSide(resolved, sourceSide, reading);
    if (copy.rank > 0) {
        copy = simplified(copy);
    }
}

void BoundsChecker::checkFill(ResolvedCopy &resolved, bool takesPageable) const {
    const PointerInfo &target = resolved.at[targetSide];
    if (target.isPageable() && !takesPageable) {
        fail(gpuErrorInvalidValue, static_cast<void *>(target.address),
             " is not device, managed or pinned memory. ",
             target.freed ? "Memory at that address has been freed."
                          : "Use memset for pageable memory.");
    }
    check(resolved);
    const StridedCopy::Bounds bounds = resolved.copy.bounds(targetSide);
    if (!resolved.fits() && !target.isMapped()) {
        failOverrun(target, bounds, targetSide);
    }
    if (target.isPageable() &&
        !(isReadable(bounds.low) && isReadable(bounds.low + bounds.bytes - 1))) {
        fail(gpuErrorInvalidValue, "an end of the ", bounds.bytes, " bytes at ",
             static_cast<void *>(bounds.low), " is not mapped. Check the address and the size.");
    }
}

void BoundsChecker::cut(ResolvedCopy rest, Context &near,
                        const std::function<void(const ResolvedCopy &)> &visit) const {
    StridedCopy &copy = rest.copy;
    for (;;) {
        const auto resolveSide = [&](Side side) {
            const StridedCopy::Bounds bounds = copy.bounds(side);
            PointerInfo info = resolver_.resolve(bounds.low, &near);
            if (info.isMapped()) {
                resolver_.extend(info, bounds.bytes);
            }
            return info;
        };
        const ResolvedCopy part{simplified(copy),
                                {resolveSide(targetSide), resolveSide(sourceSide)},
                                rest.crossesBesideKernels};
        if (part.fits()) {
            return visit(part);
        }
        const Side side = part.fits(targetSide) ? sourceSide : targetSide;
        checkSide(part, side, reading);
        const std::size_t index = copy.farthest(side);
        const std::size_t count =
            index == copy.rank ? part.at[side].room() : copy.extentOf(index) / 2;
        if (count == 0) {
            failOverrun(part.at[side], copy.bounds(side), side);
        }
        const auto [first, second] = copy.cutAt(index, count);
        copy = first;
        cut(rest, near, visit);
        copy = second;
    }
}

} // namespace gpuabi
