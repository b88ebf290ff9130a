/* Launches among streams, graphs, threads and the program's own state. */
#include "compiling.h"

#include <fenv.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KERNEL "extern \"C\" __global__ void "

TEST(a_kernel_that_waits_for_the_host_stops_no_other) {
    gpuModule_t module = compiled(KERNEL "await(int *flag) { atomicAdd(flag + 1, 1); while "
                                         "(!atomicOr(flag, 0)) __nanosleep(9999); }" KERNEL
                                         "count(int *sum) { __syncthreads(); atomicAdd(sum, 1); }");
    int *words = scopedAlloc(3 * sizeof *words);
    gpuStream_t held = newStream(0);
    gpuStream_t other = newStream(0);
    OK(gpuModuleLaunchKernel(LAUNCH_OF(functionOf(module, "await"), 1000, 1, words, held)));
    while (__atomic_load_n(&words[1], __ATOMIC_RELAXED) == 0) {
        sched_yield();
    }
    OK(gpuModuleLaunchKernel(LAUNCH_OF(functionOf(module, "count"), 100, 10, &words[2], other)));
    OK(gpuStreamSynchronize(other));
    const gpuError_t state = gpuStreamQuery(held);
    __atomic_store_n(&words[0], 1, __ATOMIC_RELAXED);
    OK(gpuStreamSynchronize(held));
    CHECK_EQ(state, gpuErrorNotReady);
    CHECK_EQ(words[1], 1000);
    CHECK_EQ(words[2], 1000);
}

TEST(each_multiprocessor_has_a_block_at_once_and_threads_are_reused) {
    gpuModule_t module = compiled(KERNEL "meet(unsigned *n) { atomicAdd(n, 1); while (atomicOr(n, "
                                         "0) < gridDim.x) __nanosleep(999); }");
    int processors = 0;
    OK(gpuDeviceGetAttribute(&processors, gpuDevAttrMultiProcessorCount, 0));
    for (int round = 0; round < 50; ++round) {
        int arrivals = 0;
        OK(gpuModuleLaunchKernel(
            LAUNCH_OF(functionOf(module, "meet"), processors, 1, &arrivals, NULL)));
        OK(gpuDeviceSynchronize());
        CHECK_EQ(arrivals, processors);
    }
    const int workersAndTools = 10;
    CHECK_AT_MOST(entryCount("/proc/self/task"), processors + workersAndTools);
}

TEST(a_lane_can_spin_on_one_that_asks_for_the_active_mask) {
    gpuModule_t module = compiled(
        KERNEL "hand(unsigned *masks) { unsigned *own = masks + blockIdx.x; if (threadIdx.x == 0) "
               "while (!atomicOr(own, 0)) __nanosleep(999); if (threadIdx.x == 1) atomicOr(own, "
               "__activemask()); }");
    unsigned masks[100] = {0};
    OK(gpuModuleLaunchKernel(
        LAUNCH_OF(functionOf(module, "hand"), COUNT_OF(masks), 2, masks, NULL)));
    OK(gpuDeviceSynchronize());
    FOR_EACH(mask, masks) {
        CHECK_EQ(*mask, 2);
    }
}

TEST(a_cooperative_grid_meets_and_a_failure_ends_its_wait) {
    gpuModule_t module =
        compiled("#include <cooperative_groups.h>\n" KERNEL "meet(unsigned *words) {"
                 "auto grid = cooperative_groups::this_grid();"
                 "for (unsigned round = 1; round <= 50; ++round) {"
                 "if (words[2] != 0 && blockIdx.x == gridDim.x - 1) __trap();"
                 "atomicAdd(words, 1); grid.sync();"
                 "if (words[0] == round * grid.size()) atomicAdd(words + 1, 1); grid.sync(); } }");
    int blocks = 0;
    OK(gpuDeviceGetAttribute(&blocks, gpuDevAttrMultiProcessorCount, 0));
    unsigned *words = scopedAlloc(3 * sizeof *words);
    for (int fails = 0; fails < 2; ++fails) {
        words[2] = fails;
        OK(gpuModuleLaunchCooperativeKernel(functionOf(module, "meet"), blocks, 1, 1, 40, 1, 1, 0,
                                            NULL, (void *[]){&words}));
        CHECK_EQ(gpuDeviceSynchronize(), fails ? gpuErrorLaunchFailure : gpuSuccess);
        CHECK_EQ(words[1], 50 * 40 * blocks);
    }
    OK(gpuDeviceReset());
}

TEST(the_program_can_exit_while_a_kernel_runs) {
    gpuModule_t module = compiled(
        KERNEL "spin(int *n) { atomicAdd(n, 1); for (;;) { __syncthreads(); __nanosleep(999); } }");
    static int started;
    OK(gpuModuleLaunchKernel(LAUNCH_OF(functionOf(module, "spin"), 100, 2, &started, NULL)));
    while (__atomic_load_n(&started, __ATOMIC_RELAXED) == 0) {
        sched_yield();
    }
    exit(EXIT_SUCCESS);
}

TEST(a_graph_keeps_its_arguments_and_its_module) {
    gpuModule_t module = compiled(KERNEL "count(int *sum) { atomicAdd(sum, 1); }");
    int sum = 0;
    gpuStream_t stream = newStream(0);
    startCapture(stream);
    OK(gpuModuleLaunchKernel(LAUNCH_OF(functionOf(module, "count"), 3, 5, &sum, stream)));
    gpuGraphExec_t instance = finishCapture(stream);
    disown(module);
    OK(gpuModuleUnload(module));
    CHECK_EQ(sum, 0);
    runGraph(instance, stream);
    runGraph(instance, stream);
    CHECK_EQ(sum, 30);
}

TEST(unloading_frees_all_and_no_module_is_taken_for_an_earlier_one) {
    const gpuCompileInfo *infos[] = {
        infoFor("__device__ int n = 10;" KERNEL "next(int *out) { *out = ++n; }", NULL, NULL),
        infoFor("__device__ int n = 20;" KERNEL "next(int *out) { *out = --n; }", NULL, NULL)};
    int descriptors = 0;
    for (int round = 0; round < 1000; ++round) {
        gpuModule_t module = NULL;
        OK(gpuModuleCompileEx(&module, infos[round % 2]));
        CHECK_EQ(resultOf(module, "next"), round % 2 == 0 ? 11 : 19);
        OK(gpuModuleUnload(module));
        descriptors = round == 0 ? entryCount("/proc/self/fd") : descriptors;
    }
    CHECK_EQ(entryCount("/proc/self/fd"), descriptors);
}

static bool isMapped(const char *name) {
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps != NULL);
    bool found = false;
    for (char line[4096]; fgets(line, sizeof line, maps) != NULL;) {
        found = found || strstr(line, name) != NULL;
    }
    fclose(maps);
    return found;
}

TEST(a_module_needs_no_cxx_library_and_is_unmapped) {
    const gpuCompileInfo *info =
        infoFor("struct S { __device__ ~S() {} }; template <class T> __device__ inline T "
                "&one() { static T t; return t; }" KERNEL
                "k(int *out) { __shared__ S s; delete new int; *out = ++one<int>(); }",
                STRINGS("-O0"), NULL);
    const bool hadLibrary = isMapped("libstdc++");
    gpuModule_t module = NULL;
    OK(gpuModuleCompileEx(&module, info));
    CHECK_EQ(resultOf(module, "k"), 1);
    CHECK(isMapped("gpuabi-kernels"));
    CHECK_EQ(isMapped("libstdc++"), hadLibrary);
    OK(gpuModuleUnload(module));
    CHECK(!isMapped("gpuabi-kernels"));
}

TEST(what_a_kernel_prints_is_out_after_a_wait) {
    const char *path = scratchPath("printed");
    CHECK(freopen(path, "w", stdout) != NULL);
    gpuModule_t module = compiled(
        KERNEL
        "say() { int n = printf(\"%u %.1f %lld%% %-*s|%c\\n\", threadIdx.x, 0.5F, 1LL << 40, "
        "3, \"a\", 'b'); __syncthreads(); printf(n == 6 ? \"end\\n\" : \"\"); }");
    OK(gpuModuleLaunchKernel(LAUNCH_OF(functionOf(module, "say"), 1, 2, NULL, NULL)));
    OK(gpuStreamSynchronize(NULL));
    CHECK_TEXT(readText(path),
               "0 0.5 1099511627776% a  |b\n1 0.5 1099511627776% a  |b\nend\nend\n");
}

static const struct {
    const char *label;
    const char *start;
    const char *statement;
    gpuError_t code;
    const char *said; /* It is printed, or else in the message. */
} failures[] = {
    {"assert", "", "assert(threadIdx.x != 5)", gpuErrorAssert,
     "user.cu:2: void stop(int *): block: [3,0,0], thread: [5,0,0] Assertion `threadIdx.x != 5` "
     "failed.\n"},
    {"assert.h", "#include <assert.h>", "assert(!out)", gpuErrorAssert,
     "Assertion `!out` failed.\n"},
    {"trap", "", "__trap()", gpuErrorLaunchFailure, "__trap"},
    {"trap in a fiber",
     "__device__ int f(int n) { __syncthreads(); if (n == 0) __trap(); return f(n - 1) / n; }",
     "*out = f(threadIdx.x)", gpuErrorLaunchFailure, "__trap"},
    {"deadlock", "", "if (threadIdx.x == 2) __syncwarp()", gpuErrorLaunchFailure, "deadlocked"},
    {"grid", "", "__gpuabi_sync_grid()", gpuErrorLaunchFailure, "needs a cooperative launch"},
};

static gpuFunction_t failing;
static int passes;

static void launchFailing(void) {
    OK(gpuModuleLaunchKernel(LAUNCH_OF(failing, 8, 8, &passes, NULL)));
    CHECK(gpuDeviceSynchronize() != gpuSuccess);
}

TABLE_TEST(a_failed_kernel_spoils_its_context_until_a_reset, failures) {
    gpuModule_t module =
        compiled(scopedText("%s\n" KERNEL "stop(int *out) { __syncthreads(); if (blockIdx.x == 3) "
                            "{ %s; __syncthreads(); ++*out; } }\n%s",
                            row->start, row->statement, answerSource));
    failing = functionOf(module, "stop");
    const char *printed = stderrOf(launchFailing);
    CHECK_CONTAINS(row->code == gpuErrorAssert ? printed : gpuGetLastErrorMessage(), row->said);
    CHECK_EQ(passes, 0);
    FAILS(row->code, gpuDeviceSynchronize());
    FAILS(row->code, gpuStreamSynchronize(NULL));
    FAILS(row->code, gpuStreamQuery(NULL));
    FAILS(row->code,
          gpuModuleLaunchKernel(LAUNCH_OF(functionOf(module, "answer"), 1, 1, &passes, NULL)));
    OK(gpuSetDevice(1));
    CHECK_EQ(resultOf(module, "answer"), 42);
    OK(gpuSetDevice(0));
    OK(gpuDeviceReset());
    CHECK_EQ(resultOf(module, "answer"), 42);
}

TEST(kernels_and_the_program_keep_their_own_floating_point_modes) {
    const gpuCompileInfo *info =
        infoFor("__device__ float zero = 0, three = 3, tiny = 1e-40F, near = 1 + 1.F / 8192;" KERNEL
                "k(int *out) { if (isinf(1 / zero) && isnan(zero / zero) && tiny * three > 0 &&"
                "1 / three == 1.F / 3 && near * (2 - near) - 1 == 0) atomicAdd(out, 1); }",
                STRINGS("--fmad=false"), NULL);
    /* Some CPUs have no traps. */
    feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW);
    const int traps = fegetexcept();
    CHECK_EQ(fesetround(FE_DOWNWARD), 0);
    int sum = 0;
    OK(gpuModuleLaunchKernel(LAUNCH_OF(functionOf(compiledFrom(info), "k"), 5000, 2, &sum, NULL)));
    OK(gpuDeviceSynchronize());
    CHECK_EQ(sum, 10000);

    compiledFrom(infoFor(answerSource, STRINGS("--use_fast_math", "-Xhost=-ffast-math"), NULL));
    volatile float tiny = 1e-40F;
    CHECK(tiny * 2 > 0);
    CHECK_EQ(fegetexcept(), traps);
    CHECK_EQ(fegetround(), FE_DOWNWARD);
}
