// Finds the places where a thread waits for others, and gives them all one form.
#pragma once

#include "cc/llvm/builder.hpp"
#include "support/host_code.hpp"

#include <set>

namespace gpuabi::cc::cpu {

// Turns the language's barriers and warp operations into calls of one function, adds such calls
// where threads must keep in step or might spin, and inlines what waits wherever it can.
void gatherWaits(llvm::Module &module, bool optimizes);

bool isWait(llvm::Value *instruction);

// One of those calls.
class WaitCall {
public:
    explicit WaitCall(llvm::Value *call) : call_(call) {}

    // It has no region and no keys.
    host_code::Site site() const;

    // Stores the operands and the site's index in the thread's elements of the rows.
    void announce(llvm::Builder &builder, llvm::Value *rows, llvm::Value *rank,
                  std::size_t index) const;
    // Replaces the call with a load of its result.
    void replaceByResult(llvm::Builder &builder, llvm::Value *rows, llvm::Value *rank) const;

private:
    llvm::Value *call_;
};

// Returns the address of a thread's element in the row at this offset.
llvm::Value *elementOfRow(llvm::Builder &builder, llvm::Value *rows, std::size_t offset,
                          llvm::Value *rank, llvm::Type *type);

// The functions that wait, by themselves or in a function that they call.
class Waiters {
public:
    explicit Waiters(const llvm::Module &module);

    const std::set<llvm::Value *> &functions() const { return functions_; }
    bool mayBeCalledBy(llvm::Value *instruction) const;

private:
    std::set<llvm::Value *> functions_;
    bool isAnyPointedTo_ = false;
};

// A site whose region is still IR.
struct Site {
    host_code::Site facts{};
    llvm::Value *resume = nullptr;
};

} // namespace gpuabi::cc::cpu
