#include "results.hpp"

#include "terminal.hpp"
#include "units.hpp"

#include <initializer_list>

namespace gpuabi::bench {
namespace {

void printRow(std::initializer_list<std::string_view> cells) {
    std::string line = "|";
    for (const std::string_view cell : cells) {
        line.append(" ").append(cell).append(" |");
    }
    cli::print(line + '\n');
}

} // namespace

void ResultTable::printHeading() {
    printRow({"Work", "Ours", "Driver", "Result", "Noise", "Target", "Verdict"});
    printRow({"---", "---:", "---:", "---:", "---:", "---", "---"});
}

void ResultTable::add(const Result &result) {
    printRow({result.work, result.ours, result.driver, result.result, result.noise, result.target,
              result.met ? "met" : "**missed**"});
    allMet_ = allMet_ && result.met;
}

void ResultTable::addUnmeasured(const std::string &work, const std::string &why) {
    printRow({work, "-", "-", "-", "-", "-", "not measured: " + why});
}

std::string formatDuration(double seconds) {
    if (seconds < 1e-6) {
        return cli::formatBrief(seconds * 1e9) + " ns";
    }
    if (seconds < 1e-3) {
        return cli::formatBrief(seconds * 1e6) + " us";
    }
    return cli::formatBrief(seconds * 1e3) + " ms";
}

std::string formatBandwidth(double bytes, double seconds) {
    return cli::formatBrief(bytes / seconds / 1e9) + " GB/s";
}

std::string formatRatio(double ratio) {
    return cli::formatFixed(ratio, 3) + 'x';
}

} // namespace gpuabi::bench
