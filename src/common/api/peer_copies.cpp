// gpuMemcpyPeer and its kin, which also name the device or the context of each side.
#include "api/boundary.hpp"
#include "api/copy_work.hpp"
#include "api/peers.hpp"
#include "api/pitched.hpp"
#include "api/unported.hpp"

using namespace gpuabi;

namespace {

// Device memory says where it is, so a name that disagrees is a bug in the program.
PointerInfo resolveOn(Runtime &runtime, const void *address, const Device &device, Context *near,
                      Side side) {
    const PointerInfo info = runtime.planner.bounds().resolve(address, side, near);
    if (info.isPageable()) {
        fail(gpuErrorInvalidValue, "the ", nameOf(side), " ", address,
             " is not live memory of device ", device.id, ". Use gpuMemcpy for pageable memory.");
    }
    const Device &actual = *info.context->device;
    // Other libraries know nothing of the parts of a split GPU.
    const bool fits = info.allocation ? &actual == &device : actual.isSameGpu(device);
    // Another process's memory, and a range of mappings, may fairly be called either device's.
    const bool eitherWay = info.isMapped() || (info.allocation && info.allocation->shape.imported);
    if (info.type == gpuMemoryTypeDevice && !fits && !eitherWay) {
        fail(gpuErrorInvalidValue, "the ", nameOf(side), " ", address, " is on device ", actual.id,
             ", not on device ", device.id, ". Check the order of the arguments.");
    }
    return info;
}

// This is out of line and takes the stream by value, so that the fast path keeps that in registers.
[[gnu::noinline]] void planPeerCopy(Runtime &runtime, const StridedCopy &copy, const Device &to,
                                    const Device &from, Stream stream) {
    Context *near = &stream.context();
    ResolvedCopy resolved{copy,
                          {resolveOn(runtime, copy.address[targetSide], to, near, targetSide),
                           resolveOn(runtime, copy.address[sourceSide], from, near, sourceSide)}};
    runtime.planner.copy(resolved, stream);
}

// This is flattened, so that the fast path is one run of code.
template <class Peer>
[[gnu::flatten, gnu::hot]] gpuError_t copyAsync(const char *name, void *dst, Peer dstPeer,
                                                const void *src, Peer srcPeer, size_t bytes,
                                                gpuStream_t handle) {
    return callInStream(name, handle, [&](Runtime &runtime, auto observers) {
        const Device &to = named(runtime, dstPeer).device;
        const Device &from = named(runtime, srcPeer).device;
        const Stream stream(runtime.streams.resolve(handle));
        const ContiguousCopy row = contiguousCopy(dst, src, bytes);
        if (row.isEmpty()) [[unlikely]] {
            return;
        }
        const auto asWork = [&] {
            return StridedWork(runtime, stream, Work::Kind::copy, StridedCopy(row));
        };
        observers.around(asWork, [&] {
            if (!runtime.fastPath.copyBetweenPeers(row, {&to, &from}, stream)) [[unlikely]] {
                planPeerCopy(runtime, StridedCopy(row), to, from, stream);
            }
        });
    });
}

template <class Peer>
void copyPeerAndWait(Runtime &runtime, auto observers, const StridedCopy &copy, Peer dstPeer,
                     Peer srcPeer, Submission submission) {
    const Named to = named(runtime, dstPeer);
    const Named from = named(runtime, srcPeer);
    if (copy.isEmpty()) {
        return;
    }
    const auto [dst, src] = copy.address;
    if (!waitsFor(runtime, submission, dst, src)) {
        // The planner orders a copy in the null stream with the null streams of both sides.
        const Stream stream(runtime.streams.resolve(nullptr));
        observers.around([&] { return StridedWork(runtime, stream, Work::Kind::copy, copy); },
                         [&] { planPeerCopy(runtime, copy, to.device, from.device, stream); });
        return;
    }
    observers.tell(&Observer::naming, dst);
    observers.tell(&Observer::naming, src);
    ResolvedCopy resolved{copy,
                          {resolveOn(runtime, dst, to.device, nullptr, targetSide),
                           resolveOn(runtime, src, from.device, nullptr, sourceSide)}};
    resolved.blocks = true;
    const Stream stream(StreamTable::legacyOf(*resolved.at[targetSide].context));
    // As in CUDA, it also follows the null streams of the contexts that it names, and of the
    // current one. A context that is closed has no work.
    const std::array followed{runtime.contexts.find(from.handle), runtime.contexts.find(to.handle),
                              runtime.contexts.find(runtime.current.handle())};
    const auto describe = [&] {
        StridedWork work(runtime, stream, Work::Kind::copy, resolved.copy);
        work.alsoFollows = followed;
        return work;
    };
    observers.around(describe, [&] {
        runtime.crossSync.awaitNullStreams(followed, stream);
        runtime.planner.copy(resolved, stream);
    });
    awaitBlockingCall(observers, stream);
}

template <class Peer>
gpuError_t copy(const char *name, void *dst, Peer dstPeer, const void *src, Peer srcPeer,
                size_t bytes, Submission submission = blocking) {
    return call(name, [&](Runtime &runtime, auto observers) {
        copyPeerAndWait(runtime, observers, StridedCopy(contiguousCopy(dst, src, bytes)), dstPeer,
                        srcPeer, submission);
    });
}

gpuError_t copyBox(const gpuMemcpy3DPeerParms *parms, Submission submission) {
    return call("gpuMemcpy3DPeer", [&](Runtime &runtime, auto observers) {
        const gpuMemcpy3DPeerParms &box = required(parms, "parms");
        copyPeerAndWait(runtime, observers, boxOf(box), box.dstDevice, box.srcDevice, submission);
    });
}

} // namespace

gpuError_t gpuMemcpyPeer(void *dst, int dstDevice, const void *src, int srcDevice, size_t bytes) {
    return copy(__func__, dst, dstDevice, src, srcDevice, bytes);
}

gpuError_t gpuCtxMemcpyPeer(void *dst, gpuCtx_t dstCtx, const void *src, gpuCtx_t srcCtx,
                            size_t bytes) {
    return copy(__func__, dst, dstCtx, src, srcCtx, bytes);
}

gpuError_t gpuMemcpyPeerAsync(void *dst, int dstDevice, const void *src, int srcDevice,
                              size_t bytes, gpuStream_t stream) {
    return copyAsync(__func__, dst, dstDevice, src, srcDevice, bytes, stream);
}

gpuError_t gpuCtxMemcpyPeerAsync(void *dst, gpuCtx_t dstCtx, const void *src, gpuCtx_t srcCtx,
                                 size_t bytes, gpuStream_t stream) {
    return copyAsync(__func__, dst, dstCtx, src, srcCtx, bytes, stream);
}

gpuError_t gpuMemcpy3DPeer(const gpuMemcpy3DPeerParms *parms) {
    return copyBox(parms, blocking);
}

gpuError_t gpuMemcpy3DPeerAsync(const gpuMemcpy3DPeerParms *parms, gpuStream_t stream) {
    return callInStream(__func__, stream, [&](Runtime &runtime, auto observers) {
        const StridedCopy box = boxOf(required(parms, "parms"));
        const Device &to = runtime.devices.at(parms->dstDevice);
        const Device &from = runtime.devices.at(parms->srcDevice);
        const Stream liveStream(runtime.streams.resolve(stream));
        if (!box.isEmpty()) {
            observers.around(
                [&] { return StridedWork(runtime, liveStream, Work::Kind::copy, box); },
                [&] { planPeerCopy(runtime, box, to, from, liveStream); });
        }
    });
}

gpuError_t unported::copyPeer(void *dst, int dstDevice, const void *src, int srcDevice,
                              size_t bytes) {
    return ::copy("gpuMemcpyPeer", dst, dstDevice, src, srcDevice, bytes, blockingForHost);
}

gpuError_t unported::copyCtxPeer(void *dst, gpuCtx_t dstCtx, const void *src, gpuCtx_t srcCtx,
                                 size_t bytes) {
    return ::copy("gpuCtxMemcpyPeer", dst, dstCtx, src, srcCtx, bytes, blockingForHost);
}

gpuError_t unported::copy3DPeer(const gpuMemcpy3DPeerParms *parms) {
    return copyBox(parms, blockingForHost);
}
