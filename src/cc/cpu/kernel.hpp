// What is known about a kernel, from its declaration and then from each step of its translation.
#pragma once

#include "cc/llvm/module.hpp"
#include "support/host_code.hpp"

namespace gpuabi::cc::cpu {

struct Kernel {
    std::string name;
    std::string place;
    llvm::Value *function = nullptr; // It may be gone once it has been inlined.
    std::vector<host_code::Parameter> parameters;
    host_code::Kernel facts{};   // Its pointers are not used.
    llvm::Value *body = nullptr; // This runs one thread, from its start or from a site.
    llvm::Value *start = nullptr;
};

// The pointees of parameters are known only if the module has full debug information.
std::vector<Kernel> describeKernels(const llvm::Module &module);

// Fails if the shared variables that the kernel's body can reach are too large for a block.
void countSharedMemory(const llvm::Module &module, Kernel &kernel);

// Returns the start of an error message about a place from llvm::placeOf.
std::string errorAt(const std::string &place);

} // namespace gpuabi::cc::cpu
