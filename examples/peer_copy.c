/*
 * Copies a buffer from one device to another, and checks what arrived.
 *
 *     cc peer_copy.c $(pkg-config --cflags --libs gpuabi) -o peer_copy
 *     ./peer_copy                          on two GPUs
 *     GPUABI_SPLIT=2 ./peer_copy           on one
 *     GPUABI_BACKENDS=host ./peer_copy     on none
 */
#include <gpuabi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 1 << 20 };

static int sent[COUNT];
static int received[COUNT];

static void check(gpuError_t status) {
    if (status != gpuSuccess) {
        fprintf(stderr, "peer_copy: %s\n", gpuGetLastErrorMessage());
        exit(EXIT_FAILURE);
    }
}

static void *allocateOn(int device, const char *role) {
    gpuDeviceProp properties;
    check(gpuGetDeviceProperties(&properties, device));
    printf("%s: device %d, %s\n", role, device, properties.name);

    void *memory = NULL;
    check(gpuSetDevice(device));
    check(gpuMalloc(&memory, sizeof sent));
    check(gpuMemset(memory, 0, sizeof sent));
    return memory;
}

int main(void) {
    int deviceCount = 0;
    check(gpuGetDeviceCount(&deviceCount));
    const int from = 0;
    const int to = deviceCount > 1 ? 1 : 0;
    void *source = allocateOn(from, "Source");
    void *target = allocateOn(to, "Target");

    for (int i = 0; i < COUNT; ++i) {
        sent[i] = i + 1;
    }
    check(gpuMemcpy(source, sent, sizeof sent, gpuMemcpyHostToDevice));
    /* There is no peer access to enable first: the library finds a route that works. */
    check(gpuMemcpyPeer(target, to, source, from, sizeof sent));
    check(gpuMemcpy(received, target, sizeof received, gpuMemcpyDeviceToHost));
    check(gpuFree(source));
    check(gpuFree(target));

    static const char *const routeNames[] = {
        [gpuRouteLocal] = "local", [gpuRouteDirect] = "direct", [gpuRouteStaged] = "staged"};
    gpuRoute_t route;
    const char *reason = NULL;
    check(gpuGetPeerRoute(&route, &reason, to, from));
    printf("Route:  %s (%s)\n", routeNames[route], reason);

    if (memcmp(sent, received, sizeof sent) != 0) {
        fputs("peer_copy: the data arrived damaged\n", stderr);
        return EXIT_FAILURE;
    }
    printf("All %zu bytes arrived intact.\n", sizeof sent);
    return EXIT_SUCCESS;
}
