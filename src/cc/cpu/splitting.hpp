// Makes a kernel's body return at each wait, and go on from there when it is called with that site.
#pragma once

#include "cc/cpu/kernel.hpp"
#include "cc/cpu/waits.hpp"

#include <map>

namespace gpuabi::cc::cpu {

// It is false if the stack's size varies, or if the regions would repeat too much of the code.
bool canBeSplit(llvm::Value *body);

// Adds to the sites, and returns the first block for the index of each. The kernel's start is 0.
std::map<std::size_t, llvm::BasicBlock *> splitAtWaits(const llvm::Module &module, Kernel &kernel,
                                                       std::vector<Site> &sites);

// Returns what a thread may run from the start of this block until it waits or returns.
llvm::Values instructionsFrom(llvm::BasicBlock *block);

} // namespace gpuabi::cc::cpu
