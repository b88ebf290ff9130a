// Takes a kernel's tests of its bounds out of the loop over its threads.
//
// Most kernels begin by testing an index, and many CPUs have slow masked accesses or none. So the
// tests are first made for the whole block. If all threads pass, it runs a loop without them.
#pragma once

#include "cc/llvm/builder.hpp"

namespace gpuabi::cc::cpu {

class Guards {
public:
    // With this as its site, the body takes its guards as passed.
    static constexpr std::size_t passedSite = 1;

    // The body must not wait. It gets no guards if its loop would not be vectorized anyway.
    Guards(llvm::Builder &builder, llvm::Value *body);
    Guards() = default;

    bool isEmpty() const { return guards_.empty(); }

    // Says whether each test depends on x alone or not at all. One row and one column then tell
    // whether a whole block passes.
    bool areSeparable() const { return areSeparable_; }

    // Builds the test of whether a thread passes them all. The arguments are those of the body.
    llvm::Value *test(llvm::Builder &builder, const llvm::Values &arguments) const;

private:
    struct Guard {
        llvm::Value *condition;
        bool passesIfTrue;
    };

    llvm::Value *body_ = nullptr;
    std::vector<Guard> guards_;
    bool areSeparable_ = true;
};

} // namespace gpuabi::cc::cpu
