#include "mapping.h"

#include "machine.h"
#include "scope.h"

bool hasVirtualMemory(int device) {
    return !runsOnHip(device, 5);
}

gpuMemAllocationProp memoryOn(int device) {
    return (gpuMemAllocationProp){.type = gpuMemAllocationTypePinned,
                                  .location = {gpuMemLocationTypeDevice, device}};
}

gpuMemAccessDesc accessFor(int device, gpuMemAccessFlags flags) {
    return (gpuMemAccessDesc){{gpuMemLocationTypeDevice, device}, flags};
}

size_t pieceBytes(int device) {
    const gpuMemAllocationProp properties = memoryOn(device);
    size_t bytes = 0;
    OK(gpuMemGetAllocationGranularity(&bytes, &properties, gpuMemAllocationGranularityMinimum));
    return bytes;
}

typedef struct Span {
    void *at;
    size_t bytes;
} Span;

static void deferOnSpan(void (*cleanUp)(void *), void *at, size_t bytes) {
    Span *span = scopedAlloc(sizeof *span);
    *span = (Span){at, bytes};
    defer(cleanUp, span);
}

static void freeRange(void *argument) {
    const Span *span = argument;
    OK(gpuMemAddressFree(span->at, span->bytes));
}

static void unmap(void *argument) {
    const Span *span = argument;
    OK(gpuMemUnmap(span->at, span->bytes));
}

static void releasePiece(void *piece) {
    OK(gpuMemRelease(piece));
}

unsigned char *newRange(int device, size_t pieces) {
    const size_t bytes = pieces * pieceBytes(device);
    gpuCtx_t previous = visitDevice(device);
    void *range = NULL;
    OK(gpuMemAddressReserve(&range, bytes, 0, NULL, 0));
    deferOnSpan(freeRange, range, bytes);
    leaveDevice(previous);
    return range;
}

gpuMemGenericAllocationHandle_t newPiece(int device) {
    const gpuMemAllocationProp properties = memoryOn(device);
    gpuMemGenericAllocationHandle_t piece = NULL;
    OK(gpuMemCreate(&piece, pieceBytes(device), &properties, 0));
    defer(releasePiece, piece);
    return piece;
}

void mapPiece(void *at, gpuMemGenericAllocationHandle_t piece, int device) {
    OK(gpuMemMap(at, pieceBytes(device), 0, piece, 0));
    deferOnSpan(unmap, at, pieceBytes(device));
}

void setAccess(void *at, size_t bytes, int device, gpuMemAccessFlags flags) {
    const gpuMemAccessDesc access = accessFor(device, flags);
    OK(gpuMemSetAccess(at, bytes, &access, 1));
}

void mapUsablePiece(void *at, int device) {
    mapPiece(at, newPiece(device), device);
    setAccess(at, pieceBytes(device), device, gpuMemAccessFlagsProtReadWrite);
}

Buffer newVirtualBuffer(int device) {
    unsigned char *at = newRange(device, 1);
    mapUsablePiece(at, device);
    return bufferOver(at, DeviceMemory, device, pieceBytes(device));
}
