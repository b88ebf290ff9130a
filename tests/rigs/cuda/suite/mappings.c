#include "mappings.h"

const CUmemAllocationProp onFirstGpu = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                        .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};

static void mapPiece(CUdeviceptr address, CUdevice device) {
    CUmemAllocationProp properties = onFirstGpu;
    CUmemGenericAllocationHandle memory = 0;
    properties.location.id = device;
    OK(cuMemCreate(&memory, pieceBytes, &properties, 0));
    OK(cuMemMap(address, pieceBytes, 0, memory, 0));
    OK(cuMemRelease(memory));
}

CUdeviceptr mapPiecesOf(CUdevice first, CUdevice second) {
    CUdeviceptr base = 0;
    OK(cuMemAddressReserve(&base, pairBytes, 0, 0, 0));
    mapPiece(base, first);
    mapPiece(base + pieceBytes, second);
    return base;
}

CUdeviceptr mapPair(void) {
    const CUdeviceptr base = mapPiecesOf(0, 0);
    OK(setAccess(base, pairBytes, 0, CU_MEM_ACCESS_FLAGS_PROT_READWRITE));
    return base;
}

void unmapPair(CUdeviceptr base) {
    OK(cuMemUnmap(base, pairBytes));
    OK(cuMemAddressFree(base, pairBytes));
}

CUresult setAccess(CUdeviceptr address, size_t bytes, CUdevice device, int flags) {
    const CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, device}, flags};
    return cuMemSetAccess(address, bytes, &access, 1);
}
