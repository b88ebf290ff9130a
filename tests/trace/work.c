/* Programs whose traces test_work.py reads. Each is run with --here. */
#include "scenario.h"

#include <pthread.h>
#include <unistd.h>

enum { PauseMicroseconds = 20000 };

static void pauseStream(void *unused) {
    (void)unused;
    usleep(PauseMicroseconds);
}

/* Nothing is freed, so that the trace holds only the calls that a case shows. */
static char *onDevice(int device, size_t bytes) {
    void *memory = NULL;
    OK(gpuSetDevice(device));
    OK(gpuMalloc(&memory, bytes));
    return memory;
}

static char *pinned(size_t bytes) {
    void *memory = NULL;
    OK(gpuMallocHost(&memory, bytes));
    return memory;
}

static void copy(void *target, const void *source, size_t bytes, gpuStream_t stream) {
    OK(gpuMemcpyAsync(target, source, bytes, gpuMemcpyDefault, stream));
}

/* Each piece of work has a size of its own. */
TEST(every_route) {
    char *there = onDevice(1, KiB);
    char *here = onDevice(0, 2 * KiB);
    char *host = pinned(2 * KiB);
    char *pageable = scopedAlloc(KiB);
    gpuStream_t stream = newStream(0);

    OK(gpuMemsetAsync(here, 1, 100, stream));
    copy(here + KiB, here, 101, stream);
    copy(there, here, 102, stream);
    copy(host, here, 103, stream);
    copy(here, pageable, 104, stream);
    copy(host + KiB, host, 105, stream);
    OK(gpuMemcpy2DAsync(here + KiB, 64, here, 32, 10, 11, gpuMemcpyDefault, stream));

    void *const targets[] = {here + KiB, here + KiB + 100, there, there};
    const void *const sources[] = {here, here, host, host};
    const size_t sizes[] = {50, 60, 70, 0};
    OK(gpuCopyBatchAsync(targets, sources, sizes, COUNT_OF(sizes), stream));

    const ptrdiff_t forwards = 8;
    const ptrdiff_t backwards = -8;
    const size_t extent = 14;
    gpuCopyPlan_t plan = NULL;
    OK(gpuCopyPlanCreate(&plan));
    OK(gpuCopyPlanLaunch(plan, stream));
    OK(gpuCopyPlanAdd(plan, host, &forwards, here + 200, &backwards, &extent, 1, 8));
    OK(gpuCopyPlanAdd(plan, host + KiB, NULL, here, NULL, NULL, 0, 8));
    OK(gpuCopyPlanLaunch(plan, stream));
    OK(gpuStreamSynchronize(stream));
    OK(gpuCopyPlanDestroy(plan));

    OK(gpuMemcpy(pageable, there, 106, gpuMemcpyDeviceToHost));
    OK(gpuMemcpyPeer(there, 1, here, 0, 107));
    CHECK_EQ(gpuMemcpyAsync(there, here, 2 * KiB, gpuMemcpyDefault, stream), gpuErrorInvalidValue);
}

TEST(nested_ranges) {
    CHECK_EQ(gpuRangePop(), -1);
    CHECK_EQ(gpuRangePush("the \"whole\" run"), 0);
    CHECK_EQ(gpuRangePush(NULL), 1);
    OK(gpuSetDevice(0));
    CHECK_EQ(gpuRangePop(), 1);
    CHECK_EQ(gpuRangePop(), 0);
}

TEST(a_kernel_behind_a_pause) {
    const Buffer words = newBuffer(DeviceMemory, 0, KiB);
    gpuFunction_t increment = newIncrement(0);
    gpuStream_t first = newStream(0);
    gpuStream_t second = newStream(0);
    gpuEvent_t event = newUntimedEvent(0);
    OK(gpuLaunchHostFunc(first, pauseStream, NULL));
    waitFor(second, first, event);
    OK(launchIncrement(increment, words, second));
    OK(gpuMemsetAsync(words.at, 0, 100, second));
    OK(gpuStreamSynchronize(second));
}

/* Earlier work of the same stream, and of one that is gone, is collected during the capture. */
TEST(a_capture) {
    const Buffer source = newBuffer(DeviceMemory, 0, KiB);
    const Buffer target = newBuffer(DeviceMemory, 0, KiB);
    char *aside = onDevice(0, KiB);
    gpuStream_t stream = newStream(0);
    gpuStream_t beside = newStream(0);
    gpuStream_t gone = NULL;
    OK(gpuStreamCreateWithFlags(&gone, gpuStreamNonBlocking));
    OK(gpuMemsetAsync(aside, 0, 101, gone));
    OK(gpuStreamDestroy(gone));
    OK(gpuMemsetAsync(aside + 512, 0, 102, stream));

    startCapture(stream);
    queueCopy(target, source, stream);
    for (int i = 0; i < 130; ++i) {
        OK(gpuMemsetAsync(aside + 256, 0, 103, beside));
    }
    gpuGraphExec_t instance = finishCapture(stream);
    runGraph(instance, stream);
    CHECK_BUFFER(target);
    OK(gpuStreamSynchronize(beside));
}

TEST(a_held_stream) {
    char *memory = onDevice(0, KiB);
    gpuStream_t held = newStream(0);
    gpuStream_t beside = newStream(0);
    Gate *gate = holdStream(held);
    for (int i = 0; i < 70; ++i) {
        copy(memory, memory + 256, 101, held);
    }
    copy(memory + 512, memory + 256, 102, beside);
    /* HIP 5 needs the thread for this wait that the gate is blocking. */
    if (!runsOnHip(0, 5)) {
        OK(gpuStreamSynchronize(beside));
    }
    CHECK_EQ(gpuStreamQuery(held), gpuErrorNotReady);
    openGate(gate);
    OK(gpuDeviceSynchronize());
}

TEST(contexts_that_end) {
    for (int life = 0; life < 2; ++life) {
        OK(gpuMemsetAsync(onDevice(0, KiB), 0, 101 + life, NULL));
        OK(gpuDeviceReset());
    }
}

static void sleepForEver(void *unused) {
    (void)unused;
    for (;;) {
        pause();
    }
}

static gpuStream_t stuckAfterAFill(void) {
    char *memory = onDevice(0, KiB);
    gpuStream_t stream = NULL;
    OK(gpuStreamCreate(&stream));
    OK(gpuMemsetAsync(memory, 0, 101, stream));
    OK(gpuStreamSynchronize(stream));
    OK(gpuLaunchHostFunc(stream, sleepForEver, NULL));
    OK(gpuMemsetAsync(memory, 0, 102, stream));
    return stream;
}

TEST(exit_with_work_queued) {
    stuckAfterAFill();
}

TEST(a_hang) {
    OK(gpuStreamSynchronize(stuckAfterAFill()));
}

TEST(more_unfinished_work_than_is_timed) {
    char *memory = onDevice(0, KiB);
    gpuStream_t held[8];
    gpuEvent_t opened = newUntimedEvent(0);
    gpuStream_t gated = newStream(0);
    Gate *gate = holdStream(gated);
    for (size_t i = 0; i < COUNT_OF(held); ++i) {
        held[i] = newStream(0);
        waitFor(held[i], gated, opened);
    }
    for (size_t i = 0; i < 4400; ++i) {
        const size_t index = i % COUNT_OF(held);
        OK(gpuMemsetAsync(memory + 8 * index, 0, 8, held[index]));
    }
    openGate(gate);
    OK(gpuDeviceSynchronize());
    OK(gpuMemset(memory, 0, 101));
}

static void *fillInOwnStream(void *memory) {
    const bool done = gpuMemsetAsync(memory, 0, 8, gpuStreamPerThread) == gpuSuccess &&
                      gpuStreamSynchronize(gpuStreamPerThread) == gpuSuccess;
    return done ? memory : NULL;
}

TEST(short_lived_threads) {
    const RigControl *rig = firstBackendIs(gpuBackendCuda) ? startRig(2, "all") : NULL;
    char *memory = onDevice(0, KiB);
    const size_t events = rig != NULL ? rig->liveCount(rigEvents) : 0;
    for (int round = 0; round < 50; ++round) {
        pthread_t threads[4];
        for (size_t i = 0; i < COUNT_OF(threads); ++i) {
            CHECK_EQ(pthread_create(&threads[i], NULL, fillInOwnStream, memory + 8 * i), 0);
        }
        FOR_EACH(thread, threads) {
            void *result = NULL;
            CHECK_EQ(pthread_join(*thread, &result), 0);
            CHECK(result != NULL);
        }
    }
    if (rig != NULL) {
        /* Without reuse there would be 400. */
        CHECK_AT_MOST(rig->liveCount(rigEvents), events + 100);
        OK(gpuDeviceReset());
        CHECK_EQ(rig->liveCount(rigEvents), 0);
    }
}

static const struct {
    const char *label;
} refusedCalls[] = {{"cuEventRecord"}, {"cuEventElapsedTime*"}};

TABLE_TEST(a_vendor_that_refuses, refusedCalls) {
    const RigControl *rig = startRig(2, "all");
    const Buffer source = newBuffer(DeviceMemory, 0, KiB);
    const Buffer target = newBuffer(DeviceMemory, 0, KiB);
    gpuStream_t stream = newStream(0);
    rig->failEveryCall(row->label, gpuErrorMemoryAllocation);
    for (int i = 0; i < 3; ++i) {
        OK(gpuMemcpyAsync(target.at, source.at, 101, gpuMemcpyDefault, stream));
        OK(gpuStreamSynchronize(stream));
    }
    CHECK(rig->stopFailing() != NULL);
    OK(gpuGetLastError());
    modelCopy(target, 0, source, 0, 101);
    CHECK_BUFFER(target);
}
