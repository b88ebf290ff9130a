/* Contexts that a neighbour makes, resets and destroys through CUDA's driver API. */
#include "recovery.h"

static CUcontext nativeOf(gpuCtx_t context) {
    void *native = NULL;
    OK(gpuCtxGetNative(&native, context));
    return native;
}

static CUcontext ownerOf(const void *memory) {
    CUcontext owner = NULL;
    int attribute = CU_POINTER_ATTRIBUTE_CONTEXT;
    void *result = &owner;
    CU(cuPointerGetAttributes, 1, &attribute, &result, (CUdeviceptr)memory);
    return owner;
}

static CUcontext createContext(void) {
    CUcontext context = NULL;
    CU(cuCtxCreate_v2, &context, 0, 0);
    return context;
}

static bool vendorsPrimaryIsActive(void) {
    unsigned flags = 0;
    int active = 0;
    CU(cuDevicePrimaryCtxGetState, 0, &flags, &active);
    return active != 0;
}

TEST(a_neighbours_context_is_adopted_and_no_other_is_made) {
    CUcontext foreign = createContext();
    const Buffer source = newBuffer(DeviceMemory, CurrentContext, KiB);
    const Buffer target = newBuffer(DeviceMemory, CurrentContext, KiB);
    CHECK_EQ(nativeOf(currentContext()), foreign);
    CHECK_EQ(ownerOf(source.at), foreign);
    OK(gpuMemcpyPeer(target.at, 0, source.at, 0, KiB));
    CHECK_ARRIVAL(target, source);
    CHECK_EQ(cudaCurrentContext(), foreign);
    CHECK(!vendorsPrimaryIsActive());
}

TEST(we_follow_a_neighbours_push_and_pop) {
    OK(gpuSetDevice(1));
    gpuCtx_t ours = currentContext();
    CHECK_EQ(cudaCurrentContext(), nativeOf(ours));
    CUcontext foreign = createContext();
    CHECK_EQ(nativeOf(currentContext()), foreign);
    CHECK_EQ(currentDevice(), 0);
    CU(cuCtxPopCurrent_v2, &foreign);
    CHECK_EQ(currentContext(), ours);
    CHECK_EQ(currentDevice(), 1);
}

static void freeNull(void) {
    OK(gpuFree(NULL));
}
static void allocate(void) {
    newBuffer(DeviceMemory, CurrentContext, KiB);
}
static void useNullStream(void) {
    OK(gpuStreamSynchronize(NULL));
}

static const struct {
    const char *label;
    void (*call)(void);
} implicitCalls[] = {
    {"gpuFree(NULL)", freeNull}, {"gpuMalloc", allocate}, {"the null stream", useNullStream}};

TABLE_TEST(a_thread_gets_the_primary_context_with, implicitCalls) {
    CHECK_EQ(currentDevice(), 0);
    CHECK(cudaCurrentContext() == NULL && !vendorsPrimaryIsActive());
    row->call();
    CHECK(vendorsPrimaryIsActive());
    CHECK_EQ(cudaCurrentContext(), cudaPrimaryContext(0));
}

TEST(a_borrowed_context_outlives_our_handle) {
    CUcontext foreign = createContext();
    CU(cuCtxPopCurrent_v2, &foreign);
    gpuCtx_t borrowed = NULL;
    void *memory = NULL;
    OK(gpuCtxFromNative(&borrowed, foreign, 0));
    CHECK(cudaCurrentContext() == NULL);
    OK(gpuCtxPushCurrent(borrowed));
    CHECK_EQ(cudaCurrentContext(), foreign);
    VENDOR(allocate(&memory, KiB));
    OK(gpuCtxDestroy(borrowed));
    FAILS(gpuErrorInvalidContext, gpuCtxPushCurrent(borrowed));

    CU(cuCtxSetCurrent, foreign);
    VENDOR(release(memory));
    CU(cuCtxDestroy_v2, foreign);
}

static void openCreated(void) {
    createContext();
}
static void destroyCreated(void) {
    CU(cuCtxDestroy_v2, cudaCurrentContext());
}

TEST(old_handles_fail_harmlessly_and_new_ones_work_when_a_neighbour_destroys_its_context) {
    set("GPUABI_PEER", "staged");
    checkRecovery(openCreated, destroyCreated);
}

TEST(our_last_release_leaves_a_primary_context_that_a_neighbour_holds) {
    void *theirs = NULL;
    gpuCtx_t context = NULL;
    vendorSetDevice(0);
    VENDOR(allocate(&theirs, KiB));
    CU(cuCtxSetCurrent, NULL);
    OK(gpuDevicePrimaryCtxRetain(&context, 0));
    OK(gpuDevicePrimaryCtxRelease(0));
    CHECK(vendorsPrimaryIsActive());
    vendorSetDevice(0);
    VENDOR(release(theirs));
}
