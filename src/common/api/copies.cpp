// gpuMemcpy, gpuMemset and their pitched forms. Each describes its work as a copy, and offers that
// to the fast path and then to the planner.
#include "api/boundary.hpp"
#include "api/copy_work.hpp"
#include "base/checked.hpp"
#include "base/os/pages.hpp"

using namespace gpuabi;

namespace {

// One side of a pitched copy, as the program has given it.
struct Corner {
    const void *address;
    size_t rowPitch;
    size_t layerPitch = 0;
};

void checkPitch(size_t width, size_t pitch) {
    if (width > pitch) {
        fail(gpuErrorInvalidPitchValue, "a row ends at byte ", width, ", past its pitch of ", pitch,
             ". Give widths and pitches in bytes.");
    }
}

bool isEmpty(const gpuExtent &extent) {
    return extent.width == 0 || extent.height == 0 || extent.depth == 0;
}

StridedCopy emptyCopy() {
    return StridedCopy(ContiguousCopy{});
}

StridedCopy pitchedCopy(const Corner &target, const Corner &source, const gpuExtent &extent) {
    // A pitch that would turn negative is far too large, and fails as that.
    const auto strideOf = [](size_t pitch) {
        return static_cast<ptrdiff_t>(std::min<size_t>(pitch, PTRDIFF_MAX));
    };
    StridedCopy copy(
        contiguousCopy(const_cast<void *>(target.address), source.address, extent.width));
    copy.addUnlessSingle({extent.height, {strideOf(target.rowPitch), strideOf(source.rowPitch)}});
    copy.addUnlessSingle(
        {extent.depth, {strideOf(target.layerPitch), strideOf(source.layerPitch)}});
    return copy;
}

StridedCopy planeOf(const Corner &target, const Corner &source, size_t width, size_t height) {
    const gpuExtent extent{width, height, 1};
    if (isEmpty(extent)) {
        return emptyCopy();
    }
    checkPitch(width, target.rowPitch);
    checkPitch(width, source.rowPitch);
    return pitchedCopy(target, source, extent);
}

Corner cornerOf(const gpuPitchedPtr &array, const gpuPos &position, const gpuExtent &extent) {
    checkNotNull(array.ptr, "an array's pointer");
    checkPitch(checkedAdd(position.x, extent.width), array.pitch);
    const bool usesLayers = extent.depth > 1 || position.z > 0;
    const size_t rows = checkedAdd(position.y, extent.height);
    if (usesLayers && rows > array.ysize) {
        fail(gpuErrorInvalidValue, "the box ends at row ", rows, " of a slice with ", array.ysize,
             ". Set ysize to the rows in a slice.");
    }
    const size_t layerPitch = usesLayers ? checkedMultiply(array.pitch, array.ysize) : 0;
    const size_t offset =
        checkedAdd(checkedMultiply(position.z, layerPitch),
                   checkedAdd(checkedMultiply(position.y, array.pitch), position.x));
    return {reinterpret_cast<void *>(checkedAdd(wordOf(array.ptr), offset)), array.pitch,
            layerPitch};
}

StridedCopy boxOf(const gpuMemcpy3DParms &parms) {
    if (parms.srcArray != nullptr || parms.dstArray != nullptr) {
        fail(gpuErrorNotSupported,
             "texture arrays are not offered. Zero the struct, and set srcPtr and dstPtr.");
    }
    if (isEmpty(parms.extent)) {
        return emptyCopy();
    }
    const Corner target = cornerOf(parms.dstPtr, parms.dstPos, parms.extent);
    return pitchedCopy(target, cornerOf(parms.srcPtr, parms.srcPos, parms.extent), parms.extent);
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

void checkKind(gpuMemcpyKind kind) {
    checkEnumerator(kind, gpuMemcpyHostToHost, gpuMemcpyDefault, "gpuMemcpyKind",
                    gpuErrorInvalidMemcpyDirection);
}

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

// `describe` checks the arguments and gives a ContiguousCopy or a StridedCopy.
template <class Describe>
gpuError_t callToCopy(const char *name, gpuMemcpyKind kind, Submission submission,
                      Describe describe) {
    return callInStream(name, submission, [&](Runtime &runtime, auto observers) {
        const auto copy = describe();
        checkKind(kind);
        const Stream stream(runtime.streams.resolve(submission.stream));
        if (copy.isEmpty()) [[unlikely]] {
            return;
        }
        const auto asWork = [&] { return StridedWork(runtime, stream, StridedCopy(copy), kind); };
        observers.around(asWork, [&] {
            if (!runtime.fastPath.copy(copy, stream, submission.blocks)) [[unlikely]] {
                copyOtherwise(runtime, StridedCopy(copy), kind, stream, submission.blocks);
            }
        });
        if (submission.blocks) {
            awaitBlockingCall(observers, stream);
        }
    });
}

gpuError_t copyAndWait(const char *name, void *dst, const void *src, size_t bytes,
                       gpuMemcpyKind kind) {
    return callToCopy(name, kind, blocking, [=] { return contiguousCopy(dst, src, bytes); });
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

gpuError_t fill(const char *name, void *dst, size_t pitch, int value, size_t width, size_t height,
                Submission submission) {
    return callInStream(name, submission, [&](Runtime &runtime, auto observers) {
        const StridedCopy plane = planeOf({dst, pitch}, {dst, pitch}, width, height);
        const Stream stream(runtime.streams.resolve(submission.stream));
        if (plane.isEmpty()) {
            return;
        }
        const auto asWork = [&] { return StridedWork(runtime, stream, Work::Kind::fill, plane); };
        observers.around(asWork, [&] {
            const PointerInfo target =
                runtime.planner.bounds().resolve(dst, targetSide, &stream.context());
            ResolvedCopy resolved{plane, {target, target}};
            runtime.planner.fill(resolved, static_cast<std::uint8_t>(value), stream);
        });
        if (submission.blocks) {
            awaitBlockingCall(observers, stream);
        }
    });
}

} // namespace

gpuError_t gpuMemcpy(void *dst, const void *src, size_t bytes, gpuMemcpyKind kind) {
    return copyAndWait(__func__, dst, src, bytes, kind);
}

gpuError_t gpuMemcpyAsync(void *dst, const void *src, size_t bytes, gpuMemcpyKind kind,
                          gpuStream_t stream) {
    return queueCopy(dst, src, bytes, kind, stream, __func__);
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
    return fill(__func__, dst, bytes, value, bytes, 1, blocking);
}

gpuError_t gpuMemsetAsync(void *dst, int value, size_t bytes, gpuStream_t stream) {
    return fill(__func__, dst, bytes, value, bytes, 1, stream);
}

gpuError_t gpuMemset2D(void *dst, size_t pitch, int value, size_t width, size_t height) {
    return fill(__func__, dst, pitch, value, width, height, blocking);
}

gpuError_t gpuMemset2DAsync(void *dst, size_t pitch, int value, size_t width, size_t height,
                            gpuStream_t stream) {
    return fill(__func__, dst, pitch, value, width, height, stream);
}
