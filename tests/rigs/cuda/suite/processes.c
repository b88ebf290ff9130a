/* Memory and events that are shared with another process. */
#include "mappings.h"
#include "second_process.h"

enum { lazily = CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS };

static void sendMemory(CUdeviceptr address) {
    CUipcMemHandle handle;
    OK(cuIpcGetMemHandle(&handle, address));
    tell(&handle, sizeof handle);
}

static CUipcMemHandle receiveMemory(void) {
    CUipcMemHandle handle;
    hear(&handle, sizeof handle);
    return handle;
}

static void openTwiceAndFill(void) {
    const CUipcMemHandle handle = receiveMemory();
    CUdeviceptr address = 0;
    CUdeviceptr again = 0;
    OK(cuIpcOpenMemHandle_v2(&address, handle, lazily));
    OK(cuIpcOpenMemHandle_v2(&again, handle, lazily));
    assert_int_equal(again, address);
    OK(cuIpcCloseMemHandle(again));
    assert_true(holdsOnly(address, 1));
    fillAndWait(address, 2, the.stream);
    OK(cuIpcCloseMemHandle(address));
}

static void anInteriorAddressOpensAtTheBase(void **state) {
    (void)state;
    fillAndWait(the.otherBuffer, 1, the.stream);
    startSecondProcess("openTwiceAndFill");
    sendMemory(the.otherBuffer + 4096);
    expectSecondProcessToPass();
    assert_true(holdsOnly(the.otherBuffer, 2));
    assert_true(holdsOnly(the.buffer, 0));
}

static void fillFromTheSecondGpu(void) {
    const CUipcMemHandle handle = receiveMemory();
    const Peer peer = openPeer(1);
    CUdeviceptr address = 0;
    int isLinked = 0;
    OK(cuDeviceCanAccessPeer(&isLinked, 1, 0));
    OK(cuCtxSetCurrent(peer.context));
    assert_int_not_equal(cuIpcOpenMemHandle_v2(&address, handle, 0), CUDA_SUCCESS);
    GIVES(isLinked ? CUDA_SUCCESS : CUDA_ERROR_PEER_ACCESS_UNSUPPORTED,
          cuIpcOpenMemHandle_v2(&address, handle, lazily));
    if (isLinked) {
        fillAndWait(address, 3, peer.stream);
        OK(cuIpcCloseMemHandle(address));
    }
}

static void anotherGpuNeedsALinkAndTheFlag(void **state) {
    (void)state;
    int isLinked = 0;
    openPeer(1);
    OK(cuDeviceCanAccessPeer(&isLinked, 1, 0));
    startSecondProcess("fillFromTheSecondGpu");
    sendMemory(the.buffer);
    expectSecondProcessToPass();
    assert_true(holdsOnly(the.buffer, isLinked ? 3 : 0));
}

static void failToOpen(void) {
    CUdeviceptr address = 0;
    assert_int_not_equal(cuIpcOpenMemHandle_v2(&address, receiveMemory(), lazily), CUDA_SUCCESS);
}

static void freedMemoryDoesNotOpen(void **state) {
    (void)state;
    CUdeviceptr address = 0;
    CUipcMemHandle handle;
    /* A smaller one could share its block with memory that lives on. */
    OK(cuMemAlloc_v2(&address, pairBytes));
    OK(cuIpcGetMemHandle(&handle, address));
    OK(cuMemFree_v2(address));
    startSecondProcess("failToOpen");
    tell(&handle, sizeof handle);
    expectSecondProcessToPass();
}

static void memoryDoesNotOpenAtHome(void **state) {
    (void)state;
    CUdeviceptr address = 0;
    CUipcMemHandle handle;
    OK(cuIpcGetMemHandle(&handle, the.buffer));
    GIVES(CUDA_ERROR_INVALID_CONTEXT, cuIpcOpenMemHandle_v2(&address, handle, lazily));
}

static void onlyPlainDeviceMemoryIsExported(void **state) {
    (void)state;
    const CUdeviceptr mapped = mapPair();
    CUdeviceptr managed = 0;
    CUipcMemHandle handle;
    OK(cuMemAllocManaged(&managed, bufferBytes, CU_MEM_ATTACH_GLOBAL));
    GIVES(CUDA_ERROR_INVALID_VALUE, cuIpcGetMemHandle(&handle, managed));
    GIVES(CUDA_ERROR_INVALID_VALUE, cuIpcGetMemHandle(&handle, (CUdeviceptr)the.pinned));
    GIVES(CUDA_ERROR_INVALID_VALUE, cuIpcGetMemHandle(&handle, mapped));
    unmapPair(mapped);
}

static void copyAfterTheEventAndRecordIt(void) {
    CUipcEventHandle handle;
    CUevent event = NULL;
    CUdeviceptr address = 0;
    hear(&handle, sizeof handle);
    OK(cuIpcOpenEventHandle(&event, handle));
    OK(cuIpcOpenMemHandle_v2(&address, receiveMemory(), lazily));
    meet(); /* all is open */
    meet(); /* the event is recorded on a stream that is held */
    GIVES(CUDA_ERROR_NOT_READY, cuEventQuery(event));
    OK(cuStreamWaitEvent(the.stream, event, 0));
    OK(cuMemcpyAsync(the.buffer, address, bufferBytes, the.stream));
    meet(); /* the copy is queued */
    OK(cuStreamSynchronize(the.stream));
    assert_true(holdsOnly(the.buffer, 4));

    delay(the.stream);
    OK(cuMemsetD8Async(address, 5, bufferBytes, the.stream));
    OK(cuEventRecord(event, the.stream));
    meet(); /* the event is recorded here */
    OK(cuStreamSynchronize(the.stream));
    OK(cuIpcCloseMemHandle(address));
    OK(cuEventDestroy_v2(event));
}

static void anEventOrdersWorkBothWays(void **state) {
    (void)state;
    CUevent event = NULL;
    CUipcEventHandle handle;
    assert_int_not_equal(cuIpcGetEventHandle(&handle, the.event), CUDA_SUCCESS);
    OK(cuEventCreate(&event, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING));
    OK(cuIpcGetEventHandle(&handle, event));
    startSecondProcess("copyAfterTheEventAndRecordIt");
    tell(&handle, sizeof handle);
    sendMemory(the.buffer);
    meet();
    hold(the.stream);
    OK(cuMemsetD8Async(the.buffer, 4, bufferBytes, the.stream));
    OK(cuEventRecord(event, the.stream));
    meet();
    meet();
    letGo();
    /* The thread sanitizer cannot see an order that runs through another process. */
    OK(cuStreamSynchronize(the.stream));
    meet();
    OK(cuEventSynchronize(event));
    assert_true(holdsOnly(the.buffer, 5));
    expectSecondProcessToPass();
}

const Part processParts[] = {
    PART(openTwiceAndFill), PART(fillFromTheSecondGpu),
    PART(failToOpen),       PART(copyAfterTheEventAndRecordIt),
    {NULL, NULL},
};

static const struct CMUnitTest cases[] = {
    CASE(anInteriorAddressOpensAtTheBase), CASE(anotherGpuNeedsALinkAndTheFlag),
    CASE(freedMemoryDoesNotOpen),          CASE(memoryDoesNotOpenAtHome),
    CASE(onlyPlainDeviceMemoryIsExported), CASE(anEventOrdersWorkBothWays),
};

const Cases processCases = {cases, COUNT_OF(cases)};
