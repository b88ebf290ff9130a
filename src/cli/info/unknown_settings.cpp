#include "unknown_settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <string_view>
#include <utility>

namespace gpuabi::cli {
namespace {

constexpr std::string_view settingPrefix = "GPUABI_";

std::string inCapitals(std::string_view name) {
    std::string capitals(name);
    for (char &letter : capitals) {
        letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
    }
    return capitals;
}

/// How many letters must be added, dropped, changed or swapped with their neighbours.
std::size_t editDistance(std::string_view typed, std::string_view meant) {
    std::vector<std::size_t> row(meant.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    std::vector<std::size_t> above;
    for (std::size_t i = 1; i <= typed.size(); ++i) {
        const std::vector<std::size_t> twoAbove = std::exchange(above, row);
        row[0] = i;
        for (std::size_t j = 1; j <= meant.size(); ++j) {
            const std::size_t change = typed[i - 1] == meant[j - 1] ? 0 : 1;
            row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + change});
            if (i > 1 && j > 1 && typed[i - 1] == meant[j - 2] && typed[i - 2] == meant[j - 1]) {
                row[j] = std::min(row[j], twoAbove[j - 2] + 1);
            }
        }
    }
    return row.back();
}

struct Resemblance {
    Resemblance(std::string_view typed, std::string_view meant)
        : distance(editDistance(typed, meant)) {
        constexpr std::size_t shortestPart = 5;
        const std::string_view topic = meant.substr(settingPrefix.size());
        const std::string_view part =
            typed.starts_with(settingPrefix) ? typed.substr(settingPrefix.size()) : "";
        const bool isSlip = distance <= (topic.size() < shortestPart ? 1 : 2);
        const bool isShortened = part.size() >= shortestPart && topic.find(part) != topic.npos;
        const bool isExtended = part.starts_with(topic);
        isFar = !isSlip && !isShortened && !isExtended;
    }

    auto operator<=>(const Resemblance &) const = default;

    bool isFar = true;
    std::size_t distance;
};

} // namespace

std::vector<UnknownSetting> findUnknownSettings(const std::vector<gpuSettingInfo> &settings) {
    std::vector<UnknownSetting> unknown;
    for (char **entry = environ; *entry != nullptr; ++entry) {
        const std::string_view assignment = *entry;
        const std::string name(assignment.substr(0, assignment.find('=')));
        // gpuabi-cc reads its flags from a variable that the library does not know.
        if (std::ranges::count(settings, name, &gpuSettingInfo::name) > 0 ||
            name == "GPUABI_CC_FLAGS") {
            continue;
        }
        const std::string typed = inCapitals(name);
        const auto resemblanceTo = [&typed](const gpuSettingInfo &setting) {
            return Resemblance(typed, setting.name);
        };
        const gpuSettingInfo nearest = std::ranges::min(settings, {}, resemblanceTo);
        const bool isMisspelt = !resemblanceTo(nearest).isFar;
        if (isMisspelt || typed.starts_with(settingPrefix)) {
            unknown.push_back({name, nearest.name, isMisspelt});
        }
    }
    std::ranges::sort(unknown, {}, &UnknownSetting::name);
    return unknown;
}

} // namespace gpuabi::cli
