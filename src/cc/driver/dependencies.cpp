#include "cc/driver/dependencies.hpp"

#include "cc/driver/words.hpp"

#include <unordered_set>

namespace gpuabi::cc {
namespace {

constexpr std::string_view placeholder = "target";

// The names stay escaped.
Words prerequisitesIn(std::string_view list) {
    list.remove_prefix(std::min(placeholder.size() + 1, list.size()));
    Words names(1);
    for (std::size_t at = 0; at < list.size(); ++at) {
        const std::string_view pair = list.substr(at, 2);
        if (pair == "\\ ") {
            names.back() += pair;
            ++at;
        } else if (pair == "\\\n" || list[at] == ' ' || list[at] == '\n') {
            names.emplace_back();
        } else {
            names.back() += list[at];
        }
    }
    std::erase(names, "");
    return names;
}

} // namespace

std::string escapedForMake(std::string_view path) {
    std::string escaped;
    for (const char character : path) {
        escaped += character == '$' ? "$" : character == ' ' || character == '#' ? "\\" : "";
        escaped += character;
    }
    return escaped;
}

Words flagsToListHeaders(const DependencyOptions &options, const std::string &file) {
    return {options.omitSystemHeaders ? "-MMD" : "-MD", "-MF", file, "-MT",
            std::string(placeholder)};
}

Words frontEndFlagsToListHeaders(const DependencyOptions &options, const std::string &file) {
    Words flags{"-Xclang", "-dependency-file",      "-Xclang", file, "-Xclang", "-MT",
                "-Xclang", std::string(placeholder)};
    add(flags, options.omitSystemHeaders ? Words() : Words{"-Xclang", "-sys-header-deps"});
    return flags;
}

std::string mergedRule(const DependencyOptions &options, const std::string &object,
                       const Words &lists) {
    Words names;
    std::unordered_set<std::string> seen;
    for (const std::string &list : lists) {
        std::ranges::copy_if(prerequisitesIn(list), std::back_inserter(names),
                             [&](const std::string &name) { return seen.insert(name).second; });
    }
    std::string rule =
        concat(options.targets.empty() ? escapedForMake(object) : joined(options.targets, " "),
               ": ", joined(names, " \\\n "), "\n");
    for (std::size_t index = 1; options.addEmptyRules && index < names.size(); ++index) {
        rule += concat("\n", names[index], ":\n");
    }
    return rule;
}

} // namespace gpuabi::cc
