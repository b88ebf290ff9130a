// Times the kernels of one file as gpuabi-cc and nvcc have built it, in one process.
#include "fixtures/hardware.hpp"
#include "fixtures/session.hpp"
#include "kernels.hpp"
#include "math_step.hpp"
#include "shared/arguments.hpp"
#include "shared/gpu.hpp"
#include "shared/terminal.hpp"

namespace gpuabi::cli::benchmarks {
namespace {

using kernels::Launchers;

const Launchers byGpuabi = kernels::byGpuabi();
const Launchers byNvcc = kernels::byNvcc();

constexpr const char *help = R"(Usage: gpuabi-bench-compiler [--json=FILE]

Compares <<<>>> launches and kernels that gpuabi-cc has compiled with nvcc's
build of the same file, on the first NVIDIA GPU. Each result is checked first.

Exit status: 0 if every target is met, 1 after an error, 2 for a mistake on the
command line, 3 if a target is missed.
)";

// The inputs are small whole numbers, so that sums are exact in any order.
double firstAt(std::size_t cell) {
    return static_cast<double>((cell * 2654435761U >> 7) % kernels::binCount);
}

double secondAt(std::size_t cell) {
    return static_cast<double>(cell % 13);
}

// Two squares of inputs on the device, and one for the result.
class Operands {
public:
    explicit Operands(int edge)
        : cells_(static_cast<std::size_t>(edge) * edge), first_(filled(firstAt)),
          second_(filled(secondAt)), result_(allocateOn(0, bytes())),
          job_{static_cast<double *>(result_.get()), static_cast<double *>(first_.get()),
               static_cast<double *>(second_.get()), edge, stream_.get()} {}

    const kernels::Job &job() const { return job_; }
    void await() const { check(gpuStreamSynchronize(stream_.get())); }
    void clearResult() const { check(gpuMemset(result_.get(), 0, bytes())); }

    std::vector<double> result() const {
        await();
        check(gpuGetLastError());
        std::vector<double> values(cells_);
        check(gpuMemcpyDtoH(values.data(), result_.get(), bytes()));
        return values;
    }

private:
    std::size_t bytes() const { return cells_ * sizeof(double); }

    DeviceBuffer filled(double (*valueAt)(std::size_t)) const {
        std::vector<double> values(cells_);
        for (std::size_t cell = 0; cell < cells_; ++cell) {
            values[cell] = valueAt(cell);
        }
        DeviceBuffer buffer = allocateOn(0, bytes());
        check(gpuMemcpyHtoD(buffer.get(), values.data(), bytes()));
        return buffer;
    }

    std::size_t cells_;
    Stream stream_ = createStreamOn(0);
    DeviceBuffer first_;
    DeviceBuffer second_;
    DeviceBuffer result_;
    kernels::Job job_;
};

double triadAt(std::size_t cell, std::size_t /*edge*/) {
    return firstAt(cell) + 3 * secondAt(cell);
}

double stencilAt(std::size_t cell, std::size_t edge) {
    const auto isInner = [edge](std::size_t index) { return index > 0 && index < edge - 1; };
    return isInner(cell % edge) && isInner(cell / edge)
               ? firstAt(cell - 1) + firstAt(cell + 1) + firstAt(cell - edge) + firstAt(cell + edge)
               : 0;
}

double reductionAt(std::size_t cell, std::size_t edge) {
    double sum = 0;
    for (std::size_t each = 0; cell == 0 && each < edge * edge; ++each) {
        sum += firstAt(each);
    }
    return sum;
}

double productAt(std::size_t cell, std::size_t edge) {
    double sum = 0;
    for (std::size_t inner = 0; inner < edge; ++inner) {
        sum += firstAt(cell / edge * edge + inner) * secondAt(inner * edge + cell % edge);
    }
    return sum;
}

double histogramAt(std::size_t cell, std::size_t edge) {
    double count = 0;
    for (std::size_t each = 0; cell < kernels::binCount && each < edge * edge; ++each) {
        count += firstAt(each) == static_cast<double>(cell) ? 1 : 0;
    }
    return count;
}

double mathAt(std::size_t cell, std::size_t /*edge*/) {
    double x = 1;
    for (int round = 0; round < kernels::mathRounds; ++round) {
        x = mathStep(x, firstAt(cell));
    }
    return x;
}

struct KernelRow {
    const char *work;
    kernels::Launcher Launchers::*launcher;
    double (*expectedAt)(std::size_t cell, std::size_t edge);
    int edge;
    double leastSpeed = 0.98;
    double tolerance = 0;
};

constexpr std::array rows{
    KernelRow{"Stream triad", &Launchers::triad, triadAt, 8192},
    KernelRow{"Five-point stencil", &Launchers::stencil, stencilAt, 8192},
    KernelRow{"Reduction", &Launchers::reduction, reductionAt, 8192},
    KernelRow{"Tiled product", &Launchers::product, productAt, 1024},
    KernelRow{"Atomic histogram", &Launchers::histogram, histogramAt, 4096},
    KernelRow{"Heavy double-precision math", &Launchers::math, mathAt, 2048, 0.9, 1e-13},
};

// The two builds must agree in every cell, and a sample of the cells must be what the host finds.
void verify(const KernelRow &row, const Operands &operands) {
    const auto resultOf = [&](const Launchers &build) {
        operands.clearResult();
        (build.*row.launcher)(operands.job());
        return operands.result();
    };
    const std::vector<double> ours = resultOf(byGpuabi);
    const std::vector<double> theirs = resultOf(byNvcc);
    constexpr std::size_t sampleStep = 1021;
    for (std::size_t cell = 0; cell < ours.size(); ++cell) {
        const auto isNear = [&](double other) {
            return std::abs(ours[cell] - other) <= row.tolerance * std::abs(other);
        };
        if (!isNear(theirs[cell]) ||
            (cell % sampleStep == 0 && !isNear(row.expectedAt(cell, row.edge)))) {
            throw std::runtime_error(std::string("wrong data: ") + row.work + ", cell " +
                                     std::to_string(cell));
        }
    }
}

void measureKernel(Session &session, const KernelRow &row) {
    const Operands operands(row.edge);
    verify(row, operands);
    // Each sample has several launches, so that it shows the kernel's time and not a launch's.
    constexpr int launches = 10;
    const auto timed = [&](const Launchers &build) -> TimedRun {
        return [&] {
            const Stopwatch stopwatch;
            for (int launch = 0; launch < launches; ++launch) {
                (build.*row.launcher)(operands.job());
            }
            operands.await();
            return stopwatch.seconds() / launches;
        };
    };
    const auto [ours, theirs, repeat] =
        session.compare(timed(byGpuabi), timed(byNvcc), timed(byNvcc));
    const std::string edge = std::to_string(row.edge);
    session.table.add(
        {std::string(row.work) + " by gpuabi-cc, " + edge + " x " + edge, formatDuration(ours),
         formatDuration(theirs), formatRatio(theirs / ours), formatRatio(theirs / repeat),
         "at least " + formatRatio(row.leastSpeed) + " nvcc's", theirs / ours >= row.leastSpeed});
}

void measureLaunch(Session &session) {
    const Operands operands(kernels::tileEdge);
    operands.clearResult();
    // A stream's queue holds about 1,000 entries, so no launch of so short a burst waits for room.
    constexpr int burstLength = 128;
    double launches = 0;
    const auto burstOf = [&](const Launchers &build) -> TimedRun {
        return [&] {
            operands.await();
            launches += burstLength;
            return secondsPerCall(burstLength, [&](int) { build.count(operands.job()); });
        };
    };
    const auto [ours, theirs, repeat] =
        session.compare(burstOf(byGpuabi), burstOf(byNvcc), burstOf(byNvcc));
    if (operands.result().front() != launches) {
        throw std::runtime_error("wrong data: not every kernel ran");
    }
    session.table.add({"Queueing a `<<<>>>` launch", formatDuration(ours), formatDuration(theirs),
                       formatRatio(ours / theirs), formatRatio(repeat / theirs),
                       "at most 1.03x nvcc's", ours <= 1.03 * theirs});
}

ExitStatus run(Arguments &arguments) {
    if (arguments.takeHelpFlag()) {
        print(help);
        return allWell;
    }
    const auto jsonPath = arguments.takeValue("--json");
    arguments.refuseRest();
    if (jsonPath) {
        ResultTable::copyAsJsonTo(*jsonPath);
    }
    Options options{};
    options.scale.secondsPerComparison = 1;
    options.scale.fewestSamples = 48;
    Session session(options, "auto", View::wholeGpus);
    ResultTable::printHardware(describeHardware(session.driver, false));
    ResultTable::printHeading();
    measureLaunch(session);
    for (const KernelRow &row : rows) {
        measureKernel(session, row);
    }
    return session.table.exitStatus();
}

} // namespace
} // namespace gpuabi::cli::benchmarks

int main(int argc, char **argv) {
    return gpuabi::cli::runProgram("gpuabi-bench-compiler", argc, argv,
                                   gpuabi::cli::benchmarks::run);
}
