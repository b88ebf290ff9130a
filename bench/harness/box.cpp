#include "box.hpp"

namespace gpuabi::bench {
namespace {

using cli::check;

template <typename End>
End driversEnd(const PitchedArray &array) {
    End end{.pitch = array.pitch};
    const bool isDevice = array.start.memory == Memory::device;
    end.type = isDevice ? CudaMemoryType::device : CudaMemoryType::host;
    (isDevice ? end.device : end.host) = array.corner();
    return end;
}

gpuPitchedPtr pitchedPointer(const PitchedArray &array) {
    return {array.corner(), array.pitch, array.pitch, array.rowsPerSlice};
}

std::array<std::ptrdiff_t, 3> stridesOfDoubles(const PitchedArray &array) {
    return {sizeof(double), static_cast<std::ptrdiff_t>(array.pitch),
            static_cast<std::ptrdiff_t>(array.pitch * array.rowsPerSlice)};
}

} // namespace

void Box::apply(std::span<std::byte> targetImage, std::span<const std::byte> sourceImage) const {
    for (std::size_t slice = 0; slice < extent.depth; ++slice) {
        for (std::size_t row = 0; row < extent.height; ++row) {
            std::copy_n(&sourceImage[source.offsetOf(row, slice)], extent.width,
                        &targetImage[target.offsetOf(row, slice)]);
        }
    }
}

Contender Box::ours2D(const Race &race, const Outcome &outcome) const {
    const gpuMemcpyKind kind = kindOf(source.start.memory, target.start.memory);
    return {"gpuMemcpy2DAsync",
            [*this, kind, stream = race.stream()] {
                check(gpuMemcpy2DAsync(target.corner(), target.pitch, source.corner(), source.pitch,
                                       extent.width, extent.height * extent.depth, kind, stream));
            },
            outcome};
}

Contender Box::ours3D(const Race &race, const Outcome &outcome) const {
    gpuMemcpy3DParms copy{};
    copy.srcPtr = pitchedPointer(source);
    copy.dstPtr = pitchedPointer(target);
    copy.extent = extent;
    copy.kind = kindOf(source.start.memory, target.start.memory);
    return {"gpuMemcpy3DAsync",
            [copy, stream = race.stream()] { check(gpuMemcpy3DAsync(&copy, stream)); }, outcome};
}

Contender Box::drivers2D(const Race &race, const Outcome &outcome) const {
    const CudaCopy2D copy{driversEnd<CudaCopy2D::End>(source), driversEnd<CudaCopy2D::End>(target),
                          extent.width, extent.height * extent.depth};
    return {"2D copy", [copy, &race] { race.driver().memcpy2DAsync(&copy, race.stream()); },
            outcome};
}

Contender Box::drivers3D(const Race &race, const Outcome &outcome) const {
    return {"3D copy",
            [copy = asCopy3D(), &race] { race.driver().memcpy3DAsync(&copy, race.stream()); },
            outcome};
}

CudaCopy3D Box::asCopy3D() const {
    CudaCopy3D copy{driversEnd<CudaCopy3D::End>(source), driversEnd<CudaCopy3D::End>(target),
                    extent};
    copy.source.rowsPerSlice = source.rowsPerSlice;
    copy.target.rowsPerSlice = target.rowsPerSlice;
    return copy;
}

CudaBatchedCopy3D Box::asBatchedCopy() const {
    const auto endOf = [](const PitchedArray &array) {
        return CudaBatchedCopy3D::End{
            .address = array.corner(), .pitch = array.pitch, .rowsPerSlice = array.rowsPerSlice};
    };
    return {endOf(source), endOf(target), extent};
}

Contender ourPlan(const Race &race, std::span<const Box> boxes, const Outcome &outcome) {
    gpuCopyPlan_t created = nullptr;
    check(gpuCopyPlanCreate(&created));
    const std::shared_ptr<gpuCopyPlan_st> plan(created, cli::Releaser<gpuCopyPlanDestroy>());
    for (const Box &box : boxes) {
        const std::array extents{box.extent.width / sizeof(double), box.extent.height,
                                 box.extent.depth};
        check(gpuCopyPlanAdd(created, box.target.corner(), stridesOfDoubles(box.target).data(),
                             box.source.corner(), stridesOfDoubles(box.source).data(),
                             extents.data(), extents.size(), sizeof(double)));
    }
    return {"a plan",
            [plan, stream = race.stream()] { check(gpuCopyPlanLaunch(plan.get(), stream)); },
            outcome};
}

} // namespace gpuabi::bench
