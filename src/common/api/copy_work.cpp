#include "api/copy_work.hpp"

#include "base/os/pages.hpp"

namespace gpuabi {
namespace {

Path::End endAt(const PointerInfo &info) {
    return {info.type, info.isPageable() ? gpuInvalidDeviceId : info.context->device->id};
}

} // namespace

Path TransferWork::pathOf(const Transfer &transfer) const {
    const BoundsChecker &bounds = planner_.bounds();
    auto *target = const_cast<std::byte *>(transfer.target.first);
    if (kind == Kind::fill) {
        const PointerInfo filled = bounds.resolve(target, targetSide, &stream.context());
        return {filled.isOnDevice() ? RouteKind::local : RouteKind::host, endAt(filled)};
    }
    const ResolvedCopy resolved = bounds.resolve(
        StridedCopy(contiguousCopy(target, transfer.source.first, 1)), &stream.context());
    return {planner_.routeOf(resolved, stream).kind, endAt(resolved.at[targetSide]),
            endAt(resolved.at[sourceSide])};
}

void TransferWork::show(const StridedCopy &copy, const Visit &visit) const {
    std::array<std::array<Region::Step, GPU_COPY_MAX_RANK>, 2> steps;
    const auto regionOf = [&](Side side) {
        for (std::size_t index = 0; index < copy.rank; ++index) {
            steps[side][index] = {copy.dimension[index].extent, copy.dimension[index].stride[side]};
        }
        return Region{copy.address[side], copy.width, {steps[side].data(), copy.rank}};
    };
    visit({regionOf(targetSide), kind == Kind::fill ? Region() : regionOf(sourceSide)});
}

void BatchWork::forEachTransfer(const Visit &visit) const {
    for (std::size_t index = 0; index < batch_.count; ++index) {
        if (const std::size_t bytes = batch_.bytes[index]; bytes > 0) {
            show(StridedCopy(contiguousCopy(batch_.targets[index], batch_.sources[index], bytes)),
                 visit);
        }
    }
}

void PlanWork::forEachTransfer(const Visit &visit) const {
    plan_.forEachCopy([&](const StridedCopy &copy) { show(copy, visit); });
}

bool queuesInDeviceMemory(Runtime &runtime, const void *target, const void *source,
                          gpuMemcpyKind kind) {
    const auto isDeviceMemory = [&](const void *address) {
        return runtime.resolver.resolve(address).type == gpuMemoryTypeDevice;
    };
    if ((kind != gpuMemcpyDeviceToDevice && kind != gpuMemcpyDefault) || !isDeviceMemory(target) ||
        (source != target && !isDeviceMemory(source))) {
        return false;
    }
    runtime.streams.noteQueuedWork(nullptr);
    return true;
}

// The pointers decide the direction. The kind only catches one that would crash the CPU. Programs
// for a GPU that shares the host's memory rightly call that memory the device's.
void checkDirection(Planner &planner, const ResolvedCopy &resolved, gpuMemcpyKind kind,
                    const Device &device) {
    for (const Side side : bothSides) {
        const bool calledDevice =
            kind == gpuMemcpyDeviceToDevice ||
            kind == (side == targetSide ? gpuMemcpyHostToDevice : gpuMemcpyDeviceToHost);
        if (calledDevice && resolved.at[side].isPageable() &&
            !(planner.copiesInPlace(device) && isReadable(resolved.at[side].address))) {
            fail(
                gpuErrorInvalidValue, "the ", nameOf(side), " ",
                static_cast<void *>(resolved.at[side].address),
                " is not live device memory. Check the direction, and that it has not been freed.");
        }
    }
}

} // namespace gpuabi
