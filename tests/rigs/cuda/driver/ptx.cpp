#include "ptx.h"

#include "arena.h"
#include "failure.h"

#include <algorithm>
#include <cstdlib>
#include <sstream>

namespace rig::cuda {
namespace {

// The text without its comments, and with spaces around the marks of a parameter list.
std::stringstream wordsOf(std::string_view ptx) {
    std::istringstream lines{std::string(ptx)};
    std::stringstream words;
    for (std::string line; std::getline(lines, line); words << ' ') {
        for (const char letter : line.substr(0, line.find("//"))) {
            if (std::string_view("(),[]").find(letter) == std::string_view::npos) {
                words << letter;
            } else {
                words << ' ' << letter << ' ';
            }
        }
    }
    return words;
}

template <typename Value = std::string>
Value next(std::istream &words) {
    Value value{};
    require(static_cast<bool>(words >> value), CUDA_ERROR_INVALID_PTX);
    return value;
}

// The size of a type such as .u16 or .f64, or 0 for any other word.
std::size_t bytesOfType(const std::string &word) {
    const bool isType = word.size() > 2 && word[0] == '.' &&
                        std::string_view("bfsu").find(word[1]) != std::string_view::npos;
    return isType ? std::strtoul(word.c_str() + 2, nullptr, 10) / 8 : 0;
}

// Reads what follows .param, as in ".u64 name" or ".align 8 .b8 name[24]", and the mark after it.
// Gives false if that ends the list.
bool readParameter(std::istream &words, Kernel &kernel) {
    std::string word = next(words);
    std::size_t alignment = 0;
    if (word == ".align") {
        alignment = next<std::size_t>(words);
        word = next(words);
    }
    std::size_t size = bytesOfType(word);
    require(size != 0, CUDA_ERROR_INVALID_PTX);
    alignment = std::max(alignment, size);
    while (word != "," && word != ")") {
        word = next(words);
        if (word == "[") {
            size *= next<std::size_t>(words);
        }
    }
    const std::size_t offset = roundUp(kernel.argumentBytes, alignment);
    kernel.parameters.push_back({offset, size});
    kernel.argumentBytes = offset + size;
    return word == ",";
}

// Reads what follows .entry.
Kernel readKernel(std::istream &words) {
    Kernel kernel{next(words), {}, 0};
    if (next(words) == "(") {
        while (next(words) == ".param" && readParameter(words, kernel)) {
        }
    }
    return kernel;
}

} // namespace

std::vector<Kernel> kernelsIn(std::string_view ptx) {
    std::stringstream words = wordsOf(ptx);
    std::string word;
    require(words >> word && word == ".version", CUDA_ERROR_INVALID_IMAGE);
    std::vector<Kernel> kernels;
    while (words >> word) {
        if (word == ".entry") {
            kernels.push_back(readKernel(words));
        }
    }
    return kernels;
}

} // namespace rig::cuda
