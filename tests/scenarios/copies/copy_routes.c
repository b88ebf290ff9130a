/* How strided copies, batches and plans reach the vendor, by its calls. For either rig. */
#include "vendor.h"

#include <string.h>

typedef struct Calls {
    uint64_t launches;
    uint64_t copies;
    uint64_t loads;
} Calls;

static const RigControl *counter;

static void startCounting(const char *links) {
    startRig(2, links);
    counter = openVendorCalls();
}

static const char *loadCall(void) {
    return firstBackendIs(gpuBackendHip) ? "hipModuleLoadData" : "cuModuleLoadDataEx";
}

/* Those since the last time. */
static Calls newCalls(void) {
    static Calls seen;
    const bool isHip = firstBackendIs(gpuBackendHip);
    const Calls before = seen;
    seen = (Calls){counter->callCount(isHip ? "hipModuleLaunchKernel" : "cuLaunchKernel*"),
                   counter->callCount(isHip ? "hipMemcpy*" : "cuMemcpy*"),
                   counter->callCount(loadCall())};
    return (Calls){seen.launches - before.launches, seen.copies - before.copies,
                   seen.loads - before.loads};
}

/* Gives the calls of the copy alone, without those that compare its target. */
static Calls callsOf(Way way, const Box *box, gpuStream_t stream) {
    scribble(box->source.buffer);
    newCalls();
    OK(submitBox(way, box, stream));
    const Calls calls = newCalls();
    OK(gpuStreamSynchronize(stream));
    modelBox(box);
    CHECK_BUFFER(box->target.buffer);
    return calls;
}

static Box reversalBetween(int from, int to, size_t rows) {
    return rowsOf(newBuffer(DeviceMemory, to, 32 * rows), 32,
                  newBuffer(DeviceMemory, from, 24 * rows), -24, 16, rows);
}

TEST(a_batch_of_1024_is_one_launch_whatever_its_allocations) {
    enum { Entries = 1024, Allocations = 64, Bytes = 100 };
    startCounting("all");
    const Box box = reversalBetween(0, 0, Entries);
    gpuStream_t stream = newStream(0);
    Calls calls = callsOf(BatchWay, &box, stream);
    CHECK_EQ(calls.launches, 1);
    CHECK_EQ(calls.copies, 0);

    Buffer targets[Allocations];
    Batch *batch = newBatch(Entries);
    for (size_t i = 0; i < Entries; ++i) {
        if (i < Allocations) {
            targets[i] =
                i % 2 == 0 ? newBuffer(DeviceMemory, 0, 2 * KiB) : newPoolBuffer(0, 2 * KiB);
        }
        addEntry(batch, targets[i % Allocations], i / Allocations * 128, box.source.buffer, i,
                 Bytes);
    }
    newCalls();
    OK(gpuCopyBatchAsync(BATCH_ARGUMENTS(batch), stream));
    calls = newCalls();
    CHECK_EQ(calls.launches, 1);
    CHECK_EQ(calls.copies, 0);
    OK(gpuStreamSynchronize(stream));
    modelBatch(batch);
    FOR_EACH (target, targets) {
        CHECK_BUFFER(*target);
    }
}

TEST(many_small_tables_leave_room_for_a_large_one) {
    startCounting("all");
    const Box small = reversalBetween(0, 0, 300);
    const Box large = reversalBetween(0, 0, 5000);
    gpuStream_t stream = newStream(0);
    Gate *gate = holdStream(stream);
    for (int batch = 0; batch < 20; ++batch) {
        OK(submitBox(BatchWay, &small, stream));
    }
    openGate(gate);
    OK(gpuStreamSynchronize(stream));
    CHECK_EQ(callsOf(BatchWay, &large, stream).launches, 1);
}

/* A kernel would wait for room on a full GPU, where the vendor's twin does not. */
TEST(a_2d_copy_crosses_the_bus_with_no_kernel_except_in_the_null_stream) {
    const size_t rows = 16384;
    startCounting("all");
    const Buffer field = newBuffer(DeviceMemory, 0, 32 * rows);
    const Buffer faces[] = {newBuffer(PinnedMemory, 0, 8 * rows),
                            newBuffer(PageableMemory, 0, 8 * rows)};
    gpuStream_t streams[] = {newStream(0), NULL};
    FOR_EACH (face, faces) {
        FOR_EACH (stream, streams) {
            const Box box = rowsOf(*face, 8, field, 32, 8, rows);
            scribble(field);
            newCalls();
            OK(gpuMemcpy2DAsync(face->at, 8, field.at, 32, 8, rows, gpuMemcpyDefault, *stream));
            const Calls calls = newCalls();
            CHECK_EQ(calls.launches + calls.copies, 1);
            if (*stream != NULL || face->kind == PinnedMemory) {
                CHECK_EQ(calls.launches, *stream == NULL);
            }
            OK(gpuStreamSynchronize(*stream));
            modelBox(&box);
            CHECK_BUFFER(*face);
        }
    }
}

TEST(a_plan_of_26_halo_boxes_is_one_launch) {
    enum { Edge = 16 };
    startCounting("all");
    const Buffer cube = newBuffer(DeviceMemory, 0, sizeof(double) * Edge * Edge * Edge);
    const Buffer targets[] = {newBuffer(DeviceMemory, 0, 12 * KiB),
                              newBuffer(PinnedMemory, 0, 12 * KiB),
                              newBuffer(DeviceMemory, 1, 12 * KiB)};
    gpuStream_t stream = newStream(0);
    CHECK_EQ(routeOf(0, 1), gpuRouteDirect); /* The link's proof makes copies of its own. */
    FOR_EACH (target, targets) {
        noteStep("%s memory of device %d", kindName(target->kind), target->device);
        const Box *boxes = haloBoxes(*target, cube, Edge);
        gpuCopyPlan_t plan = planOf(boxes, HaloBoxCount);
        for (int launch = 0; launch < 2; ++launch) {
            scribble(cube);
            newCalls();
            OK(gpuCopyPlanLaunch(plan, stream));
            const Calls calls = newCalls();
            CHECK_EQ(calls.launches, 1);
            CHECK_EQ(calls.copies, 0);
            OK(gpuStreamSynchronize(stream));
            modelBoxes(boxes, HaloBoxCount);
            CHECK_BUFFER(*target);
        }
    }
}

enum { ShortRows = 4096, ShortRowBytes = 160 * 1024, MostCalls = ShortRows / 32 };

/* Gives how many launches there were. */
static uint64_t checkShortRowsShareCalls(Buffer target, Buffer source, gpuStream_t stream) {
    const Box boxes[] = {
        rowsOf(target, 8, source, -8, 8, ShortRows),
        rowsOf(target, -24, source, 16, 8, ShortRows),
        rowsOf(target, 16, source, 0, 8, ShortRows),
        /* A face is packed, then unpacked. */
        {{target, 0, {8, 512}}, {source, 8, {32, 2112}}, {64, 64}, 2, 8},
        {{target, 8, {32, 2112}}, {source, 0, {8, 512}}, {64, 64}, 2, 8},
        /* A transpose, and a source with more dimensions than a vendor's copy has. */
        {{target, 0, {8, 512}}, {source, 0, {512, 8}}, {64, 64}, 2, 8},
        {{target, 0, {8, 32, 128, 512, 2048, 8192}},
         {source, 0, {12, 56, 240, 1000, 4100, 17000}},
         {4, 4, 4, 4, 4, 4},
         6,
         8},
    };
    uint64_t launches = 0;
    FOR_EACH (box, boxes) {
        noteStep("%s memory of device %d to %s memory of device %d: %s", kindName(source.kind),
                 source.device, kindName(target.kind), target.device, boxText(box));
        const Calls calls = callsOf(StridedWay, box, stream);
        CHECK_AT_MOST(calls.launches + calls.copies, MostCalls);
        launches += calls.launches;
    }
    return launches;
}

typedef struct Setup {
    const char *label;
    const char *links;
    const char *kernels;
    bool loadsFail;
} Setup;

static const Setup setups[] = {
    {"links", "all", "on", false},
    {"no links", "none", "on", false},
    {"links, no kernels", "all", "off", false},
    {"no links, no kernels", "none", "off", false},
    {"a module that cannot be loaded", "all", "on", true},
};

static void start(const Setup *setup) {
    set("GPUABI_COPY_KERNELS", setup->kernels);
    addHostDevices();
    startCounting(setup->links);
    if (setup->loadsFail) {
        counter->failEveryCall(loadCall(), gpuErrorNoKernelImageForDevice);
    }
}

static void checkKernelsRanOnlyIfTheyCan(const Setup *setup, uint64_t launches) {
    noteStep("the end");
    CHECK_EQ(launches > 0, copyKernelsAreOn() && !setup->loadsFail);
    CHECK_EQ(counter->callCount(loadCall()) > 0, copyKernelsAreOn());
    OK(gpuGetLastError());
}

TABLE_TEST(no_route_makes_a_call_for_each_short_row, setups) {
    start(row);
    const Buffer home = newBuffer(DeviceMemory, 0, ShortRowBytes);
    const Buffer others[] = {
        newBuffer(DeviceMemory, 0, ShortRowBytes), newBuffer(DeviceMemory, 1, ShortRowBytes),
        newBuffer(DeviceMemory, deviceCount() - 1, ShortRowBytes),
        newBuffer(PinnedMemory, 0, ShortRowBytes), newBuffer(PageableMemory, 0, ShortRowBytes)};
    gpuStream_t stream = newStream(0);
    uint64_t launches = 0;
    FOR_EACH (other, others) {
        launches += checkShortRowsShareCalls(*other, home, stream);
        if (other != others) {
            launches += checkShortRowsShareCalls(home, *other, stream);
        }
    }
    checkKernelsRanOnlyIfTheyCan(row, launches);
}

TABLE_TEST(batches_and_plans_give_the_same_bytes, setups) {
    start(row);
    gpuStream_t stream = newStream(0);
    uint64_t launches = 0;
    for (int to = 0; to < 2; ++to) {
        const Box box = reversalBetween(0, to, 300);
        launches += callsOf(BatchWay, &box, stream).launches;
        launches += callsOf(PlanWay, &box, stream).launches;
    }
    checkKernelsRanOnlyIfTheyCan(row, launches);
}

TEST(a_load_that_failed_is_not_tried_again_by_each_copy) {
    startCounting("all");
    counter->failEveryCall(loadCall(), gpuErrorNoKernelImageForDevice);
    const Box box = reversalBetween(0, 0, 100);
    checkBoxArrives(StridedWay, &box, NULL);
    CHECK(newCalls().loads > 0);
    CHECK_EQ(callsOf(StridedWay, &box, NULL).loads, 0);
}

/* CUDA's load waits for running kernels. None can run in a context that we have just opened. */
TEST(the_module_is_loaded_with_each_context_that_we_open_on_cuda) {
    startCounting("all");
    CHECK_EQ(deviceCount(), 2);
    CHECK_EQ(newCalls().loads, 0);
    for (int device = 0; device < 2; ++device) {
        OK(gpuSetDevice(device));
        CHECK_EQ(newCalls().loads, 1);
        const Box box = reversalBetween(device, device, 100);
        CHECK_EQ(newCalls().loads, 0);
        const Calls calls = callsOf(StridedWay, &box, NULL);
        CHECK_EQ(calls.loads, 0);
        CHECK_EQ(calls.launches, 1);
    }
}

static void copyByKernel(void *unused) {
    (void)unused;
    const Box box = reversalBetween(0, 0, 100);
    CHECK_EQ(callsOf(StridedWay, &box, NULL).launches, 1);
}

TEST(the_module_is_loaded_again_after_a_reset) {
    startCounting("all");
    inScope(copyByKernel, NULL);
    OK(gpuDeviceReset());
    inScope(copyByKernel, NULL);
    CHECK_EQ(counter->callCount(loadCall()), 2);
}

static Box workBesideNeighbour(void) {
    startCounting("all");
    vendorSetDevice(1);
    const Box box = reversalBetween(CurrentContext, CurrentContext, 100);
    queueCopy(box.target.buffer, box.source.buffer, NULL);
    CHECK_BUFFER(box.target.buffer);
    CHECK_EQ(newCalls().loads, 0);
    return box;
}

TEST(in_a_neighbours_context_the_module_is_loaded_at_first_need) {
    const Box box = workBesideNeighbour();
    for (int copy = 0; copy < 2; ++copy) {
        const Calls calls = callsOf(StridedWay, &box, NULL);
        CHECK_EQ(calls.loads, copy == 0);
        CHECK_EQ(calls.launches, 1);
    }
}

TEST(in_a_neighbours_context_the_module_is_loaded_by_gpuInit) {
    const Box box = workBesideNeighbour();
    OK(gpuInit(0));
    CHECK_EQ(newCalls().loads, 1);
    const Calls calls = callsOf(StridedWay, &box, NULL);
    CHECK_EQ(calls.loads, 0);
    CHECK_EQ(calls.launches, 1);
}

/* The vendor's copy would go through the host by itself, but a kernel would fault. */
TEST(kernels_between_peers_stay_right_when_a_neighbour_disables_the_link) {
    startCounting("all");
    const Box boxes[] = {reversalBetween(0, 1, 100), reversalBetween(1, 0, 100)};
    gpuStream_t stream = newStream(0);
    FOR_EACH (box, boxes) {
        gpuCopyPlan_t plan = planOf(box, 1);
        for (int way = 0; way <= WayCount; ++way) {
            noteStep("from device %d, way %d", box->source.buffer.device, way);
            OK(gpuCopyPlanLaunch(plan, stream));
            OK(gpuStreamSynchronize(stream));
            CHECK(callsOf(StridedWay, box, stream).launches > 0);
            vendorSetDevice(0);
            CHECK_EQ(vendorDisablePeer(1), 0);
            if (way < WayCount) {
                callsOf((Way)way, box, stream);
            } else {
                checkLaunch(plan, box, 1, stream);
            }
            (void)vendorEnablePeer(1); /* The library may have done so already. */
        }
    }
}

TEST(a_blocking_upload_waits_for_a_blocking_stream_that_writes_its_pinned_source) {
    startRig(2, "all");
    const Buffer source = newBuffer(DeviceMemory, 0, KiB);
    const Buffer target = newBuffer(DeviceMemory, 0, KiB);
    gpuStream_t stream = newBlockingStream(0);
    for (int round = 0; round < 4; ++round) {
        const Buffer pinned = newBuffer(PinnedMemory, round % 2, KiB);
        holdUntilAwaited(stream);
        queueCopy(pinned, source, stream);
        OK(round < 2 ? gpuMemcpy(target.at, pinned.at, KiB, gpuMemcpyDefault)
                     : gpuMemcpyPeer(target.at, 0, pinned.at, pinned.device, KiB));
        CHECK_ARRIVAL(target, pinned);
    }
}

TEST(an_upload_in_the_null_stream_follows_the_writer_of_another_librarys_pinned_memory) {
    startRig(2, "all");
    const Buffer source = newBuffer(DeviceMemory, 0, KiB);
    const Buffer target = newBuffer(DeviceMemory, 0, KiB);
    gpuStream_t writer = newBlockingStream(0);
    void *pinned = NULL;
    OK(gpuSetDevice(1));
    vendorSetDevice(1);
    VENDOR(allocatePinned(&pinned, KiB, 0));
    OK(gpuSetDevice(0));
    for (int round = 0; round < 2; ++round) {
        scribble(source);
        holdUntilAwaited(writer);
        OK(gpuMemcpyDtoHAsync(pinned, source.at, KiB, writer));
        OK(gpuMemcpyHtoDAsync(target.at, pinned, KiB, NULL));
        OK(gpuStreamSynchronize(NULL));
        CHECK_ARRIVAL(target, source);
    }
    VENDOR(releasePinned(pinned));
}

TEST(so_does_one_in_the_per_thread_stream_if_the_null_stream_only_waits_for_the_writer) {
    startRig(1, "all");
    const Buffer pinned = newBuffer(PinnedMemory, 0, 1);
    const Buffer target = newBuffer(DeviceMemory, 0, 1);
    gpuStream_t writer = newStream(0);
    gpuEvent_t written = newEvent(0);
    holdUntilAwaited(writer);
    OK(gpuMemsetAsync(pinned.at, ~pinned.model[0], 1, writer));
    OK(gpuEventRecord(written, writer));
    OK(gpuStreamWaitEvent(NULL, written, 0));
    OK(gpuMemcpyHtoDAsync(target.at, pinned.at, 1, gpuStreamPerThread));
    OK(gpuStreamSynchronize(gpuStreamPerThread));
    modelFill(target, 0, ~pinned.model[0], 1);
    CHECK_BUFFER(target);
}

TEST(a_program_that_only_blocks_in_the_null_stream_keeps_the_vendors_quickest_upload) {
    const RigControl *rig = startRig(1, "all");
    const Buffer pinned = newBuffer(PinnedMemory, 0, KiB);
    const Buffer target = newBuffer(DeviceMemory, 0, KiB);
    gpuStream_t stream = newBlockingStream(0);
    OK(gpuMemset(target.at, 0, KiB));
    OK(gpuMemcpyHtoD(target.at, pinned.at, KiB));
    const unsigned long before = rig->callCount("cuMemcpy2DAsync_v2");
    queueCopy(target, pinned, stream);
    OK(gpuStreamSynchronize(stream));
    CHECK_EQ(rig->callCount("cuMemcpy2DAsync_v2"), before);
    CHECK_BUFFER(target);
}

TEST(a_blocking_upload_that_leaves_a_registration_waits_for_its_writer_too) {
    set("GPUABI_COPY_KERNELS", "off");
    startRig(2, "all");
    const Buffer source = newBuffer(DeviceMemory, 0, 4 * KiB);
    const Buffer target = newBuffer(DeviceMemory, 0, 8 * KiB);
    static _Alignas(4096) unsigned char host[8192];
    gpuStream_t writer = newBlockingStream(0);
    OK(gpuHostRegister(host, 4 * KiB, 0));
    holdUntilAwaited(writer);
    OK(gpuMemcpyDtoHAsync(host, source.at, 4 * KiB, writer));
    OK(gpuMemcpyHtoD(target.at, host, 8 * KiB));
    OK(gpuHostUnregister(host));
    memcpy(target.model, source.model, 4 * KiB);
    modelFill(target, 4 * KiB, 0, 4 * KiB);
    CHECK_BUFFER(target);
}
