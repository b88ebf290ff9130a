// Defines the functions that the kernel language leaves to a host device. They reach the library
// through the host_code::Thread that is running.
#pragma once

#include "cc/cpu/waits.hpp"

namespace gpuabi::cc::cpu {

inline constexpr const char *indexFunction = "__gpuabi_index";
inline constexpr const char *laneFunction = "__gpuabi_lane";

// Adds a thread-local pointer, which no pass removes while it is still unused.
llvm::Value *newThreadPointer(const llvm::Module &module);

class Services {
public:
    // Until define(), the optimizer takes a thread's indices for constants.
    explicit Services(const llvm::Module &module);

    // A thread-local pointer to the Thread. A region sets it before it calls anything.
    llvm::Value *currentThread() const { return current_; }

    // Says whether the instruction may end up in one of these functions.
    static bool mayBeUsedBy(llvm::Value *instruction);

    // Any wait that is left belongs to a fiber, and is added to the sites.
    void define(std::vector<Site> &sites);

private:
    llvm::Value *thread() { return builder_.load(builder_.pointer(), current_); }
    llvm::Value *member(llvm::Type *type, std::size_t offset);
    llvm::Value *callLibrary(std::size_t offset, llvm::Type *result, llvm::Values arguments = {});
    llvm::Value *beginDefinition(const char *name);
    void defineIndex();
    void endWith(host_code::Outcome outcome);
    void switchFibersAt(llvm::Value *call, std::vector<Site> &sites);

    const llvm::Module &module_;
    llvm::Builder builder_;
    llvm::Value *current_;
};

} // namespace gpuabi::cc::cpu
