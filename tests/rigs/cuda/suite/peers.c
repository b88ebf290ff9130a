/* Access and copies between contexts. */
#include "harness.h"

static void expectCopiesTo(Peer peer) {
    const CUstream streams[] = {the.stream, peer.stream};
    for (size_t i = 0; i < COUNT_OF(streams); ++i) {
        const unsigned char value = (unsigned char)(i + 1);
        fillAndWait(the.buffer, value, the.stream);
        OK(cuMemcpyPeerAsync(peer.buffer, peer.context, the.buffer, the.context, bufferBytes,
                             streams[i]));
        OK(cuMemcpyAsync(the.otherBuffer, peer.buffer, bufferBytes, streams[i]));
        OK(cuStreamSynchronize(streams[i]));
        assert_true(holdsOnly(the.otherBuffer, value));
    }
}

static bool canAccess(CUdevice device, CUdevice peer) {
    int can = -1;
    OK(cuDeviceCanAccessPeer(&can, device, peer));
    return can;
}

static void aDeviceIsNotItsOwnPeer(void **state) {
    (void)state;
    int value = 0;
    assert_false(canAccess(0, 0));
    GIVES(CUDA_ERROR_INVALID_DEVICE,
          cuDeviceGetP2PAttribute(&value, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 0, 0));
    GIVES(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, cuCtxEnablePeerAccess(the.context, 0));
    MISUSE(CUDA_ERROR_INVALID_CONTEXT, cuCtxEnablePeerAccess(NULL, 0));
}

static void contextsOfOneGpuCopyButCannotEnableEachOther(void **state) {
    (void)state;
    const Peer second = openPeer(0);
    GIVES(CUDA_ERROR_INVALID_VALUE, cuCtxEnablePeerAccess(second.context, 1));
    GIVES(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, cuCtxEnablePeerAccess(second.context, 0));
    GIVES(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, cuCtxDisablePeerAccess(second.context));
    expectCopiesTo(second);
}

static void aPeerCopyOnTheNullStreamNeedsACurrentContext(void **state) {
    (void)state;
    const Peer second = openPeer(0);
    OK(cuCtxSetCurrent(NULL));
    MISUSE(CUDA_ERROR_INVALID_CONTEXT,
           cuMemcpyPeerAsync(second.buffer, second.context, the.buffer, the.context, 4096, NULL));
}

static void gpusCopyWithoutAccess(void **state) {
    (void)state;
    expectCopiesTo(openPeer(1));
}

static void accessIsEnabledOneWayAndOnce(void **state) {
    (void)state;
    const Peer peer = openPeer(1);
    if (!canAccess(0, 1)) {
        skipBecause("the next case needs a link from GPU 0 to GPU 1");
    }
    OK(cuCtxEnablePeerAccess(peer.context, 0));
    GIVES(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, cuCtxEnablePeerAccess(peer.context, 0));
    expectCopiesTo(peer);

    OK(cuCtxPushCurrent_v2(peer.context));
    GIVES(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, cuCtxDisablePeerAccess(the.context));
    OK(cuCtxSetCurrent(NULL));
    OK(cuCtxDisablePeerAccess(peer.context));
    GIVES(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, cuCtxDisablePeerAccess(peer.context));
}

static const struct CMUnitTest cases[] = {
    CASE(aDeviceIsNotItsOwnPeer),
    CASE(contextsOfOneGpuCopyButCannotEnableEachOther),
    CASE(aPeerCopyOnTheNullStreamNeedsACurrentContext),
    CASE(gpusCopyWithoutAccess),
    CASE(accessIsEnabledOneWayAndOnce),
};

const Cases peerCases = {cases, COUNT_OF(cases)};
