#include "session.hpp"

#include "timing.hpp"

#include <cstdlib>
#include <numeric>

namespace gpuabi::bench {

Session::Session(const Scale &scale, const char *peerSetting) : scale(scale) {
    int gpus = 0;
    driver.deviceGetCount(&gpus);
    split_ = gpus == 1;
    setenv("GPUABI_BACKENDS", "cuda", 1);
    setenv("GPUABI_SPLIT", split_ ? "2" : "off", 1);
    setenv("GPUABI_PEER", peerSetting, 1);
}

std::vector<double> Session::medians(const std::vector<Side> &sides) const {
    for (const Side &warmUp : sides) {
        warmUp();
    }
    std::vector<std::vector<double>> samples(sides.size());
    std::vector<std::size_t> order(sides.size());
    std::iota(order.begin(), order.end(), 0);
    const cli::Stopwatch total;
    while (samples.front().size() < scale.fewestRounds ||
           total.seconds() < scale.secondsPerComparison) {
        do {
            for (const std::size_t side : order) {
                samples[side].push_back(sides[side]());
            }
        } while (std::ranges::next_permutation(order).found);
    }
    std::vector<double> result(sides.size());
    std::ranges::transform(samples, result.begin(), cli::median);
    return result;
}

} // namespace gpuabi::bench
