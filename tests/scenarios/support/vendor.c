#include "vendor.h"

#include <pthread.h>
#include <stdlib.h>

typedef int (*HipCallOnDevice)(int);

static void *library;
static Vendor calls;
static bool isHip;

static void *lookUp(const char *name) {
    void *symbol = dlsym(library, name);
    if (symbol == NULL) {
        FAIL("the vendor's library has no %s", name);
    }
    return symbol;
}

static void openLibrary(void) {
    isHip = firstBackendIs(gpuBackendHip);
    const char *named = getenv(isHip ? "GPUABI_HIP_LIBRARY" : "GPUABI_CUDA_LIBRARY");
    library = dlopen(named != NULL && named[0] != '\0' ? named : "libcuda.so.1", RTLD_NOW);
    if (library == NULL) {
        FAIL("%s", dlerror());
    }
#define LOOK_UP(field, cuda, hip, ...) calls.field = lookUp(isHip ? #hip : #cuda);
    VENDOR_CALLS(LOOK_UP)
#undef LOOK_UP
    int (*start)(unsigned) = lookUp(isHip ? "hipInit" : "cuInit");
    CHECK_EQ(start(0), 0);
}

const Vendor *vendor(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, openLibrary);
    return &calls;
}

void *vendorSymbol(const char *name) {
    vendor();
    return lookUp(name);
}

CUcontext cudaPrimaryContext(int ordinal) {
    CUcontext context = NULL;
    CU(cuDevicePrimaryCtxRetain, &context, ordinal);
    return context;
}

CUcontext cudaCurrentContext(void) {
    CUcontext context = NULL;
    CU(cuCtxGetCurrent, &context);
    return context;
}

static bool vendorIsHip(void) {
    vendor();
    return isHip;
}

void vendorSetDevice(int ordinal) {
    if (vendorIsHip()) {
        CHECK_EQ(((HipCallOnDevice)lookUp("hipSetDevice"))(ordinal), 0);
    } else {
        CU(cuCtxSetCurrent, cudaPrimaryContext(ordinal));
    }
}

uintptr_t vendorState(void) {
    if (!vendorIsHip()) {
        return (uintptr_t)cudaCurrentContext();
    }
    int (*getDevice)(int *) = lookUp("hipGetDevice");
    int device = -1;
    CHECK_EQ(getDevice(&device), 0);
    return (uintptr_t)device;
}

int vendorEnablePeer(int ordinal) {
    if (vendorIsHip()) {
        int (*enable)(int, unsigned) = lookUp("hipDeviceEnablePeerAccess");
        return enable(ordinal, 0);
    }
    const cuCtxEnablePeerAccessType enable = lookUp("cuCtxEnablePeerAccess");
    return enable(cudaPrimaryContext(ordinal), 0);
}

int vendorDisablePeer(int ordinal) {
    if (vendorIsHip()) {
        return ((HipCallOnDevice)lookUp("hipDeviceDisablePeerAccess"))(ordinal);
    }
    const cuCtxDisablePeerAccessType disable = lookUp("cuCtxDisablePeerAccess");
    return disable(cudaPrimaryContext(ordinal));
}

const RigControl *openVendorCalls(void) {
    const bool forwards = firstBackendIs(gpuBackendHip);
    if (forwards) {
        vendor(); /* The test's own calls go straight to HIP. */
        set("GPUABI_RIG_REAL_HIP", given("GPUABI_HIP_LIBRARY"));
        set("GPUABI_HIP_LIBRARY", given("HIP_FORWARDER"));
    }
    const RigControl *controls =
        rigControlOf(dlopen(given(forwards ? "HIP_FORWARDER" : "GPUABI_CUDA_LIBRARY"), RTLD_NOW));
    CHECK(controls != NULL);
    return controls;
}
