// Measures the speed of kernels that gpuModuleCompile has built.
#include "fixtures/copy_timer.hpp"
#include "fixtures/programs.hpp"
#include "fixtures/stencil.hpp"
#include "fixtures/thread_team.hpp"
#include "groups.hpp"
#include "harness/timing.hpp"
#include "shared/units.hpp"

#include <cstdlib>
#include <iterator>
#include <sstream>

namespace gpuabi::cli::benchmarks {
namespace {

constexpr const char *plainLoopSource = R"(
extern "C" void diffuseRows(double *next, const double *now, int width, int firstRow, int endRow,
                            double rate) {
    const int row = width + 2;
    for (int y = firstRow; y < endRow; ++y) {
        for (int x = 1; x <= width; ++x) {
            const int i = y * row + x;
            const double around = now[i - 1] + now[i + 1] + now[i - row] + now[i + row];
            next[i] = now[i] + rate * (around - 4 * now[i]);
        }
    }
}
)";
using PlainLoop = void (*)(double *, const double *, int, int, int, double);

std::string squareOf(int edge) {
    return std::to_string(edge) + " x " + std::to_string(edge);
}

int attributeOf(gpuDeviceAttr attribute) {
    int value = 0;
    check(gpuDeviceGetAttribute(&value, attribute, 0));
    return value;
}

std::string cubinByNvcc() {
    const ScratchFolder folder;
    outputOf({"nvcc", "-cubin", "-O3",
              "-arch=sm_" + std::to_string(attributeOf(gpuDevAttrComputeCapabilityMajor)) +
                  std::to_string(attributeOf(gpuDevAttrComputeCapabilityMinor)),
              folder.write("stencil.cu", Stencil::source), "-o", folder.pathOf("stencil.cubin")});
    return folder.read("stencil.cubin");
}

void compareWithNvcc(Session &session, const std::string &work, int edge) {
    Stencil stencil(edge);
    stencil.compile();
    const CudaDriver &driver = session.driver;
    const Owned<void> module = driver.loadModule(cubinByNvcc().data());
    void *kernel = nullptr;
    driver.moduleGetFunction(&kernel, module.get(), Stencil::kernelName);

    // Each sample has several launches, so that it shows the kernel's time and not a launch's.
    const std::size_t steps = (session.scale.fewestSamples + 3) / 4;
    const CopyTimer timer(session);
    const auto method = [&](std::string name, const std::function<void()> &launch) {
        const auto queue = [=] {
            for (std::size_t step = 0; step < steps; ++step) {
                launch();
            }
        };
        const Address next{reinterpret_cast<std::byte *>(stencil.next()), Memory::device};
        return CopyMethod{
            std::move(name), queue, {{next, as_bytes(std::span(stencil.expected()))}}};
    };
    const CopyMethod byNvcc = method(
        "nvcc's kernel", [&] { stencil.launchWith(driver.launchKernel, kernel, timer.stream()); });
    const auto [ours, theirs, repeat] =
        timer.run(1, method("gpuModuleCompile's kernel", [&] { stencil.launch(timer.stream()); }),
                  byNvcc, byNvcc);
    const double speed = theirs.seconds / ours.seconds;
    session.table.add({work, formatDuration(ours.seconds / static_cast<double>(steps)),
                       formatDuration(theirs.seconds / static_cast<double>(steps)),
                       formatRatio(speed), formatRatio(theirs.seconds / repeat.seconds),
                       "at least 0.98x nvcc's", speed >= 0.98});
}

// Builds the loop with the C++ compiler, and with the optimisation flags that the library uses for
// kernels.
PlainLoop buildPlainLoop() {
    const char *named = std::getenv("CXX");
    std::vector<std::string> command;
    std::istringstream words(named != nullptr && *named != '\0' ? named : "c++");
    std::copy(std::istream_iterator<std::string>(words), {}, std::back_inserter(command));
    const ScratchFolder folder;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        command.insert(command.end(), {"-mavx2", "-mfma"});
    }
#endif
    command.insert(command.end(),
                   {"-O3", "-ffp-contract=fast", "-shared", "-fPIC", "-o", folder.pathOf("loop.so"),
                    folder.write("loop.cpp", plainLoopSource)});
    outputOf(command);
    return reinterpret_cast<PlainLoop>(
        DynamicLibrary({folder.pathOf("loop.so")}).symbol("diffuseRows"));
}

Result compareWithPlainLoop(const Scale &scale, const std::string &work, int edge) {
    Stencil stencil(edge);
    stencil.compile();
    const Stream stream = createStreamOn(0);
    const TimedRun kernel = [&] {
        const Stopwatch stopwatch;
        stencil.launch(stream.get());
        check(gpuStreamSynchronize(stream.get()));
        return stopwatch.seconds();
    };

    static const PlainLoop diffuseRows = buildPlainLoop();
    const int threads = attributeOf(gpuDevAttrMultiProcessorCount);
    ThreadTeam team(threads);
    const TimedRun loop = [&] {
        const Stopwatch stopwatch;
        team.meanOf([&](int member) {
            diffuseRows(stencil.next(), stencil.now(), edge, 1 + edge * member / threads,
                        1 + edge * (member + 1) / threads, Stencil::rate);
            return 0.0;
        });
        return stopwatch.seconds();
    };

    for (const TimedRun &side : {kernel, loop}) {
        side();
        stencil.verify();
    }
    const std::vector<double> seconds =
        medianTimes({kernel, loop, loop}, {scale.secondsPerComparison, scale.fewestSamples});
    return {work,
            formatDuration(seconds[0]),
            formatDuration(seconds[1]) + " by a loop on " + formatCount(threads, "thread"),
            formatRatio(seconds[0] / seconds[1]),
            formatRatio(seconds[2] / seconds[1]),
            "at most 2x the loop's time",
            seconds[0] <= 2 * seconds[1]};
}

void unlessToolIsMissing(const std::string &work, const std::function<void()> &measure) {
    setenv("GPUABI_CACHE_SIZE", "off", 1); // The user's cache is no place for these.
    try {
        measure();
    } catch (const MissingCompiler &error) {
        ResultTable::addUnmeasured(work, error.what());
    } catch (const MissingProgram &error) {
        ResultTable::addUnmeasured(work, error.what());
    }
}

} // namespace

void measureStencil(Session &session) {
    const int edge = 4096 / static_cast<int>(session.scale.edgeDivisor);
    const std::string work = "The stencil kernel, " + squareOf(edge);
    unlessToolIsMissing(work, [&] { compareWithNvcc(session, work, edge); });
}

void measureHostKernel(const Scale &scale, ResultTable &table) {
    setenv("GPUABI_BACKENDS", "host", 1);
    // The large field waits for memory on both sides, which would hide a slow kernel.
    for (const int fullEdge : {1024, 4096}) {
        const int edge = fullEdge / static_cast<int>(scale.edgeDivisor);
        const std::string work = "The stencil kernel on a host device, " + squareOf(edge);
        unlessToolIsMissing(work, [&] { table.add(compareWithPlainLoop(scale, work, edge)); });
    }
}

} // namespace gpuabi::cli::benchmarks
