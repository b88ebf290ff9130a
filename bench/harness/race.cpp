#include "race.hpp"

#include "timing.hpp"

#include <cstring>

namespace gpuabi::bench {
namespace {

constexpr std::size_t windowBytes = std::size_t{4} << 20;

const CudaDriver::Copy &typedCopy(const CudaDriver &driver, Memory from, Memory to) {
    if (from == Memory::device) {
        return to == Memory::device ? driver.memcpyDtoDAsync : driver.memcpyDtoHAsync;
    }
    return to == Memory::device ? driver.memcpyHtoDAsync : driver.memcpyAsync;
}

} // namespace

Race::Race(const Session &session)
    : session_(session), stream_(cli::createStreamOn(0)),
      window_(session.driver.allocatePinned(windowBytes)) {}

void Race::write(Address target, std::span<const std::byte> data) const {
    if (target.memory == Memory::device) {
        driver().memcpyHtoDAsync(target.pointer, data.data(), data.size(), stream());
        driver().streamSynchronize(stream());
    } else {
        std::ranges::copy(data, target.pointer);
    }
}

Contender Race::driversCopy(std::string name, const Region &target, Address source) const {
    return {std::move(name),
            std::bind_front(typedCopy(driver(), source.memory, target.start.memory),
                            target.start.pointer, source.pointer, target.expected.size(), stream()),
            {target}};
}

std::vector<Timing> Race::timingsOf(const std::vector<const Contender *> &contenders,
                                    double share) const {
    std::vector<Side> sides;
    for (const Contender *contender : contenders) {
        if (contender->queue) {
            sides.emplace_back([this, contender] { return secondsOf(*contender); });
        }
    }
    // Slow copies vary little, and need fewer rounds than calls do.
    const Scale &scale = session_.scale;
    const std::vector<double> medians =
        Session::medians(sides, {scale.secondsPerComparison * share, (scale.fewestRounds + 7) / 8});

    std::vector<Timing> timings;
    auto median = medians.begin();
    for (const Contender *contender : contenders) {
        if (contender->queue) {
            verify(*contender);
            timings.push_back({contender->name, *median++});
        } else {
            timings.push_back({.name = contender->name, .obstacle = contender->obstacle});
        }
    }
    return timings;
}

double Race::secondsOf(const Contender &contender) const {
    return setting_([&] {
        const cli::Stopwatch stopwatch;
        contender.queue();
        driver().streamSynchronize(stream());
        return stopwatch.seconds();
    });
}

void Race::verify(const Contender &contender) const {
    for (const Region &region : contender.outcome) {
        clear(region);
    }
    driver().streamSynchronize(stream());
    static_cast<void>(secondsOf(contender));
    for (const Region &region : contender.outcome) {
        if (const auto offset = firstMismatchIn(region)) {
            throw std::runtime_error(contender.name + " left wrong data at byte " +
                                     std::to_string(*offset) + " of " +
                                     std::to_string(region.expected.size()));
        }
    }
}

void Race::clear(const Region &region) const {
    if (region.start.memory == Memory::device) {
        driver().memsetD8Async(region.start.pointer, 0, region.expected.size(), stream());
    } else {
        std::memset(region.start.pointer, 0, region.expected.size());
    }
}

std::optional<std::size_t> Race::firstMismatchIn(const Region &region) const {
    for (std::size_t offset = 0; offset < region.expected.size(); offset += windowBytes) {
        const std::size_t length = std::min(windowBytes, region.expected.size() - offset);
        const std::byte *expected = &region.expected[offset];
        const std::byte *found = region.start.pointer + offset;
        if (region.start.memory == Memory::device) {
            driver().memcpyDtoHAsync(window_.get(), found, length, stream());
            driver().streamSynchronize(stream());
            found = static_cast<const std::byte *>(window_.get());
        }
        if (std::memcmp(expected, found, length) != 0) {
            return offset + (std::mismatch(found, found + length, expected).first - found);
        }
    }
    return std::nullopt;
}

} // namespace gpuabi::bench
