/* Modules and launches. */
#include "kernel.h"

#include <string.h>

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

#define PTX_HEADER ".version 4.0\n.target sm_50\n.address_size 64\n"

static void expectInvalidPtx(const char *ptx, const char *complaint) {
    char errors[1024] = "";
    char notes[1024] = "";
    int options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                     CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {errors, (void *)sizeof errors, notes, (void *)sizeof notes};
    CUmodule module = NULL;
    GIVES(CUDA_ERROR_INVALID_PTX,
          cuModuleLoadDataEx(&module, ptx, COUNT_OF(options), options, values));
    if (strstr(errors, complaint) == NULL) {
        fail_msg("the log says \"%s\"", errors);
    }
}

static void theLogSaysWhatIsWrongWithPtx(void **state) {
    (void)state;
    expectInvalidPtx(PTX_HEADER ".entry k() {\nfrobnicate;\n}\n", "frobnicate");
    expectInvalidPtx(PTX_HEADER "nonsense\n", "line 4");
}

static void ptxFromTheFutureIsRefused(void **state) {
    (void)state;
    CUmodule module = NULL;
    GIVES(CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
          cuModuleLoadData(&module, ".version 99.0\n.target sm_50\n.address_size 64\n"));
    expectInvalidPtx(".version 8.7\n.target sm_120\n.address_size 64\n.entry k() {ret;}\n",
                     ".target");
}

static CUresult launchRow(CUfunction kernel, unsigned threads, unsigned sharedBytes, void **values,
                          void **extra) {
    return cuLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, sharedBytes, the.stream, values, extra);
}

static CUdeviceptr globalOf(CUmodule module, const char *name, size_t expectedBytes) {
    CUdeviceptr address = 0;
    size_t bytes = 0;
    OK(cuModuleGetGlobal_v2(&address, &bytes, module, name));
    assert_int_equal(bytes, expectedBytes);
    return address;
}

static unsigned totalAfterAdding(CUmodule module) {
    unsigned total = 0;
    OK(launchRow(functionOf(module, "addToTotal"), 3, 0, NULL, NULL));
    OK(cuStreamSynchronize(the.stream));
    OK(cuMemcpyDtoH_v2(&total, globalOf(module, "total", sizeof total), sizeof total));
    return total;
}

static void eachModuleHasItsOwnGlobals(void **state) {
    (void)state;
    CUmodule first = loadModule();
    CUmodule second = loadModule();
    const unsigned addends[addendCount] = {2, 3, 5, 7};
    OK(cuMemcpyHtoDAsync_v2(globalOf(first, "addends", sizeof addends), addends, sizeof addends,
                            the.stream));
    assert_int_equal(totalAfterAdding(first), initialTotal + 17);
    assert_int_equal(totalAfterAdding(second), initialTotal + sumOfInitialAddends);
    assert_int_equal(totalAfterAdding(first), initialTotal + 2 * 17);
    CUdeviceptr address = 0;
    GIVES(CUDA_ERROR_NOT_FOUND, cuModuleGetGlobal_v2(&address, NULL, first, "tota"));
}

static int attributeOf(CUfunction kernel, int attribute) {
    int value = -2;
    OK(cuFuncGetAttribute(&value, attribute, kernel));
    return value;
}

static CUresult launchBounded(CUfunction kernel, unsigned threads, unsigned sharedBytes) {
    void *values[] = {&the.buffer, &threads};
    return launchRow(kernel, threads, sharedBytes, values, NULL);
}

static void expectBoundsIn(CUmodule module) {
    CUfunction kernel = functionOf(module, "boundedIncrement");
    assert_int_equal(attributeOf(kernel, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), boundedThreads);
    assert_int_equal(attributeOf(kernel, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES), boundedSharedBytes);
    GIVES(CUDA_ERROR_INVALID_VALUE, launchBounded(kernel, boundedThreads + 1, 0));
    OK(cuMemsetD8Async(the.buffer, 0, bufferBytes, the.stream));
    OK(launchBounded(kernel, boundedThreads, 0));
    OK(cuStreamSynchronize(the.stream));
    const unsigned *words = (const unsigned *)download(the.buffer);
    assert_int_equal(words[boundedThreads - 1], 1);
    assert_int_equal(words[boundedThreads], 0);
}

static void launchBoundsLimitABlock(void **state) {
    (void)state;
    expectBoundsIn(loadModule());
}

static void aBlocksThreadsMeetAtABarrier(void **state) {
    (void)state;
    unsigned words[usualThreads];
    for (unsigned i = 0; i < usualThreads; ++i) {
        words[i] = i;
    }
    OK(cuMemcpyHtoDAsync_v2(the.buffer, words, sizeof words, the.stream));
    OK(launchReversal(1));
    OK(cuStreamSynchronize(the.stream));
    const unsigned block = usualShape.threads[0] * usualShape.threads[1] * usualShape.threads[2];
    for (unsigned i = 0; i < usualThreads; ++i) {
        words[i] = i / block * block + (block - 1 - i % block);
    }
    assert_memory_equal(download(the.buffer), words, sizeof words);
}

static void aLaunchMayHaveAPriority(void **state) {
    (void)state;
    CUlaunchAttribute attribute = {.id = CU_LAUNCH_ATTRIBUTE_PRIORITY};
    OK(cuCtxGetStreamPriorityRange(NULL, &attribute.priority));
    const CUlaunchConfig config = {2, 1, 1, 3, 1, 1, 0, the.stream, &attribute, 1};
    unsigned count = 7;
    void *values[] = {&the.buffer, &count};
    OK(cuLaunchKernelEx(&config, functionOf(loadModule(), "boundedIncrement"), values, NULL));
    OK(cuStreamSynchronize(the.stream));
    const unsigned expected[] = {1, 1, 1, 1, 1, 1, 0};
    assert_memory_equal(download(the.buffer), expected, sizeof expected);
}

static void machineCodeRunsOnItsOwnArchitecture(void **state) {
    (void)state;
    enum { computeCapabilityMajor = 75 };
    int major = 0;
    OK(cuDeviceGetAttribute(&major, computeCapabilityMajor, 0));
    if (major != 9) {
        skipBecause("the next case needs an sm_90 GPU");
    }
    const KernelImage images[] = {cubinImage, fatbinImage};
    for (size_t i = 0; i < COUNT_OF(images); ++i) {
        CUmodule module = loadImage(images[i]);
        assert_int_equal(totalAfterAdding(module), initialTotal + sumOfInitialAddends);
        expectBoundsIn(module);
    }
    CUmodule module = NULL;
    GIVES(CUDA_ERROR_NO_BINARY_FOR_GPU, cuModuleLoadData(&module, wrongCubinImage.bytes));
}

static void moreSharedMemoryMustBeAskedFor(void **state) {
    (void)state;
    enum { usual = (48 << 10) - boundedSharedBytes, more = 56 << 10 };
    const int limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    CUfunction kernel = functionOf(loadModule(), "boundedIncrement");
    assert_int_equal(attributeOf(kernel, limit), usual);
    OK(launchBounded(kernel, 1, usual));
    GIVES(CUDA_ERROR_INVALID_VALUE, launchBounded(kernel, 1, usual + 1));

    OK(cuFuncSetAttribute(kernel, limit, more));
    OK(launchBounded(kernel, 1, more));
    GIVES(CUDA_ERROR_INVALID_VALUE, launchBounded(kernel, 1, more + 1));
    GIVES(CUDA_ERROR_INVALID_VALUE, cuFuncSetAttribute(kernel, limit, 1 << 20));
    GIVES(CUDA_ERROR_INVALID_VALUE, cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_NUM_REGS, 32));
    assert_int_equal(attributeOf(kernel, limit), more);
}

static int residentBlocks(CUfunction kernel, int threads, size_t sharedBytes) {
    int blocks = -1;
    OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, sharedBytes));
    return blocks;
}

static void occupancyHeedsBoundsAndSharedMemory(void **state) {
    (void)state;
    CUfunction kernel = functionOf(loadModule(), "boundedIncrement");
    const int most = residentBlocks(kernel, boundedThreads, 0);
    assert_in_range(residentBlocks(kernel, boundedThreads, 40 << 10), 1, most - 1);
    assert_int_equal(residentBlocks(kernel, boundedThreads, 1 << 20), 0);

    int blocks = 0;
    int threads = 0;
    OK(cuOccupancyMaxPotentialBlockSize(&blocks, &threads, kernel, NULL, 0, 0));
    assert_int_equal(threads, boundedThreads);
    assert_true(blocks >= most && blocks % most == 0);
    OK(cuOccupancyMaxPotentialBlockSize(&blocks, &threads, kernel, NULL, 0, 64));
    assert_int_equal(threads, 64);
}

static void argumentsMayComeInOneBuffer(void **state) {
    (void)state;
    CUfunction kernel = functionOf(loadModule(), "boundedIncrement");
    struct {
        CUdeviceptr words;
        unsigned count;
        unsigned excess[8];
    } arguments = {the.buffer, 1, {0}};
    size_t bytes = sizeof arguments.words + sizeof arguments.count;
    void *values[] = {&arguments.words, &arguments.count};
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_BUFFER_POINTER,
                     &arguments, CU_LAUNCH_PARAM_END};
    OK(launchRow(kernel, 2, 0, NULL, extra));
    OK(cuStreamSynchronize(the.stream));
    const unsigned expected[] = {1, 0};
    assert_memory_equal(download(the.buffer), expected, sizeof expected);

    GIVES(CUDA_ERROR_INVALID_VALUE, launchRow(kernel, 2, 0, values, extra));
    bytes = sizeof arguments;
    GIVES(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, launchRow(kernel, 2, 0, NULL, extra));
}

static void aLaunchTakesItsContextFromItsStream(void **state) {
    (void)state;
    CUfunction kernel = scaledAddOf(loadModule());
    const Peer second = openPeer(0);
    OK(cuCtxSetCurrent(second.context));
    const CUresult result =
        launch(kernel, usualShape, the.stream, the.buffer, the.otherBuffer, usualThreads);
    OK(cuCtxSetCurrent(the.context));
    OK(result);
    OK(cuStreamSynchronize(the.stream));
    assert_true(holdsOneSum(the.buffer, 0, usualThreads));
}

static Mailbox *startBorrowing(unsigned rounds, unsigned words, unsigned patienceMs) {
    Mailbox *mailbox = (Mailbox *)the.pinned;
    *mailbox = (Mailbox){.rounds = rounds, .words = words, .patienceMs = patienceMs};
    void *values[] = {&mailbox};
    OK(launchRow(functionOf(loadModule(), "borrowMemory"), 1, 0, values, NULL));
    return mailbox;
}

static void aRunningKernelTalksToTheHost(void **state) {
    (void)state;
    enum { rounds = 3, words = 100 };
    Mailbox *mailbox = startBorrowing(rounds, words, usualPatienceMs);
    while (cuStreamQuery(the.stream) == CUDA_ERROR_NOT_READY) {
        const unsigned request = __atomic_load_n(&mailbox->request, __ATOMIC_ACQUIRE);
        if (request != mailbox->answered) {
            mailbox->memory = request % 2 == 1 ? (void *)the.buffer : NULL;
            __atomic_store_n(&mailbox->answered, request, __ATOMIC_RELEASE);
        }
    }
    assert_int_equal(mailbox->outcome, mailboxSucceeded);
    assert_int_equal(mailbox->request, 2 * rounds);
    assert_int_equal(((const unsigned *)download(the.buffer))[words - 1],
                     BORROWED_WORD(rounds - 1, words - 1));
}

static void aKernelThatGetsNoAnswerGivesUp(void **state) {
    (void)state;
    const Mailbox *mailbox = startBorrowing(1, 1, 20);
    OK(cuStreamSynchronize(the.stream));
    assert_int_equal(mailbox->outcome, mailboxTimedOut);
    assert_int_equal(mailbox->request, 1);
}

static int launchCooperatively(void *kernel, unsigned blocksX, unsigned blocksY, unsigned blocksZ,
                               unsigned threadsX, unsigned threadsY, unsigned threadsZ,
                               unsigned sharedBytes, void *stream, void **values, void **extra) {
    (void)extra;
    return cuLaunchCooperativeKernel(kernel, blocksX, blocksY, blocksZ, threadsX, threadsY,
                                     threadsZ, sharedBytes, stream, values);
}

static void aCooperativeLaunchMustBeResidentAtOnce(void **state) {
    (void)state;
    int isSupported = 0;
    OK(cuDeviceGetAttribute(&isSupported, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 0));
    assert_true(isSupported);
    const CUfunction kernel = scaledAddOf(loadModule());
    const Shape tooLarge = {{1 << 20, 1, 1}, {32, 1, 1}};
    GIVES(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
          launchScaledAdd(launchCooperatively, kernel, tooLarge, the.stream, the.buffer,
                          the.otherBuffer, usualThreads));
    OK(launchScaledAdd(launchCooperatively, kernel, usualShape, the.stream, the.buffer,
                       the.otherBuffer, usualThreads));
    OK(cuStreamSynchronize(the.stream));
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
    CASE(theLogSaysWhatIsWrongWithPtx),
    CASE(ptxFromTheFutureIsRefused),
    CASE(eachModuleHasItsOwnGlobals),
    CASE(launchBoundsLimitABlock),
    CASE(aBlocksThreadsMeetAtABarrier),
    CASE(aLaunchMayHaveAPriority),
    CASE(machineCodeRunsOnItsOwnArchitecture),
    CASE(moreSharedMemoryMustBeAskedFor),
    CASE(occupancyHeedsBoundsAndSharedMemory),
    CASE(argumentsMayComeInOneBuffer),
    CASE(aLaunchTakesItsContextFromItsStream),
    CASE(aRunningKernelTalksToTheHost),
    CASE(aKernelThatGetsNoAnswerGivesUp),
    CASE(aCooperativeLaunchMustBeResidentAtOnce),
};

const Cases launchCases = {cases, COUNT_OF(cases)};
