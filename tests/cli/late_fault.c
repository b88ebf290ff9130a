/*
 * Preloaded into a program, this breaks the simulated driver once the route from GPU 0 to GPU 1
 * has been proven, and mends it when the next route is asked for. A fault that was there from the
 * start would fail the proof, and the library would go round it.
 *
 * TEST_LATE_FAULT is "drops" or "corrupts" for a faulty link, or "fails" for a failing call.
 */
#include "rig_control.h"

#include <gpuabi.h>

#include <stdlib.h>
#include <string.h>

static void breakCopies(const RigControl *rig, const char *kind) {
    enum { cudaUnknownError = 999 };
    if (strcmp(kind, "fails") == 0) {
        rig->failEveryCall("cuMemcpyAsync", cudaUnknownError);
    } else {
        rig->setLinkFault(0, 1, strcmp(kind, "drops") == 0 ? rigLinkDrops : rigLinkCorrupts);
    }
}

gpuError_t gpuGetPeerRoute(gpuRoute_t *route, const char **reason, int dstDevice, int srcDevice) {
    typedef gpuError_t GetPeerRoute(gpuRoute_t *, const char **, int, int);
    GetPeerRoute *real = (GetPeerRoute *)dlsym(RTLD_NEXT, "gpuGetPeerRoute");
    const RigControl *rig = rigControlOf(dlopen(getenv("GPUABI_CUDA_LIBRARY"), RTLD_NOW));
    const char *kind = getenv("TEST_LATE_FAULT");
    if (real == NULL || rig == NULL || kind == NULL) {
        abort();
    }
    rig->stopFailing();
    rig->setLinkFault(0, 1, rigLinkSound);
    const gpuError_t status = real(route, reason, dstDevice, srcDevice);
    if (srcDevice == 0 && dstDevice == 1) {
        breakCopies(rig, kind);
    }
    return status;
}
