// Takes apart the lists of words that the vendors' compilers accept in one argument or file.
#pragma once

#include "cc/driver/words.hpp"

namespace gpuabi::cc {

// Splits as GCC does a response file: at white space, with quotes and backslashes.
Words unquoted(std::string_view text);

// nvcc's lists are separated by commas or spaces. A backslash or quotes keep a comma in a word, and
// so does a word such as -Wl,-rpath that could not be meant otherwise.
Words listed(std::string_view list);

// Gives each item of a list its own flag.
Words withoutLists(const Words &words);

} // namespace gpuabi::cc
