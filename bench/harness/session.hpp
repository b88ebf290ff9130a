// What a group of benchmarks runs in.
#pragma once

#include "cuda_driver.hpp"
#include "results.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <string_view>
#include <vector>

namespace gpuabi::bench {

/// How much work to do.
struct Scale {
    std::size_t largeCopyBytes;
    std::size_t liveAllocations;
    /// A comparison goes on for this long, and for at least this many rounds.
    double secondsPerComparison;
    std::size_t fewestRounds;
};

/// Does its work once and returns the seconds of the part that counts.
using Side = std::function<double()>;

/// One process, with the driver started and the library set up to show two CUDA devices or more.
/// The library itself starts with the group's first call.
class Session {
public:
    Session(const Scale &scale, const char *peerSetting);

    /// Each side's median. The sides take turns within a round, and the rounds go through every
    /// order, so that drift and whatever one side leaves behind fall on all of them alike.
    template <typename... Sides>
    [[nodiscard]] auto compare(const Sides &...sides) const {
        std::array<double, sizeof...(Sides)> seconds{};
        std::ranges::copy(medians({sides...}), seconds.begin());
        return seconds;
    }

    /// The GPU under one of the library's first two devices.
    [[nodiscard]] int gpuOf(int device) const { return split_ ? 0 : device; }

    const Scale scale;
    const CudaDriver driver;
    ResultTable table;

private:
    [[nodiscard]] std::vector<double> medians(const std::vector<Side> &sides) const;

    bool split_ = false;
};

/// Rows that share a process. Each group has its own, since settings are read only once.
struct Group {
    std::string_view name;
    std::string_view summary;
    /// The value of GPUABI_PEER.
    const char *peerSetting;
    void (*run)(Session &session);
};

} // namespace gpuabi::bench
