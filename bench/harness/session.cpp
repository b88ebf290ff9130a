#include "session.hpp"

#include "timing.hpp"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include <sched.h>

namespace gpuabi::bench {
namespace {

/// Williams's design: 0, 1, n - 1, 2, n - 2 and so on, with every shift, forwards and backwards.
std::vector<std::vector<std::size_t>> balancedOrders(std::size_t sides) {
    std::vector<std::vector<std::size_t>> orders;
    for (std::size_t shift = 0; shift < sides; ++shift) {
        std::vector<std::size_t> order(sides);
        for (std::size_t place = 0; place < sides; ++place) {
            order[place] = (shift + (place % 2 == 1 ? (place + 1) / 2 : sides - place / 2)) % sides;
        }
        orders.push_back(order);
        orders.emplace_back(order.rbegin(), order.rend());
    }
    return orders;
}

} // namespace

void bindToOneCore() {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    if (sched_setaffinity(0, sizeof cores, &cores) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot bind to one core");
    }
}

Session::Session(const Options &options, const char *peerSetting, View view) : options(options) {
    int gpus = 0;
    driver.deviceGetCount(&gpus);
    split_ = gpus == 1 && view == View::twoDevices;
    setenv("GPUABI_BACKENDS", "cuda", 1);
    setenv("GPUABI_SPLIT", split_ ? "2" : "off", 1);
    setenv("GPUABI_PEER", peerSetting, 1);
}

std::vector<double> Session::medians(const std::vector<Side> &sides, Effort effort) {
    for (const Side &warmUp : sides) {
        warmUp();
    }
    std::vector<std::vector<double>> samples(sides.size());
    const auto orders = balancedOrders(sides.size());
    const cli::Stopwatch total;
    while (samples.front().size() < effort.fewestRounds || total.seconds() < effort.seconds) {
        for (const auto &order : orders) {
            for (const std::size_t side : order) {
                samples[side].push_back(sides[side]());
            }
        }
    }
    std::vector<double> result(sides.size());
    std::ranges::transform(samples, result.begin(), cli::median);
    return result;
}

} // namespace gpuabi::bench
