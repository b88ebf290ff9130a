/* A real code object, which HIP loads and launches. */
#include "fixture.h"
#include "scaled_add.h"
#include "tests.h"

#include <sched.h>

/* The module is in GPU 0, and the caller unloads it. */
static HipModule load(KernelImage image) {
    if (image.bytes == NULL) {
        print_message("# skipped: the next case needs a build with clang and lld\n");
        skip();
    }
    HipModule module = NULL;
    assert_hip(hip.SetDevice(0));
    assert_hip(hip.ModuleLoadData(&module, image.bytes));
    return module;
}

static void *functionOf(HipModule module, const char *name) {
    void *kernel = NULL;
    assert_hip(hip.ModuleGetFunction(&kernel, module, name));
    return kernel;
}

static void runOnGpu0(void *kernel, Shape shape, const void *y, const void *x, unsigned count) {
    assert_hip(launchScaledAdd(hip.ModuleLaunchKernel, kernel, shape, streams[0], (uintptr_t)y,
                               (uintptr_t)x, count));
    assert_hip(hip.StreamSynchronize(streams[0]));
}

static const void *addressForGpus(Buffer buffer) {
    void *address = buffer.memory;
    if (buffer.place == registered) {
        assert_hip(hip.HostGetDevicePointer(&address, buffer.memory, 0));
    }
    return address;
}

void aKernelGetsItsArguments(void **state) {
    (void)state;
    HipModule module = load(codeObjectImage);
    void *kernel = functionOf(module, "scaledAdd");
    const Place places[] = {onGpu0, pinned, registered, managed};
    const Buffer x = makeBuffer(onGpu0);
    for (size_t i = 0; i < sizeof places / sizeof *places; ++i) {
        const Buffer y = makeBuffer(places[i]);
        runOnGpu0(kernel, usualShape, addressForGpus(y), x.memory, usualThreads - 7);
        modelScaledAdd(y.model, x.model, usualThreads - 7);
        assertMatchesModel(y, "a kernel");
        freeBuffer(y);
    }
    freeBuffer(x);
    assert_hip(hip.ModuleUnload(module));
}

void eachThreadOfTheGridRunsOnce(void **state) {
    (void)state;
    HipModule module = load(codeObjectImage);
    void *kernel = functionOf(module, "scaledAdd");
    const Buffer x = makeBuffer(onGpu0);
    const Buffer y = makeBuffer(onGpu0);
    const Shape shape = {{2, 3, 4}, {7, 6, 5}};
    runOnGpu0(kernel, shape, y.memory, x.memory, bufferBytes / sizeof(unsigned));
    modelScaledAdd(y.model, x.model, 2 * 3 * 4 * 7 * 6 * 5);
    assertMatchesModel(y, "a kernel");
    freeBuffer(y);
    freeBuffer(x);
    assert_hip(hip.ModuleUnload(module));
}

static void expectViolationIn(Place place, void *kernel) {
    const Buffer x = makeBuffer(onGpu0);
    const Buffer y = makeBuffer(place);
    runOnGpu0(kernel, usualShape, y.memory, x.memory, usualThreads);
    assert_int_equal(rig->takeViolations(), 1);
    assertMatchesModel(y, "a kernel without access");
    freeBuffer(y);
    freeBuffer(x);
}

void aKernelWithoutAccessIsAViolation(void **state) {
    (void)state;
    HipModule module = load(codeObjectImage);
    void *kernel = functionOf(module, "scaledAdd");
    expectViolationIn(pageable, kernel);
    /* HIP 5 itself refuses to launch with the memory of a GPU to which there is no link. */
    if (expected.linked || expected.hipMajor > 5) {
        expectViolationIn(onGpu1, kernel);
    }
    assert_hip(hip.ModuleUnload(module));
}

static void launchOneThread(HipModule module, const char *name, HipStream stream, void **values) {
    assert_hip(hip.ModuleLaunchKernel(functionOf(module, name), 1, 1, 1, 1, 1, 1, 0, stream, values,
                                      NULL));
}

static void *globalOf(HipModule module, const char *name, size_t expectedBytes) {
    void *address = NULL;
    size_t bytes = 0;
    assert_hip(hip.ModuleGetGlobal(&address, &bytes, module, name));
    assert_int_equal(bytes, expectedBytes);
    return address;
}

static unsigned totalAfterAdding(HipModule module) {
    unsigned total = 0;
    launchOneThread(module, "addToTotal", streams[0], NULL);
    assert_hip(hip.MemcpyAsync(&total, globalOf(module, "total", sizeof total), sizeof total,
                               hipMemcpyDefault, streams[0]));
    assert_hip(hip.StreamSynchronize(streams[0]));
    return total;
}

void eachModuleHasItsOwnGlobals(void **state) {
    (void)state;
    HipModule first = load(codeObjectImage);
    HipModule second = load(bundleImage);
    const unsigned addends[addendCount] = {2, 3, 5, 7};
    assert_hip(hip.MemcpyAsync(globalOf(first, "addends", sizeof addends), addends, sizeof addends,
                               hipMemcpyDefault, streams[0]));
    assert_int_equal(totalAfterAdding(first), initialTotal + 17);
    assert_int_equal(totalAfterAdding(second), initialTotal + sumOfInitialAddends);
    assert_int_equal(totalAfterAdding(first), initialTotal + 2 * 17);
    assert_hip(hip.ModuleUnload(second));
    assert_hip(hip.ModuleUnload(first));
}

void launchBoundsAndSharedMemoryReachHip(void **state) {
    (void)state;
    HipModule module = load(codeObjectImage);
    void *kernel = functionOf(module, "boundedIncrement");
    int value = 0;
    assert_hip(hip.FuncGetAttribute(&value, hipFuncMaxThreadsPerBlock, kernel));
    assert_int_equal(value, boundedThreads);
    assert_hip(hip.FuncGetAttribute(&value, hipFuncSharedSizeBytes, kernel));
    assert_int_equal(value, boundedSharedBytes);
    assert_hip(hip.ModuleUnload(module));
}

static void awaitRequest(const Mailbox *mailbox, unsigned request) {
    while (__atomic_load_n(&mailbox->request, __ATOMIC_ACQUIRE) != request) {
        assert_int_equal(__atomic_load_n(&mailbox->outcome, __ATOMIC_ACQUIRE), mailboxUnfinished);
        sched_yield();
    }
}

void aPollingKernelHoldsUpNoOther(void **state) {
    (void)state;
    enum { words = 100 };
    HipModule module = load(codeObjectImage);
    HipStream stream = NULL;
    assert_hip(hip.StreamCreateWithPriority(&stream, hipStreamNonBlocking, 0));
    const Buffer lent = makeBuffer(onGpu0);
    const Buffer shared = makeBuffer(pinned);
    Mailbox *mailbox = (Mailbox *)shared.memory;
    *mailbox = (Mailbox){.rounds = 1, .words = words, .patienceMs = usualPatienceMs};
    launchOneThread(module, "borrowMemory", stream, (void *[]){&mailbox});

    awaitRequest(mailbox, 1);
    assert_int_equal(totalAfterAdding(module), initialTotal + sumOfInitialAddends);
    mailbox->memory = lent.memory;
    __atomic_store_n(&mailbox->answered, 1, __ATOMIC_RELEASE);
    awaitRequest(mailbox, 2);
    __atomic_store_n(&mailbox->answered, 2, __ATOMIC_RELEASE);
    assert_hip(hip.StreamSynchronize(stream));

    assert_int_equal(mailbox->outcome, mailboxSucceeded);
    for (unsigned i = 0; i < words; ++i) {
        ((unsigned *)lent.model)[i] = BORROWED_WORD(0, i);
    }
    assertMatchesModel(lent, "a kernel that borrowed it");
    freeBuffer(shared);
    freeBuffer(lent);
    assert_hip(hip.StreamDestroy(stream));
    assert_hip(hip.ModuleUnload(module));
}

void codeForAnotherProcessorIsRefused(void **state) {
    (void)state;
    assert_hip(hip.ModuleUnload(load(bundleImage)));
    HipModule module = NULL;
    assert_int_not_equal(hip.ModuleLoadData(&module, wrongCodeObjectImage.bytes), hipSuccess);
    /* HIP 5 aborts on this. */
    if (expected.hipMajor > 5) {
        assert_int_not_equal(hip.ModuleLoadData(&module, wrongBundleImage.bytes), hipSuccess);
    }
}
