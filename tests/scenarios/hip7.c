/* A stand-in with the name, the exports and the last error of HIP 7, whose own code never runs. */
#include "libraries.h"

enum { HipErrorInvalidDevice = 101 };

static void *useStandIn(void) {
    set("GPUABI_HIP_LIBRARY", given("HIP7_STAND_IN"));
    void *library = dlopen(given("HIP7_STAND_IN"), RTLD_NOW);
    CHECK(library != NULL);
    return library;
}

static int takeLastError(void *hip) {
    int (*getLastError)(void) = dlsym(hip, "hipGetLastError");
    return getLastError();
}

TEST(it_exports_every_call_of_ours_the_optional_ones_too) {
    static const char *const calls[] = {
#define REQUIRED(name, parameters) #name,
#define OPTIONAL REQUIRED
#include "hip/entry_points.inc"
    };
    void *hip = useStandIn();
    FOR_EACH (call, calls) {
        noteStep("%s, which must be in tests/rigs/hip7/exports.inc", *call);
        CHECK(dlsym(hip, *call) != NULL);
    }
    /* HIP 6 has this one, and must not show through. */
    CHECK(dlsym(hip, "hiprtcCreateProgram") == NULL);
}

TEST(it_wins_over_an_older_hip_earlier_on_the_path) {
    useOwnSearchPath();
    placeLink("first/libamdhip64.so.6", given("GPUABI_HIP_LIBRARY"));
    const char *newest = placeLink("second/libamdhip64.so.7", given("HIP7_STAND_IN"));
    set("GPUABI_HIP_LIBRARY", NULL);
    checkLibraryInUse(gpuBackendHip, newest);
}

static const struct {
    const char *label;
    const char *version;
} unknownVersions[] = {{"HIP 4", "40521441"}, {"HIP 8", "80000000"}};

TABLE_TEST(the_same_exports_are_refused_as, unknownVersions) {
    set("GPUABI_RIG_HIP_VERSION", row->version);
    useStandIn();
    CHECK(gpuInit(0) != gpuSuccess);
    CHECK_EQ(infoOf(gpuBackendHip).state, gpuBackendStateFailed);
    CHECK_CONTAINS(refusalOf(given("HIP7_STAND_IN")), row->label);
}

TEST(a_failure_of_ours_does_not_become_the_programs_last_error) {
    void *hip = useStandIn();
    OK(gpuInit(0));
    int (*enablePeer)(int, unsigned) = dlsym(hip, "hipDeviceEnablePeerAccess");
    CHECK_EQ(enablePeer(1, 0), 0);
    OK(gpuDeviceEnablePeerAccess(1, 0));
    CHECK_EQ(takeLastError(hip), 0);

    void *memory = NULL;
    FAILS(gpuErrorMemoryAllocation, gpuMalloc(&memory, 1024 * GiB));
    CHECK_EQ(takeLastError(hip), 0);
}

TEST(the_programs_last_error_outlasts_our_work) {
    void *hip = useStandIn();
    OK(gpuInit(0));
    int (*setDevice)(int) = dlsym(hip, "hipSetDevice");
    CHECK_EQ(setDevice(deviceCount()), HipErrorInvalidDevice);

    checkCopiesBothWays(0, 1, MiB);
    gpuStream_t stream = newStream(0);
    Gate *gate = holdStream(stream);
    CHECK_EQ(gpuStreamQuery(stream), gpuErrorNotReady);
    openGate(gate);
    OK(gpuStreamSynchronize(stream));
    CHECK_EQ(takeLastError(hip), HipErrorInvalidDevice);
}

/* No libhiprtc lies beside the stand-in. */
static const struct {
    const char *label;
    const char *version;
    const char *processor;
    const char *reason;
} unusableCompilers[] = {
    {"is absent", "70000000", "gfx90a", "libhiprtc.so.7"},
    {"is that of 6.0", "60032831", "gfx90a", "6.0 and 6.1"},
    {"is that of 6.1", "60140093", "gfx90a", "6.0 and 6.1"},
    {"may not know the processor", "60342134", "gfx940", "\"gfx940\""},
};

TABLE_TEST(copies_do_without_kernels_if_hiprtc, unusableCompilers) {
    set("GPUABI_RIG_HIP_VERSION", row->version);
    set("GPUABI_RIG_PROCESSOR", row->processor);
    useStandIn();
    const char *lines = loadLogOfATransposition();
    CHECK_CONTAINS(lines, "copies without kernels");
    CHECK_CONTAINS(lines, row->reason);
}
