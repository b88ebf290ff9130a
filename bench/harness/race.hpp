// Times several ways to make a copy, and checks what each of them leaves.
#pragma once

#include "buffer.hpp"
#include "gpu.hpp"
#include "session.hpp"

#include <span>

namespace gpuabi::bench {

/// What some memory must hold after a copy into it, if it was cleared before.
struct Region {
    Address start;
    std::span<const std::byte> expected;
};
using Outcome = std::vector<Region>;

struct Contender {
    std::string name;
    /// Queues the work in the race's stream. Empty if this machine cannot do it.
    std::function<void()> queue;
    Outcome outcome;
    /// The reason to give if `queue` is empty.
    std::string obstacle = {};
};

/// A stream of device 0. Data is set up and checked through the driver alone.
class Race {
public:
    /// Runs a side in some circumstances, and passes on its time.
    using Setting = std::function<double(const Side &)>;

    explicit Race(const Session &session);

    [[nodiscard]] const CudaDriver &driver() const { return session_.driver; }
    [[nodiscard]] gpuStream_t stream() const { return stream_.get(); }

    /// Blocks.
    void write(Address target, std::span<const std::byte> data) const;

    /// The driver's typed call for a contiguous copy.
    [[nodiscard]] Contender driversCopy(std::string name, const Region &target,
                                        Address source) const;

    void setSetting(Setting setting) { setting_ = std::move(setting); }

    /// Each contender's median time until the stream is idle. Then each runs once more into a
    /// cleared target, and wrong data throws. It lasts for `share` of a full comparison.
    template <std::same_as<Contender>... Contenders>
    [[nodiscard]] auto run(double share, const Contenders &...contenders) const {
        std::array<Timing, sizeof...(Contenders)> timings;
        std::ranges::move(timingsOf({&contenders...}, share), timings.begin());
        return timings;
    }

private:
    [[nodiscard]] std::vector<Timing> timingsOf(const std::vector<const Contender *> &contenders,
                                                double share) const;
    [[nodiscard]] double secondsOf(const Contender &contender) const;
    void verify(const Contender &contender) const;
    void clear(const Region &region) const;
    [[nodiscard]] std::optional<std::size_t> firstMismatchIn(const Region &region) const;

    const Session &session_;
    cli::Stream stream_;
    /// Pinned, for reading device memory back.
    Owned<void> window_;
    Setting setting_ = [](const Side &side) { return side(); };
};

} // namespace gpuabi::bench
