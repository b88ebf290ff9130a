/* Contexts and the stack of them. */
#include "harness.h"

static void setReplacesTheTopOfTheStackAndNullPopsIt(void **state) {
    (void)state;
    const Peer second = openPeer(0);
    CUcontext popped = NULL;
    assert_ptr_equal(currentContext(), the.context);
    OK(cuCtxPushCurrent_v2(the.context));
    OK(cuCtxSetCurrent(second.context));
    OK(cuCtxPopCurrent_v2(&popped));
    assert_ptr_equal(popped, second.context);
    assert_ptr_equal(currentContext(), the.context);
    OK(cuCtxSetCurrent(NULL));
    assert_null(currentContext());
    GIVES(CUDA_ERROR_INVALID_CONTEXT, cuCtxPopCurrent_v2(&popped));
}

static void *readCurrentContext(void *context) {
    cuCtxGetCurrent(context);
    return NULL;
}

static void aNewThreadHasNoContext(void **state) {
    (void)state;
    CUcontext seen = the.context;
    runOnAnotherThread(readCurrentContext, &seen);
    assert_null(seen);
}

static void withNoContextOnlyQuestionsAreInnocent(void **state) {
    (void)state;
    unsigned long long id = 0;
    CUdevice device = 0;
    CUdeviceptr address = 0;
    CUstream stream = NULL;
    OK(cuCtxSetCurrent(NULL));
    GIVES(CUDA_ERROR_INVALID_CONTEXT, cuCtxGetId(NULL, &id));
    GIVES(CUDA_ERROR_INVALID_CONTEXT, cuCtxGetDevice(&device));
    MISUSE(CUDA_ERROR_INVALID_CONTEXT, cuMemAlloc_v2(&address, 1));
    MISUSE(CUDA_ERROR_INVALID_CONTEXT, cuStreamCreate(&stream, 0));
    MISUSE(CUDA_ERROR_INVALID_CONTEXT, cuStreamSynchronize(NULL));
}

static void destroyingTheCurrentContextPopsIt(void **state) {
    (void)state;
    const Peer second = openPeer(0);
    OK(cuCtxPushCurrent_v2(second.context));
    destroyPeer(second);
    assert_ptr_equal(currentContext(), the.context);
}

static bool primaryIsActive(void) {
    unsigned flags = 0;
    int active = -1;
    OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
    return active;
}

static void thePrimaryContextClosesAtItsLastRelease(void **state) {
    (void)state;
    CUcontext again = NULL;
    OK(cuDevicePrimaryCtxRetain(&again, 0));
    assert_ptr_equal(again, the.context);
    OK(cuDevicePrimaryCtxRelease_v2(0));
    assert_true(primaryIsActive());
    the = (Fixture){0};
    OK(cuDevicePrimaryCtxRelease_v2(0));
    assert_false(primaryIsActive());
    MISUSE(CUDA_ERROR_INVALID_CONTEXT, cuDevicePrimaryCtxRelease_v2(0));
    OK(cuDevicePrimaryCtxRetain(&again, 0));
}

static void aResetKeepsTheHandleAndChangesTheId(void **state) {
    (void)state;
    CUcontext before = the.context;
    CUcontext after = NULL;
    unsigned long long oldId = 0;
    unsigned long long newId = 0;
    CUdeviceptr address = 0;
    OK(cuCtxGetId(NULL, &oldId));
    the = (Fixture){0};
    OK(cuDevicePrimaryCtxReset_v2(0));
    assert_false(primaryIsActive());
    GIVES(CUDA_ERROR_CONTEXT_IS_DESTROYED, cuMemAlloc_v2(&address, 1));
    GIVES(CUDA_ERROR_CONTEXT_IS_DESTROYED, cuCtxGetId(NULL, &newId));

    OK(cuDevicePrimaryCtxRetain(&after, 0));
    assert_ptr_equal(after, before);
    OK(cuCtxGetId(after, &newId));
    assert_int_not_equal(newId, oldId);
    /* The retain from before the reset still counts. */
    OK(cuDevicePrimaryCtxRelease_v2(0));
    assert_true(primaryIsActive());
}

static void primaryFlagsChangeWhileItIsActive(void **state) {
    (void)state;
    unsigned flags = 0;
    OK(cuDevicePrimaryCtxSetFlags_v2(0, CU_CTX_SCHED_BLOCKING_SYNC));
    OK(cuCtxGetFlags(&flags));
    OK(cuDevicePrimaryCtxSetFlags_v2(0, 0));
    assert_int_equal(flags & CU_CTX_SCHED_MASK, CU_CTX_SCHED_BLOCKING_SYNC);
}

static void primaryFlagsExcludeMapHost(void **state) {
    (void)state;
    GIVES(CUDA_ERROR_INVALID_VALUE, cuDevicePrimaryCtxSetFlags_v2(0, CU_CTX_MAP_HOST));
}

static void settingsAreReadBack(void **state) {
    (void)state;
    size_t heap = 0;
    int config = 0;
    int least = 1;
    int greatest = 1;
    OK(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 32 << 20));
    OK(cuCtxGetLimit(&heap, CU_LIMIT_MALLOC_HEAP_SIZE));
    assert_int_equal(heap, 32 << 20);
    OK(cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_EQUAL));
    OK(cuCtxGetCacheConfig(&config));
    assert_int_equal(config, CU_FUNC_CACHE_PREFER_EQUAL);
    OK(cuCtxGetStreamPriorityRange(&least, &greatest));
    assert_true(least == 0 && greatest < 0);
    OK(cuProfilerStart());
    OK(cuProfilerStop());
}

static const struct CMUnitTest cases[] = {
    CASE(setReplacesTheTopOfTheStackAndNullPopsIt),
    CASE(aNewThreadHasNoContext),
    CASE(withNoContextOnlyQuestionsAreInnocent),
    CASE(destroyingTheCurrentContextPopsIt),
    CASE(thePrimaryContextClosesAtItsLastRelease),
    CASE(aResetKeepsTheHandleAndChangesTheId),
    CASE(primaryFlagsChangeWhileItIsActive),
    CASE(primaryFlagsExcludeMapHost),
    CASE(settingsAreReadBack),
};

const Cases contextCases = {cases, COUNT_OF(cases)};
