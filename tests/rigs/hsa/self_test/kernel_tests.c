/* A real code object, which HIP loads and launches. */
#include "fixture.h"
#include "scaled_add.h"
#include "tests.h"

/* The module is in GPU 0, and the caller unloads it. */
static void *loadScaledAdd(HipModule *module) {
    if (scaledAddCodeObject == NULL) {
        print_message("# skipped: the next case needs a build with clang and lld\n");
        skip();
    }
    void *kernel = NULL;
    assert_hip(hip.SetDevice(0));
    assert_hip(hip.ModuleLoadData(module, scaledAddCodeObject));
    assert_hip(hip.ModuleGetFunction(&kernel, *module, "scaledAdd"));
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
    HipModule module = NULL;
    void *kernel = loadScaledAdd(&module);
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
    HipModule module = NULL;
    void *kernel = loadScaledAdd(&module);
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
    HipModule module = NULL;
    void *kernel = loadScaledAdd(&module);
    expectViolationIn(pageable, kernel);
    /* HIP 5 itself refuses to launch with the memory of a GPU to which there is no link. */
    if (expected.linked || expected.hipMajor > 5) {
        expectViolationIn(onGpu1, kernel);
    }
    assert_hip(hip.ModuleUnload(module));
}
