// The header's part for nvcc and hipcc. This one source is built by both, and names no vendor.
#include "launch_checks.h"
#include "support.hpp"

#include <stdexcept>
#include <thread>

// The one kernel that the rigs can run.
#include "scaled_add.cu"

constexpr unsigned wordCount = 64;
constexpr size_t wordBytes = wordCount * sizeof(unsigned);
constexpr unsigned tooManyThreads = 4096;

__constant__ unsigned constantWords[wordCount];
__device__ unsigned deviceWords[wordCount];

// These are launched only in ways that fail, so the rigs need not emulate them.
template <class Value>
__global__ void store(Value *target, Value value) {
    *target = value;
}
__global__ void idle() {}

void launchTooLarge() {
    idle<<<1, tooManyThreads>>>();
}

namespace {

struct Words {
    unsigned at[wordCount];
};

Words countingFrom(unsigned first) {
    Words words;
    for (unsigned i = 0; i < wordCount; ++i) {
        words.at[i] = first + i;
    }
    return words;
}

void checkCountsFrom(const Words &words, unsigned first) {
    for (unsigned i = 0; i < wordCount; ++i) {
        CHECK_EQ(words.at[i], first + i);
    }
}

int hostDevice() {
    int count = 0;
    OK(gpuGetDeviceCount(&count));
    return count - 1;
}

int currentDevice() {
    int device = -1;
    OK(gpuGetDevice(&device));
    return device;
}

unsigned *zeroedWords() {
    unsigned *words = nullptr;
    OK(gpuMalloc(&words, wordBytes));
    defer([](void *memory) { OK(gpuFree(memory)); }, words);
    OK(gpuMemset(words, 0, wordBytes));
    return words;
}

// A stream with y = 0 and x = 0, 1, 2 and so on, on the current device. After scaledAdd with a
// scale of 1, y counts from the bias.
struct Job {
    gpuStream_t stream;
    unsigned *y;
    unsigned *x;
};

Job newJob() {
    Job job = {nullptr, zeroedWords(), zeroedWords()};
    OK(gpuStreamCreate(&job.stream));
    defer([](void *stream) { OK(gpuStreamDestroy(static_cast<gpuStream_t>(stream))); }, job.stream);
    const Words x = countingFrom(0);
    OK(gpuMemcpy(job.x, x.at, wordBytes, gpuMemcpyHostToDevice));
    return job;
}

// Leaves the thread on device 0.
Job newJobOn(int device) {
    OK(gpuSetDevice(device));
    const Job job = newJob();
    OK(gpuSetDevice(0));
    return job;
}

void checkResult(const Job &job, unsigned first) {
    Words y = {};
    OK(gpuMemcpyAsync(y.at, job.y, wordBytes, gpuMemcpyDeviceToHost, job.stream));
    OK(gpuStreamSynchronize(job.stream));
    checkCountsFrom(y, first);
}

// With so much shared memory, a multiprocessor holds only a few of the larger blocks.
size_t steep(int threads) {
    return threads > 128 ? 48 << 10 : 0;
}

constexpr int threadCount = 4;

struct Run {
    void (*body)(int thread);
    int thread;
    bool passed;
    Failure failure;
};

void callBody(void *data) {
    const Run &run = *static_cast<Run *>(data);
    run.body(run.thread);
}

// Runs the body on OpenMP's threads where the compiler has them, and passes a failure on.
void onThreads(void (*body)(int thread)) {
    Run runs[threadCount];
    const auto start = [&](int thread) {
        Run &run = runs[thread];
        run = {body, thread, false, {}};
        run.passed = attempt([](void *data) { inScope(callBody, data); }, &run, &run.failure);
    };
#ifdef _OPENMP
#pragma omp parallel for num_threads(threadCount) schedule(static, 1)
    for (int thread = 0; thread < threadCount; ++thread) {
        start(thread);
    }
#else
    std::thread threads[threadCount];
    for (int thread = 0; thread < threadCount; ++thread) {
        threads[thread] = std::thread(start, thread);
    }
    for (std::thread &thread : threads) {
        thread.join();
    }
#endif
    for (const Run &run : runs) {
        if (!run.passed) {
            repeatFailure(&run.failure);
        }
    }
}

} // namespace

TEST(ourStreamsGoIntoChevrons) {
    for (int device = 0; device < 2; ++device) {
        OK(gpuSetDevice(device));
        const Job job = newJob();
        scaledAdd<<<2, wordCount / 2, 0, job.stream>>>(7, job.y, 1, wordCount, job.x);
        OK(gpuGetLastError());
        checkResult(job, 7);
    }
}

TEST(launchesGoToTheStreamsDevice) {
    Job job = newJobOn(1);
    gpuLaunchKernelGGL(scaledAdd, dim3(2), dim3(wordCount / 2), 0, job.stream, 7, job.y, 1,
                       wordCount, job.x);
    OK(gpuGetLastError());
    checkResult(job, 7);

    unsigned char bias = 5;
    unsigned short scale = 0;
    unsigned count = wordCount;
    void *arguments[] = {&bias, &job.y, &scale, &count, &job.x};
    OK(gpuLaunchKernel(scaledAdd, 1, wordCount, arguments, 0, job.stream));
    checkResult(job, 12);
    CHECK_EQ(currentDevice(), 0);
}

TEST(cooperativeLaunchesGoToTheStreamsDevice) {
    int isSupported = 0;
    OK(gpuDeviceGetAttribute(&isSupported, gpuDevAttrCooperativeLaunch, 1));
    SKIP_IF(isSupported == 0, "the device has no cooperative launches");
    Job job = newJobOn(1);
    unsigned char bias = 5;
    unsigned short scale = 1;
    unsigned count = wordCount;
    void *arguments[] = {&bias, &job.y, &scale, &count, &job.x};
    OK(gpuLaunchCooperativeKernel(scaledAdd, 2, wordCount / 2, arguments, 0, job.stream));
    checkResult(job, 5);
    CHECK_EQ(currentDevice(), 0);
    FAILS(gpuErrorCooperativeLaunchTooLarge,
          gpuLaunchCooperativeKernel(scaledAdd, 1 << 20, wordCount, arguments, 0, job.stream));
}

TEST(nodesLaunchGlobalFunctions) {
    Job job = newJob();
    unsigned char bias = 5;
    unsigned short scale = 1;
    unsigned count = wordCount;
    void *arguments[] = {&bias, &job.y, &scale, &count, &job.x};
    gpuKernelNodeParams launch = {};
    launch.func = reinterpret_cast<void *>(scaledAdd);
    launch.gridDim = dim3(2);
    launch.blockDim = wordCount / 2;
    launch.kernelParams = arguments;

    gpuGraph_t graph = nullptr;
    gpuGraphNode_t node = nullptr;
    gpuGraphExec_t exec = nullptr;
    OK(gpuGraphCreate(&graph, 0));
    OK(gpuGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
    // The node has its own copy of the arguments.
    bias = 20;
    OK(gpuGraphInstantiate(&exec, graph));
    OK(gpuGraphLaunch(exec, job.stream));
    checkResult(job, 5);

    scale = 0;
    OK(gpuGraphExecKernelNodeSetParams(exec, node, &launch));
    OK(gpuGraphLaunch(exec, job.stream));
    checkResult(job, 25);

    gpuKernelNodeParams found = {};
    OK(gpuGraphKernelNodeGetParams(node, &found));
    CHECK(found.func == launch.func);
    CHECK_EQ(found.gridDim.x, 2);

    launch.func = &count;
    FAILS(gpuErrorInvalidDeviceFunction, gpuGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
    OK(gpuGetLastError());
    OK(gpuGraphExecDestroy(exec));
    OK(gpuGraphDestroy(graph));
}

TEST(launchesTakeTheImplicitStreams) {
    OK(gpuSetDevice(1));
    const gpuStream_t streams[] = {nullptr, gpuStreamLegacy, gpuStreamPerThread};
    for (gpuStream_t stream : streams) {
        Job job = newJob();
        job.stream = stream;
        gpuLaunchKernelGGL(scaledAdd, 1, wordCount, 0, stream, 3, job.y, 1, wordCount, job.x);
        OK(gpuGetLastError());
        checkResult(job, 3);
    }
}

TEST(aFailedLaunchIsTheLastError) {
    launchTooLarge();
    CHECK(isShapeError(gpuPeekAtLastError()));
    CHECK_CONTAINS(gpuGetLastErrorMessage(), "<<<>>>");
    CHECK(isShapeError(gpuGetLastError()));
    OK(gpuGetLastError());

    // The template's argument is deduced.
    gpuLaunchKernelGGL(store, 1, tooManyThreads, 0, 0, zeroedWords(), 1U);
    CHECK(isShapeError(gpuGetLastError()));
    CHECK_CONTAINS(gpuGetLastErrorMessage(), "gpuLaunchKernelGGL: ");

    CHECK(isShapeError(gpuLaunchKernel(idle, 1, tooManyThreads, nullptr)));
    CHECK(isShapeError(gpuGetLastError()));
    CHECK_CONTAINS(gpuGetLastErrorMessage(), "gpuLaunchKernel: ");
    OK(gpuGetLastError());
}

TEST(aFailedLaunchOutlastsAForwarder) {
    size_t bytes = 0;
    launchTooLarge();
    OK(gpuGetSymbolSize(&bytes, constantWords));
    CHECK(isShapeError(gpuGetLastError()));
}

TEST(whatAnArgumentThrowsReachesTheCaller) {
    const Job job = newJobOn(1);
    const auto refuse = []() -> unsigned { throw std::out_of_range("no value"); };
    bool caught = false;
    try {
        gpuLaunchKernelGGL(store<unsigned>, 1, 1, 0, job.stream, job.y, refuse());
    } catch (const std::out_of_range &) {
        caught = true;
    }
    CHECK(caught);
    CHECK_EQ(currentDevice(), 0);
}

TEST(symbolsAreCopiedBothWays) {
    const Words sent = countingFrom(100);
    Words received = {};
    OK(gpuMemcpyToSymbol(constantWords, sent.at, wordBytes));
    OK(gpuMemcpyFromSymbol(received.at, constantWords, wordBytes));
    checkCountsFrom(received, 100);

    const unsigned word = 42;
    const void *byAddress = constantWords;
    OK(gpuMemcpyToSymbol(byAddress, &word, sizeof word, 3 * sizeof word));
    OK(gpuMemcpyFromSymbol(received.at, constantWords, 2 * sizeof word, 2 * sizeof word));
    CHECK_EQ(received.at[0], 102);
    CHECK_EQ(received.at[1], word);

    const Job job = newJob();
    OK(gpuMemcpyToSymbol(constantWords, job.x, wordBytes, 0, gpuMemcpyDeviceToDevice));
    OK(gpuMemcpyFromSymbol(job.y, constantWords, wordBytes, 0, gpuMemcpyDefault));
    checkResult(job, 0);
}

TEST(aSymbolsAddressServesKernelsAndCopies) {
    const Job job = newJob();
    const Words sent = countingFrom(200);
    void *address = nullptr;
    size_t bytes = 0;
    OK(gpuGetSymbolAddress(&address, deviceWords));
    OK(gpuGetSymbolSize(&bytes, deviceWords));
    CHECK_EQ(bytes, wordBytes);
    OK(gpuMemcpy(address, sent.at, wordBytes, gpuMemcpyHostToDevice));
    scaledAdd<<<1, wordCount, 0, job.stream>>>(1, job.y, 1, wordCount,
                                               static_cast<unsigned *>(address));
    checkResult(job, 201);

    Words received = {};
    OK(gpuGetSymbolAddress(&address, constantWords));
    OK(gpuMemcpy(address, job.y, wordBytes, gpuMemcpyDeviceToDevice));
    OK(gpuMemcpy(received.at, address, wordBytes, gpuMemcpyDeviceToHost));
    checkCountsFrom(received, 201);
}

TEST(eachDeviceHasItsOwnSymbols) {
    const Job jobs[] = {newJobOn(0), newJobOn(1)};
    for (unsigned device = 0; device < 2; ++device) {
        const Words sent = countingFrom(1000 * (device + 1));
        OK(gpuMemcpyToSymbolAsync(constantWords, sent.at, wordBytes, 0, gpuMemcpyHostToDevice,
                                  jobs[device].stream));
    }
    for (unsigned device = 0; device < 2; ++device) {
        OK(gpuMemcpyFromSymbolAsync(jobs[device].y, constantWords, wordBytes, 0,
                                    gpuMemcpyDeviceToDevice, jobs[device].stream));
        checkResult(jobs[device], 1000 * (device + 1));
    }
    CHECK_EQ(currentDevice(), 0);
}

TEST(badSymbolsAndRangesAreRefused) {
    static unsigned notOnDevice;
    Words words = {};
    void *address = &words;
    FAILS(gpuErrorInvalidSymbol, gpuGetSymbolAddress(&address, notOnDevice));
    CHECK(address == nullptr);
    FAILS(gpuErrorInvalidSymbol, gpuMemcpyToSymbol(notOnDevice, words.at, sizeof notOnDevice));
    FAILS(gpuErrorInvalidValue, gpuMemcpyToSymbol(deviceWords, words.at, wordBytes, 4));
    FAILS(gpuErrorInvalidValue, gpuMemcpyFromSymbol(words.at, deviceWords, wordBytes, 4));
    FAILS(gpuErrorInvalidValue, gpuGetSymbolAddress(nullptr, deviceWords));
    FAILS(gpuErrorInvalidValue, gpuGetSymbolSize(nullptr, deviceWords));
    OK(gpuGetLastError());
}

TEST(kernelsHaveAttributesAndOccupancy) {
    gpuFuncAttributes attributes = {};
    OK(gpuFuncGetAttributes(&attributes, scaledAdd));
    CHECK_EQ(attributes.maxThreadsPerBlock, 1024);
    CHECK(attributes.numRegs > 0);
    OK(gpuFuncSetAttribute(scaledAdd, gpuFuncAttributeMaxDynamicSharedMemorySize, 4096));
    OK(gpuFuncSetCacheConfig(scaledAdd, gpuFuncCachePreferL1));
    FAILS(gpuErrorInvalidValue, gpuFuncSetAttribute(scaledAdd, gpuFuncAttributeNumRegs, 1));
    FAILS(gpuErrorInvalidValue, gpuFuncGetAttributes(nullptr, scaledAdd));

    int grid = 0;
    int block = 0;
    int blocks = 0;
    OK(gpuOccupancyMaxPotentialBlockSize(&grid, &block, scaledAdd, 0, 128));
    CHECK(grid > 0 && block > 0 && block <= 128);
    OK(gpuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, scaledAdd, block, 0));
    CHECK(blocks > 0);
    FAILS(gpuErrorInvalidValue, gpuOccupancyMaxPotentialBlockSize(&grid, nullptr, scaledAdd));
}

TEST(theBestBlockSizeAllowsForItsSharedMemory) {
    int grid = 0;
    int block = 0;
    OK(gpuOccupancyMaxPotentialBlockSizeVariableSMem(&grid, &block, scaledAdd, steep, 128));
    CHECK_EQ(block, 128);

    int blocks = 0;
    int processors = 0;
    OK(gpuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, scaledAdd, block, 0));
    OK(gpuDeviceGetAttribute(&processors, gpuDevAttrMultiProcessorCount, 0));
    CHECK_EQ(grid, blocks * processors);

    OK(gpuOccupancyMaxPotentialBlockSizeVariableSMem(&grid, &block, scaledAdd, steep, 256));
    CHECK_EQ(block, 128);
    FAILS(gpuErrorInvalidValue,
          gpuOccupancyMaxPotentialBlockSizeVariableSMem(&grid, nullptr, scaledAdd, steep));
}

TEST(otherBackEndsAndStaleStreamsAreRefused) {
    const Job job = newJobOn(hostDevice());
    FAILS_SAYING(gpuErrorNotSupported, "another back end",
                 gpuLaunchKernel(idle, 1, 1, nullptr, 0, job.stream));
    gpuLaunchKernelGGL(idle, 1, 1, 0, job.stream);
    CHECK_EQ(gpuGetLastError(), gpuErrorNotSupported);

    gpuStream_t stale = nullptr;
    OK(gpuStreamCreate(&stale));
    OK(gpuStreamDestroy(stale));
    FAILS(gpuErrorInvalidResourceHandle, gpuLaunchKernel(idle, 1, 1, nullptr, 0, stale));

    OK(gpuSetDevice(hostDevice()));
    const Words words = {};
    gpuFuncAttributes attributes = {};
    FAILS(gpuErrorNotSupported, gpuMemcpyToSymbol(constantWords, words.at, wordBytes));
    FAILS(gpuErrorNotSupported, gpuFuncGetAttributes(&attributes, scaledAdd));
}

TEST(eachThreadLaunchesOnItsOwnDevice) {
    static void *symbolOn[2];
    for (int device = 0; device < 2; ++device) {
        OK(gpuSetDevice(device));
        OK(gpuGetSymbolAddress(&symbolOn[device], deviceWords));
    }
    CHECK(symbolOn[0] != symbolOn[1]);
    onThreads([](int thread) {
        const int device = (thread + 1) % 2;
        OK(gpuSetDevice(device));
        void *symbol = nullptr;
        OK(gpuGetSymbolAddress(&symbol, deviceWords));
        CHECK(symbol == symbolOn[device]);

        const Job job = newJob();
        scaledAdd<<<1, wordCount>>>(thread, job.y, 1, wordCount, job.x);
        scaledAdd<<<1, wordCount, 0, job.stream>>>(10, job.y, 0, wordCount, job.x);
        OK(gpuGetLastError());
        checkResult(job, thread + 10);

        if (device == 1) {
            launchTooLarge();
        }
        CHECK_EQ(isShapeError(gpuGetLastError()), device == 1);
    });
}
