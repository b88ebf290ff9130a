// Links between devices, and access between contexts.
#include "driver/call.h"
#include "driver/captures.h"
#include "driver/contexts.h"

using namespace rig;
using namespace rig::cuda;

namespace {

bool isLinked(CUdevice from, CUdevice to) {
    return machine().topology[{driver().gpuOf(from), driver().gpuOf(to)}].exists;
}

} // namespace

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer) {
    return serve(__func__, [&] { output(can) = isLinked(device, peer) ? 1 : 0; });
}

CUresult cuDeviceGetP2PAttribute(int *value, int attribute, CUdevice from, CUdevice to) {
    return serve(__func__, [&] {
        const bool linked = isLinked(from, to);
        require(from != to, CUDA_ERROR_INVALID_DEVICE);
        require(attribute >= CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK &&
                attribute <= CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED);
        output(value) = linked && attribute != CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK ? 1 : 0;
    });
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
    return serve(__func__, [&] {
        const ContextPtr guest = currentContext();
        require(flags == 0);
        const ContextPtr host = namedContext(peer);
        const Link link{guest->gpu, host->gpu};
        require(machine().topology[link].exists, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
        require(!host->guests.contains(guest.get()), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
        require(hasSlotFor(link), CUDA_ERROR_TOO_MANY_PEERS);
        forbidUnsafeCall();
        grantAccess(*host, *guest);
    });
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) {
    return serve(__func__, [&] {
        const ContextPtr guest = currentContext();
        const ContextPtr host = namedContext(peer);
        require(host->guests.contains(guest.get()), CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
        forbidUnsafeCall();
        revokeAccess(*host, *guest);
    });
}
