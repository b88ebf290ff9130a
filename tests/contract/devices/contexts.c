/* Primary and created contexts, and each thread's stack of them.
 *
 * A context costs 150 ms and 500 MiB on a real GPU, so these tests make few. */
#include "support.h"

static int contextDevice(void) {
    int device = -1;
    OK(gpuCtxGetDevice(&device));
    return device;
}

static gpuCtx_t popContext(void) {
    gpuCtx_t popped = NULL;
    OK(gpuCtxPopCurrent(&popped));
    return popped;
}

PAIR_TEST(a_device_means_its_primary_context) {
    CHECK_EQ(currentContext(), primaryContext(from));
    CHECK(primaryContext(to) != primaryContext(from));
    CHECK_EQ(contextDevice(), from);

    OK(gpuCtxSetCurrent(primaryContext(to)));
    CHECK_EQ(currentDevice(), to);
    CHECK_EQ(contextDevice(), to);
}

static void checkNothingIsSet(void *unused) {
    (void)unused;
    gpuCtx_t popped = currentContext();
    CHECK_EQ(popped, primaryContext(0));
    FAILS(gpuErrorInvalidContext, gpuCtxPopCurrent(&popped));
    CHECK(popped == NULL);
    CHECK_EQ(contextDevice(), 0);
}

TEST(a_fresh_thread_has_the_first_primary_context_and_an_empty_stack) {
    OK(gpuSetDevice(1));
    onFreshThread(checkNothingIsSet, NULL);
}

static void pushAndPopEveryDevice(void *unused) {
    for (int device = 0; device < deviceCount(); ++device) {
        OK(gpuCtxPushCurrent(primaryContext(device)));
        CHECK_EQ(currentDevice(), device);
    }
    for (int device = deviceCount() - 1; device >= 0; --device) {
        CHECK_EQ(currentDevice(), device);
        CHECK_EQ(popContext(), primaryContext(device));
    }
    checkNothingIsSet(unused);
}

TEST(contexts_pop_in_reverse_order) {
    onFreshThread(pushAndPopEveryDevice, NULL);
}

PAIR_TEST(setting_replaces_the_top_of_the_stack_and_null_pops_it) {
    OK(gpuCtxPushCurrent(primaryContext(from)));
    OK(gpuCtxSetCurrent(primaryContext(to)));
    CHECK_EQ(popContext(), primaryContext(to));
    CHECK_EQ(currentDevice(), from);

    OK(gpuCtxPushCurrent(primaryContext(to)));
    OK(gpuCtxSetCurrent(NULL));
    CHECK_EQ(currentDevice(), from);
}

DEVICE_TEST(a_primary_context_in_use_outlives_its_retains) {
    const Buffer buffer = newBuffer(DeviceMemory, device, KiB);
    gpuCtx_t context = NULL;
    OK(gpuDevicePrimaryCtxRetain(&context, device));
    FAILS(gpuErrorInvalidContext, gpuCtxDestroy(context));
    OK(gpuDevicePrimaryCtxRelease(device));
    FAILS(gpuErrorInvalidContext, gpuDevicePrimaryCtxRelease(device));
    CHECK_EQ(currentContext(), context);
    CHECK_BUFFER(buffer);
}

DEVICE_TEST(both_flavours_share_the_primary_contexts_flags) {
    unsigned flags = 0;
    int active = 0;
    OK(gpuDevicePrimaryCtxSetFlags(device, gpuDeviceScheduleYield));
    FAILS(gpuErrorInvalidValue, gpuDevicePrimaryCtxSetFlags(device, 1U << 20));
    OK(gpuGetDeviceFlags(&flags));
    CHECK_EQ(flags & gpuDeviceScheduleMask, gpuDeviceScheduleYield);

    OK(gpuSetDeviceFlags(gpuDeviceScheduleAuto));
    OK(gpuDevicePrimaryCtxGetState(device, &flags, &active));
    CHECK_EQ(flags & gpuDeviceScheduleMask, gpuDeviceScheduleAuto);
    CHECK_EQ(active, 1);
}

static void checkIsNoContext(gpuCtx_t bad) {
    gpuCtx_t before = currentContext();
    void *native = &native;
    FAILS(gpuErrorInvalidContext, gpuCtxPushCurrent(bad));
    FAILS(gpuErrorInvalidContext, gpuCtxDestroy(bad));
    FAILS(gpuErrorInvalidContext, gpuCtxGetNative(&native, bad));
    CHECK(native == NULL);
    if (bad != NULL) {
        FAILS(gpuErrorInvalidContext, gpuCtxSetCurrent(bad));
    }
    CHECK_EQ(currentContext(), before);
}

BACKEND_TEST(destroying_a_context_ends_all_that_was_made_in_it) {
    gpuCtx_t outer = currentContext();
    gpuCtx_t context = NULL;
    OK(gpuCtxCreate(&context, gpuDeviceScheduleYield, device));
    CHECK(context != outer && currentContext() == context);
    CHECK_EQ(currentDevice(), device);
    unsigned flags = 0;
    OK(gpuGetDeviceFlags(&flags));
    CHECK_EQ(flags, gpuDeviceScheduleYield | gpuDeviceMapHost);

    gpuStream_t stream = NULL;
    gpuEvent_t event = NULL;
    void *memory = NULL;
    void *pinned = NULL;
    void *registered = scopedAlloc(64 * KiB);
    OK(gpuStreamCreateWithFlags(&stream, gpuStreamNonBlocking));
    OK(gpuEventCreate(&event));
    OK(gpuMalloc(&memory, KiB));
    OK(gpuMallocHost(&pinned, KiB));
    OK(gpuHostRegister(registered, 64 * KiB, gpuHostRegisterDefault));
    Gate *gate = holdUntilAwaited(stream);

    OK(gpuCtxDestroy(context));
    CHECK(hasPassed(gate));
    CHECK_EQ(currentContext(), outer);
    checkIsNoContext(context);
    FAILS(gpuErrorInvalidResourceHandle, gpuStreamQuery(stream));
    FAILS(gpuErrorInvalidResourceHandle, gpuEventQuery(event));
    FAILS(gpuErrorInvalidValue, gpuFree(memory));
    FAILS(gpuErrorInvalidValue, gpuFreeHost(pinned));
    FAILS(gpuErrorHostMemoryNotRegistered, gpuHostUnregister(registered));
}

static void destroyContext(void *context) {
    OK(gpuCtxDestroy(context));
}

BACKEND_TEST(a_thread_is_told_that_another_destroyed_its_context) {
    gpuCtx_t context = newContext(device);
    OK(gpuCtxSetCurrent(context));
    disown(context);
    onFreshThread(destroyContext, context);

    void *memory = NULL;
    FAILS(gpuErrorContextIsDestroyed, gpuMalloc(&memory, KiB));
    FAILS(gpuErrorContextIsDestroyed, gpuCtxSynchronize());
    OK(gpuSetDevice(device));
    OK(gpuCtxSynchronize());
}

BACKEND_TEST(synchronizing_waits_for_every_stream_of_the_context) {
    gpuStream_t stream = newStream(device);
    Gate *gate = holdUntilAwaited(stream);
    OK(gpuCtxSynchronize());
    CHECK(hasPassed(gate));

    gate = holdUntilAwaited(stream);
    OK(gpuDeviceSynchronize());
    CHECK(hasPassed(gate));
}

TEST(bad_context_handles_are_refused) {
    int local = 0;
    checkIsNoContext(NULL);
    checkIsNoContext((gpuCtx_t)1);
    checkIsNoContext((gpuCtx_t)-1);
    checkIsNoContext((gpuCtx_t)&local);
    checkIsNoContext((gpuCtx_t)newStream(0));
}

TEST(bad_arguments_are_refused) {
    gpuCtx_t before = currentContext();
    const int bad = deviceCount();
    unsigned flags = 0;
    int active = 0;
    gpuCtx_t context = before;
    FAILS(gpuErrorInvalidDevice, gpuCtxCreate(&context, 0, bad));
    CHECK(context == NULL);
    context = before;
    FAILS(gpuErrorInvalidDevice, gpuDevicePrimaryCtxRetain(&context, bad));
    CHECK(context == NULL);
    FAILS(gpuErrorInvalidDevice, gpuDevicePrimaryCtxRelease(bad));
    FAILS(gpuErrorInvalidDevice, gpuDevicePrimaryCtxGetState(bad, &flags, &active));
    FAILS(gpuErrorInvalidDevice, gpuDevicePrimaryCtxSetFlags(bad, 0));
    FAILS(gpuErrorInvalidValue, gpuCtxCreate(&context, 1U << 20, 0));
    FAILS(gpuErrorInvalidValue, gpuCtxCreate(NULL, 0, 0));
    FAILS(gpuErrorInvalidValue, gpuDevicePrimaryCtxRetain(NULL, 0));
    FAILS(gpuErrorInvalidValue, gpuDevicePrimaryCtxGetState(0, NULL, NULL));
    FAILS(gpuErrorInvalidValue, gpuCtxGetCurrent(NULL));
    FAILS(gpuErrorInvalidValue, gpuCtxGetDevice(NULL));
    FAILS(gpuErrorInvalidValue, gpuCtxGetLimit(NULL, gpuLimitStackSize));
    FAILS(gpuErrorInvalidValue, gpuCtxGetNative(NULL, before));
    CHECK_EQ(currentContext(), before);
}

TEST(the_form_of_cuda_13_makes_a_context_if_it_asks_for_nothing_more) {
    gpuCtx_t context = NULL;
    FAILS(gpuErrorNotSupported,
          gpuCtxCreate_v4(&context, &(gpuCtxCreateParams){.numExecAffinityParams = 1}, 0, 0));
    OK(gpuCtxCreate_v4(&context, &(gpuCtxCreateParams){0}, 0, 0));
    CHECK(currentContext() == context);
    OK(gpuCtxDestroy(context));
}
