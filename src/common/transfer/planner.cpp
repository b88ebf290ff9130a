#include "transfer/planner.hpp"

#include "base/pages.hpp"
#include "transfer/shape.hpp"

namespace gpuabi {
namespace {

using backend::Box;

constexpr gpuMemAccessFlags reading = gpuMemAccessFlagsProtRead;
constexpr gpuMemAccessFlags writing = gpuMemAccessFlagsProtReadWrite;

[[noreturn]] void failOverrun(const Location &location, std::size_t span, const char *role) {
    fail(gpuErrorInvalidValue, "the ", role, "'s ", span, " bytes at ",
         static_cast<void *>(location.address), " leave the allocation of ", location.size,
         " bytes at ", static_cast<void *>(location.base), ". Check the size and the offset.");
}

// For a span that is not within its allocation, or has none.
void checkLooseRange(const Location &location, std::size_t span, const char *role) {
    const auto *last =
        reinterpret_cast<const void *>(checkedAdd(wordOf(location.address), span) - 1);
    if (location.withheld || (location.freed && !isReadable(location.address))) {
        fail(gpuErrorInvalidValue, "the ", role, " ", static_cast<void *>(location.address),
             " has been freed, or is not mapped. Free memory only after its last use.");
    }
    if (!location.isPageable() && !(location.mayContinue() && isReadable(last))) {
        failOverrun(location, span, role);
    }
}

// How far one vendor call may go.
std::size_t reachOf(const Location &location) {
    return location.isPageable() ? SIZE_MAX : location.room();
}

void noteUse(const Location &location, const Queue &user) {
    if (location.allocation != nullptr) {
        location.allocation->noteUse(user.context(), user.stream().ours);
    }
}

} // namespace

void Planner::checkRange(const Location &location, std::size_t span,
                         gpuMemAccessFlags access) const {
    const char *role = access == reading ? "source" : "destination";
    if (location.isMapped()) [[unlikely]] {
        locator_.checkMapped(location, span, access, role);
    } else if (span > location.room()) [[unlikely]] {
        checkLooseRange(location, span, role);
    }
}

// Cuts a box where a side leaves a registration or a run of mappings, which the vendors refuse.
// Halving finds the row with the edge in a few steps.
template <class Visit>
void Planner::forEachPart(Box box, const Queue &user, const Visit &visit) const {
    const auto locate = [&](const Box::Side &side, gpuMemAccessFlags access) {
        Location location = locator_.locate(side.address, &user.context());
        if (location.isMapped()) {
            locator_.extend(location, spanOf(box, side));
        } else {
            checkRange(location, spanOf(box, side), access);
        }
        return location;
    };
    for (;;) {
        const Location target = locate(box.target, writing);
        const Location source = locate(box.source, reading);
        if (spanOf(box, box.target) <= reachOf(target) &&
            spanOf(box, box.source) <= reachOf(source)) {
            return visit(box, target, source);
        }
        const auto [first, rest] =
            box.isLinear() ? box.cutAt(std::min(reachOf(target), reachOf(source))) : box.halves();
        forEachPart(first, user, visit);
        box = rest;
    }
}

void Planner::copy(Box box, const Location &target, const Location &source, const Queue &user) {
    const std::size_t targetSpan = spanOf(box, box.target);
    const std::size_t sourceSpan = spanOf(box, box.source);
    checkRange(target, targetSpan, writing);
    checkRange(source, sourceSpan, reading);
    box.target.address = target.address;
    box.source.address = source.address;
    if (!box.isLinear()) {
        box = merged(box);
    }
    const bool targetFits = targetSpan <= reachOf(target);
    const bool sourceFits = sourceSpan <= reachOf(source);
    if (targetFits && sourceFits) [[likely]] {
        return copyPart(box, target, source, user);
    }
    if ((!targetFits && !target.isMapped()) || (!sourceFits && !source.isMapped())) {
        user.refuseCapture("a copy of memory that is only partly pinned");
    }
    forEachPart(box, user, [&](const Box &part, const Location &to, const Location &from) {
        copyPart(part, to, from, user);
    });
}

void Planner::copyPart(const Box &box, const Location &target, const Location &source,
                       const Queue &user) {
    noteUse(target, user);
    noteUse(source, user);
    if (ScratchRoute::isNeeded(target, source)) [[unlikely]] {
        scratchRoute_.copy(box, target, source, user,
                           [&](const Box &leg, const Location &to, const Location &from) {
                               copyPart(leg, to, from, user);
                           });
    } else if (target.isOnDevice() && source.isOnDevice()) {
        copyBetweenDevices(box, target, source, user);
    } else if (target.isOnDevice()) {
        copyOverBus(box, *target.context, source, true, user);
    } else if (source.isOnDevice()) {
        copyOverBus(box, *source.context, target, false, user);
    } else {
        copyOnHost(box, target.isPageable() || source.isPageable(), user);
    }
}

void Planner::copyOnHost(const Box &box, bool pageable, const Queue &user) {
    if (pageable) {
        user.refuseCapture("a copy with pageable memory");
        user.synchronize();
        copyWithCpu(box);
    } else {
        // The vendors would make the caller wait for the stream.
        captures_.run(user, "a copy within host memory", [box] { copyWithCpu(box); });
    }
}

void Planner::copyBetweenDevices(const Box &box, const Location &target, const Location &source,
                                 const Queue &user) {
    Context *carrier = source.context;
    if (target.context != source.context) {
        bool bySource = target.admits(*source.context->device);
        bool byTarget = source.admits(*target.context->device);
        if (target.context->driver->traits.readsNeedLinkBack) {
            bySource = byTarget = bySource && byTarget;
        }
        if (bySource || byTarget) {
            const Route &route = router_.route(*target.context, *source.context);
            bySource = bySource && route.bySource;
            byTarget = byTarget && route.byTarget;
        }
        if (!bySource && !byTarget) {
            staging_.copy(box, *target.context, *source.context, user);
            return;
        }
        if (!bySource || (byTarget && target.context == &user.context())) {
            carrier = target.context;
        }
    }
    crossings_.submitIn(*carrier, user, [&box](const Queue &queue) { queue.copy(box); });
}

void Planner::copyOverBus(const Box &box, Context &device, const Location &host, bool upload,
                          const Queue &user) {
    // One vendor may refuse memory that the other has mapped. It is then taken as pageable.
    bool pinned = false;
    attempt([&] { pinned = Locator::ensurePinnedFor(host, device); });
    if (pinned) [[likely]] {
        crossings_.submitIn(device, user, [&box](const Queue &queue) { queue.copy(box); });
        return;
    }
    user.refuseCapture("a copy with pageable memory");
    Box pageable = box;
    (upload ? pageable.source : pageable.target).pageable = true;
    crossings_.submitIn(device, user, [&pageable](const Queue &queue) { queue.copy(pageable); });
    if (!upload || box.volume() > device.driver->traits.bufferedUploadBytes) {
        const auto spared = user.context().spareCaptures();
        user.synchronize();
    }
}

void Planner::fill(Box box, const Location &target, std::uint8_t value, const Queue &user) {
    if (target.isPageable()) {
        fail(gpuErrorInvalidValue, static_cast<void *>(target.address),
             " is not device, managed or pinned memory. Use memset for pageable memory.");
    }
    const std::size_t span = spanOf(box, box.target);
    checkRange(target, span, writing);
    if (span > target.room() && !target.isMapped()) {
        failOverrun(target, span, "destination");
    }
    box.target.address = target.address;
    box.source = box.target;
    box = merged(box);
    if (span <= target.room()) [[likely]] {
        return fillPart(box, target, value, user);
    }
    forEachPart(box, user, [&](const Box &part, const Location &to, const Location &) {
        fillPart(part, to, value, user);
    });
}

void Planner::fillPart(const Box &box, const Location &target, std::uint8_t value,
                       const Queue &user) {
    noteUse(target, user);
    if (target.type == gpuMemoryTypeDevice || (target.type == gpuMemoryTypeManaged &&
                                               !target.context->driver->traits.avoidManagedFills)) {
        crossings_.submitIn(*target.context, user,
                            [&](const Queue &queue) { queue.fill(box, value); });
    } else {
        // HIP would make the caller wait for the stream, and fill only the first row.
        captures_.run(user, "a fill of host memory", [box, value] { fillWithCpu(box, value); });
    }
}

} // namespace gpuabi
