// The Markdown table of results.
#pragma once

#include <string>

namespace gpuabi::bench {

struct Result {
    std::string work;
    std::string ours;
    std::string driver;
    /// The figure that the target is about.
    std::string result;
    /// The same figure for the driver against itself, where there is one.
    std::string noise = "-";
    std::string target;
    bool met = false;
};

/// Prints each row as it comes, so that a later failure loses nothing.
class ResultTable {
public:
    static void printHeading();

    void add(const Result &result);
    /// For work that this machine cannot do. It counts as neither met nor missed.
    static void addUnmeasured(const std::string &work, const std::string &why);

    [[nodiscard]] bool allMet() const { return allMet_; }

private:
    bool allMet_ = true;
};

/// "84.0 ns", "2.31 us", "12.5 ms".
std::string formatDuration(double seconds);
std::string formatBandwidth(double bytes, double seconds);
std::string formatRatio(double ratio);

} // namespace gpuabi::bench
