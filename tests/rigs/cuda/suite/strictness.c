/* Misuse that only a simulation can survive, let alone report. */
#include "mappings.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void destroyedHandlesAreViolations(void **state) {
    (void)state;
    const Peer second = openPeer(0);
    destroyPeer(second);
    OK(cuStreamDestroy_v2(the.otherStream));
    OK(cuEventDestroy_v2(the.event));
    MISUSE(CUDA_ERROR_INVALID_HANDLE, cuStreamQuery(the.otherStream));
    MISUSE(CUDA_ERROR_INVALID_HANDLE, cuStreamQuery(second.stream));
    MISUSE(CUDA_ERROR_INVALID_HANDLE, cuEventRecord(the.event, the.stream));
    MISUSE(CUDA_ERROR_INVALID_CONTEXT, cuCtxSetCurrent(second.context));
    MISUSE(CUDA_ERROR_INVALID_VALUE, cuMemcpyAsync(the.buffer, second.buffer, 1, the.stream));
}

static void swappedContextsAreAViolation(void **state) {
    (void)state;
    const Peer peer = openPeer(1);
    MISUSE(CUDA_ERROR_INVALID_VALUE,
           cuMemcpyPeerAsync(peer.buffer, the.context, the.buffer, peer.context, 1, the.stream));
}

static void aCopyOnAGpuThatOwnsNeitherSideIsAViolation(void **state) {
    (void)state;
    const Peer peer = openPeer(1);
    OK(cuMemcpyDtoHAsync_v2(the.pinned, peer.buffer, 1, the.stream));
    OK(cuStreamSynchronize(the.stream));
    expectViolation();
}

static void wrongFormsOfACallAreViolations(void **state) {
    (void)state;
    const char *names[] = {"cuMemAlloc", "cuCtxCreate_v4"};
    for (size_t i = 0; i < COUNT_OF(names); ++i) {
        CUresult (*trap)(void) = dlsym(driverLibrary, names[i]);
        MISUSE(CUDA_ERROR_NOT_SUPPORTED, trap());
    }
}

static void aGpuFillsAPeerOnlyWithAccess(void **state) {
    (void)state;
    const Peer peer = openPeer(1);
    MISUSE(CUDA_ERROR_INVALID_VALUE, cuMemsetD8Async(peer.buffer, 1, 1, the.stream));
    OK(cuCtxEnablePeerAccess(peer.context, 0));
    fillAndWait(peer.buffer, 1, the.stream);
    assert_true(holdsOnly(peer.buffer, 1));
    OK(cuCtxDisablePeerAccess(peer.context));
    MISUSE(CUDA_ERROR_INVALID_VALUE, cuMemsetD8Async(peer.buffer, 1, 1, the.stream));
}

static void freeingUnderAPeersQueuedCopyIsAViolation(void **state) {
    (void)state;
    const Peer peer = openPeer(1);
    rig->holdGpu(1);
    OK(cuMemcpyAsync(peer.buffer, the.buffer, bufferBytes, peer.stream));
    OK(cuMemFree_v2(the.buffer));
    rig->releaseGpu(1);
    OK(cuStreamSynchronize(peer.stream));
    expectViolation();
}

static void aGraphMustNotOutliveItsMemory(void **state) {
    (void)state;
    beginGraph();
    OK(cuMemsetD8Async(the.buffer, 1, 1, the.stream));
    const CUgraphExec exec = endGraph();
    OK(cuMemFree_v2(the.buffer));
    OK(cuMemAlloc_v2(&the.buffer, bufferBytes));
    OK(cuGraphLaunch(exec, the.stream));
    OK(cuStreamSynchronize(the.stream));
    expectViolation();
    assert_int_equal(rig->liveCount(rigGraphs), 1);
    OK(cuGraphExecDestroy(exec));
    MISUSE(CUDA_ERROR_INVALID_VALUE, cuGraphLaunch(exec, the.stream));
}

static void aMappingHeedsOnlyItsOwnAccess(void **state) {
    (void)state;
    const Peer peer = openPeer(1);
    const CUdeviceptr base = mapPiecesOf(1, 1);
    OK(cuCtxEnablePeerAccess(peer.context, 0));
    MISUSE(CUDA_ERROR_INVALID_VALUE, cuMemsetD8Async(base, 1, 1, peer.stream));
    MISUSE(CUDA_ERROR_INVALID_VALUE, cuMemcpyAsync(the.buffer, base, 1, the.stream));
    OK(cuCtxDisablePeerAccess(peer.context));

    OK(setAccess(base, pairBytes, 0, CU_MEM_ACCESS_FLAGS_PROT_READ));
    OK(cuMemcpyAsync(the.buffer, base, 1, the.stream));
    OK(cuStreamSynchronize(the.stream));
    MISUSE(CUDA_ERROR_INVALID_VALUE, cuMemcpyAsync(base, the.buffer, 1, the.stream));
    GIVES(CUDA_ERROR_INVALID_DEVICE, setAccess(base, pairBytes, 2, CU_MEM_ACCESS_FLAGS_PROT_READ));
    unmapPair(base);
}

static void onlyThePieceOnAnotherGpuCrossesTheLink(void **state) {
    (void)state;
    const CUdeviceptr base = mapPiecesOf(0, 1);
    const uint64_t before = rig->linkBytes(0, 1);
    OK(setAccess(base, pairBytes, 0, CU_MEM_ACCESS_FLAGS_PROT_READWRITE));
    fillAndWait(base + pieceBytes - 100, 1, the.stream);
    assert_int_equal(rig->linkBytes(0, 1) - before, bufferBytes - 100);
    unmapPair(base);
}

static void unmappingUnderQueuedWorkIsAViolation(void **state) {
    (void)state;
    const CUdeviceptr base = mapPair();
    hold(the.stream);
    OK(cuMemsetD8Async(base, 1, 1, the.stream));
    unmapPair(base);
    letGo();
    OK(cuStreamSynchronize(the.stream));
    expectViolation();
}

static void aHandleThatIsCutOrAlteredIsRefused(void **state) {
    (void)state;
    CUipcMemHandle handle;
    CUdeviceptr address = 0;
    OK(cuIpcGetMemHandle(&handle, the.buffer));
    for (size_t i = 0; i < sizeof handle.reserved; ++i) {
        CUipcMemHandle altered = handle;
        altered.reserved[i] ^= 1;
        GIVES(CUDA_ERROR_INVALID_VALUE, cuIpcOpenMemHandle_v2(&address, altered, 0));
    }
    GIVES(CUDA_ERROR_INVALID_VALUE, cuIpcOpenMemHandle_v2(&address, (CUipcMemHandle){{0}}, 0));
    MISUSE(CUDA_ERROR_INVALID_VALUE, cuIpcCloseMemHandle(the.buffer));
}

static void callTheDriver(void *result) {
    *(CUresult *)result = cuStreamQuery(the.stream);
}

static void aHostFunctionMustNotCallTheDriver(void **state) {
    (void)state;
    CUresult result = CUDA_SUCCESS;
    OK(cuLaunchHostFunc(the.stream, callTheDriver, &result));
    OK(cuStreamSynchronize(the.stream));
    MISUSE(CUDA_ERROR_NOT_PERMITTED, result);
}

static void anUntakenViolationFailsTheProcess(void **state) {
    (void)state;
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        rig->holdGpu(-1);
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(WEXITSTATUS(status), rigViolationExitStatus);
}

static const struct CMUnitTest cases[] = {
    CASE(destroyedHandlesAreViolations),
    CASE(swappedContextsAreAViolation),
    CASE(aCopyOnAGpuThatOwnsNeitherSideIsAViolation),
    CASE(wrongFormsOfACallAreViolations),
    CASE(aGpuFillsAPeerOnlyWithAccess),
    CASE(freeingUnderAPeersQueuedCopyIsAViolation),
    CASE(aGraphMustNotOutliveItsMemory),
    CASE(aMappingHeedsOnlyItsOwnAccess),
    CASE(onlyThePieceOnAnotherGpuCrossesTheLink),
    CASE(unmappingUnderQueuedWorkIsAViolation),
    CASE(aHandleThatIsCutOrAlteredIsRefused),
    CASE(aHostFunctionMustNotCallTheDriver),
    CASE(anUntakenViolationFailsTheProcess),
};

const Cases strictnessCases = {cases, COUNT_OF(cases)};
