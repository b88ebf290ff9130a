// Names the symbols and the places of IR as the user knows them.
#pragma once

#include "cc/driver/installation.hpp"
#include "cc/llvm/module.hpp"

namespace gpuabi::cc {

// Gives the name with its parameters, as in the source.
std::string readableName(std::string_view symbol);

// Relocatable device code gives each static kernel and variable a suffix, which Clang spells in one
// way for HIP and in another for CUDA. The first function respells it, and the second adds it.
std::string withCommonSuffix(std::string_view symbol, const std::string &unit);
std::string withUnitSuffix(std::string_view symbol, const std::string &unit);

// Gives "file:line" of the instruction or function, or of a use of the symbol. From a system header
// it goes up the calls to the user's own code. It is empty if nothing is known.
std::string userPlaceOf(llvm::Value *value, const Installation &installation);

void rename(llvm::Value *value, std::string_view name);

} // namespace gpuabi::cc
