// Builds and takes apart strings. Nothing here depends on the program's locale.
#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

namespace gpuabi {

void append(std::string &text, std::string_view part);
void append(std::string &text, const void *address);

inline void append(std::string &text, const char *part) {
    text += part;
}

template <std::integral Number>
void append(std::string &text, Number number) {
    text += std::to_string(number);
}

// Joins strings, numbers and addresses. An ostringstream would follow the program's locale.
template <class... Parts>
std::string concat(const Parts &...parts) {
    std::string text;
    (append(text, parts), ...);
    return text;
}

// Tells whether the character can be part of an identifier or a number in C.
constexpr bool isWordCharacter(char character) {
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           (character >= '0' && character <= '9') || character == '_' || character == '$' ||
           static_cast<unsigned char>(character) >= 0x80;
}

std::string_view trimmed(std::string_view text);
std::string lowerCase(std::string_view text);
// A name that is not mangled is returned as it is.
std::string demangled(const std::string &symbol);

// Returns the pieces between any of the separators, and leaves out empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

} // namespace gpuabi
