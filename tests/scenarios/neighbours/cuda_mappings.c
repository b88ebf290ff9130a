/* Virtual memory that a neighbour has mapped through NVIDIA's driver, as PyTorch does. */
#include "foreign_copies.h"
#include "vendor.h"

enum { PieceCount = 2 };

static void unmapAndFree(void *range) {
    const size_t unit = pieceBytes(0);
    CU(cuMemUnmap, (CUdeviceptr)range, PieceCount * unit);
    CU(cuMemAddressFree, (CUdeviceptr)range, (PieceCount + 1) * unit);
}

/* Pieces that only the first GPU may use, and then a gap. */
static Buffer foreignPieces(void) {
    const size_t unit = pieceBytes(0);
    const CUmemLocation firstGpu = {gpuMemLocationTypeDevice, 0};
    const CUmemAllocationProp properties = {.type = gpuMemAllocationTypePinned,
                                            .location = firstGpu};
    const CUmemAccessDesc access = {firstGpu, gpuMemAccessFlagsProtReadWrite};
    CUdeviceptr range = 0;
    vendorSetDevice(0);
    CU(cuMemAddressReserve, &range, (PieceCount + 1) * unit, 0, 0, 0);
    for (size_t i = 0; i < PieceCount; ++i) {
        CUmemGenericAllocationHandle piece = 0;
        CU(cuMemCreate, &piece, unit, &properties, 0);
        CU(cuMemMap, range + i * unit, unit, 0, piece, 0);
        CU(cuMemRelease, piece);
    }
    defer(unmapAndFree, (void *)range);
    CU(cuMemSetAccess, range, PieceCount * unit, &access, 1);
    return bufferOver((void *)range, DeviceMemory, 0, PieceCount * unit);
}

TEST(we_copy_between_every_device_and_a_neighbours_pieces) {
    const Buffer foreign = foreignPieces();
    enablePeer(1, 0); /* The driver does not apply it to such memory. */
    checkCopiesWithEveryDevice(foreign);
}

TEST(a_neighbours_pieces_are_not_overrun_unmapped_or_shared) {
    const Buffer foreign = foreignPieces();
    const Buffer ours = newBuffer(DeviceMemory, 0, foreign.bytes);
    gpuIpcMemHandle_t handle;
    FAILS(gpuErrorInvalidValue, gpuMemcpyDtoD(foreign.at + 1, ours.at, ours.bytes));
    FAILS(gpuErrorInvalidValue, gpuMemset(foreign.at + 1, 0, foreign.bytes));
    const ptrdiff_t strides[] = {8, 64};
    const size_t rows = 4096;
    FAILS(gpuErrorInvalidValue, gpuCopyStridedAsync(foreign.at + foreign.bytes - KiB, &strides[1],
                                                    ours.at, &strides[0], &rows, 1, 8, NULL));
    FAILS(gpuErrorInvalidValue, gpuMemUnmap(foreign.at, foreign.bytes));
    FAILS(gpuErrorInvalidValue, gpuIpcGetMemHandle(&handle, foreign.at));
    CHECK_BUFFER(foreign);
}

TEST(a_plan_copies_from_each_of_a_neighbours_pieces) {
    const Buffer foreign = foreignPieces();
    Box boxes[PieceCount];
    for (size_t i = 0; i < PieceCount; ++i) {
        boxes[i] = rowsOf(newBuffer(DeviceMemory, 0, KiB), 8, foreign, 64, 8, 100);
        boxes[i].source.offset = (PieceCount - 1 - i) * pieceBytes(0);
    }
    checkLaunch(planOf(boxes, PieceCount), boxes, PieceCount, newStream(0));
}
