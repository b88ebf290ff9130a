/* Launching kernels, and asking what they need. */
#include "streams/stream_choice.h"
#include "support.h"

#include <limits.h>
#include <scaled_add.h>
#include <string.h>

static int attributeOf(int device, gpuDeviceAttr attribute) {
    int value = -1;
    OK(gpuDeviceGetAttribute(&value, attribute, device));
    return value;
}

static int functionAttribute(gpuFunction_t function, gpuFuncAttribute attribute) {
    int value = INT_MIN;
    OK(gpuFuncGetAttribute(&value, attribute, function));
    return value;
}

/* The parameters of scaledAdd, which are packed as this struct is. */
typedef struct Arguments {
    unsigned char bias;
    void *y;
    unsigned short scale;
    unsigned count;
    const void *x;
} Arguments;

typedef struct Sum {
    gpuFunction_t function;
    Buffer y;
    Buffer x;
    Arguments packed;
    size_t packedBytes;
    void *each[5];
    void *extra[5];
} Sum;

/* A launch of scaledAdd with its arguments ready in both forms. */
static Sum *newSum(int device) {
    Sum *sum = scopedAlloc(sizeof *sum);
    sum->function = functionOf(newModule(device), "scaledAdd");
    sum->y = newBuffer(DeviceMemory, device, (usualThreads + 1) * sizeof(unsigned));
    sum->x = newBuffer(DeviceMemory, device, sum->y.bytes);
    /* The count is one more than the grid covers, so that too many threads show too. */
    Arguments *packed = &sum->packed;
    *packed = (Arguments){0xAB, sum->y.at, 0x1234, usualThreads + 1, sum->x.at};
    sum->packedBytes = sizeof *packed;
    void *each[] = {&packed->bias, &packed->y, &packed->scale, &packed->count, &packed->x};
    void *extra[] = {GPU_LAUNCH_PARAM_BUFFER_POINTER, packed, GPU_LAUNCH_PARAM_BUFFER_SIZE,
                     &sum->packedBytes, GPU_LAUNCH_PARAM_END};
    memcpy((void *)sum->each, (void *)each, sizeof each);
    memcpy((void *)sum->extra, (void *)extra, sizeof extra);
    return sum;
}

static void queueSum(const Sum *sum, gpuStream_t stream, void **arguments, void **extra) {
    const unsigned *grid = usualShape.blocks;
    const unsigned *block = usualShape.threads;
    OK(gpuModuleLaunchKernel(sum->function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                             0, stream, arguments, extra));
    for (size_t i = 0; i < usualThreads; ++i) {
        ((unsigned *)sum->y.model)[i] +=
            sum->packed.scale * ((const unsigned *)sum->x.model)[i] + sum->packed.bias;
    }
}

BACKEND_TEST(arguments_in_either_form_are_copied_before_the_call_returns) {
    Sum *sum = newSum(device);
    gpuStream_t stream = newStream(device);
    queueSum(sum, stream, sum->each, NULL); /* A first use may wait. */
    Gate *gate = holdStream(stream);
    ++sum->packed.bias;
    queueSum(sum, stream, sum->each, NULL);
    ++sum->packed.scale;
    queueSum(sum, stream, NULL, sum->extra);
    memset(&sum->packed, 0, sizeof sum->packed);
    openGate(gate);
    OK(gpuStreamSynchronize(stream));
    CHECK_BUFFER(sum->y);
}

BACKEND_TEST(arguments_that_are_missing_or_malformed_are_refused) {
    Sum *sum = newSum(device);
    size_t tooFew = sizeof(Arguments) - sizeof(void *);
    void *const pointer = GPU_LAUNCH_PARAM_BUFFER_POINTER;
    void *const size = GPU_LAUNCH_PARAM_BUFFER_SIZE;
    void *const end = GPU_LAUNCH_PARAM_END;
    const struct {
        const char *label;
        void **arguments;
        void **extra;
    } mistakes[] = {
        {"neither form", NULL, NULL},
        {"both forms", sum->each, sum->extra},
        {"an empty list", NULL, (void *[]){end}},
        {"no size", NULL, (void *[]){pointer, &sum->packed, end}},
        {"no buffer", NULL, (void *[]){size, &sum->packedBytes, end}},
        {"a null size", NULL, (void *[]){pointer, &sum->packed, size, NULL, end}},
        {"a null buffer", NULL, (void *[]){pointer, NULL, size, &sum->packedBytes, end}},
        {"too few bytes", NULL, (void *[]){pointer, &sum->packed, size, &tooFew, end}},
        {"an unknown key", NULL, (void *[]){(void *)7, &sum->packed, end}},
    };
    FOR_EACH (mistake, mistakes) {
        noteStep("%s", mistake->label);
        FAILS(gpuErrorInvalidValue, gpuModuleLaunchKernel(sum->function, 1, 1, 1, 1, 1, 1, 0, NULL,
                                                          mistake->arguments, mistake->extra));
    }
    noteStep("a null address");
    sum->each[4] = NULL;
    FAILS_SAYING(gpuErrorInvalidValue, "kernel argument 5 of 5 is missing",
                 gpuModuleLaunchKernel(sum->function, 1, 1, 1, 1, 1, 1, 0, NULL, sum->each, NULL));
    CHECK_BUFFER(sum->y);
}

BACKEND_TEST(an_impossible_shape_is_refused_and_nothing_runs) {
    Sum *sum = newSum(device);
    const unsigned threads = attributeOf(device, gpuDevAttrMaxThreadsPerBlock);
    const unsigned shared = attributeOf(device, gpuDevAttrMaxSharedMemoryPerBlock);
#define PAST(attribute) ((unsigned)attributeOf(device, attribute) + 1)
    const struct {
        const char *label;
        Shape shape;
        unsigned sharedBytes;
    } mistakes[] = {
        {"no blocks in x", {{0, 1, 1}, {1, 1, 1}}, 0},
        {"no blocks in y", {{1, 0, 1}, {1, 1, 1}}, 0},
        {"no blocks in z", {{1, 1, 0}, {1, 1, 1}}, 0},
        {"no threads in x", {{1, 1, 1}, {0, 1, 1}}, 0},
        {"no threads in y", {{1, 1, 1}, {1, 0, 1}}, 0},
        {"no threads in z", {{1, 1, 1}, {1, 1, 0}}, 0},
        {"too many blocks in x", {{PAST(gpuDevAttrMaxGridDimX), 1, 1}, {1, 1, 1}}, 0},
        {"too many blocks in y", {{1, PAST(gpuDevAttrMaxGridDimY), 1}, {1, 1, 1}}, 0},
        {"too many blocks in z", {{1, 1, PAST(gpuDevAttrMaxGridDimZ)}, {1, 1, 1}}, 0},
        {"too many threads in x", {{1, 1, 1}, {PAST(gpuDevAttrMaxBlockDimX), 1, 1}}, 0},
        {"too many threads in y", {{1, 1, 1}, {1, PAST(gpuDevAttrMaxBlockDimY), 1}}, 0},
        {"too many threads in z", {{1, 1, 1}, {1, 1, PAST(gpuDevAttrMaxBlockDimZ)}}, 0},
        {"too many threads in all", {{1, 1, 1}, {threads / 2, 2, 2}}, 0},
        {"a product that wraps around to 1", {{1, 1, 1}, {UINT_MAX, UINT_MAX, 1}}, 0},
        {"too much shared memory", {{1, 1, 1}, {1, 1, 1}}, shared + 1},
        {"shared memory that is negative as an int", {{1, 1, 1}, {1, 1, 1}}, UINT_MAX},
    };
#undef PAST
    FOR_EACH (mistake, mistakes) {
        const unsigned *grid = mistake->shape.blocks;
        const unsigned *block = mistake->shape.threads;
        noteStep("%s", mistake->label);
        FAILS(gpuErrorInvalidValue,
              gpuModuleLaunchKernel(sum->function, grid[0], grid[1], grid[2], block[0], block[1],
                                    block[2], mistake->sharedBytes, NULL, sum->each, NULL));
    }
    if (backendOf(device) == gpuBackendHip) {
        FAILS(gpuErrorInvalidValue, gpuModuleLaunchKernel(sum->function, 1U << 22, 1, 1, 1024, 1, 1,
                                                          0, NULL, sum->each, NULL));
    }
    queueSum(sum, NULL, sum->each, NULL);
    CHECK_BUFFER(sum->y);
}

static gpuError_t launchWith(gpuFunction_t increment, int threads, int sharedBytes) {
    void *words = NULL;
    unsigned count = 0;
    return gpuModuleLaunchKernel(increment, 1, 1, 1, threads, 1, 1, sharedBytes, NULL,
                                 (void *[]){(void *)&words, &count}, NULL);
}

BACKEND_TEST(a_kernels_own_limits_are_reported_and_kept) {
    gpuFunction_t increment = newIncrement(device);
    CHECK_EQ(functionAttribute(increment, gpuFuncAttributeMaxThreadsPerBlock), boundedThreads);
    CHECK_EQ(functionAttribute(increment, gpuFuncAttributeSharedSizeBytes), boundedSharedBytes);
    CHECK_EQ(functionAttribute(increment, gpuFuncAttributeNumRegs) > 0,
             backendOf(device) != gpuBackendHost);
    for (int attribute = 0; attribute <= gpuFuncAttributeMaxDynamicSharedMemorySize; ++attribute) {
        noteStep("attribute %d", attribute);
        CHECK(functionAttribute(increment, attribute) >= 0);
    }
    CHECK_EQ(functionAttribute(increment, gpuFuncAttributePreferredSharedMemoryCarveout), -1);

    const int room = functionAttribute(increment, gpuFuncAttributeMaxDynamicSharedMemorySize);
    CHECK_EQ(room + boundedSharedBytes, attributeOf(device, gpuDevAttrMaxSharedMemoryPerBlock));
    OK(launchWith(increment, boundedThreads, room));
    CHECK_EQ(launchWith(increment, boundedThreads + 1, 0), gpuErrorInvalidValue);
    CHECK_EQ(launchWith(increment, 1, room + 1), gpuErrorInvalidValue);

    int value = 0;
    FAILS(gpuErrorInvalidValue, gpuFuncGetAttribute(&value, (gpuFuncAttribute)-1, increment));
    FAILS(gpuErrorInvalidValue, gpuFuncGetAttribute(&value, (gpuFuncAttribute)1000, increment));
    FAILS(gpuErrorInvalidValue, gpuFuncGetAttribute(NULL, gpuFuncAttributeNumRegs, increment));
}

static void checkSharedMemoryLimit(gpuFunction_t increment, int device, int limit) {
    noteStep("a limit of %d on device %d", limit, device);
    OK(gpuSetDevice(device));
    OK(launchWith(increment, 1, limit));
    CHECK_EQ(launchWith(increment, 1, limit + 1), gpuErrorInvalidValue);
    CHECK_EQ(functionAttribute(increment, gpuFuncAttributeMaxDynamicSharedMemorySize), limit);
}

BACKEND_TEST(an_attribute_holds_on_devices_that_load_the_module_earlier_or_later) {
    const gpuFuncAttribute limit = gpuFuncAttributeMaxDynamicSharedMemorySize;
    const gpuFuncAttribute carveout = gpuFuncAttributePreferredSharedMemoryCarveout;
    const int sibling = siblingOf(device);
    const int most =
        attributeOf(device, gpuDevAttrMaxSharedMemoryPerBlockOptin) - boundedSharedBytes;
    gpuFunction_t increment = newIncrement(device);
    OK(gpuFuncSetAttribute(increment, limit, most));
    OK(gpuFuncSetAttribute(increment, carveout, 50));
    checkSharedMemoryLimit(increment, sibling, most);
    CHECK_EQ(functionAttribute(increment, carveout), 50);

    OK(gpuFuncSetAttribute(increment, limit, 1024));
    FAILS(gpuErrorInvalidValue, gpuFuncSetAttribute(increment, limit, most + 1));
    FAILS(gpuErrorInvalidValue, gpuFuncSetAttribute(increment, limit, -1));
    FAILS(gpuErrorInvalidValue, gpuFuncSetAttribute(increment, carveout, 101));
    FAILS(gpuErrorInvalidValue, gpuFuncSetAttribute(increment, carveout, -2));
    FAILS(gpuErrorInvalidValue, gpuFuncSetAttribute(increment, gpuFuncAttributeNumRegs, 32));
    checkSharedMemoryLimit(increment, sibling, 1024);
    checkSharedMemoryLimit(increment, device, 1024);
}

static int activeBlocks(gpuFunction_t function, int threads, size_t sharedBytes) {
    int blocks = -1;
    OK(gpuModuleOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, threads, sharedBytes));
    return blocks;
}

BACKEND_TEST(occupancy_suggests_only_shapes_that_can_be_launched) {
    gpuFunction_t increment = newIncrement(device);
    int grid = 0;
    int block = 0;
    OK(gpuModuleOccupancyMaxPotentialBlockSize(&grid, &block, increment, 0, 0));
    CHECK(grid >= attributeOf(device, gpuDevAttrMultiProcessorCount));
    OK(launchWith(increment, block, 0));
    OK(gpuModuleOccupancyMaxPotentialBlockSize(&grid, &block, increment, 0, 64));
    CHECK(block > 0 && block <= 64);

    const int blocks = activeBlocks(increment, boundedThreads, 0);
    const int hungryBlocks = activeBlocks(increment, boundedThreads, 40 * KiB);
    /* A CPU runs one block at a time, whatever it needs. */
    CHECK(backendOf(device) == gpuBackendHost ? hungryBlocks == 1 && blocks == 1
                                              : hungryBlocks > 0 && hungryBlocks < blocks);
    CHECK_AT_MOST(blocks,
                  attributeOf(device, gpuDevAttrMaxThreadsPerMultiProcessor) / boundedThreads);
    CHECK_EQ(activeBlocks(increment, boundedThreads + 1, 0), 0);
    CHECK_EQ(activeBlocks(increment, INT_MAX, 0), 0);
    CHECK_EQ(activeBlocks(increment, 1, 4 * GiB), 0);

    const gpuError_t code = gpuErrorInvalidValue;
    FAILS(code, gpuModuleOccupancyMaxPotentialBlockSize(&grid, &block, increment, 0, -1));
    FAILS(code, gpuModuleOccupancyMaxPotentialBlockSize(NULL, &block, increment, 0, 0));
    FAILS(code, gpuModuleOccupancyMaxPotentialBlockSize(&grid, NULL, increment, 0, 0));
    FAILS(code, gpuModuleOccupancyMaxActiveBlocksPerMultiprocessor(&grid, increment, 0, 0));
    FAILS(code, gpuModuleOccupancyMaxActiveBlocksPerMultiprocessor(&grid, increment, -1, 0));
    FAILS(code, gpuModuleOccupancyMaxActiveBlocksPerMultiprocessor(NULL, increment, 1, 0));
}

BACKEND_TEST(a_launch_is_ordered_in_any_stream_and_leaves_the_thread_as_it_was) {
    gpuFunction_t increment = newIncrement(device);
    const Buffer input = newBuffer(PinnedMemory, device, KiB);
    const Buffer output = newBuffer(PinnedMemory, device, KiB);
    for (StreamChoice choice = 0; choice < StreamChoiceCount; ++choice) {
        noteStep("stream choice %d", choice);
        gpuStream_t stream = chooseStream(choice, device, siblingOf(device));
        if (backendOf(currentDevice()) != backendOf(device)) {
            continue;
        }
        const Buffer words = newBuffer(DeviceMemory, currentDevice(), KiB);
        if (choice < SourcesNullStream) {
            OK(gpuSetDevice(nextDevice(words.device)));
        }
        gpuCtx_t context = currentContext();
        checkIncrements(increment, words, stream);

        Gate *gate = holdStream(stream);
        queueCopy(words, input, stream);
        OK(launchIncrement(increment, words, stream));
        modelIncrement(words);
        queueCopy(output, words, stream);
        awaitIdleThreads();
        openGate(gate);
        OK(gpuStreamSynchronize(stream));
        CHECK_BUFFER(output);
        CHECK_EQ(currentContext(), context);
    }
}

BACKEND_TEST(a_launch_needs_a_live_stream) {
    gpuFunction_t function = functionOf(newModule(device), "addToTotal");
    gpuStream_t destroyed = NULL;
    OK(gpuStreamCreate(&destroyed));
    OK(gpuModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, destroyed, NULL, NULL));
    OK(gpuStreamDestroy(destroyed));
    gpuStream_t streams[] = {destroyed, (gpuStream_t)3, (gpuStream_t)function};
    FOR_EACH (stream, streams) {
        FAILS(gpuErrorInvalidResourceHandle,
              gpuModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, *stream, NULL, NULL));
    }
}

BACKEND_TEST(a_free_waits_for_a_peers_kernel) {
    const int peer = siblingOf(device);
    skipWithoutLink(device, peer);
    enablePeer(device, peer);
    gpuFunction_t increment = newIncrement(device);
    gpuStream_t stream = newStream(device);
    const Buffer words = newBuffer(DeviceMemory, peer, KiB);
    checkIncrements(increment, words, stream);
    Gate *gate = holdUntilAwaited(stream);
    OK(launchIncrement(increment, words, stream));
    disown(words.at);
    OK(gpuFree(words.at));
    CHECK(hasPassed(gate));
}

typedef struct Race {
    gpuModule_t module;
    int devices[2];
} Race;

static void findAndLaunch(int index, void *argument) {
    const Race *race = argument;
    const int device = race->devices[index % 2];
    const Buffer words = newBuffer(DeviceMemory, device, KiB);
    gpuStream_t stream = newStream(device);
    for (int round = 0; round < 5; ++round) {
        checkIncrements(functionOf(race->module, "boundedIncrement"), words, stream);
    }
}

BACKEND_TEST(threads_may_race_to_a_modules_first_use) {
    onThreads(4, findAndLaunch, &(Race){newModule(device), {device, siblingOf(device)}});
}

BACKEND_TEST(a_cooperative_grid_runs_if_all_its_blocks_fit) {
    Buffer words = newBuffer(DeviceMemory, device, boundedThreads * sizeof(unsigned));
    gpuFunction_t increment = newIncrement(device);
    unsigned count = boundedThreads;
    void *arguments[] = {(void *)&words.at, &count};
    if (attributeOf(device, gpuDevAttrCooperativeLaunch) == 0) {
        FAILS(gpuErrorNotSupported, gpuModuleLaunchCooperativeKernel(increment, 1, 1, 1, count, 1,
                                                                     1, 0, NULL, arguments));
        skipCase("the device has no cooperative launch");
    }
    int each = 0;
    OK(gpuModuleOccupancyMaxActiveBlocksPerMultiprocessor(&each, increment, boundedThreads, 0));
    const unsigned most = each * attributeOf(device, gpuDevAttrMultiProcessorCount);
    FAILS(gpuErrorCooperativeLaunchTooLarge,
          gpuModuleLaunchCooperativeKernel(increment, most + 1, 1, 1, count, 1, 1, 0, NULL,
                                           arguments));
    OK(gpuModuleLaunchCooperativeKernel(increment, most, 1, 1, count, 1, 1, 0, NULL, arguments));
    modelIncrement(words);
    CHECK_BUFFER(words);
}
