// Describes to debuggers the functions that we add, and variables such as threadIdx.
#pragma once

#include "cc/llvm/module.hpp"

namespace gpuabi::cc::cpu {

// It does nothing unless it is wanted and the module has debug information.
class DebugInfo {
public:
    DebugInfo(const llvm::Module &module, bool isWanted);

    // Code keeps its line numbers only if the function that it is inlined into is described.
    void describe(llvm::Value *function);
    void finish();

    // A debugger finds the indices through these variables, so each must point to the Thread.
    const llvm::Values &threadPointers() const { return threadPointers_; }

private:
    llvm::Metadata *indexType();
    void describeIndices();

    const llvm::Module &module_;
    std::unique_ptr<llvm::DebugBuilder, void (*)(llvm::DebugBuilder *)> builder_;
    llvm::Metadata *file_ = nullptr;
    llvm::Metadata *unit_ = nullptr;
    llvm::Values threadPointers_;
};

} // namespace gpuabi::cc::cpu
