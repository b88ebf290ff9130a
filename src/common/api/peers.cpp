// The calls that enable, list and describe peer access. A device id becomes its primary context's
// handle, so that the device and context versions of a call share one body.

#include "api/peers.hpp"

#include "api/boundary.hpp"
#include "context/properties.hpp"

#include <algorithm>

using namespace gpuabi;

namespace {

template <class Peer>
gpuError_t canAccess(const char *name, int *can, Peer accessor, Peer owner) {
    return callToMake(name, can, [&](Runtime &runtime) {
        const Named from = named(runtime, accessor);
        const Named to = named(runtime, owner);
        return from.handle != to.handle && from.device.hasLinkTo(to.device) ? 1 : 0;
    });
}

// Checks a pair for an enable or a disable, and opens no context.
Named linkedPeer(Runtime &runtime, const Named &peer, gpuError_t ifUnlinked) {
    const Device &current = runtime.current.device();
    if (peer.handle == runtime.current.handle()) {
        fail(gpuErrorInvalidDevice, "the peer is the current context itself, on device ",
             current.id, ". Name another one.");
    }
    if (!current.hasLinkTo(peer.device)) {
        fail(ifUnlinked, "device ", current.id, " has no link to device ", peer.device.id,
             ". Copies between them work without one.");
    }
    return peer;
}

template <class Peer>
gpuError_t enable(const char *name, Peer peer, unsigned flags) {
    return call(name, [&](Runtime &runtime) {
        checkFlags(flags, 0);
        const Named owner =
            linkedPeer(runtime, named(runtime, peer), gpuErrorPeerAccessUnsupported);
        runtime.contexts.verifyAll();
        Context &accessor = runtime.current.implicit();
        Context &opened = std::is_same_v<Peer, int> ? runtime.contexts.primary(owner.device)
                                                    : runtime.contexts.open(owner.handle);
        if (!runtime.peerLinks.enable(accessor, opened)) {
            fail(gpuErrorPeerAccessAlreadyEnabled, "device ", accessor.device->id,
                 " already has access to device ", owner.device.id, ". It is safe to go on.");
        }
    });
}

template <class Peer>
gpuError_t disable(const char *name, Peer peer) {
    return call(name, [&](Runtime &runtime) {
        const Named owner = linkedPeer(runtime, named(runtime, peer), gpuErrorInvalidDevice);
        Context &accessor = runtime.current.implicit();
        Context *opened = runtime.contexts.find(owner.handle);
        if (opened == nullptr || !runtime.peerLinks.disable(accessor, *opened)) {
            fail(gpuErrorPeerAccessNotEnabled, "the program has not given device ",
                 accessor.device->id, " access to device ", owner.device.id,
                 ". Disable only what was enabled.");
        }
    });
}

std::vector<Context *> peersOf(Runtime &runtime, gpuCtx_t handle) {
    runtime.contexts.verifyAll();
    const Context *owner = runtime.contexts.peek(handle);
    return owner ? runtime.peerLists.of(*owner) : std::vector<Context *>();
}

template <class Peer>
void report(const std::vector<Peer> &list, Peer *peers, int capacity, int *count) {
    required(count);
    if (capacity < 0) {
        fail(gpuErrorInvalidValue, "capacity is ", capacity, ". Pass the length of the array.");
    }
    if (capacity > 0) {
        std::copy_n(list.begin(), std::min<std::size_t>(list.size(), capacity), &required(peers));
    }
    *count = static_cast<int>(list.size());
}

} // namespace

gpuError_t gpuDeviceCanAccessPeer(int *can, int device, int peerDevice) {
    return canAccess(__func__, can, device, peerDevice);
}

gpuError_t gpuCanAccessPeer(int *can, int device, int peerDevice) {
    return canAccess(__func__, can, device, peerDevice);
}

gpuError_t gpuCtxCanAccessPeer(int *can, gpuCtx_t ctx, gpuCtx_t peerCtx) {
    return canAccess(__func__, can, ctx, peerCtx);
}

gpuError_t gpuDeviceEnablePeerAccess(int peerDevice, unsigned flags) {
    return enable(__func__, peerDevice, flags);
}

gpuError_t gpuCtxEnablePeerAccess(gpuCtx_t peerCtx, unsigned flags) {
    return enable(__func__, peerCtx, flags);
}

gpuError_t gpuDeviceDisablePeerAccess(int peerDevice) {
    return disable(__func__, peerDevice);
}

gpuError_t gpuCtxDisablePeerAccess(gpuCtx_t peerCtx) {
    return disable(__func__, peerCtx);
}

gpuError_t gpuDeviceGetPeers(int device, int *peers, int capacity, int *count) {
    return call(__func__, [&](Runtime &runtime) {
        std::vector<int> ids;
        for (const Context *peer : peersOf(runtime, named(runtime, device).handle)) {
            if (const int id = peer->device->id; id != device && std::ranges::count(ids, id) == 0) {
                ids.push_back(id);
            }
        }
        report(ids, peers, capacity, count);
    });
}

gpuError_t gpuCtxGetPeers(gpuCtx_t ctx, gpuCtx_t *peers, int capacity, int *count) {
    return call(__func__, [&](Runtime &runtime) {
        std::vector<gpuCtx_t> handles;
        for (const Context *peer :
             peersOf(runtime, named(runtime, ctx, gpuErrorInvalidContext).handle)) {
            handles.push_back(peer->handle);
        }
        report(handles, peers, capacity, count);
    });
}

gpuError_t gpuDeviceGetP2PAttribute(int *value, gpuDeviceP2PAttr attr, int srcDevice,
                                    int dstDevice) {
    return callToGet(__func__, value, [&](Runtime &runtime) {
        const Device &accessor = runtime.devices.at(srcDevice);
        const Device &owner = runtime.devices.at(dstDevice);
        if (srcDevice == dstDevice) {
            fail(gpuErrorInvalidDevice, "device ", srcDevice,
                 " has no link to itself. Name two devices.");
        }
        checkEnumerator(attr, gpuDevP2PAttrPerformanceRank, gpuDevP2PAttrCudaArrayAccessSupported,
                        "gpuDeviceP2PAttr");
        return linkAttributeOf(accessor, owner, attr);
    });
}

gpuError_t gpuGetPeerRoute(gpuRoute_t *route, const char **reason, int dstDevice, int srcDevice) {
    storeIfWanted(reason, nullptr);
    return callToGet(__func__, route, [&](Runtime &runtime) {
        Device &target = runtime.devices.at(dstDevice);
        Device &source = runtime.devices.at(srcDevice);
        const PeerLink *found = runtime.peerLinks.linkByDevice(target, source);
        if (found == nullptr) {
            found = &runtime.peerLinks.between(runtime.contexts.primary(target),
                                               runtime.contexts.primary(source));
        }
        storeIfWanted(reason, found->reason);
        return found->kind;
    });
}
