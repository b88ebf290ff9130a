// Builds the functions that the library calls to run a kernel's threads.
#pragma once

#include "cc/cpu/body.hpp"
#include "cc/cpu/debug_info.hpp"
#include "cc/cpu/kernel.hpp"
#include "cc/cpu/loops.hpp"
#include "cc/cpu/services.hpp"

namespace gpuabi::cc::cpu {

class Regions {
public:
    Regions(const llvm::Module &module, const Services &services, DebugInfo &debugInfo)
        : module_(module), services_(services), debugInfo_(debugInfo), builder_(module) {}

    // Gives the kernel its body. This comes before optimization.
    void wrap(Kernel &kernel, bool optimizes);

    // A kernel that waits is cut into regions if all its waits have been inlined. Otherwise, and
    // for a debugger, its threads are fibers.
    void build(Kernel &kernel, const Waiters &waiters, bool optimizes);

    std::vector<Site> &sites() { return sites_; }

private:
    llvm::Value *newFunction(const Kernel &kernel, std::string_view role, bool isBody);
    void promise(llvm::Value *function, BodyParameter which, std::size_t constantBytes = 0);
    void readIndicesFromParameters(llvm::Value *body);
    bool tellCalleesOfThread(llvm::Value *body);
    void noteThread(llvm::Value *region);
    llvm::Value *buildFiber(const Kernel &kernel);
    llvm::Value *buildLoop(const Kernel &kernel, const LoopPlan &plan, bool needsThread);

    const llvm::Module &module_;
    const Services &services_;
    DebugInfo &debugInfo_;
    llvm::Builder builder_;
    std::vector<Site> sites_{1}; // The first is for threads that have ended.
};

} // namespace gpuabi::cc::cpu
