// Describes to debuggers the functions that we add, and variables such as threadIdx.
#pragma once

#include "cc/llvm/module.hpp"

namespace gpuabi::cc::cpu {

// It does nothing unless it is wanted and the module has debug information.
class DebugInfo {
public:
    DebugInfo(const llvm::Module &module, bool isWanted, llvm::Value *currentThread);

    // Code keeps its line numbers only if the function that it is inlined into is described.
    void describe(llvm::Value *function);
    void finish();

private:
    llvm::Metadata *indexType();
    void describeIndices(llvm::Value *currentThread);

    const llvm::Module &module_;
    std::unique_ptr<llvm::DebugBuilder, void (*)(llvm::DebugBuilder *)> builder_;
    llvm::Metadata *file_ = nullptr;
    llvm::Metadata *unit_ = nullptr;
};

} // namespace gpuabi::cc::cpu
