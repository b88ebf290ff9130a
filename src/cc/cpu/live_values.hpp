// Finds the values that a kernel's body still needs at a place, and how each is best carried there.
#pragma once

#include "cc/llvm/module.hpp"

#include <map>
#include <set>

namespace gpuabi::cc::cpu {

// The answers are for the body as it was when the object was made.
class LiveValues {
public:
    explicit LiveValues(llvm::Value *body);

    llvm::Values atStartOf(llvm::BasicBlock *block) const;

    // Says whether the value is an integer that is likely to be the same in all threads. A wrong
    // guess only costs time, since the library compares the threads' keys.
    bool isKey(llvm::Value *value) const;

    // Says whether a few instructions give the value again, from the body's parameters and keys.
    bool isRecomputed(llvm::Value *value) const { return recomputed_.contains(value); }

    // Adds what the recomputed values are made of. Each value comes after its operands.
    llvm::Values withOperands(const llvm::Values &values) const;

private:
    bool isPure(llvm::Value *instruction) const;
    void findLiveBlocks(llvm::Value *value);
    void findUniformValues(const llvm::Values &instructions);
    std::size_t costOf(llvm::Value *value);
    void addWithOperands(llvm::Value *value, llvm::Values &list) const;

    llvm::Value *const body_;
    std::map<llvm::BasicBlock *, std::vector<llvm::BasicBlock *>> predecessors_;
    std::map<llvm::BasicBlock *, llvm::Values> live_;
    std::set<llvm::Value *> varying_;
    std::map<llvm::Value *, std::size_t> costs_;
    std::set<llvm::Value *> recomputed_;
};

// Returns the instruction before which an operand is needed. For a phi that is a branch to it.
llvm::Value *pointOfUse(llvm::Value *user, unsigned operand);

} // namespace gpuabi::cc::cpu
