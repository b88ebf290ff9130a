/* A user's C99 program, in both vendors' spellings. It needs two devices. */
#include <gpuabi.h>

#include <stdio.h>
#include <string.h>

enum { width = 64, height = 4, bytes = width * height, pattern = 0x5a };

/* CUDA code names types by their tags, and HIP code by typedefs. */
static enum gpuError describe(int device) {
    struct gpuDeviceProp tagged;
    gpuDeviceProp_t *properties = &tagged;
    const enum gpuDeviceAttr cudaName = gpuDevAttrMultiProcessorCount;
    const gpuDeviceAttribute_t hipName = gpuDeviceAttributeMultiprocessorCount;
    int counts[2] = {-1, -2};

    if (gpuGetDeviceProperties(properties, device) ||
        gpuDeviceGetAttribute(&counts[0], cudaName, device) ||
        gpuDeviceGetAttribute(&counts[1], hipName, device)) {
        return gpuGetLastError();
    }
    return counts[0] == counts[1] && counts[0] == properties->multiProcessorCount ? gpuSuccess
                                                                                  : gpuErrorUnknown;
}

/* Reads all rows but the first. */
static gpuError_t download(void *host, void *device) {
    struct gpuMemcpy3DParms parms;
    memset(&parms, 0, sizeof parms);
    parms.srcPtr = make_gpuPitchedPtr(device, width, width, height);
    parms.dstPtr = make_gpuPitchedPtr(host, width, width, height);
    parms.srcPos = parms.dstPos = make_gpuPos(0, 1, 0);
    parms.extent = make_gpuExtent(width, height - 1, 1);
    parms.kind = gpuMemcpyDeviceToHost;
    return gpuMemcpy3D(&parms);
}

static int fail(const char *what) {
    fprintf(stderr, "%s. Last message: %s\n", what, gpuGetLastErrorMessage());
    return 1;
}

int main(void) {
    unsigned char expected[bytes] = {0};
    gpuDeviceptr_t src = NULL;
    gpuDeviceptr_t dst = NULL;
    void *host = NULL;
    int version = 0;

    if (gpuRuntimeGetVersion(&version) || version != GPUABI_VERSION) {
        return fail("The library and the header differ");
    }
    if (describe(0)) {
        return fail("The spellings of a property differ");
    }
    if (gpuSetDevice(0) || gpuMalloc(&src, bytes) || gpuMemset(src, pattern, bytes) ||
        gpuSetDevice(1) || gpuMalloc(&dst, bytes) || gpuMemcpyPeer(dst, 1, src, 0, bytes) ||
        gpuHostMalloc(&host, bytes, gpuHostMallocDefault) || gpuMemset(host, 0, bytes) ||
        download(host, dst)) {
        return fail("A call failed");
    }
    memset(expected + width, pattern, bytes - width);
    if (memcmp(host, expected, bytes) != 0) {
        return fail("The copy is wrong");
    }
    if (gpuHostFree(host) || gpuFree(dst) || gpuFree(src)) {
        return fail("A free failed");
    }
    return 0;
}
