// Gives a GPU's results to operations that C++ leaves undefined.
#pragma once

#include "cc/llvm/module.hpp"

namespace gpuabi::cc::cpu {

// Casts of real numbers to integers saturate, and make 0 of NaN. Divisions do not trap, and shifts
// may be of any length. This must come before any optimization, which would assume that such things
// never happen.
void defineArithmetic(const llvm::Module &module);

} // namespace gpuabi::cc::cpu
