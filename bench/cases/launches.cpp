// The cost of queueing a kernel.
#include "fixtures/counting_kernel.hpp"
#include "groups.hpp"
#include "shared/gpu.hpp"

namespace gpuabi::cli::benchmarks {

void measureLaunches(Session &session) {
    const CudaDriver &driver = session.driver;
    const Stream stream = createStreamOn(0);
    const DeviceBuffer counter = allocateOn(0, sizeof(unsigned));
    check(gpuMemset(counter.get(), 0, sizeof(unsigned)));

    const CountingKernel kernel(driver);

    void *words = counter.get();
    unsigned count = 1;
    std::array<void *, 2> arguments{static_cast<void *>(&words), &count};
    // A stream's queue holds about 1,000 entries, so no launch of so short a burst waits for room.
    constexpr int burstLength = 128;
    unsigned launches = 0;
    const auto burstOf = [&](const auto &launch) -> TimedRun {
        return [&, launch] {
            driver.streamSynchronize(stream.get());
            launches += burstLength;
            return secondsPerCall(burstLength, launch);
        };
    };
    const TimedRun throughDriver = burstOf([&](int) {
        driver.launchKernel(kernel.drivers, 1, 1, 1, 1, 1, 1, 0, stream.get(), arguments.data(),
                            nullptr);
    });
    const auto [ours, theirs, repeat] =
        session.compare(burstOf([&](int) {
                            check(gpuModuleLaunchKernel(kernel.ours, 1, 1, 1, 1, 1, 1, 0,
                                                        stream.get(), arguments.data(), nullptr));
                        }),
                        throughDriver, throughDriver);

    unsigned counted = 0;
    check(gpuStreamSynchronize(stream.get()));
    check(gpuMemcpyDtoH(&counted, words, sizeof counted));
    if (counted != launches) {
        throw std::runtime_error("wrong data: " + std::to_string(counted) + " of " +
                                 std::to_string(launches) + " kernels ran");
    }
    session.table.add({"Queueing a launch", formatDuration(ours), formatDuration(theirs),
                       formatRatio(ours / theirs), formatRatio(repeat / theirs),
                       "at most 1.05x `cuLaunchKernel`", ours <= 1.05 * theirs});
}

} // namespace gpuabi::cli::benchmarks
