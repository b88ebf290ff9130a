// The headers that the library holds for gpuModuleCompile, under the names that sources include.
#pragma once

#include "backend/compiler.hpp"

namespace gpuabi {

// Neither of these adds a header if the program has its own of the same name in memory.

// Adds the language's own files, the runtimes' headers, and those of the C library.
void addBasicHeaders(backend::Program &program, const backend::Compiler &compiler);

// Adds the vendors' headers for kernels, such as <cuda_fp16.h>, and those of the C++ library. A
// file in an -I folder takes the place of any of them, so that a program can use a toolkit's.
void addLibraryHeaders(backend::Program &program, const backend::Compiler &compiler);

std::set<std::string> namesOfSuppliedHeaders(const backend::Compiler &compiler);
std::uint64_t digestOfSuppliedHeaders();

} // namespace gpuabi
