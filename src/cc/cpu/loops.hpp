// Builds the loops over a Span's threads. The inner one runs along a row of the block, and is what
// the vectorizer works on.
#pragma once

#include "cc/cpu/guards.hpp"

namespace gpuabi::cc::cpu {

struct LoopPlan {
    llvm::Value *body;
    std::size_t site;
    bool isParallel; // No thread depends on another, so pointers need no tests for overlap.
    bool isWholeBlock = false;
    Guards guards = {}; // Only a loop over the whole block has any.
};

// The builder is at the end of a region's first block. This adds the rest of the region.
void buildLoops(const llvm::Module &module, llvm::Builder &builder, const LoopPlan &plan);

} // namespace gpuabi::cc::cpu
