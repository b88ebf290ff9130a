// Builds command lines, and tests words against lists.
#pragma once

#include "base/text.hpp"
#include "cc/toolchain.hpp"

#include <algorithm>

namespace gpuabi::cc {

inline void add(Words &words, const Words &more) {
    words.insert(words.end(), more.begin(), more.end());
}

inline void addOnce(Words &words, const std::string &word) {
    if (std::ranges::count(words, word) == 0) {
        words.push_back(word);
    }
}

inline Words wordsOf(std::string_view text, std::string_view separators) {
    const std::vector<std::string_view> pieces = split(text, separators);
    return {pieces.begin(), pieces.end()};
}

inline std::string joined(const Words &words, std::string_view separator) {
    std::string text;
    for (const std::string &word : words) {
        text += concat(&word == words.data() ? "" : separator, word);
    }
    return text;
}

inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != text.npos;
}

// The patterns are separated by spaces. One that ends in "*" stands for all words that start so.
inline bool matches(std::string_view word, std::string_view patterns) {
    return std::ranges::any_of(split(patterns, " "), [word](std::string_view pattern) {
        return pattern.ends_with('*') ? word.starts_with(pattern.substr(0, pattern.size() - 1))
                                      : word == pattern;
    });
}

} // namespace gpuabi::cc
