/* Modules and launches. */
#include "kernel.h"

static void aKernelGetsItsArguments(void **state) {
    (void)state;
    CUfunction kernel = scaledAddOf(loadModule());
    unsigned *x = (unsigned *)the.pinned;
    for (unsigned i = 0; i < usualThreads; ++i) {
        x[i] = i * 2654435761U;
    }
    const unsigned count = usualThreads - 7;
    OK(launch(kernel, usualShape, the.stream, the.buffer, (CUdeviceptr)x, count));
    OK(cuStreamSynchronize(the.stream));
    const unsigned *y = (const unsigned *)download(the.buffer);
    for (unsigned i = 0; i < usualThreads; ++i) {
        assert_int_equal(y[i], i < count ? scaledAddend(x[i]) : 0);
    }
}

static void eachThreadOfTheGridRunsOnce(void **state) {
    (void)state;
    CUfunction kernel = scaledAddOf(loadModule());
    const Shape shape = {{2, 3, 4}, {7, 6, 5}};
    fillAndWait(the.otherBuffer, 3, the.stream);
    OK(launch(kernel, shape, the.stream, the.buffer, the.otherBuffer, bufferBytes / 4));
    OK(cuStreamSynchronize(the.stream));
    assert_true(holdsOneSum(the.buffer, 3, 2 * 3 * 4 * 7 * 6 * 5));
}

static void aLaunchReturnsAtOnceAndKeepsItsPlace(void **state) {
    (void)state;
    CUfunction kernel = scaledAddOf(loadModule());
    /* A real driver may put off loading until the first launch, and wait then. */
    OK(launch(kernel, usualShape, the.stream, the.buffer, the.otherBuffer, 0));
    OK(cuStreamSynchronize(the.stream));

    hold(the.stream);
    OK(cuMemsetD8Async(the.otherBuffer, 5, bufferBytes, the.stream));
    OK(launch(kernel, usualShape, the.stream, the.buffer, the.otherBuffer, usualThreads));
    OK(cuMemsetD8Async(the.otherBuffer, 6, bufferBytes, the.stream));
    GIVES(CUDA_ERROR_NOT_READY, cuStreamQuery(the.stream));
    letGo();
    OK(cuStreamSynchronize(the.stream));
    assert_true(holdsOneSum(the.buffer, 5, usualThreads));
}

static void impossibleShapesAreRefused(void **state) {
    (void)state;
    CUfunction kernel = scaledAddOf(loadModule());
    const Shape shapes[] = {{{0, 1, 1}, {1, 1, 1}},     {{1, 1, 1}, {1, 0, 1}},
                            {{1, 65536, 1}, {1, 1, 1}}, {{1, 1, 1}, {1025, 1, 1}},
                            {{1, 1, 1}, {1, 1, 65}},    {{1, 1, 1}, {32, 33, 1}}};
    for (size_t i = 0; i < COUNT_OF(shapes); ++i) {
        GIVES(CUDA_ERROR_INVALID_VALUE,
              launch(kernel, shapes[i], the.stream, the.buffer, the.otherBuffer, 1));
    }
    OK(cuStreamSynchronize(the.stream));
    assert_true(holdsOnly(the.buffer, 0));
}

static void aFunctionIsFoundByItsWholeName(void **state) {
    (void)state;
    CUmodule module = loadModule();
    CUfunction kernel = NULL;
    GIVES(CUDA_ERROR_NOT_FOUND, cuModuleGetFunction(&kernel, module, "scaled"));
    assert_ptr_equal(scaledAddOf(module), scaledAddOf(module));
    OK(cuModuleUnload(module));
}

static void aBadImageIsRefused(void **state) {
    (void)state;
    CUmodule module = NULL;
    const char *cutShort = ".version 4.0\n.target sm_50\n.address_size 64\n.entry k(.param .u64 p";
    GIVES(CUDA_ERROR_INVALID_IMAGE, cuModuleLoadData(&module, "This is no image of any kind."));
    GIVES(CUDA_ERROR_INVALID_PTX, cuModuleLoadData(&module, cutShort));
}

static void unloadingWaitsForAQueuedKernel(void **state) {
    (void)state;
    CUmodule module = loadModule();
    CUfunction kernel = scaledAddOf(module);
    delay(the.stream);
    OK(launch(kernel, usualShape, the.stream, the.buffer, the.otherBuffer, usualThreads));
    OK(cuModuleUnload(module));
    assert_true(delayHasEnded());
    assert_true(holdsOneSum(the.buffer, 0, usualThreads));
}

static const struct CMUnitTest cases[] = {
    CASE(aKernelGetsItsArguments),
    CASE(eachThreadOfTheGridRunsOnce),
    CASE(aLaunchReturnsAtOnceAndKeepsItsPlace),
    CASE(impossibleShapesAreRefused),
    CASE(aFunctionIsFoundByItsWholeName),
    CASE(aBadImageIsRefused),
    CASE(unloadingWaitsForAQueuedKernel),
};

const Cases launchCases = {cases, COUNT_OF(cases)};
