// The many spellings of a copy or a fill.
#include "driver/call.h"
#include "driver/captures.h"
#include "driver/contexts.h"
#include "driver/graphs.h"
#include "driver/streams.h"
#include "driver/transfers.h"

#include <climits>

using namespace rig;
using namespace rig::cuda;

namespace {

constexpr std::size_t maxPitch = INT_MAX;

Side onHost(const void *pointer) {
    return {CU_MEMORYTYPE_HOST, {reinterpret_cast<Address>(pointer)}};
}

Side onDevice(CUdeviceptr address) {
    return {CU_MEMORYTYPE_DEVICE, {address}};
}

Side anywhere(CUdeviceptr address) {
    return {CU_MEMORYTYPE_UNIFIED, {address}};
}

bool fits(std::size_t offset, std::size_t length, std::size_t room) {
    return offset <= room && length <= room - offset;
}

Side pitched(const CopySide3D &side, Extent extent) {
    require(side.memoryType == CU_MEMORYTYPE_HOST || side.memoryType == CU_MEMORYTYPE_DEVICE ||
            side.memoryType == CU_MEMORYTYPE_UNIFIED);
    require(side.levelOfDetail == 0 && side.reserved == nullptr);
    require(side.pitch <= maxPitch && fits(side.xInBytes, extent.width, side.pitch));
    require(extent.depth <= 1 || fits(side.y, extent.height, side.height));
    const Address start =
        side.memoryType == CU_MEMORYTYPE_HOST ? reinterpret_cast<Address>(side.host) : side.device;
    const std::size_t slicePitch = side.pitch * side.height;
    const Address first = start + side.xInBytes + side.y * side.pitch + side.z * slicePitch;
    return {side.memoryType, {first, side.pitch, slicePitch}};
}

CopySide3D asOneSlice(const CopySide2D &side) {
    CopySide3D slice{};
    slice.xInBytes = side.xInBytes;
    slice.y = side.y;
    slice.memoryType = side.memoryType;
    slice.host = side.host;
    slice.device = side.device;
    slice.pitch = side.pitch;
    return slice;
}

void submitPitched(CUstream handle, const CopySide3D &dst, const CopySide3D &src, Extent extent) {
    const StreamPtr stream = namedStream(handle);
    if (!extent.isEmpty()) {
        submitCopy(*stream, pitched(dst, extent), pitched(src, extent), extent);
    }
}

CUresult copyAsync(const char *name, Side dst, Side src, std::size_t bytes, CUstream stream) {
    return serve(name, [&] { submitCopy(*namedStream(stream), dst, src, {bytes}); });
}

// As on the real driver, a small pageable upload may still be on its way when this returns.
CUresult copyBlocking(const char *name, Side dst, Side src, std::size_t bytes) {
    return serve(name, [&] {
        const StreamPtr stream = namedStream(CU_STREAM_LEGACY);
        forbidImplicitCapture(*stream);
        waitFor(workAhead(*stream));
        waitFor({submitCopy(*stream, dst, src, {bytes})});
    });
}

// Virtual memory has no context, so any will do whose GPU has access.
Side inContext(const Context &context, CUdeviceptr address) {
    const AllocationPtr allocation = machine().memory.find(address);
    misuseUnless(!allocation || allocation->kind != MemoryKind::Device ||
                     allocation->origin == Origin::Mapped || ownerOf(*allocation) == context.handle,
                 CUDA_ERROR_INVALID_VALUE, "the memory is not of the context named beside it");
    return {CU_MEMORYTYPE_DEVICE, {address}, context.gpu};
}

// The width counts elements, and each row must be aligned for them.
void submitElements(Stream &stream, Region dst, std::span<const std::byte> element,
                    std::size_t width, std::size_t height) {
    require(dst.address % element.size() == 0 && width <= SIZE_MAX / element.size());
    const Extent extent{width * element.size(), height};
    require(height <= 1 || (extent.width <= dst.rowPitch && dst.rowPitch % element.size() == 0));
    submitFill(stream, dst, extent, element);
}

template <typename Element>
CUresult fillAsync(const char *name, Region dst, Element value, std::size_t width,
                   std::size_t height, CUstream handle) {
    return serve(name, [&] {
        submitElements(*namedStream(handle), dst, std::as_bytes(std::span(&value, 1)), width,
                       height);
    });
}

Node copyNode(const CUDA_MEMCPY3D *copy, CUcontext context) {
    require(copy != nullptr);
    const Extent extent{copy->widthInBytes, copy->height, copy->depth};
    Node node = nodeOf(namedContext(context), [&](Stream &stream) {
        submitCopy(stream, pitched(copy->dst, extent), pitched(copy->src, extent), extent);
    });
    node.hasGaps = extent.bytes() > extent.width;
    return node;
}

Node fillNode(const CUDA_MEMSET_NODE_PARAMS *fill, CUcontext context) {
    require(fill != nullptr &&
            (fill->elementSize == 1 || fill->elementSize == 2 || fill->elementSize == 4));
    Node node = nodeOf(namedContext(context), [&](Stream &stream) {
        submitElements(stream, {fill->dst, fill->pitch},
                       std::as_bytes(std::span(&fill->value, 1)).first(fill->elementSize),
                       fill->width, fill->height);
    });
    node.hasGaps = fill->height > 1;
    return node;
}

} // namespace

CUresult cuMemcpyHtoD_v2(CUdeviceptr dst, const void *src, size_t bytes) {
    return copyBlocking(__func__, onDevice(dst), onHost(src), bytes);
}

CUresult cuMemcpyDtoH_v2(void *dst, CUdeviceptr src, size_t bytes) {
    return copyBlocking(__func__, onHost(dst), onDevice(src), bytes);
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t bytes, CUstream stream) {
    return copyAsync(__func__, anywhere(dst), anywhere(src), bytes, stream);
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr dst, const void *src, size_t bytes, CUstream stream) {
    return copyAsync(__func__, onDevice(dst), onHost(src), bytes, stream);
}

CUresult cuMemcpyDtoHAsync_v2(void *dst, CUdeviceptr src, size_t bytes, CUstream stream) {
    return copyAsync(__func__, onHost(dst), onDevice(src), bytes, stream);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr dst, CUdeviceptr src, size_t bytes, CUstream stream) {
    return copyAsync(__func__, onDevice(dst), onDevice(src), bytes, stream);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr dst, CUcontext dstHandle, CUdeviceptr src,
                           CUcontext srcHandle, size_t bytes, CUstream handle) {
    return serve(__func__, [&] {
        const ContextPtr dstContext = namedContext(dstHandle);
        const ContextPtr srcContext = namedContext(srcHandle);
        requireSound(dstContext->gpu);
        requireSound(srcContext->gpu);
        const Side to = inContext(*dstContext, dst);
        const Side from = inContext(*srcContext, src);
        const StreamPtr stream = namedStream(handle);
        forbidCapturing(*stream);
        submitCopy(*stream, to, from, {bytes});
    });
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy, CUstream stream) {
    return serve(__func__, [&] {
        require(copy != nullptr);
        submitPitched(stream, asOneSlice(copy->dst), asOneSlice(copy->src),
                      {copy->widthInBytes, copy->height});
    });
}

CUresult cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D *copy, CUstream stream) {
    return serve(__func__, [&] {
        require(copy != nullptr);
        submitPitched(stream, copy->dst, copy->src,
                      {copy->widthInBytes, copy->height, copy->depth});
    });
}

CUresult cuMemsetD8Async(CUdeviceptr dst, unsigned char value, size_t count, CUstream stream) {
    return fillAsync(__func__, {dst}, value, count, 1, stream);
}

CUresult cuMemsetD16Async(CUdeviceptr dst, unsigned short value, size_t count, CUstream stream) {
    return fillAsync(__func__, {dst}, value, count, 1, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr dst, unsigned value, size_t count, CUstream stream) {
    return fillAsync(__func__, {dst}, value, count, 1, stream);
}

CUresult cuMemsetD2D8Async(CUdeviceptr dst, size_t pitch, unsigned char value, size_t width,
                           size_t height, CUstream stream) {
    return fillAsync(__func__, {dst, pitch}, value, width, height, stream);
}

CUresult cuMemsetD2D16Async(CUdeviceptr dst, size_t pitch, unsigned short value, size_t width,
                            size_t height, CUstream stream) {
    return fillAsync(__func__, {dst, pitch}, value, width, height, stream);
}

CUresult cuMemsetD2D32Async(CUdeviceptr dst, size_t pitch, unsigned value, size_t width,
                            size_t height, CUstream stream) {
    return fillAsync(__func__, {dst, pitch}, value, width, height, stream);
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                              size_t count, const CUDA_MEMCPY3D *parameters, CUcontext context) {
    return serve(__func__, [&] {
        output(node) = addNode(graph, {dependencies, count}, copyNode(parameters, context));
    });
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec exec, CUgraphNode node,
                                        const CUDA_MEMCPY3D *parameters, CUcontext context) {
    return serve(__func__, [&] { setNodeIn(exec, node, copyNode(parameters, context)); });
}

CUresult cuGraphAddMemsetNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                              size_t count, const CUDA_MEMSET_NODE_PARAMS *parameters,
                              CUcontext context) {
    return serve(__func__, [&] {
        output(node) = addNode(graph, {dependencies, count}, fillNode(parameters, context));
    });
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec exec, CUgraphNode node,
                                        const CUDA_MEMSET_NODE_PARAMS *parameters,
                                        CUcontext context) {
    return serve(__func__, [&] { setNodeIn(exec, node, fillNode(parameters, context)); });
}
