/* Copies and fills within one context. */
#include "harness.h"

#include <string.h>

static void number(unsigned char *bytes) {
    for (size_t i = 0; i < bufferBytes; ++i) {
        bytes[i] = (unsigned char)(1 + i % 251);
    }
}

static void pinnedCopiesAreQueuedInOrder(void **state) {
    (void)state;
    number(the.pinned);
    hold(the.stream);
    OK(cuMemcpyHtoDAsync_v2(the.buffer, the.pinned, bufferBytes, the.stream));
    OK(cuMemcpyDtoDAsync_v2(the.otherBuffer, the.buffer, bufferBytes, the.stream));
    OK(cuMemcpyAsync((CUdeviceptr)the.pinned, the.otherBuffer + 1, 1, the.stream));
    assert_int_equal(the.pinned[0], 1);
    letGo();
    OK(cuStreamSynchronize(the.stream));
    assert_int_equal(the.pinned[0], 2);
    assert_memory_equal(download(the.otherBuffer) + 1, the.pinned + 1, bufferBytes - 1);
}

static void aSmallPageableUploadIsReadAtOnceAndDoesNotWait(void **state) {
    (void)state;
    memset(pageable, 5, 4096);
    hold(the.stream);
    OK(cuMemcpyHtoDAsync_v2(the.buffer, pageable, 4096, the.stream));
    memset(pageable, 6, 4096);
    letGo();
    OK(cuStreamSynchronize(the.stream));
    assert_true(isAll(download(the.buffer), 4096, 5));
}

static void aLargePageableUploadWaits(void **state) {
    (void)state;
    static unsigned char large[64 << 20];
    CUdeviceptr address = 0;
    OK(cuMemAlloc_v2(&address, sizeof large));
    delay(the.stream);
    OK(cuMemcpyHtoDAsync_v2(address, large, sizeof large, the.stream));
    assert_true(delayHasEnded());
}

static void aPageableDownloadHasArrivedOnReturn(void **state) {
    (void)state;
    delay(the.stream);
    OK(cuMemsetD8Async(the.buffer, 9, 4096, the.stream));
    OK(cuMemcpyDtoHAsync_v2(pageable, the.buffer, 4096, the.stream));
    assert_true(isAll(pageable, 4096, 9));
}

static void aCopyBetweenPinnedBuffersWaits(void **state) {
    (void)state;
    const CUdeviceptr pinned = (CUdeviceptr)the.pinned;
    delay(the.stream);
    OK(cuMemcpyAsync(pinned, pinned + bufferBytes / 2, bufferBytes / 2, the.stream));
    assert_true(delayHasEnded());
}

static void aRangeMustStayInItsAllocation(void **state) {
    (void)state;
    GIVES(CUDA_ERROR_INVALID_VALUE,
          cuMemcpyDtoDAsync_v2(the.buffer + 1, the.otherBuffer, bufferBytes, the.stream));
    GIVES(CUDA_ERROR_INVALID_VALUE, cuMemsetD8Async(the.buffer + 1, 1, bufferBytes, the.stream));
    OK(cuMemcpyDtoDAsync_v2(the.buffer, the.otherBuffer, 0, the.stream));
}

static void aRangeThatOutrunsItsRegistrationIsRefused(void **state) {
    (void)state;
    OK(cuMemHostRegister_v2(pageable, bufferBytes / 2, 0));
    GIVES(CUDA_ERROR_INVALID_VALUE,
          cuMemcpyHtoDAsync_v2(the.buffer, pageable, bufferBytes, the.stream));
    GIVES(CUDA_ERROR_INVALID_VALUE,
          cuMemcpyAsync((CUdeviceptr)pageable, the.buffer, bufferBytes, the.stream));
}

static void aRangeThatRunsIntoARegistrationIsPageable(void **state) {
    (void)state;
    OK(cuMemHostRegister_v2(pageable + bufferBytes / 2, bufferBytes / 2, 0));
    fillAndWait(the.buffer, 3, the.stream);
    assert_true(holdsOnly(the.buffer, 3));
}

static size_t countWritten(const unsigned char *bytes) {
    size_t count = 0;
    for (size_t i = 0; i < bufferBytes; ++i) {
        count += bytes[i] != 0;
    }
    return count;
}

static void aPitchedFillLeavesTheGaps(void **state) {
    (void)state;
    OK(cuMemsetD2D8Async(the.buffer, 100, 4, 10, 3, the.stream));
    OK(cuStreamSynchronize(the.stream));
    const unsigned char *bytes = download(the.buffer);
    assert_true(isAll(bytes + 200, 10, 4));
    assert_int_equal(countWritten(bytes), 30);
}

static void aPitchedCopyHeedsOffsetsAndPitches(void **state) {
    (void)state;
    number(the.pinned);
    CUDA_MEMCPY2D copy = {
        .src = {.xInBytes = 1,
                .y = 2,
                .memoryType = CU_MEMORYTYPE_HOST,
                .host = the.pinned,
                .pitch = 50},
        .dst = {.xInBytes = 3,
                .y = 4,
                .memoryType = CU_MEMORYTYPE_DEVICE,
                .device = the.buffer,
                .pitch = 64},
        .widthInBytes = 10,
        .height = 5,
    };
    OK(cuMemcpy2DAsync_v2(&copy, the.stream));
    OK(cuStreamSynchronize(the.stream));
    const unsigned char *bytes = download(the.buffer);
    for (size_t y = 0; y < copy.height; ++y) {
        assert_memory_equal(bytes + 3 + (4 + y) * 64, the.pinned + 1 + (2 + y) * 50, 10);
    }
    assert_int_equal(countWritten(bytes), 50);

    copy.widthInBytes = 51;
    GIVES(CUDA_ERROR_INVALID_VALUE, cuMemcpy2DAsync_v2(&copy, the.stream));
}

static void aBoxCopyHeedsSlices(void **state) {
    (void)state;
    number(the.pinned);
    const CUDA_MEMCPY3D copy = {
        .src = {.z = 1,
                .memoryType = CU_MEMORYTYPE_UNIFIED,
                .device = (CUdeviceptr)the.pinned,
                .pitch = 16,
                .height = 4},
        .dst = {.y = 1,
                .memoryType = CU_MEMORYTYPE_UNIFIED,
                .device = the.buffer,
                .pitch = 32,
                .height = 8},
        .widthInBytes = 5,
        .height = 3,
        .depth = 2,
    };
    OK(cuMemcpy3DAsync_v2(&copy, the.stream));
    OK(cuStreamSynchronize(the.stream));
    const unsigned char *bytes = download(the.buffer);
    for (size_t z = 0; z < copy.depth; ++z) {
        for (size_t y = 0; y < copy.height; ++y) {
            assert_memory_equal(bytes + (1 + y + z * 8) * 32, the.pinned + (y + (1 + z) * 4) * 16,
                                5);
        }
    }
    assert_int_equal(countWritten(bytes), 30);
}

static void aWideFillCountsAlignedElements(void **state) {
    (void)state;
    OK(cuMemsetD16Async(the.buffer, 0x0201, 2, the.stream));
    OK(cuMemsetD32Async(the.buffer + 4, 0x06050403, 1, the.stream));
    OK(cuMemsetD2D16Async(the.buffer + 8, 4, 0x0807, 1, 2, the.stream));
    OK(cuMemsetD2D32Async(the.buffer + 16, 8, 0x0c0b0a09, 1, 2, the.stream));
    GIVES(CUDA_ERROR_INVALID_VALUE, cuMemsetD32Async(the.buffer + 2, 1, 1, the.stream));
    GIVES(CUDA_ERROR_INVALID_VALUE, cuMemsetD2D16Async(the.buffer, 5, 1, 1, 2, the.stream));
    OK(cuStreamSynchronize(the.stream));
    const unsigned char expected[32] = {1, 2, 1, 2,  3,  4,  5, 6, 7, 8, 0, 0,  7,  8,
                                        0, 0, 9, 10, 11, 12, 0, 0, 0, 0, 9, 10, 11, 12};
    assert_memory_equal(download(the.buffer), expected, sizeof expected);
}

static const struct CMUnitTest cases[] = {
    CASE(pinnedCopiesAreQueuedInOrder),
    CASE(aSmallPageableUploadIsReadAtOnceAndDoesNotWait),
    CASE(aLargePageableUploadWaits),
    CASE(aPageableDownloadHasArrivedOnReturn),
    CASE(aCopyBetweenPinnedBuffersWaits),
    CASE(aRangeMustStayInItsAllocation),
    CASE(aRangeThatOutrunsItsRegistrationIsRefused),
    CASE(aRangeThatRunsIntoARegistrationIsPageable),
    CASE(aPitchedFillLeavesTheGaps),
    CASE(aPitchedCopyHeedsOffsetsAndPitches),
    CASE(aBoxCopyHeedsSlices),
    CASE(aWideFillCountsAlignedElements),
};

const Cases copyCases = {cases, COUNT_OF(cases)};
