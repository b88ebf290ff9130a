#include "base/text.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <memory>

namespace gpuabi {

void append(std::string &text, std::string_view part) {
    text += part;
}

void append(std::string &text, const void *address) {
    std::array<char, 2 * sizeof address> digits{};
    const auto value = reinterpret_cast<std::uintptr_t>(address);
    text += "0x";
    text.append(digits.begin(), std::to_chars(digits.begin(), digits.end(), value, 16).ptr);
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lowerCase(std::string_view text) {
    // tolower is avoided, because in a Turkish locale it would not turn "HIP" into "hip".
    std::string lower(text);
    for (char &letter : lower) {
        if (letter >= 'A' && letter <= 'Z') {
            letter = static_cast<char>(letter - 'A' + 'a');
        }
    }
    return lower;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    while (!text.empty()) {
        const std::size_t length = std::min(text.find_first_of(separators), text.size());
        if (length > 0) {
            pieces.push_back(text.substr(0, length));
        }
        text.remove_prefix(std::min(length + 1, text.size()));
    }
    return pieces;
}

// Only mangled names are passed on, or else a C function named "f" would become "float".
std::string demangled(const std::string &symbol) {
    const std::unique_ptr<char, decltype(&std::free)> text(
        symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                                 : nullptr,
        std::free);
    return text ? text.get() : symbol;
}

} // namespace gpuabi
