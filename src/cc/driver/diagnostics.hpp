// Turns what the compilers print into what the user reads.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace gpuabi::cc {

// If the first error comes of a feature that gpuabi-cc lacks, returns a line or two that say so in
// place of all the errors.
std::optional<std::string> refusalIn(std::string_view output);

// Every pass reads the same source, and would print the same warnings.
class DiagnosticFilter {
public:
    // Returns the diagnostics that no earlier output had.
    std::string newIn(std::string_view output);

private:
    std::set<std::string, std::less<>> seen_;
};

} // namespace gpuabi::cc
