// gpuMemcpy, gpuMemset and their pitched forms. Each describes its work as a copy, and offers that
// to the fast path and then to the planner.
#include "api/boundary.hpp"
#include "api/copy_work.hpp"
#include "api/pitched.hpp"
#include "api/unported.hpp"

using namespace gpuabi;

namespace {

// This is for a copy that leaves the stream's context, or has pageable memory. It is out of line
// and takes the stream by value, so that the commonest copies keep everything in registers.
[[gnu::noinline]] void copyOtherwise(Runtime &runtime, const StridedCopy &copy, gpuMemcpyKind kind,
                                     Stream stream, bool blocks) {
    const FastPath &fastPath = runtime.fastPath;
    if (fastPath.copyPageable(copy, kind, stream) ||
        (copy.rank == 0 && fastPath.copyBetweenPeers(copy.firstRow(), {}, stream))) {
        return;
    }
    ResolvedCopy resolved = runtime.planner.bounds().resolve(copy, &stream.context());
    checkDirection(runtime.planner, resolved, kind, *stream.context().device);
    // The null stream does not run beside the program's kernels, as a rule.
    resolved.crossesBesideKernels = !stream.isNull();
    // As in CUDA, a copy within host memory has ended on return, unless it goes into a graph.
    const bool isWithinHost = !resolved.ownerOf(targetSide) && !resolved.ownerOf(sourceSide);
    resolved.blocks = blocks || (isWithinHost && !stream.isCapturing());
    runtime.planner.copy(resolved, stream);
}

// The copy is a ContiguousCopy or a StridedCopy.
void submitCopy(Runtime &runtime, auto observers, const auto &copy, gpuMemcpyKind kind,
                const Stream &stream, Submission submission) {
    if (copy.isEmpty()) [[unlikely]] {
        return;
    }
    const bool blocks =
        waitsFor(runtime, submission, copy.address[targetSide], copy.address[sourceSide], kind);
    const auto asWork = [&] { return StridedWork(runtime, stream, StridedCopy(copy), kind); };
    observers.around(asWork, [&] {
        if (!runtime.fastPath.copy(copy, stream, blocks)) [[unlikely]] {
            copyOtherwise(runtime, StridedCopy(copy), kind, stream, blocks);
        }
    });
    if (blocks) {
        awaitBlockingCall(observers, stream);
    }
}

// `describe` checks the arguments and gives a ContiguousCopy or a StridedCopy.
template <class Describe>
gpuError_t callToCopy(const char *name, gpuMemcpyKind kind, Submission submission,
                      Describe describe) {
    return callInStream(name, submission, [&](Runtime &runtime, auto observers) {
        const auto copy = describe();
        checkKind(kind);
        const Stream stream(runtime.streams.resolve(submission.stream));
        submitCopy(runtime, observers, copy, kind, stream, submission);
    });
}

// A part of a registered variable, as one side of a copy.
struct VariableRange {
    Side side;
    const void *symbol;
    size_t offset;
    size_t bytes;
};

std::byte *addressOf(Runtime &runtime, const VariableRange &range, gpuMemcpyKind kind,
                     Context &context) {
    const auto &[side, symbol, offset, bytes] = range;
    checkKind(kind);
    if (kind == gpuMemcpyHostToHost ||
        kind == (side == targetSide ? gpuMemcpyDeviceToHost : gpuMemcpyHostToDevice)) {
        fail(gpuErrorInvalidMemcpyDirection, "the direction puts the ", nameOf(side),
             " on the host, but it is a device's variable. Pass gpuMemcpyDefault.");
    }
    const std::span<std::byte> variable =
        Registry::ofProcess().variable(symbol, context, runtime.modules);
    if (offset > variable.size() || bytes > variable.size() - offset) {
        fail(gpuErrorInvalidValue, "the ", bytes, " bytes at offset ", offset,
             " run past the end of the variable, which has ", variable.size(),
             ". Check the size and the offset.");
    }
    return variable.data() + offset;
}

gpuError_t copyVariable(const char *name, const VariableRange &range, const void *other,
                        gpuMemcpyKind kind, Submission submission) {
    return callInStream(name, submission, [&](Runtime &runtime, auto observers) {
        const Stream stream(runtime.streams.resolve(submission.stream));
        std::byte *variable = addressOf(runtime, range, kind, stream.context());
        const ContiguousCopy copy =
            range.side == targetSide
                ? contiguousCopy(variable, other, range.bytes)
                : contiguousCopy(const_cast<void *>(other), variable, range.bytes);
        submitCopy(runtime, observers, copy, kind, stream, submission);
    });
}

gpuError_t copyAndWait(const char *name, void *dst, const void *src, size_t bytes,
                       gpuMemcpyKind kind, Submission submission = blocking) {
    return callToCopy(name, kind, submission, [=] { return contiguousCopy(dst, src, bytes); });
}

// This is flattened, so that the fast path is one run of code.
[[gnu::flatten, gnu::hot]] gpuError_t queueCopy(void *dst, const void *src, size_t bytes,
                                                gpuMemcpyKind kind, gpuStream_t stream,
                                                const char *name) {
    return callToCopy(name, kind, stream, [=] { return contiguousCopy(dst, src, bytes); });
}

[[gnu::flatten]] gpuError_t copy2D(const char *name, const Corner &target, const Corner &source,
                                   size_t width, size_t height, gpuMemcpyKind kind,
                                   Submission submission) {
    return callToCopy(name, kind, submission,
                      [&] { return planeOf(target, source, width, height); });
}

gpuError_t copy3D(const char *name, const gpuMemcpy3DParms *parms, Submission submission) {
    return callToCopy(name, parms != nullptr ? parms->kind : gpuMemcpyDefault, submission,
                      [parms] { return boxOf(required(parms, "parms")); });
}

gpuError_t fill(const char *name, const gpuMemsetParams &fill, Submission submission) {
    return callInStream(name, submission, [&](Runtime &runtime, auto observers) {
        const StridedCopy plane = planeOf(fill);
        const Stream stream(runtime.streams.resolve(submission.stream));
        if (plane.isEmpty()) {
            return;
        }
        const bool blocks = waitsFor(runtime, submission, fill.dst, fill.dst);
        const auto asWork = [&] { return StridedWork(runtime, stream, Work::Kind::fill, plane); };
        observers.around(asWork, [&] {
            queueFill(runtime, plane, FillValue::of(fill.value, fill.elementSize), stream);
        });
        if (blocks) {
            awaitBlockingCall(observers, stream);
        }
    });
}

gpuError_t fillRow(const char *name, void *dst, unsigned value, unsigned valueBytes, size_t count,
                   Submission submission) {
    return fill(name, {dst, SIZE_MAX, value, valueBytes, count, 1}, submission);
}

gpuError_t fillPlane(const char *name, void *dst, size_t pitch, int value, size_t width,
                     size_t height, Submission submission) {
    return fill(name, {dst, pitch, static_cast<unsigned>(value), 1, width, height}, submission);
}

} // namespace

gpuError_t gpuMemcpy(void *dst, const void *src, size_t bytes, gpuMemcpyKind kind) {
    return copyAndWait(__func__, dst, src, bytes, kind);
}

gpuError_t gpuMemcpyAsync(void *dst, const void *src, size_t bytes, gpuMemcpyKind kind,
                          gpuStream_t stream) {
    return queueCopy(dst, src, bytes, kind, stream, __func__);
}

gpuError_t gpuMemcpyUnified(void *dst, const void *src, size_t bytes) {
    return copyAndWait(__func__, dst, src, bytes, gpuMemcpyDefault);
}

gpuError_t gpuMemcpyUnifiedAsync(void *dst, const void *src, size_t bytes, gpuStream_t stream) {
    return queueCopy(dst, src, bytes, gpuMemcpyDefault, stream, __func__);
}

gpuError_t gpuMemcpyHtoD(void *dst, const void *src, size_t bytes) {
    return copyAndWait(__func__, dst, src, bytes, gpuMemcpyHostToDevice);
}

gpuError_t gpuMemcpyHtoDAsync(void *dst, const void *src, size_t bytes, gpuStream_t stream) {
    return queueCopy(dst, src, bytes, gpuMemcpyHostToDevice, stream, __func__);
}

gpuError_t gpuMemcpyDtoH(void *dst, const void *src, size_t bytes) {
    return copyAndWait(__func__, dst, src, bytes, gpuMemcpyDeviceToHost);
}

gpuError_t gpuMemcpyDtoHAsync(void *dst, const void *src, size_t bytes, gpuStream_t stream) {
    return queueCopy(dst, src, bytes, gpuMemcpyDeviceToHost, stream, __func__);
}

gpuError_t gpuMemcpyDtoD(void *dst, const void *src, size_t bytes) {
    return copyAndWait(__func__, dst, src, bytes, gpuMemcpyDeviceToDevice);
}

gpuError_t gpuMemcpyDtoDAsync(void *dst, const void *src, size_t bytes, gpuStream_t stream) {
    return queueCopy(dst, src, bytes, gpuMemcpyDeviceToDevice, stream, __func__);
}

gpuError_t gpuMemcpy2D(void *dst, size_t dstPitch, const void *src, size_t srcPitch, size_t width,
                       size_t height, gpuMemcpyKind kind) {
    return copy2D(__func__, {dst, dstPitch}, {src, srcPitch}, width, height, kind, blocking);
}

gpuError_t gpuMemcpy2DAsync(void *dst, size_t dstPitch, const void *src, size_t srcPitch,
                            size_t width, size_t height, gpuMemcpyKind kind, gpuStream_t stream) {
    return copy2D(__func__, {dst, dstPitch}, {src, srcPitch}, width, height, kind, stream);
}

gpuError_t gpuMemcpy3D(const gpuMemcpy3DParms *parms) {
    return copy3D(__func__, parms, blocking);
}

gpuError_t gpuMemcpy3DAsync(const gpuMemcpy3DParms *parms, gpuStream_t stream) {
    return copy3D(__func__, parms, stream);
}

gpuError_t gpuMemset(void *dst, int value, size_t bytes) {
    return fillRow(__func__, dst, value, 1, bytes, blocking);
}

gpuError_t gpuMemsetAsync(void *dst, int value, size_t bytes, gpuStream_t stream) {
    return fillRow(__func__, dst, value, 1, bytes, stream);
}

gpuError_t gpuMemsetD16(void *dst, unsigned short value, size_t count) {
    return fillRow(__func__, dst, value, sizeof value, count, blocking);
}

gpuError_t gpuMemsetD16Async(void *dst, unsigned short value, size_t count, gpuStream_t stream) {
    return fillRow(__func__, dst, value, sizeof value, count, stream);
}

gpuError_t gpuMemsetD32(void *dst, unsigned value, size_t count) {
    return fillRow(__func__, dst, value, sizeof value, count, blocking);
}

gpuError_t gpuMemsetD32Async(void *dst, unsigned value, size_t count, gpuStream_t stream) {
    return fillRow(__func__, dst, value, sizeof value, count, stream);
}

gpuError_t gpuMemset2D(void *dst, size_t pitch, int value, size_t width, size_t height) {
    return fillPlane(__func__, dst, pitch, value, width, height, blocking);
}

gpuError_t gpuMemset2DAsync(void *dst, size_t pitch, int value, size_t width, size_t height,
                            gpuStream_t stream) {
    return fillPlane(__func__, dst, pitch, value, width, height, stream);
}

gpuError_t gpuVariableWrite(const void *symbol, const void *src, size_t bytes, size_t offset,
                            gpuMemcpyKind kind) {
    return copyVariable(__func__, {targetSide, symbol, offset, bytes}, src, kind, blocking);
}

gpuError_t gpuVariableWriteAsync(const void *symbol, const void *src, size_t bytes, size_t offset,
                                 gpuMemcpyKind kind, gpuStream_t stream) {
    return copyVariable(__func__, {targetSide, symbol, offset, bytes}, src, kind, stream);
}

gpuError_t gpuVariableRead(void *dst, const void *symbol, size_t bytes, size_t offset,
                           gpuMemcpyKind kind) {
    return copyVariable(__func__, {sourceSide, symbol, offset, bytes}, dst, kind, blocking);
}

gpuError_t gpuVariableReadAsync(void *dst, const void *symbol, size_t bytes, size_t offset,
                                gpuMemcpyKind kind, gpuStream_t stream) {
    return copyVariable(__func__, {sourceSide, symbol, offset, bytes}, dst, kind, stream);
}

gpuError_t unported::copy(void *dst, const void *src, size_t bytes, gpuMemcpyKind kind) {
    return copyAndWait("gpuMemcpy", dst, src, bytes, kind, blockingForHost);
}

gpuError_t unported::copyUnified(void *dst, const void *src, size_t bytes) {
    return copyAndWait("gpuMemcpyUnified", dst, src, bytes, gpuMemcpyDefault, blockingForHost);
}

gpuError_t unported::copyDtoD(void *dst, const void *src, size_t bytes) {
    return copyAndWait("gpuMemcpyDtoD", dst, src, bytes, gpuMemcpyDeviceToDevice, blockingForHost);
}

gpuError_t unported::copy2D(void *dst, size_t dstPitch, const void *src, size_t srcPitch,
                            size_t width, size_t height, gpuMemcpyKind kind) {
    return ::copy2D("gpuMemcpy2D", {dst, dstPitch}, {src, srcPitch}, width, height, kind,
                    blockingForHost);
}

gpuError_t unported::copy3D(const gpuMemcpy3DParms *parms) {
    return ::copy3D("gpuMemcpy3D", parms, blockingForHost);
}

gpuError_t unported::writeVariable(const void *symbol, const void *src, size_t bytes, size_t offset,
                                   gpuMemcpyKind kind) {
    return copyVariable("gpuVariableWrite", {targetSide, symbol, offset, bytes}, src, kind,
                        blockingForHost);
}

gpuError_t unported::readVariable(void *dst, const void *symbol, size_t bytes, size_t offset,
                                  gpuMemcpyKind kind) {
    return copyVariable("gpuVariableRead", {sourceSide, symbol, offset, bytes}, dst, kind,
                        blockingForHost);
}

gpuError_t unported::fill(void *dst, int value, size_t bytes) {
    return fillRow("gpuMemset", dst, value, 1, bytes, blockingForHost);
}

gpuError_t unported::fillD16(void *dst, unsigned short value, size_t count) {
    return fillRow("gpuMemsetD16", dst, value, sizeof value, count, blockingForHost);
}

gpuError_t unported::fillD32(void *dst, unsigned value, size_t count) {
    return fillRow("gpuMemsetD32", dst, value, sizeof value, count, blockingForHost);
}

gpuError_t unported::fill2D(void *dst, size_t pitch, int value, size_t width, size_t height) {
    return fillPlane("gpuMemset2D", dst, pitch, value, width, height, blockingForHost);
}
