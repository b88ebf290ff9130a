#include "copy/direct/in_place.hpp"

#include "base/containers/word_map.hpp"
#include "base/scope_exit.hpp"
#include "context/properties.hpp"
#include "copy/blit/arguments.h"
#include "stream/failed_waits.hpp"
#include "sync/barrier.hpp"

namespace gpuabi {
namespace {

// One core copies about this much in the time of a launch and a wait.
constexpr std::size_t leastLaunchedBytes = std::size_t{256} << 10;

// Gives a copy that writes the pattern's first `width` bytes `count` times in succession, starting
// at `offset` in each row of the shape.
StridedCopy repetitionIn(const StridedCopy &shape, std::size_t offset, const std::byte *pattern,
                         std::size_t width, std::size_t count) {
    StridedCopy copy(contiguousCopy(shape.address[targetSide] + offset, pattern, width));
    copy.addUnlessSingle({count, {static_cast<std::ptrdiff_t>(width), 0}});
    for (const StridedCopy::Dimension &dimension : shape.dimensions()) {
        copy.add({dimension.extent, {dimension.stride[targetSide], 0}});
    }
    return copy;
}

} // namespace

bool InPlaceCopies::serves(const Device &device) {
    std::atomic<Answer> &answer = reach_[device.id];
    if (answer == Answer::unknown) [[unlikely]] {
        answer = sharesHostMemory(device) ? Answer::yes : Answer::no;
    }
    return answer == Answer::yes;
}

bool InPlaceCopies::copy(CopySpan copies, const CopyRoute &route, Context &device,
                         const Stream &stream) {
    const bool suitsKernel = DirectCopier::wantsKernels(copies, route, device);
    const bool byKernel = device.driver->traits.enginesReachPageable
                              ? route.allowsKernels && suitsKernel
                              : suitsKernel || copies.volume() >= leastLaunchedBytes;
    if (!byKernel || !copier_.hasKernels(device)) {
        return false;
    }
    launchAndWait(copies, device, stream);
    return true;
}

void InPlaceCopies::copyWithinHost(CopySpan copies, const CopyRoute &route, const Stream &stream) {
    Context &context = stream.context();
    if (route.allowsKernels && copies.volume() >= leastLaunchedBytes && serves(*context.device) &&
        copier_.hasKernels(context)) {
        launchAndWait(copies, context, stream);
        return FailedWaits::report(context);
    }
    awaitTurn(stream);
    FailedWaits::report(context);
    copyWithCpu(copies);
}

// The vendors' fills may refuse such memory, so this one is a copy that reads a pattern many times.
void InPlaceCopies::fill(const StridedCopy &shape, FillValue value, const Stream &stream) {
    constexpr std::size_t longestPattern = std::size_t{16} << 10;
    std::vector<std::byte> pattern(std::min(shape.width, longestPattern));
    fillWithCpu(StridedCopy(contiguousCopy(pattern.data(), pattern.data(), pattern.size())), value);
    // The head reaches up to where the kernel's widest access can start.
    const std::size_t head =
        std::min(-wordOf(shape.address[targetSide]) % kernel::widestUnit, shape.width);
    const std::size_t wholes = (shape.width - head) / pattern.size();
    const std::size_t tail = (shape.width - head) % pattern.size();
    CopyList list;
    const auto add = [&](std::size_t offset, std::size_t width, std::size_t count) {
        if (width > 0 && count > 0) {
            list.add(repetitionIn(shape, offset, pattern.data(), width, count));
        }
    };
    add(0, head, 1);
    add(head, pattern.size(), wholes);
    add(shape.width - tail, tail, 1);
    copyWithinHost(list.span(), {}, stream);
}

void InPlaceCopies::launchAndWait(CopySpan copies, Context &device, const Stream &stream) {
    const auto await = [&stream] { stream.synchronizeBesideCaptures(); };
    // Some launches may have been queued before one fails.
    ScopeExit draining([&] { attempt(await); });
    crossSync_.submitIn(device, stream, [&](const Stream &workStream) {
        copier_.copy(copies, {.needsKernels = true}, workStream);
    });
    await();
    draining.dismiss();
}

} // namespace gpuabi
