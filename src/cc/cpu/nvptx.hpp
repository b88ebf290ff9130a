// Removes from a module what belongs to NVPTX, and refuses what has no meaning on a CPU.
#pragma once

#include "cc/llvm/module.hpp"

namespace gpuabi::cc::cpu {

enum class AddressSpace : unsigned { global = 1, shared = 3, constant = 4 };

bool isIn(llvm::Value *variable, AddressSpace space);

// Keeps only what the roots need. Shared variables become thread-local, since a CPU's thread runs
// one block at a time. The other address spaces stay, since CPUs treat them as ordinary memory.
void leaveNvptx(llvm::Module &module, const llvm::Values &roots);

// Says whether leaveNvptx has made the value from a __shared__ variable of a fixed size.
bool isStaticShared(llvm::Value *value);

// Gives all functions their attributes for the CPU. This is the last step.
void finishFunctions(llvm::Module &module);

// Returns the variable, parameter or instruction whose memory an address points into.
llvm::Value *baseOf(llvm::Value *address);

} // namespace gpuabi::cc::cpu
