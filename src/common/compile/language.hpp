// Gives gpuModuleCompile's sources the kernel language of include/gpuabi/language, and the headers
// that real kernels include but a run-time compiler lacks, such as <cuda_fp16.h> and <stdint.h>.
#pragma once

#include "backend/compiler.hpp"

namespace gpuabi {

// Returns a compiler that adds these to each program. Returns null for null.
std::unique_ptr<backend::Compiler> withLanguage(std::unique_ptr<backend::Compiler> compiler);

} // namespace gpuabi
