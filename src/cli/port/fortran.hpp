// Tells Fortran from C. Fortran must never be ported: its calls count elements where gpuabi's count
// bytes, so a renamed program would compile and then copy too little.
#pragma once

#include "tokens.hpp"

namespace gpuabi::cli::port {

std::string inLowerCase(std::string_view text);

/// How many lines look like a statement of each language. Suffixes such as .inc and .h serve both.
struct LineCounts {
    std::size_t fortran = 0;
    std::size_t c = 0;
};

LineCounts countStatements(const Tokens &tokens);

/// Whether Fortran source seems to use CUDA or HIP.
bool mentionsVendor(std::string_view source);

} // namespace gpuabi::cli::port
