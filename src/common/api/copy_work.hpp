// What the calls and the nodes that copy or fill have in common, and how the observers see their
// work.
#pragma once

#include "api/boundary.hpp"
#include "copy/batch.hpp"

namespace gpuabi {

inline void checkKind(gpuMemcpyKind kind) {
    checkEnumerator(kind, gpuMemcpyHostToHost, gpuMemcpyDefault, "gpuMemcpyKind",
                    gpuErrorInvalidMemcpyDirection);
}

void checkDirection(Planner &planner, const ResolvedCopy &resolved, gpuMemcpyKind kind,
                    const Device &device);

// If neither side can be seen by the host, this notes that work is being left in the null stream.
[[gnu::noinline]] bool queuesInDeviceMemory(Runtime &runtime, const void *target,
                                            const void *source, gpuMemcpyKind kind);

inline ResolvedCopy resolveFill(const Planner &planner, const StridedCopy &shape, Context &near) {
    const PointerInfo target =
        planner.bounds().resolve(shape.address[targetSide], targetSide, &near);
    return {shape, {target, target}};
}

inline void queueFill(Runtime &runtime, const StridedCopy &plane, FillValue value,
                      const Stream &stream) {
    if (runtime.fastPath.canFill(plane, stream)) [[likely]] {
        return stream.fill(plane, value);
    }
    ResolvedCopy resolved = resolveFill(runtime.planner, plane, stream.context());
    runtime.planner.fill(resolved, value, stream);
}

// Tells whether the call waits for work between these addresses. A fill passes its target twice.
inline bool waitsFor(Runtime &runtime, Submission submission, const void *target,
                     const void *source, gpuMemcpyKind kind = gpuMemcpyDefault) {
    if (!submission.onlyForHost) [[likely]] {
        return submission.blocks;
    }
    return !queuesInDeviceMemory(runtime, target, source, kind);
}

// The end of a blocking copy or fill. The program has not asked for a wait, which a capture in the
// global mode would forbid.
void awaitBlockingCall(auto observers, const Stream &stream) {
    const auto relaxed = stream.context().relaxCaptureMode();
    observers.synchronize(stream);
}

class TransferWork : public Work {
public:
    Path pathOf(const Transfer &transfer) const override;

protected:
    TransferWork(Runtime &runtime, const Stream &stream, Kind kind)
        : Work(stream, kind), planner_(runtime.planner) {}

    void show(const StridedCopy &copy, const Visit &visit) const;

private:
    Planner &planner_;
};

// One copy or fill, which is not empty.
class StridedWork final : public TransferWork {
public:
    StridedWork(Runtime &runtime, const Stream &stream, Kind kind, const StridedCopy &copy)
        : TransferWork(runtime, stream, kind), copy_(copy) {}

    // For gpuMemcpy and its kin, which claim a direction.
    StridedWork(Runtime &runtime, const Stream &stream, const StridedCopy &copy,
                gpuMemcpyKind claimed)
        : StridedWork(runtime, stream, Kind::copy, copy) {
        direction = claimed;
        endsWithinHost = true;
    }

    void forEachTransfer(const Visit &visit) const override { show(copy_, visit); }

private:
    StridedCopy copy_;
};

class BatchWork final : public TransferWork {
public:
    BatchWork(Runtime &runtime, const Stream &stream, const Batch &batch)
        : TransferWork(runtime, stream, Kind::copy), batch_(batch) {}

    void forEachTransfer(const Visit &visit) const override;

private:
    Batch batch_;
};

class PlanWork final : public TransferWork {
public:
    PlanWork(Runtime &runtime, const Stream &stream, CopyPlan &plan)
        : TransferWork(runtime, stream, Kind::copy), plan_(plan) {}

    void forEachTransfer(const Visit &visit) const override;

private:
    CopyPlan &plan_;
};

} // namespace gpuabi
