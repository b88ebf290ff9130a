// Turns the timings of a race into rows of results.
#pragma once

#include "session.hpp"

namespace gpuabi::bench {

/// Our time against the fastest of the driver's ways.
class CopyRow {
public:
    /// With `bytes`, the cells hold bandwidths in place of times.
    CopyRow(std::string work, const Timing &ours, std::vector<Timing> drivers,
            std::optional<std::size_t> bytes = {});

    CopyRow &needsSpeedUp(double factor);
    CopyRow &aimsAtSpeedUp(double factor);
    /// A time of at most `factor` times the limit's.
    CopyRow &aimsWithin(double factor, const Timing &limit);
    /// A speed of at least `share` of the limit's.
    CopyRow &aimsAtShare(double share, const Timing &limit);
    /// The speed-up of the driver over itself.
    CopyRow &withNoise(double ratio);
    CopyRow &charted(std::string headline);

    void addTo(ResultTable &table) const;

private:
    [[nodiscard]] std::string figureOf(const Timing &timing) const;
    [[nodiscard]] double speedUp() const { return best_.seconds / ours_.seconds; }
    void aimAt(std::string goal, const Timing &limit, const std::string &figure, bool met);

    Timing ours_;
    Timing best_;
    std::optional<std::size_t> bytes_;
    Result result_;
};

/// Many variants of a copy, none of which may lose to the driver. One row shows the worst.
class Sweep {
public:
    Sweep(Session &session, std::string work) : session_(session), work_(std::move(work)) {}

    /// `timings` are ours, the driver's, and the driver's again.
    void add(const std::string &variant, const std::array<Timing, 3> &timings);
    /// After at least one variant.
    void finish() const;

private:
    struct Variant {
        std::string name;
        Timing ours;
        Timing driver;
        double noise;
    };

    static CopyRow rowOf(const std::string &work, const Variant &variant);

    Session &session_;
    std::string work_;
    std::vector<Variant> variants_;
};

} // namespace gpuabi::bench
