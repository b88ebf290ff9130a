// Builds the functions that the library calls to run a kernel's threads.
#pragma once

#include "cc/cpu/body.hpp"
#include "cc/cpu/debug_info.hpp"
#include "cc/cpu/kernel.hpp"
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
    llvm::Value *wordOf(llvm::Value *base, std::size_t offset, std::size_t index = 0);
    void readIndicesFromParameters(llvm::Value *body);
    bool tellCalleesOfThread(llvm::Value *body);
    llvm::Value *callBody(const Kernel &kernel, llvm::Value *region, const llvm::Values &place);
    void noteThread(llvm::Value *region);
    llvm::Value *buildFiber(const Kernel &kernel);
    llvm::Value *buildLoop(const Kernel &kernel, std::size_t site, bool isParallel,
                           bool needsThread);
    void annotateLoop(llvm::Value *branch, llvm::Value *call, bool isParallel);

    const llvm::Module &module_;
    const Services &services_;
    DebugInfo &debugInfo_;
    llvm::Builder builder_;
    std::vector<Site> sites_{1}; // The first is for threads that have ended.
};

} // namespace gpuabi::cc::cpu
