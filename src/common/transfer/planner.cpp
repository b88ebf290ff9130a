#include "transfer/planner.hpp"

#include "base/pages.hpp"
#include "transfer/shape.hpp"

namespace gpuabi {
namespace {

using backend::Box;

[[noreturn]] void failOverrun(const Location &location, std::size_t span, const char *role) {
    fail(gpuErrorInvalidValue, "the ", role, "'s ", span, " bytes at ",
         static_cast<void *>(location.address), " leave the allocation of ", location.size,
         " bytes at ", static_cast<void *>(location.base), ". Check the size and the offset.");
}

void checkHostRange(const Location &location, std::size_t span, const char *role) {
    const auto *last =
        reinterpret_cast<const void *>(checkedAdd(wordOf(location.address), span) - 1);
    if (location.freed && !isReadable(location.address)) {
        fail(gpuErrorInvalidValue, "the ", role, " ", static_cast<void *>(location.address),
             " has been freed. Free memory only after its last use.");
    }
    if (!location.isPageable() && !(location.mayContinue() && isReadable(last))) {
        failOverrun(location, span, role);
    }
}

void checkRange(const Location &location, std::size_t span, const char *role) {
    if (span > location.room()) [[unlikely]] {
        checkHostRange(location, span, role);
    }
}

void noteUse(const Location &location, const Queue &user) {
    if (location.allocation != nullptr) {
        location.allocation->noteUse(user.context(), user.stream().ours);
    }
}

void copyOnHost(const Box &box, bool pageable, const Queue &user) {
    user.refuseCapture("a copy within host memory");
    if (pageable) {
        user.synchronize();
        copyWithCpu(box);
    } else {
        // The vendors would make the caller wait for the stream.
        user.run([box] { copyWithCpu(box); });
    }
}

} // namespace

void Planner::copy(Box box, const Location &target, const Location &source, const Queue &user) {
    checkRange(target, spanOf(box, box.target), "destination");
    checkRange(source, spanOf(box, box.source), "source");
    box.target.address = target.address;
    box.source.address = source.address;
    if (!box.isLinear()) {
        box = merged(box);
    }
    copyChecked(box, target, source, user);
}

void Planner::copyChecked(const Box &box, const Location &target, const Location &source,
                          const Queue &user) {
    if (target.type == gpuMemoryTypeHost && spanOf(box, box.target) > target.room()) [[unlikely]] {
        return copyInParts(box, target.room(), user);
    }
    if (source.type == gpuMemoryTypeHost && spanOf(box, box.source) > source.room()) [[unlikely]] {
        return copyInParts(box, source.room(), user);
    }
    noteUse(target, user);
    noteUse(source, user);
    if (target.isOnDevice() && source.isOnDevice()) {
        copyBetweenDevices(box, target, source, user);
    } else if (target.isOnDevice()) {
        copyOverBus(box, *target.context, source, true, user);
    } else if (source.isOnDevice()) {
        copyOverBus(box, *source.context, target, false, user);
    } else {
        copyOnHost(box, target.isPageable() || source.isPageable(), user);
    }
}

// The vendors refuse a range that runs past the end of a registration. Halving finds the row with
// the edge in a few steps.
void Planner::copyInParts(const Box &box, std::size_t room, const Queue &user) {
    user.refuseCapture("a copy of memory that is only partly pinned");
    for (const Box &part : box.isLinear() ? box.cutAt(room) : box.halves()) {
        copy(part, locator_.locate(part.target.address, &user.context()),
             locator_.locate(part.source.address, &user.context()), user);
    }
}

void Planner::copyBetweenDevices(const Box &box, const Location &target, const Location &source,
                                 const Queue &user) {
    Context *carrier = source.context;
    if (target.context != source.context) {
        const bool unreachable = !(target.followsGrant && source.followsGrant) &&
                                 !target.context->device->isSameGpu(*source.context->device);
        const Route *route =
            unreachable ? nullptr : &router_.route(*target.context, *source.context);
        if (route == nullptr || route->kind == gpuRouteStaged) {
            staging_.copy(box, *target.context, *source.context, user);
            return;
        }
        if (!route->bySource || (route->byTarget && target.context == &user.context())) {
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
    if (const std::size_t span = spanOf(box, box.target); span > target.room()) {
        failOverrun(target, span, "destination");
    }
    box.target.address = target.address;
    box.source = box.target;
    box = merged(box);
    noteUse(target, user);
    if (target.type == gpuMemoryTypeDevice || (target.type == gpuMemoryTypeManaged &&
                                               !target.context->driver->traits.avoidManagedFills)) {
        crossings_.submitIn(*target.context, user,
                            [&](const Queue &queue) { queue.fill(box, value); });
    } else {
        // HIP would make the caller wait for the stream, and fill only the first row.
        user.refuseCapture("a fill of host memory");
        user.run([box, value] { fillWithCpu(box, value); });
    }
}

} // namespace gpuabi
