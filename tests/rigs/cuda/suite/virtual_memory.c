/* Addresses and physical memory that are obtained apart. */
#include "mappings.h"

static unsigned char byteAt(CUdeviceptr address) {
    unsigned char byte = 0;
    OK(cuMemcpyDtoH_v2(&byte, address, 1));
    return byte;
}

static void sizesAreMultiplesOfTheGranularity(void **state) {
    (void)state;
    int isSupported = 0;
    size_t granularity = 0;
    CUmemGenericAllocationHandle memory = 0;
    OK(cuDeviceGetAttribute(&isSupported, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
                            0));
    assert_true(isSupported);
    OK(cuMemGetAllocationGranularity(&granularity, &onFirstGpu, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    assert_int_equal(granularity, pieceBytes);
    GIVES(CUDA_ERROR_INVALID_VALUE, cuMemCreate(&memory, pieceBytes / 2, &onFirstGpu, 0));
}

static void aliasesShowTheSameBytes(void **state) {
    (void)state;
    CUdeviceptr base = 0;
    CUmemGenericAllocationHandle memory = 0;
    OK(cuMemAddressReserve(&base, pairBytes, 0, 0, 0));
    OK(cuMemCreate(&memory, pieceBytes, &onFirstGpu, 0));
    OK(cuMemMap(base, pieceBytes, 0, memory, 0));
    OK(cuMemMap(base + pieceBytes, pieceBytes, 0, memory, 0));
    OK(cuMemRelease(memory));
    OK(setAccess(base, pairBytes, 0, CU_MEM_ACCESS_FLAGS_PROT_READWRITE));
    fillAndWait(base, 9, the.stream);
    OK(cuMemUnmap(base, pieceBytes));
    assert_int_equal(byteAt(base + pieceBytes), 9);
    OK(cuMemUnmap(base + pieceBytes, pieceBytes));
    OK(cuMemAddressFree(base, pairBytes));
}

static void workSpansAdjacentPieces(void **state) {
    (void)state;
    const CUdeviceptr base = mapPair();
    const CUdeviceptr start = base + pieceBytes - 100;
    fillAndWait(start, 4, the.stream);
    for (size_t i = 0; i < 200; ++i) {
        the.pinned[i] = (unsigned char)i;
    }
    OK(cuMemcpyHtoDAsync_v2(start, the.pinned, 200, the.stream));
    OK(cuMemcpyAsync(the.buffer, start, bufferBytes, the.stream));
    OK(cuStreamSynchronize(the.stream));
    assert_int_equal(byteAt(base + pieceBytes), 100);
    assert_memory_equal(download(the.buffer), the.pinned, 200);
    assert_true(isAll(pageable + 200, bufferBytes - 200, 4));
    unmapPair(base);
}

static void theRangeIsTheReservationAndThereIsNoContext(void **state) {
    (void)state;
    const CUdeviceptr base = mapPair();
    const CUdeviceptr address = base + pieceBytes + 1;
    CUcontext context = the.context;
    unsigned type = 0;
    CUdeviceptr start = 0;
    size_t size = 0;
    int attributes[] = {CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *values[] = {&context, &type, &start, &size};
    OK(cuPointerGetAttributes(COUNT_OF(attributes), attributes, values, address));
    assert_null(context);
    assert_int_equal(type, CU_MEMORYTYPE_DEVICE);
    assert_int_equal(start, base);
    assert_int_equal(size, pairBytes);
    OK(cuMemGetAddressRange_v2(&start, &size, address));
    assert_int_equal(start, base + pieceBytes);
    assert_int_equal(size, pieceBytes);
    unmapPair(base);
}

static void whatIsMappedStaysWhole(void **state) {
    (void)state;
    const CUdeviceptr base = mapPair();
    CUmemGenericAllocationHandle memory = 0;
    OK(cuMemCreate(&memory, pieceBytes, &onFirstGpu, 0));
    GIVES(CUDA_ERROR_INVALID_VALUE, cuMemMap(base, pieceBytes, 0, memory, 0));
    GIVES(CUDA_ERROR_INVALID_VALUE, cuMemUnmap(base, pieceBytes / 2));
    GIVES(CUDA_ERROR_INVALID_VALUE, cuMemAddressFree(base, pairBytes));
    OK(cuMemRelease(memory));
    unmapPair(base);
}

static void mappingsNeedNoContextAndSurviveAReset(void **state) {
    (void)state;
    OK(cuCtxSetCurrent(NULL));
    const CUdeviceptr base = mapPair();
    OK(cuCtxSetCurrent(the.context));
    fillAndWait(base, 6, the.stream);
    OK(cuDevicePrimaryCtxReset_v2(0));
    the.stream = NULL;
    OK(cuDevicePrimaryCtxRetain(&the.context, 0));
    OK(cuCtxSetCurrent(the.context));
    assert_int_equal(byteAt(base), 6);
    OK(cuDevicePrimaryCtxRelease_v2(0));
    unmapPair(base);
}

static void physicalMemoryKnowsItsProperties(void **state) {
    (void)state;
    CUmemGenericAllocationHandle memory = 0;
    CUmemAllocationProp properties = {0};
    OK(cuMemCreate(&memory, pieceBytes, &onFirstGpu, 0));
    OK(cuMemGetAllocationPropertiesFromHandle(&properties, memory));
    assert_int_equal(properties.type, onFirstGpu.type);
    assert_memory_equal(&properties.location, &onFirstGpu.location, sizeof properties.location);
    OK(cuMemRelease(memory));
}

static const struct CMUnitTest cases[] = {
    CASE(sizesAreMultiplesOfTheGranularity),
    CASE(aliasesShowTheSameBytes),
    CASE(workSpansAdjacentPieces),
    CASE(theRangeIsTheReservationAndThereIsNoContext),
    CASE(whatIsMappedStaysWhole),
    CASE(mappingsNeedNoContextAndSurviveAReset),
    CASE(physicalMemoryKnowsItsProperties),
};

const Cases virtualMemoryCases = {cases, COUNT_OF(cases)};
