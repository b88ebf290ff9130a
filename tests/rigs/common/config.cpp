#include "config.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <string_view>

namespace rig {
namespace {

// Removes the text up to the first separator, and the separator, and returns that text.
std::string_view takeUntil(std::string_view &text, char separator) {
    const std::string_view head = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(head.size() + 1, text.size()));
    return head;
}

class Variable {
public:
    Variable(const char *name, const char *accepts) : name_(name), accepts_(accepts) {
        if (const char *value = std::getenv(name)) {
            text_ = value;
        }
    }

    std::string_view text() const { return text_; }

    template <typename Number>
    Number numberOr(Number fallback, Number least, Number most) const {
        return text_.empty() ? fallback : number(text_, least, most);
    }

    Link link(std::string_view text, int gpuCount) const {
        const int from = number(takeUntil(text, '>'), 0, gpuCount - 1);
        const int to = number(text, 0, gpuCount - 1);
        if (from == to) {
            refuse();
        }
        return {from, to};
    }

    RigLinkFault fault(std::string_view text) const {
        if (text == "drops") {
            return rigLinkDrops;
        }
        if (text == "zeroes") {
            return rigLinkZeroes;
        }
        if (text == "corrupts") {
            return rigLinkCorrupts;
        }
        refuse();
    }

    PageableReach reach() const {
        if (text_ == "faults") {
            return PageableReach::faults;
        }
        if (text_ == "shared") {
            return PageableReach::shared;
        }
        if (!text_.empty() && text_ != "none") {
            refuse();
        }
        return PageableReach::none;
    }

private:
    template <typename Number>
    Number number(std::string_view text, Number least, Number most) const {
        Number value{};
        const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
        if (error != std::errc{} || end != text.end() || value < least || value > most) {
            refuse();
        }
        return value;
    }

    [[noreturn]] void refuse() const {
        std::fprintf(stderr, "rig: %s is \"%.*s\", but takes %s\n", name_,
                     static_cast<int>(text_.size()), text_.data(), accepts_);
        std::_Exit(EXIT_FAILURE);
    }

    const char *name_;
    const char *accepts_;
    std::string_view text_;
};

std::vector<Link> allLinks(int gpuCount) {
    std::vector<Link> links;
    for (int from = 0; from < gpuCount; ++from) {
        for (int to = 0; to < gpuCount; ++to) {
            if (from != to) {
                links.push_back({from, to});
            }
        }
    }
    return links;
}

std::vector<Link> readLinks(int gpuCount) {
    const Variable variable("GPUABI_RIG_LINKS", "all, none, or pairs of GPUs such as 0>1,1>2");
    std::string_view rest = variable.text();
    if (rest.empty() || rest == "all") {
        return allLinks(gpuCount);
    }
    std::vector<Link> links;
    if (rest != "none") {
        while (!rest.empty()) {
            links.push_back(variable.link(takeUntil(rest, ','), gpuCount));
        }
    }
    return links;
}

std::vector<std::pair<Link, RigLinkFault>> readLinkFaults(int gpuCount) {
    const Variable variable("GPUABI_RIG_LINK_FAULTS",
                            "a list such as 0>1:drops,1>0:zeroes,1>2:corrupts");
    std::vector<std::pair<Link, RigLinkFault>> faults;
    for (std::string_view rest = variable.text(); !rest.empty();) {
        std::string_view item = takeUntil(rest, ',');
        const Link link = variable.link(takeUntil(item, ':'), gpuCount);
        faults.emplace_back(link, variable.fault(item));
    }
    return faults;
}

} // namespace

Config Config::fromEnvironment() {
    Config config;
    config.gpuCount = Variable("GPUABI_RIG_GPUS", "1 to 16").numberOr(config.gpuCount, 1, maxGpus);
    config.peerLimit =
        Variable("GPUABI_RIG_PEER_LIMIT", "0 to 16").numberOr(config.peerLimit, 0, maxGpus);
    config.delaySeed = Variable("GPUABI_RIG_DELAY_SEED", "a whole number")
                           .numberOr<std::uint64_t>(config.delaySeed, 0,
                                                    std::numeric_limits<std::uint64_t>::max());
    if (const Variable processor("GPUABI_RIG_PROCESSOR", "any name"); !processor.text().empty()) {
        config.amdProcessor = processor.text();
    }
    config.blitCache = Variable("GPUABI_RIG_BLIT_CACHE", "any folder").text();
    config.hasUuids = Variable("GPUABI_RIG_UUIDS", "0 or 1").numberOr(1, 0, 1) == 1;
    config.stallsInLoads = Variable("GPUABI_RIG_SLOW_LOADS", "0 or 1").numberOr(0, 0, 1) == 1;
    config.pageableReach = Variable("GPUABI_RIG_PAGEABLE", "none, faults or shared").reach();
    config.links = readLinks(config.gpuCount);
    config.linkFaults = readLinkFaults(config.gpuCount);
    return config;
}

} // namespace rig
