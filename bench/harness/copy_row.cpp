#include "copy_row.hpp"

#include <sstream>

namespace gpuabi::bench {
namespace {

/// "2", "1.5": a goal as a person would write it.
std::string plain(double value) {
    std::ostringstream text;
    text << value;
    return text.str();
}

} // namespace

CopyRow::CopyRow(std::string work, const Timing &ours, std::vector<Timing> drivers,
                 std::optional<std::size_t> bytes)
    : ours_(ours), bytes_(bytes) {
    std::ranges::sort(drivers, {}, [](const Timing &timing) {
        return std::pair(!timing.measured(), timing.seconds);
    });
    best_ = drivers.front();
    result_.work = std::move(work);
    result_.ours = figureOf(ours);
    result_.target = "-";
    result_.timings = {ours};
    for (const Timing &timing : drivers) {
        result_.driver += result_.driver.empty() ? "" : ", ";
        result_.driver += figureOf(timing) + (drivers.size() > 1 ? " (" + timing.name + ')' : "");
        result_.timings.push_back(timing);
    }
    result_.speedUp = speedUp();
    result_.result = formatRatio(speedUp());
}

CopyRow &CopyRow::needsSpeedUp(double factor) {
    result_.target = "at least " + plain(factor) + 'x';
    result_.met = speedUp() >= factor;
    return *this;
}

CopyRow &CopyRow::aimsAtSpeedUp(double factor) {
    result_.aim = {"at least " + plain(factor) + 'x', result_.result, speedUp() >= factor};
    return *this;
}

CopyRow &CopyRow::aimsWithin(double factor, const Timing &limit) {
    const double ratio = ours_.seconds / limit.seconds;
    aimAt("within " + plain(factor) + "x ", limit, formatRatio(ratio), ratio <= factor);
    return *this;
}

CopyRow &CopyRow::aimsAtShare(double share, const Timing &limit) {
    const double reached = limit.seconds / ours_.seconds;
    aimAt(plain(share * 100) + "% of ", limit, formatShare(reached), reached >= share);
    return *this;
}

void CopyRow::aimAt(std::string goal, const Timing &limit, const std::string &figure, bool met) {
    goal += limit.name;
    result_.aim = limit.measured() ? Aim{goal, figure + " of " + figureOf(limit), met}
                                   : Aim{goal, "not measured: " + limit.obstacle};
    result_.timings.push_back(limit);
}

CopyRow &CopyRow::withNoise(double ratio) {
    result_.noise = formatRatio(ratio);
    return *this;
}

CopyRow &CopyRow::charted(std::string headline) {
    result_.headline = std::move(headline);
    return *this;
}

void CopyRow::addTo(ResultTable &table) const {
    for (const Timing *timing : {&ours_, &best_}) {
        if (!timing->measured()) {
            ResultTable::addUnmeasured(result_.work, timing->obstacle);
            return;
        }
    }
    table.add(result_);
}

std::string CopyRow::figureOf(const Timing &timing) const {
    if (!timing.measured()) {
        return "none";
    }
    return bytes_ ? formatBandwidth(static_cast<double>(*bytes_), timing.seconds)
                  : formatDuration(timing.seconds);
}

void Sweep::add(const std::string &variant, const std::array<Timing, 3> &timings) {
    const auto &[ours, driver, repeat] = timings;
    variants_.push_back({variant, ours, driver, driver.seconds / repeat.seconds});
    if (session_.options.verbose) {
        rowOf(work_ + ", " + variant, variants_.back()).addTo(session_.table);
    }
}

void Sweep::finish() const {
    Variant worst = std::ranges::min(variants_, {}, [](const Variant &variant) {
        return variant.driver.seconds / variant.ours.seconds;
    });
    // The worst of many is partly bad luck, so it stands beside the driver's worst against itself.
    worst.noise = std::ranges::min(variants_, {}, &Variant::noise).noise;
    rowOf(work_ + ", worst of " + std::to_string(variants_.size()) + ": " + worst.name, worst)
        .addTo(session_.table);
}

CopyRow Sweep::rowOf(const std::string &work, const Variant &variant) {
    return CopyRow(work, variant.ours, {variant.driver})
        .withNoise(variant.noise)
        .needsSpeedUp(0.95)
        .aimsAtSpeedUp(1);
}

} // namespace gpuabi::bench
