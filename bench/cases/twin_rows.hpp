// Runs each workload through the library's calls and through their twins in the driver, as one row.
#pragma once

#include "fixtures/counting_kernel.hpp"
#include "fixtures/twin_calls.hpp"
#include "groups.hpp"

namespace gpuabi::cli::benchmarks {

/// What the workloads of both sides run on.
struct Workbench {
    static constexpr std::size_t blockBytes = 4096;
    static constexpr std::size_t blockWords = blockBytes / sizeof(unsigned);
    /// Every word of the source block has this value.
    static constexpr unsigned pattern = 0x07070707;

    explicit Workbench(const Session &session)
        : largeBytes(session.scale.largestCopyBytes / 4),
          pinned(session.driver.allocatePinned(4 * blockBytes)) {
        int devices = 0;
        check(gpuGetDeviceCount(&devices));
        const int peer = devices > 1 ? 1 : 0;
        onPeer = allocateOn(peer, blockBytes);
        box = {onPeer.get(), block(2), {64, 8, 8}, peer, session.driver.currentContext()};
        check(gpuSetDevice(0));
        check(gpuMemsetAsync(block(2), 7, blockBytes, stream.get()));
    }

    /// Blocks 0 and 1 are targets, and block 2 is the source.
    [[nodiscard]] void *block(int index) const {
        return static_cast<char *>(blocks.get()) + static_cast<std::size_t>(index) * blockBytes;
    }

    std::size_t largeBytes;
    Stream stream = createStreamOn(0);
    Event event = createEvent();
    DeviceBuffer blocks = allocateOn(0, 3 * blockBytes);
    DeviceBuffer large = allocateOn(0, largeBytes);
    Owned<void> pinned;
    DeviceBuffer onPeer;
    PeerBox box{};
};

/// Each public function of a derived class takes one sample: it prepares its work, returns the
/// seconds of the part that counts, and throws if the outcome is wrong. The target blocks are zero
/// at the start.
template <typename Calls>
class TwinWorkloads {
public:
    TwinWorkloads(const Calls &calls, const Workbench &bench) : calls_(calls), bench_(bench) {}
    TwinWorkloads(const TwinWorkloads &) = delete;
    TwinWorkloads &operator=(const TwinWorkloads &) = delete;

    void clearTargets() {
        check(gpuMemsetAsync(targets_[0], 0, 2 * blockBytes, stream_));
        check(gpuStreamSynchronize(stream_));
    }

protected:
    // A stream's queue holds about 1,000 entries, so no call of a burst waits for room.
    static constexpr int burstLength = 128;
    static constexpr int launchCount = 8;
    static constexpr std::size_t blockBytes = Workbench::blockBytes;
    static constexpr unsigned pattern = Workbench::pattern;

    static void require(bool isRight, const char *what) {
        if (!isRight) {
            throw std::runtime_error(std::string("wrong data from ") + Calls::name + ": " + what);
        }
    }

    void expectWords(const void *address, unsigned value, std::size_t count = 1) const {
        std::vector<unsigned> words(count);
        calls_.streamSynchronize(stream_);
        check(gpuMemcpyDtoH(words.data(), address, count * sizeof(unsigned)));
        require(words == std::vector(count, value), "the device's memory");
    }

    static double burst(const auto &call) { return secondsPerCall(burstLength, call); }

    const Calls calls_;
    const Workbench &bench_;
    gpuStream_t stream_ = bench_.stream.get();
    unsigned one_ = 1;
    std::array<void *, 2> targets_{bench_.block(0), bench_.block(1)};
    std::array<std::array<void *, 2>, 2> arguments_{{{static_cast<void *>(targets_.data()), &one_},
                                                     {static_cast<void *>(&targets_[1]), &one_}}};
};

template <template <typename> class Workloads>
class TwinRows {
public:
    explicit TwinRows(Session &session) : session_(session) {}

    void add(const std::string &work, const auto &workload) {
        const auto runOn = [&](auto &side) -> TimedRun {
            return [&] {
                side.clearTargets();
                return workload(side);
            };
        };
        try {
            compare(work, runOn(ours_), runOn(drivers_));
        } catch (const std::runtime_error &error) {
            throw std::runtime_error(work + ": " + error.what());
        }
    }

private:
    void compare(const std::string &work, const TimedRun &ourRun, const TimedRun &driversRun) {
        // There are many rows and their samples are short, so each gets a part of the usual time.
        const Sampling sampling{session_.scale.secondsPerComparison / 4,
                                session_.scale.fewestSamples};
        try {
            driversRun();
        } catch (const MissingCall &missing) {
            const double ours = medianTimes({ourRun}, sampling).front();
            session_.table.add({.work = work,
                                .ours = formatDuration(ours),
                                .driver = "-",
                                .result = missing.what(),
                                .target = "-",
                                .timings = {{"gpuabi", ours}, {"driver", 0, missing.what()}}});
            return;
        }
        const std::vector<double> seconds = medianTimes({ourRun, driversRun, driversRun}, sampling);
        const double ours = seconds[0];
        const double theirs = seconds[1];
        const auto against = [&](double time) {
            return formatRatio(time / theirs) + ", " + signedNanoseconds(time - theirs);
        };
        session_.table.add({.work = work,
                            .ours = formatDuration(ours),
                            .driver = formatDuration(theirs),
                            .result = against(ours),
                            .noise = against(seconds[2]),
                            .target = "at most 1.1x the driver, or 50 ns over",
                            .met = ours <= 1.1 * theirs || ours - theirs <= 50e-9,
                            .timings = {{"gpuabi", ours}, {"driver", theirs}}});
    }

    Session &session_;
    const Workbench bench_{session_};
    const CountingKernel kernel_{session_.driver};
    Workloads<OurCalls> ours_{{kernel_.ours}, bench_};
    Workloads<DriversCalls> drivers_{{session_.driver, kernel_.drivers}, bench_};
};

} // namespace gpuabi::cli::benchmarks
